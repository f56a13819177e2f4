"""Shows the progress of our part of an F12 render, and hears Esc during it."""

from contextlib import closing
from dataclasses import dataclass
from time import perf_counter

import bpy
from bpy.types import Context, Event, Window

from ...scene.access import OperatorResult
from ...scene.tracking.jobs import is_render_job_running
from ..screens import windows
from .main_thread import CancelledError, Steps

Escapes = frozenset[tuple[int, tuple[str, str]]]

_INTERVAL = 0.1  # seconds between looks at the keyboard


@dataclass(frozen=True)
class LastInput:
    """Holds what a window last heard."""

    key: tuple[str, str]
    is_escape: bool
    mouse: tuple[int, int]


_heard: list[LastInput] = []


class RAYMARCH_OT_last_input(bpy.types.Operator):
    """Note the window's last key and the mouse's position"""

    bl_idname = "raymarch.last_input"
    bl_label = "Last Input"
    bl_options = {"INTERNAL"}

    def invoke(self, _context: Context, event: Event) -> OperatorResult:
        is_escape = event.type == "ESC" and not (event.shift or event.ctrl or event.alt or event.oskey)
        _heard.append(LastInput((event.type, event.value), is_escape, (event.mouse_x, event.mouse_y)))
        return {"CANCELLED"}


def last_input(window: Window) -> LastInput:
    """Handlers cannot ask whether a render was cancelled, and Lock Interface keeps events from modal operators."""
    with bpy.context.temp_override(window=window):
        bpy.ops.raymarch.last_input("INVOKE_DEFAULT")  # type: ignore[attr-defined]
    return _heard.pop()


def escapes() -> Escapes:
    """Returns the windows whose last key was Esc."""
    if not is_render_job_running():
        return frozenset()
    inputs = {window.as_pointer(): last_input(window) for window in windows()}
    return frozenset((address, heard.key) for address, heard in inputs.items() if heard.is_escape)


def _show(text: str | None) -> None:
    for window in windows():
        with bpy.context.temp_override(window=window):
            window.workspace.status_text_set(text)


def with_progress(steps: Steps, label: str, earlier: Escapes) -> Steps:
    """`earlier` is from before the render, and does not cancel it."""
    if not is_render_job_running():
        return (yield from steps)
    due = 0.0
    try:
        with closing(steps):
            for share in steps:
                if perf_counter() > due:
                    due = perf_counter() + _INTERVAL
                    if escapes() - earlier:
                        raise CancelledError
                    _show(f"{label}: {share:.0%}. Esc cancels")
                yield share
    finally:
        _show(None)


CLASSES = (RAYMARCH_OT_last_input,)
