"""Compiles the nodes that read the surface, its object or the ray. In the GLSL, `at` is a ShadingPoint."""

from collections.abc import Iterable

import numpy as np
from bpy.types import ShaderNodeAttribute, ShaderNodeTexCoord, ShaderNodeUVMap, ShaderNodeVertexColor, bpy_struct

from ..access import array_values, default_value, present
from .program import Handler, NodeContext, Scalar, Value, formatted


def _normal(node: NodeContext, kind: str = "NORMAL") -> str:
    return f"shading_normal(at, {node.program.attribute(kind)}.xyz)"


def _texture_coordinate(node: NodeContext) -> str:
    program = node.program
    if node.output in {"UV", "Generated"}:
        return f"{program.attribute(node.output.upper())}.xyz"
    if node.output == "Normal":
        return f"node_normalize({program.attribute('NORMAL')}.xyz) * (1.0 - 2.0 * at.backfacing)"
    if node.output == "Object" and (anchor := node.data_as(ShaderNodeTexCoord).object):
        program.reads_objects = True
        inverse = anchor.evaluated_get(program.depsgraph).matrix_world.inverted_safe()
        return f"node_transform({program.table(np.array(inverse)[:3])}, at.position)"
    return node.pick(node.output, {"Object": "at.local", "Camera": "at.camera"})


def _geometry(node: NodeContext) -> str:
    if node.output in {"Normal", "True Normal"}:
        return _normal(node, "NORMAL" if node.output == "Normal" else "FACE_NORMAL")
    known = {"Position": "position", "Incoming": "incoming", "Backfacing": "backfacing"}
    return f"at.{node.pick(node.output, known)}"


def _attribute(node: NodeContext) -> str:
    data, program = node.data_as(ShaderNodeAttribute), node.program
    name = data.attribute_name
    if data.attribute_type == "GEOMETRY":
        value = program.attribute("NAMED", name)
    else:
        depsgraph = program.depsgraph
        owner = program.owner()
        scene_wide = depsgraph.view_layer_eval, depsgraph.scene_eval, present(depsgraph.scene_eval).world
        holders = scene_wide if data.attribute_type == "VIEW_LAYER" else (owner, owner.data if owner else None)
        value = f"material_constant({program.table([_property(holders, name)])})"
    parts = {"Alpha": f"{value}.w", "Color": f"{value}.xyz", "Vector": f"{value}.xyz"}
    return parts.get(node.output, f"dot({value}.xyz, vec3(1.0 / 3.0))")


def _property(holders: Iterable[bpy_struct | None], name: str) -> tuple[float, ...]:
    """Returns, as RGBA, the custom or built-in property of the first holder that has it."""
    for holder in filter(None, holders):
        try:
            custom = holder.get(name)
            values = np.array(holder.path_resolve(name) if custom is None else custom, float).ravel()
        except (ValueError, TypeError):
            continue
        padding = (values[0],) * 3 if len(values) == 1 else (0, 0, 0)
        return (*values, *(*padding, 1)[len(values) :])[:4]
    return (0, 0, 0, 0)


def _color_attribute(node: NodeContext) -> str:
    name = node.data_as(ShaderNodeVertexColor).layer_name
    return f"{node.program.attribute('COLOR', name)}.{'w' if node.output == 'Alpha' else 'xyz'}"


def _object_info(node: NodeContext) -> str:
    if node.output == "Location":
        return "at.origin"
    owner = node.program.owner()
    *color, alpha = array_values(owner.color) if owner else (1, 1, 1, 1)
    values: dict[str, Value] = {"Color": tuple(color), "Alpha": alpha, "Object Index": owner.pass_index if owner else 0}
    # This is GLSL, so that the material counts as see-through whichever object wears it.
    return node.program.code(node.pick(node.output, values))


def _view_dependent(node: NodeContext) -> str:
    """Compiles Fresnel and Layer Weight. A bump on their normal is ignored."""
    cosine = f"abs(dot({_normal(node)}, at.incoming))"
    if node.output == "Facing":
        return formatted(f"node_facing({cosine}, {{Blend}})", node)
    ior = "max({IOR}, 1e-5)" if node.data.type == "FRESNEL" else "1.0 / max(1.0 - {Blend}, 1e-5)"
    return formatted(f"node_fresnel({cosine}, {ior}, at.backfacing)", node)


def _light_path(node: NodeContext) -> Scalar:
    return "length(at.camera)" if node.output == "Ray Length" else float(node.output == "Is Camera Ray")


def _camera_data(node: NodeContext) -> str:
    known = {"View Vector": "normalize(at.camera)", "View Z Depth": "at.camera.z", "View Distance": "length(at.camera)"}
    return node.pick(node.output, known)


INPUTS: dict[str, Handler] = {
    "VALUE": lambda node: default_value(node.data.outputs[0]),
    "RGB": lambda node: default_value(node.data.outputs[0])[:3],
    "TEX_COORD": _texture_coordinate,
    "UVMAP": lambda node: f"{node.program.attribute('UV', node.data_as(ShaderNodeUVMap).uv_map)}.xyz",
    "NEW_GEOMETRY": _geometry,
    "ATTRIBUTE": _attribute,
    "VERTEX_COLOR": _color_attribute,
    "OBJECT_INFO": _object_info,
    "FRESNEL": _view_dependent,
    "LAYER_WEIGHT": _view_dependent,
    "LIGHT_PATH": _light_path,
    "CAMERA": _camera_data,
}
