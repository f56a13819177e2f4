"""The lists of emitters, and of shapes in their order of operation."""

from typing import Any

import bpy

from ...core.shapes.catalog import SHAPE_NAMED
from ...scene.properties.settings import role_of, settings_of
from ...scene.relations import group_of, operands_in_order
from ..menus import EMITTER_ICON, GROUP_ICON, OPERATION_ICONS
from ..operators.base import select_only


class _ObjectList(bpy.types.UIList):
    """Shows some of the scene's objects, each with a tick that mutes it."""

    def listed(self, scene: Any) -> list[Any]:
        raise NotImplementedError

    def draw_row(self, row: Any, item: Any) -> Any:
        """Gives the settings that hold its mute."""
        raise NotImplementedError

    def draw_item(  # type: ignore[override]
        self, _context: Any, layout: Any, _data: Any, item: Any, _icon: Any, _active: Any, _property: Any
    ) -> None:
        row = layout.row(align=True)
        settings = self.draw_row(row, item)
        row.prop(settings, "mute", text="", emboss=False, icon="CHECKBOX_DEHLT" if settings.mute else "CHECKBOX_HLT")

    def filter_items(self, _context: Any, scene: Any, _property: str) -> Any:
        ranks = {item: rank for rank, item in enumerate(self.listed(scene))}
        spare = iter(range(len(ranks), len(scene.objects)))
        wanted = self.filter_name.lower()
        flags = [
            self.bitflag_filter_item if item in ranks and wanted in item.name.lower() else 0 for item in scene.objects
        ]
        return flags, [ranks[item] if item in ranks else next(spare) for item in scene.objects]


class RAYMARCH_UL_emitters(_ObjectList):
    def listed(self, scene: Any) -> list[Any]:
        return sorted((item for item in scene.objects if role_of(item) == "EMITTER"), key=lambda item: item.name)

    def draw_row(self, row: Any, item: Any) -> Any:
        row.prop(item, "name", text="", emboss=False, icon=EMITTER_ICON)
        return settings_of(item).sonar


class RAYMARCH_UL_shapes(_ObjectList):
    def listed(self, scene: Any) -> list[Any]:
        return operands_in_order(scene)

    def draw_row(self, row: Any, item: Any) -> Any:
        sdf, group = settings_of(item).sdf, item
        while group := group_of(group):
            row.separator(factor=1.5)
        row.label(icon=OPERATION_ICONS.get(sdf.operation, "QUESTION"))
        icon = GROUP_ICON if role_of(item) == "GROUP" else SHAPE_NAMED[sdf.shape or "SPHERE"].icon
        row.prop(item, "name", text="", emboss=False, icon=icon)
        return sdf


def _list(layout: Any, context: Any, kind: type, rows: int) -> Any:
    """Gives the column of buttons beside it. The list never grows by itself, so nothing below it moves."""
    row = layout.row()
    active = context.window_manager, "raymarch_row"
    row.template_list(kind.__name__, "", context.scene, "objects", *active, rows=rows, maxrows=rows)
    return row.column(align=True)


def _heading(layout: Any, settings: Any, label: str, switch: str) -> None:
    row = layout.row(align=True)
    row.label(text=label)
    if switch == "show_sdf":
        row.prop(settings, "show_wires", text="", icon="SHADING_WIRE")
    row.prop(settings, switch, text="", icon="HIDE_OFF" if getattr(settings, switch) else "HIDE_ON")


def draw_lists(layout: Any, context: Any) -> None:
    settings = settings_of(context.scene)
    _heading(layout, settings, "Emitters", "show_sonar")
    buttons = _list(layout, context, RAYMARCH_UL_emitters, 2)
    buttons.operator("raymarch.add_emitter", text="", icon="ADD")
    buttons.operator("raymarch.fire_pulse", text="", icon="KEYTYPE_KEYFRAME_VEC")
    buttons.operator("raymarch.go_to_wave", text="", icon="FF")
    _heading(layout, settings, "Shapes", "show_sdf")
    buttons = _list(layout, context, RAYMARCH_UL_shapes, 4)
    buttons.menu("RAYMARCH_MT_shapes", text="", icon="ADD")
    buttons.menu("RAYMARCH_MT_shape_tools", text="", icon="DOWNARROW_HLT")
    buttons.separator()
    buttons.operator("raymarch.move_shape", text="", icon="TRIA_UP").direction = "UP"
    buttons.operator("raymarch.move_shape", text="", icon="TRIA_DOWN").direction = "DOWN"


def _active_row(_manager: Any) -> int:
    context: Any = bpy.context
    active = context.view_layer.objects.active
    return context.scene.objects.find(active.name) if active else -1


def _activate_row(_manager: Any, row: int) -> None:
    context: Any = bpy.context
    item = context.scene.objects[row]
    if item.name in context.view_layer.objects:
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        select_only(context, [item])


def register() -> None:
    bpy.types.WindowManager.raymarch_row = bpy.props.IntProperty(  # type: ignore[attr-defined]
        name="Active",
        description="Click to select it, and double-click to rename it",
        get=_active_row,
        set=_activate_row,
    )


def unregister() -> None:
    del bpy.types.WindowManager.raymarch_row  # type: ignore[attr-defined]


CLASSES = (RAYMARCH_UL_emitters, RAYMARCH_UL_shapes)
