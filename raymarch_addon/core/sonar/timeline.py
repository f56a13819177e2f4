"""The rings of a whole shot as one picture, which nodes read by the frame number.

A frame has two rows: its rings at its start, and the same rings at its end, so that a linear lookup between them gives
any sub-frame. The rings lie side by side in mixing order. The first texel says how to find the others.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..problems import LimitError
from ..texels import Layout
from .rings import is_turning, lifespan_of, period_of, ring_table

FEWEST_SLOTS, MOST_SLOTS = 8, 64
MOST_FRAMES = 8191  # cards allow 16,384 rows

HEADER = Layout("header", "float first_frame, float last_frame, float width, float height")
WAVE_ROW = Layout(
    "wave",
    "vec3 origin, float range",
    "vec3 axis_x, float fade_start",
    "vec3 axis_z, float half_angle",
    "vec3 spread, float softness",
    "vec3 heading, float gain",
    "vec3 color, float exponent",
    "vec3 trail_color, float strength",
    "float travelled, float period, float held, float faded",  # a sweep's are in turns
    "float front, float elapsed, bool is_endless, bool is_turning",  # since the firing, or since frame 0
    "vec3 spans",
)
TEXELS = WAVE_ROW.dtype.itemsize // 16
SLOT_WIDTH = 16  # texels

_SAME_MOMENT = 1e-4  # frames
_SAME_PLACE = 5  # decimals


@dataclass(frozen=True, eq=False)
class Track:
    """One emitter through the shot."""

    rings: Array  # one at each whole frame, with the distance travelled since frame 0
    fired: Array  # its firings, oldest first
    at_firing: Array  # the distance travelled at each
    anchors: Array | None  # its matrix at each, if pulses stay behind


def timeline(tracks: list[Track], frames: Array, fps: float, slots: int) -> Array:
    """Rows of RGBA. It has room for at least `slots` rings. The last of `frames` only ends the one before."""
    counts = np.zeros(len(frames) - 1, int)
    placed = []
    for track in tracks:
        for at, ends in _spans(track, frames, fps):
            placed.append((at, counts[at], ends))
            counts[at] += 1
    if counts.max() > MOST_SLOTS:
        raise LimitError(
            f"the wave nodes need {counts.max()} rings at frame {frames[counts.argmax()]:.0f}, and hold {MOST_SLOTS}. "
            "Make them for a collection of fewer emitters, or fire fewer pulses"
        )
    slots = max(slots, _power_of_two(counts.max()))
    # With powers of two, a texel's place is exact, and nothing leaks in from its neighbours.
    height = _power_of_two(2 * len(counts) + 1)
    table = WAVE_ROW.zeros(height * slots).reshape(height, slots)
    table["elapsed"], table["period"], table["exponent"], table["spans"] = -1, 1, 1, 1
    for at, slot, ends in placed:
        table[2 * at + 1, slot], table[2 * at + 2, slot] = ends
    pixels = np.zeros((height, slots, SLOT_WIDTH, 4), "f4")
    pixels[:, :, :TEXELS] = table.view("f4").reshape(height, slots, TEXELS, 4)
    pixels[0, 0, 0] = frames[0], frames[-2], slots * SLOT_WIDTH, height
    return pixels.reshape(height, -1, 4)


def rings_at(pixels: Array, moment: float) -> Array:
    """The texels that the nodes read at a moment."""
    first, last = pixels[0, 0, :2].tolist()
    whole, part = divmod(min(max(moment, first), last) - first, 1)
    start, end = pixels[2 * int(whole) + 1 :][:2] if len(pixels) > 1 else np.zeros((2, *pixels.shape[1:]))
    return start + (end - start) * part


def _power_of_two(least: int) -> int:
    return 1 << max(int(least) - 1, 0).bit_length()


def _spans(track: Track, frames: Array, fps: float) -> list[tuple[Array, list[Array]]]:
    """For each ring: the indices of the frames that need it, and its rows at their starts and at their ends."""
    rings, rows = track.rings, _rows(track.rings)
    is_on = rings["range"][:-1] > 0
    if not rings["is_pulse"][0]:
        at = np.flatnonzero(is_on)
        periods = period_of(rings)
        laps = np.floor(rings["travelled"][at] / periods[at])  # taken off, since a float has few digits
        ends = [rows[at], rows[at + 1]]
        for step, end in enumerate(ends):
            front = rings["travelled"][at + step]
            _time(end, front - laps * periods[at + step], front, frames[at + step] / fps)
        return [(at, ends)]

    spans = []
    lifespan = lifespan_of(rings)[:-1]
    for index, (is_first, successor) in enumerate(_succession(track)):
        fired_at = track.fired["frame"][index]
        is_needed = is_on & (frames[1:] > fired_at + _SAME_MOMENT)
        # Of the spent pulses from one place, the first and the latest say all about where crests have passed.
        if not is_first and successor is not None:
            is_needed &= rings["travelled"][:-1] - track.at_firing[successor] <= lifespan
        at = np.flatnonzero(is_needed)
        ends = [rows[at], rows[at + 1]]
        for step, end in enumerate(ends):
            front = rings["travelled"][at + step] - track.at_firing[index]
            _time(end, front, front, (frames[at + step] - fired_at + _SAME_MOMENT) / fps)
            for name in ("gain", "strength"):
                end[name] *= track.fired["strength"][index]
        if track.anchors is not None:
            _anchor(ends, rings[:1].copy(), track.anchors[index])
        spans.append((at, ends))
    return spans


def _succession(track: Track) -> list[tuple[bool, int | None]]:
    """For each pulse: whether it is the first from its place, and the next one from there."""
    count = len(track.fired)
    firsts: list[bool] = []
    successors: list[int | None] = [None] * count
    latest: dict[tuple[float, ...], int] = {}
    for index in range(count):
        place = () if track.anchors is None else tuple(track.anchors[index].round(_SAME_PLACE).flat)
        firsts.append(place not in latest)
        if place in latest:
            successors[latest[place]] = index
        latest[place] = index
    return list(zip(firsts, successors, strict=True))


def _rows(rings: Array) -> Array:
    source, rows = ring_table(rings), WAVE_ROW.zeros(len(rings))
    for name in set(rows.dtype.names or ()) & set(source.dtype.names or ()):
        rows[name] = source[name]
    rows["origin"] = rings["matrix"][:, :3, 3]
    rows["period"] = np.where(is_turning(rings), 1, rings["interval"])
    rows["is_endless"] = ~rings["is_pulse"]
    return rows


def _time(rows: Array, travelled: Array, front: Array, elapsed: Array) -> None:
    unit = np.where(rows["is_turning"], 2 * np.pi, 1)
    rows["travelled"], rows["front"], rows["elapsed"] = travelled / unit, front / unit, elapsed


def _anchor(ends: list[Array], ring: Array, matrix: Array) -> None:
    ring["matrix"] = matrix
    placed = _rows(ring)
    for end in ends:
        for name in ("origin", "axis_x", "axis_z"):
            end[name] = placed[name]
