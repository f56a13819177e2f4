"""Finds the things that Geometry Nodes, particles, vertices and faces scatter, for those to answer a wave."""

from heapq import nlargest
from typing import NamedTuple

import numpy as np
from bpy.types import Collection, Depsgraph, Mesh, Object

from ...core.arrays import Array
from ...core.sonar.proxies import Surface
from ..access import original_of, present
from ..animation import can_move
from ..deformation import keeps_its_form
from ..relations import has_nodes, instancers_of
from ..tracking.changes import uid_of
from ..triangles import Triangulation
from ..values import column

MOST_ANSWERING = 64  # each echo is a ring, and a lawn has a million blades


class ScatteredThing(NamedTuple):
    scatterer: int
    surface: Surface
    matrix: Array


class Scatterers:
    """Serves one collection until the next edit. A thing belongs to it if its scatterer or its source does."""

    def __init__(self, collection: Collection, depsgraph: Depsgraph) -> None:
        members = original_of(collection).all_objects[:]
        candidates = [item for item in present(depsgraph.scene).objects if _scatters(item)]
        related = {*members, *instancers_of(members)} if any(item not in members for item in candidates) else members
        chosen = [item for item in candidates if item in related or item.particle_systems]
        self._members, self._scatterers = set(map(uid_of, members)), set(map(uid_of, chosen))
        self.can_change = any(can_move(item) or not keeps_its_form(item) for item in chosen)

    def things(self, depsgraph: Depsgraph) -> list[ScatteredThing]:
        """Returns the largest ones."""
        surfaces: dict[int, tuple[Surface, float]] = {}
        found = []
        for instance in depsgraph.object_instances if self._scatterers else ():
            if not instance.parent or (scatterer := uid_of(instance.parent)) not in self._scatterers:
                continue
            item, matrix = present(instance.object), instance.matrix_world
            is_own_surface = uid_of(item) == scatterer and matrix == instance.parent.matrix_world
            is_member = scatterer in self._members or uid_of(item) in self._members
            if is_member and not is_own_surface and isinstance(mesh := item.data, Mesh) and mesh.vertices:
                if mesh.as_pointer() not in surfaces:
                    positions = column(mesh.vertices, "co", "f4", 3)
                    surfaces[mesh.as_pointer()] = (
                        (positions, Triangulation().read(mesh)),
                        np.ptp(positions, axis=0).max(),
                    )
                surface, size = surfaces[mesh.as_pointer()]
                # Rounded, so that among things of one size the same ones win on every frame.
                found.append((float(f"{size * matrix.median_scale:.3g}"), scatterer, surface, matrix.copy()))
        largest = nlargest(MOST_ANSWERING, (own for own in found if own[0] > 0), key=lambda own: own[0])
        return [ScatteredThing(scatterer, surface, np.array(matrix)) for _, scatterer, surface, matrix in largest]


def _scatters(item: Object) -> bool:
    return has_nodes(item) or bool(item.particle_systems) or item.instance_type in {"VERTS", "FACES"}
