"""The operators that add emitters, shapes and groups."""

# mypy: disable-error-code="valid-type"
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty
from mathutils import Matrix

from ...authoring.adding import attach, attach_to_bone, clear_spot, follow, new_empty, new_shape, put_last
from ...authoring.sources import starter_source
from ...core.shapes.catalog import SHAPE_NAMED
from ...output.layer import compositor
from ...scene.properties.settings import role_of, settings_of
from ...scene.properties.shape import OPERATION_ITEMS, SHAPE_ITEMS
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


def _active_bone(context: Any) -> Any:
    """In Pose mode, the active pose bone."""
    rig = context.view_layer.objects.active
    bone = rig.data.bones.active if rig and rig.mode == "POSE" else None
    return bone and rig.pose.bones[bone.name]


class _Placed(Adding):
    location: FloatVectorProperty(
        name="Location", description="Where to add it", subtype="TRANSLATION", options={"SKIP_SAVE"}
    )
    rotation: FloatVectorProperty(name="Rotation", description="How to turn it", subtype="EULER", options={"SKIP_SAVE"})

    def default(self, name: str, value: Any) -> None:
        """Fills in what the caller left open, where the redo panel shows it."""
        if not self.properties.is_property_set(name):
            setattr(self, name, value)

    def place(self, context: Any, empty: Any) -> Any:
        self.default("location", context.scene.cursor.location)
        empty.matrix_world = Matrix.LocRotScale(self.location, self.rotation, empty.scale)
        if bone := _active_bone(context):
            attach_to_bone(empty, bone)
        return empty


class RAYMARCH_OT_add_emitter(_Placed):
    """Add a sonar emitter at the 3D cursor, or in Pose mode on the active bone"""

    bl_idname = "raymarch.add_emitter"
    bl_label = "Add Sonar Emitter"

    def add(self, context: Any) -> list[Any]:
        if bone := _active_bone(context):
            self.default("location", bone.id_data.matrix_world @ bone.tail)
        return [self.place(context, new_empty(context, f"{bone.name} Emitter" if bone else "Emitter", "EMITTER"))]


class RAYMARCH_OT_add_shape(_Placed):
    """Add a shape that melts into the others, at the 3D cursor, or in Pose mode along the active bone"""

    bl_idname = "raymarch.add_shape"
    bl_label = "Add Shape"

    shape: EnumProperty(name="Shape", description="The form of the new shape", items=SHAPE_ITEMS)
    operation: EnumProperty(
        name="Operation", description="How it joins the shapes before it", items=OPERATION_ITEMS, options={"SKIP_SAVE"}
    )
    size: FloatProperty(
        name="Size",
        description="Its width and height",
        default=2,
        min=1e-6,
        soft_max=20,
        subtype="DISTANCE",
        options={"SKIP_SAVE"},
    )
    join_group: BoolProperty(
        name="Join Group", description="Put it in the active group, or the active shape's", options={"SKIP_SAVE"}
    )
    keep_clear: BoolProperty(
        name="Keep Clear",
        description="If a mesh or shape at the 3D cursor would hide it, move it out",
        options={"SKIP_SAVE", "HIDDEN"},
    )

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        shape = SHAPE_NAMED[properties.shape]
        return shape.description + (". It takes the selected objects, or makes its own" if shape.sources else "")

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split = True
        added = context.view_layer.objects.active
        sits_on_source = role_of(added) == "SHAPE" and added.parent and added.parent == settings_of(added).sdf.source
        placement = () if sits_on_source else ("size", "location", "rotation", "join_group")
        for name in ("shape", "operation", *placement):
            layout.prop(self, name)

    def add(self, context: Any) -> list[Any]:
        kinds = () if context.mode == "POSE" else SHAPE_NAMED[self.shape].sources
        sources = [item for item in context.view_layer.objects.selected if item.type in kinds]
        shapes = [self._on_source(context, source) for source in sources] or [self._by_itself(context)]
        for shape in shapes:
            settings_of(shape).sdf.operation = self.operation
        return shapes

    def _on_source(self, context: Any, source: Any) -> Any:
        shape = new_shape(context, f"{source.name} Shape", self.shape)
        shape.parent = source
        corners = source.evaluated_get(context.evaluated_depsgraph_get()).bound_box
        follow(shape, source, max(corners[6][axis] - corners[0][axis] for axis in range(3)) or 2)
        return shape

    def _by_itself(self, context: Any) -> Any:
        active, bone = context.view_layer.objects.active, _active_bone(context)
        if bone:
            head, tail = (bone.id_data.matrix_world @ end for end in (bone.head, bone.tail))
            self.default("location", (head + tail) / 2)
            self.default("rotation", (tail - head).to_track_quat("Z", "Y").to_euler())
            self.default("size", (tail - head).length)
        elif self.keep_clear and self.shape != "PLANE":
            self.default("location", clear_spot(context, context.scene.cursor.location, self.size / 2))
        shape = self.place(context, new_shape(context, SHAPE_NAMED[self.shape].label, self.shape, self.size / 2))
        if SHAPE_NAMED[self.shape].sources:
            source = starter_source(self.shape)
            shape.users_collection[0].objects.link(source)
            source.parent = shape
            follow(shape, source, 2)
        group = active if role_of(active) == "GROUP" else role_of(active) == "SHAPE" and group_of(active)
        if self.join_group and group and active.select_get():
            attach(shape, group)
        return shape


class RAYMARCH_OT_add_group(_Placed):
    """Add a group. The shapes parented to it combine with each other first, and then act as one"""

    bl_idname = "raymarch.add_group"
    bl_label = "Add Shape Group"

    with_shapes: BoolProperty(name="With Shapes", description="Start it with two shapes", options={"SKIP_SAVE"})

    def add(self, context: Any) -> list[Any]:
        if bone := _active_bone(context):
            self.default("location", bone.id_data.matrix_world @ bone.head)
        group = self.place(context, new_empty(context, "Group", "GROUP"))
        put_last(context.scene, [group])
        for side in (-1, 1) if self.with_shapes else ():
            member = new_shape(context, "Sphere", "SPHERE")
            member.parent, member.location, member.scale = group, (0.7 * side, 0.7 * side, 0), (0.85,) * 3
        return [group]


CLASSES = (RAYMARCH_OT_add_emitter, RAYMARCH_OT_add_shape, RAYMARCH_OT_add_group)
