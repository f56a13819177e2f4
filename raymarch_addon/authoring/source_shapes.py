"""Makes the shapes that follow sources, with settings that suit the size of those."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Collection, Context, Curve, Mesh, Object
from mathutils import Matrix, Vector

from ..core.arrays import Array, lengths, transformed
from ..core.problems import RaymarchError
from ..scene.access import matrix_axis, scene_of, view_layer_of
from ..scene.properties.settings import settings_of
from ..scene.properties.shape import RaymarchShape
from ..scene.relations import sources_of
from ..scene.shapes.fills import FillReader, is_filled
from ..scene.values import column
from .adding import attach, new_shape, reparent
from .sizes import inherited_scale
from .source_modifiers import update_source_modifiers
from .sources import hide_source

_SAME_PLANE = 0.9999  # the cosine between two normals


def shape_on(context: Context, kind: str, source: Object) -> Object:
    """Adds a shape that takes the place of a source, and moves with it."""
    shape = new_shape(context, f"{source.name} Shape", kind)
    # The child of a curve with Path Animation rides on its line. Constraints do without that switch.
    path = source.data if isinstance(source.data, Curve) and source.data.use_path else None
    if path and not (source.children or path.library or path.users > 1):
        path.use_path = False
    shape.parent = settings_of(shape).sdf.source = source
    if path and path.use_path:
        view_layer_of(context).update()
        shape.matrix_parent_inverse = shape.matrix_world.inverted_safe() @ source.matrix_world
    take_over(context, shape)
    return shape


def look_like_a_logo(sources: Sequence[Object]) -> bool:
    """Says whether these are fills of one drawing: from one SVG file, or else stacked on one origin."""
    fills = [source for source in sources if source.type == "CURVE" and is_filled(source)]
    normals = [matrix_axis(fill.matrix_world, 2).normalized() for fill in fills]
    if len(fills) < 2 or any(abs(normal.dot(normals[0])) < _SAME_PLANE for normal in normals):
        return False
    shared = set.intersection(*(set(fill.users_collection) for fill in fills))
    is_imported = any(".svg" in collection.name.lower() for collection in shared)
    return is_imported or all(fill.matrix_world == fills[0].matrix_world for fill in fills)


def logo_on(context: Context, sources: Sequence[Object]) -> Object:
    """Adds one extrusion that takes the place of all these curves. They become its children."""
    chosen = set(sources)
    fills = [item for item in scene_of(context).collection.all_objects if item in chosen and is_filled(item)]
    if not fills:
        raise RaymarchError("a logo needs a filled 2D curve or a text")
    if linked := next((fill for fill in fills if fill.library or fill.override_library), None):
        raise RaymarchError(f"{linked.name} is linked from another file; make it local first")
    collection = _collection_of(scene_of(context).collection, fills)
    shape = new_shape(context, f"{collection.name.removesuffix('.svg')} Shape", "EXTRUSION")
    settings_of(shape).sdf.source_collection = collection

    turn = fills[0].matrix_world.to_quaternion().to_matrix().to_4x4()
    to_plane = turn.transposed()
    points = np.concatenate(
        [transformed(np.array(to_plane @ own.matrix_world), _points(context, own)) for own in fills]
    )
    shape.matrix_world = turn @ Matrix.Translation(((points.min(axis=0) + points.max(axis=0)) / 2).tolist())
    outermost = [fill for fill in fills if fill.parent not in fills]
    parents = {fill.parent if fill.parent_type == "OBJECT" else None for fill in outermost}
    attach(shape, parents.pop() if len(parents) == 1 else None)
    view_layer_of(context).update()
    for fill in outermost:
        reparent(fill, shape)
    take_over(context, shape)
    return shape


def _collection_of(master: Collection, fills: list[Object]) -> Collection:
    """Returns a collection that holds these fills and no others, in this order."""
    home = fills[0].users_collection[0]
    if home != master and [item for item in home.all_objects if is_filled(item)] == fills:
        return home
    collection = bpy.data.collections.new("Logo")
    home.children.link(collection)
    for fill in fills:
        fill.users_collection[0].objects.unlink(fill)
        collection.objects.link(fill)
    return collection


def take_over(context: Context, shape: Object) -> None:
    """Makes a new shape stand in for the sources that it points at."""
    sdf = settings_of(shape).sdf
    sources = [source for source in sources_of(sdf) if sdf.source or is_filled(source)]
    update_source_modifiers()
    view_layer_of(context).update()
    evaluated = [source.evaluated_get(context.evaluated_depsgraph_get()) for source in sources]
    sdf.use_source_look = sdf.shape in {"EXTRUSION", "MESH"} and any(map(_has_look, (*sources, *evaluated)))
    if sdf.shape == "MESH" and (source := sdf.source) and source.find_armature() and not source.library:
        source.add_rest_position_attribute = True  # holds Generated coordinates in place through a subdivision
    _suit_size(context, shape)
    for source in sources:
        hide_source(source)


def _has_look(source: Object) -> bool:
    has_layers = isinstance(source.data, Mesh) and bool(source.data.color_attributes or source.data.uv_layers)
    return has_layers or any(slot.material for slot in source.material_slots)


def _suit_size(context: Context, shape: Object) -> None:
    """Sets each length from the size in the world, so that it does not matter whether the scale was applied."""
    own, matrix = settings_of(shape), np.array(shape.matrix_world)
    sdf, scale = own.sdf, lengths(matrix[:3, :3].T)
    scale = scale if scale.all() else np.ones(3)  # it may be keyed to grow from nothing
    mean_scale, inherited = np.cbrt(scale.prod()), inherited_scale(shape)
    sides, stroke = _measure(context, sdf)
    sides = sides * scale if sides.any() else 2 * scale
    size, stroke = sides.max(), stroke * scale[:2].min() or sides.max()

    half_thickness = 0.06 * size
    sdf.rounding, sdf.thickness, sdf.point_radius = 0, half_thickness / mean_scale, 0.05 * size / mean_scale
    if sdf.shape == "EXTRUSION":
        # A stroke is as deep as it is wide, so that it does not shrink when it inflates.
        half_thickness = min(half_thickness, max(stroke / 2, 0.02 * np.sqrt(sides[0] * sides[1])))
        sdf.thickness, sides[2] = half_thickness / scale[2], 2 * half_thickness
        sdf.rounding = min(0.008 * size, 0.15 * stroke) / inherited
    elif sdf.shape == "REVOLVE":
        sides = np.maximum(sides, 2 * size * np.array((1, 1, sides[2] < 1e-4 * size)))
    elif sdf.shape in {"TUBE", "POINTS"}:
        sides = sides + 2 * half_thickness
    sdf.relief = 0.5 * half_thickness / inherited
    sdf.blend, sdf.use_auto_blend = half_thickness / inherited, True
    sdf.noise_size = 0.35 * size / mean_scale  # type: ignore[attr-defined]
    sdf.repeat_offset = Vector(1.25 * np.maximum(sides, half_thickness) / scale)
    if own.wire_size:
        own.wire_size = 0.2 * size / mean_scale
    else:
        shape.empty_display_size = 0.2 * size / mean_scale


def _measure(context: Context, sdf: RaymarchShape) -> tuple[Array, float]:
    """Returns the sides of the box round the source, in its own space, and the width of its strokes or else 0."""
    if sdf.shape != "EXTRUSION":
        return np.ptp(_points(context, sources_of(sdf)[0]), axis=0), 0
    try:
        outline = FillReader().read(sdf, context.evaluated_depsgraph_get()).outline
    except RaymarchError:  # the sidebar will say why
        return np.zeros(3), 0
    return 2 * outline.half_size, outline.stroke_width


def _points(context: Context, source: Object) -> Array:
    """Returns points that span the source. Blender's box round a filled curve can be wider by its radius of 1."""
    evaluated = source.evaluated_get(context.evaluated_depsgraph_get())
    mesh = evaluated.to_mesh() if source.type in {"CURVE", "FONT", "SURFACE"} else None
    points = column(mesh.vertices, "co", "f4", 3) if mesh and mesh.vertices else np.array(evaluated.bound_box)
    evaluated.to_mesh_clear()
    return np.nan_to_num(points.astype(float))
