"""Bakes the effect to files, for render nodes that cannot run the add-on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import rmtree
from tempfile import TemporaryDirectory

import bpy
from bpy.types import Depsgraph, Mesh, Scene

from ...core.problems import RaymarchError
from ...scene.access import data_of, has_mark, present
from ..layer.baking import LayerBake
from ..live_mesh.baking import LiveMeshBake
from ..live_mesh.following import paused
from ..modes import ENGINE, has_native_sonar
from ..native_shapes.baked import baked_players, mark_baked, remove_baked
from ..native_shapes.baking import ShapeBake
from ..native_shapes.players import add_player
from ..native_sonar.baked import remove_baked_sonar
from ..native_sonar.baking import SonarBake
from ..native_sonar.stage import may_have_sonar
from ..renders.edits import BAKED
from ..renders.main_thread import Steps
from ..renders.moment import Moment
from ..renders.shutter import step_shutter
from .walking import walk_shot


def bake_for_farm(scene: Scene, directory: str) -> Steps:
    """An earlier bake stays whole until every frame of this one is written."""
    engine = scene.render.engine
    if engine == ENGINE:
        raise RaymarchError(f"{scene.name} renders the effect alone; choose the engine that the farm will use")
    if not directory:
        raise RaymarchError(f"choose a folder for the bake of {scene.name}")
    if directory.startswith("//") and not bpy.data.filepath:
        raise RaymarchError("save the file first, or choose a folder that is not relative to it")
    prefix = directory if directory.endswith(("/", "\\")) else f"{directory}/"
    folder = Path(bpy.path.abspath(prefix))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix="unfinished_", dir=folder) as unfinished:
            yield from _bake(scene, Path(unfinished), folder, prefix)
    except OSError as error:
        raise RaymarchError(f"cannot write {error.filename} for {scene.name}: {error.strerror}") from error


@contextmanager
def _without_live_players(scene: Scene) -> Iterator[None]:
    """The layer of a new bake must see the live meshes as they are now, and not as an earlier bake has them."""
    objects = [item for item in scene.objects if not has_mark(item, BAKED)]
    players = [player for item in objects for player in baked_players(item) if player.show_render]
    for player in players:
        player.show_render = False
    try:
        yield
    finally:
        for player in players:
            player.show_render = True


def _bake(scene: Scene, unfinished: Path, folder: Path, prefix: str) -> Steps:
    """`prefix` is the folder as the .blend is to name it."""
    engine, frames = scene.render.engine, range(scene.frame_start, scene.frame_end + 1)
    layer, shapes = LayerBake(scene, unfinished), ShapeBake(scene, unfinished)
    live = LiveMeshBake(scene, unfinished)
    sonar = SonarBake(scene) if has_native_sonar(scene, engine) and may_have_sonar(scene) else None

    def bake_frame(depsgraph: Depsgraph) -> None:
        live.write(depsgraph)
        now, camera = Moment.of_render(depsgraph, engine, is_for_bake=True), present(scene.camera)
        shot, shape_frame = layer.read(now, camera), shapes.read(now, camera)
        if sonar:
            sonar.read(now)
        step_shutter(now, [shot, shape_frame])
        layer.write(now, shot)
        if shape_frame:
            shapes.write(now, shape_frame)

    try:
        with paused(), _without_live_players(scene):
            yield from walk_shot(scene, frames, bake_frame)
        live.write_indices()
        shapes.write_indices()
        if sonar:
            sonar.build()
        for entry in list(unfinished.iterdir()):
            if (earlier := folder / entry.name).is_dir():
                rmtree(earlier)
            entry.replace(earlier)
        layer.link(prefix, frames)
    except BaseException:
        shapes.discard()
        if sonar:
            sonar.discard()
        raise
    remove_baked_sonar(scene)
    remove_baked(scene)
    shapes.link(prefix)
    for item, subfolder in live.subfolders().items():
        player = add_player(item, prefix + subfolder)
        player.show_viewport = False  # there it goes on following its shapes
        mark_baked(present(player.node_group))
        if not data_of(item, Mesh).vertices:
            data_of(item, Mesh).vertices.add(1)
    if sonar:
        sonar.link()
