"""Turns empties and metaballs into shapes."""

from typing import Any

from mathutils import Matrix, Vector

from ..scene.properties.settings import settings_of
from .adding import new_empty, put_last

_METABALL_SHAPES = {"BALL": "SPHERE", "ELLIPSOID": "SPHERE", "CAPSULE": "CAPSULE", "CUBE": "BOX", "PLANE": "BOX"}
_EMPTY_SHAPES = {"CUBE": "BOX", "CONE": "CONE", "CIRCLE": "TORUS"}


def convert_to_shapes(context: Any, objects: list[Any]) -> list[Any]:
    shapes = []
    for item in sorted(objects, key=lambda item: item.name):
        if item.type == "EMPTY":
            shape, size = _EMPTY_SHAPES.get(item.empty_display_type, "SPHERE"), item.empty_display_size
            item.delta_scale *= size
            item.empty_display_size = 1
            settings_of(item).role = "SHAPE"
            settings_of(item).sdf.shape = shape
            shapes.append(item)
        elif item.type == "META":
            shapes += [_from_element(context, item, element) for element in item.data.elements if not element.hide]
    # Negative metaballs cut all the others, whatever their order.
    put_last(context.scene, sorted(shapes, key=lambda shape: settings_of(shape).sdf.operation == "SUBTRACT"))
    for item in objects:
        if item.type == "META":
            item.hide_render = True
            item.hide_set(True)
    return shapes


def _from_element(context: Any, metaball: Any, element: Any) -> Any:
    # A lone element's field is stiffness * (1 - (r / radius)^2)^3, and its surface is where that meets the threshold.
    radius = element.radius * max(1 - (metaball.data.threshold / max(element.stiffness, 1e-6)) ** (1 / 3), 0.01) ** 0.5
    size, rotation = Vector((element.size_x, element.size_y, element.size_z)), element.rotation.copy()
    scale = {
        "BALL": Vector((radius,) * 3),
        "ELLIPSOID": size * radius,
        "CAPSULE": Vector((2 * radius, 2 * radius, size.x + radius)),
        "PLANE": Vector((size.x + radius, size.y + radius, radius)),
        "CUBE": size + Vector((radius,) * 3),
    }[element.type]
    if element.type == "CAPSULE":
        rotation @= Vector((0, 0, 1)).rotation_difference((1, 0, 0))
    shape = new_empty(context, metaball.name, "SHAPE")
    shape.parent = metaball
    shape.matrix_basis = Matrix.LocRotScale(element.co, rotation, scale)
    sdf = settings_of(shape).sdf
    sdf.shape, sdf.rounding, sdf.blend = _METABALL_SHAPES[element.type], radius, element.radius - radius
    sdf.operation = "SUBTRACT" if element.use_negative else "UNION"
    if metaball.active_material:
        sdf.color = metaball.active_material.diffuse_color[:3]
    return shape
