"""Compiles the texture nodes. Their GLSL is in shaders/materials/textures.glsl."""

import numpy as np
from bpy.types import (
    ShaderNodeTexBrick,
    ShaderNodeTexGradient,
    ShaderNodeTexImage,
    ShaderNodeTexNoise,
    ShaderNodeTexVoronoi,
    ShaderNodeTexWave,
    ShaderNodeTexWhiteNoise,
)
from mathutils import Matrix

from ... import compat
from ..access import present
from .program import Handler, NodeContext, formatted

_EXTENSIONS = ("REPEAT", "EXTEND", "CLIP", "MIRROR")
_GRADIENTS = {
    "LINEAR": "{p}.x",
    "QUADRATIC": "max({p}.x, 0.0) * {p}.x",
    "EASING": "soft_step(0.0, 1.0, {p}.x)",
    "DIAGONAL": "0.5 * ({p}.x + {p}.y)",
    "RADIAL": "bearing({p}.xy) / RS_TAU + 0.5",
    "SPHERICAL": "0.999999 - length({p})",
    "QUADRATIC_SPHERE": "node_power(max(0.999999 - length({p}), 0.0), 2.0)",
}
_BANDS = {"X": "20.0 * {p}.x", "Y": "20.0 * {p}.y", "Z": "20.0 * {p}.z", "DIAGONAL": "dot({p}, vec3(10.0))"}
_RINGS = {"X": "{p}.yz", "Y": "{p}.xz", "Z": "{p}.xy", "SPHERICAL": "{p}"}
_WAVE_PROFILES = {
    "SIN": "0.5 - 0.5 * cos({phase})",
    "SAW": "fract({phase} / RS_TAU)",
    "TRI": "2.0 * abs(fract({phase} / RS_TAU + 0.5) - 0.5)",
}


def _coordinates(node: NodeContext, default: str = "GENERATED") -> str:
    """Returns where the texture is read: at its Vector input, and then through its own Texture Mapping."""
    program = node.program
    place = node["Vector"] if node.is_linked("Vector") else f"{program.attribute(default)}.xyz"
    if mapping := getattr(node.data, "texture_mapping", None):
        matrix = Matrix.LocRotScale(mapping.translation, mapping.rotation, mapping.scale)
        if matrix != Matrix():
            rows = np.array(matrix.inverted_safe() if mapping.vector_type == "TEXTURE" else matrix)[:3]
            place = f"node_transform({program.table(rows)}, {place})"
    return program.variable(place, "vec3")


def _as_output(node: NodeContext, value: str) -> str:
    return f"vec3({value})" if node.output == "Color" else value


def _image(node: NodeContext) -> str:
    data = node.data_as(ShaderNodeTexImage)
    node.pick(data.projection, {"FLAT": None})
    if data.image and data.image.source == "TILED" and len(data.image.tiles) > 1:
        raise node.unsupported("tiled")
    is_smooth = _glsl_bool(data.interpolation != "Closest")
    arguments = f"{_coordinates(node, 'UV')}.xy, {_EXTENSIONS.index(data.extension)}, {is_smooth}"

    def read(*, alpha: bool) -> str:
        return f"texture_image({node.program.image(data, alpha=alpha)}, {arguments})"

    if node.output == "Alpha":
        return f"{read(alpha=True)}.x"
    return f"{read(alpha=False)} * {read(alpha=True)}" if _gives_premultiplied(data) else read(alpha=False)


def _gives_premultiplied(texture: ShaderNodeTexImage) -> bool:
    """Tells whether a node premultiplies. Its colour is straight only if its alpha is used too, or is not real."""
    image = texture.image
    has_alpha = image and image.alpha_mode in {"STRAIGHT", "PREMUL"} and not present(image.colorspace_settings).is_data
    return bool(has_alpha) and not present(texture.outputs)["Alpha"].is_linked


def _glsl_bool(value: bool) -> str:
    return str(value).lower()


def _checker(node: NodeContext) -> str:
    factor = f"texture_checker({_coordinates(node)} * {node['Scale']})"
    return f"mix({node['Color2']}, {node['Color1']}, vec3({factor}))" if node.output == "Color" else factor


def _gradient(node: NodeContext) -> str:
    gradient = _GRADIENTS[node.data_as(ShaderNodeTexGradient).gradient_type]
    return _as_output(node, f"unit_clamp({gradient.format(p=_coordinates(node))})")


