"""Builds scenes for the tests of rings in materials."""

from contextlib import contextmanager

import bpy
import checkout
import stage

from raymarch_sonar.raymarch_addon import compat

PULSE = "raymarch.sonar.pulse"


def material(color=(0, 0, 0), **inputs):
    """It shows this colour whatever the light."""
    made = bpy.data.materials.new("Material")
    shader = compat.ensure_node_tree(made).nodes["Principled BSDF"]
    inputs = {"Base_Color": (0, 0, 0, 1), "IOR": 1, "Emission_Color": (*color, 1), "Emission_Strength": 1, **inputs}
    for name, value in inputs.items():
        shader.inputs[name.replace("_", " ")].default_value = value
    return made


def painted(item, paint=None):
    item.data.materials.append(paint or material())
    return item


def rendered(engine="CYCLES"):
    bpy.context.scene.render.engine = engine
    return stage.render()[..., :3]


def pulsed(location=(0, 0, 0.3), **options):
    emitter = stage.emitter(location, **{"mode": "PULSES", "speed": 4, "exponent": 2, **options})
    stage.key(emitter, PULSE, {1: 1})
    return emitter


def black_floor(scene):
    """Returns a black floor, which Cycles samples at the middle of each pixel."""
    scene.raymarch.render_sonar, scene.render.filter_size = "NATIVE", 0.01
    stage.assign(scene.cycles, samples=1, filter_width=0.01, use_denoising=False, use_adaptive_sampling=False)
    scene.eevee.taa_render_samples = 1
    stage.aim(scene.camera, (2, -7, 8))
    scene.frame_set(25)
    return painted(stage.plane())


@contextmanager
def opened_without_the_add_on(path):
    addon = checkout.load()
    addon.unregister()
    try:
        bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False)
        yield bpy.context.scene
    finally:
        addon.register()
