"""Turns a live mesh into one object that plays a bake of the shot."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp

import bpy
from bpy.types import Mesh, Object, Scene

from ...core.problems import RaymarchError
from ...scene.access import data_of, present
from ...scene.properties.live_mesh import live_settings_of
from ..live_mesh.baking import LiveMeshBake
from ..native_shapes.players import add_player
from ..renders.main_thread import Steps
from .walking import walk_shot

_BESIDE_THE_FILE = "//raymarch_sequences/"


def _can_pack_bakes() -> bool:
    """Blender can from 4.3 on."""
    return "geometry_node_bake_pack_single" in dir(bpy.ops.object)


def bake_sequence(scene: Scene, item: Object, directory: str, face_budget: int) -> Steps:
    """Without a directory, the bake is packed into the file, where Blender can do that."""
    is_packed = not directory and _can_pack_bakes()
    if not (directory or is_packed):
        directory = _BESIDE_THE_FILE
    if not bpy.data.filepath and (directory.startswith("//") or not _can_pack_bakes()):  # 4.2 then plays no bake
        raise RaymarchError("save the file first, so that it can refer to the baked meshes")
    try:
        parent = Path(bpy.path.abspath(directory)) if directory else None
        if parent:
            parent.mkdir(parents=True, exist_ok=True)
        folder = Path(mkdtemp(prefix="shapes_", dir=parent))  # a new one, since an earlier sequence may be in use
        try:
            subfolder = yield from _write(scene, data_of(item, Mesh), folder, face_budget)
        except BaseException:
            rmtree(folder)
            raise
    except OSError as error:
        raise RaymarchError(f"cannot write {error.filename} for {scene.name}: {error.strerror}") from error
    mesh = data_of(item, Mesh)
    live_settings_of(mesh).is_live = False
    mesh.property_unset("raymarch")
    mesh.clear_geometry()
    mesh.vertices.add(1)
    item.modifiers.clear()
    prefix = directory.rstrip("/\\") + "/" if directory != "//" else directory
    player = add_player(item, f"{prefix}{folder.name}/{subfolder}" if directory else str(folder / subfolder))
    if is_packed:
        with bpy.context.temp_override(object=item, active_object=item):
            bpy.ops.object.geometry_node_bake_pack_single(
                session_uid=item.session_uid, modifier_name=player.name, bake_id=player.bakes[0].bake_id
            )
        rmtree(folder)


def _write(scene: Scene, mesh: Mesh, folder: Path, face_budget: int) -> Generator[float, None, str]:
    bake = LiveMeshBake(scene, folder, only=mesh.session_uid, face_budget=face_budget)
    with _with_any_camera(scene):
        yield from walk_shot(scene, range(scene.frame_start, scene.frame_end + 1), bake.write)
    if not bake.has_faces:
        raise RaymarchError("there is no solid surface on any frame")
    bake.write_indices()
    return next(iter(bake.subfolders().values()))


@contextmanager
def _with_any_camera(scene: Scene) -> Iterator[None]:
    """Walking through a shot takes a camera, though these meshes do not depend on it."""
    if scene.camera:
        yield
        return
    lens = present(bpy.data.cameras.new("Bake"))
    scene.camera = camera = bpy.data.objects.new(lens.name, lens)
    try:
        yield
    finally:
        bpy.data.batch_remove([camera, lens])
