"""Holds pictures of the sky, blurred for rough and diffuse surfaces."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from ..arrays import Array

BLUR_LEVELS = 4  # level n is for roughness n / 4, and at roughness 1 the blur is that of diffuse light
_BLURRED_ROWS = 24


def directions(rows: int) -> Array:
    """Returns the direction of each texel of an equirectangular picture, laid out as Blender lays them."""
    latitude, longitude = np.meshgrid(
        ((np.arange(rows) + 0.5) / rows - 0.5) * np.pi,
        (0.5 - (np.arange(2 * rows) + 0.5) / (2 * rows)) * 2 * np.pi,
        indexing="ij",
    )
    ring = np.cos(latitude)
    return np.stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)], axis=-1)


def resample_sky(picture: Array, rows: int) -> Array:
    """Returns the picture averaged down, or repeated up, to `rows` by twice as many columns."""
    for axis, size in enumerate((rows, 2 * rows)):
        starts = np.arange(size) * picture.shape[axis] // size
        counts = np.maximum(np.diff(starts, append=picture.shape[axis]), 1).astype("f4")
        picture = np.add.reduceat(picture, starts, axis) / counts.reshape(-1, *[1] * (2 - axis))
    return picture


@dataclass(frozen=True, eq=False)
class Sky:
    picture: Array  # rows of RGBA, from the bottom

    @cached_property
    def blurred(self) -> Array:
        if self.picture.shape[:2] == (1, 1):
            return np.tile(self.picture, (BLUR_LEVELS, 1, 1))
        towards = directions(_BLURRED_ROWS).reshape(-1, 3).astype("f4")
        colors = resample_sky(self.picture, _BLURRED_ROWS).reshape(-1, 4)
        solid_angle = np.hypot(towards[:, 0], towards[:, 1])
        cosines = np.clip(towards @ towards.T, 0, 1)
        levels = []
        for level in range(1, BLUR_LEVELS + 1):
            # The GGX lobe, seen head-on.
            weights = cosines * solid_angle / ((1 + cosines) / 2 * ((level / BLUR_LEVELS) ** 4 - 1) + 1) ** 2
            levels.append(weights @ colors / weights.sum(axis=1, keepdims=True))
        return np.concatenate(levels).reshape(-1, 2 * _BLURRED_ROWS, 4)

    def atlas(self) -> Array:
        """Returns the picture, with its blurred levels above it."""
        parts = self.picture, self.blurred
        width = max(part.shape[1] for part in parts)
        return np.concatenate([np.pad(part, ((0, 0), (0, width - part.shape[1]), (0, 0))) for part in parts])


WHITE_SKY = Sky(np.ones((1, 1, 4), "f4"))


@cache
def studio_sky() -> Sky:
    """Returns a dark floor, a bright horizon and two soft boxes, so that mirrors have something to show."""
    towards = directions(96)
    height = towards[..., 2:]
    above = np.clip(height * 12 + 0.5, 0, 1)
    color = (0.11 + 0.05 * height) * (1 - above) + above * (0.42 - 0.16 * height) * (0.94, 0.98, 1.06)
    for centre, brightness in (((-0.5, -0.55, 0.67), 1.1), ((0.75, 0.45, 0.48), 0.6)):
        color += brightness * np.clip((towards @ centre - 0.93) * 30, 0, 1)[..., None]
    return Sky(np.concatenate([color, np.ones_like(height)], axis=-1).astype("f4"))
