"""Turns strands and strokes into tubes of triangles."""

import numpy as np

from ..arrays import Array, frames_along, lengths, triangulated
from .meshes import Geometry, Triangles

_CURVED_STEPS = 4  # straight pieces between two control points


def spans_of(offsets: Array, is_cyclic: Array) -> tuple[Array, Array]:
    """Returns each span's curve, and four of its points: the one before the span, its two ends, and the one after."""
    sizes = np.diff(offsets)
    counts = np.maximum(sizes - 1 + is_cyclic, 0)
    curves = np.repeat(np.arange(len(sizes)), counts)
    steps = (np.arange(len(curves)) - np.repeat(np.cumsum(counts) - counts, counts))[:, None] + (-1, 0, 1, 2)
    size = sizes[curves, None]
    return curves, offsets[curves, None] + np.where(is_cyclic[curves, None], steps % size, np.clip(steps, 0, size - 1))


def bezier_paths(starts: Array, ends: Array, leaving: Array, arriving: Array) -> Array:
    """Returns points along each cubic span. Its two inner handles are given as offsets from its ends."""
    t = np.linspace(0, 1, _CURVED_STEPS + 1)[:, None]
    weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    return weights @ np.stack([starts, starts + leaving, ends + arriving, ends], axis=1)


def tubes(paths: Array, sides: int, *, with_normals: bool = False) -> Geometry:
    """Returns a tube round each path. `paths` has rows of equally many points, each a position and a radius."""
    tangents = np.gradient(paths[..., :3], axis=1)
    tangents /= np.maximum(lengths(tangents), 1e-30)[..., None]
    # One direction across each path, tilted to each tangent, so that the tube does not twist.
    across = frames_along(tangents[:, paths.shape[1] // 2])[:, None, :, 0]
    up = np.cross(tangents, across)
    up /= np.maximum(lengths(up), 1e-30)[..., None]
    angles = np.arange(sides)[:, None] * 2 * np.pi / sides
    around = np.cos(angles) * np.cross(up, tangents)[:, :, None] + np.sin(angles) * up[:, :, None]
    # Widened so that, averaged over all directions, the tube is as broad as a round one.
    positions = paths[:, :, None, :3] + around * paths[:, :, None, 3:] / np.sinc(1 / sides)
    ring = np.arange(positions.size // 3, dtype="i4").reshape(positions.shape[:3])
    beside = np.roll(ring, -1, axis=2)
    quads = np.stack([ring[:, :-1], beside[:, :-1], beside[:, 1:], ring[:, 1:]], axis=-1).reshape(-1, 4)
    normals = around.reshape(-1, 3).astype("f4") if with_normals else None
    return Geometry(positions.reshape(-1, 3).astype("f4"), Triangles(triangulated(quads)), normals=normals)
