"""Compiles each material once, until some material changes."""

from typing import Any, NamedTuple

import bpy
import numpy as np

from ... import compat
from ...core.arrays import Array
from ...core.problems import Problem
from ...core.world.opacity import Opacity, Picture
from ..tracking.changes import uid_of
from ..world.images import derived_from, linear
from .closures import Shares, mixed, shares_of
from .converters import CONVERTERS
from .graph import NodeGraph
from .inputs import INPUTS
from .program import Attribute, MaterialProgram, UnsupportedError
from .textures import TEXTURES
from .waves import wave_output

WORKBENCH = "BLENDER_WORKBENCH"
_HANDLERS = CONVERTERS | INPUTS | TEXTURES | {"GROUP": wave_output}
_MISSING_COLOR, _MISSING_ALPHA = Picture(np.array([[(1, 0, 1, 0)]], "f4")), Picture(np.ones((1, 1), "f4"))


class Finish(NamedTuple):
    """What a material means for depth."""

    is_drawn: bool = True
    opacity: Opacity | None = None  # None if it is plainly opaque
    attributes: tuple[Attribute, ...] = ()  # those that `opacity` reads
    is_bare: bool = False  # there is no material


class Survey(NamedTuple):
    has_see_through: bool
    problems: tuple[Problem, ...]


class MaterialLibrary:
    def __init__(self, engine: str) -> None:
        """`engine` is the one whose picture the layer must match."""
        self.engine = engine
        self.reads_objects = False  # some material must be compiled again when an object or the frame changes
        self._finishes: dict[int, Finish] = {}
        self._timed: set[int] = set()  # the finishes that hold for one moment only
        self._moment: float | None = None
        self._survey: Survey | None = None

    def finish(self, material: Any, owner: Any, depsgraph: Any) -> Finish:
        if not material:
            return Finish(is_bare=True)
        if self._moment != (moment := depsgraph.scene_eval.frame_current_final):
            self._moment = moment
            while self._timed:
                self._finishes.pop(self._timed.pop(), None)
        if known := self._finishes.get(uid_of(material)):
            return known
        program = MaterialProgram(_HANDLERS, owner, depsgraph)
        try:
            finish = _finish(program, self._shares(program, material.evaluated_get(depsgraph)))
        except UnsupportedError:  # the survey reports it
            finish = Finish()
        self.reads_objects |= program.reads_objects or program.reads_time
        if program.reads_time:
            self._timed.add(uid_of(material))
        if not program.reads_objects:
            self._finishes[uid_of(material)] = finish
        return finish

    def survey(self, depsgraph: Any) -> Survey:
        """Looks over all the depsgraph's materials, and loads no image."""
        if not self._survey:
            has_see_through, problems = False, []
            for material in (original.evaluated_get(depsgraph) for original in bpy.data.materials):
                try:
                    if material.is_evaluated:
                        has_see_through |= (
                            self._shares(MaterialProgram(_HANDLERS, None, depsgraph), material) != Shares()
                        )
                except UnsupportedError as error:
                    cause = f"its transparency depends on {error}, so it counts as opaque; bake that to an image"
                    problems.append(Problem(material.name, cause))
            self._survey = Survey(has_see_through, tuple(problems))
        return self._survey

    def _shares(self, program: MaterialProgram, material: Any) -> Shares:
        tree = compat.node_tree_of(material)
        if self.engine == WORKBENCH:
            shows_materials = program.depsgraph.scene_eval.display.shading.color_type == "MATERIAL"
            return Shares(1 - material.diffuse_color[3]) if shows_materials else Shares()
        output = tree and tree.get_output_node({"CYCLES": "CYCLES", compat.EEVEE: "EEVEE"}.get(self.engine, "ALL"))
        shares = Shares()
        if output:
            graph = NodeGraph(tree)
            if graph.source_of(output.inputs["Volume"]) and not graph.source_of(output.inputs["Surface"]):
                return Shares(clear=1.0)  # a box of fog
            shares = shares_of(program, graph, output.inputs["Surface"])
        if self.engine == compat.EEVEE and material.use_backface_culling:
            return shares._replace(clear=mixed(program, shares.clear, 1.0, "at.backfacing"))
        return shares


def _finish(program: MaterialProgram, shares: Shares) -> Finish:
    if shares == Shares():
        return Finish()
    if isinstance(shares.clear, float) and shares.clear >= 1:
        return Finish(is_drawn=False)
    results = f"opacity = 1.0 - {program.code(shares.clear)};", f"holdout = {program.code(shares.holdout)};"
    frame = program.depsgraph.scene_eval.frame_current
    pictures = tuple(_picture(node, frame, alpha=alpha) for node, alpha in program.images)
    code, constants = " ".join([*program.statements, *results]), np.array(program.constants, "f4")
    opacity = Opacity(code, constants, pictures, varies=bool(program.attributes) or "at." in code)
    return Finish(True, opacity, tuple(program.attributes))


def _picture(node: Any, frame: int, *, alpha: bool) -> Picture:
    picture = node.image and derived_from(node, frame, _alpha if alpha else _color)
    return picture or (_MISSING_ALPHA if alpha else _MISSING_COLOR)


def _alpha(pixels: Array, _is_srgb: bool) -> Picture:
    alpha = pixels[..., 3]
    return Picture(alpha.copy() if alpha.min() < 1 else _MISSING_ALPHA.pixels)


def _color(pixels: Array, is_srgb: bool) -> Picture:
    red, green, blue, _ = np.moveaxis(pixels, -1, 0)
    is_grey = np.array_equal(red, green) and np.array_equal(red, blue)
    values = red.copy() if is_grey else pixels * np.array((1, 1, 1, 0), "f4")
    return Picture(linear(values) if is_srgb else values)
