"""Runs the GPU side of a viewport: depth, pacing, refinement and presenting."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import ceil, log2

import gpu
from bpy.types import Context
from mathutils import Color

from ...core.frame import Frame
from ...core.pacing import DrawTimeForecast, Pacer, PlaybackTimer
from ...core.rect import Rect
from ...core.sampling import Sample, samples
from ...core.view import View
from ...core.world.meshes import Meshes
from ...render.gpu.accumulator import Accumulator
from ...render.gpu.shaders import Shaders
from ...render.renderer import CROP_OVERLAP, Layer, Renderer, ViewportQuality
from ...render.shapes.reflections import has_sharp_mirrors
from ...render.shapes.tracing import SurfaceHits
from ...render.sonar.wavefront import draw_wavefronts
from ...render.viewport.framebuffer import FramebufferCopy, Outline, WindowFramebuffer, depth_error
from ...scene.access import (
    present,
    scene_of,
)
from ...scene.properties.settings import settings_of
from ...scene.sonar.speed import fps_of
from ..status import Statistics, status
from .depth import DepthSource
from .space import region_view, see_through, viewport_space
from .view_transform import view_tables

_SELECTED_GHOST = 0.35
_REST = 0.2  # seconds without change before the picture is refined
_MOST_HALF_FLOAT_SAMPLES = 32  # a longer sum would lose its last digits

Draw = Callable[..., Layer]  # `Renderer.draw`, with the frame, the view and the sample given


class Canvas:
    """Owns a viewport's GPU resources. It exists only while there is something to draw."""

    def __init__(self, shaders: Shaders) -> None:
        self.renderer = Renderer(shaders)
        self.refine_at: float | None = None
        self._window = WindowFramebuffer(self.renderer.device)
        self._depth_source = DepthSource(self._window)
        self._samples = Accumulator(self.renderer.device, "viewport")
        self._pacer, self._forecast, self._playback = Pacer(), DrawTimeForecast(), PlaybackTimer()
        self._geometry: object = None  # what the shapes' resolution depends on
        self._picture: object = None  # and everything else
        self._changed_at = 0.0
        self._resolution = 1.0
        self._shapes: object = None
        self._was_paced = False  # the last draw was of a moving frame too, however long Blender took since
        self._layer: Layer | None = None
        self._shown: tuple[FramebufferCopy | None, View] | None = None
        self._outline: Outline | None = None

    def draw(
        self, context: Context, frame: Frame, load_meshes: Callable[[], Meshes], own_depth: bool
    ) -> Statistics | None:
        device, scene, space = self.renderer.device, scene_of(context), viewport_space(context)
        settings, overlays = settings_of(scene), space.overlay.show_overlays
        before = device.counts.copy()
        times = [time.perf_counter()]
        view = region_view(gpu.state.viewport_get()[2:], present(context.region_data))
        has_room = not (frame.solid and has_sharp_mirrors(frame.solid, frame.style))  # these take the most memory
        capture, depth = self._depth_source.read(context, view, needs_own=own_depth, has_room=has_room)
        times.append(time.perf_counter())

        # Shadows, reflections and beams take most of the compiling, so the very first picture goes without them.
        is_draft = bool(frame.solid) and frame.style.occludes and not device.shaders.has_compiled("shade")
        if is_draft:
            frame = replace(frame, style=frame.style.drafted(len(present(frame.solid).entries)))
        meshes = load_meshes() if depth is None or frame.needs_meshes else None
        geometry = frame.shapes, view.key, depth, meshes, frame.lighting and frame.lighting.key
        preview = ViewportQuality(1.0, see_through(space), _SELECTED_GHOST if overlays else 0.0, depth_error(view))
        options = preview, settings.viewport_samples, space.overlay.show_outline_selected
        picture = geometry, frame.style, frame.sonar and frame.sonar.key, options
        is_moving, has_changed = geometry != self._geometry, picture != self._picture
        self._geometry, self._picture = geometry, picture

        plan = list(samples(settings.viewport_samples))
        plan[0] = Sample(ring_filter=float(len(plan) > 1))  # the pixel's centre, as while things move
        draw = partial(
            self.renderer.draw, frame=frame, view=view, load_meshes=load_meshes, depth=depth, preview=preview
        )
        has_rested = times[0] >= self._changed_at + _REST and not present(context.screen).is_animation_playing
        if has_changed:
            self._start_picture(context, frame, view, partial(draw, sample=plan[0]), preview, is_moving)
        elif has_rested and self._finished_samples < len(plan):
            self._refine(context, frame, view, partial(draw, sample=plan[self._finished_samples]))
        times.append(time.perf_counter())

        assert self._layer
        self._shown = capture, view
        transform = view_tables.transform(scene, space, frame)
        self._window.present(self._layer, self._samples, capture, view, transform, self._outline if overlays else None)
        if frame.sonar and overlays and space.overlay.show_extras and settings.show_wires:
            draw_wavefronts(frame.sonar.rings, view, present(context.preferences).system.pixel_size)

        if has_changed:
            self._changed_at = time.perf_counter()
        self.refine_at = None if self._finished_samples >= len(plan) and not is_draft else self._changed_at + _REST
        if not has_changed:
            return None
        device.free_unused()
        seconds = {"Blender's depth": times[1] - times[0], "Drawing": times[2] - times[1]}
        return Statistics(seconds, device.counts - before, self._resolution, device.gpu_bytes)

    @property
    def _finished_samples(self) -> int:
        """Counts those at full resolution. The first may be in the layer alone."""
        return self._samples.count or int(self._is_first_sample)

    @property
    def _is_first_sample(self) -> bool:
        """Says whether the layer of a moving frame is just what it would be at rest."""
        solids = self._layer and self._layer.solids
        return self._resolution == 1 and (not solids or solids.is_exact)

    @property
    def _is_patched(self) -> bool:
        return bool(self._layer and self._layer.solids and self._layer.solids.patch)

    def _start_picture(
        self, context: Context, frame: Frame, view: View, draw: Draw, preview: ViewportQuality, is_moving: bool
    ) -> None:
        settings = settings_of(scene_of(context))
        work = view.size[0] * view.size[1] * frame.pixel_cost
        is_adaptive = settings.adaptive_resolution and work > 0
        is_paced = is_adaptive and is_moving
        self._resolution = min(
            self._pacer.resolution if is_paced else 1.0, self._forecast.resolution(work) if is_adaptive else 1.0
        )
        self._samples.restart()
        self._samples.layout = "RGBA16F" if settings.viewport_samples <= _MOST_HALF_FLOAT_SAMPLES else "RGBA32F"
        draw = partial(draw, preview=preview._replace(resolution=self._resolution))
        # The cells of shapes that stand still are kept, and so had better be fine.
        skipped = 0 if frame.shapes is self._shapes else int(-log2(self._resolution))
        tracing = frame.style.tracing._replace(skipped_levels=skipped, patches=True)
        draw = partial(draw, frame=replace(frame, style=frame.style._replace(tracing=tracing)))
        was_patched = self._is_patched
        self._shapes, started = frame.shapes, time.perf_counter()
        # Waiting for the GPU is only worth it to time it.
        self._layer, seconds = (
            self._timed(draw, work, resolution=self._resolution) if is_paced or status.is_watched else (draw(), None)
        )
        self._outline = self._outlined(context, frame, self._layer)
        if not is_paced:
            self._pacer.rest()
        # The first frame after a rest also pays for new textures, and a whole one between patches says little of those.
        elif seconds and self._was_paced and (self._is_patched or not was_patched):
            frame_time, is_playing = 1 / fps_of(scene_of(context)), present(context.screen).is_animation_playing
            elsewhere = self._playback.elsewhere(started, seconds, frame_time, is_playing=is_playing)
            self._pacer.record(seconds, frame_time, elsewhere)
        self._was_paced = is_paced

    def _refine(self, context: Context, frame: Frame, view: View, draw: Draw) -> None:
        """Draws the next sample, or in a heavy scene the next strip of it."""
        assert self._layer
        self._was_paced = False
        samples, (width, height) = self._samples, view.size
        work = width * height * frame.pixel_cost
        strips = self._forecast.strips(work)
        if not samples.count and not samples.rows:
            if self._is_first_sample:
                samples.add(self._layer.color)
            elif strips > 1:
                samples.start_from(self._layer.color)
        if strips == 1 and not samples.rows:
            self._layer = self._timed(draw, work)[0]
            if not samples.count:
                self._outline = self._outlined(context, frame, self._layer)
            samples.add(self._layer.color)
            return
        # A strip has targets of another size, so the whole view's layer stays valid for wires and clicks.
        end = min(samples.rows + CROP_OVERLAP * ceil(height / strips / CROP_OVERLAP), height)
        strip = Rect(0, samples.rows, width, end - samples.rows).grown(CROP_OVERLAP).within(view.rect)
        draw_strip = partial(draw, crop=strip, full_height=height)
        layer, _ = self._timed(draw_strip, work * strip.height / height, is_part=True)
        samples.add_rows(layer.color, strip.y, end)
        self.renderer.device.free_unused()  # strips differ in height, and each height has targets of its own

    def _timed(
        self, draw: Draw, work: float, *, is_part: bool = False, resolution: float = 1.0
    ) -> tuple[Layer, float | None]:
        """Returns the layer, and the seconds that it took unless it had to compile."""
        device, started = self.renderer.device, time.perf_counter()
        compiles, traces = device.shaders.compiles, device.counts["trace"] + device.counts["volume"]
        layer = draw()
        device.finish(layer.color)
        if device.shaders.compiles > compiles:
            return layer, None
        seconds = time.perf_counter() - started
        is_whole = not (layer.solids and layer.solids.patch)
        if is_whole and device.counts["trace"] + device.counts["volume"] > traces:
            self._forecast.record(seconds, work * resolution**2, is_part=is_part, resolution=resolution)
        return layer, seconds

    @property
    def surface(self) -> SurfaceHits | None:
        """Returns that of the solid shapes, as last drawn."""
        return self._layer.surface if self._layer else None

    def node_at(self, pixel: tuple[int, int]) -> int | None:
        return self._window.node_at(self._layer, *self._shown, pixel) if self._layer and self._shown else None

    def _outlined(self, context: Context, frame: Frame, layer: Layer) -> Outline | None:
        overlay = viewport_space(context).overlay
        if not (frame.solid and frame.solid.has_selection and overlay.show_overlays and overlay.show_outline_selected):
            return None
        color = Color(present(context.preferences).themes[0].view_3d.object_active[:3]).from_srgb_to_scene_linear()
        return self._window.outline(
            layer, (color.r, color.g, color.b, 1), 1.3 * present(context.preferences).system.pixel_size
        )
