"""Names whatever will make a render differ from the viewport, or the layer from the render."""

from collections.abc import Iterator
from typing import Any

from ..core.problems import Problem
from ..scene.properties import role_of

_UNSEEN_TYPES = {"GPENCIL": "Grease Pencil", "GREASEPENCIL": "Grease Pencil", "VOLUME": "a volume"}


def mismatches(scene: Any) -> Iterator[Problem]:
    camera, render = scene.camera, scene.render
    if camera and camera.type == "CAMERA":
        lens = camera.data
        if lens.type not in {"PERSP", "ORTHO"}:
            yield Problem(camera.name, "the effect cannot match a panoramic or custom lens")
        elif lens.dof.use_dof and (lens.type == "ORTHO" or lens.dof.aperture_blades):
            yield Problem(camera.name, "the effect's depth of field is that of a round, perspective lens")
    if render.use_multiview:
        yield Problem(scene.name, "the effect is rendered for one eye only")
    layers = [layer for layer in scene.view_layers if layer.use]
    if len(layers) > 1 and render.engine != "RAYMARCH":
        yield Problem(scene.name, f"the effect follows the objects of the view layer {layers[0].name} alone")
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
        elif item.type in _UNSEEN_TYPES:
            yield Problem(item.name, f"in renders, {_UNSEEN_TYPES[item.type]} neither catches sonar nor hides shapes")
        elif any(
            system.settings.type == "HAIR" and system.settings.render_type == "PATH" for system in item.particle_systems
        ):
            yield Problem(item.name, "in renders, particle hair neither catches sonar nor hides shapes")


def _rendered(branch: Any) -> Iterator[Any]:
    if not branch.collection.hide_render:
        if not branch.exclude:
            yield branch
        for child in branch.children:
            yield from _rendered(child)
