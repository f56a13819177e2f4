"""Passes still run after a shader was freed in another GPU context. Unguarded, that is a segfault on Mesa 22."""

import bpy
import gpu
import numpy as np
import pytest
import stage

from raymarch_sonar.raymarch_addon.render.gpu.shaders import Shaders


class CallingEngine(bpy.types.RenderEngine):
    bl_idname = bl_label = "CALLING"
    bl_use_gpu_context = True

    def render(self, depsgraph):
        self.end_result(self.begin_result(0, 0, 1, 1))
        CallingEngine.work()


@pytest.fixture
def in_render_context(scene):
    """Returns a function that calls its argument in a render's GPU context. From 4.5 on, that is not the main one."""

    def call(work):
        CallingEngine.work = work
        bpy.ops.render.render()
        del CallingEngine.work

    bpy.utils.register_class(CallingEngine)
    scene.render.engine = CallingEngine.bl_idname
    yield call
    scene.render.engine = "RAYMARCH"
    bpy.utils.unregister_class(CallingEngine)


def draw(device):
    target = device.target("copy", (1, 1), "RGBA32F")
    device.blend(device.upload(np.array([[(1, 2, 3, 4)]])), target, "NONE")
    return device.read(target).ravel().tolist()


def dispatch(device):
    grid = device.upload(np.array([[0, 9, 0]]))
    device.compute("slopes", 1, {"i_grid": grid, "u_middle": (1, 0, 0), "u_core": (1, 0, 0), "u_axis": (1, 0, 0)})
    if gpu.platform.backend_type_get() == "VULKAN":  # it misreads a texture of one channel
        single, grid = grid, device.target("copy", (3, 1), "RGBA32F")
        device.blend(single, grid, "NONE")
    return device.read(grid)[0, :, 0].tolist()


@pytest.mark.parametrize(
    ("run", "keeps_device", "expected"),
    [(draw, False, [1, 2, 3, 4]), (dispatch, False, [0, 1, 0]), (dispatch, True, [0, 1, 0])],
)
def test_a_pass_runs_again_after_another_context_freed_a_shader(in_render_context, run, keeps_device, expected):
    stage.main_shaders()
    others, devices, results = [Shaders(), Shaders()], [], []

    def run_ours():
        if not (keeps_device and devices):
            devices[:] = [stage.Device(stage.main_shaders())]
        results.append(run(devices[0]))

    in_render_context(lambda: [run(stage.Device(shaders)) for shaders in others])
    in_render_context(run_ours)
    for shaders in others:  # as EEVEE frees its own, or disabling an add-on does
        shaders.clear()
    in_render_context(run_ours)
    in_render_context(run_ours)
    in_render_context(devices.clear)
    assert results == [expected] * 3
