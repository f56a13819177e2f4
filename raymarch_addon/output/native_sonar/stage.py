"""Lets the materials emit the rings for the length of a render."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import bpy

from ...lifetime import release_with_file
from ...scene.properties.settings import role_of, settings_of
from ...scene.tracking.changes import find
from ..native_shapes.marks import remove_temporary
from ..native_shapes.switch import has_native_sonar, is_rendered_live
from ..renders.main_thread import Steps
from ..renders.pipeline import Stage
from . import marks
from .slots import fill_empty_slots

if TYPE_CHECKING:
    from .session import Session


@dataclass
class _State:
    session: "Session | None" = None
    failure_card: int | None = None


_state = _State()


def _prepare(scene: Any) -> bool:
    _finish()
    has_sonar = settings_of(scene).darkness or any(role_of(item) == "EMITTER" for item in bpy.data.objects)
    if not (has_native_sonar(scene, scene.render.engine) and is_rendered_live(scene) and has_sonar):
        return False
    from .session import Session

    _state.session = Session(scene.render.engine)
    fill_empty_slots(scene.render.engine)
    return True


def _steps(depsgraph: Any, _camera: Any) -> Steps:
    if card := find(bpy.data.objects, _state.failure_card):
        card.hide_render = True
    assert _state.session
    _state.session.update(depsgraph)
    yield 1.0


def _mark_failed(scene: Any) -> None:
    from ..native_shapes.stand_ins import add_failure_card

    _state.failure_card = add_failure_card(scene).session_uid


def _forget() -> None:
    _state.session = _state.failure_card = None


def _finish() -> None:
    if _state.failure_card:
        remove_temporary()
    _forget()
    marks.restore()


release_with_file(_forget)
STAGE = Stage(_prepare, _steps, _mark_failed, _finish)
