"""Declares properties so that both Blender and mypy understand them, in the manner of a dataclass.

The short forms of `bpy.props` give every saved setting a tooltip, and make it work through a library override.
"""

from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from typing import Any, TypeVar

from bpy import props
from bpy.types import PropertyGroup
from mathutils import Color

from ..access import add_driver, present

# An item is (identifier, label, tooltip, number), with or without an icon before the number.
EnumItem = tuple[str, str, str, int] | tuple[str, str, str, str, int]

_Class = TypeVar("_Class", bound=type)
_Member = TypeVar("_Member", bound=IntEnum)


def with_properties(cls: _Class) -> _Class:
    """Turns each `name: type = property` of a class into the annotation `name: property`, which Blender registers."""
    for name in cls.__annotations__:
        if isinstance(vars(cls).get(name), props._PropertyDeferred):
            cls.__annotations__[name] = getattr(cls, name)
            delattr(cls, name)
    return cls


def field(declaration: object) -> Any:
    """Lets a property of `bpy.props` stand in for its value, as in `frame: int = field(IntProperty())`."""
    return declaration


def _declared(
    kind: Callable[..., object],
    label: str,
    tooltip: str,
    keyable: bool = True,
    then: Callable[[PropertyGroup], None] | None = None,
    **options: object,
) -> Any:
    def update(settings: PropertyGroup, _context: object) -> None:
        # Without this, a value that a script sets never reaches the depsgraph.
        present(settings.id_data).update_tag()
        if then:
            then(settings)

    flags = {"ANIMATABLE"} if keyable else set()
    return kind(
        name=label, description=tooltip, options=flags, override={"LIBRARY_OVERRIDABLE"}, update=update, **options
    )


def number(label: str, tooltip: str, default: float, soft_max: float, **options: Any) -> float:
    options.setdefault("min", 0.0)
    return _declared(props.FloatProperty, label, tooltip, default=default, soft_max=soft_max, **options)


def distance(label: str, tooltip: str, default: float, soft_max: float, **options: object) -> float:
    return number(label, tooltip, default, soft_max, subtype="DISTANCE", precision=3, **options)


def factor(label: str, tooltip: str, default: float, **options: object) -> float:
    return number(label, tooltip, default, 1.0, subtype="FACTOR", max=1.0, **options)


def angle(label: str, tooltip: str, default: float, soft_max: float, **options: object) -> float:
    return number(label, tooltip, default, soft_max, subtype="ANGLE", step=100, **options)


def integer(label: str, tooltip: str, default: int, **options: Any) -> int:
    return _declared(props.IntProperty, label, tooltip, default=default, **options)


def switch(label: str, tooltip: str, default: bool = False, **options: Any) -> bool:
    return _declared(props.BoolProperty, label, tooltip, default=default, **options)


def text(label: str, tooltip: str, default: str = "") -> str:
    return _declared(props.StringProperty, label, tooltip, keyable=False, default=default)


def color(label: str, tooltip: str, default: tuple[float, float, float]) -> Color:
    return _declared(props.FloatVectorProperty, label, tooltip, default=default, subtype="COLOR", min=0.0, soft_max=1.0)


def per_axis(label: str, tooltip: str, default: Sequence[float], **options: Any) -> Any:
    """Declares three switches, integers or numbers, depending on the type of the default."""
    kinds: dict[type, Callable[..., object]] = {
        bool: props.BoolVectorProperty,
        int: props.IntVectorProperty,
        float: props.FloatVectorProperty,
    }
    options.setdefault("subtype", "XYZ")
    return _declared(kinds[type(default[0])], label, tooltip, default=default, **options)


def choice(label: str, tooltip: str, items: Sequence[EnumItem], **options: Any) -> str:
    """Declares an enum. Each item ends with its number, which files store."""
    return _declared(props.EnumProperty, label, tooltip, items=items, **options)


def enum_items(tooltips: Mapping[_Member, str]) -> list[tuple[str, str, str, int]]:
    return [(item.name, item.name.replace("_", " ").title(), tooltip, item.value) for item, tooltip in tooltips.items()]


def pointer(label: str, tooltip: str, target: type, **options: Any) -> Any:
    return _declared(props.PointerProperty, label, tooltip, keyable=False, type=target, **options)


def dependency() -> float:
    return number("Dependency", "Driven by another object, so that Blender evaluates that even when it is hidden", 0, 1)


def depending_on(name: str, path: str) -> Callable[[PropertyGroup], None]:
    """Returns a callback that adds a driver on a pointer's target, so that Blender evaluates it even when hidden."""

    def drive(settings: PropertyGroup) -> None:
        settings.driver_remove("dependency")
        if getattr(settings, name) not in (None, settings.id_data):
            driver = present(add_driver(settings, "dependency").driver)
            driver.type = "AVERAGE"  # This type runs even when scripts are off.
            target = driver.variables.new().targets[0]
            target.id, target.data_path = getattr(settings, name), path

    return drive
