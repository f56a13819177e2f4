"""The settings of a shape or a group."""

from typing import Any

from ..core.shapes import SHAPE_NAMED
from ..scene.properties import role_of, settings_of
from .sections import Section, fields

_ALREADY_ROUND = {"SPHERE", "CAPSULE", "TAPERED_CAPSULE", "TORUS", "ARC", "PLANE", "TUBE"}


def _sdf(context: Any) -> Any:
    return settings_of(context.object).sdf


def draw_basics(layout: Any, context: Any) -> None:
    sdf = _sdf(context)
    if role_of(context.object) == "SHAPE":
        parameters = [name for name in SHAPE_NAMED[sdf.shape or "SPHERE"].parameters if name != "outline"]
        source = ["source"] * (sdf.shape in {"EXTRUSION", "TUBE"})
        fields(layout, sdf, "shape", *source, *parameters, *["rounding"] * (sdf.shape not in _ALREADY_ROUND), "color")
    fields(layout, sdf, "operation", "blend", "blend_type", "influence")


def _material(layout: Any, context: Any) -> None:
    sdf = _sdf(context)
    layout.row().prop(sdf, "look", expand=True)
    if role_of(context.object) == "SHAPE":
        fields(
            layout,
            sdf,
            *(("density",) if sdf.look == "VOLUME" else ("roughness", "metallic", "reflectivity")),
            "emission",
        )


def _deform(layout: Any, context: Any) -> None:
    fields(layout, _sdf(context), "shell", "twist", "bend", "noise", "noise_size")


def _repeat(layout: Any, context: Any) -> None:
    sdf = _sdf(context)
    row = layout.row(heading="Mirror", align=True)
    for axis, label in enumerate("XYZ"):
        row.prop(sdf, "mirror", index=axis, text=label, toggle=True)
    fields(layout, sdf, "radial_count", "repeat_count", "repeat_offset")


SECTIONS = [
    Section(label, draw, lambda context: role_of(context.object) in {"SHAPE", "GROUP"})
    for label, draw in (("Material", _material), ("Deform", _deform), ("Repeat", _repeat))
]
