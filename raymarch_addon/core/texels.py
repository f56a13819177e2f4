"""Declares the rows of a table once, for numpy to write and for GLSL to read."""

import numpy as np

from .arrays import Array

TABLE_SHIFT = 11
TABLE_WIDTH = 1 << TABLE_SHIFT  # long tables are wrapped into rows of this many texels

_WIDTHS = {"float": 1, "int": 1, "bool": 1, "vec2": 2, "vec3": 3, "vec4": 4}
_CASTS = {"int": "int({})", "bool": "({} != 0.0)"}


class Layout:
    """Describes one row of a table.

    Each texel is given as GLSL declarations, such as "vec3 centre, float radius". Every value is stored as a float.
    In numpy a field is `table["radius"]`. In GLSL it is `<name>_radius(row)`, which calls `<name>_texel(row, slot)`.
    Compilers merge the fetches of fields that share a texel, so keep together what is read together.
    """

    def __init__(self, name: str, *texels: str) -> None:
        self.macros = {f"{name.upper()}_TEXELS": str(len(texels))}
        names, formats, offsets = [], [], []
        for slot, texel in enumerate(texels):
            channel = 0
            for kind, field in map(str.split, texel.split(",")):
                width = _WIDTHS[kind]
                assert channel + width <= 4, f"{field} does not fit in its texel"
                fetch = f"{name}_texel(row, {slot}).{'xyzw'[channel : channel + width]}"
                self.macros[f"{name}_{field}(row)"] = _CASTS.get(kind, "{}").format(fetch)
                names.append(field)
                formats.append(f"{width}f4" if width > 1 else "f4")
                offsets.append(16 * slot + 4 * channel)
                channel += width
        self.dtype = np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": 16 * len(texels)})

    def zeros(self, count: int) -> Array:
        return np.zeros(count, self.dtype)


def packed(scalars: list[str]) -> list[str]:
    """Groups declarations of single values into texels, for a `Layout`."""
    return [", ".join(scalars[first : first + 4]) for first in range(0, len(scalars), 4)]


def copy_table(table: Array) -> Array:
    """Copies it as bytes. Numpy would go field by field, and leave the padding undefined."""
    return table.view("u1").copy().view(table.dtype)
