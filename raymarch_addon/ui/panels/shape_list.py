"""The list of shapes, in their order of operation."""

from typing import Any

import bpy

from ...core.shapes.catalog import SHAPE_NAMED
from ...scene.properties.settings import role_of, settings_of
from ...scene.relations import group_of, operands_in_order
from ..menus import GROUP_ICON, OPERATION_ICONS
from ..operators.base import select_only


class RAYMARCH_UL_shapes(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, _context: Any, layout: Any, _data: Any, item: Any, _icon: Any, _active: Any, _property: Any
    ) -> None:
        sdf = settings_of(item).sdf
        row = layout.row(align=True)
        group = item
        while group := group_of(group):
            row.separator(factor=1.5)
        row.label(icon=OPERATION_ICONS.get(sdf.operation, "QUESTION"))
        icon = GROUP_ICON if role_of(item) == "GROUP" else SHAPE_NAMED[sdf.shape or "SPHERE"].icon
        row.prop(item, "name", text="", emboss=False, icon=icon)
        row.prop(sdf, "mute", text="", emboss=False, icon="CHECKBOX_DEHLT" if sdf.mute else "CHECKBOX_HLT")

    def filter_items(self, _context: Any, scene: Any, _property: str) -> Any:
        ranks = {item: rank for rank, item in enumerate(operands_in_order(scene))}
        spare = iter(range(len(ranks), len(scene.objects)))
        wanted = self.filter_name.lower()
        flags = [
            self.bitflag_filter_item if item in ranks and wanted in item.name.lower() else 0 for item in scene.objects
        ]
        return flags, [ranks[item] if item in ranks else next(spare) for item in scene.objects]


def draw_list(layout: Any, context: Any) -> None:
    row = layout.row()
    row.template_list(
        RAYMARCH_UL_shapes.__name__, "", context.scene, "objects", context.window_manager, "raymarch_row", rows=5
    )
    column = row.column(align=True)
    column.operator("raymarch.move_shape", text="", icon="TRIA_UP").direction = "UP"
    column.operator("raymarch.move_shape", text="", icon="TRIA_DOWN").direction = "DOWN"
    column.separator()
    column.operator("raymarch.group_shapes", text="", icon="COLLECTION_NEW")
    column.operator("raymarch.ungroup_shapes", text="", icon="UNLINKED")
    column = layout.column(align=True)
    for operator in ("convert_to_shapes", "convert_to_mesh", "bake_meshes"):
        column.operator(f"raymarch.{operator}")


def _active_row(_manager: Any) -> int:
    context: Any = bpy.context
    active = context.view_layer.objects.active
    return context.scene.objects.find(active.name) if active else -1


def _activate_row(_manager: Any, row: int) -> None:
    context: Any = bpy.context
    item = context.scene.objects[row]
    if item.name in context.view_layer.objects:
        select_only(context, [item])


def register() -> None:
    bpy.types.WindowManager.raymarch_row = bpy.props.IntProperty(  # type: ignore[attr-defined]
        name="Shape", description="The active shape. Double-click to rename it", get=_active_row, set=_activate_row
    )


def unregister() -> None:
    del bpy.types.WindowManager.raymarch_row  # type: ignore[attr-defined]


CLASSES = (RAYMARCH_UL_shapes,)
