"""Traces rays through a field."""

from dataclasses import dataclass

from gpu.types import GPUTexture

from ...core.rect import Rect
from ...core.style import MAX_BOUNCES, Tracing
from ...core.view import View
from ..gpu.constants import FAR
from ..gpu.device import NO_DEPTH, Device, Spans, TextureVersion, Values, camera_values
from ..gpu.variants import CAMERA_RAYS, Features
from ..world.mesh_probe import MeshProbe, probe_values
from .field import PrunedField

_BEAM_SIDES = (64, 16, 4)  # in pixels; each divides the one before, and the first only holds the near clip
_BEAM_COST = 128
_BOUNCE_TEXTURES = [f"t_bounce_{index}" for index in range(MAX_BOUNCES)]
_TOLERANCE_PER_SIZE = 0.05  # the largest hit tolerance, for shapes of typical size


@dataclass(frozen=True, eq=False)
class Rays:
    view: View
    region: Rect | None = None  # no pixel outside it has a ray
    bounces: tuple[GPUTexture, ...] = ()  # the surfaces from which they have been reflected
    seed: float = -1.0
    probe: MeshProbe | None = None  # the meshes that they can meet

    def features_in(self, field: PrunedField) -> Features:
        return field.features if self.bounces else field.features | {CAMERA_RAYS}

    def values(self, device: Device) -> Values:
        """Returns the uniforms of shaders/shapes/tracing/bounces.glsl and shaders/world/mesh_probe.glsl."""
        surfaces = zip(_BOUNCE_TEXTURES, (*self.bounces, *[device.blank_picture] * MAX_BOUNCES), strict=False)
        probe = probe_values(device, self.probe, self.view.position, self.seed)
        values = {"u_bounces": len(self.bounces), "u_seed": self.seed}
        return {**camera_values(self.view), **dict(surfaces), **probe, **values}


@dataclass(frozen=True, eq=False)
class SurfaceHits:
    """Holds what some rays met, as shaders/shapes/tracing/surface.glsl packs it."""

    rays: Rays
    texture: GPUTexture


def draw_beams(
    device: Device, name: str, field: PrunedField, rays: Rays, spans: Spans | None = None, *, is_wanted: bool = True
) -> Values:
    """Marches a cone for each block of the rays, and returns the uniforms that let those rays skip ahead.

    Only a formula is slow enough to repay them alone, and rays cross a cloud or a lone lattice by themselves.
    Reflections part too quickly for any but the finest cones.
    """
    view, program = rays.view, field.program
    widest, *sides = _BEAM_SIDES
    if rays.bounces:
        wider, sides = {"t_beams": device.blank_picture, "u_block": 1, "u_far": FAR}, sides[-1:]
        is_wanted = is_wanted and not program.is_lone
    else:
        beams = device.target(f"{name} beams", view.rect.in_blocks(widest)[2:], "RGBA32F")
        device.clear(beams, (view.clip[0], 0, 0, 0))
        wider = {"t_beams": beams, "u_block": widest, "u_far": view.clip[1]}
    shader, cost = "formula_beam" if program.is_lone else "beam", _BEAM_COST * program.step_cost
    is_quick = program.is_lone and not program.formulas
    for side in () if not is_wanted or is_quick or program.has_clouds or program.is_periodic else sides:
        size = view.rect.in_blocks(side)[2:]
        # The finest are as large as the coarsest shadows, and take turns with them.
        beams = device.spare(size) if side == sides[-1] else device.target(f"{name} beams {side}", size, "RGBA32F")
        values = {**field.values(view), **rays.values(device), **wider, "u_own_block": side}
        region = rays.region and rays.region.in_blocks(side)
        blocks = spans and spans.in_blocks(side)
        device.draw(shader, [beams], values, region=region, spans=blocks, features=field.features, cost=cost)
        wider |= {"t_beams": beams, "u_block": side}
    return wider


def hits_target(device: Device, name: str, view: View) -> GPUTexture:
    return device.target(f"{name} hits {view.size}", view.size, "RG32F")


def trace(
    device: Device,
    name: str,
    field: PrunedField,
    rays: Rays,
    tracing: Tracing,
    clearance: float = -FAR,
    spans: Spans | None = None,
) -> TextureVersion:
    """Traces the rays, and returns their hits as shaders/shapes/tracing/trace.frag.glsl describes them.

    Outside the `spans`, the last hits of this name and size stay.
    """
    steps = field.program.step_budget(tracing.max_steps)
    values = {
        **field.values(rays.view),
        **rays.values(device),
        **draw_beams(device, name, field, rays, spans, is_wanted=tracing.beams),
        "u_max_distance": tracing.max_distance,
        "u_tolerance": tracing.tolerance,
        "u_largest_tolerance": _TOLERANCE_PER_SIZE * field.program.typical_size,
        "u_longest_look": 2 * field.program.typical_size,
        "u_max_steps": steps,
        "u_clearance": clearance,
    }
    hits = hits_target(device, name, rays.view)
    device.clear(hits, NO_DEPTH, spans)
    device.draw(
        "trace",
        [hits],
        values,
        region=rays.region,
        spans=spans,
        features=rays.features_in(field),
        cost=steps * field.program.step_cost,
    )
    return TextureVersion(hits)
