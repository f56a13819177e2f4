"""Runs the checks, and writes what a bug report needs."""

import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from ...core.frame import Frame
from ...core.view import View
from ...render.gpu.context import main_shaders
from ...render.gpu.device import isolated_gpu_state
from ...render.gpu.glsl import passes
from ...render.gpu.variants import variants_of
from ...render.renderer import Renderer
from ..status import system_lines
from .pictures import CHECKS, Comparison
from .scenes import floor, shape, shapes, view_from_above

_TOLERANCE = 0.03
_MOST_WRONG = 0.01  # of the values: a pixel on an edge may fall either way


class WrongPictureError(Exception):
    """The GPU drew a check's picture wrongly."""


class GpuReport:
    """Collects the result of every check. As a string, it is the text for a bug report."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.failures = 0

    def __str__(self) -> str:
        verdict = f"{self.failures} checks failed" if self.failures else "All checks passed"
        return "\n".join(["Raymarch & Sonar: Check This GPU", *self.lines, verdict])

    def run(self) -> Iterator[float]:
        """Runs the checks, and yields the share that is done."""
        checks: dict[str, Callable[[Renderer], str]] = {
            **{f"Compiling {name}": partial(_compile, name) for name in passes()},
            **{name: partial(_compare, check) for name, check in CHECKS.items()},
            "A frame of 200 lit boxes at 1280 x 720": _time_a_frame,
        }
        main_shaders()
        self.lines += system_lines()
        for index, (name, check) in enumerate(checks.items()):
            yield index / len(checks)
            renderer = Renderer(main_shaders())
            try:
                with isolated_gpu_state():
                    self.lines.append(f"{name}: {check(renderer)}")
            except Exception as error:  # a report of every failure is worth more than the first one's traceback
                self.failures += 1
                self.lines.append(f"{name}: FAILED, {error}")
            finally:
                renderer.device.release()


def _compile(name: str, renderer: Renderer) -> str:
    """Compiles a pass with the fewest and the most features. Between them, those variants hold all of its code."""
    started, variants = time.perf_counter(), variants_of(name)
    for features in (variants[0], variants[-1]):
        renderer.device.shaders.variant(name, features)
    return f"{time.perf_counter() - started:.2f} s"


def _compare(check: Callable[[Renderer], Comparison], renderer: Renderer) -> str:
    drawn, expected = check(renderer)
    wrong = np.mean(~(np.abs(drawn - expected) <= _TOLERANCE))
    if wrong > _MOST_WRONG:
        raise WrongPictureError(f"{wrong:.1%} of the picture is wrong")
    return f"right ({wrong:.2%} differs)"


def _time_a_frame(renderer: Renderer) -> str:
    above, meshes, rng = view_from_above(), floor(), np.random.default_rng(0)
    view = View((1280, 720), above.camera, np.diag([720 / 1280, 1, 1, 1]) @ above.projection)
    times = []
    for _ in range(3):  # the first also compiles
        centres = rng.uniform((-4, -2.5, 0.2), (4, 2.5, 1), (200, 3))
        frame = Frame(shapes=shapes(*(shape("BOX", centre, 0.2, blend=0.1, rounding=0.04) for centre in centres)))
        started = time.perf_counter()
        renderer.device.finish(renderer.draw(frame, view, lambda: meshes).color)
        times.append(time.perf_counter() - started)
    return f"{1000 * min(times):.1f} ms, {renderer.device.gpu_bytes / 1e6:.0f} MB"
