"""Draws the form of selected shapes, and of those that have no surface of their own, such as cutters."""

from collections.abc import Iterator
from itertools import islice

import bpy
import gpu
import numpy as np
from bpy.types import Context, Object, Scene, SpaceView3D
from gpu.types import GPUBatch

from ...core.arrays import Array, transformed
from ...render.gpu.device import isolated_gpu_state, vertex_buffer
from ...scene.access import active_object, narrowed, present, scene_of, view_layer_of
from ...scene.properties.settings import role_of, settings_of
from ...scene.relations import ancestors
from ...scene.tracking.changes import ChangeListener
from .cage_lines import cage_segments

_MOST_CAGES = 64
_OPACITY = 0.6


def _only_acts_on_others(shape: Object) -> bool:
    """Says whether the shape, or a group round it, has an operation other than Union."""
    holders = (shape, *(above for above in ancestors(shape) if role_of(above) == "GROUP"))
    return any(settings_of(holder).sdf.operation != "UNION" for holder in holders)


class _CutterCache:
    """Remembers the shapes that only act on others, so that neither a redraw nor a drag looks at every object."""

    def __init__(self) -> None:
        self._listener = ChangeListener()
        self._scene = 0
        self._names: list[tuple[str, str | None]] = []

    def cutters_in(self, scene: Scene, selected: list[Object]) -> list[Object]:
        changes = self._listener.take()
        has_edits_elsewhere = changes.ours and changes.edited - {item.session_uid for item in selected}
        if changes.reset or changes.settings or has_edits_elsewhere or scene.session_uid != self._scene:
            cutters = (item for item in scene.objects if role_of(item) == "SHAPE" and _only_acts_on_others(item))
            self._names = [
                (item.name, item.library.filepath if item.library else None) for item in islice(cutters, _MOST_CAGES)
            ]
            self._scene = scene.session_uid
        found: list[Object | None] = [bpy.data.objects.get(name) for name in self._names]
        return [item for item in found if item]


_cutter_cache = _CutterCache()


def shown_cages(context: Context) -> Iterator[tuple[Object, Array]]:
    """Yields each shape that shows a cage, with the cage's segments in world space."""
    space, settings = narrowed(context.space_data, SpaceView3D), settings_of(scene_of(context))
    if not (settings.show_wires and space.overlay.show_overlays and space.overlay.show_extras):
        return
    selected = list(view_layer_of(context).objects.selected)
    shapes = [item for item in selected if role_of(item) == "SHAPE"]
    if len(shapes) > _MOST_CAGES:
        shapes = []
    for shape in dict.fromkeys([*shapes, *_cutter_cache.cutters_in(scene_of(context), selected)]):
        matrix = np.array(shape.matrix_world)
        scale = np.linalg.norm(matrix[:3, :3], axis=0)
        if shape.visible_get(viewport=space) and np.isfinite(matrix).all() and scale.all():
            yield shape, transformed(matrix, cage_segments(settings_of(shape).sdf, scale))


def draw_cages(context: Context) -> None:
    """Draws the cages. Meshes hide them. Shapes write no depth, so the lines lie over those and cannot flicker."""
    theme, active = present(context.preferences).themes[0].view_3d, active_object(context)
    positions, colors = [], []
    for shape, pairs in shown_cages(context):
        color = (
            (theme.object_active if shape == active else theme.object_selected) if shape.select_get() else theme.empty
        )
        positions.append(pairs.reshape(-1, 3))
        colors.append(np.tile((*color[:], _OPACITY), (2 * len(pairs), 1)))
    if not any(map(len, positions)):
        return
    shader = gpu.shader.from_builtin("POLYLINE_FLAT_COLOR")
    batch = GPUBatch(type="LINES", buf=vertex_buffer(pos=np.concatenate(positions), color=np.concatenate(colors)))
    with isolated_gpu_state():
        gpu.state.blend_set("ALPHA")
        gpu.state.depth_test_set("LESS_EQUAL")
        shader.bind()
        shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
        shader.uniform_float("lineWidth", present(context.preferences).system.pixel_size)
        batch.draw(shader)


def cage_pixels(context: Context) -> Iterator[tuple[Object, Array]]:
    """Yields each shape that shows a cage, with closely spaced pixels along the cage's lines."""
    region = present(context.region)
    to_clip, size = np.array(present(context.region_data).perspective_matrix), (region.width, region.height)
    shares = np.linspace(0, 1, 128)[:, None, None]
    for shape, pairs in shown_cages(context):
        points = (pairs[:, 0] + shares * (pairs[:, 1] - pairs[:, 0])).reshape(-1, 3)
        clip = points @ to_clip[:, :3].T + to_clip[:, 3]
        clip = clip[(np.abs(clip[:, :3]) < clip[:, 3:]).all(axis=1)]
        yield shape, ((clip[:, :2] / clip[:, 3:] + 1) / 2 * size).astype(int)
