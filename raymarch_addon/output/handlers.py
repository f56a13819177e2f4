"""Follows Blender's updates, and does between redraws the work that drawing may not do."""

import threading
import time
from functools import cache
from typing import Any

import bpy
from bpy.app.handlers import persistent

from ..scene import changes
from ..scene.anchors import find_before_render
from ..scene.elsewhen import is_scratch
from ..scene.history import history
from ..scene.images import forget_images
from . import companion
from .overlay import overlay
from .status import redraw_viewports, status
from .view_transform import view_tables

_IDLE_TICK = 0.1
_BUSY_TICK = 0.01
_QUIET = 0.15  # seconds after an edit before other frames are evaluated
_SLICE = 0.04  # seconds for which that may hold up the interface


class _Clock:
    last_edit = 0.0


def _is_ours_to_follow(scene: Any, depsgraph: Any) -> bool:
    return depsgraph.mode == "VIEWPORT" and not is_scratch(scene)


@persistent
def _will_evaluate(*_arguments: object) -> None:
    companion.sync_layers()


@persistent
def _edited(scene: Any, depsgraph: Any) -> None:
    if _is_ours_to_follow(scene, depsgraph):
        _Clock.last_edit = time.perf_counter()
        changes.record_edit(depsgraph)
        if depsgraph.id_type_updated("SCENE"):
            companion.follow(scene)
            if companion.orphans() and not bpy.app.timers.is_registered(companion.remove_orphans):
                bpy.app.timers.register(companion.remove_orphans)  # not here: this depsgraph may be one's


@persistent
def _frame_will_change(scene: Any, *_arguments: object) -> None:
    if not is_scratch(scene) and threading.current_thread() is threading.main_thread():
        changes.record_pending_edits(scene)
        companion.sync_layers()


@persistent
def _frame_changed(scene: Any, depsgraph: Any) -> None:
    if _is_ours_to_follow(scene, depsgraph):
        changes.record_frame_change(depsgraph)


@persistent
def _undone(*_arguments: object) -> None:
    changes.publish(changes.Changes(reset=True))


@persistent
def forget_file(*_arguments: object) -> None:
    overlay.forget()
    history.forget()
    view_tables.clear()
    status.clear()
    forget_images()
    _undone()


@persistent
def _before_render(scene: Any, *_arguments: object) -> None:
    companion.follow(scene)
    layer = companion.node_of(scene, "layer")
    if scene.render.engine != companion.ENGINE and not (layer and layer.type == "R_LAYERS"):
        return
    if bpy.app.background:
        _announce_gpu()
    # A render that has its own thread is in a window, whose viewport has asked ahead.
    if threading.current_thread() is threading.main_thread():
        find_before_render(companion.main_of(scene) or scene)


@cache
def _announce_gpu() -> None:
    """Without a GPU context Blender aborts before any add-on can object, so the reason must come first."""
    print("Raymarch & Sonar needs a GPU context to render. If Blender aborts below, this machine has none.", flush=True)


def tick() -> float | None:
    """Runs for as long as some viewport shows the effect."""
    busy = overlay.tend()
    if (not history.is_settled or view_tables.wanted) and not bpy.app.is_job_running("RENDER"):
        busy = True
        if time.perf_counter() - _Clock.last_edit > _QUIET and not _is_dragging():
            history.work(_SLICE)
            view_tables.work()
            redraw_viewports()
    return _BUSY_TICK if busy else _IDLE_TICK if overlay.is_drawing else None


def _is_dragging() -> bool:
    windows = (window for manager in bpy.data.window_managers for window in manager.windows)
    return any(
        operator.bl_idname.startswith("TRANSFORM_OT") for window in windows for operator in window.modal_operators
    )


HANDLERS = (
    ("depsgraph_update_pre", _will_evaluate),
    ("depsgraph_update_post", _edited),
    ("frame_change_pre", _frame_will_change),
    ("frame_change_post", _frame_changed),
    ("undo_post", _undone),
    ("redo_post", _undone),
    ("load_pre", forget_file),
    ("render_init", _before_render),
)
