"""Collects runs of texels into one picture. A texel is addressed by its index, counted row by row."""

import numpy as np

from ...arrays import Array
from ...problems import LimitError

WIDTH = 1024
MOST_TEXELS = 2**23  # a float holds the middle of each texel exactly up to here


class AtlasFullError(LimitError):
    def __init__(self) -> None:
        super().__init__(f"the rings need a table of more than {MOST_TEXELS:,} texels")


def power_of_two(least: float) -> int:
    """Returns the smallest power of two that is at least this large."""
    return 1 << max(int(np.ceil(least)) - 1, 0).bit_length()


class Atlas:
    def __init__(self) -> None:
        self._runs: list[tuple[int, Array]] = []
        self._length = 0
        self._shared: dict[bytes, float] = {}

    def require(self, count: int) -> None:
        """Raises if this many further texels would not fit."""
        if self._length + count > MOST_TEXELS:
            raise AtlasFullError

    def add(self, texels: Array, alignment: int = 1) -> float:
        """Stores RGBA along the last axis, and returns the address of the first texel's middle."""
        run = texels.reshape(-1, 4)
        padding = -self._length % alignment
        self.require(padding + len(run))
        start = self._length + padding
        self._runs.append((start, run))
        self._length = start + len(run)
        return start + 0.5

    def add_shared(self, texels: Array) -> float:
        """Works like `add`, but stores equal runs only once."""
        key = texels.tobytes()
        if key not in self._shared:
            self._shared[key] = self.add(texels)
        return self._shared[key]

    def pixels(self) -> Array:
        """Returns rows of RGBA. Their number is a power of two, so that dividing by it is exact."""
        pixels = np.zeros((power_of_two(self._length / WIDTH) * WIDTH, 4), "f4")
        for start, run in self._runs:
            pixels[start : start + len(run)] = run
        return pixels.reshape(-1, WIDTH, 4)
