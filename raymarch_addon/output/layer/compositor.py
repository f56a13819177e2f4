"""Links the layer into a scene's compositor, and takes it out again without a trace."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from bpy.types import CompositorNodeRLayers, CompositorNodeTree, Node, NodeSocket, NodeTree, Scene
from mathutils import Vector

from ... import compat
from ...core.problems import RaymarchError
from ...scene.access import (
    has_mark,
    links_of,
    new_node,
    present,
    source_of,
    targets_of,
)
from ..modes import ENGINE
from . import graph, group
from .graph import (
    EFFECT,
    NODE_MARK,
    OUTPUTS,
    EffectNode,
    downstream,
    effect_nodes,
    group_of,
    marked,
    move_links,
    tree_around,
)
from .passes import EXTRA_PASSES, MATTE, loses_added_light, view_names

_Node = TypeVar("_Node", bound=Node)

FOUND = ("had_tree", "was_on", "was_used")  # kept on our nodes, for putting things back


def is_compositing(scene: Scene) -> bool:
    """Says whether a render goes through our tree. In a stack, a later effect can start from the render again."""
    tree = graph.tree_of(scene)
    return compat.compositor_is_on(scene, tree) and tree == compat.render_tree(scene) and scene.render.use_compositing


def active_nodes(scene: Scene) -> list[EffectNode]:
    """Returns the effect nodes that a render will evaluate."""
    return [node for node in effect_nodes(scene) if not node.mute] if is_compositing(scene) else []


def live_nodes(scene: Scene) -> list[EffectNode]:
    """Returns the active nodes that show no bake."""
    return [node for node in active_nodes(scene) if not group.is_baked(group_of(node))]


def reaches_renders(scene: Scene) -> bool:
    """Says whether F12 will show the effect."""
    return scene.render.engine == ENGINE or any(map(graph.is_saved, active_nodes(scene)))


def is_baked(scene: Scene) -> bool:
    return any(group.is_baked(group_of(node)) for node in effect_nodes(scene))


def can_link_unasked(scene: Scene) -> bool:
    """Says whether linking would change nothing but the effect: the tree, if any, hands the render straight on."""
    if scene.library or scene.render.engine == ENGINE or not scene.render.use_compositing:
        return False
    tree = graph.tree_of(scene)
    if not tree:
        return True
    renders = graph.renders_of(scene, tree.nodes)
    is_plain = all(node.type in {"VIEWER", "REROUTE", *OUTPUTS} or node in renders for node in tree.nodes)
    is_straight = not any(passes.is_linked for render in renders for passes in render.outputs[1:])
    return is_plain and is_straight and not tree.library and not any(node.mute for node in tree.nodes)


def check_is_editable(scene: Scene) -> None:
    tree = graph.tree_of(scene)
    if scene.library or (tree and tree.library):
        raise RaymarchError(f"the compositor of {scene.name} is linked from another file, and cannot be edited")


def link(scene: Scene) -> None:
    """Mixes the layer over each render before the user's nodes, so that they act on it too."""
    check_is_editable(scene)
    if graph.tree_of(scene) != compat.render_tree(scene):
        unlink(scene)
    tree = graph.tree_of(scene)
    state = bool(tree), compat.compositor_is_on(scene, tree), scene.render.use_compositing
    found = dict(zip(FOUND, state, strict=True)) | _found(scene)
    tree = compat.unshared_compositor(scene, tree) if tree else compat.new_compositor(scene)
    compat.switch_compositor(scene, tree, is_on=True)
    scene.render.use_compositing = True
    with _keeping_selection(tree):
        for node in effect_nodes(scene):
            node.mute = False
            _take_passes(node)
            if not graph.is_saved(node):
                _remove(node)
            elif group.is_baked(group_of(node)):
                set_group(node, group.new_group())
        if not effect_nodes(scene):
            for source, targets in _pictures(scene, tree):
                insert(source, targets)
    for node in effect_nodes(scene):
        for name, value in found.items():
            node[name] = value
    update(scene)


def _found(scene: Scene) -> dict[str, bool]:
    return {name: bool(node[name]) for node in marked(scene) for name in FOUND if has_mark(node, name)}


@contextmanager
def _keeping_selection(tree: NodeTree) -> Iterator[None]:
    selection, active = {node.name for node in tree.nodes if node.select}, tree.nodes.active and tree.nodes.active.name
    yield
    for node in tree.nodes:
        if node.select != (node.name in selection):
            node.select = node.name in selection
    if tree.nodes.active != tree.nodes.get(active or ""):
        tree.nodes.active = tree.nodes.get(active or "")


def _pictures(scene: Scene, tree: NodeTree) -> list[tuple[NodeSocket, list[NodeSocket]]]:
    """Returns the sockets that carry renders, each with those that it feeds."""
    outputs = (node for node in tree.nodes if node.type in OUTPUTS and getattr(node, "is_active_output", True))
    output = next(outputs, None) or _add(compat.new_compositor_output(tree), "output", Vector((0, 0)), (560, 0))
    if not output.inputs[0].is_linked:
        render = _add(new_node(tree, CompositorNodeRLayers), "render", output.location, (-560, 0))
        render.scene = scene
        tree.links.new(present(render.outputs)[0], output.inputs[0])
    renders = graph.renders_of(scene, graph.upstream(output))
    whole = [node for node in renders if _gives_picture(node)]
    # Of a picture rebuilt from passes, only the finished one is whole.
    rebuilt = [
        out for node in renders if node not in whole for out in node.outputs if out.type == "RGBA" and out.is_linked
    ]
    if rebuilt or not whole:
        return [(present(source_of(output.inputs[0])), [output.inputs[0]])]
    return [(node.outputs[0], targets_of(node.outputs[0])) for node in whole]


