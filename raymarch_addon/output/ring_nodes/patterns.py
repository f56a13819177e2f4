"""Builds the patterns of shaders/sonar/patterns.glsl. Each gives 1 where it covers the surface."""

from collections.abc import Callable
from functools import reduce
from operator import add
from typing import NamedTuple

from ...core.sonar.looks import Pattern, PatternSpace
from ...core.sonar.pattern_images import PATTERN_IMAGE_SIDE
from ...core.sonar.tables.fields import Feature, feature_of
from ..nodes.formulas import SHADER, Value, combine, math, mix, nodes_out, scaled, separate, smoothstep, switch
from .slots import Slot
from .wavefront import Location, along_axes, emitter_axes


class _Surface(NamedTuple):
    """Describes the point in the pattern's space."""

    place: Value  # in spacings
    normal: Value
    location: Location


def pattern_cover(slot: Slot, location: Location) -> Value:
    surface = _in_pattern_space(slot, location)
    used = [pattern for pattern in Pattern if feature_of(pattern) in slot.features]
    return reduce(add, (_is(slot.ring["pattern"], pattern) * _PATTERNS[pattern](slot, surface) for pattern in used))


def _is(number: Value, choice: int) -> Value:
    return math("COMPARE", number, int(choice), 0.5)


def _in_pattern_space(slot: Slot, location: Location) -> _Surface:
    point, ring = slot.point, slot.ring
    spaces = {
        PatternSpace.WORLD: (point["Position"], point["True Normal"]),
        PatternSpace.EMITTER: (_in_emitter_axes(slot, location.offset), _in_emitter_axes(slot, point["True Normal"])),
        PatternSpace.OBJECT: (point["Own Position"], point["Own Normal"]),
    }
    weights = {space: _is(ring["pattern_space"], space) for space in PatternSpace if feature_of(space) in slot.features}
    place, normal = (reduce(add, (scaled(spaces[space][part], weights[space]) for space in weights)) for part in (0, 1))
    return _Surface(scaled(place, ring["pattern_scale"]), normal, location)


def _in_emitter_axes(slot: Slot, vector: Value) -> Value:
    return along_axes(emitter_axes(slot.ring), vector) if Feature.FORM in slot.features else vector


def _slope(cosine: Value) -> Value:
    return math("SQRT", 1 - cosine * cosine)


def _stripes(place: Value, width: Value) -> Value:
    """Gives stripes that are centred on whole numbers."""
    return math("FRACT", math("MULTIPLY_ADD", width, 0.5, place)) < width


def _lines(slot: Slot, surface: _Surface) -> list[Value]:
    """Returns the cuts by planes across each axis. They keep their width on slopes, and leave what lies in a plane."""
    slopes = [_slope(component) for component in separate(surface.normal)]
    places = separate(surface.place + (0, 0, 0.5))
    return [
        _stripes(place, slot.ring["pattern_share"] * slope) * smoothstep(0.02, 0.1, slope)
        for place, slope in zip(places, slopes, strict=True)
    ]


def _scan_lines(slot: Slot, surface: _Surface) -> Value:
    return _lines(slot, surface)[1]


def _contours(slot: Slot, surface: _Surface) -> Value:
    return _lines(slot, surface)[2]


def _grid(slot: Slot, surface: _Surface) -> Value:
    x, y, z = _lines(slot, surface)
    return mix(mix(x, 1, y), 1, z)


def _range_rings(slot: Slot, surface: _Surface) -> Value:
    location, normal = surface.location, _in_emitter_axes(slot, slot.point["True Normal"])
    slope = _slope(math("DOT_PRODUCT", math("NORMALIZE", location.travel), normal))
    return _stripes(location.distance * slot.ring["pattern_scale"], slot.ring["pattern_share"] * slope)


def _wireframe(slot: Slot, _surface: _Surface) -> Value:
    width = slot.ring["pattern_width"]
    if slot.tree.bl_idname != SHADER:
        return width > 0  # Every vertex lies on an edge.
    return nodes_out(slot.tree, "ShaderNodeWireframe", {"Size": width})[0] * slot.point["Has Edges"]


def _flattened(surface: _Surface) -> Value:
    """Returns the two coordinates that vary most across the surface. Seen from outside, images stand upright."""
    (x, y, z), (sign_x, sign_y, _) = separate(surface.place), (math("SIGN", own) for own in separate(surface.normal))
    across_x, across_y, across_z = separate(math("ABSOLUTE", surface.normal))
    is_wall = across_z < math("MAXIMUM", across_x, across_y)
    sideways = switch(0 - sign_y * x, sign_x * y, across_y < across_x)
    return combine(x.tree, switch(x, sideways, is_wall), switch(y, z, is_wall), 0)


def _dots(slot: Slot, surface: _Surface) -> Value:
    apart = math("LENGTH", math("FRACTION", _flattened(surface) + 0.5) - 0.5)
    return apart < math("MINIMUM", slot.ring["pattern_share"], 0.5)


def _image(slot: Slot, surface: _Surface) -> Value:
    """Interpolates between four texels, since a table is read without a filter."""
    side, table = PATTERN_IMAGE_SIDE, slot.table
    tiled = math("FRACTION", _flattened(surface) / combine(slot.tree, 1, slot.ring["image_aspect"], 1))
    in_texels = math("MULTIPLY_ADD", tiled, side, side - 0.5)
    corner, (share_x, share_y, _) = math("FLOOR", in_texels), separate(math("FRACTION", in_texels))

    def cover(step_x: int, step_y: int) -> Value:
        index = math("DOT_PRODUCT", math("MODULO", corner + (step_x, step_y, 0), side), (1, side, 0))
        return table.read(table.place(slot.ring["image"] + index))[1]

    return mix(mix(cover(0, 0), cover(1, 0), share_x), mix(cover(0, 1), cover(1, 1), share_x), share_y)


# The layer draws outlines. Any other pattern that is missing here fails to build.
_PATTERNS: dict[Pattern, Callable[[Slot, _Surface], Value]] = {
    Pattern.SCAN_LINES: _scan_lines,
    Pattern.GRID: _grid,
    Pattern.CONTOURS: _contours,
    Pattern.DOTS: _dots,
    Pattern.RANGE_RINGS: _range_rings,
    Pattern.WIREFRAME: _wireframe,
    Pattern.IMAGE: _image,
}
if _missing := set(Pattern) - {Pattern.NONE, Pattern.OUTLINES, *_PATTERNS}:
    raise NotImplementedError(f"no nodes draw the patterns {sorted(pattern.name for pattern in _missing)}")
