"""Packs the rings of a whole shot for the wave nodes, which read any frame and sub-frame from the tables."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from hashlib import sha1
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ..rings import period_of, ring_table
from ..sonar import Sonar
from ..timeline import (
    CLOCK_PERIOD,
    SAME_MOMENT,
    Source,
    Stretches,
    Track,
    departures,
    expanded,
    live_stretches,
    mean_paces,
    settled_crests,
    unsettled_stretches,
)
from .arrivals import Crests, first_cells, latest_cells
from .atlas import MOST_TEXELS, Atlas, AtlasFullError
from .cells import Cells, Detail, Wavefronts, shell_cells
from .fields import (
    RATE,
    Feature,
    Parts,
    Sight,
    arrival_parts,
    fields_for,
    light_parts,
    needed_features,
    shell_of,
)
from .lists import SLOT_STEP, Listing, ListLayout, Room, pack_lists
from .panoramas import PanoramaSheet
from .records import Fields

_MOST_SLOTS_FOR_FIRST, _MOST_SLOTS_FOR_LATEST = 12, 128
# Up to here, EEVEE gets fewer slots for the first crest, and the latest is tabulated even if no node reads it yet.
_FEW_PULSES = 64
_CELLS_FOR_FIRST, _CELLS_IN_A_SHOT, _CELLS_IN_A_FRAME = 2**20, 2**19, 2**15
_LONG_WALK = 500  # pulses
_FLATNESS = 4
_PULSES_IN_AN_EPOCH = 8
_FEW_GRIDS = 16
_LONGEST_PLAIN_LIST = 64
_FRAMES_IN_A_GRID = 4
_MOST_ENTRIES = 2 * MOST_TEXELS
# Only these change smoothly between two frames. The others are switches, addresses or rarely keyed.
_INTERPOLATED = (
    *("origin", "axis_x", "axis_z", "range", "fade_start", "half_angle", "beam_core", "pace", "lap"),
    *("color", "trail_color", "gain", "strength", "exponent", "period", "per_period", "per_trail", "per_edge", "faded"),
)
_ALWAYS = frozenset({Feature.TIME, Feature.RANGE, Feature.RIPPLE})
_ALWAYS_IF_STABLE = frozenset({Feature.SATURATION, Feature.ENDLESS})


class Shot(NamedTuple):
    tracks: list[Track]
    frames: Array  # The last one only ends the one before.
    fps: float
    palettes: Sonar  # holds the ramps and the pattern images that the tracks refer to

    def around(self, moment: float, count: int) -> "Shot":
        """Returns this many of its frames, with the moment among them."""
        frames = frames_around(self.frames, moment, count)
        tracks = [track.within(int(frames[0] - self.frames[0]), count) for track in self.tracks]
        return self._replace(tracks=tracks, frames=frames)


def frames_around(frames: Array, moment: float, count: int) -> Array:
    first = int(np.clip(moment - frames[0] - 1, 0, len(frames) - count))
    return frames[first : first + count]


class ShotOptions(NamedTuple):
    room: Room  # for the lists of the rings that show
    reads_latest: bool  # Some node reads Age or Direction.
    look: Callable[[Stretches, PanoramaSheet], Sight]  # draws the lines of sight


@dataclass(frozen=True, eq=False)
class ShotTables:
    pixels: Array
    panoramas: Array
    live: ListLayout  # the rings that show
    first: ListLayout  # the settled pulses that can be the first to pass a point
    latest: ListLayout  # and the latest
    unsettled: ListLayout  # the other rings that have passed anywhere
    is_approximate: bool  # Some cell lists only some of the pulses that can be the first or the latest in it.


class ShotPacker:
    """Keeps the cells of the settled pulses, which are slow to find, until those pulses change."""

    def __init__(self) -> None:
        self._first: tuple[object, Cells] | None = None
        self._latest: tuple[object, tuple[list[Cells], Array]] | None = None

    def pack(self, shot: Shot, options: ShotOptions) -> ShotTables:
        atlas, sheet, room = Atlas(), PanoramaSheet(), options.room
        live = pack_lists(atlas, _live_listing(shot, options, atlas, sheet), room)
        for_arrivals = Room(most_slots=room.most_slots, slot_step=room.slot_step)
        unsettled = pack_lists(atlas, _unsettled_listing(shot), for_arrivals)

        crests, is_first = settled_crests(shot.tracks, shot.frames, shot.fps)
        first_listing = self._first_listing(crests.part(is_first), compiles_slowly=room.stores_all)
        # These are all that a reveal reads. With a fixed size, a further footfall seldom compiles its materials again.
        first_room = Room(least_slots=SLOT_STEP if len(crests.rings) else 0, slot_step=SLOT_STEP // 2)
        first = pack_lists(atlas, first_listing, first_room)
        if not options.reads_latest and len(crests.rings) > _FEW_PULSES:
            crests = crests.part(np.zeros(0, int))
        latest_listing = self._latest_listing(crests, shot, min(_MOST_SLOTS_FOR_LATEST, room.most_slots))
        latest = pack_lists(atlas, latest_listing, for_arrivals)

        grids = first_listing.grids + (latest_listing.grids if options.reads_latest else [])
        is_approximate = any(grid.is_thinned for grid in grids)
        return ShotTables(atlas.pixels(), sheet.pixels(), live, first, latest, unsettled, is_approximate)

    def _first_listing(self, crests: Crests, *, compiles_slowly: bool) -> Listing:
        slots = (
            SLOT_STEP if len(crests.rings) <= (_FEW_PULSES if compiles_slowly else SLOT_STEP) else _MOST_SLOTS_FOR_FIRST
        )
        key = _key_of(crests), slots
        if not self._first or self._first[0] != key:
            most_cells = _CELLS_FOR_FIRST * (1 if len(crests.rings) <= _LONG_WALK else 2)
            self._first = key, first_cells(crests, Detail(most_cells, slots, _FLATNESS, slots))
        return _settled_listing(crests, [self._first[1]], np.zeros(1, int))

    def _latest_listing(self, crests: Crests, shot: Shot, most_slots: int) -> Listing:
        key = _key_of(crests), len(shot.frames), shot.fps, most_slots
        if not self._latest or self._latest[0] != key:
            self._latest = key, _epochs(crests, len(shot.frames) - 1, shot.fps, most_slots)
        return _settled_listing(crests, *self._latest[1])


def _key_of(crests: Crests) -> bytes:
    columns = crests.departure, crests.pace, *(crests.rings[name] for name in ("matrix", "range", "form", "angle"))
    return sha1(b"".join(column.tobytes() for column in columns), usedforsecurity=False).digest()


def _epochs(crests: Crests, frame_count: int, fps: float, most_slots: int) -> tuple[list[Cells], Array]:
    """Returns the cells for the latest crests, made anew after every few firings, and each frame's choice of those."""
    if len(crests.rings) <= 2 * _PULSES_IN_AN_EPOCH:
        return [Cells.single(np.arange(len(crests.rings)))], np.zeros(1, int)
    moments = np.floor(crests.departure[_PULSES_IN_AN_EPOCH::_PULSES_IN_AN_EPOCH] * fps)
    cuts = np.unique(np.clip([0, *moments, frame_count], 0, frame_count)).astype(int)
    most_cells = min(_CELLS_IN_A_SHOT // len(cuts), _CELLS_IN_A_FRAME)
    detail = Detail(most_cells, 2 * _PULSES_IN_AN_EPOCH, most_rings=most_slots)
    grids = [latest_cells(crests, start / fps, end / fps, detail) for start, end in pairwise(cuts)]
    return grids, np.repeat(np.arange(len(grids)), np.diff(cuts))


def _settled_listing(crests: Crests, grids: list[Cells], grid_of_frame: Array) -> Listing:
    parts = arrival_parts(crests.rings, crests.departure, crests.pace)
    features = needed_features(parts)
    return Listing(fields_for(parts, features), features, grids, grid_of_frame)


def _live_listing(shot: Shot, options: ShotOptions, atlas: Atlas, sheet: PanoramaSheet) -> Listing:
    stretches, sources = live_stretches(shot.tracks, shot.frames)
    rings, next_rings = stretches.rings, stretches.next_rings
    # A float has few digits, so a continuous wave loses its whole periods.
    laps = np.floor(rings["travelled"] / period_of(rings)) * ~rings["is_pulse"]
    travelled, next_travelled = (own["travelled"] - laps * period_of(own) for own in (rings, next_rings))
    speed = next_travelled - travelled
    at_clock_start = travelled - speed * (stretches.start % CLOCK_PERIOD)
    sight = options.look(stretches, sheet)
    parts, next_parts = (
        light_parts(replace(shot.palettes, rings=own), sight, at_clock_start, speed, atlas)
        for own in (rings, next_rings)
    )
    for own in (parts, next_parts):
        own[Feature.RIPPLE].fields["strength"] = own[Feature.RIPPLE].fields["strength"] * (sources == Source.WAVE)
        own[Feature.RECEIVERS].fields["is_highlight"] = sources == Source.HIGHLIGHT
    extra = _ALWAYS | (_ALWAYS_IF_STABLE if options.room.stores_all else frozenset())
    is_late = np.where(
        sources == Source.ECHO, travelled < 0, rings["fired"] > shot.frames[stretches.start] + SAME_MOMENT
    )
    if (rings["is_pulse"] & is_late).any():
        extra |= {Feature.LATE_FIRING}
    features = needed_features(parts) | needed_features(next_parts) | extra
    fields = sheet.placed(_with_rates(parts, next_parts, features))

    table = ring_table(rings)
    table["behind"] = np.maximum(table["behind"], table["spans"][:, 0])  # The ripple fills the whole trail.

    def shells(chosen: Array, start: int, end: int) -> tuple[Array, Array]:
        per_frame = stretches.speed[chosen]
        at_start = rings["travelled"][chosen] + per_frame * (start - stretches.start[chosen])
        return shell_of(rings[chosen], table[chosen], at_start, at_start + per_frame * (end - start))

    return Listing(fields, features, *_grids(stretches, len(shot.frames) - 1, shells))


def _unsettled_listing(shot: Shot) -> Listing:
    stretches = unsettled_stretches(shot.tracks, shot.frames)
    departure = departures(stretches.rings, shot.frames, shot.fps)
    pace, next_pace = mean_paces(stretches, shot.frames, shot.fps)
    parts = arrival_parts(stretches.rings, departure, pace)
    next_parts = arrival_parts(stretches.next_rings, departure, next_pace)
    features = needed_features(parts) | needed_features(next_parts)

    def ranges(chosen: Array, _start: int, _end: int) -> tuple[Array, Array]:
        return np.zeros(len(chosen)), stretches.rings["range"][chosen]

    fields = _with_rates(parts, next_parts, features)
    return Listing(fields, features, *_grids(stretches, len(shot.frames) - 1, ranges))


def _with_rates(parts: Parts, next_parts: Parts, features: frozenset[str]) -> Fields:
    fields, next_fields = fields_for(parts, features), fields_for(next_parts, features)
    for name in _INTERPOLATED:
        if name in fields and not np.allclose(fields[name], next_fields[name], rtol=1e-7, atol=1e-9):
            fields[name + RATE] = next_fields[name] - fields[name]
    return fields


def _grids(
    stretches: Stretches, frame_count: int, bounds: Callable[[Array, int, int], tuple[Array, Array]]
) -> tuple[list[Cells], Array]:
    """Returns a grid for each run of frames with the same rings, and each frame's choice of those.

    Finding cells takes time, so a run gets more than one only if it is very crowded, or one of a few that are.
    """
    cuts = np.unique([0, frame_count, *stretches.start, *stretches.end])
    members = _members(stretches, cuts)
    is_pulse = stretches.rings["is_pulse"]
    if any(is_pulse[own].sum() > _LONGEST_PLAIN_LIST for own in members):  # A shell is thin only for a short while.
        cuts = np.union1d(cuts, np.arange(0, frame_count, _FRAMES_IN_A_GRID))
        members = _members(stretches, cuts)
    enough = SLOT_STEP
    while enough < _LONGEST_PLAIN_LIST and sum(len(own) > enough for own in members) > _FEW_GRIDS:
        enough *= 2
    grid_count = sum(len(own) > enough for own in members)
    detail = Detail(min(_CELLS_IN_A_SHOT // max(grid_count, 1), _CELLS_IN_A_FRAME), enough)

    grids = []
    for start, end, chosen in zip(cuts, cuts[1:], members, strict=False):
        if len(chosen) <= enough:
            grids.append(Cells.single(chosen))
            continue
        rings, next_rings = stretches.rings[chosen], stretches.next_rings[chosen]
        moved = np.linalg.norm((next_rings["matrix"] - rings["matrix"])[:, :3, 3], axis=1)
        margin = moved + np.abs(next_rings["range"] - rings["range"])
        inner, outer = bounds(chosen, start, end)
        grids.append(shell_cells(Wavefronts.of(rings, inner - margin, outer + margin), detail).renumbered(chosen))
    return grids, np.repeat(np.arange(len(grids)), np.diff(cuts))


def _members(stretches: Stretches, cuts: Array) -> list[Array]:
    """Returns the stretches that hold between each two cuts, in mixing order."""
    starts, ends = np.searchsorted(cuts, stretches.start), np.searchsorted(cuts, stretches.end)
    if (ends - starts).sum() > _MOST_ENTRIES:
        raise AtlasFullError
    owners, runs = expanded(starts, ends)
    order = np.argsort(runs, kind="stable")
    return np.split(owners[order], np.searchsorted(runs[order], np.arange(1, len(cuts) - 1)))
