"""Puts a shape program on the GPU, ready for rays and samples."""

from dataclasses import dataclass, replace
from math import isclose

import numpy as np

from ...core.difference import difference, in_space_of, with_room_to_move
from ...core.shapes.catalog import INFLATED_EXTRUSION, MESH, RARE, UNCOMMON, Joint, Operation
from ...core.shapes.lattices import SharedPeriod
from ...core.shapes.modifiers import MODIFIERS, RARE_MODIFIERS
from ...core.shapes.program import ShapeProgram
from ...core.view import View
from ..formulas.features import formula_features
from ..gpu import variants
from ..gpu.constants import SHALLOW_DEPTH
from ..gpu.device import Device, TextureVersion, Values
from ..sources.grids import grids_of
from .pruning import PruningJob, TreePatch, fits_in_patch, prune_patch, prune_period, prune_whole

_FEWEST_PATCHED = 32  # nodes: fewer are pruned in less time than the comparison takes
_SIZE_TOLERANCE = 0.03  # by which the typical size of the shapes may drift in a patch: occlusion follows it


@dataclass(frozen=True, eq=False)
class PrunedField:
    program: ShapeProgram  # or an earlier one of the same geometry
    uniforms: Values
    features: variants.Features
    reach: float  # distances are exact this far from the surface
    skipped: int  # levels of cells
    is_patched: bool  # it shares cells, bounds and sizes with an earlier program

    def values(self, view: View) -> Values:
        return {**self.uniforms, "u_camera": self.program.camera_of(view)}


def field_of(
    device: Device,
    name: str,
    program: ShapeProgram,
    *,
    reach: float = 0.0,
    prune: bool = True,
    skipped: int = 0,
    finest: float = 0.0,
) -> PrunedField:
    """Returns the program's field, which is cached under this name.

    Distances are exact up to `reach` from the surface. Farther out they may be lower bounds.
    `skipped` levels of cells make it quicker to build and slower to use, and change no distance. So does `finest`,
    the side below which cells do not split.
    """
    key = program.geometry_key, program.half_size.tobytes(), reach, prune, skipped, finest
    return device.cached(f"{name} field", key, lambda: _build(device, name, program, reach, prune, skipped, finest))


def patched_field_of(device: Device, name: str, program: ShapeProgram, reach: float, skipped: int) -> PrunedField:
    """Returns the same, but prunes only the cells in which it differs from the last whole field, if those are few."""

    def build() -> PrunedField:
        base = device.last(f"{name} field", PrunedField)
        is_alike = base and base.skipped <= skipped and isclose(base.reach, reach, rel_tol=_SIZE_TOLERANCE)
        patch = _patch_of(base, program) if base and is_alike else None
        if not base or not patch:
            return field_of(device, name, program, reach=reach, skipped=skipped)
        if moved := in_space_of(base.program, program):
            device.keep(f"{name} field")
            return _build(device, name, moved, base.reach, True, skipped, 0.0, patch)
        roomy = with_room_to_move(replace(program, typical_size=base.program.typical_size))
        return replace(field_of(device, name, roomy, reach=base.reach, skipped=skipped), is_patched=True)

    key = program.geometry_key, reach, skipped
    return device.cached(f"{name} patched field", key, build)


def _patch_of(base: PrunedField, program: ShapeProgram) -> TreePatch | None:
    if (
        len(program.nodes) < _FEWEST_PATCHED
        or program.period
        or not np.array_equal(base.program.entries, program.entries)
    ):
        return None
    change = difference(base.program, program, with_materials=False)
    if not change or change.is_empty:
        return None
    patch = TreePatch(base.program, change)
    is_alike = isclose(base.program.typical_size, program.typical_size, rel_tol=_SIZE_TOLERANCE)
    return patch if is_alike and base.features == _features_of(program) and fits_in_patch(patch, base.reach) else None


