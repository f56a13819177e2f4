"""Where each section of settings appears."""

from typing import Any

from ...scene.properties.settings import role_of, settings_of
from . import emitter_panel, scene_panel, shape_list, shape_panel
from .sections import OBJECT_DATA, SIDEBAR, Section, panels


def _is_empty(context: Any) -> bool:
    return bool(context.object) and context.object.type == "EMPTY"


def _draw_empty(layout: Any, context: Any) -> None:
    layout.prop(settings_of(context.object), "role")
    role = role_of(context.object)
    if role == "EMITTER":
        emitter_panel.draw_basics(layout, context)
    elif role in {"SHAPE", "GROUP"}:
        shape_panel.draw_basics(layout, context)


_EMPTY = Section("Active Empty", _draw_empty, _is_empty, emitter_panel.SECTIONS + shape_panel.SECTIONS, is_open=True)
_SIDEBAR = [
    Section("Raymarch & Sonar", scene_panel.draw_overview, is_open=True),
    _EMPTY,
    Section("Shapes", shape_list.draw_list),
    *scene_panel.SECTIONS,
]

CLASSES = (
    *(panel for section in _SIDEBAR for panel in panels(section, SIDEBAR)),
    *panels(_EMPTY._replace(label="Raymarch & Sonar"), OBJECT_DATA),
)
