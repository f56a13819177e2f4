"""Holds compiled shapes: the tables that the GPU's interpreter reads, and their bounds."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, box_corners, lengths
from ..formulas.source import FormulaSource
from ..rect import Rect
from ..sources.lattice import STEEPNESS
from ..sources.tables import SourceTables
from ..style import MAX_STEPS
from ..view import View
from .bounds import Bounds
from .catalog import FORMULA, MESH, POINTS
from .entries import EntryFlag
from .lattices import SharedPeriod

_CLOUD_COST = 64


@dataclass(frozen=True, eq=False)
class ShapeProgram:
    """Holds the tables and bounds of some compiled shapes.

    Positions are relative to `origin`, so that work far from the world's origin keeps its precision.
    """

    origin: Array
    half_size: Array  # of the box outside which only `endless_entries` matter
    radius: float  # of the sphere outside which the same holds
    nodes: Array
    materials: Array
    owners: Array  # of each node
    parents: Array  # of each node; -1 for the outermost
    bounds: Bounds  # of each node, in world space
    sources: SourceTables
    entries: Array
    endless_entries: Array  # planes, endless repeats, and stray shapes far from the rest
    has_strays: bool
    depth: int  # of its deepest group
    find_entry_bounds: Callable[[], Array]  # for each entry, a row of `culling.BOUND`
    slowdown: float  # true distances are at most about this many times the computed ones
    typical_size: float
    blend_reach: float  # a union this much farther away than the result leaves no trace in it
    period: SharedPeriod | None = None  # if all that lies beyond its box repeats alike

    @cached_property
    def geometry_key(self) -> tuple[bytes, ...]:
        tables = (self.origin, self.nodes, self.entries, self.endless_entries)
        return self.sources.key, *(table.tobytes() for table in tables)

    @property
    def steepness(self) -> float:
        """Returns the Lipschitz bound of its distance."""
        return STEEPNESS if self.sources.meshes else 1.0

    @cached_property
    def reflectance(self) -> Array:
        """Returns how much of each node's light a further bounce supplies."""
        materials = self.materials
        return np.maximum.reduce([materials[name] for name in ("reflectivity", "metallic", "transmission")])

    @property
    def is_reflective(self) -> bool:
        return bool(self.reflectance.any())

    def centre_of_reflectors(self) -> Array | None:
        """Returns the weighted centre of the reflective shapes, or None if all of them are endless."""
        sizes = self.nodes["detail"].astype(float)
        weights = np.where(sizes < 1e29, sizes, 0) ** 2 * self.reflectance
        return self.origin + weights @ self.nodes["centre"] / weights.sum() if weights.any() else None

    @property
    def is_endless(self) -> bool:
        return bool(self.endless_entries.size)

    @property
    def is_periodic(self) -> bool:
        """Says whether one period stands for all of it."""
        return self.period is not None and len(self.endless_entries) == len(self.entries)

    @cached_property
    def has_clouds(self) -> bool:
        shape = self.nodes["shape"]
        return bool(((shape == POINTS) | (shape == MESH) & (self.materials["has_point_colors"] > 0)).any())

    @cached_property
    def formulas(self) -> list[FormulaSource]:
        addresses = np.unique(self.nodes["parameters"][self.nodes["shape"] == FORMULA, 0])
        return [self.sources.formulas[int(address)] for address in addresses]

    @property
    def is_lone(self) -> bool:
        """Says whether it is one shape, with no group or deformation, so that there is nothing to prune."""
        return len(self.nodes) == 1

    @property
    def step_cost(self) -> int:
        """Returns the work of one step of a ray, relative to a step among ordinary shapes."""
        return max([_CLOUD_COST if self.has_clouds else 1, *(own.formula.step_cost for own in self.formulas)])

    @property
    def opens_groups(self) -> bool:
        return bool((self.entries.astype(int) & EntryFlag.OPEN.value).any())

    @property
    def signed_count(self) -> int:
        """Returns the length of its list as a cell stores it: negative if all the entries are spheres."""
        is_all_spheres = (self.entries.astype(int) & EntryFlag.SPHERE.value).all()
        return -len(self.entries) if is_all_spheres else len(self.entries)

    def rect_in(self, view: View) -> Rect:
        """Returns the pixels that can show it."""
        if self.is_endless:
            return view.rect
        box = box_corners(self.origin - self.half_size, self.origin + self.half_size)
        return view.rect_around(box).within(view.rect_around_sphere(self.origin, self.radius))

    def camera_of(self, view: View) -> Array:
        """Returns where a view's rays start. Far along an endless repeat, a nearer period keeps their precision."""
        offset = view.position - self.origin
        if not self.period:
            return offset
        out_of_sight = 0 if self.is_periodic else 2 * (view.clip[1] + float(lengths(self.half_size)))
        return offset - self.period.whole_periods_in(offset, out_of_sight)

    def step_budget(self, max_steps: int) -> int:
        """Returns a ray's number of steps. Modifiers and squashed shapes shorten every step, so they get more."""
        slowdown = self.slowdown * max((4 * own.conditioning.steepness for own in self.formulas), default=1)
        return min(round(max_steps * min(max(slowdown / 4, 1), 16)), MAX_STEPS)

    def owner_of(self, node: int) -> int:
        return int(self.owners[node])

    @cached_property
    def has_selection(self) -> bool:
        return bool(self.materials["selected"].any())
