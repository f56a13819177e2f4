"""Finds the point nearest to several planes: the quadratic error function of dual contouring."""

from collections.abc import Callable

import numpy as np

from ..arrays import Array

_DAMPING = 0.002  # how firmly the point stays at the origin, where the planes leave it free


def nearest_to_planes(normals: Array, heights: Array, mean: Callable[[Array], Array]) -> Array:
    """Returns the point nearest to each set of planes.

    Planes are `normal . p = height`, with the normals' components first. `mean` averages over each set.
    """
    x, y, z = normals
    p, q, r = (mean(component * heights) for component in normals)
    a, d, f = (mean(component * component).astype("f8") + _DAMPING for component in normals)
    b, c, e = (mean(product).astype("f8") for product in (x * y, x * z, y * z))
    # The symmetric system, solved by cofactors.
    xx, xy, xz = d * f - e * e, c * e - b * f, b * e - c * d
    yy, yz, zz = a * f - c * c, b * c - a * e, a * d - b * b
    solution = [xx * p + xy * q + xz * r, xy * p + yy * q + yz * r, xz * p + yz * q + zz * r]
    return (np.array(solution) / (a * xx + b * xy + c * xz)).astype("f4")
