"""Makes panels from drawing functions, so that one layout serves the sidebar and the Properties editor."""

import textwrap
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import bpy

SIDEBAR = {"bl_space_type": "VIEW_3D", "bl_region_type": "UI", "bl_category": "Raymarch"}
OBJECT_DATA = {"bl_space_type": "PROPERTIES", "bl_region_type": "WINDOW", "bl_context": "data"}
RENDER = {**OBJECT_DATA, "bl_context": "render"}

_LETTER_WIDTH = 6.0  # pixels, at the default scale


class Section(NamedTuple):
    label: str
    draw: Callable[[Any, Any], None]  # gets the layout and the context
    poll: Callable[[Any], bool] = lambda _context: True
    children: Sequence["Section"] = ()
    is_open: bool = False
    title: Callable[[Any], str] | None = None  # in place of the label, from the context


def panels(section: Section, place: dict[str, str], parent: str = "") -> list[type]:
    name = f"{parent or 'RAYMARCH_PT_' + place.get('bl_context', 'ui')}_{section.label.split()[0].lower()}"

    def draw(panel: Any, context: Any) -> None:
        panel.layout.use_property_split = True
        panel.layout.use_property_decorate = place is OBJECT_DATA
        section.draw(panel.layout, context)

    def draw_header(panel: Any, context: Any) -> None:
        panel.layout.label(text=section.title(context) if section.title else "", translate=False)

    members = {
        **place,
        **({"bl_label": "", "draw_header": draw_header} if section.title else {"bl_label": section.label}),
        "bl_parent_id": parent,
        "bl_options": set() if section.is_open else {"DEFAULT_CLOSED"},
        "poll": classmethod(lambda _panel, context: section.poll(context)),
        "draw": draw,
    }
    panel = type(name, (bpy.types.Panel,), members)
    return [panel, *(inner for child in section.children for inner in panels(child, place, name))]


def fields(layout: Any, settings: Any, *names: str) -> Any:
    column = layout.column()
    for name in names:
        column.prop(settings, name)
    return column


def paragraph(layout: Any, context: Any, text: str, icon: str = "NONE") -> Any:
    """Labels do not wrap by themselves."""
    margins = 55 if icon == "NONE" else 85
    letters = (context.region.width / context.preferences.system.ui_scale - margins) / _LETTER_WIDTH
    column = layout.column(align=True)
    column.scale_y = 0.8
    for number, line in enumerate(textwrap.wrap(text, max(int(letters), 12))):
        column.label(text=line, icon="BLANK1" if number and icon != "NONE" else icon, translate=False)
    return column


def labelled_row(layout: Any, label: str) -> Any:
    """A row for buttons, lined up with the properties round it."""
    split = layout.split(factor=0.4)
    heading = split.row()
    heading.alignment = "RIGHT"
    heading.label(text=label)
    return split.row(align=True)


def preset_row(layout: Any, menu: Any, saver: Any) -> None:
    row = layout.row(align=True)
    row.menu(menu.__name__, text=menu.bl_label)
    row.operator(saver.bl_idname, text="", icon="ADD")
    row.operator(saver.bl_idname, text="", icon="REMOVE").remove_active = True
