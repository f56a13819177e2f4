"""Lets Metal reuse the buffers that a windowless render has freed.

Blender's Metal back end keeps freed buffers on a list until `GPU_render_step` runs. Python cannot call that. A window's
redraw does, and so do EEVEE and Workbench after each sample, also in an off-screen view. Cycles never does.
"""

import bpy
import gpu
from bpy.types import SpaceView3D
from mathutils import Matrix

from ... import compat


def recycle_gpu_buffers() -> None:
    """Call it once for each rendered frame, from `render_post`, and never from within an engine's `render`."""
    if bpy.app.background and compat.has_gpu_context() and gpu.platform.backend_type_get() == "METAL":
        draw_empty_view()


def draw_empty_view() -> bool:
    """Has Workbench draw one pixel of an empty scene. Returns False if the file has no view in Solid shading."""
    views = [
        (space, area.regions[-1])
        for screen in bpy.data.screens
        for area in screen.areas
        if isinstance(space := area.spaces.active, SpaceView3D) and space.shading.type == "SOLID"
    ]
    if not views:
        return False
    scene = bpy.data.scenes.new("Raymarch Empty View")
    offscreen = gpu.types.GPUOffScreen(1, 1)
    try:
        scene.view_layers[0].update()
        offscreen.draw_view3d(scene, scene.view_layers[0], *views[0], Matrix(), Matrix())
    finally:
        offscreen.free()
        bpy.data.scenes.remove(scene)
        compat.sync_view_layers()
    return True
