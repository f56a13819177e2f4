"""Holds everything that one picture depends on, apart from the view and the meshes."""

from collections.abc import Container
from dataclasses import dataclass, replace

from .formulas.unmeshable import SolidSplit
from .problems import Problem
from .rect import Rect, enclosing
from .shapes.compiled import CompiledShapes
from .shapes.program import ShapeProgram
from .sonar.sonar import Sonar
from .style import MAX_VOLUME_STEPS, SHADOW_STEPS, Style
from .view import View
from .world.lighting import Lighting


@dataclass(frozen=True, eq=False)
class Frame:
    style: Style = Style()
    shapes: CompiledShapes | None = None
    sonar: Sonar | None = None
    lighting: Lighting | None = None  # the studio's if None
    owners: tuple[str, ...] = ()  # the names of the objects that operands' `owner` counts
    problems: tuple[Problem, ...] = ()
    split: SolidSplit | None = None  # set where an engine renders only some of the solids
    with_unseen: CompiledShapes | None = None  # set where `shapes` lacks some that the camera misses

    @property
    def solid(self) -> ShapeProgram | None:
        return self.split.whole if self.split else self.shapes.solid if self.shapes else None

    @property
    def volume(self) -> ShapeProgram | None:
        return self.shapes.volume if self.shapes else None

    @property
    def reflects_meshes(self) -> bool:
        return bool(self.solid and self.solid.is_reflective and self.style.bounces and self.style.shading.is_lit)

    @property
    def needs_meshes(self) -> bool:
        """Says whether meshes matter beyond their depth: by casting shadows, in mirrors, or by blocking waves."""
        is_shadowed = self.solid and self.lighting and self.lighting.lights and self.style.shadows
        return bool(is_shadowed or self.reflects_meshes or (self.sonar and self.sonar.rings["line_of_sight"].any()))

    @property
    def needs_normals(self) -> bool:
        """Says whether the meshes' shading normals matter."""
        return bool(self.sonar and self.sonar.needs_normals)

    @property
    def pixel_cost(self) -> int:
        """Returns a rough count of the rays and steps that the shapes take for one pixel."""
        style, cost = self.style, 0
        if self.solid:
            lamps = len(self.lighting.lights) if self.lighting else 1
            rays = 1 + style.bounces if self.solid.is_reflective else 1
            cost += rays * (style.tracing.max_steps + (SHADOW_STEPS * lamps if style.occludes else 0))
        if self.volume:
            cost += min(8 * style.volume_steps, MAX_VOLUME_STEPS)
        return cost

    def rect_in(self, view: View, *, has_meshes: bool) -> Rect:
        """Returns the pixels that it can change."""
        if self.sonar or (self.solid and (has_meshes or self.split) and self.style.occludes):
            return view.rect
        return enclosing(program.rect_in(view) for program in (self.solid, self.volume) if program)

    def seen_without(self, names: Container[str]) -> "Frame":
        """Returns the frame for a camera that misses the shapes of these objects. They still block waves."""
        unseen = [owner for owner, name in enumerate(self.owners) if name in names]
        if not (self.shapes and unseen):
            return self
        return replace(self, shapes=self.shapes.without(unseen), with_unseen=self.shapes)

    def held_out(self, *, needs_surface: bool) -> "Frame":
        """Returns the frame for a render that draws the solid shapes itself, as far as they can be meshed."""
        if self.shapes and self.shapes.split:
            return replace(self, split=self.shapes.split)
        shapes = self.shapes if needs_surface or self.sonar or self.volume else None
        return replace(self, style=self.style.held_out(), shapes=shapes, lighting=None)

    def with_sonar_in_materials(self, *, has_bare_meshes: bool, has_native_shapes: bool) -> "Frame":
        """Returns the frame for a render whose materials emit the rings. It has sonar only if the layer adds any."""
        has_native_shapes = has_native_shapes and not (self.shapes and self.shapes.split)
        has_own_receivers = has_bare_meshes or (self.solid and not has_native_shapes)
        if not self.sonar or not (has_own_receivers or self.sonar.needs_layer):
            return replace(self, sonar=None)
        return replace(self, sonar=replace(self.sonar, is_in_meshes=True, is_in_shapes=has_native_shapes))

    @property
    def is_blank(self) -> bool:
        return not (self.solid or self.volume or self.sonar)
