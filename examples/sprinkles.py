"""Builds a doughnut whose icing is a live mesh, with sprinkles that ride on it, in a loop."""

from math import cos, sin, tau

import bpy
from bpy.types import Mesh, Object

from ..raymarch_addon.output.live_mesh.scattering import add_scatter
from ..raymarch_addon.scene.access import data_of, view_layer_of
from ..raymarch_addon.scene.properties.live_mesh import live_settings_of
from . import props
from .lighting import Softbox, lamp, sky

FRAMES = 24
ICING = {"color": (0.95, 0.25, 0.45), "roughness": 0.25}


def _icing() -> list[Object]:
    """Adds a ring, and two blobs that hop out of it and melt back."""
    shapes = [props.shape("TORUS", (0, 0, 0.56), (1, 1, 0.8), thickness=0.42, **ICING)]
    for side in (-1, 1):
        blob = props.shape("SPHERE", (0, 0, 0), 0.42, blend=0.3, **ICING)
        for frame in range(1, FRAMES + 2, 2):
            turn = tau * (frame - 1) / FRAMES + side * tau / 4
            props.key(blob, "location", {frame: (side * (1.25 + 0.2 * sin(turn)), 0.2, 1.2 + 0.6 * sin(turn))})
            props.key(blob, "rotation_euler", {frame: (0, 0.7 * cos(turn), 0)})
        shapes.append(blob)
    return shapes


def _sprinkle(color: props.Color) -> Object:
    sprinkle = props.mesh("uv_sphere", "Sprinkle", props.material("Sugar", color, 0.4), segments=10, ring_count=6)
    for vertex in data_of(sprinkle, Mesh).vertices:
        vertex.co = vertex.co.z * 0.07, vertex.co.x * 0.022, vertex.co.y * 0.022 + 0.008
    data_of(sprinkle, Mesh).shade_smooth()
    return props.assign(sprinkle, hide_render=True, hide_viewport=True)


def build() -> None:
    props.set_stage(FRAMES, (1.5, -6.4, 4), (0, 0, 0.75), lens=50)
    sky((0.3, 0.3, 0.3), (0.3, 0.3, 0.32), Softbox(110, 28, 22, 44, (9, 8.5, 8)))
    lamp("Key", "AREA", (-3, -4.5, 5.5), energy=380, size=2, color=(1, 0.95, 0.9))
    props.backdrop((0.3, 0.55, 0.7))
    sprinkles = [_sprinkle(color) for color in ((1, 0.95, 0.85), (0.05, 0.45, 1), (1, 0.7, 0.03))]
    icing = _icing()
    for shape in icing:
        shape.select_set(True)
    props.operators.add_live_mesh(use_joined=False)
    live = props.assign(props.active(), name="Icing")
    props.assign(live_settings_of(data_of(live, Mesh)), voxel_size=0.08, render_voxel_size=0.04)
    for seed, sprinkle in enumerate(sprinkles):
        add_scatter(live, sprinkle, Spacing=0.42, Seed=seed)
    view_layer_of(bpy.context).objects.active = None
    dough = props.shape("TORUS", (0, 0, 0.42), 1, thickness=0.45, color=(0.75, 0.4, 0.13), roughness=0.7, blend=0)
    dough.name = "Dough"
    cherry = props.shape("SPHERE", (0, 0, 0), 0.36, color=(0.6, 0.005, 0.02), roughness=0.12, blend=0)
    heights = {frame: (0, 0, 1.3 - 0.55 * cos(tau * (frame - 1) / FRAMES)) for frame in range(1, FRAMES + 2, 2)}
    props.key(props.assign(cherry, name="Cherry"), "location", heights)
    props.finish(5, bloom=0.1)
