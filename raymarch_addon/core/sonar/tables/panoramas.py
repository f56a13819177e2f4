"""Lays out panoramas of the distances to blockers side by side, in a picture as wide as the atlas."""

from hashlib import sha1

import numpy as np

from ...arrays import Array
from .atlas import WIDTH, power_of_two

_MOST_TEXELS = 2**22


def panorama_width(count: int) -> int:
    """Returns the greatest width at which this many panoramas fit. Each is half as high as it is wide."""
    width = WIDTH
    while count * width * width // 2 > _MOST_TEXELS:
        width //= 2
    return width


class PanoramaSheet:
    """Stores equal panoramas once, and makes all of them coarser as their number grows."""

    def __init__(self) -> None:
        self._panoramas: list[Array] = []
        self._numbers: dict[bytes, int] = {}
        self.width = WIDTH

    def __len__(self) -> int:
        return len(self._panoramas)

    def add(self, panorama: Array) -> int:
        """Takes rows of two distances, to blockers and to thin things, and returns the panorama's number."""
        key = sha1(np.ascontiguousarray(panorama).data, usedforsecurity=False).digest()
        if key not in self._numbers:
            self._numbers[key] = len(self._panoramas)
            self._panoramas.append(panorama)
            self.width = min(self.width, panorama.shape[1], panorama_width(len(self._panoramas)))
            self._panoramas = [self._fitted(own) for own in self._panoramas]
        return self._numbers[key]

    def _fitted(self, panorama: Array) -> Array:
        step = panorama.shape[1] // self.width
        return panorama if step == 1 else panorama[step // 2 :: step, step // 2 :: step].copy()

    def centres(self, numbers: Array) -> Array:
        """Returns the middle of each numbered panorama, in texels."""
        row, column = np.divmod(numbers, WIDTH // self.width)
        return np.column_stack([(column + 0.5) * self.width, (row + 0.5) * self.width / 2, 0 * row])

    def pixels(self) -> Array:
        """Returns rows of RGBA. Alpha holds the distance to blockers, and red that to thin things."""
        per_row, height = WIDTH // self.width, self.width // 2
        pixels = np.zeros((power_of_two(-(-len(self) // per_row) * height), WIDTH, 4), "f4")
        for number, panorama in enumerate(self._panoramas):
            row, column = divmod(number, per_row)
            area = pixels[row * height :, column * self.width :][:height, : self.width]
            area[..., 3], area[..., 0] = panorama[..., 0], panorama[..., 1]
        return pixels

    def placed(self, fields: dict[str, Array]) -> dict[str, Array]:
        """Returns the fields with each panorama's number replaced by its place and width."""
        if "panorama" not in fields:
            return fields
        numbers = fields["panorama"]
        return fields | {"panorama": self.centres(numbers), "panorama_width": np.full(len(numbers), float(self.width))}
