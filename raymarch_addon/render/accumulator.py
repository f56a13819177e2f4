"""Averages the samples of a picture."""

from gpu.types import GPUTexture

from .device import Device


class Accumulator:
    def __init__(self, device: Device, name: str) -> None:
        self._device = device
        self._name = name
        self.total = device.blank
        self.count = 0

    def restart(self) -> None:
        self.count = 0

    def add(self, sample: GPUTexture) -> None:
        self.total = self._device.target(f"{self._name} total", (sample.width, sample.height), "RGBA32F")
        blend = "ADDITIVE_PREMULT" if self.count else "NONE"
        self._device.draw("copy", [self.total], {"t_source": sample, "u_weight": 1}, blend=blend)
        self.count += 1
