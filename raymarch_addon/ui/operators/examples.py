"""Builds the example scenes."""

# mypy: disable-error-code="valid-type"
from importlib import import_module
from typing import Any

import bpy

from ..preferences import PACKAGE
from .base import Operator

EXAMPLES = [
    ("mirror_spheres", "Mirror Spheres", "Shapes that melt and mirror each other, under sonar", 0),
    ("cave", "Echolocation in a Cave", "Footsteps that light up the dark, with line of sight", 1),
    ("terrain_scan", "Terrain Scan", "A pulse that draws contours over hills", 2),
    ("character", "Character", "Sixty shapes on an armature", 3),
    ("blob_logo", "Blob Logo", "Lettering that melts, in a loop", 4),
]


class RAYMARCH_OT_add_example(Operator):
    """Build an example in a new scene"""

    bl_idname = "raymarch.add_example"
    bl_label = "Add Example Scene"
    bl_options = {"UNDO"}

    example: bpy.props.EnumProperty(name="Example", description="Which scene to build", items=EXAMPLES)

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.mode == "OBJECT"

    def run(self, context: Any) -> None:
        label = next(label for name, label, *_ in EXAMPLES if name == self.example)
        context.window.scene = bpy.data.scenes.new(label)
        import_module(f"{PACKAGE}.examples.{self.example}").build()
        if context.space_data and context.space_data.type == "VIEW_3D":
            context.space_data.region_3d.view_perspective = "CAMERA"


CLASSES = (RAYMARCH_OT_add_example,)
