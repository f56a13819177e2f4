"""Follows Blender's renders, gives each a session, and restores the file wherever one may have left a trace."""

from typing import cast

import bpy
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Scene

from ..lifetime import release_with_addon
from ..scene.properties.settings import settings_of
from ..scene.relations import has_effect
from ..scene.tracking.other_frames import is_scratch
from .layer.engine import RaymarchEngine
from .layer.migration import migrate, update_for_render
from .renders import edits, session
from .renders.gpu_memory import recycle_gpu_buffers
from .renders.migration import record_old_edits
from .renders.session import RenderSession
from .renders.stage import Stage
from .stages import LACKS_EFFECT, reaches_renders, stages_for

release_with_addon(session.shut_down)


def _is_the_users(scene: Scene) -> bool:
    """We render too: to encode a playblast, and to walk through a shot."""
    return not (is_scratch(scene) or RaymarchEngine.visitor)


def _session_of(scene: Scene) -> RenderSession | None:
    return session.running[-1] if session.running and _is_the_users(scene) else None


def _update_and_choose_stages(scene: Scene) -> list[Stage]:
    update_for_render(scene)
    if not settings_of(scene).is_left_out and not reaches_renders(scene) and has_effect(scene):
        print(f"Warning: Raymarch & Sonar: {scene.name}: {LACKS_EFFECT}")
    return stages_for(scene)


@persistent
def _render_began(scene: Scene, *_arguments: object) -> None:
    if _is_the_users(scene):
        RenderSession(scene).begin(scene, _update_and_choose_stages)


@persistent
def _frame_began(scene: Scene, *_arguments: object) -> None:
    if own := _session_of(scene):
        own.begin_frame(scene.frame_current)


@persistent
def _frame_will_be_evaluated(scene: Scene, *_arguments: object) -> None:
    """Puts our handler after those of other add-ons, so that it reads what they do."""
    handlers = cast("list[object]", bpy.app.handlers.frame_change_post)
    if (own := _session_of(scene)) and own.awaits_depsgraph and handlers[-1] is not _frame_evaluated:
        handlers[:] = sorted(handlers, key=lambda handler: handler is _frame_evaluated)


@persistent
def _frame_evaluated(scene: Scene, depsgraph: Depsgraph) -> None:
    if (own := _session_of(scene)) and depsgraph.mode == "RENDER":
        own.serve(depsgraph)


@persistent
def _frame_ended(scene: Scene, *_arguments: object) -> None:
    if own := _session_of(scene):
        own.frame = None
        recycle_gpu_buffers()


@persistent
def _frame_saved(scene: Scene, *_arguments: object) -> None:
    if own := _session_of(scene):
        own.frame_saved(scene)


@persistent
def _render_ended(scene: Scene, *_arguments: object) -> None:
    if own := _session_of(scene):
        own.end()


@persistent
def _restore(*_arguments: object) -> None:
    if edits.added(*edits.Purpose):  # few steps have any, and looking for edits would slow every undo
        session.restore()


@persistent
def _file_will_close(*_arguments: object) -> None:
    session.shut_down()


@persistent
def _file_was_opened(*_arguments: object) -> None:
    migrate()
    record_old_edits()
    session.shut_down()


HANDLERS = (
    ("render_init", _render_began),
    ("render_pre", _frame_began),
    ("frame_change_pre", _frame_will_be_evaluated),
    ("frame_change_post", _frame_evaluated),
    ("render_post", _frame_ended),
    ("render_write", _frame_saved),
    ("render_complete", _render_ended),
    ("render_cancel", _render_ended),
    ("load_pre", _file_will_close),
    ("load_post", _file_was_opened),
    # Blender ends all jobs before these. A step that was pushed in mid-render holds that render's edits.
    *((event, _restore) for event in ("undo_pre", "redo_pre", "undo_post", "redo_post")),
)
