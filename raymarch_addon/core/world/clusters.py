"""Sorts a large mesh's triangles into compact clusters, so that a narrow view need draw only some of them."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .meshes import Geometry

_FEWEST_TRIANGLES = 64  # in a cluster
_MOST_CLUSTERS = 1024
_BITS = 10  # of each coordinate in a Morton code
_SPREAD_BITS = sum((np.arange(1 << _BITS) >> bit & 1) << 3 * bit for bit in range(_BITS))


class Clusters(NamedTuple):
    corners: Array  # of the triangles, cluster after cluster
    starts: Array  # each cluster's first triangle, and then the number of triangles
    boxes: Array  # each cluster's centre and its half sides

    @classmethod
    def of(cls, geometry: Geometry) -> "Clusters":
        positions, corners = np.nan_to_num(geometry.positions, posinf=0, neginf=0), geometry.triangles.corners
        corners = corners[np.argsort(_morton_codes(positions[corners[:, 0]]))]
        starts = np.arange(0, len(corners), max(-(-len(corners) // _MOST_CLUSTERS), _FEWEST_TRIANGLES))
        coordinates = [along[corners.ravel()] for along in positions.T]
        low, high = (
            np.column_stack([pick.reduceat(along, 3 * starts) for along in coordinates]).astype(float)
            for pick in (np.minimum, np.maximum)
        )
        return cls(corners, np.append(starts, len(corners)), np.hstack([high + low, high - low]) / 2)

    def runs_within(self, planes: Array) -> Array:
        """Returns the first triangle and the end of each run of clusters that reach the inner side of every plane."""
        normals = planes[:, :3]
        reaches = (np.hstack([normals, np.abs(normals)]) @ self.boxes.T >= -planes[:, 3:]).all(axis=0)
        return self.starts[np.diff(reaches, prepend=False, append=False)].reshape(-1, 2)


def _morton_codes(points: Array) -> Array:
    offsets = points - [along.min() for along in points.T]
    cells = (offsets * (((1 << _BITS) - 1) / max(offsets.max(), 1e-30))).astype(int)
    return np.take(_SPREAD_BITS, cells) @ np.array((1, 2, 4))
