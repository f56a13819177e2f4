"""Puts the rings' groups before the output of each material and of the world."""

from collections.abc import Callable, Container
from functools import partial
from typing import NamedTuple

from bpy.types import Material, Node, NodeSocket, NodeTree, World

from ... import compat
from ...scene.access import array_values, default_value, has_mark, original_of, present, set_default_value, source_of
from ...scene.materials.graph import feeding
from ...scene.materials.receivers import can_emit_rings, output_target
from ...scene.properties.settings import settings_of
from ...scene.sonar.wave_marks import STANDS_FOR_NO_NODES, WRAPPER
from ..nodes.formulas import SHADER, Input, add_node, call, feed, finish_group, new_group, outputs_of
from ..renders import edits
from ..renders.moment import Moment
from ..ring_nodes.keys import replay_keys
from .copies import copied_shader, is_simple, update_copies
from .rings import WrapperGroups
from .shares import SHARES, ShareFinder
from .surfaces import SHADER_INPUTS, SurfaceKind
from .volumes import density_leaves, materials_on_grids

Owner = Material | World

_SWITCH = "Is On"


class _PlainShader(NamedTuple):
    """Stands in for a material or a world that uses no nodes."""

    kind: str
    values: dict[str, Input]


class Wrapper:
    """Serves one render or one bake.

    A Mix Shader chooses between the user's shader and ours, by a switch that is runtime data. In a file that was saved
    in mid-render the switch is missing, and so the mix passes the user's shader on.
    """

    def __init__(self, engine: str, groups: WrapperGroups) -> None:
        self._engine, self._groups = engine, groups
        self._target = output_target(engine)
        self._finders = {name: ShareFinder(leaves) for name, leaves in SHARES.items()}
        self._density_finders = {own: ShareFinder(density_leaves(has_grids=own)) for own in (False, True)}
        self._wrapped: set[int] = set()
        self._fogged: set[int] = set()
        self._switch = edits.add_shading(new_group(".Native Sonar Switch", SHADER, {}, {_SWITCH: "Float"}))
        value = add_node(self._switch, "ShaderNodeValue", name=_SWITCH)
        finish_group(self._switch, {_SWITCH: outputs_of(value)["Value"]})

    def switch(self, *, is_on: bool) -> None:
        value = self._switch.nodes[_SWITCH].outputs[0]
        if default_value(value) != is_on:
            set_default_value(value, float(is_on))
            replay_keys({self._switch})

    def wrap_all(self, now: Moment) -> None:
        """Wraps what the frame shows for the first time."""
        self.switch(is_on=True)
        sonar, has_passes = now.frame.sonar, settings_of(now.scene).use_passes
        owners = shading_owners(now)
        for owner, evaluated in owners.items():
            if isinstance(owner, Material) and isinstance(evaluated, Material):
                # The AOVs need every slot, so tiers would skip nothing.
                self.wrap_material(owner, evaluated, has_passes=has_passes, wants_tiers=not has_passes)
            elif isinstance(owner, World) and isinstance(evaluated, World) and sonar and sonar.darkness:
                self.wrap_world(owner, evaluated)
        if sonar and sonar.rings["fog"].any() and (foggy := [own for own in owners if self._lacks_fog(own)]):
            on_grids = materials_on_grids(now.depsgraph)
            for owner in foggy:
                self.wrap_volume(owner, on_grids)
        replay_keys({self._switch})

    def wrap_material(self, material: Material, evaluated: Material, *, has_passes: bool, wants_tiers: bool) -> None:
        if not can_emit_rings(material, self._engine):
            return
        self._wrap(material, self._plain_surface(evaluated), partial(self._lit, has_passes, wants_tiers))
        if material.node_tree and evaluated.node_tree:
            update_copies(material.node_tree, evaluated.node_tree)

    def wrap_world(self, world: World, evaluated: World) -> None:
        self._wrap(world, _PlainShader("ShaderNodeBackground", {"Color": (*evaluated.color[:], 1)}), self._darkened)

    def wrap_volume(self, owner: Owner, on_grids: Container[Material]) -> None:
        if not (self._lacks_fog(owner) and (volume := self._volume_input(owner))):
            return
        self._fogged.add(owner.session_uid)
        with edits.adding_nodes(owner) as tree:
            density = self._density_finders[owner in on_grids].share_of(volume)
            glow = call(tree, self._groups.fog, {"Density": density})["Glow"]
            self._insert(tree, volume, add_node(tree, "ShaderNodeAddShader", {0: present(source_of(volume)), 1: glow}))

    def _lacks_fog(self, owner: Owner) -> bool:
        return owner.session_uid not in self._fogged and bool(self._volume_input(owner))

    def _volume_input(self, owner: Owner) -> NodeSocket | None:
        tree = compat.node_tree_of(owner)
        output = tree.get_output_node(self._target) if tree else None
        return output.inputs["Volume"] if output and feeding(output.inputs["Volume"]) else None

    def _plain_surface(self, material: Material) -> _PlainShader:
        color = array_values(material.diffuse_color)
        if self._target == "CYCLES":
            return _PlainShader("ShaderNodeBsdfDiffuse", {"Color": color})
        values: dict[str, Input] = {"Base Color": color, "Metallic": material.metallic, "Roughness": material.roughness}
        return _PlainShader("ShaderNodeBsdfPrincipled", values | {"Specular IOR Level": material.specular_intensity})

    def _wrap(self, owner: Owner, plain: _PlainShader, with_rings: Callable[[NodeTree, NodeSocket], Node]) -> None:
        if owner.session_uid in self._wrapped:
            for node in (node for node in present(owner.node_tree).nodes if has_mark(node, STANDS_FOR_NO_NODES)):
                for name, value in plain.values.items():  # They may be keyed.
                    feed(node.inputs[name], value)
            return
        self._wrapped.add(owner.session_uid)
        had_nodes = compat.node_tree_of(owner)
        with edits.adding_nodes(owner) as tree:
            output: Node | None = tree.get_output_node(self._target)
            if not had_nodes:
                shader = add_node(tree, plain.kind, plain.values)
                shader[STANDS_FOR_NO_NODES] = True
                kind = "ShaderNodeOutputWorld" if isinstance(owner, World) else "ShaderNodeOutputMaterial"
                output = add_node(tree, kind, {"Surface": shader.outputs[0]}, target=self._target)
            if output and feeding(surface := output.inputs["Surface"]):
                self._insert(tree, surface, with_rings(tree, surface))

    def _lit(self, has_passes: bool, wants_tiers: bool, tree: NodeTree, surface: NodeSocket) -> Node:
        inputs: dict[str, Input] = {name: finder.share_of(surface) for name, finder in self._finders.items()}
        inputs["Shader"] = present(source_of(surface))
        if has_tiers := wants_tiers and self._target == "CYCLES" and is_simple(surface):
            inputs |= {name: present(copied_shader(surface)) for name in SHADER_INPUTS[1:]}
        group = self._groups.for_surface(SurfaceKind(inputs["Clear"] != 0, has_tiers, has_passes))
        return add_node(tree, "ShaderNodeGroup", inputs, node_tree=group)

    def _darkened(self, tree: NodeTree, surface: NodeSocket) -> Node:
        inputs = {"Shader": present(source_of(surface))}
        return add_node(tree, "ShaderNodeGroup", inputs, node_tree=self._groups.for_world)

    def _insert(self, tree: NodeTree, socket: NodeSocket, ours: Node) -> None:
        choice = add_node(tree, "ShaderNodeMixShader", {0: 0.0, 1: present(source_of(socket)), 2: ours.outputs[0]})
        feed(choice.inputs[0], call(tree, self._switch)[_SWITCH])
        choice[WRAPPER] = True
        feed(socket, choice.outputs[0])


def shading_owners(now: Moment) -> dict[Owner, Owner]:
    """Returns the materials and the world that a frame shows, each with its evaluated copy."""
    owners: dict[Owner, Owner] = {}
    for evaluated in now.depsgraph.ids:
        if isinstance(evaluated, Material | World) and not _is_of_earlier_frame(evaluated):
            owners[original_of(evaluated)] = evaluated
    # The depsgraph has not seen this frame's native shapes yet.
    for item in now.scene.collection.objects:
        for slot in item.material_slots if edits.is_added(item) else ():
            if slot.material:
                owners.setdefault(slot.material, slot.material)
    return owners


def _is_of_earlier_frame(owner: Owner) -> bool:
    return edits.is_added(owner) and owner[edits.ADDED] != edits.Purpose.SHADING
