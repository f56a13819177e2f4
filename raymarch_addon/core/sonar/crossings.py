"""Finds when a warped clock shows given times."""

from collections.abc import Callable
from math import ceil

import numpy as np

from ..arrays import Array

_SAMPLES_PER_FRAME = 4
_BISECTIONS = 20
_SAME_TIME = 1e-4
_LARGEST_STEP = 1e-2  # a clock that still moves this far within the last bisection has jumped


def sampled(clock: Callable[[float], float], start: float, end: float) -> tuple[Array, Array]:
    """Returns closely spaced frames, among them every whole one, and the clock's time at each."""
    steps = np.arange(ceil(start * _SAMPLES_PER_FRAME), end * _SAMPLES_PER_FRAME)
    frames = np.unique([start, *steps / _SAMPLES_PER_FRAME, end])
    return frames, np.array([clock(frame) for frame in frames])


def crossings(clock: Callable[[float], float], frames: Array, times: Array, wanted: float) -> list[float]:
    """Returns the frames at which the clock arrives at a time, in either direction. A jump over it does not count."""
    sides = np.where(np.abs(times - wanted) < _SAME_TIME, 0, np.sign(times - wanted))
    found = [frames[0]] if sides[0] == 0 else []
    for index in np.flatnonzero((sides[:-1] != 0) & (sides[1:] != sides[:-1])):
        early, late = frames[index : index + 2]
        if sides[index + 1] != 0:
            for _ in range(_BISECTIONS):
                middle = (early + late) / 2
                early, late = (middle, late) if np.sign(clock(middle) - wanted) == sides[index] else (early, middle)
        if abs(clock(late) - wanted) < _LARGEST_STEP:
            found.append(late)
    return found
