"""Draws the shapes that are fog."""

import numpy as np

from ...core.shapes.program import ShapeProgram
from ...core.style import MAX_VOLUME_STEPS, Style
from ...core.view import View
from ..gpu.device import Device, TextureVersion, camera_values
from ..world.points import Visibility, nearest_points
from .field import field_of, upload_materials
from .upsampling import enlarged_fog


def draw_volume(
    device: Device, program: ShapeProgram, style: Style, visibility: Visibility, view: View, seed: float
) -> TextureVersion:
    step = 2 * program.typical_size / style.volume_steps
    field = field_of(device, "volume", program, reach=step, prune=style.tracing.prune)
    materials = upload_materials(device, "volume", program)

    def draw() -> TextureVersion:
        size = visibility.rays.view.size
        target = device.target("volume", view.size)
        values = {
            **field.values(view),
            **camera_values(view),
            "t_materials": materials.texture,
            "t_points": nearest_points(device, visibility),
            "u_span": view.clip,
            "u_stride": np.divide(size, view.size),
            "u_step": step,
            "u_seed": seed,
        }
        region = field.program.rect_in(view)
        device.draw(
            "volume",
            [target],
            values,
            region=region,
            clear=True,
            features=field.features,
            cost=MAX_VOLUME_STEPS * program.step_cost,
        )
        return TextureVersion(enlarged_fog(device, target, size))

    return device.cached("volume", (field, materials, visibility, view.key, seed), draw)
