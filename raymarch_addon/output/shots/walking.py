"""Goes through a shot, and hands out the depsgraph that a render would have of each frame."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import bpy
from bpy.types import Depsgraph, Scene

from ...core.problems import RaymarchError
from ...scene.sonar.anchors import settle
from ...scene.tracking.changes import Changes, publish
from ...scene.tracking.history import history
from ...scene.tracking.jobs import is_job_running
from ...scene.tracking.other_frames import restoring_playhead
from ..layer.engine import RaymarchEngine
from ..modes import ENGINE
from ..renders.main_thread import Steps

_SPARE_SLOT = "Raymarch & Sonar"


def walk_shot(scene: Scene, frames: range, visit: Callable[[Depsgraph], None]) -> Steps:
    """Calls `visit` for each frame and view layer. Closing it early puts the playhead back."""
    if not scene.camera and not any(marker.camera for marker in scene.timeline_markers):
        raise RaymarchError(f"{scene.name} has no camera")
    if is_job_running():
        raise RaymarchError(f"wait with {scene.name} until the render or bake that is running has ended")
    publish(Changes(reset=True))  # like a render, it trusts nothing that was kept from before it
    try:
        with restoring_playhead(scene), _sparing_last_render():
            settle(scene)
            for index, frame in enumerate(frames):
                scene.frame_set(frame)
                _visit_frame(scene, visit)
                yield (index + 1) / len(frames)
    finally:
        history.end_render()


def _visit_frame(scene: Scene, visit: Callable[[Depsgraph], None]) -> None:
    """Only a render makes such depsgraphs. So the scene renders with our engine, which hands them on."""
    errors: list[Exception] = []
    off = dict.fromkeys(("use_compositing", "use_sequencer", "use_single_layer", "use_freestyle"), False)
    with (
        _overriding(RaymarchEngine, visitor=partial(_visit_guarded, visit, errors)),
        _overriding(scene.render, **off, engine=ENGINE),
    ):
        bpy.ops.render.render(scene=scene.name)
    if errors:
        raise errors[0]


def _visit_guarded(visit: Callable[[Depsgraph], None], errors: list[Exception], depsgraph: Depsgraph) -> None:
    try:
        visit(depsgraph)
    except Exception as error:
        errors.append(error)


@contextmanager
def _sparing_last_render() -> Iterator[None]:
    """Renders into a slot of our own, since the user may not have saved the picture in the present one."""
    result = next((image for image in bpy.data.images if image.type == "RENDER_RESULT"), None)
    if not result:
        yield
        return
    slots = result.render_slots
    names = [slot.name for slot in slots]
    if _SPARE_SLOT not in names:
        slots.new(name=_SPARE_SLOT)
    with _overriding(slots, active_index=[*names, _SPARE_SLOT].index(_SPARE_SLOT)):
        yield


@contextmanager
def _overriding(settings: object, **values: object) -> Iterator[None]:
    before = {name: getattr(settings, name) for name in values}
    try:
        for name, value in values.items():
            setattr(settings, name, value)
        yield
    finally:
        for name, value in before.items():
            setattr(settings, name, value)
