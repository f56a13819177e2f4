"""Meshing a frame for a camera, alone and through each interface, against an earlier checkout.

Each function yields rows of work, goal and result.
"""

import importlib
import itertools
import re
import tempfile
import time
from unittest.mock import patch

import bpy
import checkout
import earlier
import interfaces
import numpy as np
import operands
import scenes
import stage
import timing
from converting import converting
from timing import ms

from raymarch_sonar.raymarch_addon import compat
from raymarch_sonar.raymarch_addon.output.viewport.native_preview import NativePreview

_FRAME = 6
_EXAMPLES = {
    "Character": "character",
    "Liquid Chrome Logo": "blob_logo",
    "Jelly and Goo": "goo",
    "Mirror Spheres": "mirror_spheres",
}


def _points(count):
    scene = operands.moving_points(count)
    stage.assign(scene.render, resolution_x=64, resolution_y=36, resolution_percentage=100)
    return scene


def _scenes(options):
    """Returns each scene's builder, and how many times faster than the earlier version it should mesh."""
    return {
        **{name: (lambda module=module: _example(module), "5x") for name, module in _EXAMPLES.items()},
        "The spheres": (lambda: scenes.spheres(options.balls), "5x"),
        "186 rounded boxes": (lambda: scenes.rounded_boxes(186), "5x"),
        "20 noisy rocks": (lambda: scenes.heaps("SPHERE", 20, axes=1, noise=0.15), "5x"),
        "10,000 points at 64 x 36": (lambda: _points(10_000), ""),
        "100,000 points at 64 x 36": (lambda: _points(100_000), "20x"),
    }


def _example(module, package=None):
    scene = scenes.fresh()
    bpy.data.objects.remove(scene.camera)
    importlib.import_module(f"{(package or checkout.load()).__name__}.examples.{module}").build()
    stage.assign(scene.render, resolution_x=1920, resolution_y=1080, resolution_percentage=100, use_motion_blur=False)
    return scene


def _module(package, name):
    return importlib.import_module(f"{package.__name__}.raymarch_addon.{name}")


def _finished(steps):
    try:
        while True:
            next(steps)
    except StopIteration as done:
        return done.value


def mesh_now(package, scene):
    now = _module(package, "output.renders.moment").Moment.of_viewport(bpy.context.evaluated_depsgraph_get())
    frame = _module(package, "output.native_shapes.frames").ShapeFrame.through(scene.camera, now)
    return _finished(frame.mesh(_module(package, "render.meshing.islands").IslandMeshes()))


def _mesh_in_numpy(package, scene):
    """Meshes as the versions before the GPU's mesher do."""
    frames, depsgraph = _module(package, "output.native.frames"), bpy.context.evaluated_depsgraph_get()
    shaders = _module(package, "render.gpu.context").main_shaders
    with _module(package, "render.shapes.samplers").sampling(shaders) as sampler_of:
        return _finished(frames.ShapeFrame.through(scene.camera, depsgraph, "CYCLES").pieces(sampler_of))


def _measured(package, mesh, scene, warming_percentage):
    """Returns the time, the part of it outside the GPU, and a summary. A software GPU works on other threads."""
    scene.render.resolution_percentage = warming_percentage
    mesh(package, scene)  # compiles the shaders
    scene.render.resolution_percentage = 100
    device = _module(package, "render.gpu.device").Device
    with patch.object(device, "read", autospec=True, side_effect=device.read) as read:
        started = np.array([timing.clock(), time.thread_time()])
        parts = mesh(package, scene)
        whole, outside = np.array([timing.clock(), time.thread_time()]) - started
    faces = sum(len(part.surface.faces) for part in parts)
    return whole, outside, f"{ms(whole)}, {ms(outside)} outside the GPU, {read.call_count} read-backs, {faces:,} faces"


