"""Carries a surface's vertices along with the shapes, for motion blur and for textures that stick."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..arrays import Array, lengths
from ..shapes.program import ShapeProgram
from .mesher import ShapeSampler
from .solid import Solid
from .surface import SurfaceMesh

_CARRIERS = ("reflectivity", "roughness", "metallic")
_NEWTON_STEPS = 2
_STENCIL = 1e-3  # of a typical shape's size


def rest_positions(surface: SurfaceMesh, solid: Solid, sampler_of: Callable[[ShapeProgram], ShapeSampler]) -> Array:
    """Returns each vertex in the space of the shapes that it lies on."""
    return _skinned(surface, solid, np.linalg.pinv(solid.operands["matrix"]), sampler_of)


def moved_positions(
    surface: SurfaceMesh, solid: Solid, later: Solid, sampler_of: Callable[[ShapeProgram], ShapeSampler]
) -> Array:
    """Returns each vertex's world position at another moment. It follows its shapes, then drops onto their surface."""
    now, then = solid.operands, later.operands
    if len(now) != len(then) or (now["owner"] != then["owner"]).any():
        return surface.positions + surface.origin  # shapes have come or gone, and nothing says which is which
    points = _skinned(surface, solid, then["matrix"] @ np.linalg.pinv(now["matrix"]), sampler_of)
    points = points - later.program.origin
    width = _STENCIL * solid.program.typical_size
    own, other = sampler_of(solid.program), sampler_of(later.program)
    # Vertices keep their small distance from the surface, so that one which does not move stays exactly put.
    kept = own.distances(surface.positions)
    for _ in range(_NEWTON_STEPS):
        probed = other.gradients(points, width)
        slopes = np.maximum(lengths(probed[:, :3]), 0.5)
        points -= probed[:, :3] * ((probed[:, 3] - kept) / slopes**2)[:, None]
    return points + later.program.origin


def _skinned(
    surface: SurfaceMesh, solid: Solid, matrices: Array, sampler_of: Callable[[ShapeProgram], ShapeSampler]
) -> Array:
    """Transforms each vertex by its shapes' matrices, which ride through the blends in place of the materials."""
    matrices = matrices[solid.program.owners]
    linear = matrices[:, :3, :3]
    shifts = linear @ surface.origin + matrices[:, :3, 3]
    centre = shifts.mean(axis=0)  # taken out, since the tables have single precision
    columns = [*linear.transpose(2, 0, 1), shifts - centre]
    blended = []
    for first, second in (columns[:2], columns[2:]):
        table = solid.program.materials.copy()
        table["color"], table["has_point_colors"] = first, False
        for axis, name in enumerate(_CARRIERS):
            table[name] = second[:, axis]
        sampled = sampler_of(replace(solid.program, materials=table)).materials(surface.positions)
        blended += [sampled["color"], np.column_stack([sampled[name] for name in _CARRIERS])]
    return centre + blended[3] + sum(blended[axis] * surface.positions[:, axis, None] for axis in range(3))
