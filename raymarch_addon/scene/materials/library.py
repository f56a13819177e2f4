"""Compiles each material once, until some material changes."""

from dataclasses import replace
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Depsgraph, Material, Object, ShaderNodeTexImage

from ... import compat
from ...core.arrays import Array
from ...core.problems import Problem
from ...core.world.opacity import Opacity, OpacityImage
from ..access import array_values, present
from ..tracking.changes import find, uid_of
from ..world.images import derived_from, srgb_to_linear
from .closures import Transparency, mixed, transparency_of
from .converters import CONVERTERS
from .graph import NodeGraph
from .inputs import INPUTS
from .program import CornerAttribute, MaterialProgram, UnsupportedError
from .receivers import can_emit_rings, is_saved_with_file, output_target
from .textures import TEXTURES
from .waves import WAVES, are_current, only_ticks, table_picture

WORKBENCH = "BLENDER_WORKBENCH"
_HANDLERS = CONVERTERS | INPUTS | TEXTURES | WAVES
_MISSING_COLOR, _MISSING_ALPHA = OpacityImage(np.array([[(1, 0, 1, 0)]], "f4")), OpacityImage(np.ones((1, 1), "f4"))


class DepthMaterial(NamedTuple):
    """Holds what a material means for the depth pass."""

    is_drawn: bool = True
    opacity: Opacity | None = None  # None if it is plainly opaque
    attributes: tuple[CornerAttribute, ...] = ()  # those that `opacity` reads
    is_bare: bool = False  # there is no material, or one that cannot emit native sonar's rings


class MaterialSurvey(NamedTuple):
    has_see_through: bool
    problems: tuple[Problem, ...]


class MaterialLibrary:
    def __init__(self, engine: str, *, is_for_bake: bool = False) -> None:
        """Compiles for `engine`, whose picture the layer must match."""
        self.engine, self._is_for_bake = engine, is_for_bake
        self.reads_objects = False  # some material must be compiled again when an object or the frame changes
        self._compiled: dict[int, DepthMaterial] = {}
        self._timed: dict[int, tuple[list[int], dict[int, str]]] = {}  # the clocks and wave tables of those with any
        self._moment: float | None = None
        self._survey: MaterialSurvey | None = None
        self._ticking: set[int] = set()  # the materials that only a ticker animates

    def is_outdated_by(self, updated: set[int], depsgraph: Depsgraph) -> bool:
        """Says whether any of these materials may have changed with the frame. A render trusts none of them."""
        for uid in updated - self._ticking:
            material = find(bpy.data.materials, uid)
            if depsgraph.mode == "RENDER" or not material or not only_ticks(material):
                return True
            self._ticking.add(uid)
        return False

    def depth_material(self, material: Material | None, owner: Object, depsgraph: Depsgraph) -> DepthMaterial:
        if not material:
            return DepthMaterial(is_bare=True)
        if self._moment != (moment := present(depsgraph.scene_eval).frame_current_final):
            self._advance_to(moment)
        if known := self._compiled.get(uid_of(material)):
            return known
        program = MaterialProgram(_HANDLERS, owner, depsgraph)
        try:
            depth_material = _depth_material(program, self._transparency(program, material.evaluated_get(depsgraph)))
        except UnsupportedError:  # the survey reports it
            depth_material = DepthMaterial()
        emits = can_emit_rings(material, self.engine) and (is_saved_with_file(material) or not self._is_for_bake)
        depth_material = depth_material._replace(is_bare=not emits)
        reads_time = bool(program.clocks or program.wave_tables)
        self.reads_objects |= program.reads_objects or reads_time
        if not program.reads_objects:
            self._compiled[uid_of(material)] = depth_material
            if reads_time:
                self._timed[uid_of(material)] = program.clocks, program.wave_tables
        return depth_material

    def _advance_to(self, moment: float) -> None:
        """Sets the clocks of the materials that follow the wave. Compiling them again would take most of a frame."""
        self._moment = moment
        for uid, (clocks, wave_tables) in list(self._timed.items()):
            if not are_current(wave_tables):
                del self._compiled[uid], self._timed[uid]
            elif opacity := self._compiled[uid].opacity:
                constants = opacity.constants.copy()
                constants[clocks, :3] = moment
                self._compiled[uid] = self._compiled[uid]._replace(opacity=replace(opacity, constants=constants))

    def survey(self, depsgraph: Depsgraph) -> MaterialSurvey:
        """Looks over all the depsgraph's materials, and loads no image."""
        if not self._survey:
            has_see_through, problems = False, []
            for material in (original.evaluated_get(depsgraph) for original in bpy.data.materials):
                try:
                    if material.is_evaluated:
                        has_see_through |= (
                            self._transparency(MaterialProgram(_HANDLERS, None, depsgraph), material) != Transparency()
                        )
                except UnsupportedError as error:
                    cause = f"its transparency depends on {error}, so it counts as opaque; bake that to an image"
                    problems.append(Problem(material.name, cause))
            self._survey = MaterialSurvey(has_see_through, tuple(problems))
        return self._survey

    def _transparency(self, program: MaterialProgram, material: Material) -> Transparency:
        tree = compat.node_tree_of(material)
        if self.engine == WORKBENCH:
            display = present(present(program.depsgraph.scene_eval).display)
            shows_materials = present(display.shading).color_type == "MATERIAL"
            return Transparency(1 - array_values(material.diffuse_color)[3]) if shows_materials else Transparency()
        output = tree and tree.get_output_node(output_target(self.engine))
        transparency = Transparency()
        if tree and output:
            graph = NodeGraph(tree)
            if graph.source_of(output.inputs["Volume"]) and not graph.source_of(output.inputs["Surface"]):
                return Transparency(clear=1.0)  # a box of fog
            transparency = transparency_of(program, graph, output.inputs["Surface"])
        if self.engine == compat.EEVEE and material.use_backface_culling:
            return transparency._replace(clear=mixed(program, transparency.clear, 1.0, "at.backfacing"))
        return transparency


