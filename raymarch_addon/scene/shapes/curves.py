"""Reads the lines of the text or curve that an extrusion, a tube or a revolve follows."""

import numpy as np
from bpy.types import Curve, Mesh, Object, Spline

from ...core.arrays import Array
from ...core.problems import RaymarchError
from ...core.sources.curves import CurveSource, profile_of, smooth_segments
from ..access import data_of
from ..attributes import attribute
from ..values import column


def read_outline(mesh: Mesh) -> CurveSource:
    edges = _rim(mesh) if mesh.edges else np.zeros(0, int)
    if not edges.size or (np.bincount(edges.ravel()) % 2).any():
        raise RaymarchError("has no closed outline")
    return CurveSource(_positions(mesh)[edges] * (1, 1, 0))


def read_profile(mesh: Mesh, source: Object) -> CurveSource:
    edges = np.concatenate([_lines(mesh), _rim(mesh)]) if mesh.polygons else _lines(mesh)
    is_curved = any(spline.type != "POLY" for spline in data_of(source, Curve).splines)
    segments = smooth_segments(_positions(mesh), edges) if is_curved else _positions(mesh)[edges]
    profile = profile_of(segments) if edges.size else None
    if not profile:
        raise RaymarchError("needs a line beside its axis, with no bevel")
    return profile


def read_path(mesh: Mesh, source: Object) -> CurveSource:
    edges = _lines(mesh)
    if not edges.size:
        raise RaymarchError("needs a plain line, with no fill, bevel or extrusion")
    radii = _radii(mesh, source, edges)
    return CurveSource(_positions(mesh)[edges], None if radii is None else np.abs(np.nan_to_num(radii))[edges])


def _positions(mesh: Mesh) -> Array:
    return column(mesh.vertices, "co", "f4", 3).astype(float)


def _lines(mesh: Mesh) -> Array:
    return column(mesh.edges, "vertices", "i4", 2)[column(mesh.edges, "is_loose", "?")]


def _rim(mesh: Mesh) -> Array:
    positions, edges = _positions(mesh), column(mesh.edges, "vertices", "i4", 2)
    if mesh.polygons:
        # The rim of the faces that lie in the top plane, whatever extrusion or bevel the source has itself.
        starts, sizes = column(mesh.polygons, "loop_start", "i4"), column(mesh.polygons, "loop_total", "i4")
        heights = positions[column(mesh.loops, "vertex_index", "i4"), 2]
        on_top = np.repeat(np.minimum.reduceat(heights, starts) >= heights.max() - 1e-6, sizes)
        edges = edges[np.bincount(column(mesh.loops, "edge_index", "i4")[on_top], minlength=len(edges)) == 1]
    return edges


def _radii(mesh: Mesh, source: Object, edges: Array) -> Array | None:
    """Returns the radius at each vertex, or None if all are 1, or if a modifier has changed which lines there are."""
    if "radius" in mesh.attributes and mesh.attributes["radius"].domain == "POINT":
        return attribute(mesh, "radius").astype(float)
    # Blender's mesh of a curve has no radii. Each spline is one run of linked vertices in it.
    splines = [
        spline for spline in data_of(source, Curve).splines if spline.point_count_u > 1 or len(spline.bezier_points) > 1
    ]
    is_last = np.ones(len(mesh.vertices), bool)
    is_last[edges.min(axis=1)[np.ptp(edges, axis=1) == 1]] = False
    counts = np.diff(np.flatnonzero(is_last), prepend=-1)
    if len(counts) != len(splines):
        return None
    radii = np.concatenate([_spline_radii(spline, count) for spline, count in zip(splines, counts, strict=True)])
    return None if np.allclose(radii, 1) else radii


def _spline_radii(spline: Spline, count: int) -> Array:
    points = spline.bezier_points if spline.type == "BEZIER" else spline.points
    radii, is_cyclic = column(points, "radius", "f4").astype(float), spline.use_cyclic_u
    shares = np.linspace(0, 1, count, endpoint=not is_cyclic)
    if spline.type == "NURBS":
        weights = _nurbs_basis(spline, shares) * column(points, "co", "f4", 4)[:, 3]
        return weights @ radii / np.maximum(weights.sum(axis=1), 1e-30)
    cuts = np.full(len(points) - 1 + is_cyclic, spline.resolution_u)
    if spline.type == "BEZIER":
        corners = list(spline.bezier_points)
        pairs = zip(corners, [*corners[1:], corners[0]], strict=True)
        is_straight = [start.handle_right_type == end.handle_left_type == "VECTOR" for start, end in pairs]
        cuts[is_straight[: len(cuts)]] = 1
    knots = np.append(0, np.cumsum(cuts)) / cuts.sum()
    return np.interp(shares, knots, np.append(radii, radii[: int(is_cyclic)]))


def _nurbs_basis(spline: Spline, shares: Array) -> Array:
    """Returns each control point's weight at these shares of the way, by Cox and de Boor's rule.

    Knots are taken as even.
    """
    points = len(spline.points)
    degree = min(spline.order_u, points) - 1
    spans = points if spline.use_cyclic_u else points - degree
    knots = np.arange(-degree, spans + degree + 1.0)
    if spline.use_endpoint_u and not spline.use_cyclic_u:
        knots = knots.clip(0, spans)
    places = np.minimum(shares * spans, spans - 1e-9)[:, None]
    basis = (knots[:-1] <= places) & (places < knots[1:])
    for level in range(1, degree + 1):
        rising = (places - knots[:-level]) / np.maximum(knots[level:] - knots[:-level], 1)
        basis = rising[:, :-1] * basis[:, :-1] + (1 - rising[:, 1:]) * basis[:, 1:]
    return basis @ np.eye(points)[np.arange(spans + degree) % points]
