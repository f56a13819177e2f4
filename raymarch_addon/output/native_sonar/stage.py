"""Lets the materials emit the rings for the length of a render."""

from typing import TYPE_CHECKING

import bpy
from bpy.types import Object, Scene

from ...scene.access import present
from ...scene.properties.settings import role_of, settings_of
from ...scene.sonar.aovs import update_aovs
from ..modes import is_editable
from ..renders.main_thread import Steps
from ..renders.stage import Stage
from .slots import fill_empty_slots

if TYPE_CHECKING:
    from ..renders.moment import Moment
    from .wrapping import Wrapper


def may_have_sonar(scene: Scene) -> bool:
    return bool(settings_of(scene).darkness) or any(role_of(item) == "EMITTER" for item in bpy.data.objects)


class NativeSonarStage(Stage):
    def __init__(self, engine: str) -> None:
        from .rings import RingNodes

        self._engine = engine
        self._rings: RingNodes = RingNodes(engine)
        self._wrapper: Wrapper | None = None

    def prepare(self, scene: Scene) -> None:
        from .wrapping import Wrapper

        self._wrapper = Wrapper(self._engine, self._rings.groups)
        fill_empty_slots(self._engine)
        if settings_of(scene).use_passes and is_editable(scene):  # A view layer may have been added since.
            update_aovs(scene, are_wanted=True)

    def read(self, now: "Moment", camera: Object) -> None:
        self._rings.read(now)

    def write(self, now: "Moment") -> Steps:
        self._rings.write(now)
        present(self._wrapper).wrap_all(now)
        yield 1.0

    def leave_out(self) -> None:
        present(self._wrapper).switch(is_on=False)
