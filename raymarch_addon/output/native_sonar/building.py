"""Makes the tables and the node groups that give native sonar's rings, for one frame or for a whole shot."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from bpy.types import ID, Image, NodeTree, Scene

from ...core.problems import LimitError
from ...core.sonar.rings import RING
from ...core.sonar.sonar import Sonar
from ...core.sonar.tables.fields import Feature, Features, Sight
from ...core.sonar.tables.frames import FrameRings, FrameTables, Shutter, pack_frames
from ...core.sonar.tables.lists import EEVEE_ROOM, Room
from ...core.sonar.tables.panoramas import PanoramaSheet
from ...render.sonar.panoramas import draw_panoramas
from ...scene.access import narrowed
from ...scene.properties.settings import settings_of
from ...scene.sonar.speed import fps_of
from ...scene.world.cameras import shutter_span
from ..native_shapes.frames import time_scale
from ..nodes.formulas import SHADER
from ..renders.moment import Moment
from ..ring_nodes.images import TextureLimits, table_image
from ..ring_nodes.lookups import Table
from ..ring_nodes.slots import ChainBuilder
from ..ring_nodes.ticker import set_ticker
from .frame_nodes import Playback, fog_group, frame_group

_FEWEST_CELLS, _MOST_CELLS = 2**12, 2**19
_SAMPLES_IN_A_CELL = 8
_ALWAYS_IN_EEVEE = frozenset({Feature.RANGE, Feature.SATURATION, Feature.ENDLESS})
_NO_SONAR = Sonar(np.zeros(0, RING))


class RingGroups(NamedTuple):
    rings: NodeTree  # It has the outputs of `frame_nodes.OUTPUTS`.
    fog: NodeTree | None  # It turns a Density into the Glow inside a volume. None if no ring glows there.
    data: list[ID]  # all the data-blocks that were made, with these two


class RingBuilder:
    """Serves one render or one bake. For EEVEE it keeps the nodes' structure, so that nothing compiles again."""

    def __init__(self, engine: str) -> None:
        self._is_cycles = engine == "CYCLES"
        self._room = Room() if self._is_cycles else EEVEE_ROOM._replace(has_grid=True)
        self._features: Features = frozenset() if self._is_cycles else _ALWAYS_IN_EEVEE
        self._recorded: dict[str, dict[int, FrameRings]] = {}  # by view layer and frame
        self._recorded_sheet = PanoramaSheet()

    def check(self, now: Moment) -> None:
        """Raises if the nodes cannot hold this frame's rings. It needs no GPU."""
        sonar, scene = now.frame.sonar or _NO_SONAR, now.evaluated_scene
        if len(sonar.rings) > self._room.most_slots:
            frame = FrameRings(sonar, Sight.unblocked(len(sonar.rings)), fps_of(scene), _shutter(scene))
            self._pack([frame], PanoramaSheet(), scene)

    def build(self, now: Moment) -> RingGroups:
        """Makes groups that show this frame's rings at any time."""
        sheet, scene = PanoramaSheet(), now.evaluated_scene
        return self._groups(self._pack([_frame_rings(now, sheet)], sheet, scene), scene)

    def record(self, now: Moment, sonar: Sonar, view_layer: str) -> None:
        """Keeps this frame for `build_shot`. `sonar` is the frame's own, with its links numbered for the whole shot."""
        frame = _frame_rings(now, self._recorded_sheet)._replace(sonar=sonar)
        self._recorded.setdefault(view_layer, {})[round(now.time)] = frame

    def build_shot(self, scene: Scene, start_attribute: str, links_attribute: str) -> tuple[RingGroups, dict[str, int]]:
        """Makes groups that play the recorded frames from packed images, so that they need no add-on.

        Also returns the value that each view layer must hold under `start_attribute`. Any other shows no rings.
        """
        known = [number for frames in self._recorded.values() for number in frames]
        numbers = range(min(known, default=0), max(known, default=0) + 1)
        nothing = FrameRings(_NO_SONAR, Sight.unblocked(0), fps_of(scene))
        frames = [nothing, *(own.get(number, nothing) for own in self._recorded.values() for number in numbers)]
        shutter = _shutter(scene)
        middle = (shutter.opens + shutter.length / 2) / time_scale(scene)
        playback = Playback(numbers, middle, start_attribute, links_attribute)
        groups = self._groups(self._pack(frames, self._recorded_sheet, scene), scene, playback)
        if self._is_cycles:
            for tree in filter(None, (groups.rings, groups.fog)):
                set_ticker(tree, is_on=True)
        for image in groups.data:
            if isinstance(image, Image) and not image.packed_files:
                image.pack()
        return groups, {name: 1 + index * len(numbers) for index, name in enumerate(self._recorded)}

    def _pack(self, frames: list[FrameRings], sheet: PanoramaSheet, scene: Scene) -> FrameTables:
        features = self._features | {Feature.PASSES} if settings_of(scene).use_passes else self._features
        with _naming(scene):
            tables = pack_frames(frames, sheet, self._most_cells(scene), self._room, features)
        if not self._is_cycles:
            self._room, self._features = self._room._replace(least_slots=tables.lists.slots), tables.lists.features
        return tables

    def _most_cells(self, scene: Scene) -> int:
        """Finer cells take longer to find, which pays off only in a render with many samples."""
        render = scene.render
        pixels = render.resolution_x * render.resolution_y * (render.resolution_percentage / 100) ** 2
        samples = narrowed(scene.path_resolve("cycles.samples" if self._is_cycles else "eevee.taa_render_samples"), int)
        return int(np.clip(pixels * samples / _SAMPLES_IN_A_CELL, _FEWEST_CELLS, _MOST_CELLS))

    def _groups(self, tables: FrameTables, scene: Scene, playback: Playback | None = None) -> RingGroups:
        limits = TextureLimits.in_cycles(scene) if self._is_cycles else TextureLimits.in_eevee()
        with _naming(scene):
            limits.check(max(len(tables.pixels), len(tables.panoramas)))
        table, panoramas = (
            Table(table_image(".Native Sonar", pixels, limits), len(pixels), limits.tiles(len(pixels)))
            for pixels in (tables.pixels, tables.panoramas)
        )
        builder = ChainBuilder(SHADER, table, panoramas)
        rings = frame_group(builder, tables, playback)
        fog = fog_group(builder, tables, playback) if Feature.FOG in tables.lists.features else None
        return RingGroups(rings, fog, [*builder.groups, table.image, panoramas.image])


@contextmanager
def _naming(scene: Scene) -> Iterator[None]:
    try:
        yield
    except LimitError as error:
        raise LimitError(f"{scene.name}: {error}, or set Sonar to Layer") from error


def _frame_rings(now: Moment, sheet: PanoramaSheet) -> FrameRings:
    sonar, scene = now.frame.sonar or _NO_SONAR, now.evaluated_scene
    sight = draw_panoramas(now.frame, sonar.rings, lambda: now.meshes, sheet)
    return FrameRings(sonar, sight, fps_of(scene), _shutter(scene))


def _shutter(scene: Scene) -> Shutter:
    """Returns it in the sonar's own frames, which Time Stretching scales."""
    if not scene.render.use_motion_blur:
        return Shutter()
    (opens, closes), scale = shutter_span(scene), time_scale(scene)
    return Shutter((opens - scene.frame_float) * scale, (closes - opens) * scale)
