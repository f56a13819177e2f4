"""Runs a render's work on the main thread, whichever thread asks for it.

In a window, F12 runs on a job thread. That thread has no GPU context, and the user may be editing the data that it
would read. So it hands its work to a timer, and waits. Any other render is on the main thread already.
"""

import time
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

import bpy

from ... import compat
from ...core.problems import RaymarchError
from ..viewport.screens import windows

Steps = Generator[float, None, Any]  # yields the share that is done

_SLICE = 0.1  # seconds of work between looks at the keyboard
_POLL_IDLE, _POLL_RENDERING = 0.05, 0.002
_WAIT = 0.002
_WAITS_PER_LOOK = 250  # at the processor's load
_PATIENCE = 16  # such looks, of half a second each
_IDLE_SECONDS = 0.1  # of processor time between two


class CancelledError(RaymarchError):
    """The work was dropped, because the render is stopping."""


class StalledError(CancelledError):
    """The work was dropped, because the render seems to be stopping."""


@dataclass(eq=False)
class _Task:
    steps: Steps
    share: float = 0.0
    turns: int = 0
    is_done: bool = False
    result: Any = None
    error: Exception | None = None


@dataclass
class _State:
    is_stalled: bool = False  # no timer will run until the render has ended
    window_count: int = 0  # when the timer last ran


_state = _State()
# A task is in neither queue while the main thread works on it. Deques need no lock.
_waiting: deque[_Task] = deque()
_dropped: deque[_Task] = deque()


def is_render_job_running() -> bool:
    return bpy.app.is_job_running("RENDER")


def run(steps: Steps, proceed: Callable[[float], bool] = lambda _share: True) -> Any:
    """Runs a generator to its end, and gives what it returns or raises. Only render callbacks may call this.

    The interface runs between steps, so read Blender's data in the first. `proceed` hears of the progress on the
    calling thread, and may cancel.
    """
    task = _Task(steps)
    if is_render_job_running():
        _hand_over(task, proceed)
    else:
        with closing(steps):
            while not task.is_done:
                _work_on(task, 0)
                if not task.is_done and not proceed(task.share):
                    raise CancelledError
    if task.error:
        raise task.error
    return task.result


def call(function: Callable[[], Any]) -> Any:
    """Like `run`, for work of one step."""

    def steps() -> Steps:
        yield from ()
        return function()

    return run(steps())


def part_of(steps: Steps, index: int, count: int) -> Steps:
    """Scales the progress of one of several equal parts."""
    with closing(steps):
        try:
            while True:
                yield (index + next(steps)) / count
        except StopIteration as end:
            return end.value


def _hand_over(task: _Task, proceed: Callable[[float], bool]) -> None:
    watch = _StallWatch()
    _waiting.append(task)
    while not task.is_done:
        is_stalled = watch.is_stalled(task.turns)
        if is_stalled or _state.is_stalled or not proceed(task.share):
            with suppress(ValueError):  # the main thread has it just now
                _waiting.remove(task)
                _dropped.append(task)
                _state.is_stalled |= is_stalled
                raise StalledError("Blender's interface stopped responding") if is_stalled else CancelledError
        time.sleep(_WAIT)


class _StallWatch:
    """Closing the render's window, or quitting Blender 4, makes the main thread wait for the job thread unannounced.

    Both threads then sleep, which tells this deadlock from a main thread that is merely busy.
    """

    def __init__(self) -> None:
        self._waits = self._idle_looks = self._turns = 0
        self._processor_time = time.process_time()

    def is_stalled(self, turns: int) -> bool:
        self._waits += 1  # not the clock, which jumps when a computer wakes up
        if self._waits % _WAITS_PER_LOOK:
            return False
        is_idle = turns == self._turns and time.process_time() - self._processor_time < _IDLE_SECONDS
        self._turns, self._processor_time = turns, time.process_time()
        self._idle_looks = self._idle_looks + 1 if is_idle else 0
        if is_idle and len(windows()) < _state.window_count:
            _will_stall()
        return self._idle_looks >= _PATIENCE


def _work_on(task: _Task, seconds: float) -> None:
    deadline, is_done = time.perf_counter() + seconds, True
    try:
        task.share = next(task.steps)
        while time.perf_counter() < deadline:
            task.share = next(task.steps)
    except StopIteration as end:
        task.result = end.value
    except Exception as error:
        task.error = error
    else:
        is_done = False
    compat.sync_view_layers()
    task.turns += 1
    task.is_done = is_done  # last, since it lets the job thread go on


def _serve() -> float:
    _state.is_stalled, _state.window_count = False, len(windows())
    while _dropped:
        _dropped.popleft().steps.close()
    with suppress(IndexError):  # nothing is waiting
        task = _waiting.popleft()
        _work_on(task, _SLICE)
        if not task.is_done:
            _waiting.append(task)
    return _POLL_RENDERING if is_render_job_running() else _POLL_IDLE


@bpy.app.handlers.persistent
def _will_stall(*_arguments: object) -> None:
    _state.is_stalled = True


@bpy.app.handlers.persistent
def _resumed(*_arguments: object) -> None:
    _state.is_stalled = False


def register() -> None:
    """The timer always runs, since registering one from the job thread would race with Blender's list of them."""
    _resumed()
    if not bpy.app.background:
        bpy.app.timers.register(_serve, persistent=True)


def unregister() -> None:
    _will_stall()
    if bpy.app.timers.is_registered(_serve):
        bpy.app.timers.unregister(_serve)


HANDLERS = (*((event, _will_stall) for event in ("load_pre", *compat.EXIT_EVENTS)), ("load_post", _resumed))
