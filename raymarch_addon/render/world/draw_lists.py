"""Finds the instances that each of some views can see, and tells the vertex stage where they stand."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array, lengths
from ...core.view import View
from ...core.world.meshes import Meshes
from ..gpu.constants import INSTANCE
from ..gpu.device import Device, Values

# Multiplying by a prime shuffles evenly spread seeds, and leaves one half as it is.
_STRIDES = np.array([1, 131, 149, 151, 137, 139, 157, 191])


class InstanceRun(NamedTuple):
    """Holds a view's instances of one geometry."""

    geometry: int
    first: int  # in the table of instances
    length: int
    row: int  # of the first one in the meshes


class DrawList(NamedTuple):
    """Holds what one view draws."""

    values: Values  # for shaders/world/instances.glsl and mesh_depth.glsl
    runs: list[InstanceRun]
    planes: Array  # of its frustum, facing inwards


def draw_lists_of(
    device: Device, meshes: Meshes, views: Sequence[View], chosen: Array, seed: float = -1
) -> list[DrawList]:
    """Returns one for each view. They share one table, so a cube's six faces cost little more than one."""
    cameras = np.array([view.camera for view in views])
    to_views = np.linalg.inv(cameras)
    clip = np.array([view.projection for view in views]) @ to_views
    planes = np.concatenate([clip[:, 3:] + clip[:, :3], clip[:, 3:] - clip[:, :3]], axis=1)
    centres, radii = meshes.bounding_spheres
    heights = planes[..., :3] @ centres.T + planes[..., 3:]
    seers, rows = np.nonzero((heights >= -lengths(planes[..., :3])[..., None] * radii).all(axis=1) & chosen)

    matrices, instances = meshes.matrices[rows, :3], INSTANCE.zeros(len(rows))
    for index, axis in enumerate("xyz"):
        instances[f"axis_{axis}"] = matrices[..., index]
    instances["origin"] = matrices[..., 3] - cameras[seers, :3, 3]
    instances["links"] = meshes.links[rows]
    instances["handedness"] = meshes.handedness[rows] * np.sign(np.linalg.det(cameras))[seers]
    instances["least_opacity"] = _least_opacities(rows, seed)
    table = device.upload_table(instances) if rows.size else device.blank

    runs: list[list[InstanceRun]] = [[] for _ in views]
    which = meshes.which[rows]
    _, firsts, counts = np.unique(seers * len(meshes.geometries) + which, return_index=True, return_counts=True)
    for seer, *run in np.column_stack([seers[firsts], which[firsts], firsts, counts, rows[firsts]]).tolist():
        runs[seer].append(InstanceRun(*run))
    return [
        DrawList({"t_instances": table, "u_to_view": to_view[:3, :3], **_view_values(view)}, own_runs, own_planes)
        for view, to_view, own_runs, own_planes in zip(views, to_views, runs, planes, strict=True)
    ]


def _view_values(view: View) -> Values:
    near, far = view.clip
    steepness = 1 / near if view.is_perspective else 1 / (far - near)
    return {
        "u_from_view": view.camera[:3, :3],
        "u_camera_position": view.position,
        "u_is_perspective": view.is_perspective,
        "u_projection": view.projection,
        "u_depth_scale": (near, steepness, np.log2(1 + (far - near) * steepness) * 1.001),
    }


def _least_opacities(rows: Array, seed: float) -> Array:
    """Returns an opacity threshold for each instance's front and back. They differ, so that stacked panes hide more."""
    layers = 2 * rows[:, None] + (0, 1)
    return _STRIDES[layers % len(_STRIDES)] * (seed if seed >= 0 else 0.5) % 1
