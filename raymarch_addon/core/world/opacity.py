"""Describes how much a material hides, as GLSL that the depth pass runs for each pixel."""

from dataclasses import dataclass

from ..arrays import Array

MAX_IMAGES = 8
MAX_ATTRIBUTES = 4


@dataclass(frozen=True, eq=False)
class OpacityImage:
    """Holds an image's rows from the bottom, as single values, or as linear RGB with a zero in place of alpha."""

    pixels: Array


@dataclass(frozen=True, eq=False)
class Opacity:
    code: str  # statements that set `opacity` and `holdout`. They hold no socket's value, so a new one compiles nothing
    constants: Array  # the table of those values
    pictures: tuple[OpacityImage, ...]
    varies: bool  # across the surface
