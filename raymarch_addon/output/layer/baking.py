"""Bakes the layer to EXR sequences, for render nodes that cannot run the add-on."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy

from ...core import exr
from ...core.problems import RaymarchError
from ...scene.tracking.other_frames import restoring_playhead
from ..renders import main_thread
from . import compositor, graph, group, images
from .engine import RaymarchEngine
from .passes import DATA, ENGINE, LAYER, MATTE, loses_added_light, view_names
from .shot import Shot
from .stage import composited_area


def bake_layer(scene: Any, directory: str, bake_more: Callable[[Any], None]) -> Iterator[float]:
    """Yields its progress. Renders use the files only once every frame is written. `bake_more` gets each depsgraph."""
    engine = scene.render.engine
    if engine == ENGINE:
        raise RaymarchError(f"{scene.name} renders the effect alone; choose the engine that the farm will use")
    if directory.startswith("//") and not bpy.data.filepath:
        raise RaymarchError("save the file first, or choose a folder that is not relative to it")
    compositor.update(scene)
    pictures = {LAYER, *([MATTE] if loses_added_light(scene) else [])}
    pictures = pictures.union(*(compositor.pictures_for(node, scene) for node in graph.effect_nodes(scene)))

    def path_of(view_layer: str, picture: str, view: str, frame: int) -> str:
        # The index keeps view layers apart whose names are alike once they are made fit for a file.
        words = scene.name, str(scene.view_layers.find(view_layer)), view_layer, picture, view
        return f"{directory.rstrip('/')}/{'_'.join(map(bpy.path.clean_name, filter(None, words)))}_{frame:04}.exr"

    def bake_frame(depsgraph: Any) -> None:
        shot, area = Shot(depsgraph, scene.camera, engine, pictures), composited_area(depsgraph.scene_eval)
        for view, view_passes in main_thread.run(shot.render()).items():
            for picture in pictures:
                pixels = view_passes.whole(picture, area).astype("f4" if picture in {DATA, MATTE} else "f2")
                path = Path(bpy.path.abspath(path_of(depsgraph.view_layer.name, picture, view, scene.frame_current)))
                path.parent.mkdir(parents=True, exist_ok=True)
                exr.write(path, {channel: pixels[..., index] for index, channel in enumerate("RGBA")})
        bake_more(depsgraph)

    frames = range(scene.frame_start, scene.frame_end + 1)
    with restoring_playhead(scene):
        for index, frame in enumerate(frames):
            scene.frame_set(frame)
            _with_render_depsgraphs(scene, bake_frame)
            yield (index + 1) / len(frames)

    compositor.link(scene)
    timing = {"frame_start": frames.start, "frame_offset": frames.start - 1, "frame_duration": len(frames)}
    for node in graph.effect_nodes(scene):
        if (view_layer := graph.view_layer_of(node, scene)).use:
            keys = [(picture, view) for picture in sorted(pictures) for view in view_names(scene)]
            sequences = {key: images.load_sequence(path_of(view_layer.name, *key, frames.start)) for key in keys}
            baked = group.new_group()
            group.build(baked, scene, sequences, timing)
            compositor.set_group(node, baked)


def _with_render_depsgraphs(scene: Any, use: Callable[[Any], None]) -> None:
    """Only a render makes them. So the scene renders with our engine, which hands each view layer's on."""
    errors: list[Exception] = []

    def render(depsgraph: Any) -> None:
        try:
            if depsgraph.scene == scene:  # starting the GPU can be a render too
                use(depsgraph)
        except OSError as error:
            errors.append(RaymarchError(f"cannot write {error.filename}: {error.strerror}"))
        except Exception as error:
            errors.append(error)

    off = dict.fromkeys(("use_compositing", "use_sequencer", "use_single_layer", "use_freestyle"), False)
    with _overriding(RaymarchEngine, stand_in=render), _overriding(scene.render, **off, engine=ENGINE):
        bpy.ops.render.render(scene=scene.name)
    if errors:
        raise errors[0]


@contextmanager
def _overriding(settings: Any, **values: object) -> Iterator[None]:
    before = {name: getattr(settings, name) for name in values}
    try:
        for name, value in values.items():
            setattr(settings, name, value)
        yield
    finally:
        for name, value in before.items():
            setattr(settings, name, value)
