"""The Echolocation preset under the many pulses of a walk."""

import bpy
import checkout
import numpy as np
import stage


def plant_grass(count=12_000):
    rng = np.random.default_rng(0)
    roots = np.column_stack([rng.uniform(-4, 4, (count, 2)), np.zeros(count)])
    headings = rng.uniform(0, 2 * np.pi, count)
    sides = 0.012 * np.column_stack([np.cos(headings), np.sin(headings), np.zeros(count)])
    tips = roots + np.column_stack([rng.normal(0, 0.07, (count, 2)), rng.uniform(0.2, 0.45, count)])
    mesh = bpy.data.meshes.new("Grass")
    corners = np.stack([roots - sides, roots + sides, tips], axis=1).reshape(-1, 3)
    mesh.from_pydata(corners, [], np.arange(3 * count).reshape(-1, 3).tolist())
    stage.link(bpy.data.objects.new("Grass", mesh))


def test_grass_stays_dark_between_the_crests_while_a_box_keeps_its_outline(scene):
    scene.render.resolution_percentage = 400
    stage.aim(scene.camera, (0, -7, 2.5), (0, 0, 0.3))
    stage.plane()
    stage.cube((0, 2, 0.8), 0.8)
    plant_grass()
    emitter = stage.emitter((0, 0, 0.1), mode="PULSES", use_schedule=True, schedule_every=6)
    stage.select(emitter)
    preset = checkout.ROOT / "presets/raymarch_sonar/Echolocation.py"
    bpy.ops.script.execute_preset(filepath=str(preset), menu_idname="RAYMARCH_MT_presets")
    scene.frame_set(56)
    lit = stage.render()[..., 2]
    assert np.median(lit[:130]) < 0.01
    assert (lit[:130] > 0.2).mean() > 0.02  # The crests still show.

    emitter.raymarch.sonar.pattern = "NONE"
    outlines = lit - stage.render()[..., 2]
    assert outlines[:130].mean() < 0.005
    assert (outlines[170:] > 0.3).sum() > 100
