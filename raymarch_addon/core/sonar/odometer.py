"""Integrates a wave's speed, to find how far it has travelled by a frame."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Protocol

import numpy as np

from ..arrays import Array

_LONGEST_MEMORY = 2**20  # frames


class Odometer(Protocol):
    def distance(self, frames: Array) -> Array:
        """Returns the distance travelled between frame 0 and each of these frames."""


@dataclass(frozen=True)
class Steady:
    per_frame: float

    def distance(self, frames: Array) -> Array:
        return self.per_frame * frames


class Varying:
    """Integrates by the trapezoid rule over whole frames, plus the part frame. Outside `span` the speed is constant."""

    def __init__(
        self, speeds_at: Callable[[Array], Array], fps: float, span: tuple[float, float] = (-inf, inf)
    ) -> None:
        self._speeds_at = speeds_at
        self._fps = fps
        self._span = np.floor(span[0]), np.ceil(span[1])
        # Sums run outwards from one fixed frame, so that they never depend on which frames came first.
        self._base = float(np.clip(0, *self._span))
        self._speeds = {direction: self._per_frame(np.array([self._base])) for direction in (1, -1)}
        self._sums = {direction: np.zeros(1) for direction in (1, -1)}

    def _per_frame(self, frames: Array) -> Array:
        return np.maximum(np.nan_to_num(self._speeds_at(np.clip(frames, *self._span)), posinf=0), 0) / self._fps

    def distance(self, frames: Array) -> Array:
        both = self._from_base(np.append(frames, 0.0))
        return both[:-1] - both[-1]

    def _from_base(self, frames: Array) -> Array:
        whole = np.clip(np.floor(frames), *self._span)
        sums, speeds = np.empty(len(frames)), np.empty(len(frames))
        for direction, side in ((1, whole >= self._base), (-1, whole < self._base)):
            steps = np.abs(whole[side] - self._base).astype(int)
            self._extend(direction, steps.max(initial=0))
            sums[side], speeds[side] = (direction * self._sums[direction][steps], self._speeds[direction][steps])
        return sums + (speeds + self._per_frame(frames)) / 2 * (frames - whole)

    def _extend(self, direction: int, steps: int) -> None:
        known = self._speeds[direction]
        if steps >= len(known):
            frames = self._base + direction * np.arange(len(known), steps + 64)
            speeds = self._speeds[direction] = np.append(known, self._per_frame(frames))
            self._sums[direction] = np.append(0, np.cumsum((speeds[1:] + speeds[:-1]) / 2))


class Looped:
    """Repeats one stretch of frames. With a `period`, it also fits a whole number of those into each loop."""

    def __init__(self, inner: Odometer, start: float, length: float, period: float = 0.0) -> None:
        self._inner, self._start, self._length = inner, start, length
        self._at_start, at_end = inner.distance(np.array([start, start + length]))
        self._lap = at_end - self._at_start
        self._scale = max(round(self._lap / period), 1) * period / self._lap if period and self._lap else 1.0

    def distance(self, frames: Array) -> Array:
        laps, rest = np.divmod(frames - self._start, self._length)
        within = self._inner.distance(self._start + rest) - self._at_start
        return self._at_start + (laps * self._lap + within) * self._scale


def covered_before(odometer: Odometer, frames: Array, durations: Array) -> Array:
    """Returns how far the wave has travelled during each duration, up to the frame at which that ends."""
    return odometer.distance(frames) - odometer.distance(frames - np.minimum(durations, _LONGEST_MEMORY))


def frame_before(odometer: Odometer, frame: float, distance: float) -> float:
    """Returns a frame so early that the wave has travelled at least this far since."""
    now = odometer.distance(np.array([frame]))[0]
    back = 16.0
    while back < _LONGEST_MEMORY and now - odometer.distance(np.array([frame - back]))[0] < distance:
        back *= 2
    return frame - back


def frame_after(odometer: Odometer, frame: float, distance: float) -> float | None:
    """Returns the frame by which the wave has travelled this far since `frame`, or None if it never does.

    A negative distance looks back.
    """
    sign = 1 if distance >= 0 else -1
    goal = odometer.distance(np.array([frame]))[0] + distance

    def arrived(frames: float) -> bool:
        return bool(sign * (odometer.distance(np.array([frame + sign * frames]))[0] - goal) >= 0)

    early, late = 0.0, 1.0
    while not arrived(late):
        early, late = late, 2 * late
        if late > _LONGEST_MEMORY:
            return None
    while late - early > 1e-6:
        middle = (early + late) / 2
        early, late = (early, middle) if arrived(middle) else (middle, late)
    return frame + sign * late
