"""Works out when pulses fire. Each source of pulses comes down to trains: a first firing and its even repeats."""

from collections.abc import Iterable

import numpy as np

from ..arrays import Array
from ..problems import LimitError
from .rings import MAX_RINGS

# Fires at frame + n * period for each whole n from `first` to `last`. Either may be endless.
TRAIN = np.dtype([(name, "f8") for name in ("frame", "strength", "period", "first", "last")])
FIRING = np.dtype([("emitter", "i8"), ("frame", "f8"), ("strength", "f8")])

_SAME_MOMENT = 1e-4  # frames


def trains(rows: Iterable[tuple[float, ...]]) -> Array:
    return np.array(list(rows), TRAIN)


def once(frames: Iterable[float], strengths: Iterable[float]) -> Array:
    return trains((frame, strength, 1, 0, 0) for frame, strength in zip(frames, strengths, strict=True))


def firings(table: Array, earliest: Array | float, latest: float, emitters: Array | None = None) -> Array:
    """Returns the firings in a span of frames, by emitter and then oldest first. Of two at once, the stronger stays."""
    table = limited(table, earliest, latest)
    first, last = table["first"], table["last"]
    counts = np.maximum(last - first + 1, 0)
    if counts.sum() > 16 * MAX_RINGS:
        row = None if emitters is None else int(emitters[counts.argmax()])
        raise LimitError(f"more than {MAX_RINGS:,} pulses are in flight at once", row=row)
    counts = counts.astype(int)
    rows = np.repeat(np.arange(len(table)), counts)
    repeat = first[rows] + np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)

    fired = np.zeros(len(rows), FIRING)
    fired["emitter"] = 0 if emitters is None else emitters[rows]
    fired["frame"] = table["frame"][rows] + repeat * table["period"][rows]
    fired["strength"] = table["strength"][rows]
    moment = np.round(fired["frame"] / _SAME_MOMENT)
    order = np.lexsort((-fired["strength"], moment, fired["emitter"]))
    is_new = (np.diff(moment[order], prepend=np.nan) != 0) | (np.diff(fired["emitter"][order], prepend=-1) != 0)
    return fired[order[is_new]]


def limited(table: Array, earliest: Array | float, latest: float) -> Array:
    """Returns the trains, cut to a span of frames."""
    cut = table.copy()
    cut["first"] = np.maximum(table["first"], np.ceil((earliest - _SAME_MOMENT - table["frame"]) / table["period"]))
    cut["last"] = np.minimum(table["last"], np.floor((latest + _SAME_MOMENT - table["frame"]) / table["period"]))
    return cut


def looped(table: Array, start: float, length: float) -> Array:
    """Returns trains that repeat the firings of one stretch of frames for ever, in both directions."""
    fired = firings(table, start, start + length - 2 * _SAME_MOMENT)
    return trains((frame, strength, length, -np.inf, np.inf) for _, frame, strength in fired)
