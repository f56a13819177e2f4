"""Gives each shape a coarse surface without the GPU. It is the plain shape, before joints and modifiers."""

from math import cos, pi, tau

import numpy as np
from bpy.types import Depsgraph, Object

from ...core.arrays import lengths, transformed
from ...core.problems import RaymarchError
from ...core.sonar import proxies
from ...core.sonar.proxies import Surface, joined_surfaces
from ..access import original_of, present
from ..properties.settings import settings_of
from ..relations import sources_of
from ..shapes.curves import read_profile
from .targets import surface_of

_GROUND_WIDTH = 2000.0  # metres


def shape_surface(shape: Object, depsgraph: Depsgraph) -> Surface:
    sdf = settings_of(shape).sdf
    scale = np.maximum(np.nan_to_num(lengths(np.array(shape.matrix_world)[:3, :3].T)), 1e-6)
    match sdf.shape:
        case "BOX" | "GYROID" | "FORMULA" | "PYRAMID":
            return proxies.box(top=sdf.shape != "PYRAMID")
        case "CYLINDER" | "CONE":
            return proxies.column(top=sdf.shape != "CONE")
        case "PRISM" | "STAR":
            return proxies.star(sdf.sides, sdf.inner_radius if sdf.shape == "STAR" else cos(pi / sdf.sides))
        case "CAPSULE" | "TAPERED_CAPSULE":
            return proxies.revolved(*proxies.capsule_profile(scale, 1 if sdf.shape == "CAPSULE" else sdf.taper)[:2])
        case "TORUS" | "ARC":
            return proxies.coil(sdf.thickness, tau if sdf.shape == "TORUS" else sdf.angle)
        case "HELIX":
            return proxies.coil(sdf.thickness, tau * sdf.turns, rise=1, flatness=scale[2] / scale[:2].min())
        case "PLANE":
            return proxies.ground(_GROUND_WIDTH / scale[:2].min())
        case "REVOLVE" if sdf.source:
            return _turned(sdf.source)
        case "EXTRUSION" if sources_of(sdf):
            positions, triangles = _fills(shape, depsgraph)
            return joined_surfaces([(positions + (0, 0, side * sdf.thickness), triangles) for side in (-1, 1)])
        case "MESH" | "POINTS" | "TUBE" if sdf.source:
            return surface_of(sdf.source)
    return proxies.sphere()


def _fills(shape: Object, depsgraph: Depsgraph) -> Surface:
    sdf = settings_of(shape).sdf
    if not sdf.source_collection:
        return surface_of(present(sdf.source))
    parts, to_shape = [], shape.matrix_world.inverted_safe()
    for fill in (original_of(item).evaluated_get(depsgraph) for item in sources_of(sdf)):
        positions, triangles = surface_of(fill)
        parts.append((transformed(np.array(to_shape @ fill.matrix_world), positions) * (1, 1, 0), triangles))
    return joined_surfaces(parts)


def _turned(source: Object) -> Surface:
    try:
        profile = read_profile(present(source.to_mesh()), source) if source.type == "CURVE" else None
    except RaymarchError:  # the shape's own reader reports it
        profile = None
    finally:
        source.to_mesh_clear()
    if not profile:
        return proxies.sphere()
    half = profile.segments[profile.segments[:, :, 0].max(axis=1) > 0]
    positions, triangles = joined_surfaces([proxies.revolved(ends[:, 0], ends[:, 1]) for ends in half])
    return positions[:, [0, 2, 1]] if profile.turns_about_y else positions, triangles
