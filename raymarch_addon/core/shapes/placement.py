"""Splits each shape's matrix into a size, which its function handles exactly, and a map into its space."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, lengths
from .catalog import ALL_SHAPES, PLANE, SPHERE, ScaleMode

SMALLEST_SCALE = 1e-9

_SCALE_MODE = np.array([shape.scale_mode for shape in ALL_SHAPES])
_EXTENT = np.array([shape.extent for shape in ALL_SHAPES], float)
_THICK = np.array([shape.thick for shape in ALL_SHAPES], float)
_SLACK = np.array([shape.slack for shape in ALL_SHAPES], float)
_IS_ROUND = (_SCALE_MODE == ScaleMode.UNIFORM) & _EXTENT.any(axis=1)  # it lies within the sphere of its largest extent


@dataclass(frozen=True)
class Placement:
    centre: Array
    size: Array
    to_local: Array
    distance_scale: Array  # keeps distances from overshooting under shear
    slack: Array  # true distances are at most this many times the computed ones
    reach: Array  # half the sides of the box round it
    radius: Array  # of the ball round it
    inner_radius: Array  # no point lies deeper inside it than this


def extents(operands: Array) -> Array:
    """Returns half the sides of each shape's box, in its own space."""
    shape = operands["shape"]
    return _EXTENT[shape] + _THICK[shape] * operands["thickness"][:, None] + operands["half_size"]


def place(operands: Array) -> Placement:
    shape = operands["shape"]
    # Component first: numpy is far faster along long rows than along many rows of three.
    linear = np.ascontiguousarray(operands["matrix"][:, :3, :3].transpose(1, 2, 0))
    scale = np.sqrt((linear * linear).sum(axis=0))
    vanished = scale.min(axis=0) < SMALLEST_SCALE
    linear[:, :, vanished] = np.eye(3)[:, :, None] * SMALLEST_SCALE
    scale[:, vanished] = SMALLEST_SCALE

    mode = _SCALE_MODE[shape]
    size = scale.copy()
    size[:2] = np.where(mode == ScaleMode.RADIAL, scale[:2].min(axis=0), size[:2])
    size = np.where(mode == ScaleMode.UNIFORM, scale.min(axis=0), size)
    unit = linear / scale
    to_local = (unit * (size / scale)).transpose(2, 1, 0)
    distance_scale = np.ones(len(operands))
    slack = (scale / size).max(axis=0)

    sheared = np.flatnonzero(np.abs((unit * unit[:, [1, 2, 0]]).sum(axis=0)).max(axis=0) > 1e-5)
    if sheared.size:
        left, singular, right = np.linalg.svd((linear / size).transpose(2, 0, 1)[sheared])
        singular = np.maximum(singular, SMALLEST_SCALE)
        to_local[sheared] = (right.transpose(0, 2, 1) / singular[:, None]) @ left.transpose(0, 2, 1)
        is_plane = shape[sheared] == PLANE
        distance_scale[sheared] = np.where(is_plane, 1 / lengths(to_local[sheared, 2]), singular[:, 2])
        slack[sheared] = singular[:, 0] / singular[:, 2]

    extent = extents(operands).T
    is_sphere = shape == SPHERE
    reach = np.where(is_sphere, np.sqrt((linear * linear).sum(axis=1)), (np.abs(linear) * extent).sum(axis=1))
    radius = np.sqrt(((scale * extent) ** 2).sum(axis=0))
    radius = np.where(_IS_ROUND[shape], scale.max(axis=0) * extent.max(axis=0), radius)
    radius[sheared] = lengths(reach.T[sheared])
    inner_radius = (size * extent).min(axis=0) * distance_scale
    centre = operands["matrix"][:, :3, 3]
    return Placement(centre, size.T, to_local, distance_scale, slack * _SLACK[shape], reach.T, radius, inner_radius)
