"""Operators that take the effect into renders and playblasts."""

import bpy
from bpy.props import FloatProperty, StringProperty
from bpy.types import Context, SpaceView3D

from ...authoring.bloom import add_bloom
from ...core.problems import RaymarchError
from ...output.layer import compositor, graph
from ...output.native_shapes.baked import remove_baked
from ...output.native_sonar.baked import remove_baked_sonar
from ...output.renders.main_thread import Steps
from ...output.screens import redraw_viewports
from ...output.status import status
from ...scene.access import OperatorResult, narrowed, present, scene_of
from ...scene.properties.declare import field, with_properties
from ...scene.properties.settings import settings_of
from .base import Job, Operator


class RAYMARCH_OT_enable_render(Operator):
    """Mix the effect into this scene's renders, with a compositor node ahead of your own"""

    bl_idname = "raymarch.enable_render"
    bl_label = "Include in Renders"

    def run(self, context: Context) -> None:
        compositor.link(scene_of(context))
        remove_baked_sonar(scene_of(context))
        remove_baked(scene_of(context))
        settings_of(scene_of(context)).is_left_out = False


class RAYMARCH_OT_disable_render(Operator):
    """Take the effect out of this scene's renders, and put the compositor back as it was"""

    bl_idname = "raymarch.disable_render"
    bl_label = "Remove from Renders"

    def run(self, context: Context) -> None:
        compositor.unlink(scene_of(context))
        remove_baked_sonar(scene_of(context))
        remove_baked(scene_of(context))
        settings_of(scene_of(context)).is_left_out = True


@with_properties
class RAYMARCH_OT_add_bloom(Operator):
    """Add a Glare node to the compositor, so that glowing rings and shapes bloom in renders"""

    bl_idname = "raymarch.add_bloom"
    bl_label = "Add Bloom"

    strength: float = field(
        FloatProperty(
            name="Strength", description="How bright the bloom is", default=0.5, min=0, max=1, subtype="FACTOR"
        )
    )

    def run(self, context: Context) -> None:
        scene = scene_of(context)
        if not compositor.active_nodes(scene):
            compositor.link(scene)
        add_bloom(
            next(node for node in graph.downstream(compositor.active_nodes(scene)[0]) if node.type in graph.OUTPUTS),
            self.strength,
        )


@with_properties
class RAYMARCH_OT_bake_layer(Job):
    """Write the effect to files and render from those instead, for farms that cannot install add-ons"""

    bl_idname = "raymarch.bake_layer"
    bl_label = "Bake for Farm"
    bl_options = {"UNDO"}

    directory: str = field(StringProperty(name="Folder", description="Where the files go", default="//raymarch_bake/"))

    def steps(self, context: Context) -> Steps:
        from ...output.shots.baking import bake_for_farm

        return bake_for_farm(scene_of(context), self.directory)


class RAYMARCH_OT_check_shot(Job):
    """Go through the frame range without rendering, and name each frame and object that would fail"""

    bl_idname = "raymarch.check_shot"
    bl_label = "Check Shot"
    bl_options = set()

    def steps(self, context: Context) -> Steps:
        from ...output.shots.checking import check_shot

        scene = scene_of(context)
        failures, warnings = yield from check_shot(scene)
        status.shot_findings[scene.session_uid] = failures + warnings
        redraw_viewports()
        for warning in warnings:
            self.report({"WARNING"}, warning)
        if failures:
            raise RaymarchError("\n".join(failures))
        if not warnings:
            self.report({"INFO"}, f"Every frame of {scene.name} can render")


class RAYMARCH_OT_playblast(Job):
    """Record this viewport with the effect, for the frame range, to the scene's output"""

    bl_idname = "raymarch.playblast"
    bl_label = "Playblast with Raymarch & Sonar"
    bl_options = set()

    def steps(self, context: Context) -> Steps:
        from ...output.viewport.playblast import playblast

        screens = [context.screen, *bpy.data.screens] if context.screen else bpy.data.screens
        areas = [
            area
            for area in (context.area, *(area for screen in screens for area in screen.areas))
            if area and area.type == "VIEW_3D"
        ]
        if not areas:
            raise RaymarchError("there is no 3D viewport to record")
        space = narrowed(areas[0].spaces.active, SpaceView3D)
        region = [region for region in areas[0].regions if region.type == "WINDOW"][-1]
        # Without a window nobody has aimed the viewport, so the camera is what is meant.
        through_camera = bool(scene_of(context).camera) and (
            bpy.app.background or present(space.region_3d).view_perspective == "CAMERA"
        )
        yield from playblast(context, space, region, through_camera=through_camera)
        self.report({"INFO"}, f"Saved the playblast to {bpy.path.abspath(scene_of(context).render.filepath)}")


class RAYMARCH_OT_copy_failure(bpy.types.Operator):
    """Copy the details to the clipboard, for a bug report"""

    bl_idname = "raymarch.copy_failure"
    bl_label = "Copy Details"

    def execute(self, context: Context) -> OperatorResult:
        present(context.window_manager).clipboard = status.details
        return {"FINISHED"}


class RAYMARCH_OT_retry(bpy.types.Operator):
    """Draw the effect again"""

    bl_idname = "raymarch.retry"
    bl_label = "Try Again"

    def execute(self, _context: Context) -> OperatorResult:
        status.clear()
        redraw_viewports()
        return {"FINISHED"}


CLASSES = (
    RAYMARCH_OT_enable_render,
    RAYMARCH_OT_disable_render,
    RAYMARCH_OT_add_bloom,
    RAYMARCH_OT_bake_layer,
    RAYMARCH_OT_check_shot,
    RAYMARCH_OT_playblast,
    RAYMARCH_OT_copy_failure,
    RAYMARCH_OT_retry,
)
