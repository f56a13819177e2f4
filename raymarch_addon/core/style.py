"""Defines the scene-wide choices of how shapes are drawn."""

from enum import IntEnum
from typing import NamedTuple

MAX_BOUNCES = 4
MAX_STEPS = 16_384
MAX_VOLUME_STEPS = 1024
SHADOW_STEPS = 96
_UNPRUNED_DRAFT_ENTRIES = 48  # so few trace in less time than the passes that prune them take to compile


class Shading(IntEnum):
    AUTO = 0
    STUDIO = 1
    SCENE = 2
    FLAT = 3
    NORMALS = 4
    DISTANCE = 5
    STEPS = 6

    @property
    def is_lit(self) -> bool:
        return self < Shading.FLAT

    @property
    def is_diagnostic(self) -> bool:
        return self > Shading.FLAT


class Tracing(NamedTuple):
    max_steps: int = 256
    tolerance: float = 0.25  # of a pixel's footprint
    max_distance: float = 1e5
    prune: bool = True  # off only to check and time the fast path against the plain one
    skipped_levels: int = 0  # the finest of the tree of cells, which a coarse picture has too few rays to repay
    beams: bool = True  # off only to spare their shader
    patches: bool = False  # redoes only the cells and tiles that a local change can reach, to within what shows


class Style(NamedTuple):
    shading: Shading = Shading.STUDIO
    shadows: bool = True
    ambient_occlusion: bool = True
    bounces: int = 2
    volume_steps: int = 24
    tracing: Tracing = Tracing()
    holds_out: bool = False  # solid shapes only catch sonar and hide what is behind them

    def drafted(self, entries: int) -> "Style":
        """Returns the style that needs the fewest shaders for a lit picture of a program this long."""
        tracing = self.tracing._replace(beams=False, prune=entries > _UNPRUNED_DRAFT_ENTRIES)
        return self._replace(shadows=False, ambient_occlusion=False, bounces=0, tracing=tracing)

    def held_out(self) -> "Style":
        return self._replace(shading=Shading.FLAT, bounces=0, holds_out=True)

    @property
    def occludes(self) -> bool:
        return self.shading.is_lit and (self.shadows or self.ambient_occlusion)