def native_meshing(options):
    package = checkout.load(options.against, earlier.PACKAGE) if options.against else None
    for name, (build, goal) in _scenes(options).items():
        if not re.search(options.only, name):
            continue
        scene = build()
        scene.frame_set(_FRAME)
        whole, outside, result = _measured(
            checkout.load(), mesh_now, scene, 100
        )  # fine cells have a shader of their own
        if package:
            with earlier.instead(package):
                whole_then, outside_then, then = _measured(package, _mesh_in_numpy, scene, 3)
            result = f"**{whole_then / whole:.1f}x**, {outside_then / outside:.0f}x outside: {result}; against {then}"
        yield f"Meshing: {name}", goal, result


def _f12(engine):
    def render(scene):
        stage.assign(scene.cycles, samples=1, use_denoising=False)
        scene.render.engine, scene.eevee.taa_render_samples = engine, 1
        bpy.ops.render.render()
        return 1

    return render


def _farm_bake(scene):
    with tempfile.TemporaryDirectory() as folder:
        bpy.ops.raymarch.bake_layer(directory=folder)
        bpy.ops.raymarch.enable_render()
    return scene.frame_end - scene.frame_start + 1


def _sequence_bake(scene):
    bpy.ops.raymarch.bake_meshes()
    return scene.frame_end - scene.frame_start + 1


def _conversion(_scene):
    bpy.ops.raymarch.convert_to_mesh()
    return 1


# Each does its work on a scene, and returns how many frames that was.
_INTERFACES = {
    "F12 in Cycles, 1 sample": _f12("CYCLES"),
    "F12 in EEVEE, 1 sample": _f12(compat.EEVEE),
    "Bake for Farm": _farm_bake,
    "Bake Mesh Sequence": _sequence_bake,
    "Convert to Mesh": _conversion,
}


def _through(interface, package, example):
    """Returns the time for a frame. A first run on the same scene compiles the shaders."""
    for percentage in (3, 100):
        scene = stage.assign(_example(example, package), frame_start=_FRAME, frame_end=_FRAME + 1)
        scene.render.resolution_percentage = percentage
        stage.assign(scene.raymarch, render_shapes="NATIVE", render_sonar="NATIVE")
        scene.frame_set(_FRAME)
        stage.select()
        started = timing.clock()
        frames = interface(scene)
    return (timing.clock() - started) / frames


def native_interfaces(options):
    """Times all that a user waits for, the engine's own work too."""
    package = checkout.load(options.against, earlier.PACKAGE) if options.against else None
    for (name, example), (way, interface) in itertools.product(_EXAMPLES.items(), _INTERFACES.items()):
        if re.search(options.only, f"{name}: {way}"):
            now = _through(interface, checkout.load(), example)
            result = ms(now)
            if package:
                with earlier.instead(package):
                    then = _through(interface, package, example)
                result = f"**{then / now:.1f}x**: {result} against {ms(then)}"
            yield f"{name}: {way}", "", result


def material_preview(options):
    """Times the work between a view's coming to rest and its showing the meshes. It needs a window."""
    for name, example in _EXAMPLES.items() if not bpy.app.background else ():
        if re.search(options.only, name):
            scene, times = _example(example), []
            scene.raymarch.render_shapes = "NATIVE"
            interfaces.look_through_camera(overlays=True)
            interfaces.redraw()
            bpy.context.space_data.shading.type = "MATERIAL"
            for frame in range(_FRAME, _FRAME + 4):
                scene.frame_set(frame)
                preview, slices, wants_more = NativePreview(), [], True
                while wants_more:
                    started = timing.clock()
                    wants_more = preview.service()
                    slices.append(timing.clock() - started)
                    time.sleep(0.01)
                times.append(sum(slices))
            bpy.context.space_data.shading.type = "SOLID"
            preview.service()
            size = f"{bpy.context.region.width} x {bpy.context.region.height}"
            yield f"{name}: Material Preview at rest, {size}", "", ms(timing.Timing(times[1:]))


ROWS = [native_meshing, native_interfaces, material_preview, converting]
