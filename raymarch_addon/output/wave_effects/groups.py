"""Builds the node groups of the ready-made effects."""

from collections.abc import Mapping
from math import pi
from typing import NamedTuple

import bpy
from bpy.types import GeometryNodeTree, Material, NodeTree

from ...scene.access import SocketValue, narrowed, present, set_default_value
from ..nodes.formulas import (
    GEOMETRY,
    SHADER,
    Value,
    add_node,
    call,
    clamp,
    combine,
    finish_group,
    group_inputs,
    math,
    mixed_shaders,
    new_group,
    nodes_out,
    scaled,
    separate,
    smoothstep,
)
from .copies import disposable
from .settings import COLORS, DURATION, GLOW, GRAIN, HEIGHT, TOOLTIPS

RIPPLE, MATERIAL_SWAP = "RIPPLE", "MATERIAL_SWAP"

_EFFECT = "raymarch_wave_effect"  # on a group: which effect it is
_WAVE = "raymarch_wave"  # and the wave group that it reads
_NAMES = {"MATERIALISE": "Sonar Materialise", "DISSOLVE": "Sonar Dissolve", "HOLOGRAM": "Sonar Hologram to Solid"}
_EDGE = 0.2  # the share of the duration for which a point glows
_LINES_PER_METRE = 14
# A ray that leaves a hidden prop skips a floor or wall in the very same plane. So Cycles shifts the prop by this much.
_CLEARANCE = (5e-5, 7e-5, 1e-4)


class _Setting(NamedTuple):
    socket_type: str
    default: SocketValue
    tooltip: str


def effect_of(tree: NodeTree | None) -> str | None:
    """Returns which effect a node group is, or None for any other group."""
    return tree.get(_EFFECT) if tree else None


def _existing(effect: str, wave: NodeTree, needed_socket: str) -> NodeTree | None:
    """Finds an effect's group. Those of version 0.2.0 lack a socket, and stay with what already uses them."""
    for tree in bpy.data.node_groups:
        if (
            effect_of(tree) == effect
            and tree.get(_WAVE) == wave
            and needed_socket in present(tree.interface).items_tree
        ):
            return tree
    return None


def _new_effect(name: str, effect: str, wave: NodeTree, settings: Mapping[str, _Setting]) -> NodeTree:
    passed = {"Shader": "Shader"} if wave.bl_idname == SHADER else {"Geometry": "Geometry"}
    inputs = passed | {label: own.socket_type for label, own in settings.items()}
    outputs = passed | {"Clearance": "Vector"} if wave.bl_idname == SHADER else passed
    tree = new_group(name, wave.bl_idname, inputs, outputs)
    for label, setting in settings.items():
        socket = present(tree.interface).items_tree[label]
        socket.default_value, socket.description = setting.default, setting.tooltip  # type: ignore[attr-defined]
    tree[_EFFECT], tree[_WAVE] = effect, wave
    return disposable(tree)


def shader_group(effect: str, wave: NodeTree) -> NodeTree:
    """Returns the group that changes a shader behind the wave's first crest. Makes it if the file has none."""
    if existing := _existing(effect, wave, "Clearance"):
        return existing
    settings = {
        "Duration": _Setting("Float", DURATION, TOOLTIPS["Duration"]),
        "Grain": _Setting("Float", GRAIN, TOOLTIPS["Grain"]),
        "Color": _Setting("Color", COLORS[effect], TOOLTIPS["Color"]),
        "Glow": _Setting("Float", GLOW, TOOLTIPS["Glow"]),
    }
    tree = _new_effect(_NAMES[effect], effect, wave, settings)
    given, age = group_inputs(tree), call(tree, wave)["First Age"]

    position = nodes_out(tree, "ShaderNodeNewGeometry")[0]
    delay = _patches(scaled(position, pi / given["Grain"])) * (1 - _EDGE)
    progress = (age / math("MAXIMUM", given["Duration"], 1e-6) - delay) / _EDGE  # 0 to 1 while the point glows
    glow = nodes_out(tree, "ShaderNodeEmission", {"Color": given["Color"], "Strength": given["Glow"]})[0]
    nothing = nodes_out(tree, "ShaderNodeBsdfTransparent")[0]
    if effect == "DISSOLVE":
        shader = mixed_shaders(mixed_shaders(given["Shader"], glow, clamp(progress) ** 2), nothing, progress > 1)
    else:
        before = _hologram(tree, given["Color"], position, nothing) if effect == "HOLOGRAM" else nothing
        shader = mixed_shaders(before, mixed_shaders(given["Shader"], glow, clamp(1 - progress) ** 2), progress > 0)
    return finish_group(tree, {"Shader": shader, "Clearance": combine(tree, *_CLEARANCE)})


