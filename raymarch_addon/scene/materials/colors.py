"""Picks the one colour that stands for a material where it cannot be evaluated."""

from collections.abc import Iterable

from bpy.types import Material

from ..access import array_values, default_value
from .graph import surface_shader, users_tree_of

RGB = tuple[float, float, float]
_WITHOUT_MATERIAL = (0.8, 0.8, 0.8)


def rgb(color: Iterable[float]) -> RGB:
    """Copies a colour out of Blender, without its alpha."""
    red, green, blue, *_ = color
    return red, green, blue


def base_color(material: Material | None) -> RGB:
    """Returns the colour of its first shader node if that is a plain value, and else its viewport colour."""
    if not material:
        return _WITHOUT_MATERIAL
    tree = users_tree_of(material)
    if tree and (shader := surface_shader(tree)):
        socket = shader.inputs.get("Base Color") or shader.inputs.get("Color")
        if socket and socket.type == "RGBA" and not socket.is_linked:
            return rgb(default_value(socket))
    return rgb(array_values(material.diffuse_color))
