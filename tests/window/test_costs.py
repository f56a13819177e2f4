"""What a frame in the real viewport costs a graphics card, as exact counts."""

import bpy
import screen
import stage
from screen import steps
from test_picture import populate
from test_use import counted, pause, play

from raymarch_sonar.raymarch_addon.core import pacing
from raymarch_sonar.raymarch_addon.output.viewport.overlay import overlay


def moving_shapes():
    populate()
    stage.assign(bpy.context.scene.raymarch, shading="AUTO", show_wires=True)
    stage.key(stage.shape("BOX", name="Mover"), "location", {1: (0, 3, 0), 250: (0, 3, 3)})
    yield from screen.settle()
    yield from play(2)


@steps
def test_a_first_emitter_compiles_few_shaders():
    shaders = stage.main_shaders()
    shaders.clear()
    before = shaders.compiles
    bpy.ops.raymarch.add_emitter()
    yield from screen.settle()
    assert 0 < shaders.compiles - before <= 10


@steps
def test_a_first_shape_shows_before_its_shadows_are_compiled():
    shaders = stage.main_shaders()
    shaders.clear()
    bpy.ops.raymarch.add_shape(location=(0, 0, 2.5))
    bpy.ops.wm.redraw_timer(type="DRAW", iterations=1)
    counts = screen.viewport().renderer.device.counts
    assert (counts["present"], counts["shade"], shaders.has_compiled("shadows")) == (1, 1, False)
    yield from screen.settle()
    assert counts["shadows"] > 0 < counts["shadow_catcher"]


@steps
def test_a_moving_frame_reads_blenders_buffers_and_waits_once_more():
    yield from moving_shapes()
    counts = yield from counted(play())
    pause()
    assert counts["depth reads"] == counts["present"] > 0
    assert counts["repair"] == counts["mesh"] == 0  # the cube's depth is our own, and is kept
    assert counts["read-backs"] <= 3 * counts["present"]


@steps
def test_without_overlays_a_cached_depth_serves():
    screen.space().overlay.show_overlays = False
    yield from moving_shapes()
    counts = yield from counted(play())
    assert (counts["depth reads"], counts["mesh"], counts["trace"] > 0) == (0, 0, True)
    screen.space().region_3d.view_distance = 12  # light meshes are drawn again, from their copies on the GPU
    counts = yield from counted(play())
    assert (counts["depth reads"], counts["mesh"], counts["mesh uploads"]) == (0, 1, 0)

    cube = bpy.data.objects["Cube"]
    cube.modifiers.new("Heavy", "SUBSURF")
    yield from play(3)
    assert (yield from counted(play()))["depth reads"] == 0
    stage.key(cube, "location", {1: (0, 0, 0), 250: (0, 0, 1)})
    counts = yield from counted(play())
    pause()
    assert counts["depth reads"] >= counts["present"] - 1


@steps
def test_a_heavy_scene_refines_in_strips_to_the_same_picture():
    populate()
    stage.assign(bpy.context.scene.raymarch, shading="NORMALS", viewport_samples=3)
    screen.space().overlay.show_overlays = False
    whole = yield from screen.picture()
    whole_bytes = screen.viewport().renderer.device.gpu_bytes
    original = pacing.DrawTimeForecast.strips, pacing.DrawTimeForecast.resolution
    pacing.DrawTimeForecast.strips, pacing.DrawTimeForecast.resolution = lambda *_: 4, lambda *_: 0.125
    try:
        overlay.forget()
        in_strips = yield from screen.picture()
    finally:
        pacing.DrawTimeForecast.strips, pacing.DrawTimeForecast.resolution = original
    assert screen.viewport().renderer.device.counts["trace"] >= 1 + 3 * 4
    assert stage.differing(in_strips, whole, 0.02) < 0.001
    assert screen.viewport().renderer.device.gpu_bytes < 0.6 * whole_bytes  # earlier strips leave no targets behind


@steps
def test_a_drag_redraws_a_patch_and_comes_to_rest_on_the_whole_picture():
    stage.assign(bpy.context.scene.raymarch, viewport_samples=1, adaptive_resolution=False)
    screen.space().overlay.show_overlays = False
    mover, *_ = (stage.shape("BOX", (x, y, 1.5), scale=0.3) for x in (0, -4, 4) for y in (0, -4, 4))
    yield from screen.settle()
    counts = screen.viewport().renderer.device.counts
    for _ in range(4):
        mover.location.x += 0.2
        bpy.context.view_layer.update()
        bpy.ops.wm.redraw_timer(type="DRAW", iterations=1)
    assert counts["mark"] == 4
    traces = counts["trace"]
    rested = yield from screen.picture()
    assert (counts["trace"], counts["mark"]) == (traces + 1, 4)
    overlay.forget()
    assert stage.differing((yield from screen.picture()), rested, 0) == 0
