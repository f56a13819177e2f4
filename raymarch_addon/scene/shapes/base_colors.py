"""Reads a material's base colour for the preview, as far as images, colour attributes and their products go."""

import numpy as np
from bpy.types import (
    Material,
    Node,
    NodeSocket,
    ShaderNodeAttribute,
    ShaderNodeMapping,
    ShaderNodeMix,
    ShaderNodeMixRGB,
    ShaderNodeTexImage,
    ShaderNodeUVMap,
    ShaderNodeVertexColor,
)
from mathutils import Euler, Matrix

from ...core.arrays import Array
from ...core.texturing.base_colors import LARGEST_IMAGE_SIDE, packed_colors
from ...core.texturing.looks import BaseColor, ColorImage
from ..access import default_value, present
from ..materials.graph import NodeGraph, SocketSource, users_tree_of
from ..world.images import derived_from, srgb_to_linear
from .materials import preview_values

_WHITE = BaseColor((1, 1, 1))
_COLOR_INPUTS = ("Base Color", "Color", "Emission Color")
_MOST_VISITS = 64


def read_base_color(material: Material, frame: int) -> BaseColor:
    """Where other nodes work on an image, it gives that image as it is."""
    tree = users_tree_of(material)
    output = tree and (tree.get_output_node("ALL") or tree.get_output_node("CYCLES") or tree.get_output_node("EEVEE"))
    found = _Search(frame).color_at(NodeGraph(tree), output.inputs["Surface"]) if tree and output else None
    return found or BaseColor(tuple(np.asarray(preview_values(material)["color"]).tolist()))


def _origin(graph: NodeGraph, socket: NodeSocket) -> SocketSource:
    """Returns the output that an input's value comes from, or the input that holds it."""
    source = SocketSource(graph, socket)
    while not source.socket.is_output and (earlier := source.tree.source_of(source.socket)):
        source = earlier
    return source


def _colors_of(node: Node) -> list[NodeSocket]:
    return [socket for socket in node.inputs if socket.enabled and socket.type == "RGBA"]


class _Search:
    def __init__(self, frame: int) -> None:
        self._frame, self._visits = frame, 0

    def color_at(self, graph: NodeGraph, socket: NodeSocket) -> BaseColor | None:
        """Returns None if neither an image nor an attribute feeds this input."""
        graph, output = _origin(graph, socket)
        self._visits += 1
        if not output.is_output or self._visits > _MOST_VISITS:
            return None
        node = present(output.node)
        if isinstance(node, ShaderNodeTexImage):
            return self._image(graph, node)
        if isinstance(node, ShaderNodeVertexColor):
            return _WHITE._replace(color_attribute=node.layer_name)
        if isinstance(node, ShaderNodeAttribute):
            return _WHITE._replace(color_attribute=node.attribute_name) if node.attribute_type == "GEOMETRY" else None
        if isinstance(node, ShaderNodeMix | ShaderNodeMixRGB) and node.blend_type == "MULTIPLY" and _colors_of(node):
            return self._product(graph, node)
        inputs = [own for own in node.inputs if own.type == "SHADER"]
        if output.type == "SHADER":
            inputs += [own for own in node.inputs if own.name in _COLOR_INPUTS and _is_seen(node, own)]
        else:
            inputs += _colors_of(node)
        return next(filter(None, (self.color_at(graph, own) for own in inputs)), None)

    def _product(self, graph: NodeGraph, node: Node) -> BaseColor | None:
        factors = [self.color_at(graph, socket) for socket in _colors_of(node)]
        if not any(factors):
            return None
        first, second = (found or _constant(graph, own) for found, own in zip(factors, _colors_of(node), strict=True))
        share = _origin(graph, present(node.inputs)[0]).socket
        if not share.is_output and default_value(share) < 0.5:
            return first
        attribute = second.color_attribute if first.color_attribute is None else first.color_attribute
        color = tuple(one * other for one, other in zip(first.color, second.color, strict=True))
        return (first if first.image else second)._replace(color=color, color_attribute=attribute)

    def _image(self, graph: NodeGraph, node: ShaderNodeTexImage) -> BaseColor | None:
        matrix, (graph, vector) = Matrix(), _origin(graph, present(node.inputs)["Vector"])
        if vector.is_output and isinstance(vector.node, ShaderNodeMapping):
            matrix, (graph, vector) = _matrix_of(vector.node), _origin(graph, present(vector.node.inputs)["Vector"])
        if vector.is_output and vector.name != "UV":
            return None
        image = derived_from(node, self._frame, _color_image) if node.image else None
        if not image:
            return None
        return _WHITE._replace(
            image=image,
            uv_map=vector.node.uv_map if isinstance(vector.node, ShaderNodeUVMap) else "",
            uv_matrix=tuple(np.array(matrix)[:2, [0, 1, 3]].ravel().tolist()),
            repeats=node.extension == "REPEAT",
            is_pixelated=node.interpolation == "Closest",
        )


def _is_seen(shader: Node, color: NodeSocket) -> bool:
    """A glow stands in for the base colour only where that is black, as in unlit materials."""
    return color.name != "Emission Color" or not any(default_value(shader.inputs["Base Color"])[:3])


def _constant(graph: NodeGraph, socket: NodeSocket) -> BaseColor:
    origin = _origin(graph, socket).socket
    is_constant = origin.type == "RGBA" and (not origin.is_output or present(origin.node).type == "RGB")
    return BaseColor(tuple(default_value(origin)[:3])) if is_constant else _WHITE


def _matrix_of(mapping: ShaderNodeMapping) -> Matrix:
    moves = mapping.vector_type in {"POINT", "TEXTURE"}
    _, location, rotation, scale = map(default_value, present(mapping.inputs))
    matrix = Matrix.LocRotScale(location if moves else None, Euler(rotation), scale)
    return matrix.inverted_safe() if mapping.vector_type == "TEXTURE" else matrix


def _color_image(pixels: Array, is_srgb: bool) -> ColorImage:
    """Averages blocks of pixels until the image is small enough."""
    colors = pixels[..., :3]
    for _axis in range(2):
        if len(colors) > LARGEST_IMAGE_SIDE:
            starts = np.arange(LARGEST_IMAGE_SIDE) * len(colors) // LARGEST_IMAGE_SIDE
            colors = np.add.reduceat(colors, starts) / np.diff(starts, append=len(colors)).astype("f4")[:, None, None]
        colors = colors.swapaxes(0, 1)
    return ColorImage(packed_colors(srgb_to_linear(colors) if is_srgb else colors))
