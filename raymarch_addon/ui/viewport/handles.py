"""What the gizmos of emitters and shapes share."""

from collections.abc import Callable
from typing import Any

import bpy
from mathutils import Matrix, Vector

from ... import compat
from ...scene.properties.settings import role_of, settings_of


class Handles(bpy.types.GizmoGroup):
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"3D", "PERSISTENT"}


def has_handles(context: Any, role: str) -> bool:
    item = context.object
    shown = context.space_data.show_gizmo_context and settings_of(context.scene).show_wires
    return shown and role_of(item) == role and item.select_get() and not item.library


def new_handle(group: Any, style: str, get: Callable[[], float], put: Callable[[float], None]) -> Any:
    # Bound through functions: a property pointer would dangle after an undo.
    handle: Any = group.gizmos.new("GIZMO_GT_arrow_3d")
    handle.target_set_handler("offset", get=get, set=put)
    handle.draw_style, handle.draw_options, handle.length = style, set(), 0
    handle.color, handle.alpha = (0.2, 0.75, 1.0), 0.9
    handle.color_highlight, handle.alpha_highlight = (1, 1, 1), 1
    handle.scale_basis = 1.4
    compat.make_undoable(handle)
    return handle


def pointing(direction: Any, distance: float = 0.0) -> Matrix:
    """A handle slides along its Z axis."""
    return (
        Matrix.Translation([distance * part for part in direction])
        @ Vector(direction).to_track_quat("Z", "Y").to_matrix().to_4x4()
    )
