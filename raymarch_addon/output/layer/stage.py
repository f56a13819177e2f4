"""Draws the layer for another engine's render, into the images that the compositor mixes over it."""

from typing import TYPE_CHECKING

import bpy
from bpy.types import Image, Object, Scene

from ...scene.access import present, view_layer_of
from ...scene.tracking.changes import find
from ..modes import ENGINE
from ..renders.failures import MAGENTA
from ..renders.main_thread import Steps
from ..renders.stage import Stage
from . import compositor, graph, group, images, multilayer
from .mismatches import mismatches
from .passes import LAYER, Pass, passes_of

if TYPE_CHECKING:
    from ...core.rect import Rect
    from ..renders.moment import Moment
    from .frames import LayerFrame


class LayerStage(Stage):
    """Has nothing to draw for our own engine, whose render holds the layer already."""

    def __init__(self) -> None:
        self._layer_frame: LayerFrame | None = None
        self._targets: list[tuple[group.ImageKey, int]] = []  # by id, since the user may remove an image while we draw
        self._passes: dict[str, Pass] = {}
        self._files = multilayer.PendingPasses()

    def prepare(self, scene: Scene) -> None:
        for node in compositor.live_nodes(scene):
            if scene.render.engine == ENGINE or not graph.view_layer_of(node, scene).use:
                for image in group.images_of(graph.group_of(node)).values():
                    images.clear(image)

    def read(self, now: "Moment", camera: Object) -> "LayerFrame | None":
        from .frames import LayerFrame

        scene, view_layer = now.scene, view_layer_of(now.depsgraph)
        nodes = [node for node in compositor.live_nodes(scene) if graph.view_layer_of(node, scene) == view_layer]
        self._targets = [(key, image.session_uid) for key, image in _images_of(nodes)]
        self._passes = passes_of(scene) if multilayer.is_wanted(scene) else {}
        pictures = {picture for (picture, _), _ in self._targets} | {own.picture for own in self._passes.values()}
        self._layer_frame = LayerFrame(now, camera, pictures) if pictures and now.engine != ENGINE else None
        return self._layer_frame

    def write(self, now: "Moment") -> Steps:
        layer_frame, self._layer_frame = self._layer_frame, None
        if not layer_frame:
            return
        for problem in (*now.frame.problems, *mismatches(now.scene)):
            print(f"Warning: Raymarch & Sonar: {problem}")
        area, view_layer = composited_area(now.evaluated_scene), view_layer_of(now.depsgraph).name
        files = {view: multilayer.Destination.of(now.scene, view) for view in layer_frame.views if self._passes}

        by_view = yield from layer_frame.render()
        for (picture, view), uid in self._targets:
            if image := find(bpy.data.images, uid):
                images.write(image, by_view[view].whole(picture, area))
        for view, destination in files.items():
            whole = {own.picture: by_view[view].whole(own.picture, area) for own in self._passes.values()}
            self._files.hold(destination, view_layer, self._passes, whole)

    def show_failure(self, scene: Scene) -> None:
        import numpy as np

        area = composited_area(scene)
        for (picture, _), image in _images_of(compositor.live_nodes(scene)):
            images.write(image, np.full((area.height, area.width, 4), MAGENTA if picture == LAYER else 0, "f4"))

    def frame_saved(self) -> None:
        self._files.append()


def _images_of(nodes: list[graph.EffectNode]) -> list[tuple[group.ImageKey, Image]]:
    return [entry for node in nodes for entry in group.images_of(present(node.node_tree)).items()]


def composited_area(scene: Scene) -> "Rect":
    """Returns the part of the frame that the compositor gets."""
    from ...core.rect import Rect
    from ...scene.world.cameras import border_of, render_size

    return border_of(scene) if scene.render.use_crop_to_border else Rect(0, 0, *render_size(scene))
