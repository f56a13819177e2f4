"""Defines the coarser grids of pixels at which shadows, occlusion and soft reflections are found."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gpu.types import GPUTexture

from ...core.rect import Rect
from ...core.view import View
from ..gpu.device import Spans, Values
from .tracing import Rays

# A smaller picture is quick anyway, and would show the grid.
_MIN_REFINED_HEIGHT = 200
_MIN_HALVED_HEIGHT = 400


class GridLevel(NamedTuple):
    target: GPUTexture
    values: Values
    region: Rect | None
    spans: Spans | None


class PixelGrid(NamedTuple):
    stride: int
    seed: float
    is_refined: bool = False  # from every other texel, so that only sharp edges take all the rays

    @staticmethod
    def for_shadows(height: int, seed: float) -> "PixelGrid":
        return PixelGrid(2 if height >= _MIN_HALVED_HEIGHT else 1, seed, height >= _MIN_REFINED_HEIGHT)

    @property
    def offset(self) -> tuple[int, int]:
        """Returns this sample's shift of the grid.

        It goes round more than once, since the seed also jitters the rays.
        """
        x, y = (int(max(self.seed, 0) * turns % 1 * self.stride) for turns in (2, 5))
        return x, y

    def values(self) -> Values:
        """Returns the uniforms of shaders/shapes/shading/pixel_grid.glsl."""
        return {"u_grid_stride": self.stride, "u_grid_offset": self.offset, "u_seed": self.seed}

    def texels(self, pixels: Rect) -> Rect:
        return pixels.in_blocks(self.stride)

    @property
    def strides(self) -> tuple[int, ...]:
        """Returns those of its levels, coarse to fine."""
        return (2 * self.stride, self.stride) if self.is_refined else (self.stride,)

    def sizes(self, view: View) -> list[tuple[int, int]]:
        return [view.rect.in_blocks(stride)[2:] for stride in self.strides]

    def levels(self, rays: Rays, targets: Sequence[GPUTexture], spans: Spans | None) -> Iterator[GridLevel]:
        """Yields the draws that fill it. The finer finds the coarser in `t_shadows`."""
        for level, (stride, target) in enumerate(zip(self.strides, targets, strict=True)):
            values = {**self.values(), "u_grid_stride": stride, "u_refines": level > 0, "u_recalls": False}
            if level:
                values["t_shadows"] = targets[0]
            region = rays.region and rays.region.in_blocks(stride).grown(stride // self.stride)
            yield GridLevel(target, values, region, spans and spans.in_blocks(stride))

    def view_of(self, view: View) -> View:
        """Returns the view whose rays are those of the grid's pixels."""
        columns, rows = self.texels(view.rect)[2:]
        x, y = (offset - (self.stride - 1) / 2 for offset in self.offset)
        return view.cropped(x, y, columns * self.stride, rows * self.stride).resized((columns, rows))
