"""Operators that order, group and convert shapes."""

# mypy: disable-error-code="valid-type"
from typing import Any

from bpy.props import EnumProperty

from ...authoring.converting import convert_to_shapes
from ...authoring.grouping import dissolve_groups, make_group, move
from ...scene.properties.settings import role_of
from .add import Adding
from .base import Operator, select_only, selected


class RAYMARCH_OT_move_shape(Operator):
    """Move the active shape or group earlier or later in the order of operations"""

    bl_idname = "raymarch.move_shape"
    bl_label = "Reorder Shape"

    direction: EnumProperty(
        name="Direction",
        description="Which way to move it",
        items=[("UP", "Up", "Earlier", 0), ("DOWN", "Down", "Later", 1)],
    )

    @classmethod
    def poll(cls, context: Any) -> bool:
        return role_of(context.view_layer.objects.active) in {"SHAPE", "GROUP"}

    def run(self, context: Any) -> None:
        move(context.scene, context.view_layer.objects.active, 1 if self.direction == "DOWN" else -1)


class RAYMARCH_OT_group_shapes(Operator):
    """Put the selected shapes and groups into a new group"""

    bl_idname = "raymarch.group_shapes"
    bl_label = "Group Shapes"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(selected(context, "SHAPE", "GROUP"))

    def run(self, context: Any) -> None:
        select_only(context, [make_group(context, selected(context, "SHAPE", "GROUP"))])


class RAYMARCH_OT_ungroup_shapes(Operator):
    """Dissolve the selected groups. Their empties stay, so that their members keep any motion"""

    bl_idname = "raymarch.ungroup_shapes"
    bl_label = "Ungroup Shapes"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(selected(context, "GROUP"))

    def run(self, context: Any) -> None:
        select_only(context, dissolve_groups(context.scene, selected(context, "GROUP")))


class RAYMARCH_OT_convert_to_shapes(Adding):
    """Turn the selected empties into shapes, and copy the selected metaballs as shapes"""

    bl_idname = "raymarch.convert_to_shapes"
    bl_label = "Convert to Shapes"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return any(item.type in {"META", "EMPTY"} for item in selected(context, "NONE"))

    def add(self, context: Any) -> list[Any]:
        return convert_to_shapes(context, selected(context, "NONE"))


CLASSES = (RAYMARCH_OT_move_shape, RAYMARCH_OT_group_shapes, RAYMARCH_OT_ungroup_shapes, RAYMARCH_OT_convert_to_shapes)
