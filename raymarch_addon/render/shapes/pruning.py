"""Prunes a program into a tree of cells, coarse to fine, without waiting for the GPU.

Python has no indirect dispatch. So the pools are sized from the program alone, each sparse level is dispatched
at the largest size that it can have, and its real size stays on the GPU. A full pool only makes lists longer.

Behind the tree, the pools have room for a patch: a second tree, which shares every cell that a change cannot reach.
The tree of an endless repeat's period takes the same room, so a program with one is never patched.
"""

from math import ceil, log2
from typing import NamedTuple

from gpu.types import GPUTexture

from ...core.arrays import Array
from ...core.difference import Difference
from ...core.problems import LimitError
from ...core.shapes.lattices import SharedPeriod
from ...core.shapes.program import ShapeProgram
from ..gpu import variants
from ..gpu.constants import FAR, SIDE_PER_DETAIL, SPARSE_LEVELS, TOP_CELLS, UNSPLIT_ENTRIES, WORD_BITS
from ..gpu.device import Device, TextureFormat, Values, table_size

_DENSE_SIDES = (8, 16, TOP_CELLS)
_SHORTLISTS = _DENSE_SIDES[0] ** 3
_DENSE_CELLS = _SHORTLISTS + sum(side**3 for side in _DENSE_SIDES)
_CHUNK = 2 * WORD_BITS  # the entries that one invocation of the shortlist pass tests
_CEILING_PARTS = 16  # the most invocations that share the search for one shortlist's ceiling
_LONGEST_SHORT_PROGRAM = 2 * _CHUNK  # it needs no shortlists
_SHORTLISTED, _SHORTLISTED_IN_PATCH = 0.25, 0.75  # of a tree's entries at most: the finer levels need the room more
_WORD_VERDICTS = WORD_BITS // 2  # as shaders/shapes/pruning/verdicts.glsl packs them
_RUN_SHIFT = 8  # one invocation of the prefix sum takes 2 ** this many values
_LONGEST_TOP_TIER = 400  # each item adds up these sums for itself, which saves a dispatch
_MAX_ENTRIES = 2**24  # indices are stored in floats, which count exactly up to this
_MAX_BLOCKS = 160_000  # of eight cells; crowded levels stop splitting before they need more
_MAX_SLOWDOWN = 8  # distances that fall short reach more cells, and so need larger pools
_SURELY_FINISHED = 10_000  # entries: no driver is known to cut short a run through this many
_BUSY_INVOCATIONS = 2**15  # enough to keep a graphics card busy
_MOST_PATCHED_NODES = 1000  # the pools stop growing with the program
_PATCH_SHARE = 4  # a patch has this many times less room than the tree


class PruningJob(NamedTuple):
    device: Device
    name: str  # of its pools
    program: ShapeProgram
    uniforms: Values  # of the unpruned program
    features: variants.Features
    reach: float  # distances stay exact this far from the surface
    skipped: int  # levels of cells
    finest: float  # the side below which cells do not split


class TreePatch(NamedTuple):
    base: ShapeProgram  # whose tree is in the pools, and has the same cube and the same entries
    change: Difference


def fits_in_patch(patch: TreePatch, reach: float) -> bool:
    """Says whether the change reaches so few shapes that their cells have room in a patch."""
    base, change = patch
    cell_side = 2 * (float(base.half_size.max()) + reach) / TOP_CELLS
    most = min(2 / _PATCH_SHARE, _MOST_PATCHED_NODES / len(base.nodes))  # a tree seldom fills half of its room
    return change.share_within(base.bounds.centre, 2 * cell_side) <= most


def prune_whole(job: PruningJob) -> Values:
    """Prunes the program, and returns the uniforms of shaders/shapes/field/cells.glsl that this changes."""
    pools, cube = _Pools(job, job.program), _cube_of(job)
    tree = _Tree(job, pools, pools.front, cube)
    tree.shortlist(tree.room.share(_SHORTLISTED))
    return {**tree.refine(), "u_grid": (cube, tree.first_top_cell, job.reach)}


def prune_patch(job: PruningJob, patch: TreePatch) -> Values:
    """Returns the same, but prunes only the cells that the change can reach."""
    pools, cube = _Pools(job, patch.base), _cube_of(job)
    tree = _Tree(job, pools, pools.back, cube)
    tree.shortlist(tree.room.share(_SHORTLISTED_IN_PATCH))
    balls = patch.change.table(job.program.origin)
    return {**tree.refine(balls), "u_grid": (cube, tree.first_top_cell, job.reach)}


def prune_period(job: PruningJob, period: SharedPeriod) -> Values:
    """Returns the same for only what is endless, within one period."""
    pools, cube, program = _Pools(job, job.program), period.half_side + job.reach, job.program
    about_period = job._replace(uniforms={**job.uniforms, "t_nodes": job.device.upload_table(period.nodes)})
    tree = _Tree(about_period, pools, pools.back, cube)
    tree.start_from(len(program.entries), len(program.endless_entries))  # no bounding sphere holds what is endless
    return {**tree.refine(), "u_period": (cube, period.margin, tree.room.first_entry, tree.first_top_cell)}


