"""Holds the image of a pattern as a square of cover values, with its mipmaps."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from .looks import PATTERN_IMAGE_SHIFT

PATTERN_IMAGE_SIDE = 1 << PATTERN_IMAGE_SHIFT


@dataclass(frozen=True, eq=False)
class PatternImage:
    covers: Array
    aspect: float  # the image's height over its width

    @classmethod
    def of(cls, covers: Array) -> "PatternImage":
        return cls(_resampled(_resampled(covers).T).T.astype("f4"), covers.shape[0] / covers.shape[1])

    def mip_chain(self) -> Array:
        """Returns all its levels in one row, the finest first."""
        levels = [self.covers]
        while side := len(levels[-1]) // 2:
            levels.append(levels[-1].reshape(side, 2, side, 2).mean(axis=(1, 3)))
        return np.concatenate([level.ravel() for level in levels])


def _resampled(rows: Array) -> Array:
    """Resamples the rows: each new one is the mean of those that it spans, or the one that it lies in."""
    starts = np.arange(PATTERN_IMAGE_SIDE) * len(rows) // PATTERN_IMAGE_SIDE
    return np.add.reduceat(rows, starts) / np.maximum(np.diff(starts, append=len(rows)), 1)[:, None]
