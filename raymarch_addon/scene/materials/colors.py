"""The one colour that stands for a material where it cannot be evaluated."""

from typing import Any

from ... import compat
from .graph import feeding

Color = tuple[float, float, float]
_WITHOUT_MATERIAL = (0.8, 0.8, 0.8)


def base_color(material: Any) -> Color:
    """That of its first shader node if that is a plain value, and else its viewport colour."""
    if not material:
        return _WITHOUT_MATERIAL
    tree = compat.node_tree_of(material)
    output = tree and tree.get_output_node("ALL")
    if shader := output and feeding(output.inputs["Surface"]):
        socket = shader.node.inputs.get("Base Color") or shader.node.inputs.get("Color")
        if socket and socket.type == "RGBA" and not socket.is_linked:
            return socket.default_value[:3]
    return material.diffuse_color[:3]
