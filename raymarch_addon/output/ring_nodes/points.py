"""Adds the nodes that describe the point at which the rings are read."""

from math import tau

from bpy.types import NodeTree

from ...scene.sonar.wave_marks import LINKS
from ..nodes.formulas import (
    SHADER,
    Value,
    Values,
    add_node,
    combine,
    math,
    mix,
    nodes_out,
    outputs_of,
    scaled,
    separate,
)
from ..renders.edits import ADDED, BAKED
from .wavefront import along_axes

_WORLD_AXES = (1, 0, 0), (0, 1, 0), (0, 0, 1)
_DIGIT_SHIFTS = (1, 251, 63001)  # These split one random number into three.


def world_position(tree: NodeTree) -> Value:
    if tree.bl_idname == SHADER:
        return nodes_out(tree, "ShaderNodeNewGeometry")[0]
    local = nodes_out(tree, "GeometryNodeInputPosition")[0]
    return nodes_out(tree, "FunctionNodeTransformPoint", {0: local, 1: _own_object(tree)["Transform"]})[0]


def surface_point(position: Value, links_attribute: str = LINKS) -> Values:
    """Returns all that any look reads of a surface. The caller removes the nodes that turn out unused."""
    is_shaded = position.tree.bl_idname == SHADER
    return {"Position": position, **(_shaded(position, links_attribute) if is_shaded else _on_geometry(position))}


def is_linked(point: Values, factor: Value) -> Value:
    """Tells whether the point's object is in a linked collection, which `link_factor` names. 0 names none."""
    return math("LENGTH", math("SNAP", math("FRACTION", scaled(point["Links"], factor)), 0.5)) > 0


def is_among(point: Values, factor: Value) -> Value:
    """Works like `is_linked`, but 0 stands for everything."""
    return math("MAXIMUM", is_linked(point, factor), factor < 1e-9)


def _shaded(position: Value, links_attribute: str) -> Values:
    tree = position.tree
    geometry = outputs_of(add_node(tree, "ShaderNodeNewGeometry"))
    true_normal = geometry["True Normal"]
    spaces = {"vector_type": "VECTOR", "convert_from": "OBJECT", "convert_to": "WORLD"}
    axes = [
        math("NORMALIZE", nodes_out(tree, "ShaderNodeVectorTransform", {0: own}, **spaces)[0]) for own in _WORLD_AXES
    ]
    # No two samples of a render meet a surface at the same point.
    noise = nodes_out(tree, "ShaderNodeTexWhiteNoise", {"Vector": position})[0]
    random = math("FRACTION", scaled(_DIGIT_SHIFTS, noise))
    moment, area, turn = separate(random)
    radius = math("SQRT", area)
    # An instance has its own links and its instancer's. Native shapes have theirs on their faces. EEVEE gives a
    # material only eight attributes of objects, so each holds all the bits.
    sources = (links_attribute, "OBJECT"), (links_attribute, "INSTANCER"), (LINKS, "GEOMETRY")
    links = [separate(_attribute(tree, *source)[0])[0] for source in sources]
    is_shape = _attribute(tree, ADDED, "OBJECT")[2] + _attribute(tree, BAKED, "OBJECT")[2]
    return {
        "Normal": geometry["Normal"],
        "True Normal": true_normal,
        "Own Position": along_axes(axes, position - nodes_out(tree, "ShaderNodeObjectInfo")[0]),
        "Own Normal": along_axes(axes, true_normal),
        "Grazing": 1 - math("ABSOLUTE", math("DOT_PRODUCT", geometry["Normal"], geometry["Incoming"])),
        "Random": moment,
        "Disc X": radius * math("COSINE", turn * tau),
        "Disc Y": radius * math("SINE", turn * tau),
        "Jitter": math("CROSS_PRODUCT", true_normal, math("MULTIPLY_ADD", random, 1.5, -0.75)),
        "Has Edges": is_shape < 0.5,  # Those of native shapes change from frame to frame.
        "Links": combine(tree, *links) + 0.5,
    }


def _attribute(tree: NodeTree, name: str, kind: str) -> list[Value]:
    return nodes_out(tree, "ShaderNodeAttribute", attribute_type=kind, attribute_name=name)


def _own_object(tree: NodeTree) -> Values:
    owner = nodes_out(tree, "GeometryNodeSelfObject")[0]
    return outputs_of(add_node(tree, "GeometryNodeObjectInfo", {"Object": owner}))


def _on_geometry(position: Value) -> Values:
    """Geometry is read once, so nothing is random. A point that is on no face counts as facing up."""
    tree = position.tree
    owner = _own_object(tree)
    stretched = math("NORMALIZE", nodes_out(tree, "GeometryNodeInputNormal")[0] / owner["Scale"])
    turned = nodes_out(tree, "FunctionNodeRotateVector", {0: stretched, 1: owner["Rotation"]})[0]
    normal = mix((0, 0, 1), turned, nodes_out(tree, "GeometryNodeInputMeshVertexNeighbors")[1] > 0)
    axes = [nodes_out(tree, "FunctionNodeRotateVector", {0: own, 1: owner["Rotation"]})[0] for own in _WORLD_AXES]
    zero, one = (math("ADD", nodes_out(tree, "ShaderNodeValue")[0] * 0, number) for number in (0, 1))
    return {
        "Normal": normal,
        "True Normal": normal,
        "Own Position": along_axes(axes, position - owner["Location"]),
        "Own Normal": along_axes(axes, normal),
        "Grazing": one,
        **dict.fromkeys(("Disc X", "Disc Y"), zero),
        **dict.fromkeys(("Jitter", "Links"), combine(tree, 0, 0, 0)),
    }
