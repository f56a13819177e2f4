"""Renders one frame of the layer, through the same lens and shutter as the main render."""

from collections.abc import Callable, Collection, Generator
from math import ceil
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...core.arrays import Array
from ...core.frame import Frame
from ...core.panorama import Panorama
from ...core.rect import Rect, enclosing
from ...core.sampling import Sample, samples
from ...core.sonar.looks import BlendMode
from ...core.view import View
from ...core.world.meshes import Meshes
from ...scene.access import present, view_layer_of
from ...scene.properties.settings import settings_of
from ...scene.relations import file_has_roles
from ...scene.world.cameras import border_of, shutter_span
from ...scene.world.lenses import Eye, read_eye
from ...scene.world.visibility import camera_sees_shapes_of
from ..modes import ENGINE, has_native_shapes, has_native_sonar, needs_layer
from ..renders.main_thread import part_of
from ..renders.moment import Moment
from ..renders.stage import ShutterReader
from .passes import DATA, LAYER, MATTE, SONAR, loses_added_light, view_names
from .plate import NO_SHAPE, Drawing, Exposure, Pictures, blank_pictures, draw_plate, ray_lengths

_BLUR_SAMPLES = 4  # times as many with depth of field or motion blur
_MIST_POWERS = {"QUADRATIC": 2.0, "LINEAR": 1.0, "INVERSE_QUADRATIC": 0.5}
_PANORAMA_TAPS = 8  # the most look-ups in the cube for each pixel


class _Snapshot(NamedTuple):
    frame: Frame
    eyes: dict[str, Eye]
    meshes: Meshes


class ViewPasses(NamedTuple):
    """Holds the finished pictures of one view. They are blank outside their area."""

    area: Rect
    pictures: Pictures

    def whole(self, name: str, frame: Rect) -> Array:
        if frame == self.area:
            return self.pictures[name]
        pixels = blank_pictures([name], frame)[name]
        pixels[self.area.slices_in(frame)] = self.pictures[name]
        return pixels


class LayerFrame(ShutterReader):
    """Reads all that a frame needs before it draws, so that drawing touches no Blender data."""

    def __init__(self, now: Moment, camera: Object, pictures: Collection[str], *, has_all_rings: bool = False) -> None:
        """With `has_all_rings`, it also draws the rings that materials emit."""
        scene, engine = now.evaluated_scene, now.engine
        self._is_sonar_native = has_native_sonar(now.scene, engine) and not has_all_rings
        # The Sonar pass holds the rings in either mode.
        needs_second_frame = self._is_sonar_native and SONAR in pictures
        self._for_sonar_pass: LayerFrame | None = (
            LayerFrame(now, camera, {SONAR}, has_all_rings=True) if needs_second_frame else None
        )
        count = settings_of(scene).render_samples
        shutter = _shutter(scene, engine) if count > 1 else 0
        has_mist = MATTE in pictures and present(now.depsgraph.view_layer_eval).use_pass_mist
        self.views, self.border = view_names(scene), border_of(scene)
        self._camera = camera
        self._names = {LAYER, *pictures, *([DATA] if MATTE in pictures else [])}
        self._needs_surface = DATA in pictures
        self._mist_at = _mist(scene) if has_mist else None
        self._filter_size = _filter_size(scene, engine)

        frame = self._share_of_layer(now)
        adds_light = frame.sonar and (frame.sonar.rings["blend_mode"] == BlendMode.ADD).any()
        self._keeps_added_light = bool(adds_light) and loses_added_light(scene, is_alone=engine == ENGINE)
        self._names |= {MATTE, DATA} if self._keeps_added_light else set()
        self._sample_times: list[float] = []  # none for a blank frame
        self._snapshots: dict[float, _Snapshot] = {}
        if frame.is_blank and not (shutter and _may_appear(now.scene, engine)):
            return
        self._take_snapshot(now)
        blurs = count > 1 and (shutter or any(eye.aperture for eye in self._snapshots[now.time].eyes.values()))
        self._count = count * (_BLUR_SAMPLES if blurs else 1)
        opens = shutter_span(scene)[0] if shutter else now.time
        self._sample_times = [opens + sample.moment * shutter for sample in samples(self._count)]

    @property
    def times(self) -> list[float]:
        own = [time for time in self._sample_times if time not in self._snapshots]
        return list({*own, *(self._for_sonar_pass.times if self._for_sonar_pass else ())})

    def read(self, moment: Moment) -> None:
        self._take_snapshot(moment)
        if self._for_sonar_pass:
            self._for_sonar_pass.read(moment)

    def _take_snapshot(self, moment: Moment) -> None:
        eyes = {name: read_eye(moment.depsgraph, self._camera, name, moment.engine) for name in self.views}
        self._snapshots[moment.time] = _Snapshot(self._share_of_layer(moment), eyes, moment.meshes)

    def _share_of_layer(self, moment: Moment) -> Frame:
        """Leaves out what the engine renders itself."""
        frame, is_native = moment.frame, has_native_shapes(moment.scene, moment.engine)
        if is_native and frame.shapes:
            frame = frame.seen_without(_unseen_empties(moment.depsgraph))
        if frame.sonar and self._is_sonar_native:
            frame = frame.with_sonar_in_materials(has_bare_meshes=moment.meshes.has_bare, has_native_shapes=is_native)
        return frame.held_out(needs_surface=self._needs_surface) if is_native else frame

    @property
    def _of_samples(self) -> list[_Snapshot]:
        return [self._snapshots[time] for time in self._sample_times]

    def render(self) -> Generator[float, None, dict[str, ViewPasses]]:
        """Returns each view's pictures."""
        by_view = {}
        for index, view in enumerate(self.views):
            by_view[view] = yield from part_of(self._render_view(view), index, len(self.views))
            self._finish(by_view[view].pictures)
        if self._for_sonar_pass:
            for view, with_rings in (yield from self._for_sonar_pass.render()).items():
                pictures = {name: by_view[view].whole(name, self.border) for name in self._names}
                by_view[view] = ViewPasses(self.border, pictures | {SONAR: with_rings.whole(SONAR, self.border)})
        return by_view

    def _render_view(self, name: str) -> Generator[float, None, ViewPasses]:
        if not self._of_samples:
            area = self.border._replace(width=0, height=0)
            return ViewPasses(area, blank_pictures(self._names, area))
        if panorama := self._of_samples[0].eyes[name].panorama:
            return ViewPasses(self.border, (yield from self._render_panorama(name, panorama)))
        exposures = [
            Exposure(sample, moment.frame, _through_lens(moment.eyes[name], sample, self._count), moment.meshes)
            for sample, moment in zip(samples(self._count, self._filter_size), self._of_samples, strict=True)
        ]
        area = _painted_area(exposures).within(self.border)
        # Only solid shapes have a depth and normals.
        names = self._names if any(moment.frame.solid for moment in self._of_samples) else self._names - {DATA, MATTE}
        pictures = yield from draw_plate(exposures, area, names, self._mist_at if MATTE in names else None)
        return ViewPasses(area, blank_pictures(self._names - names, area) | pictures)

    def _render_panorama(self, name: str, panorama: Panorama) -> Drawing:
        pictures = blank_pictures(self._names, self.border)
        # The look-ups do most of the filtering, since only they know the shape of the panorama's pixels.
        taps = [sample.shift for sample in samples(min(self._count, _PANORAMA_TAPS), self._filter_size)]
        faces = list(panorama.faces(self.border))
        for index, face in enumerate(faces):
            exposures = []
            for sample, moment in zip(samples(self._count, self._filter_size / 3), self._of_samples, strict=True):
                view = View(face.view.size, moment.eyes[name].view.camera @ face.view.camera, face.view.projection)
                smoothed = sample._replace(
                    ring_filter=self._filter_size * (self._count > 1)
                )  # so that far rings do not alias
                exposures.append(Exposure(smoothed, moment.frame, view, moment.meshes))
            plate = yield from part_of(draw_plate(exposures, face.area, self._names, self._mist_at), index, len(faces))
            if DATA in plate:  # a panorama has no axis, so its depth is the distance
                depth = plate[DATA][..., 3]
                depth *= np.where(depth < NO_SHAPE, ray_lengths(face.view.cropped(*face.area)), 1)
            for picture, pixels in plate.items():
                panorama.add_face(pictures[picture], self.border, face, pixels, [] if picture == DATA else taps)
                yield (index + 1) / len(faces)
        return pictures

    def _finish(self, pictures: Pictures) -> None:
        if MATTE in pictures:
            depth = pictures[DATA][..., 3]
            pictures[MATTE][..., 0] = np.where(depth < NO_SHAPE, depth, 0)
            if self._keeps_added_light:
                pictures[MATTE][..., 3] = pictures[LAYER][..., :3].max(axis=-1).clip(0, 1)


