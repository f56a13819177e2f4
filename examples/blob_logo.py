"""Builds chrome lettering that melts into a glossy floor, in a loop."""

from math import cos, pi, sin, tau

import bpy
from bpy.types import Object

from ..raymarch_addon.scene.access import present, scene_of
from ..raymarch_addon.scene.properties.settings import settings_of
from . import props
from .lighting import Softbox, sky

FRAMES = 96
CHROME = {"color": (0.92, 0.93, 0.97), "metallic": 1, "roughness": 0.06}
# Where each drop leaves the lettering, its radius, and how far into the loop it starts.
_DROPS = (
    (-2.55, 0.2, 0.1),
    (-1.9, 0.14, 0.46),
    (-0.3, 0.2, 0.4),
    (0.75, 0.15, 0.92),
    (1.35, 0.24, 0.55),
    (2.45, 0.17, 0.25),
)


def _studio() -> None:
    """Gives the chrome something to reflect: a sunset behind the camera, and strips at the sides and above."""
    sky(
        (0.004, 0.003, 0.012),
        (0.002, 0.002, 0.006),
        Softbox(-14, 0, 44, 26, (0.1, 0.035, 0.24), softness=1),
        Softbox(180, 1, 240, 8, (3, 0.9, 1.3), softness=0.9),
        Softbox(180, 20, 280, 44, (0.9, 1.15, 1.7), softness=0.9),
        Softbox(180, 58, 200, 22, (3, 3, 3.3), softness=0.6),
        Softbox(0, 55, 360, 44, (0.35, 0.4, 0.7), softness=0.8),
        Softbox(-80, 22, 26, 60, (0.2, 3.5, 6)),
        Softbox(75, 22, 26, 60, (6, 0.3, 3)),
    )


def _ripples(floor: Object) -> None:
    """Adds native rings on the floor. They are light in the scene, so the chrome reflects them."""
    look = {"interval": 1.7, "speed": 0.85, "range": 11, "falloff": 0.8, "exponent": 30, "glow": 5}
    props.emitter((0, 0, 0), "Classic_Sonar", receivers=props.collect("Floor", [floor]), **look)
    props.operators.make_loop()
    settings_of(scene_of(bpy.context)).render_sonar = "NATIVE"


def build() -> None:
    props.set_stage(FRAMES, (2.6, -10.5, 2.1), (0.1, 0, 0.8), lens=47)
    _studio()
    floor = props.floor((0.012, 0.012, 0.016), 0.05, Specular_IOR_Level=1)
    bpy.ops.object.text_add(location=(0, 0, 0.22), rotation=(pi / 2 - 0.16, 0, 0))
    props.assign(props.active().data, body="MELT", size=2.5, offset=0.11, align_x="CENTER", space_character=1.17)
    lettering = props.shape(
        "EXTRUSION", (0, 0, 0), 1, thickness=0.27, rounding=0.22, noise=0.03, noise_size=1.2, **CHROME
    )
    present(lettering.parent).hide_set(True)
    for x, y, width in (
        (-2.1, -0.2, 1.15),
        (-0.3, -0.45, 0.95),
        (1.1, 0, 0.8),
        (2.2, -0.25, 0.85),
        (0.9, -1.7, 0.28),
        (-1.5, -1.9, 0.17),
    ):
        props.shape("CYLINDER", (x, y, 0), (width, width, 0.07), rounding=0.07, blend=0.4, **CHROME).name = "Puddle"
    for x, radius, phase in _DROPS:
        drop = props.assign(props.shape("SPHERE", (0, 0, 0), radius, blend=0.42, **CHROME), name="Drop")
        for frame in range(1, FRAMES + 2, 2):
            turn = tau * ((frame - 1) / FRAMES + phase)
            place = x + 0.15 * sin(2 * turn), -0.25 - 0.3 * sin(turn), 1.25 - 1.2 * cos(turn)
            props.key(drop, "location", {frame: place})
    _ripples(floor)
    props.finish(1, bloom=0.25)
