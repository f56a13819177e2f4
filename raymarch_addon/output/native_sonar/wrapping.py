"""Puts a group before the output of each material and of the world, and points those at each frame's rings."""

from typing import Any

from ... import compat
from ...scene.materials.graph import feeding
from ...scene.sonar.wave_marks import WRAPPER
from ..nodes.formulas import (
    SHADER,
    add_node,
    call,
    clamp,
    feed,
    finish_group,
    group_inputs,
    new_group,
    nodes_out,
    outputs_of,
    scaled,
)
from .frame_nodes import OUTPUTS
from .marks import ADDED, WAS_PLAIN, added
from .shares import CLEAR, GLASS, HOLDOUT, ShareFinder

# Cycles samples a surface as a lamp if its Strength is above a half, whatever its colour. Rings are wide and dim, so
# bounced rays find them well enough, and a list of all the scene's triangles would cost far more.
_STRENGTH = 1 / 64
_FRAME_NODE = "Frame"
_SHARES = {"Clear": CLEAR, "Glass": GLASS, "Holdout": HOLDOUT}


class Wrapper:
    """For one render. The rings stand behind a group of their own, so that a new frame edits no material."""

    def __init__(self, engine: str) -> None:
        self._target = "CYCLES" if engine == "CYCLES" else "EEVEE"
        self._rings = added(new_group(".Native Sonar", SHADER, {}, OUTPUTS))
        self._for_opaque, self._for_clear = (
            _surface_group(self._rings, is_clear=is_clear) for is_clear in (False, True)
        )
        self._for_world = _world_group(self._rings)
        self._finders = {name: ShareFinder(leaves) for name, leaves in _SHARES.items()}
        self._wrapped: set[int] = set()

    def show(self, frame_group: Any) -> None:
        if _FRAME_NODE in self._rings.nodes:
            self._rings.nodes[_FRAME_NODE].node_tree = frame_group
        else:
            node = add_node(self._rings, "ShaderNodeGroup", name=_FRAME_NODE, node_tree=frame_group)
            finish_group(self._rings, outputs_of(node))

    def wrap_material(self, material: Any, evaluated: Any) -> None:
        if material.is_grease_pencil:
            return
        plain = "ShaderNodeBsdfDiffuse", {"Color": evaluated.diffuse_color}
        if self._target == "EEVEE":
            values = {"Base Color": evaluated.diffuse_color, "Metallic": evaluated.metallic}
            values |= {"Roughness": evaluated.roughness, "Specular IOR Level": evaluated.specular_intensity}
            plain = "ShaderNodeBsdfPrincipled", values
        self._wrap(material, *plain, "ShaderNodeOutputMaterial")

    def wrap_world(self, world: Any, evaluated: Any) -> None:
        self._wrap(world, "ShaderNodeBackground", {"Color": (*evaluated.color, 1)}, "ShaderNodeOutputWorld")

    def _wrap(self, owner: Any, plain_kind: str, plain_values: dict[str, Any], output_kind: str) -> None:
        """The plain shader stands in for an owner that uses no nodes."""
        if owner.session_uid in self._wrapped:
            for node in (node for node in owner.node_tree.nodes if WAS_PLAIN in node):  # its values may be keyed
                for name, value in plain_values.items():
                    feed(node.inputs[name], value)
            return
        self._wrapped.add(owner.session_uid)
        had_nodes = compat.node_tree_of(owner)
        tree = compat.ensure_node_tree(owner)
        before = set(tree.nodes)
        try:
            output = tree.get_output_node(self._target)
            if not had_nodes:
                plain = add_node(tree, plain_kind, plain_values)
                plain[WAS_PLAIN] = True
                output = add_node(tree, output_kind, {"Surface": plain.outputs[0]}, target=self._target)
            if output and feeding(output.inputs["Surface"]):
                self._insert(output.inputs["Surface"], is_world=output_kind == "ShaderNodeOutputWorld")
        finally:
            for node in set(tree.nodes) - before:
                node[ADDED] = True

    def _insert(self, surface: Any, *, is_world: bool) -> None:
        inputs: dict[str, Any] = {"Shader": surface.links[0].from_socket}
        group = self._for_world
        if not is_world:
            inputs |= {name: finder.share_of(surface) for name, finder in self._finders.items()}
            group = self._for_opaque if inputs["Clear"] == 0 else self._for_clear
        node = add_node(surface.id_data, "ShaderNodeGroup", inputs, node_tree=group)
        node[WRAPPER] = True
        feed(surface, node.outputs[0])


def _surface_group(rings: Any, *, is_clear: bool) -> Any:
    """Holes stay holes. A material without any gets no Transparent BSDF, which would slow its shadows down."""
    inputs = {"Shader": "Shader"} | dict.fromkeys(_SHARES, "Float")
    tree = added(new_group(".Native Sonar Surface", SHADER, inputs, {"Shader": "Shader"}))
    given, wave = group_inputs(tree), call(tree, rings)
    # What shows through glass is dark already.
    darkness = wave["Darkness"] * (1 - wave["Revealed"]) * (1 - given["Glass"])
    receives = 1 - given["Holdout"]
    mixed = {0: (1 - wave["Uncovered"] * (1 - darkness)) * receives, 1: given["Shader"]}
    light = scaled(wave["Light"], receives)
    if is_clear:
        clear = clamp(given["Clear"])
        mixed[2] = nodes_out(tree, "ShaderNodeBsdfTransparent", {"Color": clear})[0]
        light = scaled(light, 1 - clear)
    emission = nodes_out(tree, "ShaderNodeEmission", {"Color": light * (1 / _STRENGTH), "Strength": _STRENGTH})[0]
    surface = nodes_out(tree, "ShaderNodeMixShader", mixed)[0]
    return finish_group(tree, {"Shader": nodes_out(tree, "ShaderNodeAddShader", {0: surface, 1: emission})[0]})


def _world_group(rings: Any) -> Any:
    """Darkens the sky where it is seen. It still lights what the waves reveal."""
    tree = added(new_group(".Native Sonar World", SHADER, {"Shader": "Shader"}, {"Shader": "Shader"}))
    path = outputs_of(add_node(tree, "ShaderNodeLightPath"))
    is_seen = clamp(path["Is Camera Ray"] + path["Is Singular Ray"] + path["Is Transmission Ray"])
    inputs = {0: is_seen * call(tree, rings)["Darkness"], 1: group_inputs(tree)["Shader"]}
    return finish_group(tree, {"Shader": nodes_out(tree, "ShaderNodeMixShader", inputs)[0]})
