"""Reads the scene's shapes and groups into operands."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace

import bpy
import numpy as np

from ...core.arrays import Array, determinants
from ...core.formulas.unmeshable import mark_fine_cutters
from ...core.problems import LimitError, Problem, RaymarchError, naming_rows
from ...core.shapes.catalog import FORMULA
from ...core.shapes.compiled import CompiledShapes
from ...core.shapes.expansion import check_count, expand
from ...core.shapes.modifiers import WARPS
from ...core.shapes.operands import (
    MAX_SHAPES,
    SETTINGS,
    has_source,
    levels,
    parents_of,
    plain_group,
    take,
    with_descendants,
)
from ...core.shapes.order import OrderEntry, in_order
from ...core.sources.tables import ShapeSource
from ..access import present
from ..formulas.reading import FormulaReader
from ..live_meshes import ShapeChoice
from ..properties.settings import settings_of
from ..properties.shape import RaymarchShape
from ..relations import has_nodes
from ..sonar.links import Links
from ..tracking.changes import find
from ..tracking.objects import Occurrence, SceneObjects
from ..values import getter, replace_non_finite
from .looks import LookReader
from .materials import preview_values
from .points import instance_colors
from .sources import SourceReader

_NAMES = SETTINGS.names or ()
_WARP_NAMES = ["melt", *(warp.name for warp in WARPS)]


@dataclass(frozen=True)
class _Table:
    operands: Array
    occurrences: Array  # each operand's row in the listing, or -1 for the group round an instance
    inherits: Array
    names: list[str]
    owners: tuple[str, ...]
    animated: dict[str, list[int]]  # the operands in which each setting is keyed or driven
    material_holders: dict[int, int]  # for each Blender material, a row of the listing that has it
    scattered: dict[
        int, Array
    ]  # for each instancer with Geometry Nodes, rows of an operand and its outermost persistent id
    problems: list[Problem]


class ShapeReader:
    def __init__(self) -> None:
        self._key: object = None
        self._table: _Table | None = None
        self._sources = SourceReader()
        self._looks = LookReader()
        self.formulas = FormulaReader()
        self._last: tuple[object, CompiledShapes] | None = None

    def read(
        self,
        scene_objects: SceneObjects,
        links: Links,
        problems: list[Problem],
        *,
        only: ShapeChoice | None = None,
        without: ShapeChoice = ShapeChoice(),
    ) -> tuple[CompiledShapes | None, tuple[str, ...]]:
        """Returns the shapes, and the names of their owners."""
        listing = scene_objects.listing
        self.formulas.begin_frame()
        if not listing.rows["SHAPE"]:
            return None, ()
        if len(listing.rows["SHAPE"]) > MAX_SHAPES:
            check_count(len(listing.rows["SHAPE"]), listing.most_frequent("SHAPE"))
        orders = {row: settings_of(scene_objects.object(row)).sdf.order for row in listing.reordered}
        if self._table is None or self._key != (listing, orders, links):
            self._table, self._key = _tabulate(scene_objects, orders, links), (listing, orders, links)
        table = self._table
        operands = take(table.operands, np.arange(len(table.operands)))

        for name, rows in table.animated.items():
            get = getter(RaymarchShape, name)
            operands[name][rows] = [
                get(settings_of(scene_objects.object(occurrence)).sdf) for occurrence in table.occurrences[rows]
            ]
        changing = set(table.animated)
        for uid, scattered in table.scattered.items():
            rows, numbers = scattered[operands["use_color_attribute"][scattered[:, 0]]].T
            instancer = present(find(bpy.data.objects, uid)).evaluated_get(scene_objects.depsgraph)
            if (colors := instance_colors(instancer, numbers)) is not None:
                operands["color"][rows] = colors
        for uid, occurrence in table.material_holders.items():
            material = present(settings_of(scene_objects.object(occurrence)).sdf.material)
            for name, value in preview_values(material).items():
                operands[name][operands["material"] == uid] = value
                changing.add(name)
        problems += table.problems + replace_non_finite(operands, RaymarchShape, sorted(changing), table.names)
        left_out = _place(operands, table, scene_objects, problems)
        left_out |= operands["mute"]
        if only is not None:
            left_out |= ~_held_by(only, table, scene_objects) & ~operands["is_group"]
        if any(without):
            left_out |= _held_by(without, table, scene_objects) & ~operands["is_group"]
        sources = self._follow_sources(operands, table, scene_objects, left_out, problems)
        looks = self._looks.read(operands, left_out, sources, scene_objects, table.occurrences, table.material_holders)
        if left_out.any():
            operands = take(operands, ~with_descendants(left_out, operands["depth"]))

        mark_fine_cutters(operands)
        key = operands.tobytes(), sources, looks.preview_key
        if not self._last or self._last[0] != key:
            with naming_rows(table.owners):
                expanded, tables = expand(operands, sources)
                looks.dress_primitives(expanded)
                self._last = key, CompiledShapes(expanded, replace(tables, looks=looks))
        shapes = self._last[1]
        cause = "nothing comes before it in its group, so it has no effect"
        problems += [Problem(table.owners[owner], cause) for owner in shapes.stranded_owners]
        cause = (
            f"it is endless, or holds something endless, so it cannot {', '.join(_WARP_NAMES)} or repeat without end"
        )
        problems += [Problem(table.owners[owner], cause) for owner in shapes.unwarped_owners]
        return shapes, table.owners

    def _follow_sources(
        self, operands: Array, table: _Table, scene_objects: SceneObjects, left_out: Array, problems: list[Problem]
    ) -> list[ShapeSource]:
        self._sources.begin_frame()
        numbers: dict[ShapeSource, int] = {}
        shape = operands["shape"]
        for row in np.flatnonzero(has_source(operands) & ~left_out):
            empty, depsgraph = scene_objects.object(table.occurrences[row]), scene_objects.depsgraph
            source: ShapeSource | None
            try:
                if shape[row] == FORMULA:
                    source = self.formulas.read(empty, present(depsgraph.scene_eval), problems)
                else:
                    source = self._sources.read(settings_of(empty).sdf, int(shape[row]), depsgraph, problems)
            except RaymarchError as error:
                source = None
                problems.append(Problem(table.names[row], str(error), is_fatal=isinstance(error, LimitError)))
            left_out[row] = not source
            operands["outline"][row] = numbers.setdefault(source, len(numbers)) if source else 0
        return list(numbers)


def _held_by(choice: ShapeChoice, table: _Table, scene_objects: SceneObjects) -> Array:
    occurrences = scene_objects.listing.occurrences
    held = [choice.holds((own.instancer or own.record).uid, own.record.uid) for own in occurrences]
    return np.array(held)[table.occurrences]


def _place(operands: Array, table: _Table, scene_objects: SceneObjects, problems: list[Problem]) -> Array:
    """Fills in the matrices, and marks the operands whose matrix is unusable."""
    real = table.occurrences >= 0
    matrices = scene_objects.matrices[table.occurrences]
    matrices[~real] = np.eye(4)
    broken = ~np.isfinite(matrices.reshape(-1, 16).sum(axis=1))
    cause = "its transform is not a number, so it is left out"
    problems += [Problem(table.names[row], cause) for row in np.flatnonzero(broken)]
    matrices[broken] = np.eye(4)
    operands["matrix"] = matrices
    if table.inherits.any():
        own = scene_objects.own_volumes[table.occurrences]
        usable = table.inherits & (own > 0) & ~broken
        ratio = np.divide(np.abs(determinants(matrices)), own, out=np.ones(len(own)), where=usable)
        operands["inherited_scale"] = np.cbrt(ratio)
    return broken


def _tabulate(scene_objects: SceneObjects, orders: dict[int, int], links: Links) -> _Table:
    listing = scene_objects.listing
    entries = list(_in_order(scene_objects, orders))
    occurrences = np.array([row for row, _, _ in entries], int)
    real = np.flatnonzero(occurrences >= 0)
    operands = take(plain_group(), np.zeros(len(entries), int))
    settings = np.array([listing.occurrences[row].record.settings for row in occurrences[real]], SETTINGS)
    for name in _NAMES:
        operands[name][real] = settings[name]
    operands["depth"] = [depth for _, depth, _ in entries]

    owners: dict[str, int] = {}
    animated, scattered = defaultdict(list), defaultdict(list)
    marks, names, inherits = [], [], []
    for index, (row, _, occurrence) in enumerate(entries):
        record, owner = occurrence.record, occurrence.instancer or occurrence.record
        number = owners.setdefault(owner.name, len(owners))
        is_group = row < 0 or record.role == "GROUP"
        marks.append((is_group, number, owner.uid in scene_objects.selection, links.of_instance(record.uid, owner.uid)))
        names.append(record.name)
        inherits.append(row >= 0 and (record.inherits or occurrence.instancer is not None))
        for name in record.animated.intersection(_NAMES) if row >= 0 else ():
            animated[name].append(index)
        if occurrence.instancer and not is_group:
            scattered[owner.uid].append((index, occurrence.path[-1]))
    operands["use_auto_blend"][animated.get("blend", [])] = False
    for name, values in zip(("is_group", "owner", "selected", "links"), np.reshape(marks, (-1, 4)).T, strict=True):
        operands[name] = values
    operands["selected"] = with_descendants(operands["selected"], operands["depth"])
    operands["material"][real] = [listing.occurrences[row].record.material for row in occurrences[real]]
    holders = {int(operands["material"][row]): int(occurrences[row]) for row in np.flatnonzero(operands["material"])}
    _hand_down_materials(operands)
    problems = replace_non_finite(operands, RaymarchShape, [name for name in _NAMES if name not in animated], names)
    instancers = (item for item in bpy.data.objects if item.session_uid in scattered) if scattered else ()
    by_instancer = {item.session_uid: np.array(scattered[item.session_uid]) for item in instancers if has_nodes(item)}
    return _Table(
        operands,
        occurrences,
        np.array(inherits, bool),
        names,
        tuple(owners),
        dict(animated),
        holders,
        by_instancer,
        problems,
    )


def _hand_down_materials(operands: Array) -> None:
    materials, parents = operands["material"], parents_of(operands["depth"])
    for rows in levels(operands["depth"], deepest_first=False):
        heirs = rows[(materials[rows] == 0) & (parents[rows] >= 0)]
        materials[heirs] = materials[parents[heirs]]
    materials[with_descendants(operands["look"] != 0, operands["depth"])] = 0  # fog has no surface


def _in_order(scene_objects: SceneObjects, orders: dict[int, int]) -> Iterator[tuple[int, int, Occurrence]]:
    """Yields each operand's row in the listing, its depth and its occurrence, with every group before its members."""
    listing, shortened = scene_objects.listing, _shortened_paths(scene_objects)
    entries: list[OrderEntry[tuple[int, Occurrence]]] = []
    groups = {_key(listing.occurrences[row], listing.occurrences[row].record.uid) for row in listing.rows["GROUP"]}
    instances: set[Hashable] = set()

    def instance(occurrence: Occurrence, path: tuple[int, ...]) -> Hashable:
        """Returns the key of the implicit group round one instance, which is made on first use."""
        instancer = occurrence.instancer
        assert instancer
        key = "instance", instancer.uid, path
        if key not in instances:
            instances.add(key)
            own_group = instancer.uid if instancer.role == "GROUP" else instancer.group
            parent = instance(occurrence, path[1:]) if path else ((0, (), own_group) if own_group else None)
            entries.append(OrderEntry(instancer.order, instancer.name, path, parent, key, (-1, occurrence)))
        return key

    for row in listing.rows["SHAPE"] + listing.rows["GROUP"]:
        occurrence = listing.occurrences[row]
        record = occurrence.record
        parent: Hashable = _key(occurrence, record.group) if record.group else None
        if occurrence.instancer and parent not in groups and not record.group_is_off:
            parent = instance(occurrence, shortened.get(row, occurrence.path[1:]))
        key = _key(occurrence, record.uid) if record.role == "GROUP" else ()
        entries.append(
            OrderEntry(orders.get(row, record.order), record.name, occurrence.path, parent, key, (row, occurrence))
        )

    for depth, entry in in_order(entries):
        row, occurrence = entry.item
        yield row, depth, occurrence


