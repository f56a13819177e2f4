"""Which shapes lie under the mouse, or within a box or lasso, by their surfaces and their cages."""

from typing import Any

import numpy as np

from ...core.arrays import Array
from ...output.viewport.overlay import overlay
from .cages import cage_pixels

_REACH = 5  # pixels from a cage's line


def _selectable(context: Any, names: Any) -> list[Any]:
    shapes = (context.view_layer.objects.get(name) for name in names if name)
    return [shape for shape in shapes if shape and not shape.hide_select]


def shape_at(context: Any, pixel: tuple[int, int]) -> Any:
    reach = _REACH * context.preferences.system.ui_scale
    near = [shape for shape, pixels in cage_pixels(context) if (np.abs(pixels - pixel).max(axis=1) <= reach).any()]
    viewport = overlay.viewport_of(context.region)
    # A cage that is selected already does not stand in the way of what lies under it.
    names = [shape.name for shape in near if not shape.select_get()]
    names += [viewport and viewport.owner_at(pixel), *(shape.name for shape in near)]
    return next(iter(_selectable(context, names)), None)


def shapes_within(context: Any, polygon: list[tuple[int, int]]) -> list[Any]:
    mask = filled(np.array(polygon, float), (context.region.width, context.region.height))
    viewport = overlay.viewport_of(context.region)
    names = viewport.owners_within(mask) if viewport else set()
    names |= {shape.name for shape, pixels in cage_pixels(context) if mask[pixels[:, 1], pixels[:, 0]].any()}
    return _selectable(context, sorted(names))


def filled(polygon: Array, size: tuple[int, int]) -> Array:
    """Rows of the pixels inside it, by the even-odd rule."""
    width, height = size
    start, end = polygon, np.roll(polygon, 1, axis=0)
    heights = np.arange(height)[:, None] + 0.5
    rows, edges = np.nonzero((start[:, 1] < heights) != (end[:, 1] < heights))
    share = (rows + 0.5 - start[edges, 1]) / (end[edges, 1] - start[edges, 1])
    columns = np.round(start[edges, 0] + share * (end[edges, 0] - start[edges, 0])).clip(0, width).astype(int)
    crossings = np.zeros((height, width + 1), bool)
    np.logical_xor.at(crossings, (rows, columns), True)
    return np.logical_xor.accumulate(crossings, axis=1)[:, :width]
