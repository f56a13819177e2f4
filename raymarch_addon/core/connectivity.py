"""Finds which parts of a mesh hang together."""

import numpy as np

from .arrays import Array, lengths

_SCRAMBLE = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], "u8")


def position_hashes(positions: Array) -> Array:
    """Returns a hash of each position. Importers split vertices along seams, so only their places tell them apart."""
    hashes = np.zeros(len(positions), "u8")
    words = (positions.astype("f4", copy=False) + np.float32(0)).view("u4")  # adding makes a negative zero positive
    for bits, factor in zip(words.T, _SCRAMBLE, strict=True):
        hashes = (hashes ^ bits) * factor
        hashes ^= hashes >> np.uint64(29)
    return hashes


def components(count: int, first: Array, second: Array) -> Array:
    """Returns, for each item, the lowest one that a chain of these links joins it to (Shiloach and Vishkin)."""
    roots = np.arange(count)
    while (apart := first != second).any():
        first, second = first[apart], second[apart]
        roots[np.maximum(first, second)] = np.minimum(first, second)
        while ((above := roots[roots]) != roots).any():
            roots = above
        first, second = roots[first], roots[second]
    return roots


def triangle_areas(positions: Array, triangles: Array) -> Array:
    first, second, third = positions.astype(float).take(triangles.T, axis=0)
    return lengths(np.cross(second - first, third - first)) / 2
