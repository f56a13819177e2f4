"""Renders one frame of the layer, through the same lens and shutter as the main render."""

from collections.abc import Callable, Collection, Generator
from math import ceil
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.frame import Frame
from ...core.panorama import Panorama
from ...core.problems import raise_fatal
from ...core.rect import Rect, enclosing
from ...core.sampling import Sample, samples
from ...core.sonar.looks import BlendMode
from ...core.view import View
from ...core.world.meshes import Meshes
from ...scene.properties.settings import settings_of
from ...scene.reader import ReadOptions, SceneReader
from ...scene.relations import file_has_roles
from ...scene.sonar.anchors import settle
from ...scene.world.cameras import border_of, shutter_span
from ...scene.world.lenses import Eye, read_eye
from ..native_shapes.marks import is_stand_in
from ..native_shapes.switch import has_native_sonar, is_native, needs_layer
from ..renders.main_thread import part_of
from ..renders.subframes import stepping
from .passes import DATA, ENGINE, LAYER, MATTE, loses_added_light, view_names
from .plate import NO_SHAPE, Drawing, Exposure, Pictures, blank_pictures, draw_plate, ray_lengths

_BLUR_SAMPLES = 4  # times as many with depth of field or motion blur
_MIST_POWERS = {"QUADRATIC": 2.0, "LINEAR": 1.0, "INVERSE_QUADRATIC": 0.5}
_PANORAMA_TAPS = 8  # the most look-ups in the cube for each pixel


class _Moment(NamedTuple):
    frame: Frame
    eyes: dict[str, Eye]
    meshes: Meshes


class ViewPasses(NamedTuple):
    """The finished pictures of one view. They are blank outside their area."""

    area: Rect
    pictures: Pictures

    def whole(self, name: str, frame: Rect) -> Array:
        if frame == self.area:
            return self.pictures[name]
        pixels = blank_pictures([name], frame)[name]
        pixels[self.area.slices_in(frame)] = self.pictures[name]
        return pixels


