"""Copies settings out of Blender into numpy, and replaces NaN and infinity."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from math import isfinite
from operator import attrgetter
from typing import Any, Protocol

import numpy as np
from bpy.types import EnumProperty, FloatProperty, Property, PropertyGroup

from ..core.arrays import Array
from ..core.problems import Problem
from .access import narrowed, present, property_of

NumericValue = float | tuple[float, ...]  # An enum counts as its number.
Getter = Callable[[PropertyGroup], NumericValue]


class _BlenderCollection(Protocol):
    def __len__(self) -> int: ...
    def foreach_get(self, name: str, values: Array, /) -> None: ...


def column(collection: _BlenderCollection, name: str, dtype: str, *shape: int, count: int | None = None) -> Array:
    """Returns one property of every item of a Blender collection."""
    values = np.empty((len(collection) if count is None else count, *shape), dtype)
    collection.foreach_get(name, values.reshape(-1))
    return values


def _enum_numbers(definition: EnumProperty) -> dict[str, int]:
    """Maps identifiers to numbers. An item of a newer release reads as "", and counts as 0."""
    return {item.identifier: item.value for item in definition.enum_items} | {"": 0}


def _is_array(definition: Property) -> bool:
    return getattr(definition, "is_array", False)


def _default_of(definition: Property) -> NumericValue:
    if isinstance(definition, EnumProperty):
        return _enum_numbers(definition)[definition.default]
    return definition.default_array[:] if _is_array(definition) else definition.default  # type: ignore[attr-defined]


@cache
def getter(group: type, name: str) -> Getter:
    """Returns a function that reads one setting of this kind of property group."""
    get, definition = attrgetter(name), property_of(group, name)
    if isinstance(definition, EnumProperty):
        numbers = _enum_numbers(definition)
        return lambda settings: numbers[get(settings)]
    return (lambda settings: get(settings)[:]) if _is_array(definition) else get


@cache
def _snapshot_plan(group: type, names: tuple[str, ...]) -> tuple[list[NumericValue], dict[str, tuple[int, Getter]]]:
    """Returns the defaults, and each setting's index among them with its getter."""
    defaults = [_default_of(property_of(group, name)) for name in names]
    return defaults, {name: (index, getter(group, name)) for index, name in enumerate(names)}


def snapshot(settings: PropertyGroup, layout: np.dtype[np.void]) -> tuple[NumericValue, ...]:
    """Returns the settings that a layout names. Only those that were ever set are read, which most never are."""
    group: type = settings.__class__
    defaults, getters = _snapshot_plan(group, layout.names)
    values = defaults.copy()
    for name in settings.keys():  # noqa: SIM118 (a property group cannot be iterated)
        if name in getters:
            index, get = getters[name]
            values[index] = get(settings)
    return tuple(values)


def replace_non_finite(table: Array, group: type, fields: Iterable[str], names: Sequence[str]) -> list[Problem]:
    """Puts the default in place of NaN and infinity, which a driver can get past Blender's limits."""
    problems = []
    for field in fields:
        values = table[field]
        if values.dtype.kind == "f" and not np.isfinite(values.sum()):
            definition = property_of(group, field)
            broken = ~np.isfinite(values).reshape(len(values), -1).all(axis=1)
            values[broken] = _default_of(definition)
            problems += [_not_a_number(names[row], definition) for row in np.flatnonzero(broken).tolist()]
    return problems


def finite_setting(settings: PropertyGroup, name: str, problems: list[Problem]) -> Any:
    """Returns a number or a switch in its own type, or its default in place of NaN and infinity."""
    value = getattr(settings, name)
    if isfinite(value):
        return value
    definition = narrowed(property_of(type(settings), name), FloatProperty)
    problems.append(_not_a_number(present(settings.id_data).name, definition))
    return definition.default


def _not_a_number(owner: str, definition: Property) -> Problem:
    return Problem(owner, f"{definition.name} is not a number, so its default is used")
