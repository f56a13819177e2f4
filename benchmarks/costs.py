"""What a frame costs a real card in waits, transfers, compiles and memory. Each function yields rows like a goal's."""

import time

import bpy
import counts
import gpu
import interfaces
import numpy as np
import scenes
import stage
from timing import ms, seconds

from raymarch_sonar.raymarch_addon.output.viewport.overlay import overlay
from raymarch_sonar.raymarch_addon.render.gpu.device import Device, bound_framebuffer, shared_buffer
from raymarch_sonar.raymarch_addon.render.viewport.framebuffer import WindowFramebuffer

UHD = (3840, 2160)


def _moving_frame(scene, *, overlays):
    """The device that drew it, and its counts."""
    interfaces.look_through_camera(overlays=overlays)
    for frame in (2, 3):
        scene.frame_set(frame)
        interfaces.redraw()
    device = overlay.viewport_of(bpy.context.region).renderer.device
    before = device.counts.copy()
    scene.frame_set(4)
    interfaces.redraw()
    return device, device.counts - before


def waits(_options):
    scene = scenes.mixed(120)
    stage.assign(scene.raymarch, shading="AUTO", adaptive_resolution=True)
    result = f"a render **{counts.measure(scene).get('read-backs', 0)}**"
    for overlays in () if bpy.app.background else (True, False):
        counted = _moving_frame(scene, overlays=overlays)[1]
        result += f", viewport {'with' if overlays else 'without'} overlays **{counted['read-backs']}**"
    yield "Read-backs in a moving frame, 120 mixed shapes", "Blender's two buffers, and 1 more", result


def compiles(_options):
    if not bpy.app.background:
        scene, shaders = scenes.fresh(10), stage.main_shaders()
        stage.cube(), stage.emitter()
        shaders.clear()
        before = shaders.compiles
        _moving_frame(scene, overlays=True)
        yield "Shaders compiled for a first emitter in the viewport", "at most 10", f"**{shaders.compiles - before}**"


def memory(_options):
    if not bpy.app.background:
        device = _moving_frame(scenes.example("mirror_spheres"), overlays=True)[0]
        pixels = bpy.context.region.width * bpy.context.region.height
        moving, refining = device.gpu_bytes / pixels, 0
        while (due := overlay.viewport_of(bpy.context.region).refine_at) is not None:
            time.sleep(max(due - time.perf_counter(), 0))
            interfaces.redraw()
            refining = max(refining, device.gpu_bytes / pixels)
        result = f"**{moving:.0f}** moving, **{refining:.0f}** while refining, with pools and shadow maps"
        yield "GPU bytes a pixel, Mirror Spheres in the viewport", "128", result


def capture(_options):
    """The worst case for the comparison with the last frame: only the top row differs."""
    device = Device(stage.main_shaders())
    window = WindowFramebuffer(device)
    color, depth = device.target("color", UHD, "RGBA8"), device.target("depth", UHD, "DEPTH_COMPONENT32F")
    arrays = [np.empty(UHD[::-1], "f4") for _ in range(2)]

    def bare():
        framebuffer.read_depth(0, 0, *UHD, data=shared_buffer(arrays[0]))
        framebuffer.read_color(0, 0, *UHD, 4, 0, "UBYTE", data=shared_buffer(arrays[1].view("u1")))
        for array in arrays:
            gpu.types.GPUTexture(UHD, format="R32F", data=shared_buffer(array))

    def after_an_edit():
        for copy in (window._depth, window._overlays):
            copy._last[-1] = 0.5
        return seconds(lambda: window.capture(UHD, with_overlays=True))

    def moving():
        window.capture(UHD, with_overlays=True, has_changed=True)

    with bound_framebuffer([color], depth) as framebuffer:
        framebuffer.clear(color=(0, 0, 0, 0), depth=1.0)
        moving()
        alone, ours, edited = np.min([(seconds(bare), seconds(moving), after_an_edit()) for _ in range(12)], axis=0)
    device.release()
    result = f"**{ours / alone:.2f}x** ({ms(ours)} against {ms(alone)}); after an edit at worst {edited / alone:.2f}x"
    yield "Fetching Blender's depth and overlays at 4K", "under 1.5x the bare read and upload", result


COSTS = [waits, compiles, memory, capture]
