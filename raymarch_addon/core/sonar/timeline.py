"""Follows each ring through a whole shot, as stretches of frames in which nothing changes but its progress."""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .forms import FORMS
from .rings import RING, is_turning, lifespan_of
from .tables.arrivals import Crests
from .tables.atlas import AtlasFullError
from .tables.cells import Wavefronts

MOST_FRAMES = 2**16
CLOCK_PERIOD = 512  # Progress is counted anew after this many frames, since a float has few digits.
SAME_MOMENT = 1e-4  # frames

_MOST_STRETCHES = 2**18
_SAME_PLACE = 5  # decimals
_SAME_PROGRESS = 1e-7
_SLOWEST_PACE = 1e6  # seconds for each unit of progress
_AFTERGLOW = ("held", "faded")


@dataclass(frozen=True, eq=False)
class Track:
    """Describes one emitter through the shot."""

    rings: Array  # one at each whole frame, with the distance travelled since frame 0; no range while it is off
    fired: Array  # its firings, oldest first
    at_firing: Array  # the distance travelled at each
    anchors: Array | None  # its matrix at each, if pulses stay behind
    highlights: "Track | None" = None
    echoes: "Stretches | None" = None

    def within(self, first: int, count: int) -> "Track":
        """Returns this many of its frames, from this index on."""
        highlights = self.highlights and self.highlights.within(first, count)
        echoes = self.echoes and _within(self.echoes, first, count)
        return replace(self, rings=self.rings[first : first + count], highlights=highlights, echoes=echoes)

    @property
    def is_pulsed(self) -> bool:
        return bool(self.rings["is_pulse"][0])

    @cached_property
    def steps(self) -> Array:
        """Holds the progress within each frame."""
        return np.diff(self.rings["travelled"])

    def has_constant_speed(self, frames: Array) -> bool:
        """Tells whether it has had one speed ever since its first crest left."""
        travelled, step = self.rings["travelled"], self.steps[0]
        moments, readings = (self.fired["frame"], self.at_firing) if self.is_pulsed else (np.zeros(1), np.zeros(1))
        expected = travelled[0] + step * (np.concatenate([frames, moments]) - frames[0])
        return bool(np.allclose(np.concatenate([travelled, readings]), expected, rtol=1e-7, atol=1e-5))

    def is_settled(self, frames: Array) -> bool:
        """Tells whether its pulses reach each point at times that do not depend on the frame, within a finite grid."""
        rings = self.rings
        is_constant = all((rings[name] == rings[name][0]).all() for name in ("matrix", "range", "form", "angle"))
        if not (self.is_pulsed and is_constant and self.has_constant_speed(frames)):
            return False
        pulses = self.pulses_at(np.arange(len(self.fired)), np.zeros(len(self.fired), int))
        if rings["form"][0] == FORMS["SPHERE"].number:
            return True
        return bool(np.isin(Wavefronts.of(pulses, pulses["range"], pulses["range"]).axis_shares, (0, 1)).all())

    def pulses_at(self, pulses: Array, frame_indices: Array) -> Array:
        """Returns each pulse's ring on its frame."""
        rings = self.rings[frame_indices]
        rings["travelled"] -= self.at_firing[pulses]
        rings["strength"] *= self.fired["strength"][pulses]
        rings["fired"] = self.fired["frame"][pulses]
        if self.anchors is not None:
            rings["matrix"] = self.anchors[pulses]
        return rings

    @cached_property
    def successors(self) -> Array:
        """Holds for each pulse the next one from the same place, or -1."""
        successors = np.full(len(self.fired), -1)
        latest: dict[tuple[float, ...], int] = {}
        for index in range(len(self.fired)):
            place = () if self.anchors is None else tuple(self.anchors[index].round(_SAME_PLACE).flat)
            if place in latest:
                successors[latest[place]] = index
            latest[place] = index
        return successors

    @property
    def is_first_from_its_place(self) -> Array:
        return ~np.isin(np.arange(len(self.fired)), self.successors)


