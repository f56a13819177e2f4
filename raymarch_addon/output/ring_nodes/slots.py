"""Runs the records of a cell's list through a chain of slots. Each slot hands its results on to the next."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import reduce
from operator import add
from typing import NamedTuple

from bpy.types import NodeTree

from ...core.sonar.tables.fields import RATE, Features
from ...core.sonar.tables.lists import ListLayout
from ...scene.sonar.wave_marks import CHAIN
from ..nodes.formulas import (
    SHADER,
    Input,
    Operand,
    Value,
    Values,
    call,
    finish_group,
    group_inputs,
    math,
    new_group,
    remove_unused,
)
from .lookups import Table, find_list, read_record

Results = dict[str, Operand]

# Blender updates a whole tree for each new link, so a long chain is built from blocks.
_LOOSE_SLOTS, _SLOTS_IN_A_BLOCK = 32, 16


class Slot(NamedTuple):
    """Holds all that one ring's nodes can read."""

    tree: NodeTree
    features: Features
    ring: Values  # the fields of its record
    point: Values  # what is known of the shading point and the moment
    before: Values  # the results of the slots before it
    table: Table
    panoramas: Table


class Reduction(NamedTuple):
    """Says what a chain works out."""

    name: str
    step: Callable[[Slot], Values]
    initial: dict[str, float | tuple[float, float, float]]  # the results for an empty list
    # Cycles starts all the slots that it can, and its stack holds 255 values. A batch reads this many texels.
    texels_at_once: int = 4


class Chain(NamedTuple):
    length: Value  # of the point's list
    partial: dict[int, Results]  # by the number of slots done; it has each number up to 32
    results: Results  # after all the slots


@dataclass
class ChainBuilder:
    kind: str  # of the node trees
    table: Table
    panoramas: Table
    groups: list[NodeTree] = field(default_factory=list)  # all that it has made

    def new_group(self, name: str, inputs: dict[str, str], outputs: dict[str, str]) -> NodeTree:
        self.groups.append(new_group(f".Sonar {name}", self.kind, inputs, outputs))
        return self.groups[-1]

    def chain(self, reduction: Reduction, lists: ListLayout, prefix: str, point: Values) -> Chain:
        """Adds the nodes to the tree that `point` is in. The names of the lists' constants start with the prefix."""
        place, count = find_list(self.table, lists, point["Position"], point["Frame"], prefix)
        results: dict[int, Results] = {0: dict(reduction.initial)}
        if not lists.slots:
            return Chain(count, results, results[0])
        slot, used = self._slot_group(reduction, lists, prefix, point)
        steps = [(slot, 1)] * min(lists.slots, _LOOSE_SLOTS)
        blocks, rest = divmod(lists.slots - len(steps), _SLOTS_IN_A_BLOCK)
        if blocks:
            steps += [(self._block_group(reduction, lists, slot, used), _SLOTS_IN_A_BLOCK)] * blocks
        results = self._run(steps + [(slot, 1)] * rest, reduction, lists, {"Place": place, **used}, results[0])
        return Chain(count, results, results[lists.slots])

    def _run(
        self, steps: list[tuple[NodeTree, int]], reduction: Reduction, lists: ListLayout, given: Values, first: Results
    ) -> dict[int, Results]:
        """Adds a node for each group, which comes with its number of slots. Returns the results by the slots done."""
        place, stride = given["Place"], lists.record.stride
        at_once = max(reduction.texels_at_once // stride, 1)
        done, results = 0, {0: first}
        for group, slots in steps:
            if done and not done % at_once and self.kind == SHADER:
                place += _zero_after(results[done])
            inputs: dict[str, Input] = {**given, "Place": self.table.after(place, done * stride), **results[done]}
            done += slots
            results[done] = dict(call(place.tree, group, inputs))
        return results

    def _block_group(self, reduction: Reduction, lists: ListLayout, slot: NodeTree, used: Values) -> NodeTree:
        carried = socket_types(reduction)
        tree = self.new_group(f"{reduction.name} Block", {"Place": "Vector"} | _types_of(used) | carried, carried)
        inputs = group_inputs(tree)
        given, first = ({name: inputs[name] for name in names} for names in (["Place", *used], carried))
        results = self._run([(slot, 1)] * _SLOTS_IN_A_BLOCK, reduction, lists, given, dict(first))
        tree[CHAIN] = True
        return finish_group(tree, results[_SLOTS_IN_A_BLOCK])

    def _slot_group(
        self, reduction: Reduction, lists: ListLayout, prefix: str, point: Values
    ) -> tuple[NodeTree, Values]:
        """Returns the group for one slot, and the part of the point that it reads."""
        carried = socket_types(reduction)
        tree = self.new_group(f"{reduction.name} Slot", {"Place": "Vector"} | _types_of(point) | carried, carried)
        given = group_inputs(tree)
        ring = read_record(self.table, lists.record, given["Place"], prefix)
        for name in [name for name in ring if name + RATE in ring]:
            ring[name] = math("MULTIPLY_ADD", ring[name + RATE], given["Subframe"], ring[name])
        own_point, before = ({name: given[name] for name in names} for names in (point, carried))
        after = reduction.step(Slot(tree, lists.features, ring, own_point, before, self.table, self.panoramas))
        remove_unused(finish_group(tree, {name: after[name] for name in carried}))
        return tree, {name: value for name, value in point.items() if given[name].socket.is_linked}


def socket_types(reduction: Reduction) -> dict[str, str]:
    return {name: "Vector" if isinstance(value, tuple) else "Float" for name, value in reduction.initial.items()}


def _types_of(values: Values) -> dict[str, str]:
    return {name: "Float" if value.socket.type == "VALUE" else "Vector" for name, value in values.items()}


def _zero_after(results: Results) -> Value:
    """Returns a zero that depends on the results, so that Cycles finishes those before it starts further slots."""
    total = reduce(add, (value for value in results.values() if isinstance(value, Value)))
    return math("MINIMUM", math("ABSOLUTE", total), 0)
