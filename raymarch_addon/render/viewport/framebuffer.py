"""Takes the depth that Blender drew, and puts the layer into its framebuffer."""

from dataclasses import dataclass
from typing import NamedTuple

import gpu
import numpy as np
from gpu.types import GPUTexture

from ... import compat
from ...core.arrays import Array
from ...core.view import View
from ..gpu.accumulator import Accumulator
from ..gpu.device import NOTHING, Color, Device, TextureVersion, Values, camera_values, shared_buffer
from ..layer import Layer
from ..world.mesh_depth import MeshDepth

_DEPTH_ERROR = 4 / 2**24  # a few steps of the depth buffer
_SPILL = 12  # pixels


class ViewTransform(NamedTuple):
    table: Array | None = None  # that of shaders/viewport/display.glsl; None for plain sRGB
    exposure: float = 0.0
    gamma: float = 1.0


@dataclass(frozen=True, eq=False)
class FramebufferCopy:
    """Holds the bound framebuffer's depth, and its overlays if there are any."""

    depth: TextureVersion
    overlays: TextureVersion | None


class Outline(NamedTuple):
    cover: GPUTexture
    color: Color


def depth_error(view: View) -> tuple[float, float]:
    """Returns the error of Blender's depth buffer, in the form of `MeshDepth.error`."""
    near, far = view.clip
    return (0, _DEPTH_ERROR / near) if view.is_perspective else (_DEPTH_ERROR * (far - near), 0)


class _BufferCopy:
    """Copies one of Blender's buffers. Two arrays take turns, since new memory of this size is slow to touch."""

    def __init__(self, device: Device, name: str) -> None:
        self._device = device
        self._name = f"window {name} copy"
        self._last = self._spare = np.zeros((0, 0), "f4")
        self._revision = 0

    def spare(self, size: tuple[int, int]) -> Array:
        """Returns the array for the next read."""
        if self._spare.shape != size[::-1]:
            self._spare = np.empty(size[::-1], "f4")
        return self._spare

    def upload(self, has_changed: bool) -> TextureVersion:
        """Uploads what was read.

        The same pixels keep their version, so that a redraw for any other reason redoes nothing.
        """
        self._device.counts.update({"read-backs": 1, "bytes read back": self._spare.nbytes})
        if has_changed or not _are_equal(self._spare, self._last):
            self._last, self._spare = self._spare, self._last
            self._revision += 1
        return self.current()

    def current(self) -> TextureVersion:
        return self._device.cached(self._name, self._revision, lambda: TextureVersion(self._device.upload(self._last)))


def _are_equal(first: Array, second: Array) -> bool:
    """Compares their bits a few rows at a time, and stops at the first difference."""
    bands = (np.s_[row : row + 32] for row in range(0, len(first), 32))
    return first.shape == second.shape and all(np.array_equal(first[b].view("u4"), second[b].view("u4")) for b in bands)


