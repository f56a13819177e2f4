"""Builds the node group that scatters things on a live mesh, so that they stay put while its faces change.

Each shape's own space is divided into cells, with a fixed random seed point in each. A cell's instance sits where
the surface is nearest to its seed, and shrinks away as that place leaves the cell.
"""

import bpy
from bpy.types import Material, NodesModifier, NodeTree, NodeTreeInterfaceSocket, Object

from ... import compat
from ...scene.access import array_values, default_value, has_mark, narrowed, present
from ...scene.surfaces.materials import attribute_name
from ..nodes.formulas import (
    GEOMETRY,
    Input,
    Value,
    add_node,
    combine,
    faded_out,
    finish_group,
    group_inputs,
    math,
    new_group,
    nodes_out,
    outputs_of,
    scaled,
    separate,
)
from .writing import IS_EXPORTED, SHAPE_COPY, SHAPE_INDEX, SHAPE_POSITION, VELOCITY

SPACING = 0.2

_MARK = "raymarch_scatter"
_IS_SCATTERED = "is_scattered"  # on merged instances, so that a further scatter leaves them bare
_WORKING_ATTRIBUTES = ("place", "up", "cell", "group", "scale", "rotation")
_PROBES_PER_CELL = 50  # random points that find the cells which the surface crosses
_JITTER = 0.25  # of a cell
_FADE = 0.38, 0.48  # of a cell, from its middle
_SEAM_FADE = 0.05, 0.45  # of a cell, from the edge of a shape's share of the surface
_INPUTS = {
    "Instance": ("Object", None, "What is scattered. Its Z axis follows the normal"),
    "Spacing": ("Float", SPACING, "The distance between instances, in each shape's own space, where its radius is 1"),
    "Scale": ("Float", 1.0, "The size of the instances"),
    "Seed": ("Int", 0, "Chooses another arrangement"),
    "Merge": ("Bool", False, "Make the instances part of the mesh. A live mesh does so by itself for Alembic and USD"),
    "Merged Color": ("Color", (0.8, 0.8, 0.8, 1), "What merged instances show in place of their materials"),
}


def add_scatter(item: Object, instance: Object | None, **inputs: float) -> None:
    """Adds a modifier with the group. `inputs` are further ones, by their labels."""
    modifier = narrowed(item.modifiers.new("Scatter", "NODES"), NodesModifier)
    modifier.node_group = tree = _scatter_group()
    values: dict[str, Object | float | tuple[float, ...] | None] = {"Instance": instance, **inputs}
    if instance and instance.active_material:
        values["Merged Color"] = _color_of(instance.active_material)
    for socket in present(tree.interface).items_tree:
        if isinstance(socket, NodeTreeInterfaceSocket) and socket.name in values:
            compat.set_modifier_input(modifier, socket.identifier, values[socket.name])  # type: ignore[arg-type]
    item.update_tag()


def _color_of(material: Material) -> tuple[float, ...]:
    tree = material.node_tree
    shader = next((node for node in tree.nodes if node.type == "BSDF_PRINCIPLED"), None) if tree else None
    if shader and not shader.inputs["Base Color"].is_linked:
        return tuple(default_value(shader.inputs["Base Color"]))
    return array_values(material.diffuse_color)


def _scatter_group() -> NodeTree:
    """Returns the file's group, and makes it first if there is none, or only one that cannot merge."""
    groups = (tree for tree in bpy.data.node_groups if has_mark(tree, _MARK))
    return next((tree for tree in groups if "Merge" in present(tree.interface).items_tree), None) or _build()


