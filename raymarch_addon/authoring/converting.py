"""Turns empties and metaballs into shapes."""

import bpy
from bpy.types import Context, MetaBall, MetaElement, Object
from mathutils import Matrix, Vector

from ..scene.access import array_values, data_of, scene_of
from ..scene.animation import animated_paths
from ..scene.properties.settings import settings_of
from .adding import compensate_children, new_empty, put_last

_METABALL_SHAPES = {"BALL": "SPHERE", "ELLIPSOID": "SPHERE", "CAPSULE": "CAPSULE", "CUBE": "BOX", "PLANE": "BOX"}
_EMPTY_SHAPES = {"CUBE": "BOX", "CONE": "CONE", "CIRCLE": "TORUS"}
_CONTAINERS = {"COLLECTION", "SCENE", "SCREEN", "WINDOWMANAGER", "WORKSPACE"}  # these only list an object


def convert_to_shapes(context: Context, objects: list[Object]) -> list[Object]:
    """Returns the shapes that these objects have become. Metaballs are kept, and hidden."""
    shapes = []
    for item in sorted(objects, key=lambda item: item.name):
        if item.type == "EMPTY":
            shapes.append(_from_empty(context, item))
        elif isinstance(item.data, MetaBall):
            shapes += [_from_element(context, item, element) for element in item.data.elements if not element.hide]
    # Negative metaballs cut all the others, whatever their order.
    put_last(scene_of(context), sorted(shapes, key=lambda shape: settings_of(shape).sdf.operation == "SUBTRACT"))
    for item in objects:
        if item.type == "META":
            item.hide_render = True
            item.hide_set(True)
    return shapes


def _from_empty(context: Context, empty: Object) -> Object:
    """Returns a shape as large as the empty is drawn. Where scaling the empty would show, the shape is a new child."""
    kind, size = _EMPTY_SHAPES.get(empty.empty_display_type, "SPHERE"), empty.empty_display_size
    if empty.library or (size != 1 and not _can_scale_alone(empty)):
        shape = new_empty(context, f"{empty.name} Shape", "SHAPE")
        shape.parent, shape.scale = empty, (size, size, size)
    else:
        shape = empty
        shape.delta_scale *= size
        compensate_children(shape, Matrix.Scale(1 / size, 4))
        settings_of(shape).role = "SHAPE"
    settings_of(shape).sdf.shape = kind
    return shape


def _can_scale_alone(empty: Object) -> bool:
    """Says whether its delta scale is free to change, and reaches nothing but children that can be compensated."""
    has_force_field = empty.field is not None and empty.field.type != "NONE"
    if empty.is_instancer or has_force_field or empty.constraints or "delta_scale" in animated_paths(empty):
        return False
    if any(child.library or child.override_library for child in empty.children):
        return False
    return not _has_dependants(empty)


def _has_dependants(empty: Object) -> bool:
    """Says whether a constraint, modifier, driver or node refers to it."""
    # Blender does not say why one object uses another, so the children are detached while it is asked.
    parent_inverses = {child: child.matrix_parent_inverse.copy() for child in empty.children}
    for child in parent_inverses:
        child.parent = None
    users = bpy.data.user_map(subset=[empty])[empty]
    for child, parent_inverse in parent_inverses.items():
        child.parent, child.matrix_parent_inverse = empty, parent_inverse
    return any(user != empty and user.id_type not in _CONTAINERS for user in users)


def _from_element(context: Context, metaball: Object, element: MetaElement) -> Object:
    # A lone element's field is stiffness * (1 - (r / radius)^2)^3, and its surface is where that meets the threshold.
    threshold = data_of(metaball, MetaBall).threshold
    radius = element.radius * max(1 - (threshold / max(element.stiffness, 1e-6)) ** (1 / 3), 0.01) ** 0.5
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
    shape.matrix_basis = Matrix.LocRotScale(element.co[:], rotation, scale[:])
    sdf = settings_of(shape).sdf
    sdf.shape, sdf.rounding, sdf.blend = _METABALL_SHAPES[element.type], radius, element.radius - radius
    sdf.operation = "SUBTRACT" if element.use_negative else "UNION"
    if metaball.active_material:
        sdf.color = array_values(metaball.active_material.diffuse_color)[:3]
    return shape
