"""Reads how Blender splits a mesh's faces into triangles."""

import numpy as np
from bpy.types import Mesh

from ..core.arrays import Array
from .attributes import attribute
from .values import column


class Triangulation:
    """Follows one mesh. Reading its triangles takes far longer than seeing that its faces are the same."""

    def __init__(self) -> None:
        self._faces: tuple[Array, ...] = ()
        self._triangles = np.zeros((0, 3), "i4")

    def read(self, mesh: Mesh) -> Array:
        """Returns the three vertices of each triangle."""
        corners = attribute(mesh, ".corner_vert")
        if len(corners) == 3 * len(mesh.polygons):
            return corners.reshape(-1, 3)
        faces = attribute(mesh, "position"), corners, column(mesh.polygons, "loop_start", "i4")
        if not self._faces or not all(map(np.array_equal, faces, self._faces)):
            self._faces, self._triangles = faces, corners.take(column(mesh.loop_triangles, "loops", "i4", 3))
        return self._triangles
