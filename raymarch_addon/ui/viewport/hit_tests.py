"""Finds the shapes that lie under the mouse, or within a box or lasso, by their surfaces and their cages."""

from collections.abc import Iterable

import numpy as np
from bpy.types import Context, Object

from ...core.arrays import Array
from ...output.viewport.overlay import overlay
from ...scene.access import present, view_layer_of
from .cages import cage_pixels

_REACH = 5  # pixels from a cage's line


def _selectable(context: Context, names: Iterable[str | None]) -> list[Object]:
    objects = view_layer_of(context).objects
    shapes = (objects[name] for name in names if name and name in objects)
    return [shape for shape in shapes if not shape.hide_select]


def shape_at(context: Context, pixel: tuple[int, int]) -> Object | None:
    """Returns the shape that a click on this pixel selects."""
    reach = _REACH * present(context.preferences).system.ui_scale
    near = [shape for shape, pixels in cage_pixels(context) if (np.abs(pixels - pixel).max(axis=1) <= reach).any()]
    viewport = overlay.viewport_of(present(context.region))
    # A cage that is selected already does not stand in the way of what lies under it.
    names: list[str | None] = [shape.name for shape in near if not shape.select_get()]
    names += [viewport.owner_at(pixel) if viewport else None, *(shape.name for shape in near)]
    return next(iter(_selectable(context, names)), None)


def shapes_within(context: Context, polygon: list[tuple[int, int]]) -> list[Object]:
    """Returns the selectable shapes whose surface or cage shows within a polygon of pixels."""
    region = present(context.region)
    mask = polygon_mask(np.array(polygon, float), (region.width, region.height))
    viewport = overlay.viewport_of(region)
    names = viewport.owners_within(mask) if viewport else set()
    names |= {shape.name for shape, pixels in cage_pixels(context) if mask[pixels[:, 1], pixels[:, 0]].any()}
    return _selectable(context, sorted(names))


def polygon_mask(polygon: Array, size: tuple[int, int]) -> Array:
    """Returns rows of pixels that are true inside the polygon, by the even-odd rule."""
    width, height = size
    start, end = polygon, np.roll(polygon, 1, axis=0)
    heights = np.arange(height)[:, None] + 0.5
    rows, edges = np.nonzero((start[:, 1] < heights) != (end[:, 1] < heights))
    share = (rows + 0.5 - start[edges, 1]) / (end[edges, 1] - start[edges, 1])
    columns = np.round(start[edges, 0] + share * (end[edges, 0] - start[edges, 0])).clip(0, width).astype(int)
    crossings = np.zeros((height, width + 1), bool)
    np.logical_xor.at(crossings, (rows, columns), True)
    return np.logical_xor.accumulate(crossings, axis=1)[:, :width]
