"""Decides when the wave's tables are brought up to date: after edits, before saving, and in renders."""

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

import bpy
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Object, Scene

from ...core.problems import RaymarchError
from ...lifetime import release_with_file
from ...scene.sonar import wave_marks
from ...scene.tracking.changes import clock
from ...scene.tracking.jobs import is_job_running
from ...scene.tracking.other_frames import evaluate_edits, inside_update, is_scratch
from ..renders import session
from ..renders.main_thread import Steps
from ..renders.stage import Stage
from ..status import status
from .reloading import note_render

if TYPE_CHECKING:
    from ..renders.moment import Moment

_PAUSE = 0.15  # seconds after the last edit
_SLICE = 0.1  # seconds of work between redraws


@dataclass
class _State:
    is_busy: bool = False  # refreshing evaluates, and so calls the handlers again


_state = _State()


def refresh(depsgraph: Depsgraph, seconds: float | None = None, *, is_for_saving: bool = False) -> bool:
    """Works to the end, or for about this long. Says whether the tables are current."""
    from .tables import wave_table_updater

    _state.is_busy = True
    try:
        status.wave_failure = ""
        if seconds is None:
            return wave_table_updater.settle(depsgraph, is_for_saving=is_for_saving)
        return wave_table_updater.refresh(depsgraph, seconds)
    except RaymarchError as error:
        status.wave_failure = f"The wave nodes are out of date: {error}"
        raise
    finally:
        _state.is_busy = False
        for notice in wave_table_updater.notices:
            if notice not in status.wave_notices:
                print(notice)
        status.wave_notices = wave_table_updater.notices


def _try_to_refresh(depsgraph: Depsgraph, seconds: float | None = None, *, is_for_saving: bool = False) -> bool:
    """Serves handlers, which have only the panel and the console to tell of a limit."""
    known = status.wave_failure
    try:
        return refresh(depsgraph, seconds, is_for_saving=is_for_saving)
    except RaymarchError:
        if status.wave_failure != known:
            print(status.wave_failure)
        return True


def _is_free() -> bool:
    return not (_state.is_busy or session.running or is_job_running()) and bool(wave_marks.tables())


@persistent
def _updated(scene: Scene, depsgraph: Depsgraph) -> None:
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
    if is_job_running() or time.perf_counter() - clock.last_edit < _PAUSE:
        return _PAUSE / 2
    return None if not _is_free() or _try_to_refresh(bpy.context.evaluated_depsgraph_get(), _SLICE) else 0.0


@persistent
def _will_save(*_arguments: object) -> None:
    if _is_free():
        _try_to_refresh(bpy.context.evaluated_depsgraph_get(), is_for_saving=True)


class WaveTablesStage(Stage):
    def prepare(self, scene: Scene) -> None:
        """Asks for other frames now, since doing so in mid-render would reset simulations."""
        from ...scene.sonar.anchors import settle

        evaluate_edits(scene)
        settle(scene)
        if depsgraph := next(filter(None, (layer.depsgraph for layer in scene.view_layers)), None):
            _try_to_refresh(depsgraph)

    def read(self, now: "Moment", camera: Object) -> None:
        """Writes the tables at once, since the other stages read materials that use them."""
        refresh(now.depsgraph)

    def write(self, now: "Moment") -> Steps:
        for table in wave_marks.tables():
            note_render(table)
        yield 1.0

    def close(self) -> None:
        if not bpy.app.background:
            _schedule()


def _stop() -> None:
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)


release_with_file(_stop)
HANDLERS = (("depsgraph_update_post", _updated), ("frame_change_post", _updated), ("save_pre", _will_save))
