"""Owns one render, from its start to the moment when the file is again what it was."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial

import bpy
from bpy.types import Depsgraph, Object, Scene

from ...core.problems import RaymarchError
from ...scene.access import present, scene_of, view_layer_of
from ...scene.tracking import changes
from ...scene.tracking.jobs import is_job_running, is_render_job_running
from ...scene.tracking.other_frames import evaluate_edits
from ..status import status
from . import deadlock, edits, main_thread, overrides, write_ban
from .failures import add_failure_card, report_failure
from .main_thread import CancelledError, Steps
from .progress import Escapes, escapes, with_progress
from .shutter import evaluate_handlers_edits, step_shutter
from .stage import Stage

_POLL = 0.002  # seconds
_LINGERING = 3.0  # seconds without any job; Blender starts on a material's icon up to 2 seconds late


class RenderSession:
    """Reads each frame once, steps its shutter once, and hands both to the stages.

    Its public methods are called on the render's thread. They hand their work to the main one.
    """

    def __init__(self, scene: Scene) -> None:
        self.frame: int | None = None  # None between frames
        self._scene = scene.session_uid
        self._stages: list[Stage] = []
        self._error: Exception | None = None  # of its preparation
        self._camera: int | None = None  # if it is not the scene's
        self._escapes: Escapes = frozenset()
        self._view_layers: set[tuple[int, str]] = set()  # done in this frame, each with its scene
        self._strip_renders: Counter[int] = Counter()  # in this frame, by scene
        self._is_frame_dropped = False

    def begin(self, scene: Scene, stages_for: Callable[[Scene], list[Stage]]) -> None:
        running[:] = [session for session in running if session.frame is not None]  # some end without any handler
        edit = running[-1] if running else None
        running.append(self)
        try:
            main_thread.call(partial(self._prepare, scene, stages_for, edit))
        except Exception as error:
            self._error = error

    def begin_frame(self, frame: int) -> None:
        self.frame, self._is_frame_dropped = frame, False
        self._view_layers.clear()
        self._strip_renders.clear()

    @property
    def awaits_depsgraph(self) -> bool:
        return self.frame is not None and bool(self._stages or self._error)

    def serve(self, depsgraph: Depsgraph) -> None:
        """Does all that a view layer needs, before its engine reads the depsgraph."""
        scene = scene_of(depsgraph)
        view_layer = scene.session_uid, view_layer_of(depsgraph).name
        # Later calls come from the engine's motion blur. EEVEE then holds a lock that the main thread may wait for.
        if not self.awaits_depsgraph or view_layer in self._view_layers:
            return
        self._view_layers.add(view_layer)
        try:
            if self._error:
                raise self._error
            if scene.session_uid == self._scene:
                main_thread.run(with_progress(self._steps(depsgraph), "Raymarch & Sonar", self._escapes))
            else:
                main_thread.call(self._leave_out)
        except Exception as error:
            self._fail(scene, error)

    def frame_saved(self, scene: Scene) -> None:
        if self._is_frame_dropped:
            cause = f"frame {scene.frame_current} lacks the effect, since the render seemed to be stopping"
            report_failure(RaymarchError(f"{scene.name}: {cause}"), scene.name)
            return
        try:
            for stage in self._stages:
                stage.frame_saved()
        except RaymarchError as error:
            report_failure(error, scene.name)

    def end(self) -> None:
        """A job's thread must not wait here, since the main thread may be waiting for it. A timer restores the file."""
        running.remove(self)
        if not running and deadlock.is_main_thread():
            restore()

    def _prepare(self, scene: Scene, stages_for: Callable[[Scene], list[Stage]], edit: "RenderSession | None") -> None:
        _give_back()
        if not edit:
            status.render_failure = ""
            changes.publish(changes.Changes(reset=True))  # no render trusts what was kept from before it
        self._stages = stages_for(scene)
        if not self._stages:
            return
        _unclosed.extend(self._stages)
        _restore_later()
        if bpy.app.background:
            _announce_gpu()
        deadlock.listen_for_commands()
        write_ban.let_draws_finish()
        self._escapes = escapes()
        camera = edit._strip_camera(scene) if edit else overrides.viewport_camera()
        self._camera = camera.session_uid if camera else None

        from ...scene.sonar.anchors import settle

        for stage in self._stages:
            stage.prepare(scene)
        if not edit:
            evaluate_edits(scene)
        settle(scene)

    def _strip_camera(self, shown: Scene) -> Object | None:
        earlier = self._strip_renders[shown.session_uid]
        self._strip_renders[shown.session_uid] += 1
        edit = present(changes.find(bpy.data.scenes, self._scene))
        return overrides.strip_camera(edit, present(self.frame), shown, earlier)

    def _steps(self, depsgraph: Depsgraph) -> Steps:
        from .moment import Moment

        evaluate_handlers_edits(depsgraph)
        for stage in self._stages:
            yield from stage.update_geometry(depsgraph)
        scene = scene_of(depsgraph)
        camera = present(changes.find(bpy.data.objects, self._camera) or scene.camera)
        now = Moment.of_render(depsgraph, scene.render.engine)
        step_shutter(now, [stage.read(now, camera) for stage in self._stages])
        edits.remove(edits.Purpose.RETIRED)
        edits.retire(edits.Purpose.FAILURE)
        for index, stage in enumerate(self._stages):
            yield from main_thread.part_of(stage.write(now), index, len(self._stages))
        if not bpy.app.background:
            edits.pack_added_images()

    def _leave_out(self) -> None:
        for stage in self._stages:
            stage.leave_out()

    def _fail(self, scene: Scene, error: Exception) -> None:
        def show_failure() -> None:
            edits.retire(edits.Purpose.FAILURE)
            for stage in self._stages:
                stage.show_failure(scene)
            add_failure_card(scene)

        self._is_frame_dropped = isinstance(error, CancelledError)
        if not self._is_frame_dropped:
            report_failure(error, scene.name)
        with suppress(CancelledError):
            main_thread.call(show_failure)


