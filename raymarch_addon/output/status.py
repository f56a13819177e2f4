"""Holds what the viewport and renders have to tell the panels."""

import platform
import traceback
from collections import Counter
from dataclasses import dataclass, field

import bpy
import gpu

from ..core.problems import Problem, RaymarchError
from ..lifetime import release_with_file


def system_lines() -> list[str]:
    """Names Blender, the system and the card, for a bug report."""
    card = gpu.platform.backend_type_get(), gpu.platform.renderer_get(), gpu.platform.version_get()
    return [f"Blender {bpy.app.version_string} on {platform.platform()}", *card]


@dataclass
class Statistics:
    """Describes the last changed frame of one view."""

    seconds: dict[str, float] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    resolution: float = 1.0
    gpu_bytes: int = 0


@dataclass
class Status:
    failure: str = ""  # while there is one, the viewport draws nothing
    details: str = ""
    render_failure: str = ""  # of the last render
    wave_failure: str = ""  # why the wave nodes cannot follow the emitters
    shot_findings: dict[int, list[str]] = field(default_factory=dict)  # what Check Shot found, by scene
    wave_notices: list[str] = field(default_factory=list)  # what they hold only in part
    problems: dict[int, tuple[Problem, ...]] = field(default_factory=dict)  # by scene
    statistics: dict[int, Statistics] = field(default_factory=dict)  # by area
    is_watched: bool = False  # the Statistics panel has been opened in this file

    def fail(self, error: Exception) -> None:
        self.failure = str(error) if isinstance(error, RaymarchError) else f"an internal error: {error!r}"
        self.details = "\n".join([*system_lines(), *traceback.format_exception(error)])
        print(f"Raymarch & Sonar stopped drawing.\n{self.details}")

    def clear(self) -> None:
        self.failure = self.details = self.render_failure = self.wave_failure = ""
        self.is_watched = False
        self.wave_notices = []
        self.problems.clear()
        self.shot_findings.clear()
        self.statistics.clear()


status = Status()
release_with_file(status.clear)
