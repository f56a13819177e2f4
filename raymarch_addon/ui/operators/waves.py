"""Defines the operators that give the waves data of Blender's own: node groups, effects and ramps."""

import bpy
from bpy.props import EnumProperty, StringProperty
from bpy.types import Context, NodeTree, Object

from ...core.problems import RaymarchError
from ...output.waves.stage import refresh
from ...scene.access import present, view_layer_of
from ...scene.properties.declare import field, with_properties
from ...scene.properties.settings import role_of, settings_of
from ...scene.relations import look_owner
from .base import Operator

_SURFACE_TYPES = {"MESH", "CURVE", "SURFACE", "FONT", "META", "CURVES", "POINTCLOUD"}
_EFFECTS = [
    ("MATERIALISE", "Materialise", "Invisible until the first crest passes", 0),
    ("DISSOLVE", "Dissolve", "Burns away behind the first crest", 1),
    ("HOLOGRAM", "Hologram to Solid", "A hologram until the first crest passes", 2),
    ("RIPPLE", "Ripple", "The surface swells behind each crest", 3),
]


@with_properties
class WaveOperator(Operator):
    collection: str = field(
        StringProperty(
            name="Emitters",
            description="Only the emitters of this collection. Leave it empty for all",
            options={"SKIP_SAVE"},
        )
    )

    def draw(self, _context: Context) -> None:
        layout = present(self.layout)
        layout.use_property_split = True
        layout.prop_search(self, "collection", bpy.data, "collections")

    def current_groups(self, context: Context) -> dict[str, NodeTree]:
        from ...output.waves.tables import wave_groups, wave_table_updater
        from ...scene.sonar.wave_marks import TABLE

        if self.collection and self.collection not in bpy.data.collections:
            raise RaymarchError(f"there is no collection named {self.collection}")
        groups = wave_groups(bpy.data.collections.get(self.collection))
        wave_table_updater.demand(next(iter(groups.values()))[TABLE])
        refresh(context.evaluated_depsgraph_get())
        return groups


class RAYMARCH_OT_make_wave_nodes(WaveOperator):
    """Make the node groups through which materials and Geometry Nodes read the waves. They follow every edit"""

    bl_idname = "raymarch.make_wave_nodes"
    bl_label = "Make Wave Nodes"

    def run(self, context: Context) -> None:
        names = " and ".join(sorted(tree.name for tree in self.current_groups(context).values()))
        self.report({"INFO"}, f"{names} are under Add > Group in the node editors")


def _surfaces(context: Context) -> list[Object]:
    return [item for item in view_layer_of(context).objects.selected if item.type in _SURFACE_TYPES]


@with_properties
class RAYMARCH_OT_add_wave_effect(WaveOperator):
    """Make the selected objects change as the waves pass over them"""

    bl_idname = "raymarch.add_wave_effect"
    bl_label = "Add Wave Effect"

    effect: str = field(EnumProperty(name="Effect", description="What the waves do to the objects", items=_EFFECTS))

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select the objects to change, in Object mode")
        return context.mode == "OBJECT" and bool(_surfaces(context))

    def draw(self, context: Context) -> None:
        super().draw(context)
        layout = present(self.layout)
        layout.prop(self, "effect")

    def run(self, context: Context) -> None:
        from ...output.waves.effects import add_effect, check_editable

        objects = _surfaces(context)
        check_editable(objects, self.effect)
        add_effect(objects, self.effect, self.current_groups(context))


class RAYMARCH_OT_new_trail_ramp(Operator):
    """Color this emitter's wave with a ramp, which starts out from its present colors"""

    bl_idname = "raymarch.new_trail_ramp"
    bl_label = "New Trail Ramp"

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Make an emitter active")
        return role_of(context.object) == "EMITTER"

    def run(self, context: Context) -> None:
        look = settings_of(look_owner(present(context.object))).sonar
        if look.trail_ramp and look.trail_ramp.color_ramp:
            look.trail_ramp = look.trail_ramp.copy()
            return
        texture = present(bpy.data.textures.new("Trail Ramp", "BLEND"))  # only some kinds of data can hold a ramp
        texture.use_color_ramp = True
        crest, end = present(texture.color_ramp).elements
        crest.color, end.color = (*look.color[:], 1), (*look.trail_color[:], 1)  # type: ignore[assignment]
        look.trail_ramp = texture


CLASSES = (RAYMARCH_OT_make_wave_nodes, RAYMARCH_OT_add_wave_effect, RAYMARCH_OT_new_trail_ramp)
