"""Closes the holes that a shape leaves in its neighbours, for the rays that it is hidden from.

Shapes that touch share one skin. Those rays miss the joint as well as the hidden shape. In its place they meet a
lining: the neighbours' own surface, which lies inside the skin.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array, lengths
from ...core.meshing.solid import Solid
from ...core.meshing.surface import SurfaceMesh
from ...render.gpu.device import Device
from ...render.meshing.sampler import Sampler
from ...scene.properties.shape import RAY_VISIBILITY
from .parts import Part

_JOINT_HEIGHT = 0.5  # pixels above the neighbour's own surface, at which the skin counts as the joint


class Opening(NamedTuple):
    """Describes touching shapes of which some kinds of ray see only a part."""

    rays: int  # a bit for each entry of `RAY_VISIBILITY`
    is_shown: Array  # for each operand
    shown: Solid
    hidden: Solid


def openings(solid: Solid, parts: list[Part], of_operands: Array, islands: list[Array]) -> Iterator[Opening]:
    """`islands` lists the rows of each set of operands that may touch."""
    rays_missing: dict[tuple[int, ...], int] = defaultdict(int)
    for bit, ray in enumerate(RAY_VISIBILITY):
        if missed := hidden_from(ray, parts):
            rays_missing[missed] |= 1 << bit
    for missed, rays in rays_missing.items():
        is_hidden, is_near = np.isin(of_operands, missed), np.zeros(len(of_operands), bool)
        for rows in islands:
            is_near[rows] |= is_hidden[rows].any()
        is_shown = is_near & ~is_hidden
        if (shown := solid.subset(is_shown)) and (hidden := solid.subset(is_hidden)):
            yield Opening(rays, solid.effective(is_shown), shown, hidden)


def hidden_from(ray: str, parts: list[Part]) -> tuple[int, ...]:
    return tuple(number for number, part in enumerate(parts) if (ray, False) in part.settings)


def seen_by(part: Part, rays: int, suffix: str) -> Part:
    """Returns a part like this one, which no other rays than these see."""
    off = {ray for bit, ray in enumerate(RAY_VISIBILITY) if not rays >> bit & 1}
    settings = tuple((name, False if name in off else value) for name, value in part.settings)
    return part._replace(name=f"{part.name} {suffix}", settings=settings)


def joint_faces(device: Device, opening: Opening, skin: SurfaceMesh, pixels: Array) -> Array:
    """Marks the faces of the shown shapes that are there only because of the hidden ones."""
    heights = _distances(device, opening.shown, skin, skin.positions)[skin.faces].min(axis=1)
    return opening.is_shown[skin.nodes] & (heights > _JOINT_HEIGHT * pixels)


def covered_faces(
    device: Device, opening: Opening, whole: Solid, lining: SurfaceMesh, pixels: Array
) -> tuple[Array, Array]:
    """Marks the faces that reach under the joint or into a hidden shape. Returns that, and an offset for each vertex.

    The offsets keep a face a pixel under the skin where it reaches farther than that. The two would flicker.
    """
    depths = -_distances(device, whole, lining, lining.positions)
    corners = lining.positions[lining.faces]
    centres = corners.mean(axis=1)
    radii = lengths(corners - centres[:, None]).max(axis=1)
    # A small shape can stand in the middle of a large face.
    is_covered = _distances(device, opening.hidden, lining, centres) < radii
    is_covered |= depths[lining.faces].max(axis=1) > _JOINT_HEIGHT / 2 * pixels
    wanted = np.zeros(len(depths), "f4")
    wanted[lining.faces] = pixels[:, None]
    return is_covered, -np.maximum(wanted - depths, 0)[:, None] * lining.normals[: len(depths)]


def _distances(device: Device, solid: Solid, surface: SurfaceMesh, points: Array) -> Array:
    return Sampler(device, solid.program).distances(points + (surface.origin - solid.program.origin))
