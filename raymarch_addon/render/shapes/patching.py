"""Finds the tiles of the last picture that a local change of the shapes can reach, without waiting for the GPU."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from gpu.types import GPUTexture

from ...core.arrays import Array
from ...core.difference import MOST_BALLS, Difference
from ...core.style import Style
from ..gpu.constants import MARK_SIZE, SPAN_TILES, TILE_SIZE
from ..gpu.device import Device, Spans, Values
from ..gpu.variants import CAMERA_RAYS
from ..world.mesh_depth import MeshDepth
from .illumination import Illumination
from .tracing import SurfaceHits


@dataclass(frozen=True, eq=False)
class Patch:
    """Says which pixels of an earlier picture are drawn again."""

    base: object  # the version of that picture
    tiles: Spans
    with_apron: Spans  # also the tiles in which those look up their shadows
    traced: Spans  # those in which the camera's rays may meet something else


class Catchers(NamedTuple):
    """Holds the meshes that catch shadows, and the shadows that they last caught if they may have moved since."""

    depth: MeshDepth
    caught: GPUTexture | None
    stride: int  # the pixels along one texel of those


def upload_changes(device: Device, change: Difference, camera: Array, style: Style, reach: float) -> Values:
    """Returns the uniforms of shaders/shapes/patching/darkening.glsl. Occlusion and penumbras have this `reach`."""
    balls = None if change.is_empty else change.table(camera)
    return {
        "t_balls": device.blank if balls is None else device.upload_table(balls),
        "u_ball_count": 0 if balls is None else len(balls),
        "u_reaches": (reach * style.ambient_occlusion, reach),
    }


def find_patch(
    device: Device,
    base: object,
    changes: Values,
    surfaces: Sequence[SurfaceHits],
    *,
    style: Style,
    light: Illumination | None,
    catchers: Catchers | None,
    has_new_probe: bool,
) -> Patch:
    """Marks the tiles from the `surfaces` that each bounce met in the earlier picture."""
    view = surfaces[0].rays.view
    marks = device.target("marks", view.rect.in_blocks(MARK_SIZE)[2:], "RGBA8")
    depth = catchers.depth.texture if catchers else device.no_depth
    caught, stride = catchers[1:] if catchers and catchers.caught else (device.blank_picture, 0)
    shared = {
        **changes,
        "t_lights": light.values["t_lights"] if light else device.blank,
        "u_lamps": (0, light.lamp_count if light and style.shadows else 0),
        "t_depth": depth,
        "t_caught": caught,
        "u_caught_stride": stride,
        "u_depth_scale": np.divide((depth.width, depth.height), view.size),
        "u_near": view.clip[0],
        "u_marks_all": has_new_probe,
    }
    cost = MARK_SIZE**2 * len(surfaces) * (1 + MOST_BALLS) * (2 + (light.lamp_count if light else 0))
    first, last = surfaces[0], surfaces[-1]
    values = {**shared, **first.rays.values(device), "t_ends": first.texture, "u_block": MARK_SIZE}
    device.draw("mark", [marks], values, features=frozenset({CAMERA_RAYS}), cost=cost)
    if last is not first:
        block = round(MARK_SIZE * last.rays.view.size[1] / view.size[1])
        values = {**shared, **last.rays.values(device), "t_ends": last.texture, "u_block": block}
        region = first.rays.region and first.rays.region.in_blocks(MARK_SIZE)
        device.draw("mark", [marks], values, region=region, blend="ADDITIVE_PREMULT", cost=cost)

    # One more tile each way, since the last texel of a coarser grid can lie beyond the view.
    columns, rows = view.rect.in_blocks(TILE_SIZE)[2:]
    size = columns // SPAN_TILES + 1, rows + 1
    tiles, with_apron, traced = (device.target(f"{name} tiles", size, "RGBA32F") for name in ("new", "apron", "traced"))
    device.draw("spans", [tiles, traced], {"t_marks": marks, "u_adds_apron": False})
    device.draw("spans", [with_apron], {"t_marks": tiles, "u_adds_apron": True})
    return Patch(base, Spans(tiles), Spans(with_apron), Spans(traced))


def restore_hits(device: Device, surface: GPUTexture, hits: GPUTexture, patch: Patch) -> None:
    """Puts back the hits of the camera's rays, wherever the patch needs them."""
    device.draw("restore_hits", [hits], {"t_surface": surface}, spans=patch.with_apron)
