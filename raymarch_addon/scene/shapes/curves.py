"""Reads the lines of the text or curve that an extrusion, a tube or a revolve follows."""

from typing import Any

import numpy as np

from ...core.arrays import Array
from ...core.problems import RaymarchError
from ...core.sources.curves import Curve, profile_of
from ..values import column
from ..world.pieces import attribute


def read_outline(mesh: Any) -> Curve:
    edges = _rim(mesh) if mesh.edges else np.zeros(0, int)
    if not edges.size or (np.bincount(edges.ravel()) % 2).any():
        raise RaymarchError("has no closed outline")
    return Curve(_positions(mesh)[edges] * (1, 1, 0))


def read_profile(mesh: Any) -> Curve:
    edges = np.concatenate([_lines(mesh), _rim(mesh)]) if mesh.polygons else _lines(mesh)
    profile = profile_of(_positions(mesh)[edges]) if edges.size else None
    if not profile:
        raise RaymarchError("needs a line beside its axis, with no bevel")
    return profile


def read_path(mesh: Any, source: Any) -> Curve:
    edges = _lines(mesh)
    if not edges.size:
        raise RaymarchError("needs a plain line, with no fill, bevel or extrusion")
    radii = _radii(mesh, source)
    return Curve(_positions(mesh)[edges], None if radii is None else np.abs(np.nan_to_num(radii))[edges])


def _positions(mesh: Any) -> Array:
    return column(mesh.vertices, "co", "f4", 3).astype(float)


def _lines(mesh: Any) -> Array:
    return column(mesh.edges, "vertices", "i4", 2)[column(mesh.edges, "is_loose", "?")]


def _rim(mesh: Any) -> Array:
    positions, edges = _positions(mesh), column(mesh.edges, "vertices", "i4", 2)
    if mesh.polygons:
        # The rim of the faces that lie in the top plane, whatever extrusion or bevel the source has itself.
        starts, sizes = column(mesh.polygons, "loop_start", "i4"), column(mesh.polygons, "loop_total", "i4")
        heights = positions[column(mesh.loops, "vertex_index", "i4"), 2]
        on_top = np.repeat(np.minimum.reduceat(heights, starts) >= heights.max() - 1e-6, sizes)
        edges = edges[np.bincount(column(mesh.loops, "edge_index", "i4")[on_top], minlength=len(edges)) == 1]
    return edges


def _radii(mesh: Any, source: Any) -> Array | None:
    """At each vertex. None where they are all 1, or where a modifier has changed the number of vertices."""
    if "radius" in mesh.attributes and mesh.attributes["radius"].domain == "POINT":
        return attribute(mesh, "radius").astype(float)
    radii = np.concatenate([np.zeros(0), *map(_spline_radii, getattr(source.data, "splines", ()))])
    return radii if len(radii) == len(mesh.vertices) and (radii != 1).any() else None


def _spline_radii(spline: Any) -> Array:
    """Blender's mesh of a curve has no radii, so they are spread here over as many vertices as it makes."""
    points = spline.bezier_points if spline.type == "BEZIER" else spline.points
    radii = column(points, "radius", "f4").astype(float)
    if len(points) < 2:
        return radii[:0]
    is_cyclic = spline.use_cyclic_u
    cuts = np.full(len(points) - 1 + is_cyclic, 1 if spline.type == "POLY" else spline.resolution_u)
    if spline.type == "BEZIER":
        pairs = zip(points, [*points[1:], points[0]], strict=True)
        is_straight = [start.handle_right_type == end.handle_left_type == "VECTOR" for start, end in pairs]
        cuts[is_straight[: len(cuts)]] = 1
    knots = np.append(0, np.cumsum(cuts))
    count = knots[-1] + (spline.type != "NURBS" and not is_cyclic)
    places = np.arange(count) if is_cyclic else np.linspace(0, knots[-1], count)
    return np.interp(places, knots, np.append(radii, radii[: int(is_cyclic)]))
