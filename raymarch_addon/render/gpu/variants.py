"""Defines the optional features of the shaders. A pass is compiled once for each set of them that it is run with."""

from itertools import product

from .glsl import stages_of

Features = frozenset[str]

GROUPS, DEEP_GROUPS, DEFORMATIONS, ALL_SHAPES = "GROUPS", "DEEP_GROUPS", "DEFORMATIONS", "ALL_SHAPES"
_EXTRAS = "RARE_SHAPES", "MESHES", "CLOUDS", "JOINTS", "RARE_MODIFIERS"
RARE_SHAPES, MESHES, CLOUDS, JOINTS, RARE_MODIFIERS = _EXTRAS
# Melts and lattices need the deformations and the rare modifiers. Formulas come with code from `glsl.generated`.
COSTLY = "MELTS", "LATTICES", "FORMULAS", "TEXTURES", "BALLOONS"
MELTS, LATTICES, FORMULAS, TEXTURES, BALLOONS = COSTLY
NO_MODIFIERS = "NO_MODIFIERS"  # only takes code away: all that deforms is a melt, a lattice or a fold
LONE_FORMULA = "LONE_FORMULA"  # takes away all the code for other shapes
LIT, CAMERA_RAYS = "LIT", "CAMERA_RAYS"
SAMPLES_MATERIAL, RELAXES = "SAMPLES_MATERIAL", "RELAXES"
LINE_OF_SIGHT, RICH_LOOKS, MESHES_ONLY = "LINE_OF_SIGHT", "RICH_LOOKS", "MESHES_ONLY"
SHADING_NORMALS, FILTERED_RINGS = "SHADING_NORMALS", "FILTERED_RINGS"

_NESTINGS = (
    (),
    (CAMERA_RAYS,),  # this only takes code away, so one nesting serves
    (DEFORMATIONS,),
    (GROUPS,),
    (GROUPS, DEFORMATIONS),
    (GROUPS, DEEP_GROUPS),
    (GROUPS, DEEP_GROUPS, DEFORMATIONS),
)
_SONAR = (
    (),
    (LINE_OF_SIGHT,),
    (RICH_LOOKS,),
    (LINE_OF_SIGHT, RICH_LOOKS),
    (MESHES_ONLY,),
    (SHADING_NORMALS,),
    (LINE_OF_SIGHT, RICH_LOOKS, MESHES_ONLY),
)
_MESHING = ((), (SAMPLES_MATERIAL,), (RELAXES,))
_SHAPES = ((), (ALL_SHAPES,), (ALL_SHAPES, *_EXTRAS), (ALL_SHAPES, *_EXTRAS, *COSTLY))
_PROGRAMS = (
    *(nesting + shapes for nesting, shapes in product(_NESTINGS, _SHAPES)),
    # These two occur only with some of the others.
    *((DEFORMATIONS, NO_MODIFIERS, *shapes) for shapes in _SHAPES if RARE_MODIFIERS in shapes),
    *((CAMERA_RAYS, FORMULAS, LONE_FORMULA, *more) for more in ((), (JOINTS, TEXTURES))),
)
_CHOICES = (_PROGRAMS, ((), (LIT,)), _MESHING, _SONAR, ((), (FILTERED_RINGS,)))


def variants_of(name: str) -> list[Features]:
    """Returns every set of features that makes a difference to this pass, from the fewest to the most.

    The extras do not depend on each other, so they are listed only all together, and so are the costly ones.
    """
    tested = stages_of(name)[0].tested
    found = {frozenset(tested).intersection(sum(choice, ())) for choice in product(*_CHOICES)}
    return sorted(found, key=lambda features: (len(features), sorted(features)))
