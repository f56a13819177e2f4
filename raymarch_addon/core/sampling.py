"""Chooses where the samples of a picture lie: within the pixel, on the lens, and in time."""

from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from .arrays import Array

# Cycles and EEVEE both filter with nearly a Gaussian of this deviation per pixel of filter size.
_DEVIATION = 0.28


class Sample(NamedTuple):
    shift: tuple[float, float] = (0.0, 0.0)  # from the pixel's centre
    seed: float = -1.0  # from 0 to 1; negative for no random scatter
    ring_filter: float = 0.0  # the width in pixels over which rings and patterns are averaged
    lens: tuple[float, float] = (0.5, 0.5)  # in the unit square
    moment: float = 0.5  # from the shutter's opening to its closing
    stratum: float = 0.0  # how far apart the picture's seeds are


def _strata(count: int, stride: float) -> Array:
    """Returns the midpoints of equal parts of 0 to 1, shuffled so that different strides pair up evenly."""
    return (np.argsort(np.argsort(np.arange(count) * stride % 1)) + 0.5) / count


@lru_cache(maxsize=4)
def samples(count: int, filter_size: float = 1.5) -> tuple[Sample, ...]:
    """Returns the samples of a picture.

    A single sample is the pixel's exact centre. Of several, the most central comes first.
    """
    if count == 1:
        return (Sample(),)
    normal = NormalDist(0, max(_DEVIATION * filter_size, 1e-6))
    x, y, seed, u, v, moment = (
        _strata(count, stride) for stride in (0, 0.618034, 0.414214, 0.754878, 0.56984, 0.302776)
    )
    ring_filter = filter_size / np.sqrt(count)
    spread = [
        Sample((normal.inv_cdf(x[i]), normal.inv_cdf(y[i])), seed[i], ring_filter, (u[i], v[i]), moment[i], 1 / count)
        for i in range(count)
    ]
    return tuple(sorted(spread, key=lambda sample: np.hypot(*sample.shift)))
