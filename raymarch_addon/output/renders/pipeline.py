"""Calls our stages once for each frame and view layer of a render, before its engine reads the depsgraph."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, NamedTuple

import bpy
from bpy.app.handlers import persistent

from ...lifetime import release_with_file
from ...scene.tracking import changes
from ...scene.tracking.other_frames import evaluate_edits
from ..viewport.status import status
from . import main_thread, overrides
from .failures import report_failure
from .main_thread import CancelledError, Steps
from .progress import Escapes, escapes, with_progress


class Stage(NamedTuple):
    """Work that a render needs. All of it runs on the main thread, so it may draw, and write Blender's data."""

    prepare: Callable[[Any], bool]  # gets the scene as its render starts, and says whether it takes part
    steps: Callable[[Any, Any], Steps]  # gets the render's depsgraph and camera
    mark_failed: Callable[[Any], None]  # gets the scene; a handler cannot stop a frame, so it must show as bad
    finish: Callable[[], None]  # after the last frame, or Esc


@dataclass
class _Render:
    scene: int
    stages: list[Stage]
    error: Exception | None = None  # of its preparation
    camera: int | None = None  # if it is not the scene's
    escapes: Escapes = frozenset()
    frame: int | None = None  # None between frames
    view_layers: set[str] = field(default_factory=set)  # done in this frame
    strip_renders: Counter[int] = field(default_factory=Counter)  # in this frame, by scene


STAGES: list[Stage] = []  # in the order in which they run
_renders: list[_Render] = []  # a Scene strip's render runs inside that of its edit
_unfinished: dict[Stage, None] = {}  # of those renders
release_with_file(_renders.clear)


@persistent
def _render_began(scene: Any, *_arguments: object) -> None:
    _renders[:] = [render for render in _renders if render.frame is not None]  # some end without any handler
    edit = _renders[-1] if _renders else None
    render = _Render(scene.session_uid, list(STAGES))
    _renders.append(render)
    try:
        main_thread.call(partial(_prepare, render, scene, edit))
    except Exception as error:
        render.error = error


def _prepare(render: _Render, scene: Any, edit: _Render | None) -> None:
    if not edit:
        status.render_failure = ""
        changes.publish(changes.Changes(reset=True))  # no render trusts what was kept from before it
    render.stages = [stage for stage in STAGES if stage.prepare(scene)]
    if not render.stages:
        return
    render.escapes = escapes()
    if bpy.app.background:
        _announce_gpu()
    if edit and edit.frame is not None:
        earlier = edit.strip_renders[render.scene]
        edit.strip_renders[render.scene] += 1
        camera = overrides.strip_camera(changes.find(bpy.data.scenes, edit.scene), edit.frame, scene, earlier)
    else:
        camera = overrides.viewport_camera()
    render.camera = camera.session_uid if camera else None

    from ...scene.sonar.anchors import settle

    if not edit:
        evaluate_edits(scene)
    settle(scene)


@persistent
def _frame_began(scene: Any, *_arguments: object) -> None:
    if _renders:
        render = _renders[-1]
        render.frame = scene.frame_current
        render.view_layers.clear()
        render.strip_renders.clear()


@persistent
def _frame_evaluated(scene: Any, depsgraph: Any) -> None:
    render = _renders[-1] if _renders else None
    if not render or render.frame is None or depsgraph.mode != "RENDER" or scene.session_uid != render.scene:
        return
    # Later calls come from the engine's motion blur. EEVEE then holds a lock that the main thread may be waiting for.
    if not render.stages or depsgraph.view_layer.name in render.view_layers:
        return
    render.view_layers.add(depsgraph.view_layer.name)
    try:
        if render.error:
            raise render.error
        main_thread.run(with_progress(_steps(render, depsgraph), "Raymarch & Sonar", render.escapes))
    except Exception as error:
        _fail(render, scene, error)


def _steps(render: _Render, depsgraph: Any) -> Steps:
    camera = changes.find(bpy.data.objects, render.camera) if render.camera else depsgraph.scene.camera
    for stage in render.stages:
        yield from stage.steps(depsgraph, camera)


def _fail(render: _Render, scene: Any, error: Exception) -> None:
    def mark_failed() -> None:
        for stage in render.stages:
            stage.mark_failed(scene)

    if type(error) is not CancelledError:
        report_failure(error)
    with suppress(CancelledError):
        return main_thread.call(mark_failed)
    return mark_failed()  # the main thread is stalled, so it cannot interfere


@persistent
def _frame_ended(*_arguments: object) -> None:
    if _renders:
        _renders[-1].frame = None


@persistent
def _render_ended(*_arguments: object) -> None:
    if _renders:
        _unfinished.update(dict.fromkeys(_renders.pop().stages))
    if _unfinished and not _renders:
        with suppress(CancelledError):
            main_thread.call(_finish)


def _finish() -> None:
    from ...scene.tracking.history import history

    history.is_for_render = False
    changes.publish(changes.Changes(reset=True))  # viewports must not keep the render's answers
    while _unfinished:
        _unfinished.popitem()[0].finish()


@cache
def _announce_gpu() -> None:
    """Without a GPU context Blender aborts before any add-on can object, so the reason must come first."""
    print("Raymarch & Sonar needs a GPU context to render. If Blender aborts below, this machine has none.", flush=True)


HANDLERS = (
    ("render_init", _render_began),
    ("render_pre", _frame_began),
    ("frame_change_post", _frame_evaluated),
    ("render_post", _frame_ended),
    ("render_complete", _render_ended),
    ("render_cancel", _render_ended),
)
