"""Defines the numbers that Python and GLSL must agree on. Every shader starts with them as macros."""

from enum import IntEnum, IntFlag

from ...core.difference import BALL
from ...core.formulas.source import FORMULA_HEADER
from ...core.meshing.surface import SMOOTH_NORMALS
from ...core.shapes import catalog, culling, entries, melting, modifiers, nodes, noise, operands
from ...core.sonar import looks, rings
from ...core.sources import extrusions, lattice, liquids, outlines, points, tree
from ...core.sources.meshes import TRIANGLE
from ...core.style import MAX_VOLUME_STEPS, SHADOW_STEPS, Shading
from ...core.texels import TABLE_SHIFT, TABLE_WIDTH, Layout
from ...core.texturing import base_colors, tables
from ...core.world import environment, meshes
from ...core.world.lighting import LAMP, LightFlag

TOP_CELLS = 32  # along a side of the finest dense level
SPARSE_LEVELS = 12
UNSPLIT_ENTRIES = 3  # a cell with no more than this never splits
SIDE_PER_DETAIL = 0.25  # nor does one that is this small against its smallest shape
SCAN_SHIFT = 6  # one invocation of the prefix sum takes 2 ** this many values
WIDE_TABLE_SHIFT = 13  # the mesher's tables have rows of 2 ** this many texels
INDEX_BIAS = 1 << 29  # is added to an index that is stored as a float's bits
FIRST_RUN_SUM = 1 << 13  # in the table of shaders/meshing/sums.glsl
ROOT_BLOCK = 1  # of the mesher's octree
SHALLOW_DEPTH = 2  # of the groups that fit shaders/shapes/field/stack.glsl without DEEP_GROUPS
STEP_RANGE = 1024  # a hit records up to this many steps
PROBE_SIZE = 384
TILE_SIZE = 16
MARK_SIZE = 4  # the side of a block of pixels that is marked as changed
SPAN_TILES = 8  # the most tiles of a row that one rectangle redraws
WORD_BITS = 24  # as many as a float holds exactly
VIEW_TABLE_SIDE = 65
VIEW_TABLE_TOE = 2.0**-10  # below this the table is linear, and above it logarithmic
VIEW_TABLE_STOPS = 16.0
FAR = 1e30
POINT_MESH, POINT_SHAPE = 1, 2  # the flags of shaders/world/points.glsl

INSTANCE = Layout(
    "instance",
    "vec3 axis_x, float links",
    "vec3 axis_y, float handedness",
    "vec3 axis_z",
    "vec3 origin",
    "vec2 least_opacity",
)
MAP_VIEW = Layout("map", "vec3 eye, float zoom", "vec3 right, bool is_perspective", "vec3 up", "vec3 forward")
_SOURCE_LAYOUTS = (
    lattice.GRID,
    TRIANGLE,
    points.CLOUD,
    extrusions.WRAP,
    extrusions.INFLATION,
    tables.WEARER,
    tables.FACET,
)
_SHAPE_LAYOUTS = (nodes.NODE, nodes.MATERIAL, culling.BOUND, FORMULA_HEADER)
_LAYOUTS = (*_SOURCE_LAYOUTS, *_SHAPE_LAYOUTS, rings.RING_ROW, LAMP, INSTANCE, MAP_VIEW)


def _cases(numbers: list[int], action: str = "return") -> str:
    """Returns a chain of ifs.

    Mesa makes a loop of a switch, and its version 22 limits the turns of all loops together.
    """
    return " ".join(
        f"if (shape == {shape.number}) {{ {action} shape_{shape.name.lower()}(p, size, parameters, rounding); }}"
        for shape in catalog.ALL_SHAPES
        if shape.number in numbers
    )


def _modifier_macros(prefix: str, chosen: tuple[modifiers.Modifier, ...]) -> dict[str, str]:
    """Returns the macros that call these modifiers' functions, each only while it is switched on."""
    warps, displacements, heights = [], [], []
    for modifier in chosen:
        amount = f"node_{modifier.node_fields[0]}(entry)"
        if isinstance(modifier, modifiers.Warp):
            warps.append(f"if ({amount} != 0.0) {{ p = warp_{modifier.name}(entry, p); }}")
        else:
            displacements.append(f"if ({amount} != 0.0) {{ result += {amount} * displace_{modifier.name}(entry, p); }}")
            heights.append(f"abs({amount})")
    return {
        f"{prefix}_WARPS(entry, p)": " ".join(reversed(warps)),
        f"{prefix}_DISPLACEMENTS(result, entry, p)": " ".join(displacements),
        f"{prefix}_DISPLACEMENT_HEIGHT(entry)": f"({' + '.join(heights)})",
    }


ENUMS: dict[str, type[IntEnum] | type[IntFlag]] = {
    "OPERATION": catalog.Operation,
    "JOINT": catalog.Joint,
    "MELT": melting.MeltPart,
    "ENTRY": entries.EntryFlag,
    "PATTERN": looks.Pattern,
    "SPACE": looks.PatternSpace,
    "SHADING": Shading,
    "LIGHT": LightFlag,
    "IMAGE": base_colors.ImageFlag,
}

