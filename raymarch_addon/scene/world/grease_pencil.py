"""Reads Grease Pencil: strokes as tubes with round joints, and fills as triangles."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
from bpy.types import Object
from mathutils import Matrix
from mathutils.geometry import tessellate_polygon

from ... import compat
from ...core.arrays import Array, lengths, transformed
from ...core.world.meshes import Geometry, Triangles
from ...core.world.tubes import tubes
from ..attributes import attribute_or
from ..values import column
from .hair import curve_paths
from .pieces import Piece, spheres

if TYPE_CHECKING:
    from bpy.types import GreasePencil, GreasePencilLayer, GreasePencilTreeNode

_SIDES = 8
_FAINTEST = 0.3  # the opacity below which a stroke or a fill hides nothing
_SHARP_TURN = 0.97  # the cosine below which a joint would show a gap
_LEGACY_RADIUS = 1 / 2000  # metres for each unit of line width


class _Stroke(NamedTuple):
    points: Array  # positions and radii. A cyclic stroke ends where it starts
    slot: int
    line_opacity: float
    fill_opacity: float
    fill: object  # strokes that share it make one fill, with holes


def read_grease_pencil(evaluated: Object, view_layer: str) -> list[Piece]:
    styles = [slot.material.grease_pencil if slot.material else None for slot in evaluated.material_slots] or [None]
    lines, fills = [], defaultdict(list)
    for layer in cast("GreasePencil", evaluated.data).layers:
        if _is_hidden(layer) or layer.viewlayer_render not in {"", view_layer}:
            continue
        read = _legacy_strokes if evaluated.type == "GPENCIL" else _strokes
        for stroke in read(layer, evaluated):
            line_alpha, fill_alpha = compat.pencil_alphas(styles[min(stroke.slot, len(styles) - 1)])
            if layer.opacity * stroke.line_opacity * line_alpha >= _FAINTEST:
                lines.append(stroke.points)
            if layer.opacity * stroke.fill_opacity * fill_alpha >= _FAINTEST and len(stroke.points) > 2:
                fills[layer.as_pointer(), stroke.fill].append(stroke.points[:, :3])
    return _lines(lines) + _fills(list(fills.values()))


def _is_hidden(node: "GreasePencilTreeNode | None") -> bool:
    """Tells whether a layer or a group of layers is hidden, itself or by a group above it."""
    return node is not None and (node.hide or _is_hidden(getattr(node, "parent_group", None)))


def _strokes(layer: "GreasePencilLayer", evaluated: Object) -> Iterator[_Stroke]:
    frame = layer.current_frame()
    drawing = frame and frame.drawing
    if not drawing or len(drawing.curve_offsets) < 2:
        return
    offsets = column(drawing.curve_offsets, "value", "i4")
    count = len(offsets) - 1
    curves, paths = curve_paths(drawing, offsets, 0.01)
    matrix = np.array(_layer_matrix(layer, evaluated))
    paths[..., :3] = transformed(matrix, paths[..., :3])
    slots, fill_ids = (attribute_or(drawing, name, count, 0) for name in ("material_index", "fill_id"))
    lines = np.maximum.reduceat(attribute_or(drawing, "opacity", offsets[-1], 1.0), offsets[:-1])
    lines *= ~attribute_or(drawing, "hide_stroke", count, False)
    fills = attribute_or(drawing, "fill_opacity", count, 1.0) * ((fill_ids != 0) | (not compat.STROKES_CHOOSE_FILLS))
    for curve, own in enumerate(np.split(paths, np.searchsorted(curves, np.arange(1, count)))):
        if own.size:
            points = np.vstack([own[:, :-1].reshape(-1, 4), own[-1, -1]])
            yield _Stroke(points, slots[curve], lines[curve], fills[curve], fill_ids[curve] or -curve)


def _layer_matrix(layer: "GreasePencilLayer", evaluated: Object) -> Matrix:
    if not layer.parent:
        return layer.matrix_local
    parent = layer.parent.matrix_world
    if layer.parent.pose and layer.parent_bone in layer.parent.pose.bones:
        parent = parent @ layer.parent.pose.bones[layer.parent_bone].matrix
    return evaluated.matrix_world.inverted_safe() @ parent @ layer.matrix_parent_inverse @ layer.matrix_local


def _legacy_strokes(layer: Any, evaluated: Any) -> Iterator[_Stroke]:
    """Reads the strokes of Blender 4.2, which the stubs lack. Their points already include the layer's transform."""
    for index, stroke in enumerate(layer.active_frame.strokes if layer.active_frame else ()):
        if stroke.points:
            radius = max(stroke.line_width + layer.line_change, 1) * evaluated.data.pixel_factor * _LEGACY_RADIUS
            radii = radius * column(stroke.points, "pressure", "f4")
            points = np.column_stack([column(stroke.points, "co", "f4", 3), radii])
            points = np.vstack([points, points[0]]) if stroke.use_cyclic else points
            yield _Stroke(points, stroke.material_index, column(stroke.points, "strength", "f4").max(), 1.0, index)


def _lines(lines: list[Array]) -> list[Piece]:
    if not lines:
        return []
    points = np.concatenate(lines)
    is_last = np.zeros(len(points), bool)
    is_last[np.cumsum([len(line) for line in lines]) - 1] = True
    steps = np.diff(points[:, :3], axis=0, append=points[-1:, :3])
    steps *= (~is_last / np.maximum(lengths(steps), 1e-30))[:, None]
    is_joint = (steps * np.roll(steps, 1, axis=0)).sum(axis=1) < _SHARP_TURN  # so are both ends
    starts = np.flatnonzero(~is_last)
    shafts = [Piece(tubes(points[starts[:, None] + (0, 1)], _SIDES, with_normals=True))] if starts.size else []
    return [*shafts, spheres(points[is_joint], 2)]


def _fills(fills: list[list[Array]]) -> list[Piece]:
    corners = [np.zeros((0, 3))]
    for outlines in fills:
        triangles = tessellate_polygon([outline.tolist() for outline in outlines])
        corners.append(np.concatenate(outlines)[np.array(triangles, int).ravel()])
    positions = np.concatenate(corners).astype("f4")
    return [Piece(Geometry(positions, Triangles.separate(len(positions))))] if positions.size else []
