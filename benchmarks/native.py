"""What native shapes add to a Cycles frame. Each function yields rows of work, goal and result."""

import time

import bpy
import scenes
import stage
from timing import ms, seconds

from raymarch_sonar.examples import blob_logo, character
from raymarch_sonar.raymarch_addon.output.native_shapes.stage import NativeShapesStage

SIZE, SAMPLES = (640, 360), 64


def _meshing_times(render):
    """The seconds that our stage takes for each frame of a render, and those of the whole."""
    times, write = [], NativeShapesStage.write

    def timed(*arguments):
        start = time.perf_counter()
        yield from write(*arguments)
        times.append(time.perf_counter() - start)

    NativeShapesStage.write = timed
    try:
        return times, seconds(render)
    finally:
        NativeShapesStage.write = write


def native(_options):
    for name, example in (("character", character), ("blob logo", blob_logo)):
        scene = scenes.fresh()
        example.build()
        scene.raymarch.render_shapes = "NATIVE"
        stage.assign(scene.render, engine="CYCLES", resolution_x=SIZE[0], resolution_y=SIZE[1])
        stage.assign(scene.cycles, samples=1, use_denoising=False)
        bpy.ops.render.render()  # compiles the shaders
        scene.cycles.samples = SAMPLES
        (meshing,), whole = _meshing_times(bpy.ops.render.render)
        result = f"**{meshing / (whole - meshing):.0%}** ({ms(meshing)} on {ms(whole - meshing)})"
        yield f"Meshing the {name} for Cycles, {SAMPLES} samples at {SIZE[1]}p", "under 25% more", result


ROWS = [native]
