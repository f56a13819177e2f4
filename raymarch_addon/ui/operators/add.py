"""The operators and the menu that add emitters, shapes and groups."""

# mypy: disable-error-code="valid-type"
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatVectorProperty
from mathutils import Matrix

from ...authoring.adding import attach, new_empty, new_shape, put_last, starter_source
from ...core.shapes.catalog import SHAPE_NAMED, SHAPES
from ...output.layer import compositor
from ...scene.properties.settings import role_of, settings_of
from ...scene.properties.shape import SHAPE_ITEMS
from ...scene.relations import group_of
from ..preferences import preference
from .base import Operator, has_effect, select_only


class Adding(Operator):
    """Links the effect into renders along with a scene's first emitter or shape."""

    def add(self, context: Any) -> list[Any]:
        raise NotImplementedError

    def run(self, context: Any) -> None:
        scene = context.scene
        was_unused = not has_effect(scene)
        added = self.add(context)
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        context.view_layer.update()
        select_only(context, added)
        is_first = was_unused and has_effect(scene)
        if is_first and not settings_of(scene).is_property_set("render_shapes"):
            settings_of(scene).render_shapes = "NATIVE"
        if is_first and preference(context, "link_renders") and compositor.can_link_unasked(scene):
            compositor.link(scene)
            settings_of(scene).is_left_out = False
            self.report({"INFO"}, "Renders now include the effect, through the compositor")


class _Placed(Adding):
    location: FloatVectorProperty(
        name="Location", description="Where to add it", subtype="TRANSLATION", options={"SKIP_SAVE"}
    )

    def place(self, context: Any, empty: Any) -> Any:
        if not self.properties.is_property_set("location"):
            self.location = context.scene.cursor.location
        empty.matrix_world = Matrix.LocRotScale(self.location, None, empty.scale)
        return empty


class RAYMARCH_OT_add_emitter(_Placed):
    """Add a sonar emitter at the 3D cursor, or in Pose mode on the active bone"""

    bl_idname = "raymarch.add_emitter"
    bl_label = "Add Sonar Emitter"

    def add(self, context: Any) -> list[Any]:
        rig = context.view_layer.objects.active
        bone = rig.data.bones.active if rig and rig.mode == "POSE" else None
        if bone and not self.properties.is_property_set("location"):
            self.location = rig.matrix_world @ rig.pose.bones[bone.name].tail
        emitter = self.place(context, new_empty(context, "Emitter", "EMITTER"))
        if bone:
            emitter.parent, emitter.parent_type, emitter.parent_bone = rig, "BONE", bone.name
            tail = rig.matrix_world @ rig.pose.bones[bone.name].matrix @ Matrix.Translation((0, bone.length, 0))
            emitter.matrix_parent_inverse = tail.inverted_safe()
        return [emitter]


class RAYMARCH_OT_add_shape(_Placed):
    """Add a shape that melts into the others"""

    bl_idname = "raymarch.add_shape"
    bl_label = "Add Shape"

    shape: EnumProperty(name="Shape", description="The form of the new shape", items=SHAPE_ITEMS)
    join_group: BoolProperty(
        name="Join Group", description="Put it in the active group, or the active shape's", options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        return SHAPE_NAMED[properties.shape].description

    def add(self, context: Any) -> list[Any]:
        kinds = SHAPE_NAMED[self.shape].sources
        if not kinds:
            active = context.view_layer.objects.active
            group = active if role_of(active) == "GROUP" else role_of(active) == "SHAPE" and group_of(active)
            shape = self._shape(context, SHAPE_NAMED[self.shape].label)
            if self.join_group and group and active.select_get():
                attach(shape, group)
            return [shape]

        sources = [item for item in context.view_layer.objects.selected if item.type in kinds]
        shapes = []
        for source in sources or [None]:
            shape = self._shape(context, f"{source.name} Shape" if source else SHAPE_NAMED[self.shape].label)
            if source:
                shape.parent, shape.location = source, (0, 0, 0)
            else:
                source = starter_source(self.shape)
                shape.users_collection[0].objects.link(source)
                source.parent = shape
            source.display_type, source.hide_render = "WIRE", True
            sdf = settings_of(shape).sdf
            size = max(source.dimensions[:2]) / max(*map(abs, source.scale[:2]), 1e-9) if sources else 2
            sdf.source, sdf.thickness = source, 0.06 * (size or 2)
            sdf.rounding, sdf.blend = (0.008 * size, 0.1 * size) if self.shape == "EXTRUSION" else (0, sdf.blend)
            shapes.append(shape)
        return shapes

    def _shape(self, context: Any, name: str) -> Any:
        return self.place(context, new_shape(context, name, self.shape))


class RAYMARCH_OT_add_group(_Placed):
    """Add a group. The shapes parented to it combine with each other first, and then act as one"""

    bl_idname = "raymarch.add_group"
    bl_label = "Add Shape Group"

    with_shapes: BoolProperty(name="With Shapes", description="Start it with two shapes", options={"SKIP_SAVE"})

    def add(self, context: Any) -> list[Any]:
        group = self.place(context, new_empty(context, "Group", "GROUP"))
        put_last(context.scene, [group])
        for side in (-1, 1) if self.with_shapes else ():
            member = new_shape(context, "Sphere", "SPHERE")
            member.parent, member.location, member.scale = group, (0.7 * side, 0.7 * side, 0), (0.85,) * 3
        return [group]


class RAYMARCH_MT_add(bpy.types.Menu):
    bl_label = "Raymarch & Sonar"

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "EXEC_REGION_WIN"
        layout.operator("raymarch.add_emitter", text="Sonar Emitter", icon="PROP_ON")
        layout.separator()
        for shape in SHAPES:
            entry = layout.operator("raymarch.add_shape", text=shape.label, icon=shape.icon)
            entry.shape, entry.join_group = shape.name, True
        layout.separator()
        layout.operator("raymarch.add_group", text="Group", icon="OUTLINER_OB_GROUP_INSTANCE").with_shapes = True
        layout.operator_menu_enum("raymarch.add_example", "example", text="Example Scene", icon="SCENE_DATA")


def add_menu_entry(menu: Any, _context: Any) -> None:
    menu.layout.menu(RAYMARCH_MT_add.__name__, icon="OUTLINER_OB_META")


CLASSES = (RAYMARCH_OT_add_emitter, RAYMARCH_OT_add_shape, RAYMARCH_OT_add_group, RAYMARCH_MT_add)