def _unseen_empties(depsgraph: Depsgraph) -> set[str]:
    layer = view_layer_of(depsgraph)
    empties = (item for item in depsgraph.objects if item.type == "EMPTY" or item.is_instancer)
    return {empty.name for empty in empties if not camera_sees_shapes_of(empty, layer)}


def _may_appear(scene: Scene, engine: str) -> bool:
    """Says whether a blank frame could show something elsewhere in the shutter's time."""
    return any(map(needs_layer, bpy.data.objects)) if has_native_shapes(scene, engine) else file_has_roles()


def _through_lens(eye: Eye, sample: Sample, count: int) -> View:
    if not eye.aperture or count == 1:
        return eye.view
    return eye.view.through_lens(eye.aperture.point(*sample.lens), eye.aperture.focus)


def _painted_area(exposures: list[Exposure]) -> Rect:
    """Returns the pixels that the effect can change. The rest need not be drawn or copied."""
    has_meshes = any(exposure.meshes.is_seen.any() for exposure in exposures)
    distinct = {(exposure.frame, exposure.view) for exposure in exposures}  # just one without blur
    spread = ceil(max(abs(shift) for exposure in exposures for shift in exposure.sample.shift))
    return enclosing(frame.rect_in(view, has_meshes=has_meshes).grown(spread) for frame, view in distinct)


def _filter_size(scene: Scene, engine: str) -> float:
    if engine != "CYCLES":
        return scene.render.filter_size
    cycles = scene.cycles  # type: ignore[attr-defined]
    return 1.0 if cycles.pixel_filter_type == "BOX" else cycles.filter_width


def _shutter(scene: Scene, engine: str) -> float:
    """Returns how many frames it stays open, or 0 without motion blur."""
    render = scene.render
    return render.motion_blur_shutter if render.use_motion_blur and engine != "BLENDER_WORKBENCH" else 0


def _mist(scene: Scene) -> Callable[[Array], Array]:
    """Returns a function from distances to the values of the Mist pass."""
    if not scene.world:
        return np.zeros_like
    mist = scene.world.mist_settings
    start, depth, power = mist.start, max(mist.depth, 1e-9), _MIST_POWERS[mist.falloff]
    return lambda distances: ((distances - start) / depth).clip(0, 1) ** power
