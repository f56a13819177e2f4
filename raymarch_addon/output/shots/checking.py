"""Finds the frames of a shot that would fail to render, without rendering any."""

from collections import defaultdict
from collections.abc import Generator
from itertools import groupby
from typing import NamedTuple

from bpy.types import Depsgraph, Scene

from ...core.problems import FatalProblemsError, RaymarchError
from ...scene.access import present
from ..layer import compositor
from ..layer.frames import LayerFrame
from ..modes import ENGINE
from ..renders.moment import Moment
from ..renders.shutter import ShutterReader, step_shutter
from ..stages import LACKS_EFFECT, reaches_renders, stages_for
from .walking import walk_shot


class Findings(NamedTuple):
    """Holds a line for each cause, with its frames."""

    failures: list[str]
    warnings: list[str]


def check_shot(scene: Scene) -> Generator[float, None, Findings]:
    # The walk changes the engine and turns the compositor off, so these are asked first.
    engine, stages, is_included = scene.render.engine, stages_for(scene), reaches_renders(scene)
    has_layer, is_baked = engine == ENGINE or bool(compositor.live_nodes(scene)), compositor.is_baked(scene)
    frames = range(scene.frame_start, scene.frame_end + 1, scene.frame_step)
    failing: dict[str, set[int]] = defaultdict(set)  # by cause
    warned: dict[str, set[int]] = defaultdict(set)

    def check(depsgraph: Depsgraph) -> None:
        now, camera = Moment.of_render(depsgraph, engine), present(scene.camera)
        try:
            readers: list[ShutterReader | None] = [stage.read(now, camera) for stage in stages]
            step_shutter(now, [*readers, LayerFrame(now, camera, ()) if has_layer else None])
            for problem in () if is_baked else now.frame.problems:
                warned[str(problem)].add(scene.frame_current)
            if not is_included and not now.frame.is_blank:
                warned[f"{scene.name}: {LACKS_EFFECT}"].add(scene.frame_current)
        except RaymarchError as error:
            for cause in error.problems if isinstance(error, FatalProblemsError) else [error]:
                failing[str(cause)].add(scene.frame_current)

    yield from walk_shot(scene, frames, check)
    return Findings(
        *([f"{_listed(own, frames)}: {cause}" for cause, own in found.items()] for found in (failing, warned))
    )


def _listed(chosen: set[int], frames: range) -> str:
    runs = [list(run) for is_chosen, run in groupby(frames, chosen.__contains__) if is_chosen]
    words = [f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return f"Frame{'s' * (len(chosen) > 1)} {', '.join(words)}"
