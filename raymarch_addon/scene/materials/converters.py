"""Compiles the nodes that turn values into other values. Their GLSL is in shaders/materials/converters.glsl."""

from collections.abc import Sequence

import numpy as np
from bpy.types import (
    ShaderNodeClamp,
    ShaderNodeCombineColor,
    ShaderNodeFloatCurve,
    ShaderNodeMapping,
    ShaderNodeMapRange,
    ShaderNodeMath,
    ShaderNodeMix,
    ShaderNodeMixRGB,
    ShaderNodeRGBCurve,
    ShaderNodeSeparateColor,
    ShaderNodeValToRGB,
    ShaderNodeVectorMath,
)

from ..access import array_values, present
from .program import Handler, NodeContext, formatted

_TABLE_PLACES = np.linspace(0, 1, 257).tolist()

# These hold for numbers and for vectors.
_COMMON_MATH = {
    "ADD": "{0} + {1}",
    "SUBTRACT": "{0} - {1}",
    "MULTIPLY": "{0} * {1}",
    "DIVIDE": "node_divide({0}, {1})",
    "MULTIPLY_ADD": "{0} * {1} + {2}",
    "ABSOLUTE": "abs({0})",
    "MINIMUM": "min({0}, {1})",
    "MAXIMUM": "max({0}, {1})",
    "SIGN": "sign({0})",
    "FLOOR": "floor({0})",
    "CEIL": "ceil({0})",
    "MODULO": "{0} - {1} * node_truncate(node_divide({0}, {1}))",
    "WRAP": "{0} - ({1} - {2}) * floor(node_divide({0} - {2}, {1} - {2}))",
    "SNAP": "floor(node_divide({0}, {1})) * {1}",
    "SINE": "sin({0})",
    "COSINE": "cos({0})",
    "TANGENT": "sin({0}) / cos({0})",
}
_MATH = _COMMON_MATH | {
    "POWER": "node_power({0}, {1})",
    "LOGARITHM": "min({0}, {1}) > 0.0 ? node_divide(log2({0}), log2({1})) : 0.0",
    "SQRT": "sqrt(max({0}, 0.0))",
    "INVERSE_SQRT": "node_divide(1.0, sqrt(max({0}, 0.0)))",
    "EXPONENT": "exp({0})",
    "LESS_THAN": "float({0} < {1})",
    "GREATER_THAN": "float({0} > {1})",
    "COMPARE": "float(abs({0} - {1}) <= max({2}, 1e-5))",
    "SMOOTH_MIN": "node_smooth_min({0}, {1}, {2})",
    "SMOOTH_MAX": "-node_smooth_min(-{0}, -{1}, {2})",
    "ROUND": "floor({0} + 0.5)",
    "TRUNC": "node_truncate({0})",
    "FRACT": "fract({0})",
    "FLOORED_MODULO": "{0} - {1} * floor(node_divide({0}, {1}))",
    "PINGPONG": "abs(fract(node_divide({0} - {1}, 2.0 * {1})) * 2.0 * {1} - {1})",
    "ARCSINE": "asin(clamp({0}, -1.0, 1.0))",
    "ARCCOSINE": "acos(clamp({0}, -1.0, 1.0))",
    "ARCTANGENT": "atan({0}, 1.0)",
    "ARCTAN2": "bearing(vec2({1}, {0}))",
    "SINH": "0.5 * (exp({0}) - exp(-{0}))",
    "COSH": "0.5 * (exp({0}) + exp(-{0}))",
    "TANH": "1.0 - 2.0 / (exp(2.0 * {0}) + 1.0)",
    "RADIANS": "{0} * RS_PI / 180.0",
    "DEGREES": "{0} * 180.0 / RS_PI",
}
_VECTOR_MATH = _COMMON_MATH | {
    "CROSS_PRODUCT": "cross({0}, {1})",
    "PROJECT": "{1} * node_divide(dot({0}, {1}), dot({1}, {1}))",
    "REFLECT": "reflect({0}, node_normalize({1}))",
    "DOT_PRODUCT": "dot({0}, {1})",
    "DISTANCE": "distance({0}, {1})",
    "LENGTH": "length({0})",
    "SCALE": "{0} * {Scale}",
    "NORMALIZE": "node_normalize({0})",
    "FRACTION": "fract({0})",
}
# These are what each mode gives at a factor of 1. All of these are linear in the factor.
_BLENDS = {
    "MIX": "{b}",
    "ADD": "{a} + {b}",
    "SUBTRACT": "{a} - {b}",
    "MULTIPLY": "{a} * {b}",
    "DIVIDE": "node_divide({a}, {b})",
    "DARKEN": "min({a}, {b})",
    "LIGHTEN": "max({a}, {b})",
    "SCREEN": "{a} + {b} - {a} * {b}",
    "DIFFERENCE": "abs({a} - {b})",
    "EXCLUSION": "{a} + {b} - 2.0 * {a} * {b}",
    "OVERLAY": "mix(2.0 * {a} * {b}, 1.0 - 2.0 * (1.0 - {a}) * (1.0 - {b}), step(vec3(0.5), {a}))",
    "SOFT_LIGHT": "(1.0 - {a}) * {a} * {b} + {a} * ({a} + {b} - {a} * {b})",
    "LINEAR_LIGHT": "{a} + 2.0 * {b} - 1.0",
}
_MAPPINGS = {
    "POINT": "node_rotation({Rotation}) * ({Vector} * {Scale}) + {Location}",
    "VECTOR": "node_rotation({Rotation}) * ({Vector} * {Scale})",
    "TEXTURE": "node_divide(({Vector} - {Location}) * node_rotation({Rotation}), {Scale})",
    "NORMAL": "node_normalize(node_rotation({Rotation}) * node_divide({Vector}, {Scale}))",
}
_RANGE_SHARES = {
    "LINEAR": "{share}",
    "STEPPED": "node_divide(floor({share} * ({Steps} + 1.0)), {Steps})",
    "SMOOTHSTEP": "soft_step(0.0, 1.0, {share})",
    "SMOOTHERSTEP": "node_fade(unit_clamp({share}))",
}


