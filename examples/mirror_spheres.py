"""Shapes that melt and mirror each other, under endless rings."""

from math import cos, sin, tau

import bpy

from . import props

FRAMES = 96


def build() -> None:
    props.set_stage(FRAMES, (7.5, -9, 4.6), (0, 0, 0.8), sky=(0.3, 0.36, 0.46), sun=2.2)
    props.light_like_a_studio(1.1)
    props.floor((0.05, 0.055, 0.07))
    props.shape("SPHERE", (0, 0, 1.3), 1.3, color=(0.25, 0.25, 0.28), reflectivity=0.85, roughness=0.05)
    props.shape(
        "BOX", (-2.9, -2.2, 0.7), 0.7, color=(0.02, 0.5, 0.4), rounding=0.15, reflectivity=0.2
    ).rotation_euler.z = 0.5
    props.shape("TORUS", (2.2, 2.8, 1.1), 0.85, color=(1, 0.7, 0.25), metallic=1, thickness=0.3).rotation_euler = (
        1.57,
        0,
        0.3,
    )
    for index, color in enumerate(((0.9, 0.06, 0.03), (0.95, 0.45, 0.02), (0.5, 0.04, 0.8))):
        moon = props.shape("SPHERE", (0, 0, 0), 0.6, color=color, blend=0.7, reflectivity=0.25, roughness=0.1)
        for frame in range(1, FRAMES + 2, 2):
            turn = tau * ((frame - 1) / FRAMES + index / 3)
            radius = 2.0 + 0.5 * sin(2 * turn + index)
            props.key(moon, "location", {frame: (radius * cos(turn), radius * sin(turn), 1.05 + 0.4 * cos(3 * turn))})
    props.emitter((1.5, -3, 0), "Classic_Sonar", interval=3.6, speed=2.7, range=16, exponent=16)
    bpy.ops.raymarch.make_loop()
    bpy.context.scene.raymarch.render_shapes = "LAYER"  # only there do the rings show in reflections
    props.finish()
