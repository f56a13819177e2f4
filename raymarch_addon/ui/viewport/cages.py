"""Draws the form of selected shapes, and of those that have no surface of their own, such as cutters."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import bpy
import gpu
import numpy as np
from gpu.types import GPUBatch

from ...core.arrays import Array, transformed
from ...render.gpu.device import own_state, vertex_buffer
from ...scene.properties.settings import role_of, settings_of
from ...scene.relations import ancestors
from ...scene.tracking.changes import ChangeListener
from .cage_lines import cage_of

_MOST_CAGES = 64
_OPACITY = 0.6


def _is_tool(shape: Any) -> bool:
    """Whether it, or a group round it, only acts on other shapes."""
    holders = (shape, *(above for above in ancestors(shape) if role_of(above) == "GROUP"))
    return any(settings_of(holder).sdf.operation != "UNION" for holder in holders)


class _Tools:
    """Remembers their names, so that neither a redraw nor a drag looks at every object."""

    def __init__(self) -> None:
        self._listener = ChangeListener()
        self._scene = 0
        self._names: list[tuple[str, str | None]] = []

    def of(self, scene: Any, selected: list[Any]) -> list[Any]:
        changes = self._listener.take()
        has_edits_elsewhere = changes.ours and changes.edited - {item.session_uid for item in selected}
        if changes.reset or changes.settings or has_edits_elsewhere or scene.session_uid != self._scene:
            tools = (item for item in scene.objects if role_of(item) == "SHAPE" and _is_tool(item))
            self._names = [(item.name, item.library and item.library.filepath) for item in islice(tools, _MOST_CAGES)]
            self._scene = scene.session_uid
        return [item for name in self._names if (item := bpy.data.objects.get(name))]


_tools = _Tools()


def shown_cages(context: Any) -> Iterator[tuple[Any, Array]]:
    """Each caged shape, with its pairs of points in the world."""
    space, settings = context.space_data, settings_of(context.scene)
    if not (settings.show_wires and space.overlay.show_overlays and space.overlay.show_extras):
        return
    selected = list(context.view_layer.objects.selected)
    shapes = [item for item in selected if role_of(item) == "SHAPE"]
    for shape in dict.fromkeys([*shapes * (len(shapes) <= _MOST_CAGES), *_tools.of(context.scene, selected)]):
        matrix = np.array(shape.matrix_world)
        scale = np.linalg.norm(matrix[:3, :3], axis=0)
        if shape.visible_get(viewport=space) and np.isfinite(matrix).all() and scale.all():
            yield shape, transformed(matrix, cage_of(settings_of(shape).sdf, scale))


def draw_cages(context: Any) -> None:
    """Shapes write no depth, so the lines lie over them, and cannot flicker. Meshes hide them."""
    theme, active = context.preferences.themes[0].view_3d, context.view_layer.objects.active
    positions, colors = [], []
    for shape, pairs in shown_cages(context):
        color = (
            (theme.object_active if shape == active else theme.object_selected) if shape.select_get() else theme.empty
        )
        positions.append(pairs.reshape(-1, 3))
        colors.append(np.tile((*color, _OPACITY), (2 * len(pairs), 1)))
    if not any(map(len, positions)):
        return
    shader: Any = gpu.shader.from_builtin("POLYLINE_FLAT_COLOR")
    batch = GPUBatch(type="LINES", buf=vertex_buffer(pos=np.concatenate(positions), color=np.concatenate(colors)))
    with own_state():
        gpu.state.blend_set("ALPHA")
        gpu.state.depth_test_set("LESS_EQUAL")
        shader.bind()
        shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
        shader.uniform_float("lineWidth", context.preferences.system.pixel_size)
        batch.draw(shader)


def cage_pixels(context: Any) -> Iterator[tuple[Any, Array]]:
    """Each caged shape, with pixels of the region that lie closely along its lines."""
    to_clip, size = np.array(context.region_data.perspective_matrix), (context.region.width, context.region.height)
    shares = np.linspace(0, 1, 128)[:, None, None]
    for shape, pairs in shown_cages(context):
        points = (pairs[:, 0] + shares * (pairs[:, 1] - pairs[:, 0])).reshape(-1, 3)
        clip = points @ to_clip[:, :3].T + to_clip[:, 3]
        clip = clip[(np.abs(clip[:, :3]) < clip[:, 3:]).all(axis=1)]
        yield shape, ((clip[:, :2] / clip[:, 3:] + 1) / 2 * size).astype(int)
