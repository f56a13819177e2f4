"""Saves and loads sonar looks and shape materials through Blender's preset system."""

from pathlib import Path

import bpy
from bl_operators.presets import AddPresetBase
from bpy.types import Context, Menu

from ..core.shapes.catalog import CHANNELS
from ..core.sonar.looks import LOOK_SETTINGS
from ..scene.access import present

ROOT = Path(__file__).parents[2]  # Blender looks for a presets folder within this one
SUBDIRECTORY = "raymarch_sonar"


class RAYMARCH_MT_presets(Menu):
    bl_idname = "RAYMARCH_MT_presets"
    bl_label = "Presets"
    preset_subdir = SUBDIRECTORY
    preset_operator = "script.execute_preset"

    def draw(self, context: Context | None) -> None:
        self.draw_preset(present(context))


class RAYMARCH_OT_save_preset(AddPresetBase, bpy.types.Operator):  # type: ignore[misc]
    """Save this emitter's look as a preset, or remove the chosen one"""

    bl_idname = "raymarch.save_preset"
    bl_label = "Save Sonar Preset"
    preset_menu = RAYMARCH_MT_presets.bl_idname
    preset_subdir = SUBDIRECTORY
    # The paths are whole, since Blender 4.3 on Python 3.13 loses the names that `preset_defines` would bind.
    preset_values = [
        *(f"bpy.context.object.raymarch.sonar.{name}" for name in LOOK_SETTINGS),
        "bpy.context.scene.raymarch.darkness",
    ]


class RAYMARCH_MT_material_presets(Menu):
    bl_idname = "RAYMARCH_MT_material_presets"
    bl_label = "Presets"
    preset_subdir = f"{SUBDIRECTORY}_materials"
    preset_operator = "script.execute_preset"

    def draw(self, context: Context | None) -> None:
        self.draw_preset(present(context))


class RAYMARCH_OT_save_material_preset(AddPresetBase, bpy.types.Operator):  # type: ignore[misc]
    """Save this shape's material values as a preset, or remove the chosen one"""

    bl_idname = "raymarch.save_material_preset"
    bl_label = "Save Material Preset"
    preset_menu = RAYMARCH_MT_material_presets.bl_idname
    preset_subdir = RAYMARCH_MT_material_presets.preset_subdir
    preset_values = [f"bpy.context.object.raymarch.sdf.{name}" for name in CHANNELS]


CLASSES = (RAYMARCH_MT_presets, RAYMARCH_OT_save_preset, RAYMARCH_MT_material_presets, RAYMARCH_OT_save_material_preset)