def _gives_picture(render: Node) -> bool:
    return any(graph.is_saved(present(link.to_node)) for link in links_of(render.outputs[0]))


def _add(node: _Node, part: str, beside: Vector, offset: tuple[float, float]) -> _Node:
    node[NODE_MARK] = part
    node.location = beside[0] + offset[0], beside[1] + offset[1]
    return node


def new_effect_node(tree: NodeTree, beside: Node) -> EffectNode:
    node = _add(new_node(tree, EffectNode), EFFECT, beside.location, (280, 240))
    node.node_tree, node.label, node.show_options, node.width = group.new_group(), group.LABEL, False, 160
    return node


def insert(source: NodeSocket, targets: list[NodeSocket]) -> EffectNode:
    tree = tree_around(source)
    node = new_effect_node(tree, present(source.node))
    tree.links.new(source, node.inputs["Image"])
    for target in targets:
        tree.links.new(node.outputs["Image"], target)
    return node


def set_group(node: EffectNode, new: CompositorNodeTree) -> None:
    old, node.node_tree = node.node_tree, new
    group.remove_if_unused(old)


def update(scene: Scene) -> None:
    """Brings our nodes in step with the user's, and with the scene. Every render does this first."""
    if not effect_nodes(scene):
        return
    tree = present(graph.tree_of(scene))
    if not graph.renders_of(scene, tree.nodes):
        tree = compat.unshared_compositor(scene, tree)  # a copy of a scene would render the original
    with _keeping_selection(tree):
        _cover_new_view_layers(scene, tree)
    for node in effect_nodes(scene):
        if group_of(node).users > 1 and not group.is_baked(group_of(node)):
            set_group(node, group.new_group())
        (_release_passes if node.mute else _take_passes)(node)
        group.fit(group_of(node), scene, pictures_for(node, scene), view_names(scene))


def pictures_for(node: EffectNode, scene: Scene) -> set[str]:
    pictures = {wanted.picture for name, wanted in EXTRA_PASSES.items() if node.outputs[name].is_linked}
    if node.outputs["Depth"].is_linked or node.outputs["Mist"].is_linked or loses_added_light(scene):
        pictures.add(MATTE)
    return pictures


def _render_before(node: EffectNode) -> Node | None:
    """Returns the Render Layers node whose picture goes straight into an effect node, or None."""
    source = source_of(node.inputs["Image"])
    return source.node if source and present(source.node).type == "R_LAYERS" else None


def _cover_new_view_layers(scene: Scene, tree: NodeTree) -> None:
    if is_baked(scene) or not all(map(_render_before, effect_nodes(scene))):
        return  # the user has placed the effect, or it acts on the finished picture
    covered = {graph.view_layer_of(node, scene).name for node in effect_nodes(scene)}
    for render in graph.renders_of(scene, tree.nodes):
        if graph.layer_name(render) not in covered and _gives_picture(render):
            insert(render.outputs[0], targets_of(render.outputs[0]))


def _take_passes(node: EffectNode) -> None:
    """Whatever reads the render's alpha, depth or mist gets them with the shapes in."""
    render = _render_before(node)
    if not render:
        return
    for name in group.CORRECTED:
        if (own := render.outputs.get(name)) and any(link.to_node != node for link in links_of(own)):
            move_links(own, node.outputs[name])
            tree_around(node).links.new(own, node.inputs[name])


def _release_passes(node: EffectNode) -> None:
    """A muted group would hand on the wrong input for these."""
    for name in group.CORRECTED:
        if source := source_of(node.inputs[name]):
            move_links(node.outputs[name], source)


def _remove(node: EffectNode) -> None:
    _release_passes(node)
    if source := source_of(node.inputs["Image"]):
        move_links(node.outputs["Image"], source)
    own = group_of(node)
    tree_around(node).nodes.remove(node)
    group.remove_if_unused(own)


def unlink(scene: Scene) -> None:
    if not marked(scene):
        return
    tree, found = compat.unshared_compositor(scene, present(graph.tree_of(scene))), _found(scene)
    for effect in effect_nodes(scene):
        _remove(effect)
    ours = marked(scene)
    if any(not has_mark(node, NODE_MARK) for own in ours for node in downstream(own) if node.type not in OUTPUTS):
        for node in ours:  # the user has built on them since
            del node[NODE_MARK]
        return
    # Another version of Blender may have replaced our output node with one that has no mark.
    if not found.get("had_tree", True) and all(node in ours or node.type in OUTPUTS for node in tree.nodes):
        compat.remove_compositor(scene, tree)
    else:
        for node in ours:
            del node[NODE_MARK]  # without them, a compositor that stays on would render nothing
        if not found.get("was_on", True):
            compat.switch_compositor(scene, tree, is_on=False)
    scene.render.use_compositing = found.get("was_used", True)
