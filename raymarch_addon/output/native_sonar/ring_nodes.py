"""Builds the group for one ring. It has the geometry of sonar_looks.frag.glsl, and looks up the rest."""

from collections.abc import Mapping
from math import pi, tau
from typing import Any, NamedTuple

from ...core.sonar.looks import THIN_OPACITY, THIN_SOFTNESS
from ..nodes.formulas import (
    SHADER,
    Value,
    add_node,
    clamp,
    combine,
    faded_out,
    finish_group,
    math,
    mix,
    new_group,
    nodes_out,
    scaled,
    separate,
    smoothstep,
    switch,
)
from ..nodes.wavefront import along_axes, beam_of, emitter_axes, share_of_turn
from ..renders import edits
from .pattern_nodes import pattern_cover

CARRIED = {"Light": "Vector", "Uncovered": "Float", "Revealed": "Float"}  # from one ring to the next


class Images(NamedTuple):
    sections: Any
    panoramas: Any
    pattern_images: Any
    extension: str
    smooth: str  # the interpolation that uses no mipmaps, which would mix an image's rows


class Inputs:
    """A group's inputs as attributes. Each is declared when it is first read, so that no unused one must be set."""

    def __init__(self, tree: Any, kinds: Mapping[str, str], features: frozenset[str], images: Images) -> None:
        self.tree, self.features, self.images = tree, features, images
        self._kinds = kinds
        self._sockets = add_node(tree, "NodeGroupInput").outputs

    def __getattr__(self, name: str) -> Any:
        if name not in self._sockets:
            self.tree.interface.new_socket(name, in_out="INPUT", socket_type=f"NodeSocket{self._kinds[name]}")
        return Value(self._sockets[name])

    def look_up(self, image: Any, place: Any, interpolation: str = "Closest") -> list[Any]:
        settings = {"image": image, "interpolation": interpolation, "extension": self.images.extension}
        return nodes_out(self.tree, "ShaderNodeTexImage", {"Vector": place}, **settings)


def ring_group(kinds: Mapping[str, str], features: frozenset[str], images: Images) -> Any:
    """Each feature is switched by a constant, so Cycles drops it from the rings that do not use it."""
    tree = edits.add_shading(new_group(".Native Sonar Ring", SHADER, {}, CARRIED))
    ring = Inputs(tree, {**kinds, **CARRIED}, features, images)
    offset = travel = ring.position - ring.origin
    if "has_form" in features:
        travel = switch(offset, along_axes(emitter_axes(ring), offset) * ring.spread, ring.has_form)
    distance = math("LENGTH", travel)
    reach = _reach(ring, offset, travel, distance)

    phase = _phase(ring, offset, travel, distance)
    column = scaled(ring.column_scale, phase * math("INVERSE_SQRT", math("ABSOLUTE", phase)))
    light, cover = ring.look_up(images.sections, column + ring.light_row)
    revealed = ring.Revealed
    if features & {"has_pattern", "has_darkness"}:
        tint, wake = ring.look_up(images.sections, column + ring.wake_row)
    if "has_darkness" in features:
        revealed = math("MAXIMUM", revealed, wake * reach)
    if "has_pattern" in features:
        shown = clamp(pattern_cover(ring, offset, travel) * wake * ring.pattern_strength)
        added_cover = (1 - cover) * shown * ring.has_pattern
        light, cover = light + scaled(tint, added_cover), cover + added_cover
    brightness = reach * switch(1, _shading(ring, offset), ring.has_shading) if "has_shading" in features else reach
    left = 1 - cover * reach * ring.opacity
    light = scaled(ring.Light, left) + scaled(light, brightness)
    return finish_group(tree, {"Light": light, "Uncovered": ring.Uncovered * left, "Revealed": revealed})


def _reach(ring: Any, offset: Any, travel: Any, distance: Any) -> Any:
    reach = faded_out(ring.fade_start, ring.range, distance) * ring.receives
    if "has_beam" in ring.features:
        reach *= beam_of(ring, travel)[1]
    if "has_dark_start" in ring.features:
        reach *= 1 - ring.has_dark_start * faded_out(0, ring.flat_start, distance)
    if "has_sight" in ring.features:
        reach *= switch(1, _line_of_sight(ring, offset), ring.has_sight)
    return reach


def _phase(ring: Any, offset: Any, travel: Any, distance: Any) -> Any:
    """In intervals ahead of the nearest crest."""
    progress, strayed = distance, 0
    if "has_noise" in ring.features:
        inputs = {"Vector": offset, "Scale": 1 / ring.noise_size, "Detail": 1}
        strayed = math("MULTIPLY_ADD", nodes_out(ring.tree, "ShaderNodeTexNoise", inputs)[0], 2, -1) * ring.noise
        progress += strayed
    if "is_turning" in ring.features:
        progress = switch(progress, share_of_turn(travel) + strayed / (tau * distance), ring.is_turning)
    phase = math("MULTIPLY_ADD", progress, ring.per_period, ring.start)
    if "has_blur" in ring.features:
        phase = math("MULTIPLY_ADD", ring.moment, ring.blur, phase)
    return phase - ring.is_endless * math("ROUND", phase) if "is_endless" in ring.features else phase


def _facing(ring: Any, offset: Any) -> Any:
    return 0 - math("DOT_PRODUCT", ring.normal, math("NORMALIZE", offset))


def _shading(ring: Any, offset: Any) -> Any:
    incidence = math("MULTIPLY_ADD", _facing(ring, offset), 0.5, 0.5)
    return mix(1, incidence * incidence, ring.incidence) * mix(1, ring.grazing * ring.grazing, ring.rim)


def _line_of_sight(ring: Any, offset: Any) -> Any:
    """One random tap for each sample of the render. The taps lie as in shaders/sonar/line_of_sight.glsl."""
    from_eye = ring.position - ring.eye
    distance, direction = math("LENGTH", from_eye), math("NORMALIZE", from_eye)
    across = math("NORMALIZE", math("CROSS_PRODUCT", ring.true_normal, direction))
    along = scaled(math("CROSS_PRODUCT", across, ring.true_normal), math("DOT_PRODUCT", ring.true_normal, direction))
    scatter = scaled(across, ring.scatter_x) + scaled(along, ring.scatter_y)
    lifted = direction + scaled(ring.true_normal, 2 * ring.panorama_texel)

    def sees(least_angle: Any, channel: int) -> Any:
        tapped = lifted + scaled(scatter, math("MAXIMUM", ring.shadow_softness, least_angle))
        x, y, z = separate(math("NORMALIZE", tapped))
        latitude = math("MULTIPLY_ADD", math("ARCSINE", z), ring.panorama_height * (0.999 / pi), ring.panorama_middle)
        place = combine(ring.tree, math("MULTIPLY_ADD", math("ARCTAN2", y, x), 0.9999 / tau, 0.5), latitude, 0)
        blocker = separate(ring.look_up(ring.images.panoramas, place)[0])[channel]
        return blocker > distance * (math("LENGTH", tapped) - ring.panorama_texel)

    faces = smoothstep(-0.15 - 2 * ring.shadow_softness, -0.05, _facing(ring, offset))
    seen = sees(ring.panorama_texel, 0)
    if "has_thin" in ring.features:
        faces = math("MAXIMUM", faces, ring.has_thin * (1 - THIN_OPACITY))
        seen *= 1 - ring.has_thin * THIN_OPACITY * (1 - sees(THIN_SOFTNESS, 1))
    return seen * switch(1, faces, ring.blocks)