def _shortened_paths(scene_objects: SceneObjects) -> dict[int, tuple[int, ...]]:
    """Returns, for each shape that Geometry Nodes scatter singly, the path of the first instance that holds others.

    Object Info wraps its object in an instance of its own. As a group, that would keep the copies from melting.
    Its path looks like that of a collection, so it is told by the nodes naming the object itself.
    """
    occurrences = scene_objects.listing.occurrences
    nested = {row: occurrences[row] for row in scene_objects.listing.rows["SHAPE"] if len(occurrences[row].path) > 1}
    if not nested:
        return {}
    rows_by_uid = {own.record.uid: row for row, own in nested.items()}
    users = bpy.data.user_map(subset=[scene_objects.object(row).original for row in rows_by_uid.values()])
    # An instancer names it through an input of its modifier.
    namers = {
        source.session_uid: {None if isinstance(user, bpy.types.NodeTree) else user.session_uid for user in found}
        for source, found in users.items()
    }
    sizes = Counter((own.instancer, own.path[start:]) for own in nested.values() for start in range(1, len(own.path)))
    shortened = {}
    for row, (record, instancer, path) in nested.items():
        if instancer and namers[record.uid] & {None, instancer.uid}:
            outer = (path[start:] for start in range(1, len(path)))
            shortened[row] = next((own for own in outer if sizes[instancer, own] > 1), ())
    return shortened


def _key(occurrence: Occurrence, uid: int) -> Hashable:
    """Names an object within the same instance as the occurrence."""
    return (occurrence.instancer.uid, occurrence.path[1:], uid) if occurrence.instancer else (0, (), uid)
