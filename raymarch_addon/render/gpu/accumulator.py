"""Averages the samples of a picture."""

from gpu.types import GPUTexture

from ...core.rect import Rect
from .device import Blending, Device, TextureFormat


class Accumulator:
    """Sums the samples of a picture. `total` is the sum of `count` samples, and of one more in its lowest `rows`."""

    def __init__(self, device: Device, name: str, layout: TextureFormat = "RGBA32F") -> None:
        self._device = device
        self._name = name
        self.layout = layout
        self.restart()

    def restart(self) -> None:
        self.total = self._device.blank
        self.count = self.rows = 0

    def start_from(self, placeholder: GPUTexture) -> None:
        """Shows this picture until the first sample replaces it."""
        self.total = self._device.target(f"{self._name} total", (placeholder.width, placeholder.height), self.layout)
        self._device.blend(placeholder, self.total, "NONE")

    def add(self, sample: GPUTexture) -> None:
        if self.count:
            self._device.blend(sample, self.total, "ADDITIVE_PREMULT")
        else:
            self.start_from(sample)
        self.count += 1

    def add_rows(self, sample: GPUTexture, bottom: int, end: int) -> None:
        """Adds the rows from `rows` up to `end`, out of a strip whose lowest row is `bottom`."""
        region = Rect(0, self.rows, self.total.width, end - self.rows)
        mode: Blending = "ADDITIVE_PREMULT" if self.count else "NONE"
        self._device.blend(sample, self.total, mode, region=region, corner=(0, bottom))
        self.count, self.rows = (self.count + 1, 0) if end == self.total.height else (self.count, end)
