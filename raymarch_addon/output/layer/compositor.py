"""Links the layer into a scene's compositor, and takes it out again without a trace."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ... import compat
from ...core.problems import RaymarchError
from . import graph, group
from .graph import EFFECT, NODE_MARK, OUTPUTS, downstream, effect_nodes, marked, move_links, source_of
from .passes import ENGINE, EXTRA_PASSES, MATTE, loses_added_light, view_names

FOUND = ("had_tree", "was_on", "was_used")  # kept on our nodes, for putting things back


def is_compositing(scene: Any) -> bool:
    return compat.compositor_is_on(scene) and scene.render.use_compositing


def active_nodes(scene: Any) -> list[Any]:
    """The effect nodes that a render will evaluate."""
    return [node for node in effect_nodes(scene) if not node.mute] if is_compositing(scene) else []


def reaches_renders(scene: Any) -> bool:
    """Whether F12 will show the effect."""
    return scene.render.engine == ENGINE or any(map(graph.is_saved, active_nodes(scene)))


def is_baked(scene: Any) -> bool:
    return any(group.is_baked(node.node_tree) for node in effect_nodes(scene))


def can_link_unasked(scene: Any) -> bool:
    """Only where that changes nothing but the effect: the tree, if any, hands the render straight on."""
    if scene.library or scene.render.engine == ENGINE or not scene.render.use_compositing:
        return False
    tree = compat.compositor_of(scene)
    if not tree:
        return True
    is_plain = all(
        node.type in {"VIEWER", "REROUTE", *OUTPUTS} or graph.is_render_of(node, scene) for node in tree.nodes
    )
    sources = [link.from_socket for link in tree.links if link.from_node.type == "R_LAYERS"]
    is_straight = all(source == source.node.outputs[0] for source in sources)
    return is_plain and is_straight and not tree.library and not any(node.mute for node in tree.nodes)


def link(scene: Any) -> None:
    """Mixes the layer over each render before the user's nodes, so that they act on it too."""
    tree = compat.compositor_of(scene)
    if scene.library or (tree and tree.library):
        raise RaymarchError(f"the compositor of {scene.name} is linked from another file, and cannot be edited")
    found = dict(zip(FOUND, (bool(tree), compat.compositor_is_on(scene), scene.render.use_compositing), strict=True))
    found |= _found(scene)
    compat.unshare_compositor(scene)
    tree = compat.compositor_of(scene) or compat.new_compositor(scene)
    compat.switch_compositor(scene, True)
    scene.render.use_compositing = True
    with _keeping_selection(tree):
        for node in effect_nodes(scene):
            node.mute = False
            _take_passes(node)
            if not graph.is_saved(node):
                _remove(node)
            elif group.is_baked(node.node_tree):
                set_group(node, group.new_group())
        if not effect_nodes(scene):
            for source, targets in _pictures(scene, tree):
                insert(source, targets)
    for node in effect_nodes(scene):
        for name, value in found.items():
            node[name] = value
    update(scene)


def _found(scene: Any) -> dict[str, Any]:
    return {name: node[name] for node in marked(scene) for name in FOUND if name in node}


@contextmanager
def _keeping_selection(tree: Any) -> Iterator[None]:
    selection, active = {node.name for node in tree.nodes if node.select}, tree.nodes.active and tree.nodes.active.name
    yield
    for node in tree.nodes:
        if node.select != (node.name in selection):
            node.select = node.name in selection
    if tree.nodes.active != tree.nodes.get(active or ""):
        tree.nodes.active = tree.nodes.get(active or "")


def _pictures(scene: Any, tree: Any) -> list[tuple[Any, list[Any]]]:
    """The sockets that carry renders, each with those that it feeds."""
    outputs = (node for node in tree.nodes if node.type in OUTPUTS and getattr(node, "is_active_output", True))
    output = next(outputs, None) or _add(compat.new_compositor_output(tree), "output", (0, 0), (560, 0))
    if not output.inputs[0].is_linked:
        render = _add(tree.nodes.new("CompositorNodeRLayers"), "render", output.location, (-560, 0))
        render.scene = scene
        tree.links.new(render.outputs[0], output.inputs[0])
    renders = [node for node in graph.upstream(output) if graph.is_render_of(node, scene)]
    whole = [node for node in renders if _gives_picture(node)]
    # Of a picture rebuilt from passes, only the finished one is whole.
    rebuilt = [
        out for node in renders if node not in whole for out in node.outputs if out.type == "RGBA" and out.is_linked
    ]
    if rebuilt or not whole:
        return [(source_of(output.inputs[0]), [output.inputs[0]])]
    return [(node.outputs[0], graph.targets_of(node.outputs[0])) for node in whole]


