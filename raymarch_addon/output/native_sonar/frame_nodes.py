"""Builds the group that gives native sonar's rings at a shading point, for one frame or for a whole baked shot.

Besides the finished rings it gives them in tiers, each of which has read only the first few slots. `Beyond` says that
the point's list is longer than a tier, so that a surface can let Cycles skip the slots that it does not need.
"""

from typing import NamedTuple

from bpy.types import NodeTree

from ...core.sonar.tables.fields import Feature
from ...core.sonar.tables.frames import FrameTables
from ...scene.sonar.wave_marks import LINKS
from ..nodes.formulas import (
    Input,
    Value,
    Values,
    finish_group,
    group_inputs,
    math,
    mixed_shaders,
    nodes_out,
    remove_unused,
)
from ..ring_nodes.light import add_fog, add_light
from ..ring_nodes.lookups import constant, read_record
from ..ring_nodes.points import is_linked, surface_point, world_position
from ..ring_nodes.slots import ChainBuilder, Reduction, Results

TIERS = 5  # Cycles allows a material 64 closures, and counts 12 for each copy of a Principled BSDF.
_MIDDLE_TIERS = (0.2, 3), (0.38, 8), (0.6, 24)  # Each takes this share of the slots, up to this number.
# Light is premultiplied. Opacity is the share of the surface that the rings hide, and Shadow what the dark takes.
_PER_TIER = {"Light": "Vector", "Opacity": "Float", "Shadow": "Float"}
# Cover is `s` of all the rings together. Age and Emitter are those of the ring that shows most, or 0.
_FOR_PASSES = dict.fromkeys(("Cover", "Age", "Emitter"), "Float")


class Playback(NamedTuple):
    """Says how the nodes of a bake find their frame and their links. The tables' first frame has no rings."""

    frames: range
    shutter_middle: float  # in frames from the frame's own moment
    start_attribute: str  # of view layers
    links_attribute: str  # of objects


def in_tier(name: str, tier: int) -> str:
    return f"{name} {tier}"


OUTPUTS = _PER_TIER | _FOR_PASSES | {"Darkness": "Float"}
OUTPUTS |= {
    in_tier(name, tier): kind for tier in range(TIERS) for name, kind in (_PER_TIER | {"Beyond": "Float"}).items()
}
FOG_INPUTS, FOG_OUTPUTS = {"Density": "Float"}, {"Glow": "Shader"}


def frame_group(builder: ChainBuilder, tables: FrameTables, playback: Playback | None = None) -> NodeTree:
    """Without `playback`, the tables hold a single frame."""
    tree = builder.new_group("Frame", {}, OUTPUTS)
    point, settings = _point_and_settings(tree, builder, tables, playback)
    count, partial, results = builder.chain(_reduction(tables), tables.lists, "Ring", point)
    can_spare = tables.settings.constants.get("spared") != 0
    darkness = settings["darkness"] * (1 - is_linked(point, settings["spared"])) if can_spare else settings["darkness"]

    def shown(result: Results) -> Results:
        shadow = darkness - darkness * result.get("Revealed", 0)
        return {"Light": result["Light"], "Opacity": result["Opacity"], "Shadow": shadow}

    outputs: dict[str, Input] = {**shown(results), "Darkness": settings["darkness"]}
    outputs |= {name: results[name] for name in _FOR_PASSES if name in results}
    for tier, size in enumerate(_tier_sizes(tables.lists.slots)):
        outputs |= {in_tier(name, tier): value for name, value in shown(partial[size]).items()}
        if size < tables.lists.slots:
            outputs[in_tier("Beyond", tier)] = count > size + 0.5
    remove_unused(finish_group(tree, outputs))
    return tree


def fog_group(builder: ChainBuilder, tables: FrameTables, playback: Playback | None = None) -> NodeTree:
    """The glow dims nothing, so Cycles can skip each slot beyond a point's list, and all of them in clear air."""
    tree = builder.new_group("Fog", FOG_INPUTS, FOG_OUTPUTS)
    point, _ = _point_and_settings(tree, builder, tables, playback)
    count, partial, _ = builder.chain(Reduction("Fog", add_fog, {"Light": (0, 0, 0)}), tables.lists, "Ring", point)
    density = group_inputs(tree)["Density"]
    # With the root, one setting shows in haze and does not flood thick smoke.
    strength = math("SQRT", density)
    sizes = _tier_sizes(tables.lists.slots)
    glow = None
    for size in reversed(sizes):
        inputs: dict[str, Input] = {"Color": partial[size]["Light"], "Strength": strength}
        own = nodes_out(tree, "ShaderNodeEmission", inputs)[0] if size else None
        glow = mixed_shaders(own, glow, count > size + 0.5) if glow else own
    remove_unused(finish_group(tree, {"Glow": mixed_shaders(None, glow, density > 0)}))
    return tree


def _frame_index(tree: NodeTree, playback: Playback) -> Value:
    """Gives the frame's index in the tables. EEVEE steps through the shutter, which must not change it."""
    now, start = (
        nodes_out(tree, "ShaderNodeAttribute", attribute_type="VIEW_LAYER", attribute_name=name)[2]
        for name in ("frame_float", playback.start_attribute)
    )
    since_first = math("ROUND", now - (playback.frames[0] + min(max(playback.shutter_middle, -0.49), 0.49)))
    in_shot = math("MINIMUM", math("MAXIMUM", since_first, 0), len(playback.frames) - 1)
    return math("ROUND", start + in_shot) * (start > 0.5)


def _point_and_settings(
    tree: NodeTree, builder: ChainBuilder, tables: FrameTables, playback: Playback | None
) -> tuple[Values, Values]:
    frame = _frame_index(tree, playback) if playback else constant(tree, "Frame", 0)
    place = builder.table.place(math("MULTIPLY_ADD", frame, tables.settings.stride, tables.first_settings))
    settings = read_record(builder.table, tables.settings, place, "Scene")
    point = surface_point(world_position(tree), playback.links_attribute if playback else LINKS) | {"Frame": frame}
    point["Time"] = math("MULTIPLY_ADD", point["Random"], settings["shutter_length"], settings["shutter_opens"])
    return point, settings


def _reduction(tables: FrameTables) -> Reduction:
    features, carried = tables.lists.features, ["Opacity"]
    carried += ["Revealed"] if Feature.DARKNESS in features else []
    carried += ["Weight", *_FOR_PASSES] if Feature.PASSES in features else []
    return Reduction("Light", add_light, {"Light": (0, 0, 0), **dict.fromkeys(carried, 0.0)})


def _tier_sizes(slots: int) -> list[int]:
    """Returns rising numbers of slots, from none to all."""
    return sorted({0, *(min(round(share * slots), most) for share, most in _MIDDLE_TIERS), slots})
