"""Operators that take the effect into renders and playblasts."""

# mypy: disable-error-code="valid-type"
from collections.abc import Iterator
from typing import Any

import bpy

from ...authoring.bloom import add_bloom
from ...core.problems import RaymarchError
from ...output.layer import compositor, graph
from ...output.native_shapes.marks import remove_baked
from ...output.viewport.screens import redraw_viewports
from ...output.viewport.status import status
from ...scene.properties.settings import settings_of
from .base import Job, Operator


class RAYMARCH_OT_enable_render(Operator):
    """Mix the effect into this scene's renders, with a compositor node ahead of your own"""

    bl_idname = "raymarch.enable_render"
    bl_label = "Include in Renders"

    def run(self, context: Any) -> None:
        compositor.link(context.scene)
        remove_baked(context.scene)
        settings_of(context.scene).is_left_out = False


class RAYMARCH_OT_disable_render(Operator):
    """Take the effect out of this scene's renders, and put the compositor back as it was"""

    bl_idname = "raymarch.disable_render"
    bl_label = "Remove from Renders"

    def run(self, context: Any) -> None:
        compositor.unlink(context.scene)
        remove_baked(context.scene)
        settings_of(context.scene).is_left_out = True


class RAYMARCH_OT_add_bloom(Operator):
    """Add a Glare node to the compositor, so that glowing rings and shapes bloom in renders"""

    bl_idname = "raymarch.add_bloom"
    bl_label = "Add Bloom"

    strength: bpy.props.FloatProperty(
        name="Strength", description="How bright the bloom is", default=0.5, min=0, max=1, subtype="FACTOR"
    )

    def run(self, context: Any) -> None:
        scene = context.scene
        if not compositor.active_nodes(scene):
            compositor.link(scene)
        add_bloom(
            next(node for node in graph.downstream(compositor.active_nodes(scene)[0]) if node.type in graph.OUTPUTS),
            self.strength,
        )


class RAYMARCH_OT_bake_layer(Job):
    """Write the effect to files and render from those instead, for farms that cannot install add-ons"""

    bl_idname = "raymarch.bake_layer"
    bl_label = "Bake for Farm"
    bl_options = {"UNDO"}

    directory: bpy.props.StringProperty(name="Folder", description="Where the files go", default="//raymarch_bake/")

    def steps(self, context: Any) -> Iterator[float]:
        from ...output.native_shapes.baking import bake_for_farm

        return bake_for_farm(context.scene, self.directory)


class RAYMARCH_OT_playblast(Job):
    """Record this viewport with the effect, for the frame range, to the scene's output"""

    bl_idname = "raymarch.playblast"
    bl_label = "Playblast with Raymarch & Sonar"
    bl_options = set()

    def steps(self, context: Any) -> Iterator[float]:
        from ...output.viewport.playblast import playblast

        screens = [context.screen, *bpy.data.screens] if context.screen else bpy.data.screens
        areas = [
            area
            for area in (context.area, *(area for screen in screens for area in screen.areas))
            if area and area.type == "VIEW_3D"
        ]
        if not areas:
            raise RaymarchError("there is no 3D viewport to record")
        space: Any = areas[0].spaces.active
        region = [region for region in areas[0].regions if region.type == "WINDOW"][-1]
        # Without a window nobody has aimed the viewport, so the camera is what is meant.
        through_camera = bool(context.scene.camera) and (
            bpy.app.background or space.region_3d.view_perspective == "CAMERA"
        )
        yield from playblast(context, space, region, through_camera=through_camera)
        self.report({"INFO"}, f"Saved the playblast to {bpy.path.abspath(context.scene.render.filepath)}")


class RAYMARCH_OT_copy_failure(bpy.types.Operator):
    """Copy the details to the clipboard, for a bug report"""

    bl_idname = "raymarch.copy_failure"
    bl_label = "Copy Details"

    def execute(self, context: Any) -> Any:
        context.window_manager.clipboard = status.details
        return {"FINISHED"}


class RAYMARCH_OT_retry(bpy.types.Operator):
    """Draw the effect again"""

    bl_idname = "raymarch.retry"
    bl_label = "Try Again"

    def execute(self, _context: Any) -> Any:
        status.clear()
        redraw_viewports()
        return {"FINISHED"}


CLASSES = (
    RAYMARCH_OT_enable_render,
    RAYMARCH_OT_disable_render,
    RAYMARCH_OT_add_bloom,
    RAYMARCH_OT_bake_layer,
    RAYMARCH_OT_playblast,
    RAYMARCH_OT_copy_failure,
    RAYMARCH_OT_retry,
)
