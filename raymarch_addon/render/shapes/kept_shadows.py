"""Keeps the shadows of a moving frame, so that the next one traces only those that are new to it."""

from dataclasses import dataclass
from typing import Literal

from gpu.types import GPUTexture

from ...core.arrays import Array, lengths, translation
from ...core.view import View
from ..gpu.constants import FAR
from ..gpu.device import Device, Values
from .illumination import Illumination
from .pixel_grid import GridLevel

Receivers = Literal["shapes", "meshes"]

_MOST_LAMPS = 7  # one more would take the byte that holds a texel's wear


@dataclass(frozen=True, eq=False)
class Recall:
    """Says that the shadows of an earlier picture still hold, but for those that some changes can reach."""

    base: object  # the version of that picture
    view: View  # and its view
    changes: Values  # the uniforms of shaders/shapes/patching/darkening.glsl
    turn: int  # counts the frames in a row that have recalled


def can_keep_shadows(light: Illumination) -> bool:
    return light.lamp_count <= _MOST_LAMPS


def kept_shadows(device: Device, receivers: Receivers, sizes: list[tuple[int, int]]) -> list[GPUTexture]:
    """Returns targets of these sizes, which hold the last frame's shadows or none."""

    def build() -> list[GPUTexture]:
        targets = [device.new_texture("shadow grid", size, "RGBA32F") for size in sizes]
        for target in targets:
            device.clear(target, (0, 0, 0, FAR))
        return targets

    return device.cached(f"shadows kept on {receivers}", sizes, build)


def forget_shadows(device: Device) -> None:
    """Frees their memory for the samples of a picture at rest."""
    device.drop("shadows kept on shapes")
    device.drop("shadows kept on meshes")


def recall_shadows(device: Device, recall: Recall, level: GridLevel, values: Values) -> Values:
    """Looks up the shadows of one level of a grid. Returns the uniforms with which its pass traces only the rest."""
    recalled = device.spare((level.target.width, level.target.height))
    values = {**values, **recall.changes, "u_turn": recall.turn}
    device.draw("recall", [recalled], values, region=level.region, spans=level.spans)
    return {"t_shadows": recalled, "u_recalls": True}


def kept_values(kept: GPUTexture, stride: int, then: View, camera: Array) -> Values:
    """Returns the uniforms that find a point, relative to the `camera`, in a grid of shadows of an earlier view."""
    to_camera = then.to_camera @ translation(camera)
    x, y, _, w = then.projection @ to_camera
    width, height = then.size
    to_texels = [((x + w) * width - w) / (2 * stride), ((y + w) * height - w) / (2 * stride), -to_camera[2], w]
    origin, travel = then.rays()
    return {
        "t_kept": kept,
        "u_kept_stride": stride,
        "u_to_kept": to_texels,
        "u_kept_eye": (*(then.position - camera), 1) if then.is_perspective else (*then.camera[:3, 2], 0),
        "u_kept_zoom": stride * float(lengths(origin[:, 1] + travel[:, 1])),
    }
