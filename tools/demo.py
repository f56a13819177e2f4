"""Shows the demo scene: playing in the window, or without one as pictures in build/demo."""

import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
import checkout


def play() -> None:
    window = bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    with bpy.context.temp_override(window=window, area=area):
        bpy.ops.raymarch.add_example(example="mirror_spheres")
        area.spaces[0].show_region_ui = True
        bpy.ops.screen.animation_play()


def render() -> None:
    bpy.ops.raymarch.add_example(example="mirror_spheres")
    scene = bpy.context.scene
    scene.render.resolution_percentage, scene.raymarch.render_samples = 40, 4
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 16, False
    scene.frame_step = 32
    scene.render.filepath = str(checkout.ROOT / "build" / "demo" / "frame_")
    bpy.ops.render.render(animation=True)


checkout.load().register()
if bpy.app.background:
    render()
else:
    bpy.context.preferences.view.show_splash = False
    bpy.app.timers.register(play, first_interval=0.5)
