"""Makes the objects that stand in for the shapes."""

from typing import Any

import bpy
import numpy as np

from ... import compat
from ...core.arrays import Array
from ...core.world.meshes import bits_of
from ...scene.attributes import set_values
from ...scene.surfaces.materials import Slots, SurfaceMaterials
from ...scene.surfaces.meshes import assign_materials, corner_normals, new_mesh, to_local
from .frames import MeshedPart, ShapeFrame
from .marks import link_attribute, temporary
from .parts import new_object

_STILL = 1e-5  # of a piece's size: vertices that move less are not worth keys


def mesh_of(piece: MeshedPart, library: SurfaceMaterials, *, is_flat: bool) -> tuple[Any, Slots]:
    matrix = np.reshape(piece.part.matrix, (4, 4))
    # Engines turn a mirrored object's faces back.
    surface = piece.surface.turned_over() if np.linalg.det(matrix) < 0 else piece.surface
    mesh = temporary(new_mesh(piece.part.name, surface, matrix))
    compat.set_corner_normals(mesh, corner_normals(surface, matrix))
    return mesh, (library.flat_slots if is_flat else library.slots)(surface, piece.materials)


def add_stand_in(piece: MeshedPart, frame: ShapeFrame, library: SurfaceMaterials, scene: Any) -> Any:
    mesh, slots = mesh_of(piece, library, is_flat=frame.is_flat)
    assign_materials(mesh, slots)
    for bit in bits_of(piece.links):
        set_values(mesh.attributes.new(link_attribute(bit), "FLOAT", "FACE"), piece.links & bit != 0)
    stand_in = temporary(new_object(piece.part, mesh, scene.collection))

    surface, matrix = piece.surface, np.reshape(piece.part.matrix, (4, 4))
    now = surface.positions + surface.origin
    size = float(np.abs(surface.positions).max())
    if any(np.abs(moved - now).max() > _STILL * size for moved in piece.motion.values()):
        _add_motion(stand_in, {time: to_local(matrix, moved) for time, moved in piece.motion.items()}, frame.frame)
    if piece.rest is not None:
        _stick_textures(stand_in, piece.rest)
    return stand_in


def _add_motion(stand_in: Any, positions: dict[float, Array], now: float) -> None:
    """A shape key for each other moment, driven by the frame. The engine then finds the motion as on any mesh."""
    stand_in.shape_key_add()
    frames = sorted([now, *positions])
    for index, frame in enumerate(frames):
        if frame != now:
            key = stand_in.shape_key_add(from_mix=False)
            key.points.foreach_set("co", positions[frame].ravel())
            # Its weight falls to zero at the neighbouring moments. A simple expression runs with scripts off.
            neighbours = frames[max(index - 1, 0) : index] + frames[index + 1 : index + 2]
            ramps = [f"(frame - {other!r}) / {frame - other!r}" for other in neighbours]
            key.driver_add("value").driver.expression = f"min({', '.join(ramps)}, 1)"


def fix_texture_space(mesh: Any) -> None:
    """To that of Blender's primitives."""
    mesh.use_auto_texspace, mesh.texspace_location, mesh.texspace_size = False, (0, 0, 0), (1, 1, 1)


def _stick_textures(stand_in: Any, rest: Array) -> None:
    """Generated coordinates come from a second mesh, whose vertices are in their shapes' own space."""
    source: Any = temporary(bpy.data.meshes.new("Texture Space"))
    source.vertices.add(len(rest))
    set_values(source.attributes["position"], rest)
    stand_in.data.texco_mesh = source
    for mesh in (source, stand_in.data):
        fix_texture_space(mesh)
    if not stand_in.data.shape_keys:  # Blender looks at the second mesh only if this one is deformed
        stand_in.shape_key_add()
        stand_in.shape_key_add(from_mix=False)


def add_failure_card(scene: Any) -> Any:
    """Fills the picture with magenta, Blender's colour for what is missing."""
    mesh: Any = temporary(bpy.data.meshes.new("Missing Shapes"))
    depth = -1.5 * getattr(scene.camera.data, "clip_start", 0.1)
    mesh.from_pydata([(-1e3, -1e3, depth), (1e3, -1e3, depth), (0, 1e3, depth)], [], [(0, 1, 2)])
    material = temporary(bpy.data.materials.new(mesh.name))
    material.diffuse_color = (1, 0, 1, 1)
    shader = next(node for node in compat.ensure_node_tree(material).nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Emission Color"].default_value, shader.inputs["Emission Strength"].default_value = (1, 0, 1, 1), 1
    mesh.materials.append(material)
    card = temporary(bpy.data.objects.new(mesh.name, mesh))
    card.parent, card.hide_viewport = scene.camera, True
    scene.collection.objects.link(card)
    return card
