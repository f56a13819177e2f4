"""Builds the groups that lay the rings over a material's surface, and the dark over the sky.

Cycles skips the nodes behind a Mix Shader whose factor leaves them out, but only if nothing else needs them. The rings
dim the surface, so one surface shader would need every slot at every point. With a copy of the shader for each tier,
a point pays only for the rings in its own cell.
"""

from typing import NamedTuple

from bpy.types import NodeTree

from ...scene.sonar.aovs import AOVS
from ..nodes.formulas import (
    SHADER,
    Input,
    Value,
    Values,
    add_node,
    call,
    clamp,
    finish_group,
    group_inputs,
    mixed_shaders,
    new_group,
    nodes_out,
    outputs_of,
    scaled,
)
from .frame_nodes import TIERS, in_tier
from .shares import SHARES

SHADER_INPUTS = ["Shader", *(in_tier("Shader", tier) for tier in range(1, TIERS))]

# Cycles samples a surface as a lamp if the sum of its emissions' Strength is above a half, whatever their colour. Rings
# are wide and dim, so bounced rays find them well enough, and a list of all the scene's triangles would cost far more.
_STRENGTH = 1 / 64


class SurfaceKind(NamedTuple):
    is_clear: bool  # It can have holes. Without any it gets no Transparent BSDF, which would slow its shadows down.
    has_tiers: bool
    has_passes: bool


def surface_group(rings: NodeTree, kind: SurfaceKind) -> NodeTree:
    shaders = SHADER_INPUTS if kind.has_tiers else SHADER_INPUTS[:1]
    inputs = dict.fromkeys(shaders, "Shader") | dict.fromkeys(SHARES, "Float")
    tree = new_group(".Native Sonar Surface", SHADER, inputs, {"Shader": "Shader"})
    given, wave = group_inputs(tree), call(tree, rings)
    if kind.has_passes:
        _write_aovs(wave, given)
    if not kind.has_tiers:
        return finish_group(tree, {"Shader": _with_rings(given["Shader"], wave, given, is_clear=kind.is_clear)})

    def branch(tier: int) -> Value:
        own = {name: wave[in_tier(name, tier)] for name in ("Light", "Opacity", "Shadow")}
        return _with_rings(given[shaders[tier]], own, given, is_clear=kind.is_clear)

    surface = branch(TIERS - 1)
    # A Transparent BSDF in each tier would exceed Cycles' closures, so the last tier then serves the one before it too.
    for tier in reversed(range(TIERS - 1 - kind.is_clear)):
        surface = mixed_shaders(branch(tier), surface, wave[in_tier("Beyond", tier)])
    return finish_group(tree, {"Shader": surface})


def _write_aovs(wave: Values, shares: Values) -> None:
    solid = (1 - shares["Holdout"]) * (1 - clamp(shares["Clear"]))
    for output, (name, kind) in AOVS.items():
        add_node(solid.tree, "ShaderNodeOutputAOV", {kind.title(): wave[output] * solid}, aov_name=name)


def _with_rings(shader: Value, wave: Values, shares: Values, *, is_clear: bool) -> Value:
    tree, receives = shader.tree, 1 - shares["Holdout"]
    shadow = wave["Shadow"] * (1 - shares["Glass"])  # What shows through glass is dark already.
    hidden = (wave["Opacity"] + (1 - wave["Opacity"]) * shadow) * receives
    brightness, behind = receives * (1 / _STRENGTH), None
    if is_clear:
        clear = clamp(shares["Clear"])
        brightness, behind = brightness * (1 - clear), nodes_out(tree, "ShaderNodeBsdfTransparent", {"Color": clear})[0]
    inputs: dict[str, Input] = {"Color": scaled(wave["Light"], brightness), "Strength": _STRENGTH}
    emission = nodes_out(tree, "ShaderNodeEmission", inputs)[0]
    return nodes_out(tree, "ShaderNodeAddShader", {0: mixed_shaders(shader, behind, hidden), 1: emission})[0]


def world_group(rings: NodeTree) -> NodeTree:
    """Darkens the sky where it is seen. It still lights what the waves reveal."""
    tree = new_group(".Native Sonar World", SHADER, {"Shader": "Shader"}, {"Shader": "Shader"})
    path = outputs_of(add_node(tree, "ShaderNodeLightPath"))
    is_seen = clamp(path["Is Camera Ray"] + path["Is Singular Ray"] + path["Is Transmission Ray"])
    darkened = mixed_shaders(group_inputs(tree)["Shader"], None, is_seen * call(tree, rings)["Darkness"])
    return finish_group(tree, {"Shader": darkened})