class Shot:
    """Reads all that a frame needs when it is made, so that rendering touches no Blender data."""

    def __init__(self, depsgraph: Any, camera: Any, engine: str, pictures: Collection[str]) -> None:
        """`engine` is the one whose picture the layer must match."""
        scene = depsgraph.scene_eval
        options = ReadOptions(is_solid_mode=engine == "BLENDER_WORKBENCH", allows_diagnostics=engine == ENGINE)
        count = settings_of(scene).render_samples
        shutter = _shutter(scene, engine) if count > 1 else 0
        reader = SceneReader(follows_time=bool(shutter))
        self.views, self.border = view_names(scene), border_of(scene)
        self._names = {LAYER, *pictures, *([DATA] if MATTE in pictures else [])}
        self._mist_at = _mist(scene) if MATTE in pictures and depsgraph.view_layer_eval.use_pass_mist else None
        self._filter_size = _filter_size(scene, engine)

        has_native_shapes = is_native(depsgraph.scene, engine)

        def read_meshes() -> Meshes:
            return reader.read_meshes(depsgraph, lambda item: not is_stand_in(item))

        def read_frame() -> Frame:
            frame = reader.read(depsgraph, depsgraph.scene, options)
            if frame.sonar and has_native_sonar(depsgraph.scene, engine):
                has_bare = read_meshes().has_bare
                frame = frame.with_sonar_in_materials(has_bare_meshes=has_bare, has_native_shapes=has_native_shapes)
            return frame.held_out(needs_surface=DATA in pictures) if has_native_shapes else frame

        def read() -> _Moment:
            eyes = {name: read_eye(depsgraph, camera, name, engine) for name in self.views}
            return _Moment(read_frame(), eyes, read_meshes())

        if shutter:
            settle(depsgraph.scene)  # again after any edit, rather than halfway through the shutter
        frame = read_frame()
        self.problems = frame.problems
        raise_fatal(self.problems)
        adds_light = frame.sonar and (frame.sonar.rings["blend_mode"] == BlendMode.ADD).any()
        self._keeps_added_light = bool(adds_light) and loses_added_light(scene)
        self._names |= {MATTE, DATA} if self._keeps_added_light else set()
        self._moments: list[_Moment] = []
        if frame.is_blank and not (shutter and _may_appear(depsgraph.scene, engine)):
            return
        now = read()
        blurs = count > 1 and (shutter or any(eye.aperture for eye in now.eyes.values()))
        self._count = count * (_BLUR_SAMPLES if blurs else 1)
        if not shutter:
            self._moments = [now] * self._count
            return
        opens, _ = shutter_span(scene)
        with stepping(depsgraph) as go_to:
            moments = {}
            for share in sorted(sample.moment for sample in samples(self._count)):  # forwards, as simulations need
                reader.note(go_to(opens + share * shutter))
                moments[share] = read()
        self._moments = [moments[sample.moment] for sample in samples(self._count)]

    def render(self) -> Generator[float, None, dict[str, ViewPasses]]:
        """Gives each view's pictures."""
        prints = {}
        for index, view in enumerate(self.views):
            prints[view] = yield from part_of(self._render_view(view), index, len(self.views))
            self._finish(prints[view].pictures)
        return prints

    def _render_view(self, name: str) -> Generator[float, None, ViewPasses]:
        if not self._moments:
            area = self.border._replace(width=0, height=0)
            return ViewPasses(area, blank_pictures(self._names, area))
        if panorama := self._moments[0].eyes[name].panorama:
            return ViewPasses(self.border, (yield from self._render_panorama(name, panorama)))
        exposures = [
            Exposure(sample, moment.frame, _through_lens(moment.eyes[name], sample, self._count), moment.meshes)
            for sample, moment in zip(samples(self._count, self._filter_size), self._moments, strict=True)
        ]
        area = _painted_area(exposures).within(self.border)
        # Only solid shapes have a depth and normals.
        names = self._names if any(moment.frame.solid for moment in self._moments) else self._names - {DATA, MATTE}
        pictures = yield from draw_plate(exposures, area, names, self._mist_at if MATTE in names else None)
        return ViewPasses(area, blank_pictures(self._names - names, area) | pictures)

    def _render_panorama(self, name: str, panorama: Panorama) -> Drawing:
        pictures = blank_pictures(self._names, self.border)
        # The look-ups do most of the filtering, since only they know the shape of the panorama's pixels.
        taps = [sample.shift for sample in samples(min(self._count, _PANORAMA_TAPS), self._filter_size)]
        faces = list(panorama.faces(self.border))
        for index, face in enumerate(faces):
            exposures = []
            for sample, moment in zip(samples(self._count, self._filter_size / 3), self._moments, strict=True):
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


def _may_appear(scene: Any, engine: str) -> bool:
    """Whether a blank frame could show something elsewhere in the shutter's time."""
    return any(map(needs_layer, bpy.data.objects)) if is_native(scene, engine) else file_has_roles()


def _through_lens(eye: Eye, sample: Sample, count: int) -> View:
    if not eye.aperture or count == 1:
        return eye.view
    return eye.view.through_lens(eye.aperture.point(*sample.lens), eye.aperture.focus)


def _painted_area(exposures: list[Exposure]) -> Rect:
    """The rest need not be drawn or copied."""
    has_meshes = any(exposure.meshes.is_seen.any() for exposure in exposures)
    distinct = {(exposure.frame, exposure.view) for exposure in exposures}  # just one without blur
    spread = ceil(max(abs(shift) for exposure in exposures for shift in exposure.sample.shift))
    return enclosing(frame.rect_in(view, has_meshes=has_meshes).grown(spread) for frame, view in distinct)


def _filter_size(scene: Any, engine: str) -> float:
    if engine != "CYCLES":
        return scene.render.filter_size
    return 1.0 if scene.cycles.pixel_filter_type == "BOX" else scene.cycles.filter_width


def _shutter(scene: Any, engine: str) -> float:
    """In frames. 0 without motion blur."""
    render = scene.render
    return render.motion_blur_shutter if render.use_motion_blur and engine != "BLENDER_WORKBENCH" else 0


def _mist(scene: Any) -> Callable[[Array], Array]:
    """From distances to the values of the Mist pass."""
    if not scene.world:
        return np.zeros_like
    mist = scene.world.mist_settings
    start, depth, power = mist.start, max(mist.depth, 1e-9), _MIST_POWERS[mist.falloff]
    return lambda distances: ((distances - start) / depth).clip(0, 1) ** power
