"""Shows the demo scene: playing in the window, or without one as a picture in build/demo."""

import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
import checkout

EXAMPLE = "blob_logo"


def play() -> None:
    window = bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    with bpy.context.temp_override(window=window, area=area):
        bpy.ops.raymarch.add_example(example=EXAMPLE)
        area.spaces[0].show_region_ui = True
        bpy.ops.screen.animation_play()


def render() -> None:
    bpy.ops.raymarch.add_example(example=EXAMPLE)
    scene = bpy.context.scene
    scene.render.resolution_x, scene.render.resolution_y, scene.cycles.samples = 1280, 720, 20
    scene.render.filepath = str(checkout.ROOT / "build" / "demo" / f"{EXAMPLE}.png")
    bpy.ops.render.render(write_still=True)


checkout.load().register()
if bpy.app.background:
    render()
else:
    bpy.context.preferences.view.show_splash = False
    bpy.app.timers.register(play, first_interval=0.5)
