"""Reads the lines of the text or curve that an extrusion or a tube follows."""

from typing import Any

import numpy as np

from ...core.arrays import Array
from ...core.problems import RaymarchError
from ...core.shapes.curves import Curve
from ..values import column


def read_curve(source: Any, *, closed: bool, previous: Curve | None) -> Curve:
    """Gives `previous` back if the lines are the same, so that its lookup grid is built once."""
    if not source:
        raise RaymarchError("it needs a text or curve as its Source")
    mesh = source.to_mesh()
    try:
        segments = _segments(mesh, closed) if mesh else np.zeros(0)
    finally:
        source.to_mesh_clear()
    if not segments.size:
        needs = "has no closed outline" if closed else "needs a plain line, with no fill, bevel or extrusion"
        raise RaymarchError(f"its source, {source.name}, {needs}")
    return previous if previous and np.array_equal(previous.segments, segments) else Curve(segments)


def _segments(mesh: Any, closed: bool) -> Array:
    positions = column(mesh.vertices, "co", "f4", 3).astype(float)
    edges = column(mesh.edges, "vertices", "i4", 2)
    if not closed:
        return positions[edges[column(mesh.edges, "is_loose", "?")]]
    if mesh.polygons:
        # The rim of the faces that lie in the top plane, whatever extrusion or bevel the source has itself.
        starts, sizes = column(mesh.polygons, "loop_start", "i4"), column(mesh.polygons, "loop_total", "i4")
        heights = positions[column(mesh.loops, "vertex_index", "i4"), 2]
        on_top = np.repeat(np.minimum.reduceat(heights, starts) >= heights.max() - 1e-6, sizes)
        edges = edges[np.bincount(column(mesh.loops, "edge_index", "i4")[on_top], minlength=len(edges)) == 1]
    if (np.bincount(edges.ravel()) % 2).any():
        return np.zeros(0)
    return positions[edges] * (1, 1, 0)