class Stretches(NamedTuple):
    """Each entry is one ring through a stretch of frames. They are in mixing order."""

    start: Array  # indices of frames
    end: Array
    rings: Array  # on the first frame of the stretch
    next_rings: Array  # and a frame later

    @property
    def speed(self) -> Array:
        """Holds the progress in a frame."""
        return self.next_rings["travelled"] - self.rings["travelled"]

    def part(self, chosen: Array) -> "Stretches":
        return Stretches(*(column[chosen] for column in self))

    def clipped(self, start: Array, end: Array) -> "Stretches":
        """Cuts each stretch to its own span of frames, and drops those that lie outside it."""
        start, end = np.maximum(self.start, start).astype(int), np.minimum(self.end, end).astype(int)
        rings, next_rings = self.rings.copy(), self.next_rings.copy()
        for own in (rings, next_rings):
            own["travelled"] += self.speed * (start - self.start)
        return Stretches(start, end, rings, next_rings).part(start < end)


class Source(IntEnum):
    """Says what a ring comes from. The layer mixes them in this order."""

    WAVE = 0
    ECHO = 1
    HIGHLIGHT = 2


def live_stretches(tracks: list[Track], frames: Array) -> tuple[Stretches, Array]:
    """Returns the rings for as long as they show, and the `Source` of each. The last frame only ends the one before."""
    waves, highlights = (
        _joined([_stretches(track, frames, _cuts(track), track.at_firing) for track in own if track])
        for own in (tracks, [track.highlights for track in tracks])
    )
    parts = [waves, _joined([track.echoes for track in tracks if track.echoes]), highlights]
    return _joined(parts), np.repeat(list(Source), [len(part.start) for part in parts])


def echo_causes(track: Track, frames: Array, extra_lifespan: float, *, is_per_frame: bool) -> Stretches:
    """Returns a track's rings for as long as an echo of them can show."""
    cuts = np.arange(len(frames)) if is_per_frame else _cuts(track)
    return _stretches(track, frames, cuts, track.at_firing + extra_lifespan)


def while_alive(stretches: Stretches) -> Stretches:
    """Cuts each pulse down to the frames between its start and the end of its life."""
    rings, speed = stretches.rings, np.maximum(stretches.speed, _SAME_PROGRESS)
    born = stretches.start + np.floor(-rings["travelled"] / speed)
    gone = stretches.start + np.floor((lifespan_of(rings) - rings["travelled"]) / speed) + 1
    born, gone = (np.clip(own, stretches.start, stretches.end) for own in (born, gone))
    is_pulse = rings["is_pulse"]
    return stretches.clipped(np.where(is_pulse, born, stretches.start), np.where(is_pulse, gone, stretches.end))


def _within(stretches: Stretches, first: int, count: int) -> Stretches:
    """Counts the frames from `first`. No stretch may run across the start of one of the clock's periods."""
    shifted = stretches._replace(start=stretches.start - first, end=stretches.end - first)
    rows, periods = expanded(
        np.maximum(shifted.start, 0) // CLOCK_PERIOD, np.maximum(shifted.end, 0) // CLOCK_PERIOD + 1
    )
    return shifted.part(rows).clipped(periods * CLOCK_PERIOD, np.minimum((periods + 1) * CLOCK_PERIOD, count - 1))


def unsettled_stretches(tracks: list[Track], frames: Array) -> Stretches:
    """Returns the rings that tell where crests have passed, for the tracks that `settled_crests` leaves out."""
    found = []
    for track in tracks:
        if not track.is_settled(frames):
            cuts = _cuts(track) if track.has_constant_speed(frames) else np.arange(len(frames))
            # Of the spent pulses from one place, the first and the latest say all about where crests have passed.
            is_kept = track.is_first_from_its_place | (track.successors < 0)
            found.append(_stretches(track, frames, cuts, np.where(is_kept, np.inf, track.at_firing[track.successors])))
    return _joined(found)


def settled_crests(tracks: list[Track], frames: Array, fps: float) -> tuple[Crests, Array]:
    """Returns the pulses of the settled tracks, and which are the first from their place. Time starts at `frames`."""
    found = [(np.zeros(0, RING), np.zeros(0), np.zeros(0), np.zeros(0), np.zeros(0, bool))]
    for track in tracks:
        if track.rings["range"][0] > 0 and track.is_settled(frames):
            count = len(track.fired)
            pulses = track.pulses_at(np.arange(count), np.zeros(count, int))
            departure, pace = departures(pulses, frames, fps), np.full(count, _pace(1 / fps, track.steps[0]))
            spent = departure + pace * np.where(is_turning(pulses), 2 * np.pi, pulses["range"])
            superseded = np.append(spent, np.inf)[track.successors]
            found.append((pulses, departure, pace, superseded, track.is_first_from_its_place))
    *columns, is_first = map(np.concatenate, zip(*found, strict=True))
    crests = Crests(*columns)
    order = np.argsort(crests.departure, kind="stable")
    return crests.part(order), is_first[order]


