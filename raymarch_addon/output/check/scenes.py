"""Builds small frames without Blender's data, and a camera that looks straight down on them."""

import numpy as np
from numpy.typing import ArrayLike

from ...core.arrays import Array, translation
from ...core.shapes.catalog import SHAPE_NAMED
from ...core.shapes.compiled import CompiledShapes
from ...core.shapes.expansion import expand
from ...core.shapes.operands import joined, plain_group
from ...core.sonar.rings import RING
from ...core.sonar.sonar import Sonar
from ...core.view import View, parallel_view
from ...core.world.meshes import Geometry, Meshes, Triangles

PIXELS, HALF_WIDTH = 96, 3.0
RING_COLOR = (0.0, 0.5, 1.0)


def view_from_above() -> View:
    return parallel_view(translation(np.array((0, 0, 10))), PIXELS, HALF_WIDTH, 0.1, 100)


def pixel_centres() -> tuple[Array, Array]:
    """Returns the x and y of each pixel's ray."""
    places = ((np.arange(PIXELS) + 0.5) / PIXELS * 2 - 1) * HALF_WIDTH
    x, y = np.meshgrid(places, places)
    return x, y


def shape(kind: str, centre: ArrayLike, size: float = 1.0, **settings: ArrayLike) -> Array:
    """Returns one operand's row. `settings` are further fields of it."""
    row = plain_group()
    row["is_group"], row["shape"] = False, SHAPE_NAMED[kind].number
    row["matrix"] = translation(np.array(centre)) @ np.diag([size, size, size, 1])
    for name, value in {"color": (1, 1, 1), "roughness": 1, "ior": 1.5, **settings}.items():
        row[name] = value
    return row


def shapes(*rows: Array) -> CompiledShapes:
    return CompiledShapes(*expand(joined(list(rows)), []))


def rings(**settings: ArrayLike) -> Sonar:
    """Returns rings that spread from the origin, a metre apart, with a crest at a quarter of a metre."""
    ring = np.zeros(1, RING)
    ones = dict.fromkeys(("strength", "amplitude", "interval", "glow", "pattern_spacing"), 1)
    values = {"matrix": np.eye(4), "travelled": 0.25, "exponent": 2, "range": 100, "color": RING_COLOR}
    for name, value in {**ones, **values, **settings}.items():
        ring[name] = value
    return Sonar(ring)


def floor(*, is_there: bool = True) -> Meshes:
    """Returns a mesh at height 0 that fills the view."""
    corners = np.array([(-9, -9, 0), (9, -9, 0), (9, 9, 0), (-9, 9, 0)], "f4")
    geometry = Geometry(corners, Triangles(np.array([(0, 1, 2), (0, 2, 3)], "i4")))
    zero, there = np.zeros(1, int), np.array([is_there])
    return Meshes((geometry,), (None,), np.ones((1, 3)), zero, np.eye(4)[None], zero, there, there)
