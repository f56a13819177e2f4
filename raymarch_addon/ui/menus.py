"""The add-on's menus, and its entries in Blender's."""

from typing import Any

import bpy

from ..core.shapes.catalog import SHAPES, Shape
from ..scene.properties.settings import role_of

OPERATION_ICONS = {
    "UNION": "SELECT_EXTEND",
    "SUBTRACT": "SELECT_SUBTRACT",
    "INTERSECT": "SELECT_INTERSECT",
    "PAINT": "BRUSH_DATA",
    "MORPH": "SHAPEKEY_DATA",
    "EMBOSS": "MOD_DISPLACE",
    "ENGRAVE": "MOD_SHRINKWRAP",
    "GROOVE": "MOD_EDGESPLIT",
    "PIPE": "MESH_TORUS",
}
_COMMON_OPERATIONS = ("UNION", "SUBTRACT", "INTERSECT")
GROUP_ICON, EMITTER_ICON = "OUTLINER_OB_GROUP_INSTANCE", "PROP_ON"


def _add_entry(layout: Any, shape: Shape) -> None:
    entry = layout.operator("raymarch.add_shape", text=shape.label, icon=shape.icon)
    entry.shape, entry.join_group, entry.keep_clear = shape.name, True, True


def shapes_from(item: Any) -> list[Shape]:
    """The kinds of shape that can follow this object."""
    return [shape for shape in SHAPES if item and item.type in shape.sources]


class RAYMARCH_MT_shapes(bpy.types.Menu):
    """Add a shape that melts into the others"""

    bl_label = "Shape"

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "EXEC_REGION_WIN"
        for has_source in (False, True):
            for shape in SHAPES:
                if bool(shape.sources) == has_source:
                    _add_entry(layout, shape)
            layout.separator()
        layout.operator("raymarch.add_group", text="Group", icon=GROUP_ICON).with_shapes = True


class RAYMARCH_MT_shapes_from(bpy.types.Menu):
    """Make a shape that follows the selected object, and melts into the others"""

    bl_label = "Melt As"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "EXEC_REGION_WIN"
        for shape in shapes_from(context.object):
            _add_entry(layout, shape)


class RAYMARCH_MT_shape_tools(bpy.types.Menu):
    """Group, place and convert shapes"""

    bl_label = "Shape Tools"

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        layout.operator("raymarch.group_shapes", icon="COLLECTION_NEW")
        layout.operator("raymarch.ungroup_shapes")
        layout.separator()
        layout.operator("raymarch.place_on_surface", icon="SNAP_NORMAL")
        layout.operator("raymarch.copy_settings", text="Copy Settings to Selected")
        layout.separator()
        layout.operator("raymarch.convert_to_shapes", icon="OUTLINER_OB_META")
        layout.operator("raymarch.convert_to_mesh", icon="OUTLINER_OB_MESH")
        layout.operator("raymarch.bake_meshes")


class RAYMARCH_MT_add(bpy.types.Menu):
    bl_label = "Raymarch & Sonar"

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "EXEC_REGION_WIN"
        layout.operator("raymarch.add_emitter", text="Sonar Emitter", icon=EMITTER_ICON)
        layout.operator_menu_enum("raymarch.add_example", "example", text="Example Scene", icon="SCENE_DATA")
        layout.separator()
        layout.menu_contents(RAYMARCH_MT_shapes.__name__)


def _in_add(menu: Any, _context: Any) -> None:
    menu.layout.menu(RAYMARCH_MT_add.__name__, icon="OUTLINER_OB_META")


def _in_pose(menu: Any, _context: Any) -> None:
    """Pose mode has no Add menu."""
    menu.layout.separator()
    menu.layout.menu(RAYMARCH_MT_add.__name__, text="Add to Bone", icon="OUTLINER_OB_META")


def _in_view(menu: Any, _context: Any) -> None:
    menu.layout.separator()
    menu.layout.operator("raymarch.playblast", icon="RENDER_ANIMATION")


def _in_link(menu: Any, context: Any) -> None:
    if (role := role_of(context.object)) != "NONE":
        kind, look = ("Emitter", "Look") if role == "EMITTER" else ("Shape", "Material")
        menu.layout.separator()
        menu.layout.operator("raymarch.copy_settings", text=f"Copy {kind} Settings")
        menu.layout.operator("raymarch.copy_settings", text=f"Copy {kind} {look}").only_look = True


def _in_context(menu: Any, context: Any) -> None:
    role, layout = role_of(context.object), menu.layout.column()
    layout.operator_context = "INVOKE_REGION_WIN"
    if role == "NONE":
        if shapes_from(context.object):
            layout.menu(RAYMARCH_MT_shapes_from.__name__, icon="OUTLINER_OB_META")
            layout.separator()
        return
    if role == "EMITTER":
        layout.operator("raymarch.fire_pulse", icon="KEYTYPE_KEYFRAME_VEC")
    else:
        for name in _COMMON_OPERATIONS:
            layout.operator("raymarch.set_operation", text=name.title(), icon=OPERATION_ICONS[name]).operation = name
        layout.operator_menu_enum("raymarch.set_operation", "operation", text="Operation")
        layout.separator()
        layout.operator("raymarch.ungroup_shapes" if role == "GROUP" else "raymarch.group_shapes")
        layout.operator("raymarch.convert_to_mesh")
    layout.operator("raymarch.place_on_surface", icon="SNAP_NORMAL")
    layout.separator()


CLASSES = (RAYMARCH_MT_shapes, RAYMARCH_MT_shapes_from, RAYMARCH_MT_shape_tools, RAYMARCH_MT_add)
# Blender's menu, how our entries join it, and what draws them.
_ENTRIES = (
    ("VIEW3D_MT_add", "append", _in_add),
    ("VIEW3D_MT_pose", "append", _in_pose),
    ("VIEW3D_MT_pose_context_menu", "append", _in_pose),
    ("VIEW3D_MT_view", "append", _in_view),
    ("VIEW3D_MT_make_links", "append", _in_link),
    ("VIEW3D_MT_object_context_menu", "prepend", _in_context),
)


def register() -> None:
    for menu, join, draw in _ENTRIES:
        getattr(getattr(bpy.types, menu), join)(draw)


def unregister() -> None:
    for menu, _, draw in _ENTRIES:
        getattr(bpy.types, menu).remove(draw)
