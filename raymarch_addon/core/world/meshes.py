"""Describes the scene's ordinary surfaces, as far as depth is concerned."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, determinants
from .opacity import Opacity

# An instance's links have a bit for each linked collection, and then these.
MAX_LINKS = 21  # the bits are stored in a float32, along with a surface point's flags
UNDARKENED_BIT = 1 << MAX_LINKS
BARE_BIT = 2 << MAX_LINKS  # it has no material that could emit the rings
HOLDOUT_BIT = 4 << MAX_LINKS


@dataclass(frozen=True, eq=False)
class Triangles:
    """Holds a mesh's indices apart from its positions, so that a deforming mesh uploads them once."""

    corners: Array

    @classmethod
    def separate(cls, corner_count: int) -> "Triangles":
        """Returns triangles that share no vertex."""
        return cls(np.arange(corner_count, dtype="i4").reshape(-1, 3))


@dataclass(frozen=True, eq=False)
class Geometry:
    positions: Array
    triangles: Triangles
    attributes: tuple[Array, ...] = ()  # those that its material's opacity reads, each four numbers a vertex
    normals: Array | None = None  # for shading, at each vertex. None if the faces are flat, or if no look needs them

    @cached_property
    def bounding_sphere(self) -> tuple[Array, float]:
        low, high = (np.array([pick(self.positions[:, axis]) for axis in range(3)]) for pick in (np.min, np.max))
        return (low + high) / 2, float(np.linalg.norm(high - low)) / 2


@dataclass(frozen=True, eq=False)
class Meshes:
    """Holds instances, sorted by geometry."""

    geometries: tuple[Geometry, ...]
    opacities: tuple[Opacity | None, ...]  # of each geometry; None if it is opaque
    colors: Array  # of each geometry, for reflections
    which: Array  # each instance's index into `geometries`
    matrices: Array
    links: Array
    is_seen: Array  # by the camera
    casts_shadow: Array

    @property
    def has_bare(self) -> bool:
        return bool((self.links[self.is_seen] & BARE_BIT).any())

    def key_of(self, chosen: Array) -> tuple[object, ...]:
        """Returns a key that is equal for as long as the chosen instances look the same, whatever the others do."""
        marks = chosen.tobytes()
        if marks not in self._keys:
            used, counts = np.unique(self.which[chosen], return_counts=True)
            surfaces = [(self.geometries[index], self.opacities[index]) for index in used]
            self._keys[marks] = surfaces, counts.tobytes(), self.matrices[chosen].tobytes()
        return self._keys[marks]

    @cached_property
    def _keys(self) -> dict[bytes, tuple[object, ...]]:
        return {}

    @cached_property
    def handedness(self) -> Array:
        return np.where(determinants(self.matrices) < 0, -1, 1)

    @cached_property
    def bounding_spheres(self) -> tuple[Array, Array]:
        """Returns a centre and a radius round each instance."""
        centres = np.array([geometry.bounding_sphere[0] for geometry in self.geometries]).reshape(-1, 3)[self.which]
        radii = np.array([geometry.bounding_sphere[1] for geometry in self.geometries])[self.which]
        linear = self.matrices[:, :3, :3]
        stretch = np.sqrt(np.abs(linear.transpose(0, 2, 1) @ linear).sum(axis=2).max(axis=1))
        return np.einsum("nij,nj->ni", linear, centres) + self.matrices[:, :3, 3], radii * stretch