def _build(
    device: Device,
    name: str,
    program: ShapeProgram,
    reach: float,
    prune: bool,
    skipped: int,
    finest: float,
    patch: TreePatch | None = None,
) -> PrunedField:
    if not patch:
        device.drop(f"{name} patched field")  # it lives in the same pools
    features, sources = _features_of(program), program.sources
    uniforms = {
        "t_nodes": device.upload_table(program.nodes),
        "t_sources": device.cached(f"{name} sources", sources.key, lambda: device.upload_table(sources.texels)),
        "t_grids": grids_of(device, name, sources.meshes),
        "t_lists": device.upload_table(np.concatenate([program.entries, program.endless_entries])),
        "t_cells": device.blank,
        "u_bounds": np.full(3, 1e15) if program.is_endless else program.half_size,
        "u_grid": (0, 0, reach),
        "u_outside_list": (0, program.signed_count),
        "u_casts_from_afar": program.has_strays or variants.LATTICES in features,
    }
    period = program.period if prune else None
    if variants.LATTICES in features:
        uniforms |= _period_values(program, period)
    job = PruningJob(device, name, program, dict(uniforms), features, reach, skipped, finest)
    if period:
        with device.computing():
            uniforms |= prune_period(job, period)
    if prune and not program.is_lone and not program.is_periodic:
        with device.computing():
            uniforms |= prune_patch(job, patch) if patch else prune_whole(job)
    return PrunedField(program, uniforms, features, reach, skipped, patch is not None)


def _period_values(program: ShapeProgram, period: SharedPeriod | None) -> Values:
    """Returns the uniforms that place a period, for cells.glsl and gaps.glsl. Its tree sets `u_period`."""
    matrix = period.lattice["matrix"] if period else np.eye(4)
    copy_centre, copy_size = period.lattice["copy_box"] if period and period.has_gaps else np.zeros((2, 3))
    return {
        "u_period": np.zeros(4),
        "u_period_centre": matrix[:3, 3] - program.origin,
        "u_to_periods": np.linalg.inv(matrix[:3, :3]),
        "u_from_periods": period.steps if period else np.eye(3),
        "u_copy_centre": copy_centre,
        "u_copy_size": copy_size,
    }


def upload_materials(device: Device, name: str, program: ShapeProgram) -> TextureVersion:
    key = program.materials.tobytes()
    return device.cached(f"{name} materials", key, lambda: TextureVersion(device.upload_table(program.materials)))


def _features_of(program: ShapeProgram) -> variants.Features:
    nodes = program.nodes
    shapes = set(np.unique(nodes["shape"]).tolist())
    is_unusual_joint = (nodes["operation"] >= Operation.EMBOSS) | (nodes["joint"] == Joint.STAIRS)
    has_melts, has_lattices = nodes["melt_part"].any(), nodes["endless_axes"].any()
    is_reshaped = has_melts or has_lattices or nodes["folds"].any()
    is_modified = any(nodes[own.node_fields[0]].any() for own in MODIFIERS)
    used = {
        variants.GROUPS: program.opens_groups,
        variants.DEEP_GROUPS: program.depth > SHALLOW_DEPTH,
        variants.DEFORMATIONS: is_reshaped or is_modified,
        variants.RARE_MODIFIERS: is_reshaped or any(nodes[own.node_fields[0]].any() for own in RARE_MODIFIERS),
        variants.NO_MODIFIERS: is_reshaped and not is_modified,
        variants.MELTS: has_melts,
        variants.LATTICES: has_lattices,
        variants.JOINTS: is_unusual_joint.any() or nodes["has_color_blend"].any(),
        variants.ALL_SHAPES: not shapes.isdisjoint(UNCOMMON),
        variants.RARE_SHAPES: not shapes.isdisjoint(RARE),
        variants.BALLOONS: INFLATED_EXTRUSION in shapes,
        variants.MESHES: MESH in shapes,
        variants.CLOUDS: program.has_clouds,
    }
    return frozenset(feature for feature, is_used in used.items() if is_used) | formula_features(program)
