"""Makes panels from drawing functions, so that one layout serves the sidebar and the Properties editor."""

import textwrap
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from bpy.types import Context, Menu, Operator, Panel, PropertyGroup, UILayout

from ...scene.access import present

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import IconItems

SIDEBAR = {"bl_space_type": "VIEW_3D", "bl_region_type": "UI", "bl_category": "Raymarch"}
OBJECT_DATA = {"bl_space_type": "PROPERTIES", "bl_region_type": "WINDOW", "bl_context": "data"}
RENDER = {**OBJECT_DATA, "bl_context": "render"}

_LETTER_WIDTH = 6.0  # pixels, at the default scale


class Section(NamedTuple):
    """Describes a panel, apart from where it appears."""

    label: str
    draw: Callable[[UILayout, Context], None]
    poll: Callable[[Context], bool] = lambda _context: True
    children: Sequence["Section"] = ()
    is_open: bool = False
    title: Callable[[Context], str] | None = None  # returns a heading to show in place of the label


def make_panels(section: Section, place: dict[str, str], parent: str = "") -> list[type]:
    """Returns the panel classes of a section and of its children."""
    name = f"{parent or 'RAYMARCH_PT_' + place.get('bl_context', 'ui')}_{section.label.split()[0].lower()}"

    def draw(panel: Panel, context: Context) -> None:
        layout = present(panel.layout)
        layout.use_property_split = True
        layout.use_property_decorate = place is OBJECT_DATA
        section.draw(layout, context)

    def draw_header(panel: Panel, context: Context) -> None:
        present(panel.layout).label(text=section.title(context) if section.title else "", translate=False)

    members = {
        **place,
        **({"bl_label": "", "draw_header": draw_header} if section.title else {"bl_label": section.label}),
        "bl_parent_id": parent,
        "bl_options": set() if section.is_open else {"DEFAULT_CLOSED"},
        "poll": classmethod(lambda _panel, context: section.poll(context)),
        "draw": draw,
    }
    panel = type(name, (Panel,), members)
    return [panel, *(inner for child in section.children for inner in make_panels(child, place, name))]


def fields(layout: UILayout, settings: PropertyGroup, *names: str) -> UILayout:
    """Draws these settings in a column, and returns it."""
    column = layout.column()
    for name in names:
        column.prop(settings, name)
    return column


def paragraph(layout: UILayout, context: Context, text: str, icon: "IconItems" = "NONE") -> UILayout:
    """Draws a text wrapped to the region's width, which a label cannot do, and returns its column."""
    margins = 55 if icon == "NONE" else 85
    letters = (present(context.region).width / present(context.preferences).system.ui_scale - margins) / _LETTER_WIDTH
    column = layout.column(align=True)
    column.scale_y = 0.8
    for number, line in enumerate(textwrap.wrap(text, max(int(letters), 12))):
        column.label(text=line, icon="BLANK1" if number and icon != "NONE" else icon, translate=False)
    return column


def labelled_row(layout: UILayout, label: str) -> UILayout:
    """Returns a row for buttons, lined up with the properties round it."""
    split = layout.split(factor=0.4)
    heading = split.row()
    heading.alignment = "RIGHT"
    heading.label(text=label)
    return split.row(align=True)


def preset_row(layout: UILayout, menu: type[Menu], saver: type[Operator]) -> None:
    """Draws a menu of presets, with the buttons that save and remove one."""
    row = layout.row(align=True)
    row.menu(menu.bl_idname, text=menu.bl_label)
    row.operator(saver.bl_idname, text="", icon="ADD")
    present(row.operator(saver.bl_idname, text="", icon="REMOVE")).remove_active = True
