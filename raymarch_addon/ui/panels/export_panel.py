"""Draws a live mesh's settings, and the ways in which shapes can leave Blender."""

from bpy.types import Context, UILayout

from ...output.live_mesh.following import failures
from ...scene.access import present
from ...scene.live_meshes import members_of
from ...scene.properties.live_mesh import live_settings_of
from ..operators.live_meshes import active_live_mesh
from .sections import fields, labelled_row, paragraph

_MOST_NAMES = 8


def is_live_mesh(context: Context) -> bool:
    return active_live_mesh(context) is not None


def draw_live_mesh(layout: UILayout, context: Context) -> None:
    mesh = present(active_live_mesh(context))
    settings = live_settings_of(mesh)
    if settings.is_live and (failure := failures.get(mesh.session_uid)):
        paragraph(layout.box(), context, failure, "CANCEL")
    fields(layout, settings, "is_live", "use_all")
    row = labelled_row(layout, "Selected")
    row.operator("raymarch.assign_live_shapes", text="Assign")
    present(row.operator("raymarch.assign_live_shapes", text="Remove")).remove = True
    if not settings.use_all:
        names = [item.name for item in members_of(mesh)]
        more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
        paragraph(layout, context, f"Follows {', '.join(names[:_MOST_NAMES]) or 'nothing'}{more}").active = False
    layout.label(text="Voxel Size")
    fields(layout, settings, "voxel_size", "render_voxel_size")
    layout.operator("raymarch.add_live_scatter")


def draw_export(layout: UILayout, context: Context) -> None:
    paragraph(layout, context, "Exporters, modifiers and Geometry Nodes see no shapes, only meshes", "INFO")
    for operator, use in (
        ("add_live_mesh", "For animation in Alembic or USD, modifiers and nodes"),
        ("convert_to_mesh", "For one pose in glTF, FBX or STL"),
        ("bake_meshes", "For playing back without this add-on"),
    ):
        layout.operator(f"raymarch.{operator}")
        paragraph(layout, context, use).active = False
