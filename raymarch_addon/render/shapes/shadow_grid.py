"""The coarser grid of pixels at which shadows and occlusion are found."""

from typing import NamedTuple

from ...core.rect import Rect
from ..gpu.device import Values

_LEAST_HALVED_HEIGHT = 400  # a smaller picture is quick anyway, and would show the grid


class ShadowGrid(NamedTuple):
    stride: int
    seed: float

    @staticmethod
    def for_picture(height: int, seed: float) -> "ShadowGrid":
        return ShadowGrid(2 if height >= _LEAST_HALVED_HEIGHT else 1, seed)

    def values(self) -> Values:
        """Those of shaders/shapes/shadow_grid.glsl."""
        place = int(max(self.seed, 0) * 2 % 1 * self.stride**2)  # twice round, since the seed also jitters the rays
        return {"u_shadow_stride": self.stride, "u_shadow_offset": divmod(place, self.stride), "u_seed": self.seed}

    def texels(self, pixels: Rect) -> Rect:
        return pixels.in_blocks(self.stride)
