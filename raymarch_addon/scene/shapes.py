"""Reads the cast's shapes and groups into operands."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.arrays import Array, determinants
from ..core.curves import Curve
from ..core.expansion import check_count, expand
from ..core.frame import Shapes
from ..core.operands import SETTINGS, plain_group, take, with_members
from ..core.problems import Problem, RaymarchError
from ..core.shapes import EXTRUSION, TUBE
from .cast import Actor, Cast, Lineup
from .changes import uid_of
from .curves import read_curve
from .links import Links
from .properties import settings_of
from .shape_properties import RaymarchShape
from .values import getter, mend

_NAMES = SETTINGS.names or ()


@dataclass(frozen=True)
class _Table:
    operands: Array
    actors: Array  # each operand's row in the cast, or -1 for the group round an instance
    inherits: Array
    names: list[str]
    owners: tuple[str, ...]
    animated: dict[str, list[int]]  # the operands in which each setting is keyed or driven
    problems: list[Problem]


class ShapeReader:
    def __init__(self) -> None:
        self._key: object = None
        self._table: _Table | None = None
        self._curves: dict[tuple[int, bool], Curve] = {}
        self._last: tuple[object, Shapes] | None = None

    def read(self, cast: Cast, links: Links, problems: list[Problem]) -> tuple[Shapes | None, tuple[str, ...]]:
        """The shapes, and the names of their owners."""
        lineup = cast.lineup
        if not lineup.rows["SHAPE"]:
            return None, ()
        check_count(len(lineup.rows["SHAPE"]))
        orders = {row: settings_of(cast.object(row)).sdf.order for row in lineup.reordered}
        if self._table is None or self._key != (lineup, orders, links):
            self._table, self._key = _tabulate(cast, orders, links), (lineup, orders, links)
        table = self._table
        operands = take(table.operands, np.arange(len(table.operands)))

        for name, rows in table.animated.items():
            get = getter(RaymarchShape, name)
            operands[name][rows] = [get(settings_of(cast.object(actor)).sdf) for actor in table.actors[rows]]
        problems += table.problems + mend(operands, RaymarchShape, table.animated, table.names)
        left_out = _place(operands, table, cast, problems)
        curves = self._follow_curves(operands, table, cast, left_out, problems)
        left_out |= operands["mute"]
        if left_out.any():
            operands = take(operands, ~with_members(left_out, operands["depth"]))

        key = operands.tobytes(), curves
        if not self._last or self._last[0] != key:
            self._last = key, Shapes(*expand(operands, curves))
        shapes = self._last[1]
        cause = "nothing comes before it in its group, so it has no effect"
        problems += [Problem(table.owners[owner], cause) for owner in shapes.stranded_owners]
        cause = "a plane is endless, so it cannot twist or bend"
        problems += [Problem(table.owners[owner], cause) for owner in shapes.unwarped_owners]
        return shapes, table.owners

    def _follow_curves(
        self, operands: Array, table: _Table, cast: Cast, left_out: Array, problems: list[Problem]
    ) -> list[Curve]:
        previous, self._curves = self._curves, {}
        shape = operands["shape"]
        for row in np.flatnonzero(((shape == EXTRUSION) | (shape == TUBE)) & ~operands["is_group"]):
            source = settings_of(cast.object(table.actors[row])).sdf.source
            key = uid_of(source) if source else 0, bool(shape[row] == EXTRUSION)
            try:
                if key not in self._curves:
                    self._curves[key] = read_curve(source, closed=key[1], previous=previous.get(key))
                operands["outline"][row] = list(self._curves).index(key)
            except RaymarchError as error:
                left_out[row] = True
                problems.append(Problem(table.names[row], str(error)))
        return list(self._curves.values())


def _place(operands: Array, table: _Table, cast: Cast, problems: list[Problem]) -> Array:
    """Fills in the matrices, and marks the operands whose matrix is unusable."""
    real = table.actors >= 0
    matrices = cast.matrices[table.actors]
    matrices[~real] = np.eye(4)
    broken = ~np.isfinite(matrices.reshape(-1, 16).sum(axis=1))
    cause = "its transform is not a number, so it is left out"
    problems += [Problem(table.names[row], cause) for row in np.flatnonzero(broken)]
    matrices[broken] = np.eye(4)
    operands["matrix"] = matrices
    if table.inherits.any():
        own = cast.own_volumes[table.actors]
        usable = table.inherits & (own > 0) & ~broken
        ratio = np.divide(np.abs(determinants(matrices)), own, out=np.ones(len(own)), where=usable)
        operands["inherited_scale"] = np.cbrt(ratio)
    return broken


def _tabulate(cast: Cast, orders: dict[int, int], links: Links) -> _Table:
    lineup = cast.lineup
    entries = list(_in_order(lineup, orders))
    actors = np.array([row for row, _, _ in entries], int)
    real = np.flatnonzero(actors >= 0)
    operands = take(plain_group(), np.zeros(len(entries), int))
    settings = np.array([lineup.actors[row].part.settings for row in actors[real]], SETTINGS)
    for name in _NAMES:
        operands[name][real] = settings[name]
    operands["depth"] = [depth for _, depth, _ in entries]

    owners: dict[str, int] = {}
    animated = defaultdict(list)
    marks, names, inherits = [], [], []
    for index, (row, _, actor) in enumerate(entries):
        part, owner = actor.part, actor.instancer or actor.part
        number = owners.setdefault(owner.name, len(owners))
        is_group = row < 0 or part.role == "GROUP"
        marks.append((is_group, number, owner.uid in cast.selection, links.of_instance(part.uid, owner.uid)))
        names.append(part.name)
        inherits.append(row >= 0 and (part.inherits or actor.instancer is not None))
        for name in part.animated.intersection(_NAMES) if row >= 0 else ():
            animated[name].append(index)
    for name, values in zip(("is_group", "owner", "selected", "links"), np.reshape(marks, (-1, 4)).T, strict=True):
        operands[name] = values
    operands["selected"] = with_members(operands["selected"], operands["depth"])
    problems = mend(operands, RaymarchShape, [name for name in _NAMES if name not in animated], names)
    return _Table(operands, actors, np.array(inherits, bool), names, tuple(owners), dict(animated), problems)


def _in_order(lineup: Lineup, orders: dict[int, int]) -> Iterator[tuple[int, int, Actor]]:
    """Each operand's row in the cast, its depth and its actor, with every group before its members."""
    members: dict[Hashable, list[tuple[tuple[Any, ...], Hashable, int, Actor]]] = defaultdict(list)
    groups = {_key(lineup.actors[row], lineup.actors[row].part.uid) for row in lineup.rows["GROUP"]}

    def instance(actor: Actor, path: tuple[int, ...]) -> Hashable:
        """The implicit group round one instance, made on first use."""
        instancer = actor.instancer
        assert instancer
        key = "instance", instancer.uid, path
        if key not in members:
            members[key] = []
            own_group = instancer.uid if instancer.role == "GROUP" else instancer.group
            parent = instance(actor, path[1:]) if path else ((0, (), own_group) if own_group else None)
            members[parent].append(((instancer.order, instancer.name, path), key, -1, actor))
        return key

    for row in lineup.rows["SHAPE"] + lineup.rows["GROUP"]:
        actor = lineup.actors[row]
        part = actor.part
        parent: Hashable = _key(actor, part.group) if part.group else None
        if actor.instancer and parent not in groups and not part.group_is_off:
            parent = instance(actor, actor.path[1:])
        rank = orders.get(row, part.order), part.name, actor.path
        members[parent].append((rank, _key(actor, part.uid) if part.role == "GROUP" else (), row, actor))

    # The members of a hidden group are never reached.
    pending = [(0, entry) for entry in sorted(members[None], key=lambda entry: entry[0], reverse=True)]
    while pending:
        depth, (_, key, row, actor) = pending.pop()
        yield row, depth, actor
        inner = members.get(key, ())
        pending += [(depth + 1, entry) for entry in sorted(inner, key=lambda entry: entry[0], reverse=True)]


def _key(actor: Actor, uid: int) -> Hashable:
    """Names an object within the same instance as the actor."""
    return (actor.instancer.uid, actor.path[1:], uid) if actor.instancer else (0, (), uid)
