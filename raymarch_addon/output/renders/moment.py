"""Reads a render's depsgraph once, for all the stages."""

from functools import cached_property

from bpy.types import Depsgraph

from ...core.frame import Frame
from ...core.problems import raise_fatal
from ...core.world.meshes import Meshes
from ...scene.access import present, scene_of
from ...scene.reader import ReadOptions, SceneReader
from ...scene.sonar.anchors import settle
from ...scene.tracking.changes import Changes
from ..modes import ENGINE, has_native_shapes
from .edits import is_stand_in

WORKBENCH = "BLENDER_WORKBENCH"


class Moment:
    """The scene at one time, as an engine will see it. Nothing may be read once the depsgraph has moved on."""

    def __init__(
        self, depsgraph: Depsgraph, engine: str, reader: SceneReader, options: ReadOptions, time: float
    ) -> None:
        self.depsgraph, self.engine = depsgraph, engine
        self.scene, self.evaluated_scene = scene_of(depsgraph), present(depsgraph.scene_eval)
        self.time = time  # as the playhead counts it, before any time stretching
        self._reader, self._options = reader, options

    @classmethod
    def of_render(cls, depsgraph: Depsgraph, engine: str, *, is_for_bake: bool = False) -> "Moment":
        scene = scene_of(depsgraph)
        has_blur = present(depsgraph.scene_eval).render.use_motion_blur
        if has_blur:
            settle(scene)  # again after any edit, rather than halfway through the shutter
        options = ReadOptions(
            is_solid_mode=engine == WORKBENCH,
            allows_diagnostics=engine == ENGINE,
            lights_shapes=not has_native_shapes(scene, engine),
            baked_for=engine if is_for_bake else "",
        )
        reader = SceneReader(follows_time=has_blur or present(depsgraph.view_layer_eval).use_pass_vector)
        return cls(depsgraph, engine, reader, options, scene.frame_float)

    @classmethod
    def of_viewport(cls, depsgraph: Depsgraph) -> "Moment":
        options = ReadOptions(is_solid_mode=True, waits=False)
        return cls(depsgraph, "", SceneReader(follows_time=False), options, scene_of(depsgraph).frame_float)

    def after(self, changes: Changes, time: float) -> "Moment":
        """Returns the moment to which the depsgraph has been stepped."""
        self._reader.note(changes)
        return Moment(self.depsgraph, self.engine, self._reader, self._options, time)

    @cached_property
    def frame(self) -> Frame:
        frame = self._reader.read(self.depsgraph, self.scene, self._options)
        raise_fatal(frame.problems)
        return frame

    @cached_property
    def meshes(self) -> Meshes:
        _ = self.frame  # it decides which collections the meshes are marked for
        return self._reader.read_meshes(self.depsgraph, lambda item: not is_stand_in(item))

    @property
    def links_of_objects(self) -> dict[int, int]:
        """Returns each object's bits of the collections that the sonar refers to, by its id."""
        _ = self.frame
        return self._reader.links_of_objects
