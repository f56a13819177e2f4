"""Meshing a frame for a camera, against an earlier checkout. Each function yields rows of work, goal and result."""

import importlib
import re
import time
from unittest.mock import patch

import bpy
import checkout
import earlier
import numpy as np
import operands
import scenes
import stage
import timing
from timing import ms

_FRAME = 6


def _points(count):
    scene = operands.moving_points(count)
    stage.assign(scene.render, resolution_x=64, resolution_y=36, resolution_percentage=100)
    return scene


def _scenes(options):
    """Returns each scene's builder, and how many times faster than the earlier version it should mesh."""
    examples = {"Character": "character", "Liquid Chrome Logo": "blob_logo", "Jelly and Goo": "goo"}
    examples["Mirror Spheres"] = "mirror_spheres"
    return {
        **{name: (lambda module=module: _example(module), "5x") for name, module in examples.items()},
        "The spheres": (lambda: scenes.spheres(options.balls), "5x"),
        "186 rounded boxes": (lambda: scenes.rounded_boxes(186), "5x"),
        "20 noisy rocks": (lambda: scenes.heaps("SPHERE", 20, axes=1, noise=0.15), "5x"),
        "10,000 points at 64 x 36": (lambda: _points(10_000), ""),
        "100,000 points at 64 x 36": (lambda: _points(100_000), "20x"),
    }


def _example(module):
    scene = scenes.fresh()
    bpy.data.objects.remove(scene.camera)
    importlib.import_module(f"raymarch_sonar.examples.{module}").build()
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


def _mesh_now(package, scene):
    now = _module(package, "output.renders.moment").Moment.of_viewport(bpy.context.evaluated_depsgraph_get())
    frame = _module(package, "output.native_shapes.frames").ShapeFrame.through(scene.camera, now)
    return _finished(frame.mesh(_module(package, "render.meshing.islands").IslandMeshes()))


def _mesh_in_numpy(package, scene):
    """Meshes as the versions before the GPU's mesher do."""
    frames, depsgraph = _module(package, "output.native.frames"), bpy.context.evaluated_depsgraph_get()
    shaders = _module(package, "render.gpu.context").main_shaders
    with _module(package, "render.shapes.samplers").sampling(shaders) as sampler_of:
        return _finished(frames.ShapeFrame.through(scene.camera, depsgraph, "CYCLES").pieces(sampler_of))


def _measured(package, mesh, scene):
    """Returns the time, the part of it outside the GPU, and a summary. A software GPU works on other threads."""
    scene.render.resolution_percentage = 3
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
        whole, outside, result = _measured(checkout.load(), _mesh_now, scene)
        if package:
            with earlier.instead(package):
                whole_then, outside_then, then = _measured(package, _mesh_in_numpy, scene)
            result = f"**{whole_then / whole:.1f}x**, {outside_then / outside:.0f}x outside: {result}; against {then}"
        yield f"Meshing: {name}", goal, result


ROWS = [native_meshing]