MACROS = {
    "TABLE_SHIFT": TABLE_SHIFT,
    "TABLE_WIDTH": TABLE_WIDTH,
    "TOP_CELLS": TOP_CELLS,
    "SPARSE_LEVELS": SPARSE_LEVELS,
    "UNSPLIT_ENTRIES": UNSPLIT_ENTRIES,
    "SIDE_PER_DETAIL": SIDE_PER_DETAIL,
    "SCAN_SHIFT": SCAN_SHIFT,
    "WIDE_TABLE_SHIFT": WIDE_TABLE_SHIFT,
    "INDEX_BIAS": INDEX_BIAS,
    "FIRST_RUN_SUM": FIRST_RUN_SUM,
    "ROOT_BLOCK": ROOT_BLOCK,
    "SMOOTH_NORMALS": SMOOTH_NORMALS,
    "STEP_RANGE": STEP_RANGE,
    "SHADOW_STEPS": SHADOW_STEPS,
    "MAX_VOLUME_STEPS": MAX_VOLUME_STEPS,
    "PROBE_SIZE": PROBE_SIZE,
    "UNKNOWN_SHADOW": 255,
    "TILE_SIZE": TILE_SIZE,
    "MARK_SIZE": MARK_SIZE,
    "SPAN_TILES": SPAN_TILES,
    **BALL.macros,
    "WORD_BITS": WORD_BITS,
    **{name: getattr(looks, name) for name in ("RAMP_STEPS", "PATTERN_IMAGE_SHIFT", "THIN_OPACITY", "THIN_SOFTNESS")},
    "VIEW_TABLE_SIDE": VIEW_TABLE_SIDE,
    "VIEW_TABLE_TOE": VIEW_TABLE_TOE,
    "VIEW_TABLE_STOPS": VIEW_TABLE_STOPS,
    "CELL_RADIUS": 1.75,  # per half side: the root of 3, and a margin for rounding
    "POINT_MESH": POINT_MESH,
    "POINT_SHAPE": POINT_SHAPE,
    "POINT_LINKS": 4,
    "UNDARKENED_BIT": meshes.UNDARKENED_BIT,
    "HOLDOUT_BIT": meshes.HOLDOUT_BIT,
    "BARE_BIT": meshes.BARE_BIT,
    "MELT_DRIP_SPACING": melting.DRIP_SPACING,
    "MELT_SAG_FREQUENCY": melting.SAG_FREQUENCY,
    "WARP_CORE": modifiers.WARP_CORE,
    **_modifier_macros("COMMON", modifiers.COMMON_MODIFIERS),
    **_modifier_macros("ALL", modifiers.MODIFIERS),
    "HAS_RARE_MODIFIER(entry)": " || ".join(
        f"node_{own.node_fields[0]}(entry) != 0.0" for own in modifiers.RARE_MODIFIERS
    ),
    "MAX_DEPTH": operands.MAX_DEPTH,
    "NOISE_AMPLITUDES": f"vec3{noise.AMPLITUDES}",
    "NOISE_FREQUENCIES": f"vec3{noise.FREQUENCIES}",
    "NOISE_CURVATURE": noise.CURVATURE,
    "ENTRY_SHIFT": entries.ENTRY_SHIFT,
    "ENTRY_NONE": f"({-1 << entries.ENTRY_SHIFT})",
    "BLUR_LEVELS": environment.BLUR_LEVELS,
    "OUTLINE_ANCHOR": f"vec2{outlines.ANCHOR}",
    "BASIC_SHAPE_CASES(result, shape, p, size, parameters, rounding)": _cases(catalog.BASIC, "result ="),
    "OTHER_SHAPE_CASES(shape, p, size, parameters, rounding)": _cases(catalog.UNCOMMON),
    "RARE_SHAPE_CASES(shape, p, size, parameters, rounding)": _cases(catalog.RARE),
    "BALLOON_SHAPE": catalog.INFLATED_EXTRUSION,
    "MESH_SHAPE": catalog.MESH,
    "TORUS_SHAPE": catalog.SHAPE_NAMED["TORUS"].number,
    "EXTRUSION_SHAPE": catalog.EXTRUSION,
    "FORMULA_SHAPE": catalog.FORMULA,
    "CLOUD_SHAPE": catalog.POINTS,
    **{name: getattr(base_colors, name) for name in ("COLOR_GAMMA", "IMAGE_SIDE_SHIFT")},
    "LEAF_SIZE": tree.LEAF_SIZE,
    **{f"GRID_{name}": getattr(lattice, name) for name in ("GROWTH", "STEEPNESS", "THINNEST", "BAND")},
    "SPLAT_BLOCK": liquids.BLOCK,
    **{name: text for layout in _LAYOUTS for name, text in layout.macros.items()},
    **{f"{prefix}_{member.name}": member.value for prefix, enum in ENUMS.items() for member in enum},
}
