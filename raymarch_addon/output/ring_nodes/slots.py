"""Runs the records of a cell's list through a chain of slots. Each slot hands its results on to the next."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import reduce
from operator import add
from typing import NamedTuple

from bpy.types import NodeTree

from ...core.sonar.tables.fields import RATE, Features
from ...core.sonar.tables.lists import ListLayout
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
    results: list[dict[str, Operand]]  # after no slot, after one, and so on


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
        tree = point["Position"].tree
        place, count = find_list(self.table, lists, point["Position"], point["Frame"], prefix)
        results: list[dict[str, Operand]] = [dict(reduction.initial)]
        if not lists.slots:
            return Chain(count, results)
        group, used = self._slot_group(reduction, lists, prefix, point)
        at_once = max(reduction.texels_at_once // lists.record.stride, 1)
        for index in range(lists.slots):
            if index and not index % at_once and self.kind == SHADER:
                place += _zero_after(results[-1])
            inputs: dict[str, Input] = {"Place": self.table.after(place, index * lists.record.stride)}
            results.append(dict(call(tree, group, {**inputs, **used, **results[-1]})))
        return Chain(count, results)

    def _slot_group(
        self, reduction: Reduction, lists: ListLayout, prefix: str, point: Values
    ) -> tuple[NodeTree, Values]:
        """Returns the group for one slot, and the part of the point that it reads."""
        carried = socket_types(reduction)
        known = {name: "Float" if value.socket.type == "VALUE" else "Vector" for name, value in point.items()}
        tree = self.new_group(f"{reduction.name} Slot", {"Place": "Vector"} | known | carried, carried)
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


def _zero_after(results: dict[str, Operand]) -> Value:
    """Returns a zero that depends on the results, so that Cycles finishes those before it starts further slots."""
    total = reduce(add, (value for value in results.values() if isinstance(value, Value)))
    return math("MINIMUM", math("ABSOLUTE", total), 0)
