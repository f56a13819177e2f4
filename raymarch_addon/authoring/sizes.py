"""Measures and sets a shape's size along its own axes."""

from typing import Any

from ..core.shapes.catalog import SHAPE_NAMED, Fold
from ..scene.properties.settings import role_of, settings_of

# For each axis, those that change with it, so that what is round stays round.
_TIED: dict[Fold, list[tuple[int, ...]]] = {
    Fold.UNIFORM: [(0, 1, 2)] * 3,
    Fold.RADIAL: [(0, 1), (0, 1), (2,)],
    Fold.AXES: [(0,), (1,), (2,)],
}
_SMALLEST = 1e-4


def half_size(item: Any, axis: int) -> float:
    """In the world. Where the table of shapes gives none, it is the length of the empty's axis."""
    sdf, extent = settings_of(item).sdf, 0.0
    if role_of(item) == "SHAPE" and (shape := SHAPE_NAMED.get(sdf.shape)):
        extent = shape.extent[axis] + shape.thick[axis] * sdf.thickness
    return (extent or 1) * item.matrix_world.col[axis].to_3d().length


def resize(shape: Any, axis: int, wanted: float) -> None:
    """Scales it to this half size."""
    growth = max(wanted, _SMALLEST) / max(half_size(shape, axis), _SMALLEST)
    for tied in _TIED[SHAPE_NAMED[settings_of(shape).sdf.shape].fold][axis]:
        shape.scale[tied] *= 1 if shape.lock_scale[tied] else growth
