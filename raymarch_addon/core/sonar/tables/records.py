"""Lays named fields out in texels. A field that is the same in all records takes no room, and becomes a constant."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from .atlas import power_of_two

Fields = dict[str, Array]  # each holds a number or a vector for every record
Constant = float | list[float]

RGB, ALPHA = -1, 3


class Place(NamedTuple):
    texel: int
    channel: int  # RGB for a vector


@dataclass(frozen=True)
class RecordLayout:
    places: dict[str, Place]
    constants: dict[str, Constant]

    @classmethod
    def of(cls, fields: Fields, stored: Collection[str] = ()) -> "RecordLayout":
        """Fields in `stored` go into texels even if they are the same in all records."""
        varying = [name for name, values in fields.items() if name in stored or (values != values[0]).any()]
        vectors = [name for name in varying if fields[name].ndim > 1]
        numbers = [name for name in varying if name not in vectors]
        # The alpha beside a vector is filled first, since reading it takes no further node.
        free = [Place(texel, ALPHA) for texel in range(len(vectors))]
        free += [Place(len(vectors) + index // 4, (index + ALPHA) % 4) for index in range(len(numbers))]
        places = {name: Place(texel, RGB) for texel, name in enumerate(vectors)}
        places |= dict(zip(numbers, free, strict=False))
        constants = {name: values[0].astype(float).tolist() for name, values in fields.items() if name not in places}
        return cls(places, constants)

    @property
    def stride(self) -> int:
        """A record takes this many texels. As a power of two, it never straddles two rows."""
        return power_of_two(max((place.texel + 1 for place in self.places.values()), default=1))

    @property
    def structure(self) -> object:
        """Holds all that decides the nodes which read a record, as against their values."""
        return self.places, list(self.constants)

    def texels(self, fields: Fields) -> Array:
        """Returns each record's texels."""
        texels = np.zeros((len(next(iter(fields.values()))), self.stride, 4), "f4")
        for name, (texel, channel) in self.places.items():
            texels[:, texel, slice(3) if channel == RGB else channel] = fields[name]
        return texels


def joined(parts: list[Fields]) -> Fields:
    """Returns the records of all the parts, which must have the same fields."""
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
