"""Meshes the shapes for each frame of another engine's render."""

from typing import TYPE_CHECKING

from bpy.types import Object, Scene

from ...scene.access import present
from ..renders import edits
from ..renders.main_thread import Steps
from ..renders.stage import Stage

if TYPE_CHECKING:
    from ...render.meshing.islands import IslandMeshes
    from ..renders.moment import Moment
    from .frames import ShapeFrame


class NativeShapesStage(Stage):
    def __init__(self) -> None:
        self._frame: ShapeFrame | None = None
        self._islands: IslandMeshes | None = None
        self._shown_key: object = None  # of the frame whose stand-ins are in the scene

    def read(self, now: "Moment", camera: Object) -> "ShapeFrame":
        from .frames import ShapeFrame

        self._frame = ShapeFrame.through(camera, now)
        return self._frame

    def write(self, now: "Moment") -> Steps:
        from ...render.meshing.islands import IslandMeshes
        from ...scene.surfaces.materials import SurfaceMaterials
        from .stand_ins import add_stand_in

        frame = present(self._frame)
        key = frame.key
        if key == self._shown_key:
            return
        self._islands = self._islands or IslandMeshes()
        meshed_parts = yield from frame.mesh(self._islands)
        self._retire()
        library = SurfaceMaterials(edits.add_stand_in)
        for meshed in meshed_parts:
            add_stand_in(meshed, frame, library, now.scene)
        self._shown_key = key

    def show_failure(self, scene: Scene) -> None:
        self._retire()

    def _retire(self) -> None:
        self._shown_key = object()
        edits.retire(edits.Purpose.STAND_IN)
