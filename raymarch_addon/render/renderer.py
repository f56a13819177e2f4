"""Draws one sample of the layer. Every step is redone only when its inputs have changed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from gpu.types import GPUTexture

from ..core.frame import Frame, Style
from ..core.meshes import Meshes
from ..core.program import Program
from ..core.sampling import Sample
from ..core.view import View
from .device import Device
from .field import Pruner
from .mesh_depth import Depth, MeshRasteriser
from .shaders import Shaders
from .shading import shade
from .solids import Solids, SolidsTracer, upload_materials
from .sonar import Rings, SonarPainter, Tiles
from .tracing import Picture, Rays, Surface, camera_rays


class Preview(NamedTuple):
    """The liberties that a viewport takes."""

    resolution: float = 1.0  # of the shapes
    ghost: float = 0.0  # the opacity of shapes behind meshes
    selected_ghost: float = 0.0


@dataclass(frozen=True, eq=False)
class Layer:
    """Valid until the renderer draws again."""

    color: GPUTexture  # linear and premultiplied
    points: Picture
    surface: Surface | None  # of the solid shapes, whether or not meshes hide them
    tiles: Tiles | None
    paint_shapes: Callable[[GPUTexture], None]  # each blends its own part of `color` over a target
    paint_sonar: Callable[[GPUTexture], None]


class Renderer:
    def __init__(self, shaders: Shaders) -> None:
        self.device = Device(shaders)
        self._rasteriser = MeshRasteriser(self.device)
        self._solids = SolidsTracer(self.device, self._rasteriser)
        self._sonar = SonarPainter(self.device, self._rasteriser)
        self._volume_pruner = Pruner(self.device, "volume")

    def draw(
        self,
        frame: Frame,
        view: View,
        load_meshes: Callable[[], Meshes],
        *,
        depth: Depth | None = None,
        sample: Sample = Sample(),
        preview: Preview = Preview(),
        full_height: int | None = None,
    ) -> Layer:
        """`depth` saves our own pass over the meshes. `full_height` is that of a picture drawn in tiles."""
        device = self.device
        scale = (full_height or view.size[1]) / 1080
        view = view.cropped(*sample.shift, *view.size)
        coarse = view.resized(_scaled(view.size, preview.resolution))
        depth = self._shifted(depth, sample.shift) if depth else self._mesh_depth(load_meshes(), view)
        rings = self._sonar.prepare(frame, frame.sonar, view, load_meshes) if frame.sonar else None
        solids = self._solids.draw(frame, frame.solid, coarse, sample.seed, load_meshes) if frame.solid else None
        surface = self._enlarged_surface(solids.surface, view) if solids else None
        rays = device.cached("camera rays", view.key, lambda: camera_rays(device, view))
        links = solids.materials if solids and frame.sonar and frame.sonar.has_links else None
        points = self._points("view", rays, depth, surface, links, see_through=preview.ghost == 1)
        shadows = self._shadows(solids, frame.style, points, coarse, depth, sample.seed) if solids else None
        volume = self._volume(frame.volume, frame.style, points, coarse, sample.seed) if frame.volume else None

        def paint_solids(target: GPUTexture) -> None:
            if not solids or not surface:
                return
            color = self._reflected(solids, rings, links, sample.ring_filter, scale)
            values = {
                **surface.values,
                "t_points": points.texture,
                "t_color": self._enlarged("color", color, solids.surface.hits, view.size),
                "t_shadows": shadows.texture if shadows else device.blank,
                "u_ghost": (preview.ghost, max(preview.ghost, preview.selected_ghost)),
            }
            device.draw("combine", [target], values, region=None if shadows else surface.rays.region)

        def paint_sonar(target: GPUTexture) -> None:
            if rings:
                self._sonar.paint("view", target, points, rings, sample.ring_filter, bounce=0, scale=scale)

        def paint_volume(target: GPUTexture) -> None:
            if volume:
                device.draw("copy", [target], {"t_source": volume.texture, "u_weight": 1}, blend="ALPHA_PREMULT")

        def paint_shapes(target: GPUTexture) -> None:
            paint_solids(target)
            paint_volume(target)

        def compose() -> Layer:
            color = device.target("layer", view.size)
            device.clear(color)
            for paint in (paint_solids, paint_sonar, paint_volume):
                paint(color)
            return Layer(
                color,
                points,
                surface,
                self._sonar.tiles("view", points, rings) if rings else None,
                paint_shapes,
                paint_sonar,
            )

        key = solids, rings, points, shadows, volume, sample.ring_filter, preview
        return device.cached("layer", key, compose)

    def _mesh_depth(self, meshes: Meshes, view: View) -> Depth:
        return self.device.cached(
            "depth", (meshes, view.key), lambda: self._rasteriser.draw("depth", meshes, view, meshes.is_seen)
        )

    def _shifted(self, depth: Depth, shift: tuple[float, float]) -> Depth:
        if not any(shift):
            return depth
        shifted = self.device.target("depth", (depth.texture.width, depth.texture.height), "RG32F")

        def draw() -> Depth:
            self.device.draw("shift_depth", [shifted], {"t_depth": depth.texture, "u_shift": shift})
            return Depth(shifted)

        return self.device.cached("depth", (depth, shift), draw)

    def _points(
        self,
        name: str,
        rays: Rays,
        depth: Depth | None,
        surface: Surface | None,
        links: Picture | None,
        *,
        see_through: bool = False,
    ) -> Picture:
        device = self.device

        def draw() -> Picture:
            target = device.target(f"{name} points", rays.view.size, "RGBA32F")
            has_meshes = depth is not None and depth.texture is not device.no_depth
            region = surface.rays.region if surface and not has_meshes else None
            values = {
                **rays.values,
                "t_depth": depth.texture if depth else device.no_depth,
                "t_hits": surface.hits if surface else device.blank,
                "t_normals": surface.normals if surface else device.blank,
                "t_materials": links.texture if links else device.blank,
                "u_has_links": links is not None,
                "u_see_through": see_through,
            }
            device.draw("points", [target], values, region=region, clear=region is not None)
            return Picture(target)

        return device.cached(f"{name} points", (rays, depth, surface, links, see_through), draw)

    def _reflected(
        self, solids: Solids, rings: Rings | None, links: Picture | None, ring_filter: float, scale: float
    ) -> GPUTexture:
        """Folds the bounces together from the deepest up, each with the rings that fall on it."""
        device = self.device

        def fold() -> GPUTexture:
            deeper = device.blank
            for bounce, (surface, shaded) in reversed(list(enumerate(solids.bounces))):
                target = device.target(f"reflection {bounce % 2}", surface.rays.view.size)
                values = {"t_color": shaded.color, "t_mirror": shaded.mirror, "t_assumed": shaded.assumed}
                device.draw(
                    "reflect", [target], {**values, "t_reflected": deeper}, region=surface.rays.region, clear=True
                )
                if rings and bounce:
                    name = f"bounce {bounce}"
                    points = self._points(name, surface.rays, None, surface, links)
                    self._sonar.paint(name, target, points, rings, ring_filter, bounce=bounce, scale=scale)
                deeper = target
            return deeper

        if len(solids.bounces) == 1:
            return solids.bounces[0][1].color
        return device.cached("reflections", (solids, rings, ring_filter), fold)

    def _shadows(
        self, solids: Solids, style: Style, points: Picture, view: View, depth: Depth, seed: float
    ) -> Picture | None:
        """The darkness that the shapes cast on meshes."""
        device = self.device
        occludes = solids.illumination and (style.shadows or style.ambient_occlusion)
        if not occludes or depth.texture is device.no_depth:
            return None

        def draw() -> Picture:
            size = points.texture.width, points.texture.height
            rays = camera_rays(device, view)
            hits, normals = (device.target(f"mesh {part}", view.size, "RGBA32F") for part in ("hits", "normals"))
            values = {**rays.values, "t_points": points.texture, "u_stride": np.divide(size, view.size)}
            device.draw("mesh_surface", [hits, normals], values)
            surface = Surface(rays, hits, normals, device.blank, device.blank)
            shaded = shade(device, "mesh", surface, solids.field, style, solids.illumination, seed, catching=True)
            return Picture(self._enlarged("shadows", shaded.color, hits, size))

        return device.cached("shadows", (points, solids.illumination, solids.field, seed), draw)

    def _volume(self, program: Program, style: Style, points: Picture, view: View, seed: float) -> Picture:
        device = self.device
        step = 2 * program.typical_size / style.volume_steps
        field = self._volume_pruner.field(program, reach=step, prune=style.tracing.prune)
        materials = upload_materials(device, "volume", program)

        def draw() -> Picture:
            size = points.texture.width, points.texture.height
            target = device.target("volume", view.size)
            values = {
                **field.values(view),
                **camera_rays(device, view).values,
                "t_materials": materials.texture,
                "t_points": points.texture,
                "u_span": view.clip,
                "u_stride": np.divide(size, view.size),
                "u_step": step,
                "u_seed": seed,
            }
            device.draw("volume", [target], values, region=field.region(view), clear=True)
            everywhere = device.upload(np.ones((1, 1, 4)))
            return Picture(self._enlarged("volume", target, everywhere, size))

        return device.cached("volume", (field, materials, points, view.key, seed), draw)

    def _enlarged_surface(self, surface: Surface, view: View) -> Surface:
        if surface.rays.view.size == view.size:
            return surface

        def enlarge() -> Surface:
            hits = self._enlarged("hits", surface.hits, surface.hits, view.size, least_cover=0.5)
            normals = self._enlarged("normals", surface.normals, surface.hits, view.size, nearest=True)
            finishes = self._enlarged("finishes", surface.finishes, surface.hits, view.size)
            return Surface(camera_rays(self.device, view), hits, normals, self.device.blank, finishes)

        return self.device.cached("enlarged surface", (surface, view.key), enlarge)

    def _enlarged(
        self,
        name: str,
        source: GPUTexture,
        hits: GPUTexture,
        size: tuple[int, int],
        *,
        nearest: bool = False,
        least_cover: float = 0.0,
    ) -> GPUTexture:
        if (source.width, source.height) == size:
            return source
        target = self.device.target(f"enlarged {name}", size, source.format)
        scale = source.width / size[0], source.height / size[1]
        values = {
            "t_source": source,
            "t_hits": hits,
            "u_scale": scale,
            "u_nearest": nearest,
            "u_least_cover": least_cover,
        }
        self.device.draw("upsample", [target], values)
        return target


def _scaled(size: tuple[int, int], factor: float) -> tuple[int, int]:
    return max(round(size[0] * factor), 1), max(round(size[1] * factor), 1)
