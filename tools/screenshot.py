"""Puts a screenshot of the viewport beside the same frame's render, for the README.

Run it after tools/pictures.py: SCREEN=1280x800 tools/debian-blender sid --factory-startup --python tools/screenshot.py
"""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import bpy
import numpy as np

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / folder) for folder in ("tools", "tests/window", "tests/support")]
import checkout  # noqa: E402

checkout.load().register()
import screen  # noqa: E402
from contact_sheets import FOLDER, load, save, sheet  # noqa: E402

EXAMPLE = "blob_logo"
_PATIENCE = 600  # seconds, for a software GPU


def is_at_rest() -> bool:
    return not (screen.viewport().refine_at or bpy.app.is_job_running("SHADER_COMPILATION"))


def encoded(linear: np.ndarray) -> np.ndarray:
    return np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def steps() -> Iterator[float | None]:
    with screen.context():
        bpy.ops.screen.screen_full_area()
    yield 1
    space = screen.space()
    space.show_region_ui, space.show_region_toolbar, space.show_region_tool_header = True, False, False
    space.overlay.show_floor = space.overlay.show_axis_x = space.overlay.show_axis_y = False
    space.overlay.show_cursor = space.overlay.show_relationship_lines = space.show_gizmo_navigate = False
    bpy.context.preferences.system.use_region_overlap = False
    yield 1
    next(region for region in screen.area().regions if region.type == "UI").active_panel_category = "Raymarch"
    with screen.context():
        bpy.ops.raymarch.add_example(example=EXAMPLE)
        drop = bpy.context.view_layer.objects.active = bpy.data.objects["Drop.004"]
        drop.select_set(True)
    settings = bpy.context.scene.raymarch
    settings.show_wires, settings.adaptive_resolution, settings.viewport_samples = True, False, 4
    space.shading.type, space.shading.use_scene_world = "MATERIAL", True
    space.region_3d.view_camera_zoom += 2
    yield from screen.until(screen.viewport, _PATIENCE)
    for _ in range(6):  # each of EEVEE's shaders that arrives starts the refinement again
        yield 10
        yield from screen.until(is_at_rest, _PATIENCE)
    linear = screen.grab(screen.area())
    rendered = load(str(FOLDER / f"{EXAMPLE}.jpg"), height=len(linear))
    save(sheet([encoded(linear), rendered[..., :3]], columns=2), "viewport")
    os._exit(0)


bpy.context.preferences.view.show_splash = False
bpy.app.timers.register(lambda running=steps(): next(running) or 0.01, first_interval=1)
