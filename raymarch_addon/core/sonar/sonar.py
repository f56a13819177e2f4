"""Holds the sonar of one frame: its rings in mixing order, and the darkness between them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..texels import copy_table
from .forms import FORM_NUMBERED
from .looks import RAMP_STEPS, Pattern, PatternSpace
from .pattern_images import PatternImage
from .rings import ring_table

_RICH_LOOKS = ("noise", "ramp", "pattern_space")
_LOOKS = (
    *("form", "pattern", "blend_mode", "use_trail_color", "receivers", "faded"),
    *("trail_length", "edge_length", "shell", "incidence", "rim", *_RICH_LOOKS),
)


@dataclass(frozen=True, eq=False)
class Sonar:
    rings: Array
    darkness: float = 0.0
    darkens_background: bool = True
    spared_bit: int = 0
    ramps: Array = field(default_factory=lambda: np.zeros((0, RAMP_STEPS, 4), "f4"))
    pattern_images: tuple[PatternImage, ...] = ()
    needs_normals: bool = False  # it has shading, and some mesh may be smooth
    # Whether the render's own materials emit the rings. The layer then adds only what those cannot.
    is_in_meshes: bool = False
    is_in_shapes: bool = False

    @cached_property
    def key(self) -> tuple[object, ...]:
        unlisted = [self.rings[name].tobytes() for name in ("line_of_sight", "clearance", "thin_size", "through")]
        scene = self.darkness, self.darkens_background, self.spared_bit, self.is_in_meshes, self.is_in_shapes
        return self.table(np.zeros(3)).tobytes(), *unlisted, *scene, self.ramps.tobytes(), self.pattern_images

    @cached_property
    def has_looks(self) -> bool:
        return not self.is_plain or bool(self.rings["line_of_sight"].any())

    @cached_property
    def is_plain(self) -> bool:
        """Tells whether it has no look but line of sight."""
        return not (self.darkness > 0 or self.is_in_meshes or any(self.rings[name].any() for name in _LOOKS))

    @cached_property
    def has_rich_looks(self) -> bool:
        """Tells whether it has any of the looks that are rare, and slow to compile."""
        has_rich_patterns = self.has_pattern(Pattern.WIREFRAME) or self.has_pattern(Pattern.IMAGE)
        return has_rich_patterns or any(self.rings[name].any() for name in _RICH_LOOKS)

    def has_pattern(self, pattern: Pattern) -> bool:
        return bool((self.rings["pattern"] == pattern).any())

    @cached_property
    def needs_details(self) -> bool:
        """Tells whether a pattern depends on which object or triangle a point lies on."""
        sticks = (self.rings["pattern_space"] == PatternSpace.OBJECT) & (self.rings["pattern"] != Pattern.NONE)
        return bool(sticks.any()) or self.has_pattern(Pattern.WIREFRAME)

    @cached_property
    def has_shading(self) -> bool:
        """Tells whether a look depends on the surface's normal."""
        return bool(self.rings["incidence"].any() or self.rings["rim"].any())

    @property
    def needs_own_depth(self) -> bool:
        """Blender's depth buffer does not tell objects apart, has no normals, and is too rough for outlines."""
        return self.has_links or self.needs_details or self.needs_normals or self.has_pattern(Pattern.OUTLINES)

    @cached_property
    def has_links(self) -> bool:
        has_blockers = (self.rings["blockers"] | self.rings["carrier"])[self.rings["line_of_sight"]].any()
        return bool(self.rings["receivers"].any() or has_blockers or (self.darkness and self.spared_bit))

    @property
    def needs_layer(self) -> bool:
        """Tells whether it has a look that no material can give."""
        return self.has_pattern(Pattern.OUTLINES) or bool(self.rings["shell"].any() or self.rings["through"].any())

    @cached_property
    def reaches(self) -> Array:
        """Returns how far each ring shows from its origin now. It is infinite for any but a pulse of a bounded form."""
        rings = self.rings
        is_bounded = np.array([FORM_NUMBERED[form].is_bounded for form in rings["form"].tolist()], bool)
        front = rings["travelled"] + self._table["ahead"] * rings["interval"] + rings["noise"]
        return np.where(rings["is_pulse"] & is_bounded, front, np.inf)

    def part(self, chosen: Array, shares: Array | float = 1.0) -> Sonar:
        """Returns some of its rings, for the layer alone, each at a share of its strength."""
        rings = self.rings[chosen]
        rings["strength"] *= shares
        return replace(self, rings=rings, darkness=0.0, is_in_meshes=False, is_in_shapes=False)

    def table(self, camera: Array) -> Array:
        """Returns its rings relative to the camera, with no distance maps assigned."""
        table = copy_table(self._table)
        table["origin"] = self.rings["matrix"][:, :3, 3] - camera
        if self.has_looks:
            period = self.rings["pattern_spacing"][:, None]
            # A pattern image's height need not be a whole number of its widths.
            table["pattern_offset"] = np.where(table["pattern_image_aspect"][:, None] == 1, camera % period, camera)
        return table

    @cached_property
    def _table(self) -> Array:
        table = ring_table(self.rings, has_looks=self.has_looks, has_darkness=self.darkness > 0)
        table["pattern_image_aspect"] = np.array([1, *(pattern_image.aspect for pattern_image in self.pattern_images)])[
            self.rings["pattern_image"]
        ]
        return table