def departures(rings: Array, frames: Array, fps: float) -> Array:
    """Returns the seconds from the first of `frames` to each firing. A continuous wave leaves at frame 0."""
    return (rings["fired"] * rings["is_pulse"] - SAME_MOMENT - frames[0]) / fps


def mean_paces(stretches: Stretches, frames: Array, fps: float) -> tuple[Array, Array]:
    """Returns the seconds that each crest has taken for a unit of progress, on its first frame and a frame later."""
    fired = stretches.rings["fired"] * stretches.rings["is_pulse"]
    paces = []
    for step, rings in enumerate((stretches.rings, stretches.next_rings)):
        elapsed = frames[stretches.start + step] - fired
        has_left = np.abs(elapsed) > 0.5
        frames_taken, progress = np.where(has_left, (elapsed, rings["travelled"]), (1 + 0 * elapsed, stretches.speed))
        paces.append(_pace(np.abs(frames_taken) / fps, np.abs(progress)))
    return paces[0], paces[1]


def _pace(seconds: Array | float, progress: Array | float) -> Array:
    return seconds / np.maximum(progress, np.divide(seconds, _SLOWEST_PACE))


def _cuts(track: Track) -> Array:
    """Returns the indices of the frames at which a stretch starts, and of the last frame."""
    rings = track.rings
    changes = np.zeros(len(track.steps), bool)
    for name in set(RING.names or ()) - {"travelled", *_AFTERGLOW}:
        changes |= (rings[name][1:] != rings[name][:-1]).reshape(len(changes), -1).any(axis=1)
    for name in _AFTERGLOW:
        changes |= np.abs(np.diff(rings[name])) > _SAME_PROGRESS
    starts = changes | (np.arange(len(changes)) % CLOCK_PERIOD == 0)
    starts[1:] |= changes[:-1] | (np.abs(np.diff(track.steps)) > _SAME_PROGRESS)
    return np.append(np.flatnonzero(starts), len(changes))


def _stretches(track: Track, frames: Array, cuts: Array, ages_from: Array) -> Stretches:
    """A pulse is dropped once the emitter's wave has travelled a whole lifespan beyond that pulse's `ages_from`."""
    if not track.is_pulsed:
        start, end = cuts[:-1], cuts[1:]
        rings, next_rings = track.rings[start], track.rings[start + 1]
    else:
        born = np.searchsorted(frames[1:], track.fired["frame"] + SAME_MOMENT, "right")
        gone = np.searchsorted(track.rings["travelled"][:-1], ages_from + lifespan_of(track.rings).max(), "right")
        first_cut = np.searchsorted(cuts, born, "right") - 1
        pulses, cut = expanded(first_cut, np.where(gone > born, np.searchsorted(cuts, gone), first_cut))
        if len(pulses) > _MOST_STRETCHES:
            raise AtlasFullError
        start, end = np.maximum(cuts[cut], born[pulses]), np.minimum(cuts[cut + 1], gone[pulses])
        rings, next_rings = track.pulses_at(pulses, start), track.pulses_at(pulses, start + 1)
    is_on = rings["range"] > 0
    return Stretches(start[is_on], end[is_on], rings[is_on], next_rings[is_on])


def expanded(starts: Array, ends: Array) -> tuple[Array, Array]:
    """Returns the index of each range once for every number in it, and those numbers."""
    counts = ends - starts
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (ends - np.cumsum(counts))[owners]


def _joined(parts: list[Stretches]) -> Stretches:
    if sum(len(part.start) for part in parts) > _MOST_STRETCHES:
        raise AtlasFullError
    empty = Stretches(np.zeros(0, int), np.zeros(0, int), np.zeros(0, RING), np.zeros(0, RING))
    return Stretches(*(np.concatenate(column) for column in zip(empty, *parts, strict=True)))
