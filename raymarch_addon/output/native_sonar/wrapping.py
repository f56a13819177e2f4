"""Puts the rings' group before the output of each material and of the world."""

from bpy.types import Material, Node, NodeSocket, ShaderNodeTree, World

from ... import compat
from ...scene.access import (
    array_values,
    default_value,
    has_mark,
    original_of,
    present,
    set_default_value,
    source_of,
)
from ...scene.materials.graph import feeding
from ...scene.materials.receivers import can_emit_rings, output_target
from ...scene.sonar.wave_marks import WRAPPER
from ..nodes.formulas import SHADER, Input, add_node, feed, finish_group, new_group, outputs_of
from ..renders import edits
from ..renders.moment import Moment
from ..ring_nodes.keys import replay_keys
from .copies import copied_shader, is_simple, update_copies
from .rings import WrapperGroups
from .shares import SHARES, ShareFinder
from .surfaces import SHADER_INPUTS

_SWITCH = "Is On"


class Wrapper:
    """Serves one render.

    A Mix Shader chooses between the user's shader and ours, by a switch that is runtime data. In a file that was saved
    in mid-render the switch is missing, and so the mix passes the user's shader on.
    """

    def __init__(self, engine: str, groups: WrapperGroups) -> None:
        self._engine, self._groups = engine, groups
        self._target = output_target(engine)
        self._finders = {name: ShareFinder(leaves, edits.add_shading) for name, leaves in SHARES.items()}
        self._wrapped: set[int] = set()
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
        has_darkness = bool(now.frame.sonar and now.frame.sonar.darkness)
        for evaluated in list(now.depsgraph.ids):
            if isinstance(evaluated, Material) and not _is_of_earlier_frame(evaluated):
                self._wrap_material(original_of(evaluated), evaluated)
            elif isinstance(evaluated, World) and has_darkness:
                self._wrap_world(original_of(evaluated), evaluated)
        # The depsgraph has not seen this frame's native shapes yet.
        for item in now.scene.collection.objects:
            for slot in item.material_slots if edits.is_added(item) else ():
                if slot.material:
                    self._wrap_material(slot.material, slot.material)
        replay_keys({self._switch})

    def _wrap_world(self, world: World, evaluated: World) -> None:
        self._wrap(world, "ShaderNodeBackground", {"Color": (*evaluated.color[:], 1)})

    def _wrap_material(self, material: Material, evaluated: Material) -> None:
        if not can_emit_rings(material, self._engine):
            return
        if self._target == "CYCLES":
            self._wrap(material, "ShaderNodeBsdfDiffuse", {"Color": array_values(evaluated.diffuse_color)})
            if evaluated.node_tree:
                update_copies(present(material.node_tree), evaluated.node_tree)
            return
        values: dict[str, Input] = {
            "Base Color": array_values(evaluated.diffuse_color),
            "Metallic": evaluated.metallic,
            "Roughness": evaluated.roughness,
            "Specular IOR Level": evaluated.specular_intensity,
        }
        self._wrap(material, "ShaderNodeBsdfPrincipled", values)

    def _wrap(self, owner: Material | World, plain_kind: str, plain_values: dict[str, Input]) -> None:
        """The plain shader stands in for an owner that uses no nodes."""
        if owner.session_uid in self._wrapped:
            for node in (node for node in present(owner.node_tree).nodes if has_mark(node, edits.STANDS_FOR_NO_NODES)):
                for name, value in plain_values.items():  # they may be keyed
                    feed(node.inputs[name], value)
            return
        self._wrapped.add(owner.session_uid)
        had_nodes, is_world = compat.node_tree_of(owner), isinstance(owner, World)
        with edits.adding_nodes(owner) as tree:
            output: Node | None = tree.get_output_node(self._target)
            if not had_nodes:
                plain = add_node(tree, plain_kind, plain_values)
                plain[edits.STANDS_FOR_NO_NODES] = True
                kind = "ShaderNodeOutputWorld" if is_world else "ShaderNodeOutputMaterial"
                output = add_node(tree, kind, {"Surface": plain.outputs[0]}, target=self._target)
            if output and feeding(output.inputs["Surface"]):
                self._insert(tree, output.inputs["Surface"], is_world=is_world)

    def _insert(self, tree: ShaderNodeTree, surface: NodeSocket, *, is_world: bool) -> None:
        own_shader = present(source_of(surface))
        inputs: dict[str, Input] = {"Shader": own_shader}
        if is_world:
            group = self._groups.for_world
        else:
            inputs |= {name: finder.share_of(surface) for name, finder in self._finders.items()}
            if has_tiers := self._target == "CYCLES" and is_simple(surface):
                inputs |= {name: present(copied_shader(surface)) for name in SHADER_INPUTS[1:]}
            group = self._groups.for_surface(is_clear=inputs["Clear"] != 0, has_tiers=has_tiers)
        with_rings = add_node(tree, "ShaderNodeGroup", inputs, node_tree=group)
        choice = add_node(tree, "ShaderNodeMixShader", {0: 0.0, 1: own_shader, 2: with_rings.outputs[0]})
        feed(choice.inputs[0], add_node(tree, "ShaderNodeGroup", node_tree=self._switch).outputs[0])
        choice[WRAPPER] = True
        feed(surface, choice.outputs[0])


def _is_of_earlier_frame(material: Material) -> bool:
    return edits.is_added(material) and material[edits.ADDED] != edits.Purpose.SHADING
