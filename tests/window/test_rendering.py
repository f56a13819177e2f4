"""F12 in the real window, where it runs on a thread of its own."""

import sys
import threading
import time

import bpy
import numpy as np
import pytest
import screen
import stage
from screen import steps

from raymarch_sonar.raymarch_addon import compat
from raymarch_sonar.raymarch_addon.output.layer import graph
from raymarch_sonar.raymarch_addon.output.renders.session import RenderSession


def f12(**options):
    bpy.context.preferences.view.render_display_type = "NONE"
    bpy.ops.render.render("INVOKE_DEFAULT", **options)
    yield from screen.until(lambda: not bpy.app.is_job_running("RENDER"), 200)


def small_shot(engine="CYCLES"):
    scene = bpy.context.scene
    stage.assign(scene.render, engine=engine, resolution_percentage=5)
    stage.assign(scene.cycles, samples=1, use_denoising=False)
    stage.assign(scene.raymarch, render_samples=2, shading="FLAT", show_sdf=False, show_sonar=False)
    scene.eevee.taa_render_samples, scene.display.render_aa = 1, "OFF"
    stage.key(stage.shape(color=(1, 0, 0)), "location", {0: (2, -3, 0), 4: (2, 3, 0)})
    stage.emitter((2, -2, 2))
    bpy.ops.raymarch.enable_render()
    return scene


@steps
@pytest.mark.parametrize("engine", ["CYCLES", "RAYMARCH", pytest.param(compat.EEVEE, marks=pytest.mark.eevee)])
def test_an_animation_with_motion_blur_equals_stills_from_a_script(tmp_path, engine):
    scene = small_shot(engine)
    scene.render.use_motion_blur, scene.frame_end = True, 2
    stills = []
    for frame in (2, 1):
        scene.frame_set(frame)
        stills.insert(0, stage.render())
    assert stage.differing(*stills) > 0.02
    scene.render.filepath = f"{tmp_path}/"
    yield from f12(animation=True)
    assert np.array([stage.load(path) for path in sorted(tmp_path.iterdir())]) == pytest.approx(
        np.array(stills), abs=2e-3
    )
    assert scene.frame_float == 1


@steps
@pytest.mark.parametrize("engine", ["BLENDER_WORKBENCH", "CYCLES"])
def test_f12_and_a_script_agree_on_several_layers_and_a_driven_speed(tmp_path, engine):
    scene = small_shot(engine)
    scene.view_layers.new("Second")
    # The layer alone: on Mesa's software Vulkan, a few of Workbench's own pixels differ from thread to thread.
    output = graph.marked(scene, "output")[0]
    output.id_data.links.new(graph.effect_nodes(scene)[0].outputs["Raymarch"], output.inputs[0])
    scene.frame_end, scene.render.use_motion_blur, scene.render.use_persistent_data = 3, True, True
    bpy.data.objects["Emitter"].driver_add("raymarch.sonar.speed").driver.expression = "3 * frame"
    scene.frame_set(3)
    still = stage.render()
    scene.render.filepath = f"{tmp_path}/script"
    bpy.ops.render.render(animation=True)
    scene.render.filepath = f"{tmp_path}/f12"
    yield from f12(animation=True)
    for name in ("script", "f12"):
        assert stage.load(tmp_path / f"{name}0003.exr") == pytest.approx(still, abs=2e-3), name


@steps
def test_f12_over_a_viewport_looks_through_its_local_camera(tmp_path):
    scene = small_shot()
    own, scene.camera = scene.camera, stage.aim(stage.link(scene.camera.copy()), (-3, -9, 2))
    expected = stage.render()
    stage.assign(screen.space(), use_local_camera=True, camera=scene.camera)
    scene.camera, scene.render.filepath = own, str(tmp_path / "f12")
    screen.send("MOUSEMOVE", "NOTHING")
    yield 0.1
    yield from f12(use_viewport=True, write_still=True)
    assert stage.load(tmp_path / "f12.exr") == pytest.approx(expected, abs=2e-3)


@steps
def test_a_render_leaves_no_image_to_save_and_saving_keeps_it_for_the_compositor(tmp_path):
    scene = small_shot("RAYMARCH")
    scene.cycles.filter_width = scene.render.filter_size
    alone = stage.render()
    scene.render.engine = "CYCLES"
    yield from f12()
    image = bpy.data.images["Raymarch Layer"]
    pixels = np.array(image.pixels)
    assert pixels == pytest.approx(alone.ravel(), abs=1e-3)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert not image.is_dirty
    assert np.array(image.pixels) == pytest.approx(pixels, abs=1e-3)
    yield from screen.loading(bpy.ops.wm.revert_mainfile)
    image = bpy.data.images["Raymarch Layer"]
    assert image.pixels[:] == (0, 0, 0, 0)


@steps
def test_a_render_from_a_script_survives_particle_hair():
    small_shot()
    bpy.data.objects["Cube"].modifiers.new("Hair", "PARTICLE_SYSTEM").particle_system.settings.type = "HAIR"
    yield from screen.settle()
    first = stage.render()
    yield from screen.settle()
    assert stage.differing(stage.render(), first) == 0


@steps
@pytest.mark.parametrize("mode", ["LAYER", "NATIVE"])
def test_a_script_renders_one_file_after_another_with_no_redraw_between(tmp_path, mode):
    small_shot().raymarch.render_shapes = mode
    expected = stage.render()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    for _ in range(2):
        bpy.ops.wm.read_homefile(use_factory_startup=True)
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
        assert stage.differing(stage.render(), expected) == 0
    yield


@steps
def test_a_slow_panel_as_the_engine_starts_leaves_the_file_writable(monkeypatch):
    """Blender's own race: an engine that starts within a panel's draw later restores that draw's ban on writing."""
    scene, usual_interval = small_shot(), sys.getswitchinterval()
    stage.assign(scene.render, resolution_percentage=15)
    stage.assign(scene.cycles, samples=64, use_adaptive_sampling=False)
    is_starting, is_drawing = threading.Event(), threading.Event()

    def serve_and_wait_for_the_draw(*arguments, serve=RenderSession.serve):
        serve(*arguments)
        is_starting.set()
        is_drawing.wait(10)

    def draw_slowly(_header, _context):
        if is_starting.is_set() and not is_drawing.is_set():
            is_drawing.set()
            end = time.perf_counter() + 0.15
            while time.perf_counter() < end:
                pass

    def has_ended():
        if not is_drawing.is_set():
            screen.area().tag_redraw()
        return not bpy.app.is_job_running("RENDER")

    monkeypatch.setattr(RenderSession, "serve", serve_and_wait_for_the_draw)
    bpy.types.VIEW3D_HT_header.append(draw_slowly)
    bpy.context.preferences.view.render_display_type = "NONE"
    bpy.ops.render.render("INVOKE_DEFAULT")
    yield from screen.until(has_ended)
    bpy.types.VIEW3D_HT_header.remove(draw_slowly)
    assert is_drawing.is_set()
    scene.frame_end = 7  # raises while the ban holds
    yield from screen.until(lambda: sys.getswitchinterval() == usual_interval)
