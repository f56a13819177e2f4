"""Native shapes under F12 in the real window, where the engine runs on a thread of its own."""

import bpy
import gpu
import pytest
import screen
import stage
from screen import steps
from test_rendering import f12

from raymarch_sonar.raymarch_addon import compat


@steps
@pytest.mark.parametrize("engine", ["CYCLES", "BLENDER_WORKBENCH", pytest.param(compat.EEVEE, marks=pytest.mark.eevee)])
def test_f12_after_the_first_add_equals_stills_from_a_script(tmp_path, engine):
    if engine == "BLENDER_WORKBENCH" and gpu.platform.backend_type_get() == "VULKAN":
        pytest.skip("on Mesa's software Vulkan, a few of Workbench's own pixels differ from thread to thread")
    scene = bpy.context.scene
    stage.assign(scene.render, engine=engine, resolution_percentage=5, use_motion_blur=True)
    stage.assign(scene.cycles, samples=1, use_denoising=False)
    stage.assign(scene.raymarch, render_samples=1, show_sdf=False, show_sonar=False)
    scene.eevee.taa_render_samples, scene.frame_end = 1, 2
    with screen.context():
        bpy.ops.raymarch.add_shape()
    shape = bpy.context.view_layer.objects.active
    stage.key(shape, "location", {0: (2, -3, 0), 4: (2, 3, 0)})
    stage.emitter((2, -2, 2))
    assert scene.raymarch.render_shapes == "NATIVE"
    before = len(bpy.data.objects), len(bpy.data.meshes), len(bpy.data.materials)
    stills = {}
    for frame in (2, 1):
        scene.frame_set(frame)
        stills[frame] = stage.render()
    assert stage.differing(*stills.values()) > 0.02
    scene.render.filepath = f"{tmp_path}/"
    yield from f12(animation=True)
    for frame, still in stills.items():
        assert stage.differing(stage.load(tmp_path / f"{frame:04}.exr"), still) == 0
    assert (len(bpy.data.objects), len(bpy.data.meshes), len(bpy.data.materials)) == before
