"""However a render or a bake ends, Blender goes on, and the file is what it was."""

import pickle
import subprocess
import sys
from pathlib import Path

import bpy
import pytest
import screen
import stage
from fresh import picture_without_add_on
from screen import steps
from snapshot import KINDS, snapshot


def play(scenario, folder):
    script = ["--python-use-system-env", "--python", Path(__file__).with_name("keyboard.py"), "--", folder, scenario]
    with subprocess.Popen([bpy.app.binary_path, "--factory-startup", *script], stderr=sys.__stderr__) as child:
        try:
            yield from screen.until(lambda: child.poll() is not None, 200)
        finally:
            child.kill()
    assert (child.returncode, (folder / "reached the end").exists()) == (0, True)


@steps
@pytest.mark.needs_opengl
@pytest.mark.parametrize("scenario", ["escape_and_open", "close_window", "undo", "stand_still", "material_tab"])
def test_real_input_never_hangs_a_render_or_leaves_a_trace(tmp_path, scenario):
    yield from play(scenario, tmp_path)


@steps
@pytest.mark.needs_opengl
@pytest.mark.parametrize("scenario", ["save_and_quit", "save_and_quit_in_the_layer"])
def test_files_that_are_saved_in_mid_render_hold_nothing_of_it(tmp_path, scenario):
    yield from play(scenario, tmp_path)
    before = pickle.loads((tmp_path / "before.pickle").read_bytes())
    plain, _ = picture_without_add_on(tmp_path / "shot.blend")
    for name in ("busy.blend", "quit.blend"):
        picture, without = picture_without_add_on(tmp_path / name)
        assert stage.differing(picture, plain) == 0
        for kind in KINDS:
            assert [name for name, _ in without[kind]] == [name for name, _ in before[kind]]
        yield from screen.loading(lambda name=name: bpy.ops.wm.open_mainfile(filepath=str(tmp_path / name)))
        assert snapshot() == before


@steps
def test_cloth_bakes_twice_beside_a_ripple():
    scene = bpy.context.scene
    scene.frame_end = 30
    stage.key(stage.emitter(mode="PULSES"), "location", {0: (0, -1, 0), 30: (0, 1, 0)})
    stage.key(bpy.data.objects["Emitter"], "raymarch.sonar.pulse", {2: 1, 9: 1})
    stage.select(stage.plane(3))
    with screen.context():
        bpy.ops.raymarch.add_wave_effect(effect="RIPPLE")
        bpy.ops.mesh.primitive_grid_add(x_subdivisions=25, y_subdivisions=25, location=(0, 0, 3))
    cache = stage.assign(
        bpy.context.view_layer.objects.active.modifiers.new("Cloth", "CLOTH").point_cache, frame_end=30
    )
    for _ in range(2):
        with screen.context():
            bpy.ops.ptcache.free_bake_all()
        yield 0.3  # Blender 4.3 itself can crash if a bake starts before it has dealt with earlier edits
        with screen.context():
            bpy.data.objects["Emitter"].raymarch.sonar.speed += 1  # so that our timers have work waiting
            bpy.context.view_layer.update()
            bpy.ops.ptcache.bake_all("INVOKE_DEFAULT")
        yield from screen.until(lambda: cache.is_baked and not bpy.context.window_manager.is_interface_locked, 100)
        yield 0.3


@steps
def test_esc_ends_a_bake_and_a_check_and_leaves_the_last_bake_whole(tmp_path):
    scene = bpy.context.scene
    stage.assign(scene.render, engine="CYCLES", resolution_percentage=4)
    stage.assign(scene.cycles, samples=1, use_denoising=False)
    with screen.context():
        bpy.ops.raymarch.add_shape(location=(2, 0, 0))
        scene.frame_end, scene.raymarch.show_sdf = 2, False
        bpy.ops.raymarch.bake_layer(directory=str(tmp_path / "bake"))
    picture, before, scene.frame_end = stage.render(), snapshot(), 2000
    bpy.data.objects["Sphere"].raymarch.sdf.shape = "TORUS"
    for operator, arguments in (
        (bpy.ops.raymarch.bake_layer, {"directory": str(tmp_path / "bake")}),
        (bpy.ops.raymarch.check_shot, {}),
    ):
        with screen.context():
            operator("INVOKE_DEFAULT", **arguments)
        yield from screen.until(lambda: scene.frame_current > 2)
        screen.send("ESC", "PRESS")
        yield from screen.until(lambda: not screen.window().modal_operators)
        assert snapshot() == before
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    yield from screen.loading(bpy.ops.wm.revert_mainfile)
    assert stage.differing(stage.render(), picture) == 0
