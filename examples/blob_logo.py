"""Lettering that melts, in a loop."""

from math import cos, pi, sin, tau

import bpy

from . import props

FRAMES = 72


def build() -> None:
    props.set_stage(FRAMES, (2, -9.5, 2.8), (0, 0, 1.1), sky=(0.45, 0.47, 0.55), sun=2.4)
    props.light_like_a_studio(1.2)
    props.floor((0.06, 0.06, 0.08))
    bpy.ops.object.text_add(location=(0, 0, 0.35), rotation=(pi / 2, 0, 0))
    props.assign(
        bpy.context.view_layer.objects.active.data,
        body="BLOB",
        size=2.3,
        offset=0.05,
        align_x="CENTER",
        space_character=1.08,
    )
    glossy = {"roughness": 0.15, "reflectivity": 0.04}
    props.shape("EXTRUSION", (0, 0, 0), color=(0.8, 0.02, 0.1), thickness=0.22, rounding=0.1, **glossy)
    for index in range(7):
        drop = props.shape("SPHERE", (0, 0, 0), 0.2 + 0.05 * (index % 3), color=(1, 0.5, 0.02), blend=0.45, **glossy)
        for frame in range(1, FRAMES + 2, 2):
            turn = tau * ((frame - 1) / FRAMES + index * 0.38)
            props.key(
                drop,
                "location",
                {frame: (0.85 * index - 2.55 + 0.25 * sin(turn), 0.35 * sin(turn), 1.35 + 1.05 * cos(turn))},
            )
    props.finish()
