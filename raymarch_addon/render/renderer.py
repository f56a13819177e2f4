"""Draws one sample of the layer. Every step is redone only when its inputs have changed."""

from collections.abc import Callable
from dataclasses import replace

from ..core.frame import Frame
from ..core.rect import Rect
from ..core.sampling import Sample
from ..core.view import View
from ..core.world.meshes import Meshes
from .formulas.handover import casting_field, hand_over
from .gpu.device import Device
from .gpu.shaders import Shaders
from .gpu.stub_gaps import enum_item
from .layer import Layer, LayerPainter
from .request import DrawRequest, ViewportQuality
from .shapes.shadow_catcher import catch_shadows, catchers_of
from .shapes.solids import Solids, SolidsTracer
from .shapes.tracing import Rays
from .shapes.upsampling import enlarged_surface
from .shapes.volumes import draw_volume
from .sonar.painter import SonarPainter
from .world.mesh_depth import MeshDepth, MeshRasteriser
from .world.points import Visibility

__all__ = ["CROP_OVERLAP", "Layer", "Renderer", "ViewportQuality"]

CROP_OVERLAP = 16  # pixels round a tile or strip: filters and outlines look at neighbouring pixels


class Renderer:
    def __init__(self, shaders: Shaders, *, is_for_one_frame: bool = False) -> None:
        self.device = Device(shaders)
        self._rasteriser = MeshRasteriser(self.device)
        self._solids = SolidsTracer(self.device, self._rasteriser)
        self._sonar = SonarPainter(self.device, self._rasteriser, is_for_one_frame=is_for_one_frame)

    def draw(
        self,
        frame: Frame,
        view: View,
        load_meshes: Callable[[], Meshes],
        *,
        depth: MeshDepth | None = None,
        sample: Sample = Sample(),
        preview: ViewportQuality = ViewportQuality(),
        full_height: int | None = None,
        crop: Rect | None = None,
    ) -> Layer:
        """Draws one sample of the frame.

        Giving `depth` saves our own pass over the meshes. `full_height` is that of a picture drawn in tiles.
        With `crop`, the layer holds only that part of the view and of `depth`.
        """
        device = self.device
        picture_height = full_height or view.size[1]
        crop = crop or view.rect
        corner = crop.x + sample.shift[0], crop.y + sample.shift[1]
        view = view.cropped(*corner, crop.width, crop.height)
        if depth:
            depth = self._shifted_depth(depth, corner, view.size)
        else:
            depth = self._mesh_depth(frame, load_meshes(), view, sample, preview)
        request = DrawRequest(frame, view, load_meshes, sample, preview, picture_height)

        rings = self._sonar.prepare(frame, frame.sonar, view, load_meshes) if frame.sonar else None
        solids = catchers = None
        if frame.solid:
            catchers = catchers_of(device, depth, request.mesh_shadow_grid) if depth and frame.style.occludes else None
            solids = self._solids.draw(request, frame.solid, catchers)
        whole = self._visibility(request, depth, solids)
        visibility = hand_over(device, frame.split, whole, sample)
        shadows = volume = None
        if solids and solids.inputs.illumination and visibility.depth and frame.style.occludes:
            casters = casting_field(device, frame.split, solids.field)
            shadows = catch_shadows(device, solids, casters, visibility, request.mesh_shadow_grid)
        if frame.volume:
            volume = draw_volume(device, frame.volume, frame.style, visibility, request.coarse_view, sample.seed)

        painter = LayerPainter(device, self._sonar, request, visibility, solids, rings, shadows, volume)
        key = frame.style.holds_out, solids, rings, visibility, shadows, volume, sample, preview
        last = device.last("layer", Layer)
        # Clicks, outlines and passes see all the shapes, whoever draws them.
        return device.cached("layer", key, lambda: replace(painter.compose(last), visibility=whole))

    def _visibility(self, request: DrawRequest, depth: MeshDepth | None, solids: Solids | None) -> Visibility:
        view, sonar = request.view, request.frame.sonar
        surface = enlarged_surface(self.device, solids.surface, view) if solids else None
        links = solids.inputs.materials if solids and sonar and sonar.has_links else None
        rays = self.device.cached("camera rays", view.key, lambda: Rays(view))
        return Visibility(rays, depth, surface, request.preview.ghost == 1, links)

    def _mesh_depth(
        self, frame: Frame, meshes: Meshes, view: View, sample: Sample, preview: ViewportQuality
    ) -> MeshDepth | None:
        normals = frame.needs_normals

        def draw() -> MeshDepth | None:
            depth = self._rasteriser.draw("depth", meshes, view, meshes.is_seen, sample=sample, with_normals=normals)
            return depth and MeshDepth(depth.texture, preview.depth_error)

        return self.device.cached("depth", (meshes, view.key, sample, preview.depth_error, normals), draw)

    def _shifted_depth(self, depth: MeshDepth, shift: tuple[float, float], size: tuple[int, int]) -> MeshDepth:
        if not any(shift) and size == (depth.texture.width, depth.texture.height):
            return depth

        def draw() -> MeshDepth:
            shifted = self.device.target("shifted depth", size, enum_item(depth.texture.format))
            self.device.draw("shift_depth", [shifted], {"t_depth": depth.texture, "u_shift": shift})
            return MeshDepth(shifted, depth.error)

        return self.device.cached("shifted depth", (depth, shift, size), draw)
