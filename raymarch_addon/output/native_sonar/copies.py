"""Copies the shader nodes of a simple material, so that each tier of the rings can have its own.

The copies share the nodes that feed them. Cycles must then hold all those values at once, so a material with many
shaders, or with a group of them, is not copied. Nor is one that emits light, which Cycles would count once per copy.
"""

import bpy
from bpy.types import Node, NodeSocket, NodeTree

from ...scene.access import default_value, has_mark, narrowed, set_default_value
from ...scene.animation import animated_paths
from ...scene.materials.graph import feeding
from ..nodes.formulas import add_node, feed

_ORIGINAL = "raymarch_copy_of"  # on a copy: the name of the node that it follows
_MOST_SHADERS = 3  # A Principled BSDF takes as many of Cycles' closures as these together.
_JOINTS = {"MIX_SHADER", "ADD_SHADER"}


def is_simple(surface: NodeSocket) -> bool:
    """Tells whether the shader that feeds this input can be copied."""
    shaders = _shaders(surface)
    most = 1 if any(shader.type == "BSDF_PRINCIPLED" for shader in shaders) else _MOST_SHADERS
    return len(shaders) <= most and all(map(_is_plain_bsdf, shaders))


def copied_shader(surface: NodeSocket) -> NodeSocket | None:
    """Copies the shader nodes that feed this input, and returns the copy's output."""
    if not (output := feeding(surface)):
        return None
    original = narrowed(output.node, Node)
    copy = add_node(narrowed(surface.id_data, NodeTree), original.bl_idname, None, **_settings(original))
    copy[_ORIGINAL] = original.name
    for source, target in zip(original.inputs, copy.inputs, strict=True):
        if link := copied_shader(source) if source.type == "SHADER" else feeding(source):
            feed(target, link)
    _copy_values(original, copy)
    return copy.outputs[0]


def update_copies(tree: NodeTree, evaluated: NodeTree) -> None:
    """Gives the copies the values that their originals have on this frame."""
    for copy in tree.nodes:
        if has_mark(copy, _ORIGINAL) and (original := evaluated.nodes.get(copy[_ORIGINAL])):
            _copy_values(original, copy)


def _shaders(surface: NodeSocket) -> list[Node]:
    if not (output := feeding(surface)):
        return []
    node = narrowed(output.node, Node)
    if node.type not in _JOINTS:
        return [node]
    return [shader for socket in node.inputs if socket.type == "SHADER" for shader in _shaders(socket)]


def _is_plain_bsdf(node: Node) -> bool:
    if node.type == "BSDF_PRINCIPLED":
        return _stays_zero(node.inputs["Emission Strength"]) or _stays_zero(node.inputs["Emission Color"])
    return node.type.startswith("BSDF_") or node.type == "SUBSURFACE_SCATTERING"


def _stays_zero(socket: NodeSocket) -> bool:
    if feeding(socket) or socket.path_from_id("default_value") in animated_paths(narrowed(socket.id_data, NodeTree)):
        return False
    return not (any(default_value(socket)[:3]) if socket.type == "RGBA" else default_value(socket))


def _settings(node: Node) -> dict[str, object]:
    """Returns the choices that this kind of node has, such as its distribution."""
    common = bpy.types.ShaderNode.bl_rna.properties.keys()
    own = (setting for setting in node.bl_rna.properties if setting.identifier not in common)
    return {setting.identifier: getattr(node, setting.identifier) for setting in own if not setting.is_readonly}


def _copy_values(original: Node, copy: Node) -> None:
    for source, target in zip(original.inputs, copy.inputs, strict=True):
        if source.type != "SHADER" and not target.is_linked and (value := _value(source)) != _value(target):
            set_default_value(target, value)


def _value(socket: NodeSocket) -> float | tuple[float, ...]:
    value = default_value(socket)
    return tuple(value) if socket.type in {"RGBA", "VECTOR"} else value
