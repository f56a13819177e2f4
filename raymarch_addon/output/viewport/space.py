"""Says what a 3D viewport shows, by its own settings."""

from collections.abc import Callable

from bpy.types import Context, Object, RegionView3D, Scene, SpaceView3D

from ... import compat
from ...core.view import View
from ...scene.access import (
    narrowed,
    original_of,
)
from ...scene.world.cameras import view_from


def viewport_space(context: Context) -> SpaceView3D:
    return narrowed(context.space_data, SpaceView3D)


def region_view(size: tuple[int, int], region_data: RegionView3D) -> View:
    return view_from(size, region_data.view_matrix.inverted_safe(), region_data.window_matrix)


def filter_of(space: SpaceView3D) -> Callable[[Object], bool] | None:
    """Returns a test of whether the viewport shows an object, or None without a local view or local collections."""
    if not space.local_view and not space.use_local_collections:
        return None
    return lambda candidate: original_of(candidate).visible_get(viewport=space)


def is_solid_mode(space: SpaceView3D, scene: Scene) -> bool:
    shading = space.shading.type
    return shading in {"SOLID", "WIREFRAME"} or (shading == "RENDERED" and scene.render.engine == "BLENDER_WORKBENCH")


def shows_materials(space: SpaceView3D, scene: Scene) -> bool:
    """Says whether an engine draws all of the scene in it, with its materials."""
    return not is_solid_mode(space, scene) and not filter_of(space)


def see_through(space: SpaceView3D) -> float:
    """Returns how much of what lies behind meshes shows."""
    shading = space.shading
    if shading.type == "WIREFRAME":
        return 1.0 if shading.show_xray_wireframe else 0.0
    return 1 - shading.xray_alpha if shading.type == "SOLID" and shading.show_xray else 0.0


def has_surface_depth(space: SpaceView3D, scene: Scene) -> bool:
    """Says whether Blender's depth buffer holds this viewport's surfaces."""
    if space.shading.type == "WIREFRAME" or see_through(space):
        return False
    is_external = space.shading.type == "RENDERED" and scene.render.engine not in {compat.EEVEE, "BLENDER_WORKBENCH"}
    return space.overlay.show_overlays or not (is_external or compat.NEEDS_OVERLAYS_FOR_DEPTH)
