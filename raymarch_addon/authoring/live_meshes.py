"""Adds live meshes, and chooses their shapes."""

from collections.abc import Iterable
from math import floor, log10
from operator import itemgetter

import bpy
import numpy as np
from bpy.types import Depsgraph, Mesh, Object, Scene

from ..core.problems import RaymarchError, raise_fatal
from ..scene.access import scene_of
from ..scene.live_meshes import members_of, shapes_among
from ..scene.properties.live_mesh import live_settings_of
from ..scene.properties.settings import role_of, settings_of
from ..scene.reader import ReadOptions, SceneReader
from ..scene.relations import ancestors

_VOXELS_ACROSS_A_SHAPE, _MOST_VOXELS_ACROSS = 16, 160
_VOXELS_ACROSS_A_MESH = 48  # or a character would lose its legs


def new_live_mesh(depsgraph: Depsgraph, selected: list[Object], *, with_joined: bool) -> Object:
    """Returns an unlinked object that will follow these shapes, groups and instancers, or all if there are none."""
    scene = scene_of(depsgraph)
    members = selected or shapes_among(scene.objects)
    if not members:
        raise RaymarchError(f"{scene.name} has no shapes")
    options = ReadOptions(is_solid_mode=True, waits=False, obeys_live_meshes=False)
    frame = SceneReader(follows_time=False).read(depsgraph, scene, options)
    raise_fatal(frame.problems)
    solid = frame.shapes.to_mesh() if frame.shapes else None
    if solid and selected:
        names = {item.name for item in selected}
        owners = {number for number, name in enumerate(frame.owners) if name in names}
        solid = solid.chosen(owners, with_joined=with_joined)
    if solid and selected and with_joined:
        joined = {frame.owners[owner] for owner in solid.owners}
        members = [_outermost(item) for item in scene.objects if item.name in joined or item in selected]

    mesh = bpy.data.meshes.new("Live Mesh")
    set_members(mesh, members)
    settings = live_settings_of(mesh)
    if solid:
        program = solid.program
        across = _VOXELS_ACROSS_A_MESH if program.sources.meshes else _VOXELS_ACROSS_A_SHAPE
        size = 2 * max(program.typical_size / across, program.half_size.max() / _MOST_VOXELS_ACROSS)
        settings.voxel_size = round(float(size), 1 - floor(log10(size)))
        settings.render_voxel_size = settings.voxel_size / 3
    settings.use_all, settings.is_live = not selected, True
    made = bpy.data.objects.new(mesh.name, mesh)
    made.modifiers.new("Live Mesh", "NODES")  # Alembic and USD write only the first frame of a mesh without a modifier
    return made


def _outermost(item: Object) -> Object:
    return [item, *(above for above in ancestors(item) if role_of(above) == "GROUP")][-1]


def largest_source(mesh: Mesh, scene: Scene) -> tuple[Object | None, float]:
    """Returns the live mesh's Mesh source that is largest in its own space, and half its longest side there."""
    members = set(scene.objects if live_settings_of(mesh).use_all else members_of(mesh))
    followed = (item for item in scene.objects if not members.isdisjoint([item, *ancestors(item)]))
    shapes = [settings_of(item).sdf for item in followed if role_of(item) == "SHAPE"]
    sources = [sdf.source for sdf in shapes if sdf.shape == "MESH" and sdf.source]
    radii = [(source, float(np.ptp(source.bound_box, axis=0).max()) / 2) for source in sources]
    return max(radii, key=itemgetter(1), default=(None, 0))


def set_members(mesh: Mesh, objects: Iterable[Object]) -> None:
    objects, members = list(dict.fromkeys(objects)), live_settings_of(mesh).members
    members.clear()
    for item in objects:
        members.add().shape = item
    mesh.update_tag()


def change_members(mesh: Mesh, objects: list[Object], all_shapes: list[Object], *, is_removal: bool) -> None:
    """Adds or removes members. `all_shapes` are those of the scene, for a mesh that has followed them all so far."""
    settings = live_settings_of(mesh)
    members = members_of(mesh) + (all_shapes if settings.use_all else [])
    if is_removal:
        members = [item for item in members if set(objects).isdisjoint([item, *ancestors(item)])]
    set_members(mesh, members if is_removal else members + objects)
    settings.use_all &= not is_removal
