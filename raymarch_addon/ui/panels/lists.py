"""Draws the lists of emitters, and of shapes in their order of operation."""

import bpy
from bpy.props import IntProperty
from bpy.types import Context, Object, Scene, UILayout, UIList, WindowManager

from ...core.shapes.catalog import SHAPE_NAMED
from ...scene.access import active_object, present, scene_of, view_layer_of
from ...scene.properties.settings import RaymarchScene, role_of, settings_of
from ...scene.properties.shape import RaymarchShape
from ...scene.properties.sonar import RaymarchSonar
from ...scene.relations import ancestors, operands_in_order
from ..icons import EMITTER_ICON, GROUP_ICON, OPERATION_ICONS, icon_of
from ..operators.base import select_only


class _ObjectList(UIList):
    """Shows some of the scene's objects, each with a tick that mutes it."""

    def listed(self, scene: Scene) -> list[Object]:
        """Returns the objects to show, in order."""
        raise NotImplementedError

    def draw_row(self, row: UILayout, item: Object) -> RaymarchSonar | RaymarchShape:
        """Draws an object's name, and returns the settings that hold its mute."""
        raise NotImplementedError

    def draw_item(  # type: ignore[override]
        self,
        _context: Context,
        layout: UILayout,
        _scene: Scene,
        item: Object,
        _icon: int,
        _active: WindowManager,
        _property: str,
    ) -> None:
        row = layout.row(align=True)
        settings = self.draw_row(row, item)
        row.prop(settings, "mute", text="", emboss=False, icon="CHECKBOX_DEHLT" if settings.mute else "CHECKBOX_HLT")

    def filter_items(  # type: ignore[override]
        self, _context: Context, scene: Scene, _property: str
    ) -> tuple[list[int], list[int]]:
        """Returns a flag and a place in the list for every object of the scene."""
        ranks = {item: rank for rank, item in enumerate(self.listed(scene))}
        spare = iter(range(len(ranks), len(scene.objects)))
        wanted = self.filter_name.lower()
        flags = [
            self.bitflag_filter_item if item in ranks and wanted in item.name.lower() else 0 for item in scene.objects
        ]
        return flags, [ranks[item] if item in ranks else next(spare) for item in scene.objects]


class RAYMARCH_UL_emitters(_ObjectList):
    bl_idname = "RAYMARCH_UL_emitters"

    def listed(self, scene: Scene) -> list[Object]:
        return sorted((item for item in scene.objects if role_of(item) == "EMITTER"), key=lambda item: item.name)

    def draw_row(self, row: UILayout, item: Object) -> RaymarchSonar:
        row.prop(item, "name", text="", emboss=False, icon=EMITTER_ICON)
        return settings_of(item).sonar


class RAYMARCH_UL_shapes(_ObjectList):
    bl_idname = "RAYMARCH_UL_shapes"

    def listed(self, scene: Scene) -> list[Object]:
        return operands_in_order(scene)

    def draw_row(self, row: UILayout, item: Object) -> RaymarchShape:
        sdf = settings_of(item).sdf
        for above in ancestors(item):
            if role_of(above) == "GROUP":
                row.separator(factor=1.5)
        row.label(icon=OPERATION_ICONS.get(sdf.operation, "QUESTION"))
        icon = GROUP_ICON if role_of(item) == "GROUP" else icon_of(SHAPE_NAMED[sdf.shape or "SPHERE"])
        row.prop(item, "name", text="", emboss=False, icon=icon)
        return sdf


def _draw_list(layout: UILayout, context: Context, kind: type[UIList], rows: int) -> UILayout:
    """Draws a list of fixed height, so that nothing below it moves. Returns the column for its buttons."""
    row = layout.row()
    active = present(context.window_manager), "raymarch_row"
    row.template_list(kind.bl_idname, "", scene_of(context), "objects", *active, rows=rows, maxrows=rows)
    return row.column(align=True)


def _draw_heading(layout: UILayout, settings: RaymarchScene, label: str, switch: str) -> None:
    row = layout.row(align=True)
    row.label(text=label)
    if switch == "show_sdf":
        row.prop(settings, "show_wires", text="", icon="SHADING_WIRE")
    row.prop(settings, switch, text="", icon="HIDE_OFF" if getattr(settings, switch) else "HIDE_ON")


def draw_lists(layout: UILayout, context: Context) -> None:
    settings = settings_of(scene_of(context))
    _draw_heading(layout, settings, "Emitters", "show_sonar")
    buttons = _draw_list(layout, context, RAYMARCH_UL_emitters, 2)
    buttons.operator("raymarch.add_emitter", text="", icon="ADD")
    buttons.operator("raymarch.fire_pulse", text="", icon="KEYTYPE_KEYFRAME_VEC")
    buttons.operator("raymarch.go_to_wave", text="", icon="FF")
    _draw_heading(layout, settings, "Shapes", "show_sdf")
    buttons = _draw_list(layout, context, RAYMARCH_UL_shapes, 4)
    buttons.menu("RAYMARCH_MT_shapes", text="", icon="ADD")
    buttons.menu("RAYMARCH_MT_shape_tools", text="", icon="DOWNARROW_HLT")
    buttons.separator()
    present(buttons.operator("raymarch.move_shape", text="", icon="TRIA_UP")).direction = "UP"
    present(buttons.operator("raymarch.move_shape", text="", icon="TRIA_DOWN")).direction = "DOWN"


def _active_row(_manager: WindowManager) -> int:
    context = bpy.context
    active = active_object(context)
    return scene_of(context).objects.find(active.name) if active else -1


def _activate_row(_manager: WindowManager, row: int) -> None:
    context = bpy.context
    item = scene_of(context).objects[row]
    if item.name in view_layer_of(context).objects:
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        select_only(context, [item])


def register() -> None:
    bpy.types.WindowManager.raymarch_row = IntProperty(  # type: ignore[attr-defined]
        name="Active",
        description="Click to select it, and double-click to rename it",
        get=_active_row,
        set=_activate_row,
    )


def unregister() -> None:
    del bpy.types.WindowManager.raymarch_row  # type: ignore[attr-defined]


CLASSES = (RAYMARCH_UL_emitters, RAYMARCH_UL_shapes)
