"""Tells a render's thread that the main thread, which it is waiting for, is itself waiting for the render to end.

Undo, closing the render's window, and quitting Blender 4 all do that, and no handler hears of them first. Both threads
then sleep. But they also do while the user holds a window's title bar, so sleep alone counts only after a long time.
"""

import sys
import time
from _thread import get_ident
from dataclasses import dataclass
from pathlib import Path
from traceback import walk_stack

import bpy
from bpy.app.handlers import persistent
from bpy.types import Context, Event, Operator

from ... import compat
from ...scene.access import OperatorResult, present
from ...scene.tracking.jobs import is_render_job_running
from ..screens import modal_operator_names, windows

_MAIN_THREAD = get_ident()
_WAITS_PER_LOOK = 125  # a quarter of a second
_IDLE_SECONDS = 0.05  # of processor time between two looks
_LOOKS_WITH_CAUSE = 3
# Only these systems stop a program's timers while its window is moved or resized.
_LOOKS_WITHOUT_CAUSE = 4 * (120 if sys.platform in {"win32", "darwin"} else 8)
_ENDS_JOBS = frozenset({"undo", "redo", "undo_history", "quit_blender"})  # operators
_LISTENER = "RAYMARCH_OT_listen_for_commands"


@dataclass
class _MainThread:
    turns: int = 0  # of its timers
    window_count: int = 0  # at the last of those
    is_waiting: bool = False  # no timer will run until the render has ended
    is_listened_to: bool = False
    has_command: bool = False  # the last input was a press. An open menu takes all input after the press that opened it


_main = _MainThread()


def is_main_thread() -> bool:
    return get_ident() == _MAIN_THREAD


class DeadlockWatch:
    """Watches over one wait of the render's thread."""

    def __init__(self) -> None:
        self._waits = self._idle_looks = 0
        self._started = time.time()
        self._turns, self._processor_time = _main.turns, time.process_time()

    def is_deadlocked(self) -> bool:
        self._waits += 1  # not the clock, which jumps when a computer wakes up
        if not self._waits % _WAITS_PER_LOOK:
            is_idle = _main.turns == self._turns and time.process_time() - self._processor_time < _IDLE_SECONDS
            self._turns, self._processor_time = _main.turns, time.process_time()
            self._idle_looks = self._idle_looks + 1 if is_idle else 0
            if self._idle_looks >= _LOOKS_WITHOUT_CAUSE or (
                self._idle_looks >= _LOOKS_WITH_CAUSE and _has_cause(self._started)
            ):
                _main.is_waiting = True
        return _main.is_waiting


def _has_cause(since: float) -> bool:
    """Says whether the main thread has just begun something that may end jobs."""
    script = sys._current_frames().get(_MAIN_THREAD)
    is_scripted = script and any(_ENDS_JOBS.intersection(frame.f_code.co_names) for frame, _ in walk_stack(script))
    last_session = Path(bpy.app.tempdir).with_name("quit.blend")
    is_quitting = last_session.exists() and last_session.stat().st_mtime > since
    return bool(is_scripted) or is_quitting or _main.has_command or len(windows()) < _main.window_count


def listen_for_commands() -> None:
    """Starts listening to the windows, until the render has ended."""
    _main.is_listened_to = True


def note_main_thread_runs() -> None:
    _main.turns, _main.is_waiting, _main.window_count = _main.turns + 1, False, len(windows())
    _main.is_listened_to &= is_render_job_running()
    for window in windows() if _main.is_listened_to else ():
        if _LISTENER not in modal_operator_names(window):
            with bpy.context.temp_override(window=window):
                bpy.ops.raymarch.listen_for_commands("INVOKE_DEFAULT")  # type: ignore[attr-defined]


@persistent
def note_main_thread_will_wait(*_arguments: object) -> None:
    _main.is_waiting = True


@persistent
def _forget_causes(*_arguments: object) -> None:
    _main.is_waiting = _main.has_command = False


class RAYMARCH_OT_listen_for_commands(Operator):
    """Note the keys and clicks during a render, which may be about to end it"""

    bl_idname = "raymarch.listen_for_commands"
    bl_label = "Listen for Commands"
    bl_options = {"INTERNAL"}

    def invoke(self, context: Context, _event: Event) -> OperatorResult:
        manager = present(context.window_manager)
        self._timer = manager.event_timer_add(0.1, window=context.window)  # so that it ends without any input
        manager.modal_handler_add(self)
        _main.has_command = False
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> OperatorResult:
        if not _main.is_listened_to:
            self.cancel(context)
            return {"CANCELLED", "PASS_THROUGH"}
        if not event.type.startswith("TIMER") and event.type != "NONE":
            _main.has_command = event.value == "PRESS"
        return {"PASS_THROUGH"}

    def cancel(self, context: Context) -> None:
        present(context.window_manager).event_timer_remove(self._timer)


CLASSES = (RAYMARCH_OT_listen_for_commands,)
HANDLERS = (
    *((event, note_main_thread_will_wait) for event in ("load_pre", *compat.EXIT_EVENTS)),
    *((event, _forget_causes) for event in ("load_post", "save_pre", "render_complete", "render_cancel")),
)
