"""Keeps the groups that add the rings to a shader current, for each frame of one render."""

from collections.abc import Callable
from functools import partial

import bpy
from bpy.types import ID, Depsgraph, NodeTree, ShaderNodeGroup, ShaderNodeTree

from ...scene.access import narrowed
from ...scene.sonar.wave_marks import LINKS
from ..nodes.formulas import SHADER, add_node, finish_group, group_inputs, new_group, outputs_of
from ..renders import edits
from ..renders.moment import Moment
from .building import RingBuilder, RingGroups
from .frame_nodes import FOG_INPUTS, FOG_OUTPUTS, OUTPUTS
from .surfaces import SurfaceKind, surface_group, world_group

_INNER = "Frame"


class WrapperGroups:
    """Makes the groups that the user's materials point at, when each is first needed.

    The rings stand behind groups of their own, so that a new frame edits no material.
    """

    def __init__(self) -> None:
        self._groups: dict[object, NodeTree] = {}

    @property
    def rings(self) -> NodeTree:
        return self._once("rings", partial(new_group, ".Native Sonar", SHADER, {}, OUTPUTS))

    @property
    def fog(self) -> NodeTree:
        return self._once("fog", partial(new_group, ".Native Sonar Fog", SHADER, FOG_INPUTS, FOG_OUTPUTS))

    @property
    def for_world(self) -> NodeTree:
        return self._once("world", partial(world_group, self.rings))

    def for_surface(self, kind: SurfaceKind) -> NodeTree:
        return self._once(kind, partial(surface_group, self.rings, kind))

    def show(self, groups: RingGroups) -> None:
        for data in groups.data:
            edits.add_shading(data)
        _point_at(self.rings, groups.rings)
        if groups.fog or "fog" in self._groups:
            _point_at(self.fog, groups.fog)

    def _once(self, key: object, create: Callable[[], NodeTree]) -> NodeTree:
        if key not in self._groups:
            self._groups[key] = edits.add_shading(create())
        return self._groups[key]


def _point_at(outer: NodeTree, inner: NodeTree | None) -> None:
    if inner and _INNER in outer.nodes:
        narrowed(outer.nodes[_INNER], ShaderNodeGroup).node_tree = narrowed(inner, ShaderNodeTree)
        return
    outer.nodes.clear()
    if inner:
        given = {name: value for name, value in group_inputs(outer).items() if name}
        finish_group(outer, outputs_of(add_node(outer, "ShaderNodeGroup", given, name=_INNER, node_tree=inner)))


class RingNodes:
    def __init__(self, engine: str) -> None:
        self.groups = WrapperGroups()
        self._builder = RingBuilder(engine)
        self._links: dict[int, int] = {}
        self._frames: list[list[ID]] = []  # the data of the last two; the depsgraph still points at the earlier one

    def read(self, now: Moment) -> None:
        """Takes all that `write` needs from the depsgraph, and edits nothing."""
        self._builder.check(now)
        if now.frame.sonar and now.frame.sonar.rings["line_of_sight"].any():
            _ = now.meshes

    def write(self, now: Moment) -> None:
        built = self._builder.build(now)
        self.groups.show(built)
        self._mark_links(now.depsgraph, now.links_of_objects)
        self._frames.append(built.data)
        if len(self._frames) > 2:
            bpy.data.batch_remove(self._frames.pop(0))

    def _mark_links(self, depsgraph: Depsgraph, links: dict[int, int]) -> None:
        """Marks the evaluated copies too, since tagging the objects would reset their simulations."""
        for item in bpy.data.objects:
            if item.session_uid in links or item.session_uid in self._links:
                bits = links.get(item.session_uid, 0)
                for copy in (item, item.evaluated_get(depsgraph)):
                    edits.set_properties(copy, {LINKS: float(bits)} if bits else {})
        self._links = links