def _build() -> NodeTree:
    kinds = {"Geometry": "Geometry"} | {name: kind for name, (kind, _, _) in _INPUTS.items()}
    tree = new_group("Scatter on Live Mesh", GEOMETRY, kinds, {"Geometry": "Geometry", "Points": "Geometry"})
    tree[_MARK], tree.is_modifier = True, True  # type: ignore[attr-defined]
    for socket in present(tree.interface).items_tree:
        if isinstance(socket, NodeTreeInterfaceSocket) and socket.name in _INPUTS:
            _, default, socket.description = _INPUTS[socket.name]
            socket.default_value = default  # type: ignore[attr-defined]
    given = group_inputs(tree)
    spacing = math("MAXIMUM", given["Spacing"], 0.005)
    at_rest = _at_rest(given["Geometry"], spacing, given["Seed"])
    cells = _crossed_cells(at_rest)

    cell, group = _named(tree, "cell", "FLOAT_VECTOR"), _named(tree, "group", "INT")
    noise = _noise(cell, group + 0.37 * given["Seed"])
    seed = cell + 0.5 + (noise - 0.5) * (2 * _JITTER)

    def nearest(name: str | None, point: Value) -> Value:
        value = _named(tree, name, "FLOAT_VECTOR") if name else _position(tree)
        inputs: dict[str, Input] = {"Mesh": at_rest, "Value": value, "Sample Position": point}
        inputs |= {"Group ID": _group(tree), "Sample Group ID": group}
        return nodes_out(tree, "GeometryNodeSampleNearestSurface", inputs, data_type="FLOAT_VECTOR")[0]

    on_surface, position = nearest(None, seed), nearest("place", seed)
    x, y, z = separate(math("ABSOLUTE", on_surface - cell - 0.5))
    size = faded_out(*_FADE, math("MAXIMUM", math("MAXIMUM", x, y), z)) * _clear_of_seams(at_rest, on_surface, group)
    # A second point, a fixed step away at rest, turns the instance along with its shape.
    heading = nearest("place", on_surface + math("NORMALIZE", _noise(noise, group) - 0.5) * 0.3) - position
    upright = nodes_out(tree, "FunctionNodeAlignRotationToVector", {"Vector": nearest("up", seed)}, axis="Z")[0]
    inputs: dict[str, Input] = {"Rotation": upright, "Vector": heading}
    rotation = nodes_out(tree, "FunctionNodeAlignRotationToVector", inputs, axis="X", pivot_axis="Z")[0]

    points = _stored(cells, "scale", "FLOAT", size * given["Scale"])
    points = _stored(points, VELOCITY, "FLOAT_VECTOR", nearest(VELOCITY, seed))
    points = _stored(points, "rotation", "QUATERNION", rotation)
    points = _stored(points, "id", "INT", separate(noise)[0] * 2**30)
    points = nodes_out(tree, "GeometryNodeSetPosition", {"Geometry": points, "Position": position})[0]
    scale = _named(tree, "scale", "FLOAT")
    points = _without(points, scale < 1e-6, "POINT")
    info = outputs_of(add_node(tree, "GeometryNodeObjectInfo", {"Object": given["Instance"], "As Instance": True}))
    inputs = {"Points": points, "Instance": info["Geometry"], "Scale": scale}
    inputs["Rotation"] = _named(tree, "rotation", "QUATERNION")
    instances = nodes_out(tree, "GeometryNodeInstanceOnPoints", inputs)[0]
    inputs = {"Geometry": given["Geometry"], "Value": _named(tree, IS_EXPORTED, "BOOLEAN")}
    is_exported = nodes_out(tree, "GeometryNodeSampleIndex", inputs, data_type="BOOLEAN")[0]
    inputs = {"Switch": is_exported + given["Merge"], "False": _joined(given["Geometry"], instances)}
    inputs["True"] = _merged(given["Geometry"], instances, given["Merged Color"])
    result = nodes_out(tree, "GeometryNodeSwitch", inputs, input_type="GEOMETRY")[0]
    return finish_group(tree, {"Geometry": result, "Points": points})


def _clear_of_seams(at_rest: Value, place: Value, group: Value) -> Value:
    """Falls to 0 where another shape takes over. The seeds beyond a seam are nearest to it, and would crowd there."""
    tree = at_rest.tree
    faces = nodes_out(tree, "GeometryNodeInputMeshEdgeNeighbors")[0]
    inputs: dict[str | int, Input] = {0: _without(at_rest, faces > 1.5, "EDGE"), "Sample Position": place}
    inputs |= {"Group ID": _group(tree), "Sample Group ID": group}
    found = outputs_of(add_node(tree, "GeometryNodeProximity", inputs, target_element="EDGES"))
    return 1 - faded_out(*_SEAM_FADE, found["Distance"]) * found["Is Valid"]


def _joined(first: Value, second: Value) -> Value:
    join = add_node(first.tree, "GeometryNodeJoinGeometry")
    for geometry in (second, first):
        first.tree.links.new(geometry.socket, join.inputs[0])
    return Value(join.outputs[0])


def _merged(mesh: Value, instances: Value, color: Value) -> Value:
    """Returns one mesh, on which the instances have the first material and a colour of their own.

    Alembic and USD go on showing an instance after it has gone, and assign materials only on their first frame.
    """
    tree = mesh.tree
    real = nodes_out(tree, "GeometryNodeRealizeInstances", {"Geometry": instances})[0]
    for name in (*_WORKING_ATTRIBUTES, attribute_name("color")):
        real = nodes_out(tree, "GeometryNodeRemoveAttribute", {"Geometry": real, "Name": name})[0]
    inputs: dict[str, Input] = {"Geometry": real, "Name": attribute_name("color"), "Value": color}
    real = nodes_out(tree, "GeometryNodeStoreNamedAttribute", inputs, data_type="BYTE_COLOR", domain="CORNER")[0]
    inputs = {"Geometry": _joined(mesh, _stored(real, _IS_SCATTERED, "BOOLEAN", True))}
    inputs["Selection"] = _named(tree, _IS_SCATTERED, "BOOLEAN")
    return nodes_out(tree, "GeometryNodeSetMaterialIndex", inputs)[0]