def _math(node: NodeContext) -> str:
    data = node.data_as(ShaderNodeMath)
    result = formatted(node.pick(data.operation, _MATH), node)
    return f"unit_clamp({result})" if data.use_clamp else result


def _blended(node: NodeContext, mode: str, factor: str, first: str, second: str, *, clamps: bool) -> str:
    full = node.pick(mode, _BLENDS).format(a=first, b=second)
    result = f"mix({first}, {full}, vec3({factor}))"
    return f"node_clamp({result})" if clamps else result


def _mix(node: NodeContext) -> str:
    data = node.data_as(ShaderNodeMix)
    factor = f"node_clamp({node['Factor']})" if data.clamp_factor else node["Factor"]
    if data.data_type == "RGBA":
        return _blended(node, data.blend_type, factor, node["A"], node["B"], clamps=data.clamp_result)
    return formatted(f"{{A}} + ({{B}} - {{A}}) * {factor}", node)


def _mix_rgb(node: NodeContext) -> str:
    data = node.data_as(ShaderNodeMixRGB)
    return _blended(node, data.blend_type, f"unit_clamp({node[0]})", node[1], node[2], clamps=data.use_clamp)


def _map_range(node: NodeContext) -> str:
    data = node.data_as(ShaderNodeMapRange)
    node.pick(data.data_type, {"FLOAT": None})
    share = _RANGE_SHARES[data.interpolation_type].replace("{share}", "node_divide({0} - {1}, {2} - {1})")
    if data.clamp:
        share = f"unit_clamp({share})"
    return formatted(f"mix({{3}}, {{4}}, {share})", node)


def _clamp(node: NodeContext) -> str:
    ranged = "clamp({Value}, min({Min}, {Max}), max({Min}, {Max}))"
    return formatted(
        ranged if node.data_as(ShaderNodeClamp).clamp_type == "RANGE" else "min(max({Value}, {Min}), {Max})", node
    )


