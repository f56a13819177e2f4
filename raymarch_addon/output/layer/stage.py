"""Draws the layer for another engine's render, into the images that the compositor mixes over it."""

from typing import TYPE_CHECKING, Any

import bpy

from ..renders.main_thread import Steps
from ..renders.pipeline import Stage
from . import compositor, graph, group, images, multilayer
from .migration import migrate
from .mismatches import mismatches
from .passes import ENGINE, LAYER, passes_of

if TYPE_CHECKING:
    from ...core.rect import Rect

_MISSING = (1, 0, 1, 1)  # Blender's colour for what it could not load


def _live_groups(scene: Any) -> list[tuple[Any, Any]]:
    """Each with its view layer."""
    nodes = [node for node in compositor.active_nodes(scene) if not group.is_baked(node.node_tree)]
    return [(node.node_tree, graph.view_layer_of(node, scene)) for node in nodes]


def _update_compositors(scene: Any) -> None:
    """Undo keeps data that no step has changed. Without a step, a tree would keep pointing at what undo frees."""

    def linkable() -> set[int]:
        return {data.session_uid for data in (*bpy.data.node_groups, *bpy.data.images)}

    before = linkable()
    migrate()
    compositor.update(scene)
    if linkable() - before and not bpy.app.background:
        bpy.ops.ed.undo_push(message="Update Raymarch & Sonar Nodes")


def _prepare(scene: Any) -> bool:
    _update_compositors(scene)
    multilayer.forget()
    is_alone = scene.render.engine == ENGINE  # that render holds the layer already
    for own, view_layer in _live_groups(scene):
        if is_alone or not view_layer.use:
            for image in group.images_of(own).values():
                images.clear(image)
    return is_alone or bool(_live_groups(scene))


def composited_area(scene: Any) -> "Rect":
    """The part of the frame that the compositor gets."""
    from ...core.rect import Rect
    from ...scene.world.cameras import border_of, render_size

    return border_of(scene) if scene.render.use_crop_to_border else Rect(0, 0, *render_size(scene))


def _draw(depsgraph: Any, camera: Any) -> Steps:
    from .shot import Shot

    scene, view_layer = depsgraph.scene, depsgraph.view_layer.name
    groups = [own for own, layer in _live_groups(scene) if layer.name == view_layer]
    passes = passes_of(scene) if multilayer.is_wanted(scene) else {}
    if scene.render.engine == ENGINE or not (groups or passes):
        return
    # By name, since the user may remove an image while we draw.
    targets = [(key, image.name_full) for own in groups for key, image in group.images_of(own).items()]
    pictures = {picture for (picture, _), _ in targets} | {wanted.picture for wanted in passes.values()}
    shot = Shot(depsgraph, camera, scene.render.engine, pictures)
    for problem in (*shot.problems, *mismatches(scene)):
        print(f"Warning: Raymarch & Sonar: {problem}")
    area = composited_area(depsgraph.scene_eval)
    files = {view: multilayer.Destination.of(scene, view) for view in shot.views if passes}

    prints = yield from shot.render()
    held = {image.name_full: image for image in bpy.data.images}
    for (picture, view), name in targets:
        images.write(held[name], prints[view].whole(picture, area))
    for view, destination in files.items():
        whole = {picture: prints[view].whole(picture, area) for picture in pictures}
        multilayer.hold(destination, view_layer, passes, whole)


def _mark_failed(scene: Any) -> None:
    import numpy as np

    area = composited_area(scene)
    for own, _ in _live_groups(scene):
        for (picture, _), image in group.images_of(own).items():
            images.write(image, np.full((area.height, area.width, 4), _MISSING if picture == LAYER else 0, "f4"))


def _finish() -> None:
    multilayer.forget()
    if not bpy.app.background:
        images.shelve()


STAGE = Stage(_prepare, _draw, _mark_failed, _finish)