def _gives_picture(render: Any) -> bool:
    return any(graph.is_saved(link.to_node) for link in render.outputs[0].links)


def _add(node: Any, part: str, beside: Any, offset: tuple[float, float]) -> Any:
    node[NODE_MARK] = part
    node.location = beside[0] + offset[0], beside[1] + offset[1]
    return node


def new_effect_node(tree: Any, beside: Any) -> Any:
    node = _add(tree.nodes.new("CompositorNodeGroup"), EFFECT, beside.location, (280, 240))
    node.node_tree, node.label, node.show_options, node.width = group.new_group(), group.LABEL, False, 160
    return node


def insert(source: Any, targets: list[Any]) -> Any:
    tree = source.id_data
    node = new_effect_node(tree, source.node)
    tree.links.new(source, node.inputs["Image"])
    for target in targets:
        tree.links.new(node.outputs["Image"], target)
    return node


def set_group(node: Any, new: Any) -> None:
    old, node.node_tree = node.node_tree, new
    group.remove_if_unused(old)


def update(scene: Any) -> None:
    """Brings our nodes in step with the user's, and with the scene. Every render does this first."""
    if not effect_nodes(scene):
        return
    if not any(graph.is_render_of(node, scene) for node in compat.compositor_of(scene).nodes):
        compat.unshare_compositor(scene)  # a copy of a scene would render the original
    tree = compat.compositor_of(scene)
    with _keeping_selection(tree):
        _cover_new_view_layers(scene, tree)
    for node in effect_nodes(scene):
        if node.node_tree.users > 1 and not group.is_baked(node.node_tree):
            set_group(node, group.new_group())
        (_release_passes if node.mute else _take_passes)(node)
        group.fit(node.node_tree, scene, pictures_for(node, scene), view_names(scene))


def pictures_for(node: Any, scene: Any) -> set[str]:
    pictures = {wanted.picture for name, wanted in EXTRA_PASSES.items() if node.outputs[name].is_linked}
    if node.outputs["Depth"].is_linked or node.outputs["Mist"].is_linked or loses_added_light(scene):
        pictures.add(MATTE)
    return pictures


def _render_before(node: Any) -> Any:
    """The Render Layers node whose picture goes straight into an effect node, or None."""
    source = source_of(node.inputs["Image"])
    return source.node if source and source.node.type == "R_LAYERS" else None


def _cover_new_view_layers(scene: Any, tree: Any) -> None:
    if is_baked(scene) or not all(map(_render_before, effect_nodes(scene))):
        return  # the user has placed the effect, or it acts on the finished picture
    covered = {graph.view_layer_of(node, scene).name for node in effect_nodes(scene)}
    for render in [node for node in tree.nodes if graph.is_render_of(node, scene)]:
        if render.layer not in covered and _gives_picture(render):
            insert(render.outputs[0], graph.targets_of(render.outputs[0]))


def _take_passes(node: Any) -> None:
    """Whatever reads the render's alpha, depth or mist gets them with the shapes in."""
    render = _render_before(node)
    for name in group.CORRECTED if render else ():
        if (own := render.outputs.get(name)) and any(link.to_node != node for link in own.links):
            move_links(own, node.outputs[name])
            node.id_data.links.new(own, node.inputs[name])


def _release_passes(node: Any) -> None:
    """A muted group would hand on the wrong input for these."""
    for name in group.CORRECTED:
        if source := source_of(node.inputs[name]):
            move_links(node.outputs[name], source)


def _remove(node: Any) -> None:
    _release_passes(node)
    if source := source_of(node.inputs["Image"]):
        move_links(node.outputs["Image"], source)
    own = node.node_tree
    node.id_data.nodes.remove(node)
    group.remove_if_unused(own)


def unlink(scene: Any) -> None:
    if not marked(scene):
        return
    compat.unshare_compositor(scene)
    tree, found = compat.compositor_of(scene), _found(scene)
    for node in effect_nodes(scene):
        _remove(node)
    ours = marked(scene)
    if any(NODE_MARK not in node for own in ours for node in downstream(own) if node.type not in OUTPUTS):
        for node in ours:  # the user has built on them since
            del node[NODE_MARK]
        return
    # Another version of Blender may have replaced our output node with one that has no mark.
    if not found.get("had_tree", True) and all(node in ours or node.type in OUTPUTS for node in tree.nodes):
        compat.remove_compositor(scene)
    else:
        for node in ours:
            del node[NODE_MARK]  # without them, a compositor that stays on would render nothing
        compat.switch_compositor(scene, found.get("was_on", True))
    scene.render.use_compositing = found.get("was_used", True)
