"""The scene's ordinary surfaces, as far as depth is concerned."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import Array, determinants


@dataclass(frozen=True, eq=False)
class Cutout:
    opacity: Array  # rows of an image's alpha, from the bottom


@dataclass(frozen=True, eq=False)
class Triangles:
    """Kept apart from the positions, so that a deforming mesh uploads them once."""

    corners: Array


@dataclass(frozen=True, eq=False)
class Geometry:
    positions: Array
    triangles: Triangles
    uvs: Array | None = None
    cutout: Cutout | None = None

    @cached_property
    def ball(self) -> tuple[Array, float]:
        low, high = (np.array([pick(self.positions[:, axis]) for axis in range(3)]) for pick in (np.min, np.max))
        return (low + high) / 2, float(np.linalg.norm(high - low)) / 2


@dataclass(frozen=True, eq=False)
class Meshes:
    """Instances, sorted by geometry."""

    geometries: tuple[Geometry, ...]
    which: Array  # each instance's index into `geometries`
    matrices: Array
    links: Array
    is_seen: Array  # by the camera
    casts_shadow: Array

    @cached_property
    def handedness(self) -> Array:
        return np.where(determinants(self.matrices) < 0, -1, 1)

    @cached_property
    def balls(self) -> tuple[Array, Array]:
        """A centre and a radius round each instance."""
        centres = np.array([geometry.ball[0] for geometry in self.geometries]).reshape(-1, 3)[self.which]
        radii = np.array([geometry.ball[1] for geometry in self.geometries])[self.which]
        linear = self.matrices[:, :3, :3]
        stretch = np.sqrt(np.abs(linear.transpose(0, 2, 1) @ linear).sum(axis=2).max(axis=1))
        return np.einsum("nij,nj->ni", linear, centres) + self.matrices[:, :3, 3], radii * stretch
