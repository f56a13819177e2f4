"""Tells thin things, such as grass and hair, from those that block a wave outright."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from ..arrays import Array, lengths
from ..connectivity import components, position_hashes, triangle_areas
from .meshes import Geometry, Meshes, Triangles

_breadths: WeakKeyDictionary[Geometry, Array] = WeakKeyDictionary()
_parts: WeakKeyDictionary[Geometry, tuple[bytes, tuple[Geometry, Geometry]]] = WeakKeyDictionary()


def split_thin(meshes: Meshes, chosen: Array, size: float) -> tuple[Meshes, Array]:
    """Returns the chosen instances, and whether each is thin. A geometry that holds both kinds becomes two."""
    stretches = lengths(meshes.matrices[:, :3, :3].transpose(0, 2, 1)).max(axis=1)
    starts = np.searchsorted(meshes.which, np.arange(len(meshes.geometries) + 1))
    geometries: list[Geometry] = []
    sources, rows, thin = [], [np.zeros(0, int)], [np.zeros(0, bool)]
    for index, geometry in enumerate(meshes.geometries):
        own = np.arange(starts[index], starts[index + 1])
        if not (own := own[chosen[own]]).size:
            continue
        breadths = breadths_of(geometry) if size else np.zeros(1)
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
    """Returns its broad triangles, and its thin ones. They are kept, so that they are not uploaded again."""
    if geometry not in _parts or _parts[geometry][0] != is_thin.tobytes():
        corners = geometry.triangles.corners
        broad, thin = (replace(geometry, triangles=Triangles(corners[own])) for own in (~is_thin, is_thin))
        _parts[geometry] = is_thin.tobytes(), (broad, thin)
    return _parts[geometry][1]


def breadths_of(geometry: Geometry) -> Array:
    """Returns, for each triangle, the area of its connected piece over that piece's length."""
    if geometry not in _breadths:
        positions, triangles = geometry.positions, geometry.triangles.corners
        welded = np.unique(position_hashes(positions), return_inverse=True)[1][triangles]
        roots = components(len(positions), welded[:, :2].ravel(), welded[:, 1:].ravel())
        pieces = np.unique(roots[welded[:, 0]], return_inverse=True)[1]
        corners, areas = positions[triangles], triangle_areas(positions, triangles)
        order = np.argsort(pieces, kind="stable")
        firsts = np.searchsorted(pieces[order], np.arange(pieces.max(initial=-1) + 1))
        low = np.minimum.reduceat(corners.min(axis=1)[order], firsts)
        high = np.maximum.reduceat(corners.max(axis=1)[order], firsts)
        _breadths[geometry] = (np.bincount(pieces, areas) / np.maximum(lengths(high - low), 1e-30))[pieces]
    return _breadths[geometry]
