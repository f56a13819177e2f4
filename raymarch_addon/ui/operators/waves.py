"""Operators that let materials and Geometry Nodes read the waves."""

# mypy: disable-error-code="valid-type"
from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty

from ...core.problems import RaymarchError
from ...output.waves.stage import refresh
from .base import Operator

_SURFACE_TYPES = {"MESH", "CURVE", "SURFACE", "FONT", "META", "CURVES", "POINTCLOUD"}
_EFFECTS = [
    ("MATERIALISE", "Materialise", "Invisible until the first crest passes", 0),
    ("DISSOLVE", "Dissolve", "Burns away behind the first crest", 1),
    ("HOLOGRAM", "Hologram to Solid", "A hologram until the first crest passes", 2),
    ("RIPPLE", "Ripple", "The surface swells behind each crest", 3),
]


class WaveOperator(Operator):
    collection: StringProperty(
        name="Emitters",
        description="Only the emitters of this collection. Leave it empty for all",
        options={"SKIP_SAVE"},
    )

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split = True
        layout.prop_search(self, "collection", bpy.data, "collections")

    def current_groups(self, context: Any) -> dict[str, Any]:
        from ...output.waves.tables import keeper, wave_groups

        if self.collection and self.collection not in bpy.data.collections:
            raise RaymarchError(f"there is no collection named {self.collection}")
        groups = wave_groups(bpy.data.collections.get(self.collection))
        keeper.forget()
        refresh(context.evaluated_depsgraph_get())
        return groups


class RAYMARCH_OT_make_wave_nodes(WaveOperator):
    """Make the node groups through which materials and Geometry Nodes read the waves. They follow every edit"""

    bl_idname = "raymarch.make_wave_nodes"
    bl_label = "Make Wave Nodes"

    def run(self, context: Any) -> None:
        names = " and ".join(sorted(tree.name for tree in self.current_groups(context).values()))
        self.report({"INFO"}, f"{names} are under Add > Group in the node editors")


def _surfaces(context: Any) -> list[Any]:
    return [item for item in context.view_layer.objects.selected if item.type in _SURFACE_TYPES]


class RAYMARCH_OT_add_wave_effect(WaveOperator):
    """Make the selected objects change as the waves pass over them"""

    bl_idname = "raymarch.add_wave_effect"
    bl_label = "Add Wave Effect"

    effect: EnumProperty(name="Effect", description="What the waves do to the objects", items=_EFFECTS)

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Select the objects to change, in Object mode")
        return context.mode == "OBJECT" and bool(_surfaces(context))

    def draw(self, context: Any) -> None:
        super().draw(context)
        layout: Any = self.layout
        layout.prop(self, "effect")

    def run(self, context: Any) -> None:
        from ...output.waves.effects import add_effect, check_editable

        objects = _surfaces(context)
        check_editable(objects, self.effect)
        add_effect(objects, self.effect, self.current_groups(context))


CLASSES = (RAYMARCH_OT_make_wave_nodes, RAYMARCH_OT_add_wave_effect)