def _depth_material(program: MaterialProgram, transparency: Transparency) -> DepthMaterial:
    if transparency == Transparency():
        return DepthMaterial()
    if isinstance(transparency.clear, float) and transparency.clear >= 1:
        return DepthMaterial(is_drawn=False)
    results = f"opacity = 1.0 - {program.code(transparency.clear)};", f"holdout = {program.code(transparency.holdout)};"
    frame = present(program.depsgraph.scene_eval).frame_current
    pictures = tuple(_picture(node, frame, alpha=alpha) for node, alpha in program.images)
    code, constants = " ".join([*program.statements, *results]), np.array(program.constants, "f4")
    opacity = Opacity(code, constants, pictures, varies=bool(program.attributes) or "at." in code)
    return DepthMaterial(True, opacity, tuple(program.attributes))


def _picture(node: ShaderNodeTexImage, frame: int, *, alpha: bool) -> OpacityImage:
    if table := table_picture(node.image, alpha=alpha):
        return table
    picture = derived_from(node, frame, _alpha if alpha else _color) if node.image else None
    return picture or (_MISSING_ALPHA if alpha else _MISSING_COLOR)


def _alpha(pixels: Array, _is_srgb: bool) -> OpacityImage:
    alpha = pixels[..., 3]
    return OpacityImage(alpha.copy() if alpha.min() < 1 else _MISSING_ALPHA.pixels)


def _color(pixels: Array, is_srgb: bool) -> OpacityImage:
    red, green, blue, _ = np.moveaxis(pixels, -1, 0)
    is_grey = np.array_equal(red, green) and np.array_equal(red, blue)
    values = red.copy() if is_grey else pixels * np.array((1, 1, 1, 0), "f4")
    return OpacityImage(srgb_to_linear(values) if is_srgb else values)
