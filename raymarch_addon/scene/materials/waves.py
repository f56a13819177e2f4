"""Lets the depth pass compile the wave nodes: their chains of slots, their tables and their clock."""

from weakref import WeakValueDictionary

import bpy
import numpy as np
from bpy.types import Image, Material, ShaderNodeAttribute, ShaderNodeGroup, ShaderNodeTexImage

from ... import compat
from ...core.world.opacity import OpacityImage
from ..access import has_mark, present
from ..animation import animated_paths
from ..sonar import wave_marks
from ..tracking.changes import find, uid_of
from .graph import NodeGraph, SocketSource
from .inputs import INPUTS
from .program import Handler, NodeContext, Value
from .receivers import nodes_in_use
from .textures import TEXTURES

CLOCK = "frame_current_final"

_pictures: WeakValueDictionary[tuple[str, bool], OpacityImage] = WeakValueDictionary()


def _chain(node: NodeContext) -> Value:
    """Compiles the slots one by one. Starting from the output, the recursion would grow with their number."""
    group = node.data_as(ShaderNodeGroup).node_tree
    if not group or not has_mark(group, wave_marks.CHAIN):
        raise node.unsupported()
    program, graph = node.program, NodeGraph(group, node.tree, node.data)
    for slot in (own for own in group.nodes if own.type == "GROUP"):
        for socket in slot.inputs:
            if socket.is_linked:
                program.value_of(graph, socket)
    results = next(own for own in group.nodes if own.type == "GROUP_OUTPUT").inputs
    values = {socket.identifier: program.value_of(graph, results[socket.name]) for socket in node.data.outputs}
    for socket in node.data.outputs:
        program.assume(SocketSource(node.tree, socket), program.code(values[socket.identifier]))
    return values[node.output]


def _attribute(node: NodeContext) -> Value:
    data = node.data_as(ShaderNodeAttribute)
    if data.attribute_name == wave_marks.LINKS:
        return (0.0, 0.0, 0.0)  # Only native renders set these.
    if (data.attribute_type, data.attribute_name) != ("VIEW_LAYER", CLOCK) or node.output == "Alpha":
        return INPUTS["ATTRIBUTE"](node)
    clock = node.program.table([(present(node.program.depsgraph.scene_eval).frame_current_final,) * 3])
    node.program.clocks.append(clock)
    return f"material_constant({clock}).{'xyz' if node.output in {'Color', 'Vector'} else 'x'}"


def _image(node: NodeContext) -> Value:
    """All the lookups in one table share a texture."""
    data, program = node.data_as(ShaderNodeTexImage), node.program
    if not data.image or not has_mark(data.image, wave_marks.DIGEST):
        return TEXTURES["TEX_IMAGE"](node)
    program.wave_tables[uid_of(data.image)] = _digest_of(data.image)
    first = next((own for own, _ in program.images if own.image == data.image), data)
    texture = program.image(first, alpha=node.output == "Alpha")
    rows, columns = divmod(max(tile.number for tile in data.image.tiles) - 1001, 10)
    place = f"{node['Vector']}.xy / {program.code((columns + 1.0, rows + 1.0, 1.0))}.xy"
    value = f"texture_image({texture}, {place}, 1, {str(data.interpolation != 'Closest').lower()})"
    return f"{value}.x" if node.output == "Alpha" else value


def _digest_of(table: Image) -> str:
    return f"{table.get(wave_marks.PLAIN, table)[wave_marks.DIGEST]} {table[wave_marks.DIGEST]}"


def are_current(wave_tables: dict[int, str]) -> bool:
    """Says whether these still have their digests. A table is rewritten without any update of its materials."""
    images = {uid: find(bpy.data.images, uid) for uid in wave_tables}
    return all(image and _digest_of(image) == wave_tables[uid] for uid, image in images.items())


def only_ticks(material: Material) -> bool:
    """Says whether a wave group's ticker, which feeds no node, is all that animates this material."""
    tree = compat.node_tree_of(material)
    if not tree or animated_paths(material):
        return False
    nodes = list(nodes_in_use(tree, set()))
    if any(image.source in {"SEQUENCE", "MOVIE"} for node in nodes if (image := getattr(node, "image", None))):
        return False
    trees = {tree, *(group for node in nodes if (group := getattr(node, "node_tree", None)))}
    paths = [path for own in trees for path in animated_paths(own)]
    return bool(paths) and all(path.startswith(f'nodes["{wave_marks.TICKER}"]') for path in paths)


def forget_table_pictures() -> None:
    """After an undo, a table's digest may have stood for other pixels until they were written again."""
    _pictures.clear()


def table_picture(image: Image | None, *, alpha: bool) -> OpacityImage | None:
    """Returns the alpha or the colour of one of the wave's tables, or None for any other image."""
    if not image or not has_mark(image, wave_marks.DIGEST):
        return None
    plain = image.get(wave_marks.PLAIN, image)
    key = plain[wave_marks.DIGEST], alpha
    if not (picture := _pictures.get(key)):
        pixels = np.empty((plain.size[1], plain.size[0], 4), "f4")
        plain.pixels.foreach_get(pixels.ravel())
        picture = _pictures[key] = OpacityImage(
            pixels[..., 3].copy() if alpha else pixels * np.array((1, 1, 1, 0), "f4")
        )
    return picture


WAVES: dict[str, Handler] = {"GROUP": _chain, "ATTRIBUTE": _attribute, "TEX_IMAGE": _image}
