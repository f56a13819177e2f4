"""Adds the nodes that read tables: a texel, a record, and the list of a point's cell."""

from dataclasses import dataclass

from bpy.types import Image, NodeTree

from ...core.sonar.tables.atlas import WIDTH
from ...core.sonar.tables.lists import ListLayout
from ...core.sonar.tables.records import ALPHA, RGB, Constant, RecordLayout
from ...scene.access import default_value, set_default_value
from ..nodes.formulas import SHADER, Value, Values, add_node, math, nodes_out, scaled, separate


@dataclass(frozen=True)
class Table:
    """Describes an image of texels. An address counts texels, and a place is what an Image Texture node takes."""

    image: Image
    height: int
    tiles: tuple[int, int] = (1, 1)

    @property
    def texel_size(self) -> tuple[float, float, float]:
        return self.tiles[0] / WIDTH, self.tiles[1] / self.height, 0

    def place(self, address: Value) -> Value:
        """Takes an address as a number, or as a vector that holds it in each component."""
        unit = 1 / WIDTH, 1 / (WIDTH * self.height), 0
        place = math("FRACTION", scaled(unit, address) if address.socket.type == "VALUE" else address * unit)
        return place if self.tiles == (1, 1) else place * (*self.tiles, 0)

    def after(self, place: Value, texels: int) -> Value:
        """Returns the place some texels further on. The step must not wrap round the end of a row."""
        rows, columns = divmod(texels, WIDTH)
        return place + (columns * self.texel_size[0], rows * self.texel_size[1], 0) if texels else place

    def read(self, place: Value) -> list[Value]:
        """Returns a texel's RGB and its alpha."""
        manner = {"interpolation": "Closest", "extension": "EXTEND"}
        if place.tree.bl_idname == SHADER:
            return nodes_out(place.tree, "ShaderNodeTexImage", {"Vector": place}, image=self.image, **manner)
        return nodes_out(place.tree, "GeometryNodeImageTexture", {"Image": self.image, "Vector": place}, **manner)


def constant(tree: NodeTree, name: str, value: Constant) -> Value:
    """Adds a named node that holds a number or a vector. `update_constants` finds it by that name."""
    kind = "ShaderNodeCombineXYZ" if isinstance(value, list) else "ShaderNodeValue"
    node = add_node(tree, kind, name=name, label=name)
    update_constants(tree, {node.name: value})
    return Value(node.outputs[0])


def update_constants(tree: NodeTree, constants: dict[str, Constant]) -> bool:
    """Writes only the values that differ, since any write makes the engines update. Says whether it wrote any."""
    has_changed = False
    for name, value in constants.items():
        if node := tree.nodes.get(name):
            pairs = zip(node.inputs, value, strict=True) if isinstance(value, list) else [(node.outputs[0], value)]
            for socket, number in pairs:
                if abs(default_value(socket) - number) > 1e-7 * abs(number):
                    set_default_value(socket, number)
                    has_changed = True
    return has_changed


def read_record(table: Table, layout: RecordLayout, place: Value, prefix: str) -> Values:
    """Returns all the fields of a record. The names of its constants' nodes start with the prefix."""
    fields = {name: constant(place.tree, f"{prefix} {name}", value) for name, value in layout.constants.items()}
    texels = [table.read(table.after(place, texel)) for texel in sorted({own.texel for own in layout.places.values()})]
    channels = [separate(rgb) for rgb, _ in texels]
    for name, (texel, channel) in layout.places.items():
        rgb, alpha = texels[texel]
        fields[name] = rgb if channel == RGB else alpha if channel == ALPHA else channels[texel][channel]
    return fields


def find_list(table: Table, lists: ListLayout, position: Value, frame: Value, prefix: str) -> tuple[Value, Value]:
    """Returns the place and the length of the list for a point. `frame` is a whole number, counted from the first."""
    first_header = constant(frame.tree, f"{prefix} first_header", lists.first_header)
    header_place = table.place(math("MULTIPLY_ADD", frame, lists.header.stride, first_header))
    header = read_record(table, lists.header, header_place, prefix)
    if not lists.has_grid:
        return table.place(header["list"]), header["count"]
    in_cells = math("MULTIPLY_ADD", position, header["grid_scale"], header["grid_offset"])
    cell = math("FLOOR", math("MINIMUM", math("MAXIMUM", in_cells, 0), header["last_cell"]))
    address, count = table.read(table.place(math("DOT_PRODUCT", cell, header["cell_strides"]) + header["first_cell"]))
    return table.place(address), count
