"""Gives shapes that have a Blender material its Principled values, for the preview."""

from bpy.types import Material, Node, NodeTree, ShaderNodeTree

from ..access import default_value, present
from ..materials.colors import base_color
from ..materials.graph import users_tree_of

PRINCIPLED_INPUTS = {
    "color": "Base Color",
    "metallic": "Metallic",
    "roughness": "Roughness",
    "ior": "IOR",
    "transmission": "Transmission Weight",
    "emission": "Emission Strength",
}


def preview_values(material: Material) -> dict[str, object]:
    """Returns the values of the material's Principled BSDF, or else its shader's colour and its viewport finish."""
    values: dict[str, object] = {"reflectivity": 0, "emission": 0, "transmission": 0, "ior": 1.5}
    shader = _principled(users_tree_of(material))
    if not shader:
        return values | {
            "color": base_color(material),
            "metallic": material.metallic,
            "roughness": material.roughness,
        }
    values |= {name: default_value(shader.inputs[label]) for name, label in PRINCIPLED_INPUTS.items()}
    values["has_linked_color"] = shader.inputs["Base Color"].is_linked
    color, glow = (default_value(shader.inputs[label])[:3] for label in ("Base Color", "Emission Color"))
    # A shape has one colour for both, so it takes whichever shows more.
    brightness = default_value(shader.inputs["Emission Strength"]) * max(glow)
    if brightness > max(color):
        return values | {"color": glow}
    return values | {"color": color, "emission": brightness / max(*color, 1e-9)}


def _principled(tree: NodeTree | None) -> Node | None:
    """Returns the Principled BSDF that is nearest to the output."""
    if not isinstance(tree, ShaderNodeTree):
        return None
    output = tree.get_output_node("ALL") or tree.get_output_node("CYCLES") or tree.get_output_node("EEVEE")
    nodes: list[Node] = [output] if output else []
    for node in nodes:
        if node.type == "BSDF_PRINCIPLED":
            return node
        nodes += [
            present(link.from_node) for link in tree.links if link.to_node == node and link.from_node not in nodes
        ]
    return None
