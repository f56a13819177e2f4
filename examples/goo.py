"""Builds jelly that runs down a mesh and drips off it, in a loop."""

from math import pi, sin, tau

from bpy.types import Mesh

from ..raymarch_addon.scene.access import data_of
from ..raymarch_addon.scene.properties.settings import settings_of
from . import props
from .lighting import Softbox, lamp, sky

FRAMES = 72
JELLY = {"color": (1, 0.07, 0.2), "roughness": 0.06, "transmission": 0.85, "emission": 0.08, "ior": 1.35}
_HEIGHT = 1.75  # of the head's middle
# Where on the head each run of jelly lies, how far down it reaches, and its width.
_RUNS = (
    (0, -0.7, -0.05, 0.2),
    (-0.68, -0.45, -0.15, 0.2),
    (0.72, -0.3, -0.3, 0.22),
    (0.8, 0.15, -0.1, 0.3),
    (-0.8, 0.15, 0.0, 0.3),
    (0.3, 0.7, -0.2, 0.3),
    (-0.3, 0.7, 0.1, 0.3),
)
# Where drops leave the head, and how far into the loop each starts.
_DRIPS = (((-1.1, 0.4, -0.12), 0.45), ((1.1, 0.4, -0.12), 0.28), ((0, -0.6, -0.95), 0.6), ((0.62, -0.3, -0.2), 0.7))


def _head() -> None:
    """Adds a mesh that stays in the picture with its own material, and a shape that lies just under its surface."""
    porcelain = props.material("Porcelain", (0.85, 0.8, 0.72), 0.3, Coat_Weight=0.5)
    head = props.mesh("monkey", "Suzanne", porcelain, location=(0, 0, _HEIGHT))
    props.assign(head.modifiers.new("Smooth", "SUBSURF"), levels=2, render_levels=2)
    data_of(head, Mesh).shade_smooth()
    props.shape("MESH", (0, 0, 0), 1, keep_source=True, **JELLY)


def _coat() -> None:
    """Adds a group that embosses: the surface rises wherever it lies within these shapes."""
    props.operators.add_group(location=(0, 0, _HEIGHT))
    coat = props.assign(props.active(), name="Coat")
    props.assign(settings_of(coat).sdf, operation="EMBOSS", relief=0.075, blend=0.09)
    props.shape("SPHERE", (0, 0, 1.35), (1.5, 1.5, 0.85), **JELLY).parent = coat
    for index, (x, y, bottom, width) in enumerate(_RUNS):
        run = props.shape("CAPSULE", (x, y, 0), (width, 3.5 * width, 0.7), blend=0.2, **JELLY)
        props.assign(run, name="Run", parent=coat, rotation_euler=(0, 0, -pi / 2 * x))
        for frame in range(1, FRAMES + 2, 6):
            sway = 0.08 * sin(tau * (frame - 1) / FRAMES + 2 * index)
            props.key(run, "location", {frame: (x, y, bottom + 0.7 + sway)})


def _drip(start: props.Point, phase: float) -> None:
    """Adds a drop that swells on a thread, falls, and sinks into the puddle."""
    x, y, top = start[0], start[1], _HEIGHT + start[2]
    thread = props.assign(props.shape("TAPERED_CAPSULE", (x, y, top), 1, blend=0.22, taper=0.6, **JELLY), name="Thread")
    drop = props.assign(props.shape("SPHERE", (x, y, top), 1, blend=0.2, **JELLY), name="Drop")
    for frame in range(1, FRAMES + 2):
        age = ((frame - 1) / FRAMES + phase) % 1
        fallen = min(0.9 * age + 40 * max(age - 0.6, 0) ** 2, top + 0.2)
        radius = 0.13 * min(4 * age, 1, 10 * (1 - age))
        length = min(fallen, 0.55 * min(6 * (1 - age) ** 2, 1))
        props.key(drop, "location", {frame: (x, y, top - fallen)})
        props.key(drop, "scale", {frame: (radius,) * 3})
        props.key(thread, "location", {frame: (x, y, top - length / 2)})
        props.key(thread, "scale", {frame: (0.09, 0.09, length / 2 + 0.05)})


def build() -> None:
    props.set_stage(FRAMES, (3, -8.4, 2.7), (0, 0, 1.25), lens=50)
    sky((0.3, 0.3, 0.3), (0.3, 0.3, 0.32), Softbox(110, 28, 22, 44, (9, 8.5, 8)))
    lamp("Key", "AREA", (-3, -4.5, 5.5), energy=420, size=2, color=(1, 0.95, 0.9))
    lamp("Rim", "AREA", (1, 3, 5), energy=120, size=2)
    props.backdrop((0.16, 0.5, 0.52))
    _head()
    _coat()
    for x, y, width in ((-0.95, 0.3, 0.55), (0, -0.45, 0.7), (0.95, 0.1, 0.65), (1.25, -0.85, 0.16), (-0.9, -0.9, 0.1)):
        props.shape("CYLINDER", (x, y, 0), (width, width, 0.08), rounding=0.08, blend=0.25, **JELLY).name = "Puddle"
    for start, phase in _DRIPS:
        _drip(start, phase)
    for x, y, size, color in (
        (-2.3, -0.5, 0.36, (1, 0.55, 0.02)),
        (2.2, 0.4, 0.42, (0.45, 1, 0.05)),
        (-1.75, 1.3, 0.27, (1, 0.3, 0.02)),
    ):
        cube = props.shape("BOX", (x, y, size + 0.003), size, rounding=0.3 * size, **JELLY | {"color": color})
        props.assign(cube, name="Jelly", rotation_euler=(0, 0, x))
    props.finish(1, bloom=0.15)
