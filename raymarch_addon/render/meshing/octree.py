"""Splits cells near the surface until one vertex in each describes it, with few waits for the GPU.

Python has no indirect dispatch. So each wait tells how many blocks are queued, and is followed by rounds for exactly
those, and by a few more on a guess. shaders/meshing/octree/queue.glsl makes any guess correct.
"""

from typing import NamedTuple

import numpy as np

from ...core.meshing.lattice import ROOT_SIDE
from ...core.problems import LimitError
from ..gpu.constants import INDEX_BIAS, ROOT_BLOCK
from ..gpu.variants import SAMPLES_MATERIAL
from .sampler import Sampler
from .tables import Download, Job, Tables

_CORNERS = 27
_MOST_PROBES = 37  # that the judge takes in one cell
_FIRST_ROUNDS = (1, 8, 64, 512)  # these take a whole level each, whatever the shapes
_LARGEST_ROUND = 1 << 15
# After each wait: how many rounds follow on a guess. An idle invocation costs a software GPU half as much as a busy
# one, so the guesses grow bold only as the waits add up.
_GUESSED_ROUNDS = (2, 1, 1, 2, 4, 12)
_SMALL_ROUND = 1024  # blocks; a guess that is no larger wastes next to nothing
_BLOCKS_TO_EXTRAPOLATE = 2000


class TooManyCellsError(LimitError):
    def __init__(self, excess: float) -> None:
        super().__init__("the mesh would exhaust memory")
        self.excess = excess  # how many times too many


class Refinement(NamedTuple):
    """Holds what the rounds need beyond the values of their tables."""

    sampler: Sampler
    paint: Sampler | None  # the regions that change only the materials
    has_looks: bool
    most_blocks: int
    even_levels: int | None  # how many levels an even mesh has


def build_octree(tables: Tables, refinement: Refinement) -> "Job[int]":
    """Adds the tables of shaders/meshing/octree, and returns the number of blocks."""
    _plant_root(tables)
    judged, blocks, waits = ROOT_BLOCK, ROOT_BLOCK + 1, 0
    rounds = list(_FIRST_ROUNDS)
    while rounds:
        is_last_level = waits > 0 and refinement.even_levels == len(_FIRST_ROUNDS) + waits
        tables.reserve("blocks", blocks + 8 * sum(rounds) * (not is_last_level), kept=blocks)
        for name, texels in (("states", 8), ("surroundings", _CORNERS), ("distances", _CORNERS)):
            tables.reserve(name, texels * (judged + sum(rounds)), "R32F", kept=texels * judged)
        for size in rounds:
            _run_round(tables, refinement, size, may_split=not is_last_level)
        if is_last_level:
            break
        (queue,) = yield [Download(tables["queue"], 1)]
        judged, blocks = queue[0, :2].astype(int).tolist()
        backlog = blocks - judged
        _check_size(refinement, blocks, backlog, len(_FIRST_ROUNDS) + waits)
        rounds = [min(backlog - done, _LARGEST_ROUND) for done in range(0, backlog, _LARGEST_ROUND)]
        if backlog and refinement.even_levels is None:
            guess = min(4 * backlog, max(blocks // 100, _SMALL_ROUND))
            rounds += [guess] * _GUESSED_ROUNDS[min(waits, len(_GUESSED_ROUNDS) - 1)]
        waits += 1
    for name in ("corner_slopes", "corner_looks", "paint_distances"):
        del tables[name]
    return blocks


def _plant_root(tables: Tables) -> None:
    """Queues the root. In the block before it, cell 0 is the one that it splits, and cell 1 is all space beyond."""
    states = (np.array([ROOT_BLOCK, 0, 0, 0, 0, 0, 0, 0], "i4") + INDEX_BIAS).view("f4")
    tables.upload("blocks", np.array([(ROOT_SIDE,) * 3 + (0,)] * (ROOT_BLOCK + 1)))
    tables.upload("states", states)
    tables.upload("queue", np.array([(ROOT_BLOCK, ROOT_BLOCK + 1, 0, 0)]))
    tables.add("next_queue", 1)


def _run_round(tables: Tables, refinement: Refinement, blocks: int, *, may_split: bool) -> None:
    sampler, paint, corners = refinement.sampler, refinement.paint, _CORNERS * blocks
    tables.reserve("corner_slopes", corners)
    tables.reserve("corner_looks", corners * refinement.has_looks)
    tables.reserve("paint_distances", 8 * blocks * bool(paint), "R32F")
    if paint:
        values = {**paint.values, "u_to_paint": paint.program.origin - sampler.program.origin}
        tables.run("paint_distances", 8 * blocks, paint.features, paint.cost, **values)
    looks = {SAMPLES_MATERIAL} if refinement.has_looks else set()
    tables.run("corners", corners, sampler.features | looks, sampler.cost, t_materials=tables.values["t_looks"])
    if may_split:
        tables.run_counting("judge", 8 * blocks, sampler.features, _MOST_PROBES * sampler.cost)
    tables.run("split", 8 * blocks, u_may_split=may_split)
    tables.swap("queue", "next_queue")


def _check_size(refinement: Refinement, count: int, backlog: int, levels: int) -> None:
    """Raises if the octree will outgrow its limit. Each further level of an even mesh has four times the blocks."""
    expected = float(count)
    if refinement.even_levels is not None and backlog > _BLOCKS_TO_EXTRAPOLATE:
        expected += backlog * (4.0 ** (refinement.even_levels - levels) - 4) / 3
    if expected > refinement.most_blocks:
        raise TooManyCellsError(expected / refinement.most_blocks)
