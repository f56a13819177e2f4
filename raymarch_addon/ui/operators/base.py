"""What the operators share."""

import time
from collections.abc import Iterable, Iterator
from typing import Any

import bpy

from ...core.problems import RaymarchError
from ...scene.properties.settings import role_of

_SLICE = 0.1  # seconds of work between looks at the keyboard


def selected(context: Any, *roles: str) -> list[Any]:
    return [item for item in context.view_layer.objects.selected if role_of(item) in roles]


def has_effect(scene: Any) -> bool:
    return any(role_of(item) in {"EMITTER", "SHAPE"} for item in scene.objects)


def select_only(context: Any, objects: Iterable[Any]) -> None:
    """The last becomes the active object."""
    for item in list(context.view_layer.objects.selected):
        item.select_set(False)
    for item in objects:
        item.select_set(True)
        context.view_layer.objects.active = item


class Operator(bpy.types.Operator):
    """Reports a `RaymarchError` from `run` as a message instead of a traceback."""

    bl_options = {"REGISTER", "UNDO"}

    def run(self, context: Any) -> None:
        raise NotImplementedError

    def execute(self, context: Any) -> Any:
        try:
            self.run(context)
        except RaymarchError as error:
            return self.refuse(error)
        return {"FINISHED"}

    def refuse(self, error: Exception) -> Any:
        self.report({"ERROR"}, f"{self.bl_label}: {error}")
        return {"CANCELLED"}


class Job(Operator):
    """Runs `steps` at once from a script, and from the interface with progress and Esc to cancel."""

    def steps(self, context: Any) -> Iterator[float]:
        """A generator of the share that is done. Closing it must leave everything as it was."""
        raise NotImplementedError

    def run(self, context: Any) -> None:
        for _ in self.steps(context):
            pass

    def invoke(self, context: Any, _event: Any) -> Any:
        # The context that Blender passes in ends with this call, and the job outlives it.
        self._steps: Any = self.steps(bpy.context)
        self._timer = context.window_manager.event_timer_add(0.001, window=context.window)
        context.window_manager.progress_begin(0, 100)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Any:
        if event.type == "ESC":
            self.cancel(context)
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"RUNNING_MODAL"}
        deadline = time.perf_counter() + _SLICE
        try:
            for share in self._steps:
                if time.perf_counter() > deadline:
                    context.window_manager.progress_update(100 * share)
                    context.workspace.status_text_set(f"{self.bl_label}: {share:.0%}. Esc cancels")
                    return {"RUNNING_MODAL"}
        except Exception as error:
            self.cancel(context)
            if isinstance(error, RaymarchError):
                return self.refuse(error)
            raise
        self.cancel(context)
        return {"FINISHED"}

    def cancel(self, context: Any) -> None:
        self._steps.close()
        context.window_manager.event_timer_remove(self._timer)
        context.window_manager.progress_end()
        if context.workspace:
            context.workspace.status_text_set(None)
