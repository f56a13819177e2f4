"""Adds to one of Blender's own undo steps what the add-on does just after it."""

from typing import Any

import bpy

APPLY, BOX_SELECT, LASSO_SELECT = "Apply Object Transform", "Box Select", "Lasso Select"


def _name_for(step: str) -> str:
    return f"amend_{step.lower().replace(' ', '_')}"


def _amender(step: str) -> type:
    """A grouped operator replaces the last step if that has its group's name, and otherwise adds one."""
    members = {
        "__doc__": f"Take the current state into the undo step of {step}",
        "bl_idname": f"raymarch.{_name_for(step)}",
        "bl_label": step,
        "bl_undo_group": step,
        "bl_options": {"UNDO_GROUPED", "INTERNAL"},
        "execute": lambda _operator, _context: {"FINISHED"},
    }
    return type(f"RAYMARCH_OT_{_name_for(step)}", (bpy.types.Operator,), members)


def amend(step: str) -> None:
    """Call from a timer, once Blender's operator has ended."""
    context: Any = bpy.context
    operators: Any = bpy.ops
    with context.temp_override(window=context.window_manager.windows[0]):
        getattr(operators.raymarch, _name_for(step))("EXEC_DEFAULT", True)


CLASSES = tuple(map(_amender, (APPLY, BOX_SELECT, LASSO_SELECT)))
