"""Draws the settings of a shape or a group."""

from collections.abc import Iterator, Sequence

from bpy.types import Context, Object, UILayout

from ...core.shapes.catalog import CYLINDER, RIMMED, SHAPE_NAMED, Operation
from ...core.shapes.modifiers import DISPLACEMENTS, WARPS, Modifier
from ...output.modes import has_native_shapes
from ...scene.access import present, scene_of
from ...scene.properties.settings import role_of, settings_of
from ...scene.properties.shape import RAY_VISIBILITY, RaymarchShape
from ...scene.relations import ancestors, can_wear_source, group_of, worn_source_material
from ..presets import RAYMARCH_MT_material_presets, RAYMARCH_OT_save_material_preset
from .formula_panel import draw_formula, draw_render_as
from .sections import Section, fields, labelled_row, preset_row

_THICKNESS_LABELS = {"EXTRUSION": "Half Depth", "GYROID": "Fullness"}
# These are seldom changed, so they have a closed section, and Color stays in view on a small screen.
_SOURCE_OPTIONS = ("sheet_thickness", "fill_holes", "keep_source", "wrap_radius")


def _sdf(context: Context) -> RaymarchShape:
    return settings_of(present(context.object)).sdf


def _draw_switched(
    layout: UILayout, sdf: RaymarchShape, switch: str, name: str, *, is_active: bool, text: str = ""
) -> None:
    """Draws a value with a switch beside it."""
    row = layout.row(heading=sdf.bl_rna.properties[name].name, align=True)
    row.use_property_decorate = False
    row.prop(sdf, switch, text=text, toggle=bool(text))
    value = row.row(align=True)
    value.active = is_active
    value.prop(sdf, name, text="")
    if layout.use_property_decorate:
        row.prop_decorator(sdf, name)


def draw_basics(layout: UILayout, context: Context) -> None:
    if role_of(context.object) == "SHAPE":
        _draw_form(layout, _sdf(context))
        if _sdf(context).shape == "FORMULA":
            draw_formula(layout.column(), context)
        layout.separator()
    _draw_operation(layout, _sdf(context))
    layout.prop(_sdf(context), "melt")
    draw_render_as(layout, context)


def _draw_form(layout: UILayout, sdf: RaymarchShape) -> None:
    shape = SHAPE_NAMED[sdf.shape or "SPHERE"]
    column = fields(layout, sdf, "shape")
    if shape.sources:
        _draw_source(column, sdf)
    for name in (*shape.parameters, *shape.options):
        if name == "thickness":
            column.prop(sdf, name, text=_THICKNESS_LABELS.get(shape.name, "Tube Radius"))
        elif name in sdf.bl_rna.properties and name not in _SOURCE_OPTIONS:
            row = column.row()
            row.active = not (name == "inflate" and sdf.wrap_radius)
            row.prop(sdf, name)
    has_rims = shape.number in RIMMED and sdf.use_rim_rounding
    if shape.has_edges and not (has_rims and shape.number == CYLINDER):
        column.prop(sdf, "rounding")
    if shape.number in RIMMED:
        fields(column, sdf, "use_rim_rounding", *(("top_rounding", "bottom_rounding") if has_rims else ()))


def _draw_source(layout: UILayout, sdf: RaymarchShape) -> None:
    """An extrusion follows a collection or an object, and offers both while it has neither."""
    takes_fills = sdf.shape == "EXTRUSION" and (sdf.source_collection or not sdf.source)
    if not (takes_fills and sdf.source_collection):
        row = layout.row(align=True)
        row.prop(sdf, "source")
    if takes_fills:
        row = layout.row(align=True)
        row.prop(sdf, "source_collection")
    row.operator("raymarch.edit_source", text="", icon="EDITMODE_HLT")


def _source_options(context: Context) -> list[str]:
    shape = SHAPE_NAMED.get(_sdf(context).shape) if role_of(context.object) == "SHAPE" else None
    return [name for name in _SOURCE_OPTIONS if shape and name in shape.options]


def _draw_source_options(layout: UILayout, context: Context) -> None:
    fields(layout, _sdf(context), *_source_options(context))


def _draw_operation(layout: UILayout, sdf: RaymarchShape) -> None:
    operation = Operation[sdf.operation or "UNION"]
    column = fields(layout, sdf, "operation", *(("relief",) if operation >= Operation.EMBOSS else ()))
    if operation == Operation.MORPH:
        column.prop(sdf, "influence")
    else:
        _draw_switched(column, sdf, "use_auto_blend", "blend", is_active=not sdf.use_auto_blend, text="Auto")


