"""A pulse that draws contours over hills."""

from math import hypot

import bpy
from mathutils import noise

from . import props


def build() -> None:
    props.set_stage(96, (0, -24, 11), (0, 4, 0), sky=(0.1, 0.13, 0.2), sun=1.6, lens=30)
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=200, y_subdivisions=200, size=110, location=(0, 20, 0))
    terrain = props.paint(props.assign(bpy.context.view_layer.objects.active, name="Terrain"), (0.05, 0.05, 0.055))
    for vertex in terrain.data.vertices:
        from_valley = hypot(vertex.co.x, vertex.co.y + 28)
        vertex.co.z = (noise.fractal(vertex.co / 13, 1.15, 2, 5) + 0.3) * (1.2 + from_valley / 9)
    terrain.data.shade_smooth()
    props.emitter((0, -8, 0), "Terrain_Scan", mode="PULSES", use_schedule=True, schedule_start=40, schedule_every=96)
    bpy.ops.raymarch.make_loop()
    props.finish()
