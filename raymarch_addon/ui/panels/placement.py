"""Where each section of settings appears."""

from typing import Any

from ...scene.properties.settings import role_of, settings_of
from ..menus import RAYMARCH_MT_shapes_from, shapes_from
from . import emitter_panel, scene_panel, shape_panel
from .sections import OBJECT_DATA, RENDER, SIDEBAR, Section, panels, paragraph


def _is_empty(context: Any) -> bool:
    return bool(context.object) and context.object.type == "EMPTY"


def _draw_empty(layout: Any, context: Any) -> None:
    layout.prop(settings_of(context.object), "role")
    role = role_of(context.object)
    if role == "EMITTER":
        emitter_panel.draw_basics(layout, context)
    elif role in {"SHAPE", "GROUP"}:
        shape_panel.draw_basics(layout, context)


def _note_firing(layout: Any, context: Any) -> None:
    from ...authoring.keying import is_firing

    is_pulsing = settings_of(context.object).sonar.mode == "PULSES"
    if is_pulsing and is_firing(context.scene, context.object) and not context.screen.is_animation_playing:
        box = layout.box()
        paragraph(box, context, "A pulse starts on this frame, and has no size yet", "INFO")
        box.operator("raymarch.go_to_wave", icon="FF")


def _draw_active(layout: Any, context: Any) -> None:
    if _is_empty(context):
        _draw_empty(layout, context)
        if role_of(context.object) == "EMITTER":
            _note_firing(layout, context)
    elif scene_panel.is_in_use(context):
        paragraph(
            layout, context, "Click an emitter or a shape in the lists above for its settings and presets", "INFO"
        )
    else:
        paragraph(layout, context, "Add an emitter or a shape with the + beside its list", "INFO")
    if shapes_from(context.object):
        layout.menu(RAYMARCH_MT_shapes_from.__name__, text=f"Melt {context.object.name} As", translate=False)


def _name_of_active(context: Any) -> str:
    return context.object.name if _is_empty(context) else "Settings"


_OWN_SECTIONS = emitter_panel.SECTIONS + shape_panel.SECTIONS
_SIDEBAR = [
    Section("Raymarch & Sonar", scene_panel.draw_overview, is_open=True),
    Section("Active", _draw_active, children=_OWN_SECTIONS, is_open=True, title=_name_of_active),
    *scene_panel.SECTIONS,
]

CLASSES = (
    *(panel for section in _SIDEBAR for panel in panels(section, SIDEBAR)),
    *panels(Section("Raymarch & Sonar", _draw_empty, _is_empty, _OWN_SECTIONS, is_open=True), OBJECT_DATA),
    *panels(Section("Raymarch & Sonar", scene_panel.draw_render, scene_panel.is_in_use, is_open=True), RENDER),
)
