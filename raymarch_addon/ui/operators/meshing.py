"""Operators that turn shapes into meshes."""

# mypy: disable-error-code="valid-type"
from collections.abc import Iterator
from typing import Any

import bpy

from ...core.problems import RaymarchError
from ...scene.animation import animated_paths
from ...scene.properties.settings import role_of, settings_of
from ...scene.tracking.other_frames import restoring_playhead
from .base import Job, select_only


class _Meshing(Job):
    voxel_size: bpy.props.FloatProperty(
        name="Voxel Size",
        description="The size of the mesh's faces. With zero, they are small only where the surface curves",
        min=0,
        soft_max=0.5,
        precision=4,
        step=0.1,
        subtype="DISTANCE",
    )
    face_budget: bpy.props.IntProperty(
        name="Face Budget",
        description="The most faces that the mesh may have, when Voxel Size is zero",
        default=250_000,
        min=100,
        soft_max=1_000_000,
    )
    use_joined: bpy.props.BoolProperty(
        name="Include Joined",
        description="Also take the selected shapes' groups, and the shapes that blend with them or cut them",
        default=True,
    )

    def request(self, context: Any) -> Any:
        from ...authoring.meshing import Request

        return Request(_chosen(context), self.use_joined, self.voxel_size, self.face_budget)

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.mode == "OBJECT"


def _chosen(context: Any) -> set[str]:
    objects = context.view_layer.objects.selected
    return {item.name for item in objects if role_of(item) in {"SHAPE", "GROUP"} or item.instance_type == "COLLECTION"}


def _disable_sources(scene: Any, names: set[str]) -> None:
    """Switches the meshed shapes off, so that nothing is drawn twice."""
    for item in [item for item in scene.objects if item.name in names]:
        if role_of(item) == "SHAPE" and "raymarch.sdf.mute" not in animated_paths(item):
            settings_of(item).sdf.mute = True
        else:
            item.hide_viewport = item.hide_render = True


class RAYMARCH_OT_convert_to_mesh(_Meshing):
    """Make a mesh of the selected shapes, or of all. Their empties are kept, and muted"""

    bl_idname = "raymarch.convert_to_mesh"
    bl_label = "Convert to Mesh"

    def steps(self, context: Any) -> Iterator[float]:
        from ...authoring.meshing import new_object, polygonise
        from ...scene.surfaces.materials import SurfaceMaterials

        conversion = yield from polygonise(context.evaluated_depsgraph_get(), self.request(context))
        if not conversion:
            raise RaymarchError("there is no solid surface to convert, or it is thinner than the voxel size")
        mesh = new_object("Shapes", conversion, SurfaceMaterials())
        context.scene.collection.objects.link(mesh)
        _disable_sources(context.scene, conversion.owners)
        select_only(context, [mesh])


class RAYMARCH_OT_bake_meshes(_Meshing):
    """Make a mesh for each frame, shown on that frame alone. The sequence plays without this add-on"""

    bl_idname = "raymarch.bake_meshes"
    bl_label = "Bake Mesh Sequence"
    bl_options = {"UNDO"}

    def steps(self, context: Any) -> Iterator[float]:
        from ...authoring.meshing import new_object, polygonise, run_to_end
        from ...scene.surfaces.materials import SurfaceMaterials

        scene, request = context.scene, self.request(context)
        frames = range(scene.frame_start, scene.frame_end + 1)
        made: dict[int, Any] = {}
        owners: set[str] = set()
        library = SurfaceMaterials()
        try:
            with restoring_playhead(scene):
                for index, frame in enumerate(frames):
                    scene.frame_set(frame)
                    if conversion := run_to_end(polygonise(context.evaluated_depsgraph_get(), request)):
                        made[frame] = new_object(f"Shapes {frame:04}", conversion, library)
                        owners |= conversion.owners
                    yield (index + 1) / len(frames)
            if not made:
                raise RaymarchError("there is no solid surface on any frame")
        except BaseException:
            bpy.data.batch_remove([*library.materials, *made.values(), *(item.data for item in made.values())])
            raise
        collection = bpy.data.collections.new("Shape Sequence")
        scene.collection.children.link(collection)
        for frame, item in made.items():
            collection.objects.link(item)
            for path in ("hide_viewport", "hide_render"):
                for moment in (frame - 1, frame, frame + 1):
                    setattr(item, path, moment != frame)
                    item.keyframe_insert(path, frame=moment)
                setattr(item, path, frame != scene.frame_current)
        _disable_sources(scene, owners)


CLASSES = (RAYMARCH_OT_convert_to_mesh, RAYMARCH_OT_bake_meshes)
