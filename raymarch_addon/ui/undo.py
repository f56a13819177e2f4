"""Adds to one of Blender's own undo steps what the add-on does just after it."""

import bpy

from ..scene.access import present
from ..scene.tracking.jobs import is_job_running

APPLY, BOX_SELECT, LASSO_SELECT = "Apply Object Transform", "Box Select", "Lasso Select"


def _operator_name(step: str) -> str:
    return f"amend_{step.lower().replace(' ', '_')}"


def _amending_operator(step: str) -> type:
    """Returns a grouped operator. It replaces the last step if that has its group's name, and otherwise adds one."""
    members = {
        "__doc__": f"Take the current state into the undo step of {step}",
        "bl_idname": f"raymarch.{_operator_name(step)}",
        "bl_label": step,
        "bl_undo_group": step,
        "bl_options": {"UNDO_GROUPED", "INTERNAL"},
        "execute": lambda _operator, _context: {"FINISHED"},
    }
    return type(f"RAYMARCH_OT_{_operator_name(step)}", (bpy.types.Operator,), members)


def amend(step: str) -> None:
    """Takes the present state into the undo step of this name. Call it from a timer, once that operator has ended."""
    if is_job_running():
        return
    context = bpy.context
    with context.temp_override(window=present(context.window_manager).windows[0]):
        getattr(bpy.ops.raymarch, _operator_name(step))("EXEC_DEFAULT", True)  # type: ignore[attr-defined]


CLASSES = tuple(map(_amending_operator, (APPLY, BOX_SELECT, LASSO_SELECT)))
