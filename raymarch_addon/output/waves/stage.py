"""Decides when the wave's tables are brought up to date: after edits, before saving, and in renders."""

import time
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.app.handlers import persistent

from ...core.problems import RaymarchError
from ...lifetime import release_with_file
from ...scene.sonar import wave_marks
from ...scene.tracking.changes import clock
from ...scene.tracking.other_frames import evaluate_edits, inside_update, is_scratch
from ..renders.main_thread import Steps, is_render_job_running
from ..renders.pipeline import Stage
from ..viewport.status import status
from .reloading import note_render

_PAUSE = 0.15  # seconds after the last edit
_SLICE = 0.1  # seconds of work between redraws


@dataclass
class _State:
    is_busy: bool = False  # refreshing evaluates, and so calls the handlers again
    is_rendering: bool = False


_state = _State()


def refresh(depsgraph: Any, seconds: float | None = None) -> bool:
    """Works to the end, or for about this long. Says whether the tables are current."""
    from .tables import wave_table_updater

    _state.is_busy = True
    try:
        status.wave_failure = ""
        return (
            wave_table_updater.settle(depsgraph) if seconds is None else wave_table_updater.refresh(depsgraph, seconds)
        )
    except RaymarchError as error:
        status.wave_failure = f"The wave nodes are out of date: {error}"
        raise
    finally:
        _state.is_busy = False


def _try_to_refresh(depsgraph: Any, seconds: float | None = None) -> bool:
    """For handlers, which have only the panel and the console to tell of a limit."""
    known = status.wave_failure
    try:
        return refresh(depsgraph, seconds)
    except RaymarchError:
        if status.wave_failure != known:
            print(status.wave_failure)
        return True


def _is_free() -> bool:
    return not (_state.is_busy or _state.is_rendering or is_render_job_running()) and bool(wave_marks.tables())


@persistent
def _updated(scene: Any, depsgraph: Any) -> None:
    if depsgraph.mode != "VIEWPORT" or is_scratch(scene) or not _is_free():
        return
    from ...scene.tracking.history import history

    if not bpy.app.background:
        _schedule()
    elif not history.is_working:  # a script has no timers, and reads the result at once
        with inside_update():
            _try_to_refresh(depsgraph)


def _schedule() -> None:
    if not bpy.app.timers.is_registered(_tick):
        bpy.app.timers.register(_tick)


def _tick() -> float | None:
    if is_render_job_running() or time.perf_counter() - clock.last_edit < _PAUSE:
        return _PAUSE / 2
    return None if not _is_free() or _try_to_refresh(bpy.context.evaluated_depsgraph_get(), _SLICE) else 0.0


@persistent
def _will_save(*_arguments: object) -> None:
    if _is_free():
        _try_to_refresh(bpy.context.evaluated_depsgraph_get())


def _prepare(scene: Any) -> bool:
    """Asks for other frames now, since doing so in mid-render would reset simulations."""
    if not wave_marks.tables():
        return False
    from ...scene.sonar.anchors import settle

    _state.is_rendering = True
    evaluate_edits(scene)
    settle(scene)
    if depsgraph := next(filter(None, (layer.depsgraph for layer in scene.view_layers)), None):
        _try_to_refresh(depsgraph)
    return True


def _steps(depsgraph: Any, _camera: Any) -> Steps:
    refresh(depsgraph)
    for table in wave_marks.tables():
        note_render(table)
    yield 1.0


def _mark_failed(scene: Any) -> None:
    if status.wave_failure:
        from ..native_shapes.stand_ins import add_failure_card

        add_failure_card(scene)


def _finish() -> None:
    from ..native_shapes.marks import remove_temporary

    remove_temporary()
    _state.is_rendering = False
    if not bpy.app.background:
        _schedule()


def _stop() -> None:
    _state.is_rendering = False
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)


release_with_file(_stop)
STAGE = Stage(_prepare, _steps, _mark_failed, _finish)
HANDLERS = (("depsgraph_update_post", _updated), ("frame_change_post", _updated), ("save_pre", _will_save))
