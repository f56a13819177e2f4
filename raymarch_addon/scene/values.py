"""Copies settings out of Blender into numpy, and replaces NaN and infinity."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from operator import attrgetter, itemgetter
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.problems import Problem


def column(collection: Any, name: str, dtype: str, *shape: int, count: int | None = None) -> Array:
    """One property of every item of a Blender collection."""
    values = np.empty((len(collection) if count is None else count, *shape), dtype)
    collection.foreach_get(name, values.reshape(-1))
    return values


def _converter(group: Any, name: str) -> Callable[[Any], Any] | None:
    definition = group.bl_rna.properties[name]
    if definition.type == "ENUM":
        numbers = {item.identifier: item.value for item in definition.enum_items}
        return (numbers | {"": 0}).__getitem__  # a newer release's item reads as ""
    return itemgetter(slice(None)) if definition.is_array else None


@cache
def getter(group: Any, name: str) -> Callable[[Any], Any]:
    """Reads one setting of a property group's class, with an enum as its number."""
    get, convert = attrgetter(name), _converter(group, name)
    return (lambda settings: convert(get(settings))) if convert else get


@cache
def _snapshot_plan(group: Any, names: tuple[str, ...]) -> tuple[list[Any], dict[str, tuple[int, Callable[[Any], Any]]]]:
    """The defaults, and each setting's place among them with its getter."""
    defaults = []
    for name in names:
        definition, convert = group.bl_rna.properties[name], _converter(group, name)
        default = definition.default_array if getattr(definition, "is_array", False) else definition.default
        defaults.append(convert(default) if convert else default)
    return defaults, {name: (index, getter(group, name)) for index, name in enumerate(names)}


def snapshot(settings: Any, layout: np.dtype[Any]) -> tuple[Any, ...]:
    """Blender stores only the settings that were ever set, and most never are. So only those are read."""
    defaults, getters = _snapshot_plan(settings.__class__, layout.names)
    values = defaults.copy()
    for name in settings.keys():  # noqa: SIM118 (a property group cannot be iterated)
        if name in getters:
            index, get = getters[name]
            values[index] = get(settings)
    return tuple(values)


def replace_non_finite(table: Array, group: Any, fields: Iterable[str], names: Sequence[str]) -> list[Problem]:
    """Puts the default in place of NaN and infinity, which a driver can get past Blender's limits."""
    problems = []
    for field in fields:
        values = table[field]
        if values.dtype.kind == "f" and not np.isfinite(values.sum()):
            definition = group.bl_rna.properties[field]
            broken = ~np.isfinite(values).reshape(len(values), -1).all(axis=1)
            values[broken] = definition.default_array[:] if definition.is_array else definition.default
            cause = f"{definition.name} is not a number, so its default is used"
            problems += [Problem(names[row], cause) for row in np.flatnonzero(broken).tolist()]
    return problems


def finite_setting(settings: Any, name: str, problems: list[Problem]) -> Any:
    value = getattr(settings, name)
    if np.isfinite(value):
        return value
    definition = settings.bl_rna.properties[name]
    problems.append(Problem(settings.id_data.name, f"{definition.name} is not a number, so its default is used"))
    return definition.default