class WindowFramebuffer:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._depth, self._overlays = _BufferCopy(device, "depth"), _BufferCopy(device, "overlays")

    def capture(self, size: tuple[int, int], *, with_overlays: bool, has_changed: bool = False) -> FramebufferCopy:
        """Copies the bound framebuffer.

        Python can reach these buffers only by way of the CPU. `has_changed` saves comparing them with the last.
        """
        framebuffer = gpu.state.active_framebuffer_get()
        framebuffer.read_depth(0, 0, *size, data=shared_buffer(self._depth.spare(size)))
        if with_overlays:
            # Textures take only floats. So each pixel's four bytes go up as the bits of one, with no conversion.
            framebuffer.read_color(
                0, 0, *size, 4, 0, "UBYTE", data=shared_buffer(self._overlays.spare(size).view("u1"))
            )
        self._device.counts["depth reads"] += 1
        depth = self._depth.upload(has_changed)
        return FramebufferCopy(depth, self._overlays.upload(has_changed) if with_overlays else None)

    def last_capture(self, *, with_overlays: bool) -> FramebufferCopy:
        """Returns the last capture, for a redraw that is known to have left the buffers as they were."""
        return FramebufferCopy(self._depth.current(), self._overlays.current() if with_overlays else None)

    def _values(self, capture: FramebufferCopy, view: View) -> Values:
        overlays = capture.overlays
        return {
            "t_window_depth": capture.depth.texture,
            "t_overlays": overlays.texture if overlays else self._device.blank,
            "u_unproject": (*view.projection[2, 2:], view.is_perspective),
            "u_has_overlays": overlays is not None,
            "u_grid_writes_depth": compat.GRID_WRITES_DEPTH,
            "u_camera_height": view.position[2],
            **camera_values(view),
        }

    def surface_depth(self, capture: FramebufferCopy, view: View) -> MeshDepth:
        def repair() -> MeshDepth:
            target = self._device.target("window depth", view.size, "R32F")
            self._device.draw("repair", [target], self._values(capture, view))
            return MeshDepth(target, depth_error(view))

        return self._device.cached("window depth", (capture.depth, capture.overlays, view.key), repair)

    def node_at(self, layer: Layer, capture: FramebufferCopy | None, view: View, pixel: tuple[int, int]) -> int | None:
        """Returns the program's node that shows at a pixel, unless a wire in front of it is the likelier aim."""
        if not layer.surface:
            return None
        target = self._device.target("pick", (1, 1), "RGBA32F")
        values = {**self._overlay_values(layer, capture, view), "u_pixel": pixel}
        self._device.draw("pick", [target], values)
        node = int(self._device.read(target)[0, 0, 0])
        return node if node >= 0 else None

    def _overlay_values(self, layer: Layer, capture: FramebufferCopy | None, view: View) -> Values:
        buffers = self._values(capture or FramebufferCopy(TextureVersion(self._device.blank), None), view)
        return {**layer.visibility.values(self._device), **buffers}

    def outline(self, layer: Layer, color: Color, width: float) -> Outline | None:
        surface = layer.surface
        if not surface:
            return None

        def draw() -> TextureVersion:
            target = self._device.target("outline", surface.rays.view.size, "R8")
            values = {"t_surface": surface.texture, "u_width": width}
            self._device.draw("outline", [target], values, region=surface.rays.region, clear=True)
            return TextureVersion(target)

        return Outline(self._device.cached("outline", (surface, width), draw).texture, color)

    def present(
        self,
        layer: Layer,
        samples: Accumulator,
        capture: FramebufferCopy | None,
        view: View,
        transform: ViewTransform,
        outline: Outline | None = None,
    ) -> None:
        """Draws the mean of the samples over the bound framebuffer, or the layer while there are none."""
        device = self._device
        total = (samples.total, max(samples.count, 1)) if samples.count or samples.rows else (layer.color, 1)
        values = {
            **self._overlay_values(layer, capture, view),
            **self.display_values(total, transform),
            "u_lower_rows": (samples.rows, 1 / (samples.count + 1)),
            "t_outline": outline.cover if outline else device.blank,
            "u_outline_color": outline.color if outline else NOTHING,
        }
        # Coarse shapes, the other samples and the outline all reach a little beyond the layer's region.
        device.draw_bound("present", values, "ALPHA_PREMULT", view.size, layer.region.grown(_SPILL))

    def display_values(self, total: tuple[GPUTexture, int], transform: ViewTransform) -> Values:
        device, table = self._device, transform.table
        # The cache holds the array too, so that no other can take its id.
        texture = (
            device.blank
            if table is None
            else device.cached("view table", id(table), lambda: (table, device.upload(table)))[1]
        )
        view = 2**transform.exposure, 1 / max(transform.gamma, 1e-3), table is not None
        return {"t_layer": total[0], "u_weight": 1 / total[1], "t_view_table": texture, "u_view": view}
