"""What native sonar adds to a Cycles frame. Each function yields rows of work, goal and result."""

import statistics

import bpy
import numpy as np
import scenes
import stage
from timing import ms, seconds

from raymarch_sonar.raymarch_addon import compat

SIZE, SAMPLES, ROUNDS = (320, 180), 64, 2


def _room():
    """A lamp, a cube and Suzannes in three finishes, on a glossy floor."""
    scene = scenes.on_a_floor((7.4, -6.9, 5))
    stage.cube()
    items = [stage.assign(scene.objects["Plane"], location=(0, 0, -1))]
    for x, y in ((2.5, 0), (0, -2.5), (-1, 3)):
        bpy.ops.mesh.primitive_monkey_add(location=(x, y, 0))
        items.append(bpy.context.view_layer.objects.active)
        items[-1].modifiers.new("Smooth", "SUBSURF")
    for item, finish in zip(items, ("Coat Weight", "Metallic", "Transmission Weight", "Alpha"), strict=True):
        item.data.materials.append(bpy.data.materials.new(finish))
        compat.ensure_node_tree(item.data.materials[0]).nodes["Principled BSDF"].inputs[finish].default_value = 1
    stage.assign(scene.render, engine="CYCLES", resolution_x=SIZE[0], resolution_y=SIZE[1])
    stage.assign(scene.cycles, samples=SAMPLES, use_denoising=False, use_adaptive_sampling=False)
    return scene


def native_sonar(_options):
    looks = {"8 rings": {}, "8 rings with a grid and line of sight": {"pattern": "GRID", "line_of_sight": True}}
    for name, look in looks.items():
        scene, rng = _room(), np.random.default_rng(0)
        for _ in range(8):
            emitter = stage.emitter(rng.uniform(-4, 4, 3) * (1, 1, 0.1), mode="PULSES", speed=rng.uniform(1, 4), **look)
            stage.key(emitter, "raymarch.sonar.pulse", {-24: 1})
        times = {"LAYER": [], "NATIVE": []}  # with no compositor, the first draws no sonar
        for mode in list(times) * (ROUNDS + 1):
            scene.raymarch.render_sonar = mode
            times[mode].append(seconds(bpy.ops.render.render))
        plain, native = (np.array(own[1:]) for own in times.values())
        more = native / plain - 1
        result = f"**{statistics.median(more):.0%}** ({more.min():.0%} to {more.max():.0%}, on {ms(plain.min())})"
        yield f"Native sonar in Cycles, {name}, {SAMPLES} samples at {SIZE[1]}p", "under 25% more", result


ROWS = [native_sonar]
