"""The patterns of shaders/sonar/patterns.glsl as nodes. They are not filtered, since the engine's samples do that."""

from functools import reduce
from operator import add
from typing import Any

from ...core.sonar.pattern_images import PATTERN_IMAGE_SIDE
from ..nodes.formulas import combine, math, nodes_out, scaled, separate, smoothstep, switch
from ..nodes.wavefront import along_axes, emitter_axes


def pattern_cover(ring: Any, offset: Any, travel: Any) -> Any:
    features, covers = ring.features, []
    if "is_range_rings" in features:
        normal = switch(ring.true_normal, along_axes(emitter_axes(ring), ring.true_normal), ring.has_form)
        slope = _slope(math("DOT_PRODUCT", math("NORMALIZE", travel), normal))
        place = math("LENGTH", travel) / ring.pattern_spacing
        covers.append(ring.is_range_rings * _stripes(place, ring.pattern_share * slope))
    if "is_wireframe" in features:
        wires = nodes_out(ring.tree, "ShaderNodeWireframe", {"Size": ring.pattern_width})[0]
        covers.append(ring.is_wireframe * wires * ring.has_edges)
    if features & {"is_scan_lines", "is_grid", "is_contours", "is_dots", "is_image"}:
        place, normal = _in_pattern_space(ring, offset)
        if features & {"is_scan_lines", "is_grid", "is_contours"}:
            covers.append(_lines(ring, place, normal))
        if features & {"is_dots", "is_image"}:
            plane = _flattened(ring, place, normal)
            covers += [_dots(ring, plane)] if "is_dots" in features else []
            covers += [_image(ring, plane)] if "is_image" in features else []
    return reduce(add, covers)


def _in_pattern_space(ring: Any, offset: Any) -> tuple[list[Any], list[Any]]:
    """The point, in spacings, and the normal."""
    spaces = {"is_in_world": lambda: (ring.position, ring.true_normal)}
    spaces["is_in_emitter"] = lambda: tuple(along_axes(emitter_axes(ring), own) for own in (offset, ring.true_normal))
    spaces["is_in_object"] = lambda: (ring.own_position, ring.own_normal)
    weighted = [
        [scaled(own, getattr(ring, name)) for own in spaces[name]()] for name in spaces if name in ring.features
    ]
    point, normal = (reduce(add, vectors) for vectors in zip(*weighted, strict=True))
    return separate(scaled(point, 1 / ring.pattern_spacing)), separate(normal)


def _slope(cosine: Any) -> Any:
    return math("SQRT", 1 - cosine * cosine)


def _stripes(place: Any, width: Any) -> Any:
    return math("FRACT", math("MULTIPLY_ADD", width, 0.5, place)) < width


def _lines(ring: Any, place: list[Any], normal: list[Any]) -> Any:
    slopes = [_slope(component) for component in normal]
    x, y, z = (
        _stripes(own, ring.pattern_share * slope) * smoothstep(0.02, 0.1, slope)
        for own, slope in zip((place[0], place[1], place[2] + 0.5), slopes, strict=True)
    )
    return ring.is_scan_lines * y + ring.is_contours * z + ring.is_grid * (1 - (1 - x) * (1 - y) * (1 - z))


def _flattened(ring: Any, place: list[Any], normal: list[Any]) -> Any:
    (x, y, z), (across_x, across_y, across_z) = place, (math("ABSOLUTE", component) for component in normal)
    is_wall = across_z < math("MAXIMUM", across_x, across_y)
    sideways = switch(0 - math("SIGN", normal[1]) * x, math("SIGN", normal[0]) * y, across_y < across_x)
    return combine(ring.tree, switch(x, sideways, is_wall), switch(y, z, is_wall), 0)


def _dots(ring: Any, plane: Any) -> Any:
    apart = math("LENGTH", math("FRACTION", plane + 0.5) - 0.5)
    return ring.is_dots * (apart < math("MINIMUM", ring.pattern_share, 0.5))


def _image(ring: Any, plane: Any) -> Any:
    # Kept within its own square, so that little leaks in from the next image.
    tiled = math("FRACTION", plane / combine(ring.tree, 1, ring.pattern_image_aspect, 1))
    inside = math("MINIMUM", math("MAXIMUM", tiled, 0.5 / PATTERN_IMAGE_SIDE), 1 - 0.5 / PATTERN_IMAGE_SIDE)
    place = (inside + combine(ring.tree, 0, ring.pattern_image_index, 0)) * combine(
        ring.tree, 1, ring.pattern_image_height, 0
    )
    return ring.is_image * ring.look_up(ring.images.pattern_images, place, ring.images.smooth)[1]
