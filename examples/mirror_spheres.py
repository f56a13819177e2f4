"""Builds shapes that melt and mirror each other, under endless rings."""

from math import cos, sin, tau

import bpy

from ..raymarch_addon.scene.access import scene_of
from ..raymarch_addon.scene.properties.settings import settings_of
from . import props
from .lighting import Softbox, sky

FRAMES = 96


def build() -> None:
    props.set_stage(FRAMES, (7.5, -9, 4.6), (0, 0, 0.8), lens=43)
    sky(
        (0.06, 0.07, 0.13),
        (0.01, 0.012, 0.03),
        Softbox(-150, 45, 50, 36, (9, 8.2, 7.5)),
        Softbox(140, 14, 160, 30, (0.7, 0.45, 0.9), softness=0.9),
        Softbox(60, 25, 16, 50, (3, 3.6, 6)),
    )
    props.floor((0.025, 0.028, 0.04), 0.25)
    props.shape("SPHERE", (0, 0, 1.3), 1.3, color=(0.9, 0.9, 0.95), metallic=1, roughness=0.05)
    box = props.shape("BOX", (-2.9, -2.2, 0.7), 0.7, color=(0.02, 0.5, 0.4), rounding=0.15, reflectivity=0.2)
    box.rotation_euler.z = 0.5
    torus = props.shape("TORUS", (2.2, 2.8, 1.1), 0.85, color=(1, 0.7, 0.25), metallic=1, thickness=0.3)
    torus.rotation_euler = 1.57, 0, 0.3
    for index, color in enumerate(((0.9, 0.06, 0.03), (0.95, 0.45, 0.02), (0.5, 0.04, 0.8))):
        moon = props.shape("SPHERE", (0, 0, 0), 0.6, color=color, blend=0.7, reflectivity=0.25, roughness=0.1)
        for frame in range(1, FRAMES + 2, 2):
            turn = tau * ((frame - 1) / FRAMES + index / 3)
            radius = 2.0 + 0.5 * sin(2 * turn + index)
            props.key(moon, "location", {frame: (radius * cos(turn), radius * sin(turn), 1.05 + 0.4 * cos(3 * turn))})
    props.emitter((0, 0, 0), "Classic_Sonar", interval=2.2, speed=1.65, range=16, exponent=16, glow=5)
    props.operators.make_loop()
    settings_of(scene_of(bpy.context)).render_sonar = "NATIVE"
    props.finish(14, bloom=0.4)
