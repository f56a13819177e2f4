"""Draws one sample of the layer. Every step is redone only when its inputs have changed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from gpu.types import GPUTexture

from ..core.frame import Frame
from ..core.rect import Rect
from ..core.sampling import Sample
from ..core.view import View
from ..core.world.meshes import Meshes
from .gpu.device import Device
from .gpu.shaders import Shaders
from .shapes.pixel_grid import PixelGrid
from .shapes.reflections import with_reflections
from .shapes.shadow_catcher import catch_shadows
from .shapes.solids import Solids, SolidsTracer
from .shapes.tracing import Rays, SurfaceHits
from .shapes.upsampling import enlarged_surface
from .shapes.volumes import draw_volume
from .sonar.painter import SonarPainter, Tiles
from .world.mesh_depth import Depth, MeshRasteriser
from .world.points import Visibility

CROP_OVERLAP = 16  # pixels round a tile or strip: filters and outlines look at neighbouring pixels


class ViewportQuality(NamedTuple):
    """The liberties that a viewport takes."""

    resolution: float = 1.0  # of the shapes
    ghost: float = 0.0  # the opacity of shapes behind meshes
    selected_ghost: float = 0.0
    depth_error: tuple[float, float] = (0, 0)  # given to our own depth, so that meshes win the same ties with either


@dataclass(frozen=True, eq=False)
class Layer:
    """Valid until the renderer draws again."""

    color: GPUTexture  # linear and premultiplied
    region: Rect  # it is empty outside
    visibility: Visibility
    solids: Solids | None
    tiles: Tiles | None
    paint_shapes: Callable[[GPUTexture], None]  # each blends its own part of `color` over a target
    paint_sonar: Callable[[GPUTexture], None]

    @property
    def surface(self) -> SurfaceHits | None:
        """That of the solid shapes, whether or not meshes hide them."""
        return self.visibility.surface


class Renderer:
    def __init__(self, shaders: Shaders) -> None:
        self.device = Device(shaders)
        self._rasteriser = MeshRasteriser(self.device)
        self._solids = SolidsTracer(self.device, self._rasteriser)
        self._sonar = SonarPainter(self.device, self._rasteriser)

    def draw(
        self,
        frame: Frame,
        view: View,
        load_meshes: Callable[[], Meshes],
        *,
        depth: Depth | None = None,
        sample: Sample = Sample(),
        preview: ViewportQuality = ViewportQuality(),
        full_height: int | None = None,
        crop: Rect | None = None,
    ) -> Layer:
        """`depth` saves our own pass over the meshes. `full_height` is that of a picture drawn in tiles.

        With `crop`, the layer holds only that part of the view and of `depth`.
        """
        device = self.device
        scale = (full_height or view.size[1]) / 1080
        crop = crop or view.rect
        corner = crop.x + sample.shift[0], crop.y + sample.shift[1]
        view = view.cropped(*corner, crop.width, crop.height)
        coarse = view.resized(_scaled(view.size, preview.resolution))
        depth = (
            self._shifted(depth, corner, view.size) if depth else self._mesh_depth(load_meshes(), view, sample, preview)
        )
        grid = PixelGrid.for_shadows(round(1080 * scale), sample.seed)
        # Meshes are at full resolution, so their grid is as much coarser as the shapes are.
        mesh_grid = grid._replace(stride=round(grid.stride / preview.resolution))
        rings = self._sonar.prepare(frame, frame.sonar, view, load_meshes) if frame.sonar else None
        solids = self._solids.draw(frame, frame.solid, coarse, grid, load_meshes) if frame.solid else None
        surface = enlarged_surface(device, solids.surface, view) if solids else None
        links = solids.materials if solids and frame.sonar and frame.sonar.has_links else None
        rays = device.cached("camera rays", view.key, lambda: Rays(view))
        visibility = Visibility(rays, depth, surface, preview.ghost == 1, links)

        shadows = volume = None
        if solids and solids.illumination and depth and frame.style.occludes:
            shadows = catch_shadows(device, solids.field, solids.illumination, visibility, mesh_grid)
        if frame.volume:
            volume = draw_volume(device, frame.volume, frame.style, visibility, coarse, sample.seed)

        def paint_rings(name: str, target: GPUTexture, visibility: Visibility) -> None:
            if rings:
                self._sonar.paint(name, target, visibility, rings, sample, scale=scale)

        def paint_mirrored_rings(target: GPUTexture, surface: SurfaceHits) -> None:
            paint_rings(
                f"bounce {len(surface.rays.bounces)}", target, Visibility(surface.rays, None, surface, links=links)
            )

        def paint_solids(target: GPUTexture) -> None:
            if not solids or not surface or frame.style.holds_out:
                device.clear(target)
                return
            color = solids.bounces[0].color
            if solids.mirrors:
                color = with_reflections(device, solids.bounces, solids.mirrors, target, paint_mirrored_rings)
            values = {
                **visibility.values(device),
                **mesh_grid.values(),
                "t_color": color,
                "u_color_scale": (coarse.size[0] / view.size[0], coarse.size[1] / view.size[1]),
                "t_shadows": shadows.texture if shadows else device.blank,
                "u_has_shadows": shadows is not None,
                "u_ghost": (preview.ghost, max(preview.ghost, preview.selected_ghost)),
            }
            region = None if shadows else surface.rays.region
            device.draw("combine", [target], values, region=region, clear=region is not None)

        def paint_sonar(target: GPUTexture) -> None:
            if rings:
                self._sonar.paint_view(
                    target, visibility, rings, sample, scale=scale, frame=frame, load_meshes=load_meshes
                )

        def paint_volume(target: GPUTexture) -> None:
            if volume:
                device.blend(volume.texture, target, "ALPHA_PREMULT")

        def paint_shapes(target: GPUTexture) -> None:
            paint_solids(target)
            paint_volume(target)

        def compose() -> Layer:
            color = device.target("layer", view.size)
            for paint in (paint_solids, paint_sonar, paint_volume):
                paint(color)
            tiles = self._sonar.tiles("view", visibility, rings) if rings else None
            region = frame.rect_in(view, has_meshes=bool(depth))
            return Layer(color, region, visibility, solids, tiles, paint_shapes, paint_sonar)

        key = frame.style.holds_out, solids, rings, visibility, shadows, volume, sample, preview
        return device.cached("layer", key, compose)

    def _mesh_depth(self, meshes: Meshes, view: View, sample: Sample, preview: ViewportQuality) -> Depth | None:
        def draw() -> Depth | None:
            depth = self._rasteriser.draw("depth", meshes, view, meshes.is_seen, sample=sample)
            return depth and Depth(depth.texture, preview.depth_error)

        return self.device.cached("depth", (meshes, view.key, sample, preview.depth_error), draw)

    def _shifted(self, depth: Depth, shift: tuple[float, float], size: tuple[int, int]) -> Depth:
        if not any(shift) and size == (depth.texture.width, depth.texture.height):
            return depth

        def draw() -> Depth:
            shifted = self.device.target("shifted depth", size, depth.texture.format)
            self.device.draw("shift_depth", [shifted], {"t_depth": depth.texture, "u_shift": shift})
            return Depth(shifted, depth.error)

        return self.device.cached("shifted depth", (depth, shift, size), draw)


def _scaled(size: tuple[int, int], factor: float) -> tuple[int, int]:
    return max(round(size[0] * factor), 1), max(round(size[1] * factor), 1)
