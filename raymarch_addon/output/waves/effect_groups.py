"""The node groups of the ready-made effects."""

from typing import Any

import bpy

from ..nodes.formulas import (
    GEOMETRY,
    SHADER,
    call,
    clamp,
    finish_group,
    group_inputs,
    math,
    new_group,
    nodes_out,
    separate,
    smoothstep,
)

EFFECT = "raymarch_wave_effect"  # on a group: which effect it is
_WAVE = "raymarch_wave"  # and the wave group that it reads

_BLUE, _EMBER = (0.0, 0.55, 1.0, 1.0), (1.0, 0.22, 0.02, 1.0)
_SHADER_EFFECTS = {
    "MATERIALISE": ("Sonar Materialise", _BLUE),
    "DISSOLVE": ("Sonar Dissolve", _EMBER),
    "HOLOGRAM": ("Sonar Hologram to Solid", _BLUE),
}
_EDGE = 0.2  # the share of the duration for which a point glows
_LINES_PER_METRE = 14


def _existing(effect: str, wave: Any) -> Any:
    return next((tree for tree in bpy.data.node_groups if tree.get(EFFECT) == effect and tree.get(_WAVE) == wave), None)


def _new_effect(name: str, effect: str, wave: Any, settings: dict[str, tuple[str, Any, str]]) -> Any:
    """`settings` holds each input's type, default and tooltip."""
    passed = {"Shader": "Shader"} if wave.bl_idname == SHADER else {"Geometry": "Geometry"}
    tree = new_group(name, wave.bl_idname, passed | {label: own[0] for label, own in settings.items()}, passed)
    for label, (_, default, tooltip) in settings.items():
        socket = tree.interface.items_tree[label]
        socket.default_value, socket.description = default, tooltip
    tree[EFFECT], tree[_WAVE] = effect, wave
    return tree


def shader_group(effect: str, wave: Any) -> Any:
    if tree := _existing(effect, wave):
        return tree
    name, color = _SHADER_EFFECTS[effect]
    settings = {
        "Duration": ("Float", 0.5, "Seconds that the change takes at one point, after the first crest"),
        "Grain": ("Float", 0.15, "The size of the patches in which the surface changes"),
        "Color": ("Color", color, "The color of the glowing edge, and of the hologram"),
        "Glow": ("Float", 4.0, "How brightly the edge shines"),
    }
    tree = _new_effect(name, effect, wave, settings)
    given, age = group_inputs(tree), call(tree, wave)["First Age"]

    position = nodes_out(tree, "ShaderNodeNewGeometry")[0]
    noise = nodes_out(tree, "ShaderNodeTexNoise", {"Vector": position, "Scale": 1 / given["Grain"]})[0]
    delay = clamp(2 * noise - 0.5) * (1 - _EDGE)
    progress = (age / math("MAXIMUM", given["Duration"], 1e-6) - delay) / _EDGE  # 0 to 1 while the point glows
    glow = nodes_out(tree, "ShaderNodeEmission", {"Color": given["Color"], "Strength": given["Glow"]})[0]
    nothing = nodes_out(tree, "ShaderNodeBsdfTransparent")[0]
    if effect == "DISSOLVE":
        shader = _mixed(_mixed(given["Shader"], glow, clamp(progress) ** 2), nothing, progress > 1)
    else:
        before = _hologram(tree, given["Color"], position, nothing) if effect == "HOLOGRAM" else nothing
        shader = _mixed(before, _mixed(given["Shader"], glow, clamp(1 - progress) ** 2), progress > 0)
    return finish_group(tree, {"Shader": shader})


def _mixed(first: Any, second: Any, share: Any) -> Any:
    return nodes_out(share.socket.id_data, "ShaderNodeMixShader", {0: share, 1: first, 2: second})[0]


def _hologram(tree: Any, color: Any, position: Any, nothing: Any) -> Any:
    """See-through, with scan lines and a bright rim."""
    rim = nodes_out(tree, "ShaderNodeLayerWeight")[1] ** 3
    lines = smoothstep(0.2, 0.4, math("ABSOLUTE", math("FRACT", separate(position)[2] * _LINES_PER_METRE) - 0.5))
    light = nodes_out(tree, "ShaderNodeEmission", {"Color": color, "Strength": 2})[0]
    return _mixed(nothing, light, clamp(0.03 + 0.12 * lines + 0.45 * rim))


def ripple_group(wave: Any) -> Any:
    assert wave.bl_idname == GEOMETRY
    if tree := _existing("RIPPLE", wave):
        return tree
    tree = _new_effect("Sonar Ripple", "RIPPLE", wave, {"Height": ("Float", 0.06, "How far the surface rises")})
    tree.is_modifier = True
    given = group_inputs(tree)
    owner = nodes_out(tree, "GeometryNodeSelfObject")[0]
    scale = nodes_out(tree, "GeometryNodeObjectInfo", {"Object": owner})[3]
    normal = nodes_out(tree, "GeometryNodeInputNormal")[0]
    # Divided by the object's scale twice: once for the normal, and once so that the height is the world's.
    offset = math("NORMALIZE", normal / scale) / scale * (call(tree, wave)["Ripple"] * given["Height"])
    moved = nodes_out(tree, "GeometryNodeSetPosition", {"Geometry": given["Geometry"], "Offset": offset})[0]
    return finish_group(tree, {"Geometry": moved})
