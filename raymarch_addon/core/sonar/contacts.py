"""Finds the moments at which a moving point lands or strikes something, which fire pulses."""

from bisect import bisect
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Array, lengths

_TREMOR = 0.005  # of a body's size
_WINDOW = 0.25  # seconds before and after a contact in which the motion is examined
_SLOPE_WINDOW = 2.0  # seconds over which the ground's slope is measured
_SLIGHT = 0.35  # the share of one move under which another counts as slight


class _Landing(NamedTuple):
    sample: int
    drop: float  # the height of the fall that it ends
    speed: float  # the greatest speed of that fall


def contacts(positions: Array, threshold: float, fps: float, size: float, *, is_limb: bool) -> tuple[Array, Array]:
    """Returns the samples at which a motion lands or strikes something, and their speeds as shares of the greatest.

    `size` is that of the moving body. Motion that is tiny beside it is a tremor, and no contact.
    """
    tremor, window = _TREMOR * size, max(round(_WINDOW * fps), 1)
    heights = _levelled(positions[:, 2], round(_SLOPE_WINDOW * fps)) if is_limb else positions[:, 2]
    landings = _landings(heights, window, tremor)
    impact = _collisions(positions, window, tremor, is_limb=is_limb)
    if is_limb:
        # A walk cycle never quite matches the speed of what carries it, so a planted foot slides and stops.
        impact[_is_planted(heights, landings)] = 0
    for landing in landings:
        impact[landing.sample] = landing.speed
    if not impact.any():
        return np.zeros(0, int), np.zeros(0)
    impact /= impact.max()
    strongest_nearby = sliding_window_view(np.pad(impact, 2), 5).argmax(axis=1) == 2
    found = np.flatnonzero(strongest_nearby & (impact >= max(threshold, 1e-6)))
    return found, impact[found]


def _levelled(heights: Array, span: int) -> Array:
    """Returns the heights without their usual descent. Downhill, a foot that slides would never stop falling."""
    if not 0 < span < len(heights):
        return heights
    descent = max(np.median(heights[:-span] - heights[span:]) / span, 0)
    return heights + descent * np.arange(len(heights))


def _landings(heights: Array, window: int, tremor: float) -> list[_Landing]:
    """Returns the ends of all falls, except for tremors, wavering in mid-air and the dip of a toe."""
    falling = -np.diff(heights)
    landings: list[_Landing] = []
    dips: list[_Landing] = []
    top = 0
    for index in range(1, len(falling)):
        if falling[index - 1] <= 0:
            top = index
        elif falling[index] <= 0.05 * (fastest := falling[top:index].max()):
            drop, after = heights[top] - heights[index], heights[index : index + window + 1] - heights[index]
            wavers = drop < _SLIGHT * np.abs(after).max()
            # At toe-off a foot dips from where it stood, and then lifts higher than that.
            stood = np.ptp(heights[max(top - window, 0) : top + 1]) < _SLIGHT * drop
            if drop > tremor and not wavers:
                (dips if stood and after.max() > drop else landings).append(_Landing(index, drop, fastest))
            top = index
    return sorted(landings + [dip for dip in dips if _starts_in_air(dip, landings, heights)])


def _starts_in_air(fall: _Landing, landings: list[_Landing], heights: Array) -> bool:
    """A pose that is held before a clip starts is as still as a planted foot, but well above the nearest landings."""
    place = bisect(landings, fall)
    grounds = [heights[landing.sample] for landing in landings[max(place - 1, 0) : place + 1]]
    return bool(grounds) and heights[fall.sample] + _SLIGHT * fall.drop > max(grounds)


def _is_planted(heights: Array, landings: list[_Landing]) -> Array:
    """Returns, for each sample, whether the point has not clearly lifted since it landed.

    A point that starts at the height of its first landing counts as planted from the start.
    """
    is_planted = np.zeros(len(heights), bool)
    starts = [(landing.sample, landing) for landing in landings] + [(0, first) for first in landings[:1]]
    for start, landing in starts:
        is_low = heights[start:] < heights[landing.sample] + _SLIGHT * landing.drop
        is_planted[start:] |= np.logical_and.accumulate(is_low)
    return is_planted


def _collisions(positions: Array, window: int, tremor: float, *, is_limb: bool) -> Array:
    """Returns the speed lost at each sample that takes most of it at once. Easing out and a throw's top give 0."""
    velocity = np.diff(positions, axis=0)
    speed = lengths(velocity)
    impact = np.zeros(len(positions))
    for index in range(1, len(velocity)):
        before = speed[index - 1]
        onwards = velocity[index] @ velocity[index - 1] / max(before, 1e-12)
        was_steady = before > 0.8 * speed[max(index - 3, 0)] and velocity[index - 1, 2] < 0.5 * before
        approach = np.linalg.norm(positions[index] - positions[max(index - window, 0)])
        # A limb turns round just as abruptly at each end of its swing, but then it rises or drops.
        swings_on = is_limb and np.ptp(positions[index : index + window + 1, 2]) > 2 * tremor
        if was_steady and onwards < 0.3 * before and approach > 2 * tremor and not swings_on:
            impact[index] = before - max(onwards, 0)
    return impact
