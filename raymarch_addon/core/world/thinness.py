"""Tells thin things, such as grass and hair, from those that block a wave outright."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from ..arrays import Array, lengths
from .meshes import Geometry, Meshes, Triangles

_breadths: WeakKeyDictionary[Geometry, Array] = WeakKeyDictionary()
_parts: WeakKeyDictionary[Geometry, tuple[bytes, tuple[Geometry, Geometry]]] = WeakKeyDictionary()


def split_thin(meshes: Meshes, chosen: Array, size: float) -> tuple[Meshes, Array]:
    """The chosen instances, and whether each is thin. A geometry that holds both kinds becomes two."""
    stretches = lengths(meshes.matrices[:, :3, :3].transpose(0, 2, 1)).max(axis=1)
    starts = np.searchsorted(meshes.which, np.arange(len(meshes.geometries) + 1))
    geometries: list[Geometry] = []
    sources, rows, thin = [], [np.zeros(0, int)], [np.zeros(0, bool)]
    for index, geometry in enumerate(meshes.geometries):
        own = np.arange(starts[index], starts[index + 1])
        if not (own := own[chosen[own]]).size:
            continue
        breadths = _breadths_of(geometry) if size else np.zeros(1)
        is_thin = breadths * stretches[own].max() < size
        is_all_thin = breadths.max(initial=0) * stretches[own] < size
        is_mixed = is_thin.any() and not is_thin.all()
        for part, is_thin_part in zip(
            _split(geometry, is_thin) if is_mixed else [geometry], (False, True), strict=False
        ):
            geometries.append(part)
            sources.append(index)
            rows.append(own)
            thin.append(is_all_thin | is_thin_part)
    order = np.concatenate(rows)
    split = replace(
        meshes,
        geometries=tuple(geometries),
        opacities=tuple(meshes.opacities[index] for index in sources),
        colors=meshes.colors[sources],
        which=np.repeat(np.arange(len(geometries)), np.array([len(own) for own in rows[1:]], int)),
        **{name: getattr(meshes, name)[order] for name in ("matrices", "links", "is_seen", "casts_shadow")},
    )
    return split, np.concatenate(thin)


def _split(geometry: Geometry, is_thin: Array) -> tuple[Geometry, Geometry]:
    """Its broad triangles, and its thin ones. They are kept, so that they are not uploaded again."""
    if geometry not in _parts or _parts[geometry][0] != is_thin.tobytes():
        corners = geometry.triangles.corners
        broad, thin = (replace(geometry, triangles=Triangles(corners[own])) for own in (~is_thin, is_thin))
        _parts[geometry] = is_thin.tobytes(), (broad, thin)
    return _parts[geometry][1]


def _breadths_of(geometry: Geometry) -> Array:
    """For each triangle, the area of its connected piece over that piece's length."""
    if geometry not in _breadths:
        corners = geometry.positions[geometry.triangles.corners]
        pieces = _connected_pieces(_welded(geometry.positions)[geometry.triangles.corners])
        areas = lengths(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])) / 2
        order = np.argsort(pieces, kind="stable")
        firsts = np.searchsorted(pieces[order], np.arange(pieces.max(initial=-1) + 1))
        low = np.minimum.reduceat(corners.min(axis=1)[order], firsts)
        high = np.maximum.reduceat(corners.max(axis=1)[order], firsts)
        _breadths[geometry] = (np.bincount(pieces, areas) / np.maximum(lengths(high - low), 1e-30))[pieces]
    return _breadths[geometry]


def _welded(positions: Array) -> Array:
    """A number for each vertex, the same for those in one place. Imported meshes are split along their seams."""
    words = (positions + 0.0).astype("f4").view("u4").astype("u8")  # adding turns minus zero into zero
    mixers = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], "u8")
    return np.unique((words * mixers).sum(axis=1), return_inverse=True)[1]


def _connected_pieces(triangles: Array) -> Array:
    """Numbers them from 0, by hooking trees together and flattening those (Shiloach and Vishkin)."""
    roots = np.arange(triangles.max(initial=0) + 1)
    first, second = triangles[:, :2].ravel(), triangles[:, 1:].ravel()
    while first.size:
        roots[np.maximum(first, second)] = np.minimum(first, second)
        while not np.array_equal(flatter := roots[roots], roots):
            roots = flatter
        first, second = roots[first], roots[second]
        first, second = first[first != second], second[first != second]
    return np.unique(roots[triangles[:, 0]], return_inverse=True)[1]
