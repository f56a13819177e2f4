"""What Melt adds to a frame of the layer and to a native render's meshing, and what it did in `--against`."""

import re
from contextlib import nullcontext
from math import pi

import bpy
import checkout
import earlier
import interfaces
import scenes
import stage
from meshing import mesh_now
from timing import Timing, ms, ratio

MELT = 0.4  # the body, the drips and the puddle all show
_FLOOR = -0.7


def _ball():
    return stage.shape(location=(0, 0, _FLOOR + 1))


def _table():
    group = stage.group((0, 0, _FLOOR))
    stage.shape("BOX", (0, 0, 1.6), scale=(1.3, 0.7, 0.2), parent=group)
    for x in (-1, 1):
        stage.shape("CYLINDER", (x, 0, 0.7), scale=(0.25, 0.25, 0.7), parent=group)
    return group


def _logo():
    bpy.ops.object.text_add()
    source = stage.assign(bpy.context.object, hide_render=True, hide_viewport=True)
    stage.assign(source.data, body="MELT", align_x="CENTER", size=2)
    return stage.shape("EXTRUSION", (0, 0, _FLOOR), rotation=(pi / 2, 0, 0), source=source, thickness=0.2)


_OPERANDS = {"ball": _ball, "table": _table, "logo": _logo}
_WAYS = {"F12": lambda _package, _scene: bpy.ops.render.render(), "meshing": mesh_now}


def _timed(package, scene, work):
    with nullcontext() if package is checkout.load() else earlier.instead(package):
        return Timing(interfaces.frame_times(scene, lambda: work(package, scene)))


def melting(options):
    before = options.against and checkout.load(options.against, earlier.PACKAGE)
    for name, build in _OPERANDS.items():
        if not re.search(options.only, name):
            continue
        scene, item = scenes.on_a_floor((0, -5, 2)), build()
        for way, work in _WAYS.items():
            item.raymarch.sdf.melt = 0
            solid = _timed(checkout.load(), scene, work)
            item.raymarch.sdf.melt = MELT
            melted = _timed(checkout.load(), scene, work)
            result = f"{ratio(melted, solid)} the time with no melt: {ms(melted)}"
            if before:
                result += f"; against the earlier version {ratio(_timed(before, scene, work), melted)}"
            yield f"A melting {name}, {way}", "", result


ROWS = [melting]
