"""Defines the operators that order, group and convert shapes."""

from bpy.props import EnumProperty
from bpy.types import Context, Object

from ...authoring.converting import convert_to_shapes
from ...authoring.grouping import dissolve_groups, make_group, move_in_order
from ...scene.access import active_object, present, scene_of
from ...scene.properties.declare import field, with_properties
from ...scene.properties.settings import role_of
from .add import AddOperator
from .base import Operator, select_only, selected


@with_properties
class RAYMARCH_OT_move_shape(Operator):
    """Move the active shape or group earlier or later in the order of operations"""

    bl_idname = "raymarch.move_shape"
    bl_label = "Reorder Shape"

    direction: str = field(
        EnumProperty(
            name="Direction",
            description="Which way to move it",
            items=[("UP", "Up", "Earlier", 0), ("DOWN", "Down", "Later", 1)],
        )
    )

    @classmethod
    def poll(cls, context: Context) -> bool:
        return role_of(active_object(context)) in {"SHAPE", "GROUP"}

    def run(self, context: Context) -> None:
        move_in_order(scene_of(context), present(active_object(context)), 1 if self.direction == "DOWN" else -1)


class RAYMARCH_OT_group_shapes(Operator):
    """Put the selected shapes and groups into a new group"""

    bl_idname = "raymarch.group_shapes"
    bl_label = "Group Shapes"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(selected(context, "SHAPE", "GROUP"))

    def run(self, context: Context) -> None:
        select_only(context, [make_group(context, selected(context, "SHAPE", "GROUP"))])


class RAYMARCH_OT_ungroup_shapes(Operator):
    """Dissolve the selected groups. Their empties stay, so that their members keep any motion"""

    bl_idname = "raymarch.ungroup_shapes"
    bl_label = "Ungroup Shapes"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(selected(context, "GROUP"))

    def run(self, context: Context) -> None:
        select_only(context, dissolve_groups(scene_of(context), selected(context, "GROUP")))


class RAYMARCH_OT_convert_to_shapes(AddOperator):
    """Turn the selected empties into shapes, and copy the selected metaballs as shapes"""

    bl_idname = "raymarch.convert_to_shapes"
    bl_label = "Convert to Shapes"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return any(item.type in {"META", "EMPTY"} for item in selected(context, "NONE"))

    def add(self, context: Context) -> list[Object]:
        return convert_to_shapes(context, selected(context, "NONE"))


CLASSES = (RAYMARCH_OT_move_shape, RAYMARCH_OT_group_shapes, RAYMARCH_OT_ungroup_shapes, RAYMARCH_OT_convert_to_shapes)
