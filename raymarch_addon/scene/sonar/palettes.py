"""Reads the colour ramps and the images that looks refer to."""

from typing import Any

import numpy as np

from ...core.arrays import Array
from ...core.problems import Problem
from ...core.sonar.looks import RAMP_STEPS
from ...core.sonar.stencils import Stencil
from ..world.images import derived_from_still, linear

_LUMINANCE = np.array((0.2126, 0.7152, 0.0722), "f4")


def sample_ramps(textures: list[Any]) -> Array:
    places = np.linspace(0, 1, RAMP_STEPS).tolist()
    colors = [texture.color_ramp.evaluate(place)[:] for texture in textures for place in places]
    return np.array(colors, "f4").reshape(-1, RAMP_STEPS, 4)


def read_stencils(images: list[Any], problems: list[Problem]) -> tuple[Stencil, ...]:
    stencils = [derived_from_still(image, _stencil) for image in images]
    cause = "this image of a sonar pattern cannot be loaded"
    problems += [
        Problem(image.name, cause, is_fatal=True) for image, own in zip(images, stencils, strict=True) if not own
    ]
    return tuple(stencil or Stencil.of(np.zeros((1, 1))) for stencil in stencils)


def _stencil(pixels: Array, is_srgb: bool) -> Stencil:
    brightness = pixels[..., :3] @ _LUMINANCE
    return Stencil.of(np.clip((linear(brightness) if is_srgb else brightness) * pixels[..., 3], 0, 1))
