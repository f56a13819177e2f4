"""Tells the wave's shader group which objects are highlights or receivers, through a custom property on each."""

from secrets import token_hex

import bpy
from bpy.types import Depsgraph, Image, Object

from ...core.sonar.timeline import Track

_ATTRIBUTE = "raymarch_wave_attribute"  # on a table: the name of its objects' property


def links_attribute(table: Image) -> str:
    """Each wave has a name of its own, since a linked object brings along the property of its own file's wave."""
    if not table.get(_ATTRIBUTE):
        table[_ATTRIBUTE] = f"raymarch_wave_links_{token_hex(4)}"
    return table[_ATTRIBUTE]


def receiver_bits(tracks: list[Track], links: dict[int, int]) -> dict[int, int]:
    """Returns the bits of the collections that receive these tracks' rings, by the id of each object in one."""
    every_track = [*tracks, *(track.highlights for track in tracks if track.highlights)]
    used = sum({int(track.rings["receivers"][0]) for track in every_track})
    return {uid: bits & used for uid, bits in links.items() if bits & used}


def mark_receivers(table: Image, bits: dict[int, int], depsgraph: Depsgraph) -> bool:
    """Gives these objects their bits, and takes the property off all others. Says whether anything changed."""
    name = links_attribute(table)
    outdated = [item for item in bpy.data.objects if item.get(name, 0) != bits.get(item.session_uid, 0)]
    for item in outdated:
        _set_bits(item, name, bits.get(item.session_uid, 0))
        if depsgraph.mode == "RENDER":  # Tagging the object would reset its simulations.
            _set_bits(item.evaluated_get(depsgraph), name, bits.get(item.session_uid, 0))
        else:
            item.update_tag(refresh={"OBJECT"})
    return bool(outdated)


def unmark_receivers(table: Image) -> None:
    name = links_attribute(table)
    for item in bpy.data.objects:
        item.pop(name, None)


def _set_bits(item: Object, name: str, bits: int) -> None:
    if bits:
        item[name] = float(bits)
    else:
        item.pop(name, None)
