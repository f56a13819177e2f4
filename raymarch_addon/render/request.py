"""Describes what a caller asks the renderer to draw, and the resolutions that follow from that."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..core.frame import Frame
from ..core.sampling import Sample
from ..core.view import View
from ..core.world.meshes import Meshes
from .shapes.pixel_grid import PixelGrid


class ViewportQuality(NamedTuple):
    """Holds the quality options that apply to the viewport only."""

    resolution: float = 1.0  # of the shapes
    ghost: float = 0.0  # the opacity of shapes behind meshes
    selected_ghost: float = 0.0
    depth_error: tuple[float, float] = (0, 0)  # given to our own depth, so that meshes win the same ties with either


@dataclass(frozen=True)
class DrawRequest:
    frame: Frame
    view: View  # already cropped, and shifted for the sample
    load_meshes: Callable[[], Meshes]
    sample: Sample
    preview: ViewportQuality
    picture_height: int  # of the whole picture, also when the view is one tile of it

    @property
    def line_scale(self) -> float:
        """Returns the factor for widths that are given in pixels at 1080 rows."""
        return self.picture_height / 1080

    @cached_property
    def coarse_view(self) -> View:
        """Returns the view at the resolution of the shapes."""
        width, height = (max(round(side * self.preview.resolution), 1) for side in self.view.size)
        return self.view.resized((width, height))

    @property
    def shadow_grid(self) -> PixelGrid:
        return PixelGrid.for_shadows(self.picture_height, self.sample.seed)

    @property
    def mesh_shadow_grid(self) -> PixelGrid:
        """Returns a grid as coarse as the shapes', but in the pixels of the meshes, which are at full resolution."""
        grid = self.shadow_grid
        return grid._replace(stride=round(grid.stride / self.preview.resolution))
