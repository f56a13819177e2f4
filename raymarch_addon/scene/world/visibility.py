"""Reads how a render engine treats an object: as a surface, a holdout, a shadow catcher, or not at all."""

from typing import NamedTuple

from bpy.types import Depsgraph, Material, Object, ViewLayer

from ... import compat
from ...core.world.meshes import BARE_BIT, HOLDOUT_BIT, UNDARKENED_BIT
from ..access import original_of, view_layer_of
from ..materials.library import WORKBENCH
from .geometry import GREASE_PENCIL_TYPES


class RayVisibility(NamedTuple):
    links: int
    is_seen: bool
    casts_shadow: bool


def ray_visibility_of(item: Object, holder: Object, depsgraph: Depsgraph, engine: str, links: int) -> RayVisibility:
    """Returns how the engine treats one instance. `holder` is its instancer, or the object itself."""
    is_seen = depsgraph.mode != "RENDER" or (item.visible_camera and holder.visible_camera)
    casts_shadow = item.visible_shadow and holder.visible_shadow and item.type not in GREASE_PENCIL_TYPES
    original, layer = original_of(holder), depsgraph.view_layer
    if item.type in GREASE_PENCIL_TYPES:
        links |= BARE_BIT
    if engine != WORKBENCH and (holder.is_holdout or original.holdout_get(view_layer=layer)):
        links |= HOLDOUT_BIT
    elif engine not in {WORKBENCH, compat.EEVEE}:
        is_seen &= not original.indirect_only_get(view_layer=layer)
        links |= (UNDARKENED_BIT | BARE_BIT) * (item.is_shadow_catcher or holder.is_shadow_catcher)
    return RayVisibility(links, is_seen, casts_shadow)


def camera_sees_shapes_of(empty: Object, view_layer: ViewLayer) -> bool:
    """Says whether a render shows the native shapes of an outermost empty directly."""
    return empty.visible_camera and not original_of(empty).indirect_only_get(view_layer=view_layer)


def material_override(depsgraph: Depsgraph, engine: str) -> Material | None:
    """Returns the material that a render's view layer puts on every surface, if any."""
    is_obeyed = engine == "CYCLES" or (engine == compat.EEVEE and compat.EEVEE_OVERRIDES_MATERIALS)
    return view_layer_of(depsgraph).material_override if is_obeyed and depsgraph.mode == "RENDER" else None
