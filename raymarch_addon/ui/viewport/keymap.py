"""Adds our entries to the keymap of Object mode. All of them hand on the events that they have no use for."""

import bpy
from bpy.types import KeyMap

from ...scene.access import present
from . import gestures, picking

_KEYS = (*picking.KEYS, *gestures.KEYS)


def _keymap() -> KeyMap | None:
    keyconfig = present(bpy.context.window_manager).keyconfigs.addon
    return keyconfig.keymaps.new(name="Object Mode") if keyconfig else None


def register() -> None:
    if keymap := _keymap():
        for operator, key, value, modifiers in _KEYS:
            keymap.keymap_items.new(operator, key, value, **modifiers)  # type: ignore[arg-type]


def unregister() -> None:
    if keymap := _keymap():
        ours = {operator for operator, *_ in _KEYS}
        for item in [item for item in keymap.keymap_items if item.idname in ours]:
            keymap.keymap_items.remove(item)
