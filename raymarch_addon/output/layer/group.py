"""Builds the node group that mixes the layer into one view layer's passes.

Only its sockets are saved for good. The nodes inside differ between Blender's versions, and are built as needed.
"""

from collections.abc import Collection, Iterable, Mapping

import bpy
from bpy.types import CompositorNodeImage, CompositorNodeTree, Image, Node, NodeSocket, NodeTree, Scene

from ... import compat
from ...scene.access import (
    add_group_socket,
    has_mark,
    narrowed,
)
from ..nodes.formulas import Input, add_node
from . import images
from .passes import DATA, EXTRA_PASSES, LAYER, LAYER_PASS, MATTE, SHAPES, SONAR, WHOLE_LAYER

LABEL = "Raymarch & Sonar"
CORRECTED = ("Alpha", "Depth", "Mist")  # Blender's passes that get the shapes too
_SOCKETS = {"COLOR": "NodeSocketColor", "VALUE": "NodeSocketFloat", "VECTOR": "NodeSocketVector"}
_BUILT_FOR = "raymarch_built_for"
_BEYOND = 1e30  # any depth

ImageKey = tuple[str, str]  # a picture and a view
Images = Mapping[ImageKey, Image]
_Operand = NodeSocket | float


def new_group() -> CompositorNodeTree:
    group = narrowed(bpy.data.node_groups.new(LABEL, "CompositorNodeTree"), CompositorNodeTree)
    shared = {"Image": "COLOR"} | dict.fromkeys(CORRECTED, "VALUE")
    own = {name: wanted.socket for name, wanted in ({LAYER_PASS: WHOLE_LAYER} | EXTRA_PASSES).items()}
    for name, kind in (shared | own).items():
        add_group_socket(group, name, "OUTPUT", _SOCKETS[kind]).hide_value = True
    for name, kind in shared.items():
        add_group_socket(group, name, "INPUT", _SOCKETS[kind]).hide_value = True
    return group


def remove_if_unused(group: NodeTree | None) -> None:
    if group and not group.users:
        held = list(images_of(group).values())
        bpy.data.node_groups.remove(group)
        _remove_unused(held)


def _remove_unused(held: Iterable[Image]) -> None:
    for image in held:
        if not image.users:
            bpy.data.images.remove(image)


def images_of(group: NodeTree) -> Images:
    nodes = (node for node in group.nodes if isinstance(node, CompositorNodeImage) and has_mark(node, "picture"))
    return {(node["picture"], node["view"]): node.image for node in nodes if node.image}


def is_baked(group: NodeTree) -> bool:
    return any(not images.is_live(image) for image in images_of(group).values())


def fit(group: NodeTree, scene: Scene, pictures: Collection[str], views: Collection[str]) -> None:
    """Gives a live group an image for each picture and view. A baked one keeps its own."""
    held = images_of(group)
    wanted = held
    if not is_baked(group):
        keys = [(picture, view) for picture in sorted({LAYER, *pictures}) for view in views]
        wanted = {key: held.get(key) or images.new_image(" ".join(["Raymarch", *key]).strip().title()) for key in keys}
    if wanted != held or group.get(_BUILT_FOR) != compat.NODE_VERSION:
        timing = next((timing_of(node) for node in group.nodes if has_mark(node, "picture")), {})
        build(group, scene, wanted, timing)
        _remove_unused(list(held.values()))


def timing_of(node: Node) -> dict[str, int]:
    return {name: getattr(node, name) for name in ("frame_start", "frame_offset", "frame_duration")}


def build(group: NodeTree, scene: Scene, sources: Images, timing: Mapping[str, int]) -> None:
    """`timing` holds the Image nodes' settings for a sequence."""
    group.nodes.clear()
    nodes = _Builder(group)
    given = nodes.add("NodeGroupInput").outputs
    pictures = {
        picture: nodes.picture(
            scene, picture, {view: image for (own, view), image in sources.items() if own == picture}
        )
        for picture in dict.fromkeys(picture for picture, _ in sources)
    }
    for node in group.nodes:
        for name, value in timing.items() if has_mark(node, "picture") else ():
            setattr(node, name, value)

    layer = pictures[LAYER]
    mix = nodes.add(
        "CompositorNodeAlphaOver", {compat.BACKGROUND_INPUT: given["Image"], compat.FOREGROUND_INPUT: layer}
    )
    results = {"Image": mix.outputs[0], "Depth": given["Depth"], "Mist": given["Mist"], LAYER_PASS: layer}
    cover = nodes.split(layer)[3]
    results["Alpha"] = nodes.over(cover, cover, given["Alpha"])
    if MATTE in pictures:
        depth, mist, coverage, least_alpha = nodes.split(pictures[MATTE])
        depth = nodes.math("MULTIPLY_ADD", nodes.math("COMPARE", depth, 0, 0), _BEYOND, depth)
        results["Depth"] = nodes.math("MINIMUM", given["Depth"], depth)
        results["Mist"] = nodes.over(mist, coverage, given["Mist"])
        *color, alpha = nodes.split(results["Image"])
        channels = [*color, nodes.math("MAXIMUM", alpha, least_alpha)]
        results["Image"] = nodes.add("CompositorNodeCombineColor", dict(enumerate(channels))).outputs[0]
        results["Alpha"] = nodes.math("MAXIMUM", results["Alpha"], least_alpha)
    results |= {
        name: pictures[picture] for name, picture in (("Sonar", SONAR), ("Shapes", SHAPES)) if picture in pictures
    }
    if DATA in pictures:
        results |= {"ShapeNormal": pictures[DATA], "ShapeDepth": nodes.split(pictures[DATA])[3]}
    nodes.add("NodeGroupOutput", results)
    group[_BUILT_FOR] = compat.NODE_VERSION


class _Builder:
    def __init__(self, group: NodeTree) -> None:
        self._group = group

    def add(
        self, kind: str, inputs: Mapping[int, Input] | Mapping[str, Input] | None = None, **settings: object
    ) -> Node:
        keyed: dict[str | int, Input] = dict((inputs or {}).items())
        return add_node(self._group, kind, keyed, location=(200 * len(self._group.nodes), 0), **settings)

    def math(self, operation: str, *operands: _Operand) -> NodeSocket:
        return self.add(compat.COMPOSITOR_MATH, dict(enumerate(operands)), operation=operation).outputs[0]

    def split(self, color: NodeSocket) -> list[NodeSocket]:
        return list(self.add("CompositorNodeSeparateColor", {0: color}).outputs)

    def over(self, premultiplied: NodeSocket, alpha: NodeSocket, behind: NodeSocket) -> NodeSocket:
        return self.math("MULTIPLY_ADD", behind, self.math("SUBTRACT", 1, alpha), premultiplied)

    def picture(self, scene: Scene, picture: str, by_view: Mapping[str, Image]) -> NodeSocket:
        sockets = {}
        for view, image in by_view.items():
            node = self.add("CompositorNodeImage", image=image)
            node["picture"], node["view"] = picture, view
            sockets[view] = node.outputs[0]
        if len(sockets) == 1:
            return sockets[view]
        with bpy.context.temp_override(scene=scene):  # it gets an input for each of that scene's views
            switch = self.add("CompositorNodeSwitchView")
        for socket in switch.inputs:
            if socket.name in sockets:
                self._group.links.new(sockets[socket.name], socket)
        return switch.outputs[0]
