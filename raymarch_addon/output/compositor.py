"""Links the layer into a scene's compositor, and takes it out again without a trace."""

from collections.abc import Iterator
from typing import Any

from .. import compat
from ..core.problems import RaymarchError
from . import companion
from .companion import LAYER_PASS, NODE_MARK, node_of

_OUTPUTS = {"COMPOSITE", "GROUP_OUTPUT"}


def reaches_renders(scene: Any) -> bool:
    """Whether F12 will show the effect."""
    if scene.render.engine == companion.ENGINE:
        return True
    if not (compat.compositor_is_on(scene) and scene.render.use_compositing):
        return False
    layer = node_of(scene, "layer")
    return bool(layer) and not layer.mute and any(node.type in _OUTPUTS for node in _downstream(layer))


def _downstream(start: Any) -> list[Any]:
    reached = [start]
    for node in reached:
        for link in (link for output in node.outputs for link in output.links if not link.is_muted):
            is_bypassed = link.to_node.mute and link.to_node.get(NODE_MARK) == "mix"
            if link.to_node not in reached and not is_bypassed:
                reached.append(link.to_node)
    return reached


def can_link_unasked(scene: Any) -> bool:
    """Only where the user has set up nothing beyond a render wired straight to the output."""
    tree = compat.compositor_of(scene)
    plain = {"R_LAYERS", "VIEWER", "REROUTE", *_OUTPUTS}
    has_own_nodes = bool(tree) and (bool(tree.library) or any(node.type not in plain for node in tree.nodes))
    return not (has_own_nodes or scene.library or scene.render.engine == companion.ENGINE)


def link(scene: Any) -> None:
    """Mixes the layer over the render before the user's nodes, so that they act on it too."""
    tree = compat.compositor_of(scene)
    if scene.library or (tree and tree.library):
        raise RaymarchError(f"the compositor of {scene.name} is linked from another file, and cannot be edited")
    unlink(scene)
    found = {"had_tree": bool(tree), "was_on": compat.compositor_is_on(scene), "was_used": scene.render.use_compositing}
    if tree:
        compat.unshare_compositor(scene)
    tree = compat.compositor_of(scene) or compat.new_compositor(scene)
    compat.switch_compositor(scene, True)
    scene.render.use_compositing = True
    selection, active = [node for node in tree.nodes if node.select], tree.nodes.active

    source, targets = _picture(scene, tree)
    mix = _add(tree.nodes.new("CompositorNodeAlphaOver"), "mix", source.node.location, (260, 220))
    mix.label = "Raymarch & Sonar"
    mix.inputs[compat.FOREGROUND_INPUT].default_value = (0, 0, 0, 0)  # what shows without the add-on
    for name, value in found.items():
        mix[name] = value
    tree.links.new(source, mix.inputs[compat.BACKGROUND_INPUT])
    for target in targets:
        tree.links.new(mix.outputs[0], target)
    _set_layer_node(scene, tree.nodes.new("CompositorNodeRLayers"))
    for node in tree.nodes:
        node.select = node in selection
    tree.nodes.active = active


def _picture(scene: Any, tree: Any) -> tuple[Any, list[Any]]:
    """The socket that carries the render, and those that it feeds."""
    output = next(
        (node for node in tree.nodes if node.type in _OUTPUTS and getattr(node, "is_active_output", True)), None
    )
    output = output or _add(compat.new_compositor_output(tree), "output", (0, 0), (560, 0))
    renders = [
        node for node in tree.nodes if node.type == "R_LAYERS" and node.scene == scene and output in _downstream(node)
    ]
    # With several layers, or a picture rebuilt from passes, only the finished picture is whole.
    if len(renders) == 1 and any(output in _downstream(link.to_node) for link in renders[0].outputs[0].links):
        return renders[0].outputs[0], [link.to_socket for link in renders[0].outputs[0].links]
    if output.inputs[0].is_linked:
        return output.inputs[0].links[0].from_socket, [output.inputs[0]]
    render = _add(tree.nodes.new("CompositorNodeRLayers"), "render", output.location, (-560, 0))
    render.scene = scene
    return render.outputs[0], [output.inputs[0]]


def _add(node: Any, part: str, beside: Any, offset: tuple[float, float]) -> Any:
    node[NODE_MARK] = part
    node.location = beside[0] + offset[0], beside[1] + offset[1]
    return node


def _set_layer_node(scene: Any, node: Any) -> None:
    """Makes this Render Layers or Image node the source of the layer."""
    _remove_layer_node(scene)
    mix = node_of(scene, "mix")
    _add(node, "layer", mix.location, (-300, 260))
    node.label, node.show_preview = "Raymarch Layer", False
    if node.type == "R_LAYERS":
        node.scene = companion.create(scene)
    node.id_data.links.new(
        node.outputs[LAYER_PASS if node.type == "R_LAYERS" else 0], mix.inputs[compat.FOREGROUND_INPUT]
    )


def _remove_layer_node(scene: Any) -> None:
    if node := node_of(scene, "layer"):
        own = node.scene if node.type == "R_LAYERS" and node.scene and companion.main_of(node.scene) == scene else None
        node.id_data.nodes.remove(node)
        if own:
            companion.remove(own)


def link_baked(scene: Any, image: Any) -> None:
    """Uses an image sequence of the layer in place of rendering it."""
    if not reaches_renders(scene) or not node_of(scene, "mix"):
        link(scene)
    node = compat.compositor_of(scene).nodes.new("CompositorNodeImage")
    node.image = image
    node.frame_start, node.frame_offset = scene.frame_start, scene.frame_start - 1
    node.frame_duration = scene.frame_end - scene.frame_start + 1
    _set_layer_node(scene, node)


def unlink(scene: Any) -> None:
    if not any(_our_nodes(scene)):
        return
    compat.unshare_compositor(scene)
    tree = compat.compositor_of(scene)
    _remove_layer_node(scene)
    found = {}
    if mix := node_of(scene, "mix"):
        found = dict(mix.items())
        sources = [link.from_socket for link in mix.inputs[compat.BACKGROUND_INPUT].links]
        targets = [link.to_socket for link in mix.outputs[0].links]
        tree.nodes.remove(mix)
        for source in sources:
            for target in targets:
                tree.links.new(source, target)
    ours = list(_our_nodes(scene))
    if any(NODE_MARK not in node for own in ours for node in _downstream(own) if node.type not in _OUTPUTS):
        for node in ours:  # the user has built on them since
            del node[NODE_MARK]
        return
    if not found.get("had_tree", True) and len(ours) == len(tree.nodes):
        compat.remove_compositor(scene)
    else:
        for node in ours:
            tree.nodes.remove(node)
        compat.switch_compositor(scene, found.get("was_on", True))
    scene.render.use_compositing = found.get("was_used", True)


def _our_nodes(scene: Any) -> Iterator[Any]:
    tree = compat.compositor_of(scene)
    return (node for node in tree.nodes if NODE_MARK in node) if tree else iter(())