def _at_rest(mesh: Value, spacing: Value, seed: Value) -> Value:
    """Moves each point to its place in its shape's space, counted in cells, and notes where it came from."""
    tree = mesh.tree
    # The instances of an earlier scatter would otherwise be scattered on too.
    mesh = nodes_out(tree, "GeometryNodeSeparateComponents", {"Geometry": mesh})[0]
    mesh = _without(mesh, _named(tree, _IS_SCATTERED, "BOOLEAN"), "POINT")
    mesh = _stored(mesh, "place", "FLOAT_VECTOR", _position(tree))
    mesh = _stored(mesh, "up", "FLOAT_VECTOR", nodes_out(tree, "GeometryNodeInputNormal")[0])
    ends = nodes_out(tree, "GeometryNodeInputMeshEdgeVertices")[:2]
    first, second = (
        nodes_out(tree, "GeometryNodeFieldAtIndex", {"Index": end, "Value": _group(tree)}, data_type="INT")[0]
        for end in ends
    )
    is_seam = math("ABSOLUTE", first - second) > 0.5
    # Each seed turns and shifts the cells, so that flat faces do not lie between them, nor two scatters on each other.
    noise = _noise(combine(tree, seed, 0.3, 0.7), seed)
    inputs = {"Vector": _named(tree, SHAPE_POSITION, "FLOAT_VECTOR"), "Rotation": noise * 6}
    rest = scaled(nodes_out(tree, "ShaderNodeVectorRotate", inputs, rotation_type="EULER_XYZ")[0], 1 / spacing) + noise
    return nodes_out(tree, "GeometryNodeSetPosition", {"Geometry": _without(mesh, is_seam, "EDGE"), "Position": rest})[
        0
    ]


def _crossed_cells(at_rest: Value) -> Value:
    """Returns one point for each cell of each shape that the surface crosses."""
    tree = at_rest.tree
    probes = nodes_out(tree, "GeometryNodeDistributePointsOnFaces", {"Mesh": at_rest, "Density": _PROBES_PER_CELL})[0]
    probes = _stored(probes, "cell", "FLOAT_VECTOR", math("FLOOR", _position(tree)))
    probes = _stored(probes, "group", "INT", _group(tree))
    # Cells of different shapes must not meet, so each shape's lie on a lattice of their own.
    index, copy = _named(tree, SHAPE_INDEX, "INT"), _named(tree, SHAPE_COPY, "INT")
    shift = combine(tree, math("MODULO", index, 128), math("MODULO", copy, 128), _high_parts(index, copy))
    apart = _named(tree, "cell", "FLOAT_VECTOR") * 128 + shift
    probes = nodes_out(tree, "GeometryNodeSetPosition", {"Geometry": probes, "Position": apart})[0]
    merged = nodes_out(tree, "GeometryNodeMergeByDistance", {"Geometry": probes, "Distance": 0.1})[0]
    return _stored(merged, "cell", "FLOAT_VECTOR", math("FLOOR", (_position(tree) + 0.5) / 128))


def _high_parts(index: Value, copy: Value) -> Value:
    return math("MODULO", math("FLOOR", index / 128) + 11 * math("FLOOR", copy / 128), 128)


def _group(tree: NodeTree) -> Value:
    """Numbers each copy of each shape."""
    return _named(tree, SHAPE_INDEX, "INT") + _named(tree, SHAPE_COPY, "INT") * 1021


def _noise(vector: Value, number: Value) -> Value:
    return nodes_out(vector.tree, "ShaderNodeTexWhiteNoise", {"Vector": vector, "W": number}, noise_dimensions="4D")[1]


def _position(tree: NodeTree) -> Value:
    return nodes_out(tree, "GeometryNodeInputPosition")[0]


def _named(tree: NodeTree, name: str, kind: str) -> Value:
    return nodes_out(tree, "GeometryNodeInputNamedAttribute", {"Name": name}, data_type=kind)[0]


def _stored(geometry: Value, name: str, kind: str, value: Input) -> Value:
    inputs: dict[str, Input] = {"Geometry": geometry, "Name": name, "Value": value}
    return nodes_out(geometry.tree, "GeometryNodeStoreNamedAttribute", inputs, data_type=kind)[0]


def _without(geometry: Value, selection: Value, domain: str) -> Value:
    inputs = {"Geometry": geometry, "Selection": selection}
    return nodes_out(geometry.tree, "GeometryNodeDeleteGeometry", inputs, domain=domain)[0]
