"""Finds things in a compositor's tree."""

from collections.abc import Callable, Iterable

from bpy.types import CompositorNodeGroup, CompositorNodeRLayers, Node, NodeSocket, NodeTree, Scene, ViewLayer

from ... import compat
from ...scene.access import has_mark, links_of, narrowed, present

NODE_MARK = "raymarch_node"
EFFECT = "effect"
EffectNode = CompositorNodeGroup
OUTPUTS = {"COMPOSITE", "GROUP_OUTPUT"}


def tree_of(scene: Scene) -> NodeTree | None:
    """Returns the compositor's tree that has our nodes, or else the one that should get them."""
    trees = compat.compositor_trees(scene)
    return next(
        (tree for tree in trees if any(has_mark(node, NODE_MARK) for node in tree.nodes)), compat.render_tree(scene)
    )


def marked(scene: Scene, part: str | None = None) -> list[Node]:
    """Returns the nodes that we added to the scene's compositor: all, or those of one kind."""
    tree = tree_of(scene)
    return (
        [node for node in tree.nodes if has_mark(node, NODE_MARK) and part in (None, node[NODE_MARK])] if tree else []
    )


def effect_nodes(scene: Scene) -> list[EffectNode]:
    return [node for node in marked(scene, EFFECT) if isinstance(node, EffectNode) and node.node_tree]


def group_of(node: EffectNode) -> NodeTree:
    return present(node.node_tree)


def tree_around(part: Node | NodeSocket) -> NodeTree:
    return narrowed(part.id_data, NodeTree)


def _reach(start: Node, neighbours: Callable[[Node], Iterable[Node]]) -> list[Node]:
    reached = [start]
    for node in reached:
        reached += [other for other in dict.fromkeys(neighbours(node)) if other not in reached]
    return reached


def downstream(start: Node) -> list[Node]:
    return _reach(
        start,
        lambda node: (present(link.to_node) for out in node.outputs for link in links_of(out) if not link.is_muted),
    )


def upstream(start: Node) -> list[Node]:
    return _reach(start, lambda node: (present(link.from_node) for socket in node.inputs for link in links_of(socket)))


def is_saved(node: Node) -> bool:
    """Says whether what it gives ends up in the picture or in a file."""
    return any(other.type in {*OUTPUTS, "OUTPUT_FILE"} for other in downstream(node))


def move_links(old: NodeSocket, new: NodeSocket) -> None:
    """Makes one output feed all that another fed."""
    for link in links_of(old):
        target, is_muted = present(link.to_socket), link.is_muted
        if target.node != new.node:
            present(tree_around(new).links.new(new, target)).is_muted = is_muted


def renders_of(scene: Scene, nodes: Iterable[Node]) -> list[Node]:
    """Picks the Render Layers nodes that show this scene."""
    return [node for node in nodes if isinstance(node, CompositorNodeRLayers) and node.scene in (scene, None)]


def layer_name(render: Node) -> str:
    return narrowed(render, CompositorNodeRLayers).layer


def view_layer_of(node: Node, scene: Scene) -> ViewLayer:
    """Returns the view layer whose objects an effect node shows: the first of those that feed it."""
    fed_by = {layer_name(render) for render in renders_of(scene, upstream(node))}
    return max(scene.view_layers, key=lambda layer: (layer.name in fed_by, layer.use))
