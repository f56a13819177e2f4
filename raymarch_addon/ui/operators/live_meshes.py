"""Defines the operators that add live meshes and choose their shapes."""

from bpy.props import BoolProperty
from bpy.types import Collection, Context, Mesh, Object, Scene

from ...core.problems import RaymarchError
from ...scene.access import active_object, data_of, present, scene_of, view_layer_of
from ...scene.live_meshes import members_of, shapes_among
from ...scene.properties.declare import field, with_properties
from ...scene.properties.live_mesh import has_live_settings
from .base import Operator, select_only, selected

_LARGEST_USUAL_RADIUS = 5


def selected_members(context: Context) -> list[Object]:
    """Returns the selected shapes, groups and instancers of shapes."""
    return shapes_among(view_layer_of(context).objects.selected) + selected(context, "GROUP")


def active_live_mesh(context: Context) -> Mesh | None:
    item = active_object(context)
    return item.data if item and isinstance(item.data, Mesh) and has_live_settings(item.data) else None


def _collection_of(members: list[Object], scene: Scene) -> Collection:
    """Returns the innermost collection that holds them all, so that linking or exporting it takes the mesh along."""
    editable = (own for own in scene.collection.children_recursive if not (own.library or own.override_library))
    holders = [own for own in editable if set(members) <= set(own.all_objects)]
    return holders[-1] if holders else scene.collection


@with_properties
class RAYMARCH_OT_add_live_mesh(Operator):
    """Add a mesh that follows the selected shapes, or all, for modifiers, Geometry Nodes and exports"""

    bl_idname = "raymarch.add_live_mesh"
    bl_label = "Add Live Mesh"

    use_joined: bool = field(
        BoolProperty(
            name="Include Joined",
            description="Also take the selected shapes' groups, and the shapes that blend with them or cut them",
            default=True,
        )
    )

    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.mode == "OBJECT"

    def run(self, context: Context) -> None:
        from ...authoring.live_meshes import new_live_mesh
        from ...output.live_mesh.writing import request_default_material

        made = new_live_mesh(context.evaluated_depsgraph_get(), selected_members(context), with_joined=self.use_joined)
        request_default_material(data_of(made, Mesh))
        _collection_of(members_of(data_of(made, Mesh)), scene_of(context)).objects.link(made)
        select_only(context, [made])
        view_layer_of(context).update()


@with_properties
class RAYMARCH_OT_assign_live_shapes(Operator):
    """Add the selected shapes to the active live mesh, or take them out of it"""

    bl_idname = "raymarch.assign_live_shapes"
    bl_label = "Assign Shapes"

    remove: bool = field(BoolProperty(name="Remove", description="Take them out", options={"SKIP_SAVE"}))

    @classmethod
    def poll(cls, context: Context) -> bool:
        mesh = active_live_mesh(context)
        return mesh is not None and not (mesh.library or mesh.override_library)

    def run(self, context: Context) -> None:
        from ...authoring.live_meshes import change_members

        chosen = [item for item in selected_members(context) if item != active_object(context)]
        if not chosen:
            raise RaymarchError("select the shapes first, and the live mesh last")
        all_shapes = shapes_among(scene_of(context).objects)
        change_members(present(active_live_mesh(context)), chosen, all_shapes, is_removal=self.remove)


class RAYMARCH_OT_add_live_scatter(Operator):
    """Scatter the other selected object on the active live mesh, so that the copies stay attached"""

    bl_idname = "raymarch.add_live_scatter"
    bl_label = "Add Scatter"

    @classmethod
    def poll(cls, context: Context) -> bool:
        item = active_object(context)
        return item is not None and not item.library and isinstance(item.data, Mesh)

    def run(self, context: Context) -> None:
        from ...authoring.live_meshes import largest_source
        from ...output.live_mesh.scattering import SPACING, add_scatter

        item = present(active_object(context))
        others = (other for other in selected(context, "NONE") if other != item)
        source, radius = largest_source(data_of(item, Mesh), scene_of(context))
        if not source or radius <= _LARGEST_USUAL_RADIUS:
            add_scatter(item, next(others, None))
            return
        # The usual spacing could give a model in millimetres millions of things.
        add_scatter(item, next(others, None), Spacing=SPACING * radius)
        cause = f"{source.name} is {2 * radius:.3g} wide without its scale, so Spacing starts at {SPACING * radius:.2g}"
        self.report({"WARNING"}, f"{cause}. Apply its scale to use one Spacing for it and other shapes")


CLASSES = (RAYMARCH_OT_add_live_mesh, RAYMARCH_OT_assign_live_shapes, RAYMARCH_OT_add_live_scatter)
