"""Names whatever will make a render differ from the viewport, or the layer from the render."""

from collections.abc import Iterator

from bpy.types import CompositorNodeRLayers, LayerCollection, Scene

from ...core.problems import Problem
from ...scene.properties.settings import role_of
from .compositor import is_compositing
from .graph import is_saved, tree_of


def mismatches(scene: Scene) -> Iterator[Problem]:
    for other in _other_scenes(scene):
        if any(role_of(item) != "NONE" for item in other.objects):
            yield Problem(other.name, "its effect is not in this scene's Render Layers nodes; use a Scene strip")
    layers = [layer for layer in scene.view_layers if layer.use]
    layer = layers[0] if layers else scene.view_layers[0]

    rendered = {
        item
        for branch in _rendered(layer.layer_collection)
        for item in branch.collection.objects
        if not item.hide_render
    }
    for item in sorted(rendered, key=lambda item: item.name):
        if role_of(item) != "NONE":
            if not item.visible_get(view_layer=layer):
                yield Problem(item.name, "it is hidden in the viewport, but will render")
        elif item.type == "VOLUME":
            yield Problem(item.name, "in renders, a volume neither catches sonar nor hides shapes")


def _other_scenes(scene: Scene) -> list[Scene]:
    """Returns those that the compositor renders."""
    tree = tree_of(scene)
    nodes = tree.nodes if tree and is_compositing(scene) else ()
    others = (
        node.scene for node in nodes if isinstance(node, CompositorNodeRLayers) and not node.mute and is_saved(node)
    )
    return [other for other in dict.fromkeys(others) if other and other != scene]


def _rendered(branch: LayerCollection) -> Iterator[LayerCollection]:
    if not branch.collection.hide_render:
        if not branch.exclude:
            yield branch
        for child in branch.children:
            yield from _rendered(child)
