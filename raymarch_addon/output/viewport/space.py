"""What a 3D viewport shows, by its own settings."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ... import compat
from ...core.view import View
from ...scene.world.cameras import view_from


def region_view(size: tuple[int, int], region_data: Any) -> View:
    return view_from(size, np.linalg.pinv(np.array(region_data.view_matrix, float)), region_data.window_matrix)


def filter_of(space: Any) -> Callable[[Any], bool] | None:
    """A test of whether the viewport shows an object. None unless it has a local view or local collections."""
    if not space.local_view and not space.use_local_collections:
        return None
    return lambda candidate: candidate.original.visible_get(viewport=space)


def is_solid_mode(space: Any, scene: Any) -> bool:
    shading = space.shading.type
    return shading in {"SOLID", "WIREFRAME"} or (shading == "RENDERED" and scene.render.engine == "BLENDER_WORKBENCH")


def shows_materials(space: Any, scene: Any) -> bool:
    """Whether an engine draws all of the scene in it, with its materials."""
    return not is_solid_mode(space, scene) and not filter_of(space)


def see_through(space: Any) -> float:
    """How much of what lies behind meshes shows."""
    shading = space.shading
    if shading.type == "WIREFRAME":
        return 1.0 if shading.show_xray_wireframe else 0.0
    return 1 - shading.xray_alpha if shading.type == "SOLID" and shading.show_xray else 0.0


def has_surface_depth(space: Any, scene: Any) -> bool:
    """Whether Blender's depth buffer holds this viewport's surfaces."""
    if space.shading.type == "WIREFRAME" or see_through(space):
        return False
    is_external = space.shading.type == "RENDERED" and scene.render.engine not in {compat.EEVEE, "BLENDER_WORKBENCH"}
    return space.overlay.show_overlays or not (is_external or compat.NEEDS_OVERLAYS_FOR_DEPTH)
