"""Finds the frames of a shot that would fail to render, without rendering any."""

from collections import defaultdict
from collections.abc import Generator
from itertools import groupby

from bpy.types import Depsgraph, Scene

from ...core.problems import FatalProblemsError, RaymarchError
from ...scene.access import present
from ..layer.frames import LayerFrame
from ..modes import ENGINE
from ..renders.moment import Moment
from ..renders.shutter import ShutterReader, step_shutter
from ..stages import stages_for
from .walking import walk_shot


def check_shot(scene: Scene) -> Generator[float, None, list[str]]:
    """Returns a line for each cause of failure, with its frames."""
    engine, stages = scene.render.engine, stages_for(scene)
    frames = range(scene.frame_start, scene.frame_end + 1, scene.frame_step)
    failing: dict[str, set[int]] = defaultdict(set)  # by cause

    def check(depsgraph: Depsgraph) -> None:
        now, camera = Moment.of_render(depsgraph, engine), present(scene.camera)
        try:
            readers: list[ShutterReader | None] = [stage.read(now, camera) for stage in stages]
            step_shutter(now, [*readers, LayerFrame(now, camera, ()) if engine == ENGINE else None])
        except RaymarchError as error:
            for cause in error.problems if isinstance(error, FatalProblemsError) else [error]:
                failing[str(cause)].add(scene.frame_current)

    yield from walk_shot(scene, frames, check)
    return [f"{_listed(own, frames)}: {cause}" for cause, own in failing.items()]


def _listed(chosen: set[int], frames: range) -> str:
    runs = [list(run) for is_chosen, run in groupby(frames, chosen.__contains__) if is_chosen]
    words = [f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return f"Frame{'s' * (len(chosen) > 1)} {', '.join(words)}"
