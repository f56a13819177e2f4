"""Runs a render's work on the main thread, whichever thread asks for it.

In a window, F12 runs on a job thread. That thread has no GPU context, and the user may be editing the data that it
would read. So it hands its work to a timer, and waits. Any other render is on the main thread already.
"""

import time
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import TypeVar, cast

import bpy

from ... import compat
from ...core.problems import RaymarchError
from ...scene.tracking.jobs import is_render_job_running
from . import deadlock

Steps = Generator[float, None, None]  # yields the share that is done

_Result = TypeVar("_Result")

_SLICE = 0.1  # seconds of work between looks at the keyboard
_POLL_IDLE, _POLL_RENDERING = 0.05, 0.002
_WAIT = 0.002


class CancelledError(RaymarchError):
    """The work was dropped, because the render is stopping."""


@dataclass(eq=False)
class _Task:
    steps: Generator[float, None, object]
    share: float = 0.0
    is_done: bool = False
    result: object = None
    error: Exception | None = None


# A task is in neither queue while the main thread works on it. Deques need no lock.
_waiting: deque[_Task] = deque()
_dropped: deque[_Task] = deque()


def run(steps: Generator[float, None, _Result], proceed: Callable[[float], bool] = lambda _share: True) -> _Result:
    """Runs a generator to its end, and passes on what it returns or raises.

    The interface runs between steps, so read Blender's data in the first. `proceed` hears of the progress on the
    calling thread, and may cancel.
    """
    task = _Task(steps)
    if deadlock.is_main_thread():
        with closing(steps):
            while not task.is_done:
                _work_on(task, 0)
                if not task.is_done and not proceed(task.share):
                    raise CancelledError
    else:
        _hand_over(task, proceed)
    if task.error:
        raise task.error
    return cast(_Result, task.result)


def call(function: Callable[[], _Result]) -> _Result:
    """Runs work of one step."""

    def steps() -> Generator[float, None, _Result]:
        yield from ()
        return function()

    return run(steps())


def part_of(steps: Generator[float, None, _Result], index: int, count: int) -> Generator[float, None, _Result]:
    """Scales the progress of one of several equal parts."""
    with closing(steps):
        try:
            while True:
                yield (index + next(steps)) / count
        except StopIteration as end:
            return end.value


def _hand_over(task: _Task, proceed: Callable[[float], bool]) -> None:
    watch = deadlock.DeadlockWatch()
    _waiting.append(task)
    while not task.is_done:
        if watch.is_deadlocked() or not proceed(task.share):
            with suppress(ValueError):  # the main thread has it just now
                _waiting.remove(task)
                _dropped.append(task)
                raise CancelledError
        time.sleep(_WAIT)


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
    task.is_done = is_done  # last, since it lets the job thread go on


def _serve() -> float:
    while _dropped:
        _dropped.popleft().steps.close()
    with suppress(IndexError):  # nothing is waiting
        task = _waiting.popleft()
        _work_on(task, _SLICE)
        if not task.is_done:
            _waiting.append(task)
    deadlock.note_main_thread_runs()
    return _POLL_RENDERING if is_render_job_running() else _POLL_IDLE


def register() -> None:
    """The timer always runs, since registering one from the job thread would race with Blender's list of them."""
    if not bpy.app.background:
        bpy.app.timers.register(_serve, persistent=True)


def unregister() -> None:
    deadlock.note_main_thread_will_wait()
    if bpy.app.timers.is_registered(_serve):
        bpy.app.timers.unregister(_serve)
