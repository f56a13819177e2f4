"""Reads the colour ramps and the images that looks refer to."""

import numpy as np
from bpy.types import Image, Texture

from ...core.arrays import Array
from ...core.problems import Problem
from ...core.sonar.looks import RAMP_STEPS
from ...core.sonar.pattern_images import PatternImage
from ..access import array_values, present
from ..world.images import derived_from_still, srgb_to_linear

_LUMINANCE = np.array((0.2126, 0.7152, 0.0722), "f4")


def sample_ramps(textures: list[Texture]) -> Array:
    places = np.linspace(0, 1, RAMP_STEPS).tolist()
    ramps = [present(texture.color_ramp) for texture in textures]
    colors = [array_values(ramp.evaluate(place)) for ramp in ramps for place in places]
    return np.array(colors, "f4").reshape(-1, RAMP_STEPS, 4)


def read_pattern_images(images: list[Image], problems: list[Problem]) -> tuple[PatternImage, ...]:
    pattern_images = [derived_from_still(image, _pattern_image) for image in images]
    cause = "this image of a sonar pattern cannot be loaded"
    problems += [
        Problem(image.name, cause, is_fatal=True) for image, own in zip(images, pattern_images, strict=True) if not own
    ]
    return tuple(pattern_image or PatternImage.of(np.zeros((1, 1))) for pattern_image in pattern_images)


def _pattern_image(pixels: Array, is_srgb: bool) -> PatternImage:
    brightness = pixels[..., :3] @ _LUMINANCE
    return PatternImage.of(np.clip((srgb_to_linear(brightness) if is_srgb else brightness) * pixels[..., 3], 0, 1))
