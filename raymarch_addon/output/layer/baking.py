"""Bakes the layer to EXR sequences, and links those into the compositor."""

from pathlib import Path

import bpy
from bpy.types import Object, Scene

from ...core import exr
from ...scene.access import view_layer_of
from ..renders import main_thread
from ..renders.moment import Moment
from . import compositor, graph, group, images
from .baked import BAKED_SIZE
from .frames import LayerFrame
from .passes import DATA, LAYER, MATTE, loses_added_light, view_names
from .stage import composited_area


class LayerBake:
    def __init__(self, scene: Scene, folder: Path) -> None:
        self._scene, self._folder = scene, folder
        compositor.check_is_editable(scene)
        compositor.update(scene)
        of_nodes = (compositor.pictures_for(node, scene) for node in graph.effect_nodes(scene))
        self._pictures = {LAYER, *([MATTE] if loses_added_light(scene) else [])}.union(*of_nodes)

    def read(self, now: Moment, camera: Object) -> LayerFrame:
        return LayerFrame(now, camera, self._pictures)

    def write(self, now: Moment, layer_frame: LayerFrame) -> None:
        area, view_layer = composited_area(now.evaluated_scene), view_layer_of(now.depsgraph).name
        for view, view_passes in main_thread.run(layer_frame.render()).items():
            for picture in self._pictures:
                pixels = view_passes.whole(picture, area).astype("f4" if picture in {DATA, MATTE} else "f2")
                path = self._folder / self._file_name(view_layer, picture, view, self._scene.frame_current)
                exr.write(path, {channel: pixels[..., index] for index, channel in enumerate("RGBA")})

    def link(self, prefix: str, frames: range) -> None:
        """`prefix` is the folder to which the files have been moved."""
        scene = self._scene
        compositor.link(scene)
        timing = {"frame_start": frames.start, "frame_offset": frames.start - 1, "frame_duration": len(frames)}
        keys = [(picture, view) for picture in sorted(self._pictures) for view in view_names(scene)]
        for node in graph.effect_nodes(scene):
            if (view_layer := graph.view_layer_of(node, scene)).use:
                names = {key: self._file_name(view_layer.name, *key, frames.start) for key in keys}
                baked = group.new_group()
                group.build(baked, scene, {key: images.load_sequence(prefix + names[key]) for key in keys}, timing)
                baked[BAKED_SIZE] = tuple(composited_area(scene)[2:])
                compositor.set_group(node, baked)

    def _file_name(self, view_layer: str, picture: str, view: str, frame: int) -> str:
        # The index keeps view layers apart whose names are alike once they are made fit for a file.
        words = self._scene.name, str(self._scene.view_layers.find(view_layer)), view_layer, picture, view
        return f"{'_'.join(map(bpy.path.clean_name, filter(None, words)))}_{frame:04}.exr"