def _point(node: NodeContext, dimensions: int) -> str:
    """Returns the vec4 of a texture that has 1 to 4 dimensions."""
    if dimensions == 1:
        return f"vec4({node['W']}, 0.0, 0.0, 0.0)"
    return f"vec4({_coordinates(node)}, {node['W'] if dimensions == 4 else '0.0'})"


def _noise(node: NodeContext) -> str:
    data = node.data_as(ShaderNodeTexNoise)
    node.pick(data.noise_type, {"FBM": None})
    dimensions = int(data.noise_dimensions[0])
    point = formatted(f"distorted({_point(node, dimensions)} * {{Scale}}, {dimensions}, {{Distortion}})", node)
    point = node.program.variable(point, "vec4")
    shape = formatted(f"{dimensions}, {{Detail}}, {{Roughness}}, {{Lacunarity}}", node)
    offsets = ["", *(f" + noise_offset({dimensions + index}, {dimensions})" for index in range(2))]
    scaled = "0.5 + 0.5 * {}.y" if data.normalize else "{}.x"
    channels = [scaled.format(f"fractal_noise({point}{offset}, {shape})") for offset in offsets]
    return f"vec3({', '.join(channels)})" if node.output == "Color" else channels[0]


def _white_noise(node: NodeContext) -> str:
    if node.output == "Color":
        raise node.unsupported("color")
    dimensions = int(node.data_as(ShaderNodeTexWhiteNoise).noise_dimensions[0])
    vector = f"vec4({node['W']})" if dimensions == 1 else f"vec4({node[0]}, {node[1]})"
    return f"hash_floats({vector}, {dimensions})"


def _wave(node: NodeContext) -> str:
    data = node.data_as(ShaderNodeTexWave)
    point = node.program.variable(f"{_coordinates(node)} * {node['Scale']}", "vec3")
    phase = (
        _BANDS[data.bands_direction] if data.wave_type == "BANDS" else f"20.0 * length({_RINGS[data.rings_direction]})"
    )
    noise = f"fractal_noise(vec4({point} * {{Detail Scale}}, 0.0), 3, {{Detail}}, {{Detail Roughness}}, 2.0).y"
    phase = formatted(f"({phase.format(p=point)} + {{Phase Offset}} + {{Distortion}} * {noise})", node)
    return _as_output(node, _WAVE_PROFILES[data.wave_profile].format(phase=phase))


def _voronoi(node: NodeContext) -> str:
    data = node.data_as(ShaderNodeTexVoronoi)
    dimensions = node.pick(data.voronoi_dimensions, {"2D": 2, "3D": 3})
    if node.value("Detail") or data.normalize:
        raise node.unsupported("detail or normalize")
    uses_pcg = _glsl_bool(compat.VORONOI_USES_PCG)
    cells = f"voronoi_cells({_coordinates(node)} * {node['Scale']}, {dimensions}, {node['Randomness']}, {uses_pcg})"
    if data.feature == "DISTANCE_TO_EDGE":
        return f"voronoi_edge_distance({cells})"
    node.pick(data.feature, {"F1": None})
    metric = node.pick(data.distance, {"EUCLIDEAN": 0, "MANHATTAN": 1, "CHEBYCHEV": 2})
    nearest = f"voronoi_nearest({cells}, {metric})"
    return node.pick(node.output, {"Distance": f"{nearest}.w", "Color": f"voronoi_color({cells}, {nearest}.xyz)"})


def _brick(node: NodeContext) -> str:
    data, program = node.data_as(ShaderNodeTexBrick), node.program
    pattern = data.offset, data.offset_frequency, data.squash, data.squash_frequency
    rows = f"material_constant({program.table([pattern])})"
    sizes = "vec4({Brick Width}, {Row Height}, {Mortar Size}, {Mortar Smooth})"
    brick = program.variable(
        formatted(f"texture_brick({_coordinates(node)}.xy * {{Scale}}, {sizes}, {rows})", node), "vec2"
    )
    tinted = f"mix({{Color1}}, {{Color2}}, vec3(unit_clamp({brick}.y + {{Bias}})))"
    return formatted(f"mix({tinted}, {{Mortar}}, vec3({brick}.x))", node) if node.output == "Color" else f"{brick}.x"


TEXTURES: dict[str, Handler] = {
    "TEX_IMAGE": _image,
    "TEX_CHECKER": _checker,
    "TEX_GRADIENT": _gradient,
    "TEX_NOISE": _noise,
    "TEX_WHITE_NOISE": _white_noise,
    "TEX_WAVE": _wave,
    "TEX_VORONOI": _voronoi,
    "TEX_BRICK": _brick,
}