def _looked_up(node: NodeContext, rows: Sequence[Sequence[float]], place: str, *, is_smooth: bool = True) -> str:
    return f"node_lookup({node.program.table(rows)}, {len(rows)}, {place}, {str(is_smooth).lower()})"


def _color_ramp(node: NodeContext) -> str:
    ramp = present(node.data_as(ShaderNodeValToRGB).color_ramp)
    rows = [array_values(ramp.evaluate(place)) for place in _TABLE_PLACES]
    color = _looked_up(node, rows, node[0], is_smooth=ramp.interpolation != "CONSTANT")
    return f"{color}.w" if node.output == "Alpha" else f"{color}.xyz"


def _float_curve(node: NodeContext) -> str:
    mapping = present(node.data_as(ShaderNodeFloatCurve).mapping)
    rows = [(mapping.evaluate(mapping.curves[0], place),) for place in _TABLE_PLACES]
    return f"mix({node[1]}, {_looked_up(node, rows, node[1])}.x, {node[0]})"


def _rgb_curves(node: NodeContext) -> str:
    mapping = present(node.data_as(ShaderNodeRGBCurve).mapping)
    *channels, common = mapping.curves
    parts = []
    for axis, curve in zip("xyz", channels, strict=True):
        rows = [(mapping.evaluate(curve, mapping.evaluate(common, place)),) for place in _TABLE_PLACES]
        parts.append(f"{_looked_up(node, rows, f'{node[1]}.{axis}')}.x")
    return f"mix({node[1]}, vec3({', '.join(parts)}), vec3({node[0]}))"


def _separated(node: NodeContext, template: str = "{0}") -> str:
    index = [socket.identifier for socket in node.data.outputs].index(node.output)
    return f"{formatted(template, node)}.{'xyz'[index]}"


def _separate_color(node: NodeContext) -> str:
    mode = node.data_as(ShaderNodeSeparateColor).mode
    return _separated(node, node.pick(mode, {"RGB": "{0}", "HSV": "node_hsv({0})"}))


def _combine_color(node: NodeContext) -> str:
    mode = node.data_as(ShaderNodeCombineColor).mode
    return formatted(node.pick(mode, {"RGB": "vec3({0}, {1}, {2})", "HSV": "node_rgb(vec3({0}, {1}, {2}))"}), node)


def _template(template: str) -> Handler:
    return lambda node: formatted(template, node)


CONVERTERS: dict[str, Handler] = {
    "MATH": _math,
    "VECT_MATH": lambda node: formatted(node.pick(node.data_as(ShaderNodeVectorMath).operation, _VECTOR_MATH), node),
    "MIX": _mix,
    "MIX_RGB": _mix_rgb,
    "MAP_RANGE": _map_range,
    "CLAMP": _clamp,
    "MAPPING": lambda node: formatted(_MAPPINGS[node.data_as(ShaderNodeMapping).vector_type], node),
    "VALTORGB": _color_ramp,
    "CURVE_FLOAT": _float_curve,
    "CURVE_RGB": _rgb_curves,
    "SEPXYZ": _separated,
    "SEPARATE_COLOR": _separate_color,
    "COMBXYZ": _template("vec3({0}, {1}, {2})"),
    "COMBINE_COLOR": _combine_color,
    "RGBTOBW": lambda node: node.program.converted(node.value(0), "RGBA", "VALUE"),
    "INVERT": _template("mix({1}, 1.0 - {1}, vec3({0}))"),
    "GAMMA": _template("vec3(node_power({0}.x, {1}), node_power({0}.y, {1}), node_power({0}.z, {1}))"),
    "BRIGHTCONTRAST": _template("max((1.0 + {2}) * {0} + {1} - 0.5 * {2}, vec3(0.0))"),
    "HUE_SAT": _template("mix({Color}, node_shift_hsv({Color}, {Hue}, {Saturation}, {Value}), vec3({Fac}))"),
}
