"""Packs the rings of whole frames for native sonar: of one frame for a render, or of all frames for a bake."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ..rings import is_turning, period_of, ring_table
from ..sonar import Sonar
from .atlas import MOST_TEXELS, Atlas
from .cells import Cells, Detail, Wavefronts, shell_cells
from .fields import Feature, Features, Parts, Sight, fields_for, light_parts, link_factor, needed_features, shell_of
from .lists import Listing, ListLayout, Room, list_size, pack_lists
from .panoramas import PanoramaSheet
from .records import RecordLayout, joined

_TEXELS_IN_A_FRAME = 2**21


class Shutter(NamedTuple):
    """Both are in frames, and count from the frame's own moment."""

    opens: float = 0.0
    length: float = 0.0


class FrameRings(NamedTuple):
    sonar: Sonar
    sight: Sight
    fps: float
    shutter: Shutter = Shutter()


@dataclass(frozen=True, eq=False)
class FrameTables:
    pixels: Array
    panoramas: Array
    lists: ListLayout
    settings: RecordLayout  # of each frame's darkness and shutter
    first_settings: float


def pack_frames(
    frames: list[FrameRings], sheet: PanoramaSheet, most_cells: int, room: Room, extra_features: Features
) -> FrameTables:
    atlas = Atlas()
    parts = [_parts_of(frame, atlas) for frame in frames]
    features = extra_features.union(*map(needed_features, parts))
    fields = sheet.placed(joined([fields_for(own, features) for own in parts]))
    ends = np.cumsum([len(frame.sonar.rings) for frame in frames])

    stride = RecordLayout.of(fields, fields if room.stores_all else ["origin"]).stride if ends[-1] else 1
    most_texels = min(_TEXELS_IN_A_FRAME, MOST_TEXELS // 2 // len(frames))
    grids = [
        _cells_within(_wavefronts(frame), most_cells, most_texels, room.least_slots, stride).renumbered(
            np.arange(end - len(frame.sonar.rings), end)
        )
        for frame, end in zip(frames, ends, strict=True)
    ]
    lists = pack_lists(atlas, Listing(fields, features, grids, np.arange(len(frames))), room)

    settings = {
        "darkness": np.array([frame.sonar.darkness for frame in frames], float),
        "spared": link_factor(np.array([frame.sonar.spared_bit for frame in frames])),
        "shutter_opens": np.array([frame.shutter.opens for frame in frames], float),
        "shutter_length": np.array([frame.shutter.length for frame in frames], float),
    }
    layout = RecordLayout.of(settings)
    first_settings = atlas.add(layout.texels(settings), layout.stride)
    return FrameTables(atlas.pixels(), sheet.pixels(), lists, layout, first_settings)


def _speeds(frame: FrameRings) -> Array:
    """Returns each ring's progress in a second."""
    rings = frame.sonar.rings
    return np.where(is_turning(rings), rings["sweep_speed"], rings["speed"])


def _parts_of(frame: FrameRings, atlas: Atlas) -> Parts:
    rings, speeds = frame.sonar.rings, _speeds(frame)
    # A float has few digits, so whole periods are taken off.
    travelled = np.where(rings["is_pulse"], rings["travelled"], rings["travelled"] % period_of(rings))
    parts = light_parts(frame.sonar, frame.sight, travelled, speeds / frame.fps * (frame.shutter.length > 0), atlas)
    parts[Feature.PASSES].fields["pace"] = np.where(speeds > 0, 1 / np.maximum(speeds, 1e-9), 0)
    if frame.shutter.length:  # A crest can enter its fade while the shutter is open.
        parts[Feature.RANGE] = parts[Feature.RANGE]._replace(is_needed=True)
    return parts


def _wavefronts(frame: FrameRings) -> Wavefronts:
    rings, (opens, length) = frame.sonar.rings, frame.shutter
    per_frame = _speeds(frame) / frame.fps
    at_opening = rings["travelled"] + per_frame * opens
    table = ring_table(rings, has_darkness=frame.sonar.darkness > 0)
    return Wavefronts.of(rings, *shell_of(rings, table, at_opening, at_opening + per_frame * length))


def _cells_within(fronts: Wavefronts, most_cells: int, most_texels: int, least_slots: int, stride: int) -> Cells:
    """Returns the finest grid whose cells and lists fit into this many texels, or else a single cell."""
    most_cells = min(most_cells, most_texels // 2)
    while True:
        cells = shell_cells(fronts, Detail(most_cells, enough=least_slots))
        count, longest = cells.lists.shape
        needed = cells.numbers.size + count * list_size(max(longest, least_slots), stride)
        if needed <= most_texels or cells.numbers.size == 1:
            return cells
        most_cells = cells.numbers.size // max(2, needed // most_texels)