def _draw_joint(layout: UILayout, context: Context) -> None:
    sdf, column = _sdf(context), layout.column()
    operation = Operation[sdf.operation or "UNION"]
    if operation not in {Operation.PAINT, Operation.MORPH}:
        fields(column, sdf, "blend_type", *(("steps",) if sdf.blend_type == "STAIRS" else ()))
    fields(column, sdf, "influence", *(("keep_apart",) if operation == Operation.UNION else ()))
    if sdf.look != "VOLUME":
        _draw_switched(column, sdf, "use_color_blend", "color_blend", is_active=sdf.use_color_blend)


def _draw_material(layout: UILayout, context: Context) -> None:
    sdf, is_shape = _sdf(context), role_of(context.object) == "SHAPE"
    if sdf.look == "VOLUME":
        fields(layout, sdf, *(("color", "density", "emission") if is_shape else ()))
    elif is_shape:
        _draw_surface(layout, present(context.object))
    else:
        layout.prop(sdf, "material")
    layout.row().prop(sdf, "look", expand=True)


def _draw_surface(layout: UILayout, shape: Object) -> None:
    sdf = settings_of(shape).sdf
    is_dressed = worn_source_material(sdf) is not None
    column = fields(layout, sdf, *(("use_source_look",) if can_wear_source(sdf) else ()))
    fields(column, sdf, "color").active = not (is_dressed or _has_material(shape))
    column.prop(sdf, "material")
    preset_row(layout, RAYMARCH_MT_material_presets, RAYMARCH_OT_save_material_preset)
    finish = fields(layout, sdf, "roughness", "metallic", "reflectivity", "transmission", "ior", "emission")
    # The plain colours of a logo leave the finish to the shape.
    finish.active = not ((is_dressed and sdf.shape == "MESH") or _has_material(shape))
    layout.prop(sdf, "use_color_attribute")


def _has_material(item: Object) -> bool:
    groups = (above for above in ancestors(item) if role_of(above) == "GROUP")
    return any(settings_of(holder).sdf.material for holder in (item, *groups))


def _is_own_object(context: Context) -> bool:
    """Says whether native renders take ray visibility from this empty."""
    is_top_level = role_of(context.object) in {"SHAPE", "GROUP"} and not group_of(present(context.object))
    return is_top_level and has_native_shapes(scene_of(context), scene_of(context).render.engine)


def _draw_visibility(layout: UILayout, context: Context) -> None:
    column = layout.column(heading="Rays")
    for name in RAY_VISIBILITY:
        column.prop(context.object, name, text=name.removeprefix("visible_").replace("_", " ").title())
    column = layout.column(heading="Mask")
    column.prop(context.object, "is_shadow_catcher")
    column.prop(context.object, "is_holdout")


def _draw_deform(layout: UILayout, context: Context) -> None:
    sdf = _sdf(context)
    layout.row().prop(sdf, "deform_axis", expand=True)
    fields(layout, sdf, *_shown_settings(sdf, WARPS))
    fields(layout, sdf, *_shown_settings(sdf, DISPLACEMENTS), "shell")


def _shown_settings(sdf: RaymarchShape, modifiers: Sequence[Modifier]) -> Iterator[str]:
    """Yields each modifier's amount, and its other settings while it is on."""
    for modifier in modifiers:
        yield modifier.amount
        if getattr(sdf, modifier.amount):
            yield from (setting.name for setting in modifier.settings[1:])


def _draw_repeat(layout: UILayout, context: Context) -> None:
    sdf = _sdf(context)
    row = labelled_row(layout, "Mirror")
    for axis, label in enumerate("XYZ"):
        present(row.operator("raymarch.toggle_mirror", text=label, depress=sdf.mirror[axis])).axis = axis
    if any(sdf.mirror):
        layout.prop(sdf, "mirror_bisect")
    if any(sdf.mirror) and sdf.mirror_bisect:
        _draw_axis_toggles(layout, sdf, "mirror_flip")
    fields(layout, sdf, "radial_count", "repeat_count")
    _draw_axis_toggles(layout, sdf, "repeat_endless")
    fields(layout, sdf, "repeat_offset")


def _draw_axis_toggles(layout: UILayout, sdf: RaymarchShape, name: str) -> None:
    row = labelled_row(layout, sdf.bl_rna.properties[name].name)
    for axis, label in enumerate("XYZ"):
        row.prop(sdf, name, index=axis, text=label, toggle=True)


def _is_operand(context: Context) -> bool:
    return role_of(context.object) in {"SHAPE", "GROUP"}


SECTIONS = [
    Section("Material", _draw_material, _is_operand, is_open=True),
    Section("Joint", _draw_joint, _is_operand),
    Section("Source", _draw_source_options, lambda context: bool(_source_options(context))),
    Section("Deform", _draw_deform, _is_operand),
    Section("Repeat", _draw_repeat, _is_operand),
    Section("Ray Visibility", _draw_visibility, _is_own_object),
]
