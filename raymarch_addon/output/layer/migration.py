"""Turns the compositor nodes of format 1 into today's. They took the layer from a hidden companion scene."""

from typing import Any

import bpy

from ... import compat
from ..viewport.screens import windows
from . import compositor, graph, group
from .graph import NODE_MARK, marked, move_links, source_of
from .passes import EXTRA_PASSES, LAYER, LAYER_PASS

_COMPANION = "raymarch_companion"


@bpy.app.handlers.persistent
def migrate(*_arguments: object) -> None:
    """Renders do this too, for scenes that were appended, or opened before the add-on was enabled."""
    companions: list[Any] = [scene for scene in bpy.data.scenes if scene.get(_COMPANION)]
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


def _replace(scene: Any, layer: Any) -> None:
    tree = layer.id_data
    node = compositor.new_effect_node(tree, layer)
    node.location, node.mute, node.select = layer.location, layer.mute, False
    if layer.type == "IMAGE" and layer.image:
        group.build(node.node_tree, scene, {(LAYER, ""): layer.image}, group.timing_of(layer))
        move_links(layer.outputs[0], node.outputs[LAYER_PASS])
    for socket in layer.outputs:
        if socket.name in {LAYER_PASS, *EXTRA_PASSES}:
            move_links(socket, node.outputs[socket.name])
    tree.nodes.remove(layer)
    for mix in marked(scene, "mix")[:1]:
        _absorb(scene, mix, node)


def _absorb(scene: Any, mix: Any, node: Any) -> None:
    """Our Alpha Over goes into the group, unless the user has changed what it does."""
    tree = mix.id_data
    for name in compositor.FOUND:
        node[name] = mix.get(name, True)
    # Another version of Blender may have dropped the links of either input.
    foreground = source_of(mix.inputs[compat.FOREGROUND_INPUT]) or node.outputs[LAYER_PASS]
    renders = (other.outputs[0] for other in tree.nodes if graph.is_render_of(other, scene))
    background = source_of(mix.inputs[compat.BACKGROUND_INPUT]) or next(renders, None)
    factor = mix.inputs[compat.FACTOR_INPUT]
    animation = tree.animation_data
    curves = (*compat.fcurves_of(animation), *animation.drivers) if animation else ()
    is_animated = any(curve.data_path.startswith(mix.path_from_id()) for curve in curves)
    if foreground != node.outputs[LAYER_PASS] or factor.is_linked or factor.default_value != 1 or is_animated:
        del mix[NODE_MARK]
        return
    if background:
        tree.links.new(background, node.inputs["Image"])
    move_links(mix.outputs[0], node.outputs["Image"])
    node.location, node.mute = mix.location, node.mute or mix.mute
    tree.nodes.remove(mix)


HANDLERS = (("load_post", migrate),)