def _cube_of(job: PruningJob) -> float:
    """Returns half the side of the cube in which distances are exact."""
    return float(job.program.half_size.max()) + job.reach


class _Room(NamedTuple):
    """Describes one tree's part of the pools."""

    root: int  # its first cell
    first_entry: int
    end_entry: int
    blocks: int

    def share(self, of_entries: float) -> "_Room":
        return self._replace(end_entry=self.first_entry + int(of_entries * (self.end_entry - self.first_entry)))


class _Pools:
    """Holds the textures of a name, with room for a tree in `front` and a smaller one at the `back`."""

    def __init__(self, job: PruningJob, sized_for: ShapeProgram) -> None:
        count = len(job.program.entries)
        entries, blocks = _pool_sizes(round(count * min(sized_for.slowdown, _MAX_SLOWDOWN)))
        blocks = blocks if _sparse_levels(sized_for, _cube_of(job), job.finest) else 1
        all_entries = min(entries + entries // _PATCH_SHARE, _MAX_ENTRIES)
        self.front = _Room(0, count + len(job.program.endless_entries), entries, blocks)
        self.back = _Room(_DENSE_CELLS + 8 * blocks, entries, all_entries, blocks // _PATCH_SHARE + 1)
        shortlist_items = _SHORTLISTS * ceil(count / _CHUNK)
        most_items = max(shortlist_items, TOP_CELLS**3, 8 * blocks)
        self.words = max(entries // 4 + most_items, _SHORTLISTS * ceil(count / _WORD_VERDICTS))
        tables: dict[str, tuple[int, TextureFormat]] = {
            "lists": (all_entries, "R32F"),
            "cells": (self.back.root + _DENSE_CELLS + 8 * self.back.blocks, "RGBA32F"),
            "blocks": (blocks, "RGBA32F"),
            "requests": (_tier_starts(most_items)[-1] + _LONGEST_TOP_TIER, "RGBA32F"),
            "verdicts": (self.words, "R32F"),
            "verdict_starts": (_DENSE_CELLS + blocks, "R32F"),
            "ceilings": (_SHORTLISTS * _CEILING_PARTS, "R32F"),
        }
        self.ledger = job.device.target(f"{job.name} ledger", (32, 2), "RGBA32F")
        self.images = {"i_ledger": self.ledger} | {
            f"i_{table}": job.device.target(f"{job.name} {table}", table_size(texels), layout)
            for table, (texels, layout) in tables.items()
        }


class _Tree:
    """Runs the passes that build one tree: first those for its root lists, and then `refine`."""

    def __init__(self, job: PruningJob, pools: _Pools, room: _Room, cube: float) -> None:
        self._job, self._pools, self._cube = job, pools, cube
        self.room = room
        self.first_top_cell = room.root + _DENSE_CELLS - TOP_CELLS**3
        self._root_length = len(job.program.entries)
        self._values = {
            **job.uniforms,
            **pools.images,
            "u_blend_reach": min(job.program.blend_reach, FAR),
            "u_root": room.root,
            "u_run_shift": _RUN_SHIFT,
        }

    def start_from(self, first: int, signed_count: int) -> None:
        """Gives every cell of the coarsest level the same part of the program."""
        self._root_length = abs(signed_count)
        values = self._shortlist_values(self.room, first, signed_count, chunks=1)
        self._job.device.compute("shortlist", _SHORTLISTS, values)

    def shortlist(self, room: _Room) -> None:
        """Gives each cell of the coarsest level the entries that are near enough to matter there."""
        device, program = self._job.device, self._job.program
        if self._root_length <= _LONGEST_SHORT_PROGRAM:
            self.start_from(0, program.signed_count)
            return
        chunks = ceil(self._root_length / _CHUNK)
        items, values = _SHORTLISTS * chunks, self._shortlist_values(room, 0, program.signed_count, chunks)
        values["t_bounds"] = device.upload_table(program.find_entry_bounds())
        values["u_ceiling_parts"] = min(chunks, _CEILING_PARTS)
        device.compute("shortlist", items, values)
        device.compute("shortlist", items, values | {"u_finds_ceilings": False})
        self._scan(items, values)
        device.compute("shortlist", items, values | {"u_finds_ceilings": False, "u_writes": True})

    def refine(self, changed_balls: Array | None = None) -> Values:
        """Prunes each level from the last. With `changed_balls`, it shares the front tree's cells away from those."""
        job, room, device, program = self._job, self.room, self._job.device, self._job.program
        shared = self._values | {
            "t_balls": device.blank if changed_balls is None else device.upload_table(changed_balls),
            "u_ball_count": 0 if changed_balls is None else len(changed_balls),
            "u_reach": job.reach,
            "u_capacity": (room.end_entry, room.blocks, self._pools.words),
            "u_dense_cells": _DENSE_CELLS,
            "u_root_words": ceil(self._root_length / _WORD_VERDICTS),
            "u_has_groups": variants.GROUPS in job.features,
        }
        sparse_levels = max(_sparse_levels(program, self._cube, job.finest) - job.skipped, 0)
        # A short list costs less in eight times the cells than the dispatches of one more level do.
        dense_sides = _DENSE_SIDES[self._root_length <= _LONGEST_SHORT_PROGRAM :]
        sides = [*dense_sides, *(TOP_CELLS << depth for depth in range(1, sparse_levels + 1))]
        turns = max(_SURELY_FINISHED // (self._root_length * program.step_cost), 1)
        first_parent = room.root
        for level, side in enumerate(sides, start=1):
            is_dense = side <= TOP_CELLS
            first_cell = room.root + _SHORTLISTS + sum(coarser**3 for coarser in _DENSE_SIDES if coarser < side)
            items = side**3 if is_dense else min(side**3, 8 * room.blocks)
            # Most of a sparse level's items never exist, so each invocation takes several.
            invocations = min(items, max(_BUSY_INVOCATIONS, ceil(items / turns)))
            values = shared | _tier_values(items)
            values |= {
                "u_level": level,
                "u_side": side if is_dense else 0,
                "u_items": items if is_dense else 0,
                "u_invocations": invocations,
                "u_half_size": self._cube / side,
                "u_first_cell": first_cell,
                "u_first_parent": first_parent,
                "u_sibling_shift": 0 if side == _DENSE_SIDES[0] else 3,
                "u_may_split": TOP_CELLS <= side < sides[-1],
            }
            device.compute("prune", invocations, values, features=job.features)
            self._scan(items, values)
            device.compute("write_lists", invocations, values)
            first_parent = first_cell
        if self._root_length > _SURELY_FINISHED:
            _check_finished(device, self._pools.ledger)
        return {
            "t_lists": self._pools.images["i_lists"],
            "t_cells": self._pools.images["i_cells"],
            "u_outside_list": (len(program.entries), len(program.endless_entries)),
        }

    def _shortlist_values(self, room: _Room, first: int, signed_count: int, chunks: int) -> dict[str, object]:
        job, side = self._job, _DENSE_SIDES[0]
        return {
            **self._values,
            **_tier_values(_SHORTLISTS * chunks),
            "t_entries": job.uniforms["t_lists"],
            "t_bounds": job.device.blank,
            "u_ceiling_parts": 0,
            "u_root_first": first,
            "u_root_count": signed_count,
            "u_entry_count": self._pools.front.first_entry,
            "u_first_entry": room.first_entry,
            "u_capacity": (room.end_entry, 0, 0),
            "u_level": 0,
            "u_items": _SHORTLISTS * chunks,
            "u_side": side,
            "u_half_size": self._cube / side,
            "u_finds_ceilings": True,
            "u_writes": False,
        }

    def _scan(self, items: int, values: Values) -> None:
        for tier in range(len(_tier_starts(items))):
            runs = ceil(items / 2 ** (_RUN_SHIFT * (tier + 1)))
            self._job.device.compute("scan", runs, {**values, "u_tier": tier})


def _sparse_levels(program: ShapeProgram, cube: float, finest: float) -> int:
    """Returns how often a cell can be split before it is too small for the smallest shape."""
    if len(program.nodes) <= UNSPLIT_ENTRIES:
        return 0
    smallest_side = max(float(program.nodes["detail"].min()) * SIDE_PER_DETAIL, finest, 1e-30)
    return min(max(ceil(log2(2 * cube / TOP_CELLS / smallest_side)), 0), SPARSE_LEVELS)


def _pool_sizes(count: int) -> tuple[int, int]:
    """Returns the entries and blocks for a program of this length. They grow in steps, so edits seldom allocate."""
    count = 1 << (count - 1).bit_length()
    entries = min(2**15 * count, 2**21 + 2**12 * count, _MAX_ENTRIES * 7 // 8)
    return entries, min(2**12 + 128 * count, _MAX_BLOCKS)


def _tier_starts(items: int) -> list[int]:
    """Returns where each tier of sums starts behind this many requests. The last tier is short."""
    starts = [items]
    while (items := ceil(items / 2**_RUN_SHIFT)) > _LONGEST_TOP_TIER:
        starts.append(starts[-1] + items)
    return starts


def _tier_values(items: int) -> dict[str, object]:
    starts = _tier_starts(items)
    return {"u_tiers": len(starts), "u_tier_starts": (*starts, 0, 0, 0)[:4]}


def _check_finished(device: Device, ledger: GPUTexture) -> None:
    # Through a draw: Blender's barrier after a dispatch covers fetches in shaders, but not downloads.
    copy = device.target("ledger copy", (1, 2), "RGBA32F")
    device.blend(ledger, copy, "NONE")
    if device.read(copy)[1, 0, 0]:
        raise LimitError("this graphics driver cannot run through so many shapes in one place; a newer one can")