def _patches(place: Value) -> Value:
    """Gives blotches from 0 to 1, as sines of warped sines. EEVEE takes far longer to compile a Noise Texture."""
    for axis, amount in (((0.23, 0.37, 0.29), 2.4), ((0.9, -1.3, 1.1), 1.1)):
        place = math("MULTIPLY_ADD", math("SINE", math("CROSS_PRODUCT", place, axis)), amount, place)
    return math("DOT_PRODUCT", math("SINE", place), 1 / 6) + 0.5


def _hologram(tree: NodeTree, color: Value, position: Value, nothing: Value) -> Value:
    """Returns a see-through shader with scan lines and a bright rim."""
    rim = nodes_out(tree, "ShaderNodeLayerWeight")[1] ** 3
    lines = smoothstep(0.2, 0.4, math("ABSOLUTE", math("FRACT", separate(position)[2] * _LINES_PER_METRE) - 0.5))
    light = nodes_out(tree, "ShaderNodeEmission", {"Color": color, "Strength": 2})[0]
    return mixed_shaders(nothing, light, clamp(0.03 + 0.12 * lines + 0.45 * rim))


def ripple_group(wave: NodeTree) -> NodeTree:
    """Returns the group that lifts a surface along its normal, and each instance along its own Z axis."""
    if existing := _existing(RIPPLE, wave, "Placement"):
        return existing
    settings = {
        "Height": _Setting("Float", HEIGHT, TOOLTIPS["Height"]),
        "Placement": _Setting("Object", None, "Within a collection instance, an empty that follows that instance"),
    }
    tree = _new_effect("Sonar Ripple", RIPPLE, wave, settings)
    narrowed(tree, GeometryNodeTree).is_modifier = True
    given = group_inputs(tree)
    own_matrix, placement = (
        nodes_out(tree, "GeometryNodeObjectInfo", {"Object": item})[0]
        for item in (nodes_out(tree, "GeometryNodeSelfObject")[0], given["Placement"])
    )
    to_world = nodes_out(tree, "FunctionNodeMatrixMultiply", {0: placement, 1: own_matrix})[0]
    position = nodes_out(tree, "GeometryNodeInputPosition")[0]
    shown_at, source_at = (
        nodes_out(tree, "FunctionNodeTransformPoint", {0: position, 1: matrix})[0] for matrix in (to_world, own_matrix)
    )
    swell = call(tree, wave, {"Offset": shown_at - source_at})["Ripple"] * given["Height"]

    # Directions are divided by the scale twice: once as normals, and once so that the height is the world's.
    scale = nodes_out(tree, "FunctionNodeSeparateTransform", {0: to_world})[2]
    normal = nodes_out(tree, "GeometryNodeInputNormal")[0]
    rotation = nodes_out(tree, "GeometryNodeInputInstanceRotation")[0]
    upward = nodes_out(tree, "FunctionNodeRotateVector", {0: (0, 0, 1), 1: rotation})[0]
    offset, lift = (math("NORMALIZE", direction / scale) / scale * swell for direction in (normal, upward))
    bent = nodes_out(tree, "GeometryNodeSetPosition", {"Geometry": given["Geometry"], "Offset": offset})[0]
    inputs: dict[str, Value | bool] = {"Instances": bent, "Translation": lift, "Local Space": False}
    return finish_group(tree, {"Geometry": nodes_out(tree, "GeometryNodeTranslateInstances", inputs)[0]})


def material_swap_group(replacements: Mapping[Material | None, Material], for_faceless: Material | None) -> NodeTree:
    """Returns a new group that replaces the materials of meshes. Hair and points all get `for_faceless`, if given."""
    tree = new_group("Sonar Effect Materials", GEOMETRY, {"Geometry": "Geometry"}, {"Geometry": "Geometry"})
    tree[_EFFECT] = MATERIAL_SWAP
    geometry = group_inputs(tree)["Geometry"]
    if for_faceless:
        # This also gives a mesh without slots an empty one, which Replace Material can then fill.
        has_no_area = nodes_out(tree, "GeometryNodeInputMeshFaceArea")[0] < 1e-30
        setter = add_node(tree, "GeometryNodeSetMaterial", {"Geometry": geometry, "Selection": has_no_area})
        set_default_value(setter.inputs["Material"], for_faceless)
        geometry = Value(setter.outputs[0])
    for old, new in replacements.items():
        if old != new:
            replacer = add_node(tree, "GeometryNodeReplaceMaterial", {"Geometry": geometry})
            set_default_value(replacer.inputs["Old"], old)
            set_default_value(replacer.inputs["New"], new)
            geometry = Value(replacer.outputs[0])
    return disposable(finish_group(tree, {"Geometry": geometry}))
