"""Makes new emitters, shapes and groups."""

from colorsys import hsv_to_rgb
from typing import Any

import bpy
from mathutils import Matrix

from ..core.shapes.catalog import SHAPE_NAMED
from ..scene.properties.settings import role_of, settings_of


def new_empty(context: Any, name: str, role: str) -> Any:
    empty = bpy.data.objects.new(name, None)
    collection = context.collection
    is_editable = collection and not collection.library and not collection.override_library
    (collection if is_editable else context.scene.collection).objects.link(empty)
    if (space := context.space_data) and space.type == "VIEW_3D" and space.local_view:
        context.view_layer.update()
        empty.local_view_set(space, True)
    settings_of(empty).role = role
    return empty


def put_last(scene: Any, operands: list[Any]) -> None:
    """Puts these shapes and groups at the end of the order."""
    others = set(scene.objects).difference(operands)
    orders = [settings_of(other).sdf.order for other in others if role_of(other) in {"SHAPE", "GROUP"}]
    for order, operand in enumerate(operands, start=max(orders, default=-1) + 1):
        settings_of(operand).sdf.order = order


def attach(child: Any, parent: Any) -> None:
    """Parents it where it stands."""
    world = child.matrix_world.copy()
    child.parent, child.parent_type = parent, "OBJECT"
    child.matrix_parent_inverse = parent.matrix_world.inverted_safe() if parent else Matrix()
    child.matrix_basis = world


def new_shape(context: Any, name: str, kind: str) -> Any:
    shape = new_empty(context, name, "SHAPE")
    put_last(context.scene, [shape])
    sdf = settings_of(shape).sdf
    sdf.shape = kind
    # Hues a golden angle apart, so that each new shape differs from the last and blends show.
    sdf.color = (0.5, 0.5, 0.52) if kind == "PLANE" else hsv_to_rgb((0.03 + 0.382 * sdf.order) % 1, 0.88, 0.85)
    sdf.rounding = 0.08 if SHAPE_NAMED[kind].has_edges else 0
    if kind == "STAR":
        shape.scale.z = 0.3
    return shape


def starter_source(shape: str) -> Any:
    """A default text or curve, for when none is selected."""
    data: Any
    if shape == "EXTRUSION":
        data = bpy.data.curves.new("Text", "FONT")
        data.body, data.size, data.offset, data.align_x, data.align_y = "Melt", 1.6, 0.02, "CENTER", "CENTER"
    else:
        data = bpy.data.curves.new("Curve", "CURVE")
        data.dimensions, data.resolution_u = "3D", 24
        points = data.splines.new("BEZIER").bezier_points
        points.add(3)
        for point, place in zip(
            points, ((-1.6, 0, 0), (-0.5, 0.5, 0.7), (0.5, -0.5, -0.4), (1.6, 0, 0.5)), strict=True
        ):
            point.co, point.handle_left_type, point.handle_right_type = place, "AUTO", "AUTO"
    return bpy.data.objects.new(data.name, data)
