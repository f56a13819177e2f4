"""Brings our compositor nodes up to date. Those of format 1 took the layer from a hidden companion scene."""

import bpy
from bpy.types import CompositorNodeImage, Node, Scene

from ... import compat
from ...scene.access import default_value, present, source_of
from ..screens import windows
from . import compositor, graph, group
from .graph import NODE_MARK, marked, move_links
from .passes import EXTRA_PASSES, LAYER, LAYER_PASS

_COMPANION = "raymarch_companion"


def update_for_render(scene: Scene) -> None:
    """A scene may have been appended, or opened before the add-on was enabled.

    Undo keeps data that no step has changed. Without a step, a tree would keep pointing at what undo frees.
    """

    def linkable() -> set[int]:
        return {data.session_uid for data in (*bpy.data.node_groups, *bpy.data.images)}

    before = linkable()
    migrate()
    compositor.update(scene)
    if linkable() - before and not bpy.app.background:
        bpy.ops.ed.undo_push(message="Update Raymarch & Sonar Nodes")


def migrate() -> None:
    companions = [scene for scene in bpy.data.scenes if scene.get(_COMPANION)]
    scenes = [scene for scene in bpy.data.scenes if scene not in companions]
    for scene in scenes:
        for layer in marked(scene, "layer"):
            _replace(scene, layer)
            compositor.update(scene)
    for companion in companions:
        for window in windows():
            if window.scene == companion:
                window.scene = companion.background_set or (scenes or [bpy.data.scenes.new("Scene")])[0]
        cameras = [
            item for item in companion.collection.objects if item.type == "CAMERA" and item.name.startswith(".Ray")
        ]
        bpy.data.batch_remove([companion, *cameras, *(camera.data for camera in cameras if camera.data)])


def _replace(scene: Scene, layer: Node) -> None:
    tree = graph.tree_around(layer)
    node = compositor.new_effect_node(tree, layer)
    node.location, node.mute, node.select = layer.location, layer.mute, False
    if isinstance(layer, CompositorNodeImage) and layer.image:
        group.build(graph.group_of(node), scene, {(LAYER, ""): layer.image}, group.timing_of(layer))
        move_links(present(layer.outputs)[0], node.outputs[LAYER_PASS])
    for socket in layer.outputs:
        if socket.name in {LAYER_PASS, *EXTRA_PASSES}:
            move_links(socket, node.outputs[socket.name])
    tree.nodes.remove(layer)
    for mix in marked(scene, "mix")[:1]:
        _absorb(scene, mix, node)


def _absorb(scene: Scene, mix: Node, node: Node) -> None:
    """Our Alpha Over goes into the group, unless the user has changed what it does."""
    tree = graph.tree_around(mix)
    for name in compositor.FOUND:
        node[name] = mix.get(name, True)
    # Another version of Blender may have dropped the links of either input.
    foreground = source_of(mix.inputs[compat.FOREGROUND_INPUT]) or node.outputs[LAYER_PASS]
    renders = (other.outputs[0] for other in graph.renders_of(scene, tree.nodes))
    background = source_of(mix.inputs[compat.BACKGROUND_INPUT]) or next(renders, None)
    factor = mix.inputs[compat.FACTOR_INPUT]
    animation = tree.animation_data
    curves = (*compat.fcurves_of(animation), *animation.drivers) if animation else ()
    is_animated = any(curve.data_path.startswith(mix.path_from_id()) for curve in curves)
    if foreground != node.outputs[LAYER_PASS] or factor.is_linked or default_value(factor) != 1 or is_animated:
        del mix[NODE_MARK]
        return
    if background:
        tree.links.new(background, node.inputs["Image"])
    move_links(mix.outputs[0], node.outputs["Image"])
    node.location, node.mute = mix.location, node.mute or mix.mute
    tree.nodes.remove(mix)
