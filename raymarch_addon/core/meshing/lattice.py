"""Lays the octree's lattice over a box. It is fixed in the solid's space, so what does not move keeps its faces."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array

ROOT_SIDE = 1 << 23  # of the eight largest cells, in steps of the lattice; a float holds twice this exactly
# Keeps lattice points off the round numbers where flat faces tend to lie.
_OFFSET = np.array((np.sqrt(2) - 1, 1 / np.pi, np.euler_gamma))


class OctreeLattice(NamedTuple):
    """Maps a place, in whole steps from the root's low corner, to the point `(place - zero) * step + shift`."""

    zero: Array
    step: float
    shift: Array

    @staticmethod
    def over(origin: Array, low: Array, high: Array, unit: float) -> "OctreeLattice":
        """Returns a lattice whose cells' sides are `unit` times a power of two. Points are relative to `origin`."""
        side = unit * 2.0 ** np.ceil(np.log2((high - low).max() / unit))
        anchor = _OFFSET * unit - origin
        corner = anchor + np.floor((low - anchor) / side) * side
        step = side / ROOT_SIDE
        zero = np.round(-corner / step).clip(0, 2 * ROOT_SIDE)
        return OctreeLattice(zero, float(step), corner + zero * step)

    def points(self, places: Array) -> Array:
        return (places - self.zero) * self.step + self.shift
