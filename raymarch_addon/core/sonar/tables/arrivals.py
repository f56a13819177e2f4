"""Finds for each cell the pulses whose crests can be the first or the latest to have passed a point in it.

These pulses stay where they were fired and keep their speed, so the time at which one reaches a point does not depend
on the frame. A pulse drops out of a cell if another one reaches all that it does there, and beats it throughout.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...arrays import Array, axes_of, lengths
from ..rings import ring_table
from .cells import Cells, Detail, Pairs, Verdict, Wavefronts, subdivide


@dataclass(frozen=True, eq=False)
class Crests:
    """Holds pulses in the order of their departure. Times are in seconds."""

    rings: Array
    departure: Array
    pace: Array  # for each unit of progress
    superseded: Array  # when a later pulse from the same place has passed through all of its range

    @cached_property
    def fronts(self) -> Wavefronts:
        return Wavefronts.of(self.rings, np.zeros(len(self.rings)), self.rings["range"].astype(float))

    @cached_property
    def table(self) -> Array:
        return ring_table(self.rings)

    @cached_property
    def headings(self) -> Array:
        """Holds the middle of each beam, in world space."""
        return np.einsum("na,nai->ni", self.table["heading"], axes_of(self.rings["matrix"]))

    def part(self, chosen: Array) -> "Crests":
        return Crests(self.rings[chosen], self.departure[chosen], self.pace[chosen], self.superseded[chosen])


class _Linear(NamedTuple):
    """Approximates a quantity over each pair's cell by a plane."""

    at_centre: Array
    gradient: Array
    error: Array  # The quantity differs from the plane by at most this.

    def negated(self) -> "_Linear":
        return _Linear(-self.at_centre, -self.gradient, self.error)

    def can_be_below(self, others: Array, half_size: Array) -> Array:
        """Tells for each pair whether its quantity can be below that of another pair somewhere in their cell."""
        tilt = np.abs(self.gradient - self.gradient.take(others, axis=0)) @ half_size
        return self.at_centre - self.at_centre[others] <= tilt + self.error + self.error[others]


class _Passage(NamedTuple):
    """Describes for each pair how the crest crosses the cell."""

    touches: Array
    covers: Array
    is_in_beam: Array  # The whole cell is.
    beyond_range: _Linear  # the distance minus the range
    time: _Linear
    earliest: Array
    latest: Array


def first_cells(crests: Crests, detail: Detail) -> Cells:
    if len(crests.rings) <= detail.enough:
        return Cells.single(np.arange(len(crests.rings)))

    def judge(pairs: Pairs) -> Verdict:
        passage = _passage(crests, pairs)
        can_win = _can_win(pairs, passage, passage.time, np.ones(len(pairs.ring), bool))
        return _verdict(pairs, passage.touches & can_win, passage.covers)

    return subdivide(crests.fronts, np.arange(len(crests.rings)), crests.fronts.box(holds_all=True), judge, detail)


def latest_cells(crests: Crests, start: float, end: float, detail: Detail) -> Cells:
    """The cells hold for all moments from `start` to `end`."""
    fired = np.flatnonzero((crests.departure <= end) & (crests.superseded > start))
    if len(fired) <= detail.enough:
        return Cells.single(fired)

    def judge(pairs: Pairs) -> Verdict:
        passage = _passage(crests, pairs)
        has_passed = passage.latest <= start
        can_win = _can_win(pairs, passage, passage.time.negated(), has_passed)
        return _verdict(pairs, passage.touches & can_win & (passage.earliest <= end), passage.covers & has_passed)

    return subdivide(crests.fronts, fired, crests.fronts.box(holds_all=True), judge, detail)


def _verdict(pairs: Pairs, matters: Array, covers: Array) -> Verdict:
    """Smaller cells may still part two pulses that both cover this one, so its first entry never counts as certain."""
    kept = np.flatnonzero(matters)
    is_certain = covers.copy()
    is_certain[kept[np.diff(pairs.cell[kept], prepend=-1) > 0]] = False
    return Verdict(matters, is_certain)


def _passage(crests: Crests, pairs: Pairs) -> _Passage:
    ring, radius = pairs.ring, float(np.linalg.norm(pairs.half_size))
    reach, pace = crests.fronts.outer.astype("f4")[ring], crests.pace.astype("f4")[ring]
    departure, distance = crests.departure[ring], lengths(pairs.travel)
    direction = pairs.travel / np.maximum(distance, 1e-20)[:, None]
    touches, is_in_beam = pairs.nearest < reach, np.ones(len(ring), bool)
    if (crests.table["half_angle"] >= 0).any():
        half_angle = np.where(crests.table["half_angle"] < 0, np.inf, crests.table["half_angle"])[ring]
        angle = np.arccos(np.clip(np.einsum("ni,ni->n", direction, crests.headings[ring]), -1, 1))
        spread = np.where(distance > radius, np.arcsin(radius / np.maximum(distance, radius)), np.pi) + 1e-3
        touches &= angle - spread <= half_angle
        is_in_beam = angle + spread <= half_angle

    # A distance is convex, and its curvature is at most the inverse of its least value.
    error = np.minimum(radius**2 / np.maximum(2 * pairs.nearest, 1e-20), 2 * radius)
    beyond_range, nearest, farthest = _Linear(distance - reach, direction, error), pairs.nearest, pairs.farthest
    if crests.table["is_turning"].any():  # A sweep is only known to pass at some time within its turn.
        turns = crests.table["is_turning"][ring] != 0
        distance, error = np.where(turns, np.pi, distance), np.where(turns, np.pi, error)
        nearest, farthest = np.where(turns, 0, nearest), np.where(turns, 2 * np.pi, farthest)
        direction = direction * ~turns[:, None]
    at_centre, earliest, latest = (departure + pace * progress for progress in (distance, nearest, farthest))
    time, covers = _Linear(at_centre, direction * pace[:, None], error * pace), is_in_beam & (pairs.farthest < reach)
    return _Passage(touches, covers, is_in_beam, beyond_range, time, earliest, latest)


def _can_win(pairs: Pairs, passage: _Passage, time: _Linear, has_passed: Array) -> Array:
    """Tells which pairs can have the least `time` somewhere in their cell. Only one that has passed can beat others."""
    half_size = pairs.half_size
    # One rival is the best pulse that covers the cell.
    is_rival = has_passed & passage.covers
    rival = _least_in_cell(pairs, np.where(is_rival, time.at_centre, np.inf))
    can_win = ~is_rival[rival] | time.can_be_below(rival, half_size)
    # The other one reaches farthest, and so reaches wherever many others do. It decides along the edge of the range.
    is_rival = has_passed & passage.is_in_beam
    rival = _least_in_cell(pairs, np.where(is_rival, passage.beyond_range.at_centre, np.inf))
    reaches_farther = passage.beyond_range.can_be_below(rival, half_size)
    return can_win & (~is_rival[rival] | reaches_farther | time.can_be_below(rival, half_size))


def _least_in_cell(pairs: Pairs, scores: Array) -> Array:
    """Returns for each pair the index of the pair with the least score in the same cell."""
    starts = np.flatnonzero(np.diff(pairs.cell, prepend=-1))
    winners = np.flatnonzero(scores == np.minimum.reduceat(scores, starts)[pairs.cell])
    of_cell = np.empty(len(starts), int)
    of_cell[pairs.cell[winners]] = winners
    return of_cell[pairs.cell]
