"""Asks the mesher for a surface that suits any camera, and for where its vertices are at rest and at other times."""

from collections.abc import Generator, Sequence

from ..core.arrays import Array
from ..core.meshing.mesher import Mesher
from ..core.meshing.motion import moved_positions, rest_positions
from ..core.meshing.solid import Solid
from ..core.meshing.surface import SurfaceMesh
from .gpu.context import main_shaders
from .shapes.samplers import sampling


def surface_of(solid: Solid, voxel_size: float, face_budget: int) -> Generator[float, None, SurfaceMesh | None]:
    """Returns even faces, or with a budget, faces that follow the curvature."""
    with sampling(main_shaders) as sampler_of:
        mesher = Mesher(solid, sampler_of, solid.operands["material"])
        return (yield from mesher.within_budget(face_budget) if face_budget else mesher.uniform(voxel_size))


def rest_and_moved(surface: SurfaceMesh, solid: Solid, others: Sequence[Solid]) -> tuple[Array, list[Array]]:
    """Returns the vertices in their shapes' own space, and in the world for each of the other solids."""
    with sampling(main_shaders) as sampler_of:
        moved = [moved_positions(surface, solid, other, sampler_of) for other in others]
        return rest_positions(surface, solid, sampler_of), moved
