"""How a render engine treats an object: as a surface, a holdout, a shadow catcher, or not at all."""

from typing import Any, NamedTuple

from ... import compat
from ...core.world.meshes import BARE_BIT, HOLDOUT_BIT, UNDARKENED_BIT
from ..materials.library import WORKBENCH
from .geometry import PENCILS


class Marks(NamedTuple):
    links: int
    is_seen: bool
    casts_shadow: bool


def marks_of(item: Any, holder: Any, depsgraph: Any, engine: str, links: int) -> Marks:
    """`holder` is the instancer, or the object itself."""
    is_seen = depsgraph.mode != "RENDER" or (item.visible_camera and holder.visible_camera)
    casts_shadow = item.visible_shadow and holder.visible_shadow and item.type not in PENCILS
    original, layer = holder.original, depsgraph.view_layer
    if item.type in PENCILS or not any(slot.material for slot in item.material_slots):
        links |= BARE_BIT
    if engine != WORKBENCH and (holder.is_holdout or original.holdout_get(view_layer=layer)):
        links |= HOLDOUT_BIT
    elif engine not in {WORKBENCH, compat.EEVEE}:
        is_seen &= not original.indirect_only_get(view_layer=layer)
        links |= (UNDARKENED_BIT | BARE_BIT) * (item.is_shadow_catcher or holder.is_shadow_catcher)
    return Marks(links, is_seen, casts_shadow)
