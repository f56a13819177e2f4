"""Builds the example scenes."""

# mypy: disable-error-code="valid-type"
from importlib import import_module
from typing import Any

import bpy

from ..preferences import PACKAGE
from .base import Operator

EXAMPLES = [
    ("blob_logo", "Liquid Chrome Logo", "Lettering that melts into a glossy floor, in a loop", 4),
    ("goo", "Jelly and Goo", "Jelly that runs down a mesh and drips off it, in a loop", 5),
    ("product_scan", "Product Scan", "Headphones that materialise from a hologram. Use Material Preview or F12", 6),
    ("terrain_scan", "Terrain Scan", "A pulse that draws contours, marks what it finds, and gets echoes back", 2),
    ("cave", "Echolocation in a Cave", "Footsteps that light up the dark, with line of sight", 1),
    ("character", "Character", "Sixty shapes on an armature", 3),
    ("mirror_spheres", "Mirror Spheres", "Shapes that melt and mirror each other, under sonar", 0),
]


class RAYMARCH_OT_add_example(Operator):
    """Build an example in a new scene"""

    bl_idname = "raymarch.add_example"
    bl_label = "Add Example Scene"
    bl_options = {"UNDO"}

    example: bpy.props.EnumProperty(
        name="Example", description="Which scene to build", items=EXAMPLES, default="mirror_spheres"
    )

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.mode == "OBJECT"

    def run(self, context: Any) -> None:
        label = next(label for name, label, *_ in EXAMPLES if name == self.example)
        context.window.scene = bpy.data.scenes.new(label)
        import_module(f"{PACKAGE}.examples.{self.example}").build()
        if context.space_data and context.space_data.type == "VIEW_3D":
            context.space_data.region_3d.view_perspective = "CAMERA"
            if bpy.ops.view3d.view_center_camera.poll():  # type: ignore[call-arg]
                bpy.ops.view3d.view_center_camera()


CLASSES = (RAYMARCH_OT_add_example,)
