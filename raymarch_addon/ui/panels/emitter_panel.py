"""Draws the settings of an emitter: the basics first, and the rest in closed sub-panels."""

from bpy.types import Context, UILayout

from ...core.sonar.forms import form_of
from ...scene.access import present
from ...scene.properties.settings import role_of, settings_of
from ...scene.properties.sonar import RaymarchSonar
from ...scene.relations import look_owner, speed_setting
from ..presets import RAYMARCH_MT_presets, RAYMARCH_OT_save_preset
from .sections import Section, fields, preset_row


def _own_settings(context: Context) -> RaymarchSonar:
    return settings_of(present(context.object)).sonar


def _look_settings(context: Context) -> RaymarchSonar:
    """Returns the settings that the panel edits for the look, which may be another emitter's."""
    return settings_of(look_owner(present(context.object))).sonar


def draw_basics(layout: UILayout, context: Context) -> None:
    sonar, look = _own_settings(context), _look_settings(context)
    if sonar.look_from:
        layout.label(text=f"Shares the look of {look.id_data.name}", icon="LINKED")
    else:
        preset_row(layout, RAYMARCH_MT_presets, RAYMARCH_OT_save_preset)
    layout.prop(sonar, "mode")
    if sonar.mode == "PULSES":
        layout.operator("raymarch.fire_pulse", icon="KEYTYPE_KEYFRAME_VEC")
    spacing = () if form_of(look).is_turning else ("interval",)
    fields(layout, look, "color", "amplitude", speed_setting(look.id_data), *spacing, "exponent", "range")
    if sonar.mode == "PULSES":
        fields(layout, look, "hold", "fade")
    layout.prop(sonar, "mute")


def _draw_timing(layout: UILayout, context: Context) -> None:
    sonar = _own_settings(context)
    if sonar.mode == "PULSES":
        fields(layout, sonar, "anchor", "use_schedule")
        if sonar.use_schedule:
            fields(layout, sonar, "schedule_start", "schedule_every", "schedule_count")
        layout.prop(sonar, "use_markers")
        if sonar.use_markers:
            layout.prop(sonar, "marker_prefix")
    layout.prop(sonar, "loop")
    column = layout.column(align=True)
    for operator in ("pulses_from_contacts", "pulses_from_sound", "reach_object"):
        column.operator(f"raymarch.{operator}")


def _draw_wave(layout: UILayout, context: Context) -> None:
    look = _look_settings(context)
    beam = ("angle", "softness") if form_of(look).has_angle else ()
    lengths = () if form_of(look).is_turning else ("trail_length", "edge_length")
    fields(
        layout,
        look,
        "form",
        *beam,
        *lengths,
        "falloff",
        "shell",
        "fog",
        "noise",
        *(["noise_size"] if look.noise else []),
    )


def _draw_colors(layout: UILayout, context: Context) -> None:
    look = _look_settings(context)
    row = layout.row(heading="Trail", align=True)
    row.active = not look.trail_ramp
    row.prop(look, "use_trail_color", text="")
    swatch = row.row()
    swatch.active = look.use_trail_color
    swatch.prop(look, "trail_color", text="")
    layout.template_ID(look, "trail_ramp", new="raymarch.new_trail_ramp", text="Ramp")
    if look.trail_ramp and look.trail_ramp.color_ramp:
        layout.template_color_ramp(look.trail_ramp, "color_ramp")
    fields(layout, look, "blend_mode", "glow", "incidence", "rim")
    layout.prop(_own_settings(context), "look_from")


def _draw_pattern(layout: UILayout, context: Context) -> None:
    look = _look_settings(context)
    layout.prop(look, "pattern")
    if look.pattern == "NONE":
        layout.prop(look, "pattern_life")
        return
    if look.pattern == "IMAGE":
        layout.template_ID(look, "pattern_image", open="image.open")
    if look.pattern not in {"OUTLINES", "WIREFRAME", "RANGE_RINGS"}:
        layout.prop(look, "pattern_space")
    column = layout.column()
    if look.pattern not in {"OUTLINES", "WIREFRAME"}:
        column.prop(look, "pattern_spacing", text="Size")
    if look.pattern not in {"OUTLINES", "IMAGE"}:
        column.prop(look, "pattern_width")
    column.prop(look, "pattern_strength", text="Opacity")
    column.prop(look, "pattern_life")


def _draw_highlights(layout: UILayout, context: Context) -> None:
    sonar, look = _own_settings(context), _look_settings(context)
    layout.prop(sonar, "highlights", text="Objects")
    column = layout.column()
    column.active = bool(sonar.highlights)
    column.prop(look, "highlight_color", text="Color")
    fields(column, look, "highlight_hold", "highlight_through")
    fields(column, look, "highlight_ignore_sight").active = look.line_of_sight


def _draw_echoes(layout: UILayout, context: Context) -> None:
    sonar, look = _own_settings(context), _look_settings(context)
    layout.prop(sonar, "echoes", text="Objects")
    fields(layout, look, "echo_strength", "echo_range").active = bool(sonar.echoes)


def _draw_visibility(layout: UILayout, context: Context) -> None:
    sonar, look = _own_settings(context), _look_settings(context)
    layout.prop(sonar, "receivers")
    layout.prop(look, "line_of_sight")
    column = fields(layout, look, "shadow_softness", "thin_size", "clearance", "ignore_carrier")
    column.prop(sonar, "blockers")
    column.active = look.line_of_sight


SECTIONS = [
    Section(label, draw, lambda context: role_of(context.object) == "EMITTER")
    for label, draw in (
        ("Timing", _draw_timing),
        ("Wave", _draw_wave),
        ("Colors", _draw_colors),
        ("Pattern", _draw_pattern),
        ("Highlights", _draw_highlights),
        ("Echoes", _draw_echoes),
        ("Visibility", _draw_visibility),
    )
]
