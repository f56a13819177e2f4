"""Meshes a solid's islands for a camera, and keeps the mesh of each for as long as it only moves rigidly."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array, lengths
from ...core.meshing.footprint import PixelFootprint
from ...core.meshing.islands import Island, have_same_shapes
from ...core.meshing.solid import Solid
from ...core.meshing.surface import SurfaceMesh
from ...core.view import View
from ..gpu.device import Device
from .mesher import Mesher
from .sampler import Sampler
from .tables import Job, meshing_device, run_together


class IslandView(NamedTuple):
    """Holds all that decides an island's mesh."""

    island: Island
    labels: Array
    footprint: PixelFootprint
    color_step: float

    def meshing(self, device: Device) -> "Job[SurfaceMesh | None]":
        mesher = Mesher(device, self.island.solid, self.labels, self.footprint.least_pixel)
        return mesher.as_seen(self.footprint, self.color_step)

    def has_mesh_of(self, other: "IslandView") -> bool:
        own, others = self.island.solid.program, other.island.solid.program
        return (
            (self.footprint, self.color_step) == (other.footprint, other.color_step)
            and np.array_equal(self.labels, other.labels)
            and np.array_equal(own.owners, others.owners)
            and have_same_shapes(own, others)
        )


def view_of_island(
    island: Island, labels: Array, view: View, quality: float, color_step: float, *, is_panorama: bool
) -> IslandView:
    """Returns the island as a camera in the world sees it. `labels` are those of the whole solid's operands."""
    view, program = replace(view, camera=np.linalg.inv(island.matrix) @ view.camera), island.solid.program
    footprint = PixelFootprint.of_shapes(
        view, program, _clearance(island.solid, view.position), is_panorama=is_panorama
    )
    footprint = footprint._replace(pixel=(footprint.pixel[0] / quality, footprint.pixel[1] / quality))
    return IslandView(island, np.unique(labels[island.rows], return_inverse=True)[1], footprint, color_step)


class IslandMeshes:
    def __init__(self) -> None:
        self._kept: list[tuple[IslandView, SurfaceMesh | None]] = []

    def surface_of(self, device: Device, views: Sequence[IslandView]) -> Generator[float, None, SurfaceMesh | None]:
        """Returns one mesh of these islands in the world, and yields its progress."""
        found = [next((kept for kept in self._kept if view.has_mesh_of(kept[0])), None) for view in views]
        changed = [view for view, kept in zip(views, found, strict=True) if not kept]
        jobs = [view.meshing(device) for view in changed]
        fresh = zip(changed, (yield from run_together(device, jobs)), strict=True)
        self._kept = [kept or next(fresh) for kept in found]
        surfaces = [
            replace(surface.placed(view.island.matrix), nodes=view.island.rows.take(surface.nodes))
            for view, (_, surface) in zip(views, self._kept, strict=True)
            if surface
        ]
        return SurfaceMesh.joined(surfaces) if surfaces else None


def _clearance(solid: Solid, eye: Array) -> float:
    """Returns a lower bound on the distance to the surface. From well outside the shapes' bounds, those serve."""
    program, bounds = solid.program, solid.bounds
    beyond_boxes = lengths(np.maximum(np.maximum(bounds.low - eye, eye - bounds.high), 0))
    beyond = np.maximum(beyond_boxes, lengths(bounds.centre - eye) - bounds.outer_radius) - bounds.swell / 4
    nearest = float(beyond[solid.tops].min())
    if nearest > program.radius / 4 and not program.is_endless:
        return nearest
    with meshing_device() as device:
        return abs(float(Sampler(device, program, prune=False).distances((eye - program.origin)[None])[0]))
