"""The settings of a shape or a group."""

from typing import Any

from ...core.shapes.catalog import SHAPE_NAMED
from ...output.native.switch import is_native
from ...scene.properties.settings import role_of, settings_of
from ...scene.properties.shape import RAY_VISIBILITY
from ...scene.relations import ancestors, group_of
from ..presets import RAYMARCH_MT_material_presets, RAYMARCH_OT_save_material_preset
from .sections import Section, fields, labelled_row, preset_row


def _sdf(context: Any) -> Any:
    return settings_of(context.object).sdf


def draw_basics(layout: Any, context: Any) -> None:
    sdf = _sdf(context)
    if role_of(context.object) == "SHAPE":
        shape = SHAPE_NAMED[sdf.shape or "SPHERE"]
        source = ("source",) if shape.sources else ()
        parameters = [name for name in shape.parameters if name != "outline"]
        rounding = ("rounding",) if shape.has_edges else ()
        fields(layout, sdf, "shape", *source, *parameters, *rounding)
        fields(layout, sdf, "color").active = not _has_material(context.object)
    fields(layout, sdf, "operation", "blend", "blend_type", "influence")


def _material(layout: Any, context: Any) -> None:
    sdf = _sdf(context)
    layout.row().prop(sdf, "look", expand=True)
    is_shape = role_of(context.object) == "SHAPE"
    if sdf.look == "VOLUME":
        fields(layout, sdf, *(("density", "emission") if is_shape else ()))
        return
    layout.prop(sdf, "material")
    if is_shape:
        preset_row(layout, RAYMARCH_MT_material_presets, RAYMARCH_OT_save_material_preset)
        values = fields(layout, sdf, "roughness", "metallic", "reflectivity", "transmission", "ior", "emission")
        values.active = not _has_material(context.object)


def _has_material(item: Any) -> bool:
    groups = (above for above in ancestors(item) if role_of(above) == "GROUP")
    return any(settings_of(holder).sdf.material for holder in (item, *groups))


def _is_own_object(context: Any) -> bool:
    """Whether native renders take ray visibility from this empty."""
    is_top_level = role_of(context.object) in {"SHAPE", "GROUP"} and not group_of(context.object)
    return is_top_level and is_native(context.scene, context.scene.render.engine)


def _visibility(layout: Any, context: Any) -> None:
    column = layout.column(heading="Rays")
    for name in RAY_VISIBILITY:
        column.prop(context.object, name, text=name.removeprefix("visible_").replace("_", " ").title())
    column = layout.column(heading="Mask")
    column.prop(context.object, "is_shadow_catcher")
    column.prop(context.object, "is_holdout")


def _deform(layout: Any, context: Any) -> None:
    fields(layout, _sdf(context), "shell", "twist", "bend", "noise", "noise_size")


def _repeat(layout: Any, context: Any) -> None:
    sdf = _sdf(context)
    row = labelled_row(layout, "Mirror")
    for axis, label in enumerate("XYZ"):
        row.operator("raymarch.toggle_mirror", text=label, depress=sdf.mirror[axis]).axis = axis
    fields(layout, sdf, "radial_count", "repeat_count", "repeat_offset")


SECTIONS = [
    Section(label, draw, lambda context: role_of(context.object) in {"SHAPE", "GROUP"})
    for label, draw in (("Material", _material), ("Deform", _deform), ("Repeat", _repeat))
] + [Section("Ray Visibility", _visibility, _is_own_object)]
