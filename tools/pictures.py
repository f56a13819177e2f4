"""Renders the stills and the frames of the animations that the manual shows, into build/pictures."""

import sys
from colorsys import hsv_to_rgb
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
import checkout

checkout.load().register()
from raymarch_sonar.examples import props  # noqa: E402
from raymarch_sonar.raymarch_addon.core.shapes.catalog import SHAPES  # noqa: E402

FOLDER = checkout.ROOT / "build" / "pictures"
PRESETS = {"Classic_Sonar": 30, "Terrain_Scan": 20, "Radar": 62, "Echolocation": 24, "Lidar": 34, "Shockwave": 14}


def render(name: str, width: int, samples: int, *, animation: bool = False) -> None:
    scene = bpy.context.scene
    props.assign(scene.render, engine="CYCLES", resolution_x=width, resolution_y=width * 9 // 16, dither_intensity=0)
    props.assign(scene.cycles, samples=3 * samples, use_denoising=False, max_bounces=1)
    scene.raymarch.render_samples, scene.render.filepath = samples, str(FOLDER / name)
    scene.raymarch.render_shapes = "LAYER"
    bpy.ops.render.render(write_still=True, animation=animation)


def presets() -> None:
    for number, (preset, frame) in enumerate(PRESETS.items()):
        bpy.ops.raymarch.add_example(example="terrain_scan")
        bpy.data.objects.remove(next(item for item in bpy.context.scene.objects if item.type == "EMPTY"))
        for x, y, height in ((-4, -6, 1), (3, -5, 1.6), (5, -10, 0.7), (-1, -2, 2.2), (-6, -11, 0.6)):
            bpy.ops.mesh.primitive_cube_add(location=(x, y, height), rotation=(0, 0, x), scale=(0.8, 0.8, height + 0.5))
            props.paint(bpy.context.object, (0.2, 0.2, 0.22))
        props.assign(bpy.context.scene.camera, location=(0, -22, 9), rotation_euler=(1.1, 0, 0))
        props.emitter((0, -9, 1.5), preset)
        bpy.context.scene.frame_set(frame)
        render(f"preset_{number}", 480, 4)


def shapes() -> None:
    bpy.context.window.scene = bpy.data.scenes.new("Shapes")
    props.set_stage(1, (0, -17, 13), (0, -0.3, 0.4), sky=(0, 0, 0), sun=2, lens=44)
    props.light_like_a_studio(1.2)
    props.floor((0.35, 0.35, 0.37))
    for index, shape in enumerate(shape for shape in SHAPES if shape.name != "PLANE"):
        place = 2.9 * (index % 5 - 2), 3 * (1 - index // 5), 0.85
        scale = (0.85, 0.85, 0.25) if shape.name == "STAR" else 0.85
        props.shape(shape.name, place, scale, color=hsv_to_rgb(index / 15, 0.9, 0.8), blend=0)
    render("shapes", 1000, 4)


def animations() -> None:
    for example, step in (("cave", 3), ("terrain_scan", 3), ("mirror_spheres", 3), ("character", 1)):
        bpy.ops.raymarch.add_example(example=example)
        bpy.context.scene.frame_step = step
        render(f"{example}_", 400, 3, animation=True)


for job in (presets, shapes, animations):
    if job.__name__ in (checkout.arguments() or [job.__name__]):
        job()