running: list[RenderSession] = []  # a Scene strip's render runs inside that of its edit
_unclosed: list[Stage] = []


def restore() -> None:
    """Undoes all that any render has done to the file. It is safe to call at any time while no job runs."""
    running.clear()
    _give_back()
    if bpy.app.background:
        edits.remove(edits.Purpose.LINGERING)
    elif edits.added(edits.Purpose.LINGERING):
        _restore_later()


def _give_back() -> None:
    write_ban.switch_threads_as_usual()
    edits.undo_all()
    if _unclosed:
        from ...scene.tracking.history import history

        history.end_render()
    while _unclosed:
        _unclosed.pop().close()


def _restore_later() -> None:
    if not bpy.app.background:
        _timer.busy_at = time.monotonic()
        if not bpy.app.timers.is_registered(_timer):
            bpy.app.timers.register(_timer)


class _RestoreTimer:
    """Restores the file once no job runs, and a little later frees what had to linger."""

    busy_at = 0.0

    def __call__(self) -> float | None:
        if is_job_running() or bpy.app.is_job_running("RENDER_PREVIEW"):
            self.busy_at = time.monotonic()
        if _unclosed and not is_job_running():
            restore()
        if _unclosed or time.monotonic() < self.busy_at + _LINGERING:
            return _POLL
        edits.remove(edits.Purpose.LINGERING)
        return None


_timer = _RestoreTimer()


def shut_down() -> None:
    """Restores the file before it closes, or before the add-on is disabled."""
    if is_render_job_running():  # it still reads what was added, which is never saved, and goes with the file
        running.clear()
        _unclosed.clear()
        write_ban.switch_threads_as_usual()
    else:
        restore()
        edits.remove(edits.Purpose.LINGERING)
    if bpy.app.timers.is_registered(_timer):
        bpy.app.timers.unregister(_timer)


@cache
def _announce_gpu() -> None:
    """Without a GPU context Blender aborts before any add-on can object, so the reason must come first."""
    print("Raymarch & Sonar needs a GPU context to render. If Blender aborts below, this machine has none.", flush=True)
