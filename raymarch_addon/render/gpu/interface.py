"""Decides how a pass gets its textures and values. Blender's compiler and the portability checks all build on this."""

from array import array
from collections.abc import Mapping
from typing import cast

import numpy as np

from ...core.arrays import Array
from ...core.problems import RaymarchError
from .constants import ENUMS, MACROS
from .glsl import StageSource

# Values share one uniform buffer of vec4s, which has the same layout on every back end.
_UNPACKED = {
    "float": "{0}.x",
    "int": "int({0}.x)",
    "bool": "({0}.x != 0.0)",
    "vec2": "{0}.xy",
    "ivec2": "ivec2({0}.xy)",
    "vec3": "{0}.xyz",
    "vec4": "{0}",
    "mat3": "mat3({0}.xyz, {1}.xyz, {2}.xyz)",
    "mat4": "mat4({0}, {1}, {2}, {3})",
}
# NVIDIA's compiler spends a third of its time on trying to unroll loops, and gains nothing. Others ignore this line.
_NO_UNROLLING = "#pragma optionNV(unroll none)"


class ShaderInterface:
    def __init__(self, stages: list[StageSource], statements: str = "") -> None:
        for stage in stages:
            _check_branches(stage)
        uniforms = dict.fromkeys(uniform for stage in stages for uniform in stage.declared("uniform"))
        self.textures = [uniform.name for uniform in uniforms if uniform.type == "sampler2D"]
        self.images = [uniform for uniform in uniforms if uniform.type == "image2D"]
        # Where each value starts in the uniform buffer, in floats.
        self._scalars: list[tuple[str, int]] = []
        self._vectors: list[tuple[str, int]] = []
        self._matrices: list[tuple[str, int]] = []
        self.rows = 0
        self._macros = {**MACROS, "STATEMENTS": statements}
        for value in (uniform for uniform in uniforms if uniform.type in _UNPACKED):
            kind = self._matrices if "mat" in value.type else self._vectors if "vec" in value.type else self._scalars
            kind.append((value.name, 4 * self.rows))
            rows = (f"rs_values.row{self.rows + column}" for column in range(4))
            self._macros[value.name] = _UNPACKED[value.type].format(*rows)
            self.rows += int(value.type[-1]) if value.type.startswith("mat") else 1

    @property
    def struct(self) -> str:
        """Returns the type of the uniform buffer `rs_values`."""
        return f"struct RsValues {{ {' '.join(f'vec4 row{row};' for row in range(self.rows))} }};"

    def packed(self, values: Mapping[str, object]) -> bytes:
        """Returns the contents of that buffer. This runs for every draw, and a list is much quicker than numpy here."""
        floats = [0.0] * (4 * self.rows)
        scalars, arrays = cast("Mapping[str, float]", values), cast("Mapping[str, Array]", values)
        for name, first in self._scalars:
            floats[first] = scalars[name]
        for name, first in self._vectors:
            vector = arrays[name]
            floats[first : first + len(vector)] = vector if type(vector) is tuple else np.asarray(vector).tolist()
        for name, first in self._matrices:
            for index, column in enumerate(np.asarray(arrays[name]).T.tolist()):
                floats[first + 4 * index : first + 4 * index + len(column)] = column
        return array("f", floats).tobytes()

    def text_of(self, stage: StageSource) -> str:
        """Returns its code behind the macros, and without any declaration."""
        macros = (f"#define {name} {text}" for name, text in self._macros.items())
        return "\n".join([_NO_UNROLLING, *macros, *stage.lines, ""])


def _check_branches(stage: StageSource) -> None:
    """Raises unless the stage tests for every member of each enum that it names in `#pragma exhaustive`."""
    for prefix in stage.exhaustive:
        for name in ENUMS[prefix].__members__:
            if f"{prefix}_{name}" not in stage.compared:
                raise RaymarchError(f"shaders/{stage.files[0]} has no branch for {prefix}_{name}")
