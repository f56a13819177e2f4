"""Asks the mesher for an even surface, and for where its vertices are at rest and at other times."""

from collections.abc import Generator, Sequence

from ..core.arrays import Array
from ..core.meshing.mesher import Mesher
from ..core.meshing.motion import moved_positions, rest_positions
from ..core.meshing.solid import Solid
from ..core.meshing.surface import SurfaceMesh
from .gpu.context import main_shaders
from .shapes.samplers import sampling


def even_surface(solid: Solid, voxel_size: float) -> Generator[float, None, SurfaceMesh | None]:
    with sampling(main_shaders) as sampler_of:
        return (yield from Mesher(solid, sampler_of, solid.operands["material"]).uniform(voxel_size))


def rest_and_moved(surface: SurfaceMesh, solid: Solid, others: Sequence[Solid]) -> tuple[Array, list[Array]]:
    """Returns the vertices in their shapes' own space, and in the world for each of the other solids."""
    with sampling(main_shaders) as sampler_of:
        moved = [moved_positions(surface, solid, other, sampler_of) for other in others]
        return rest_positions(surface, solid, sampler_of), moved
