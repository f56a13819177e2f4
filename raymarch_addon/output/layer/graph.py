"""Finds things in a compositor's tree."""

from collections.abc import Callable, Iterable
from typing import Any

from ... import compat

NODE_MARK = "raymarch_node"
EFFECT = "effect"
OUTPUTS = {"COMPOSITE", "GROUP_OUTPUT"}


def marked(scene: Any, part: str | None = None) -> list[Any]:
    """The nodes that we added to the scene's compositor: all, or those of one kind."""
    tree = compat.compositor_of(scene)
    return [node for node in tree.nodes if NODE_MARK in node and part in (None, node[NODE_MARK])] if tree else []


def effect_nodes(scene: Any) -> list[Any]:
    return [node for node in marked(scene, EFFECT) if node.node_tree]


def _reach(start: Any, neighbours: Callable[[Any], Iterable[Any]]) -> list[Any]:
    reached = [start]
    for node in reached:
        reached += [other for other in dict.fromkeys(neighbours(node)) if other not in reached]
    return reached


def downstream(start: Any) -> list[Any]:
    return _reach(start, lambda node: (link.to_node for out in node.outputs for link in out.links if not link.is_muted))


def upstream(start: Any) -> list[Any]:
    return _reach(start, lambda node: (link.from_node for socket in node.inputs for link in socket.links))


def is_saved(node: Any) -> bool:
    """Whether what it gives ends up in the picture or in a file."""
    return any(other.type in {*OUTPUTS, "OUTPUT_FILE"} for other in downstream(node))


def targets_of(socket: Any) -> list[Any]:
    return [link.to_socket for link in socket.links]


def source_of(socket: Any) -> Any:
    return socket.links[0].from_socket if socket.is_linked else None


def move_links(old: Any, new: Any) -> None:
    """What one output fed, another feeds."""
    for link in old.links:
        target, is_muted = link.to_socket, link.is_muted
        if target.node != new.node:
            new.id_data.links.new(new, target).is_muted = is_muted


def is_render_of(node: Any, scene: Any) -> bool:
    return node.type == "R_LAYERS" and node.scene in (scene, None)


def view_layer_of(node: Any, scene: Any) -> Any:
    """The view layer whose objects an effect node shows: the first of those that feed it."""
    fed_by = {other.layer for other in upstream(node) if is_render_of(other, scene)}
    return max(scene.view_layers, key=lambda layer: (layer.name in fed_by, layer.use))
