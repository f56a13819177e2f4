"""Short forms of `bpy.props`, so that every setting has a tooltip and works through a library override."""

from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from typing import Any

from bpy import props


def _declared(
    kind: Any, label: str, tooltip: str, keyable: bool = True, then: Callable[[Any], None] | None = None, **options: Any
) -> Any:
    def update(settings: Any, _context: object) -> None:
        # Without this, a value that a script sets never reaches the depsgraph.
        settings.id_data.update_tag()
        if then:
            then(settings)

    flags = {"ANIMATABLE"} if keyable else set()
    return kind(
        name=label, description=tooltip, options=flags, override={"LIBRARY_OVERRIDABLE"}, update=update, **options
    )


def number(label: str, tooltip: str, default: float, soft_max: float, **options: Any) -> Any:
    options.setdefault("min", 0.0)
    return _declared(props.FloatProperty, label, tooltip, default=default, soft_max=soft_max, **options)


def distance(label: str, tooltip: str, default: float, soft_max: float, **options: Any) -> Any:
    return number(label, tooltip, default, soft_max, subtype="DISTANCE", precision=3, **options)


def factor(label: str, tooltip: str, default: float, **options: Any) -> Any:
    return number(label, tooltip, default, 1.0, subtype="FACTOR", max=1.0, **options)


def angle(label: str, tooltip: str, default: float, soft_max: float, **options: Any) -> Any:
    return number(label, tooltip, default, soft_max, subtype="ANGLE", step=100, **options)


def integer(label: str, tooltip: str, default: int, **options: Any) -> Any:
    return _declared(props.IntProperty, label, tooltip, default=default, **options)


def switch(label: str, tooltip: str, default: bool = False, **options: Any) -> Any:
    return _declared(props.BoolProperty, label, tooltip, default=default, **options)


def text(label: str, tooltip: str, default: str = "", **options: Any) -> Any:
    return _declared(props.StringProperty, label, tooltip, keyable=False, default=default, **options)


def color(label: str, tooltip: str, default: tuple[float, float, float]) -> Any:
    limits: dict[str, Any] = {"min": 0.0, "soft_max": 1.0}
    return _declared(props.FloatVectorProperty, label, tooltip, default=default, subtype="COLOR", **limits)


def per_axis(label: str, tooltip: str, default: Sequence[Any], **options: Any) -> Any:
    kinds = {bool: props.BoolVectorProperty, int: props.IntVectorProperty, float: props.FloatVectorProperty}
    options.setdefault("subtype", "XYZ")
    return _declared(kinds[type(default[0])], label, tooltip, default=default, **options)


def choice(label: str, tooltip: str, items: Sequence[tuple[Any, ...]], **options: Any) -> Any:
    """Each item ends with its number, which files store."""
    return _declared(props.EnumProperty, label, tooltip, items=items, **options)


def enum_items(tooltips: Mapping[Any, str]) -> list[tuple[str, str, str, int]]:
    members: list[IntEnum] = list(tooltips)
    return [(item.name, item.name.replace("_", " ").title(), tooltips[item], item.value) for item in members]


def pointer(label: str, tooltip: str, target: type, **options: Any) -> Any:
    return _declared(props.PointerProperty, label, tooltip, keyable=False, type=target, **options)


def dependency() -> Any:
    return number("Dependency", "Driven by another object, so that Blender evaluates that even when it is hidden", 0, 1)


def depending_on(name: str, path: str) -> Callable[[Any], None]:
    """An update callback that adds a driver on the pointer's target, so that Blender evaluates it even when hidden."""

    def drive(settings: Any) -> None:
        settings.driver_remove("dependency")
        if getattr(settings, name) not in (None, settings.id_data):
            driver = settings.driver_add("dependency").driver
            driver.type = "AVERAGE"  # runs with scripts off
            target = driver.variables.new().targets[0]
            target.id, target.data_path = getattr(settings, name), path

    return drive
