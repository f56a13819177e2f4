"""Gives shapes that have a Blender material its Principled values, for the preview."""

from typing import Any

from ... import compat

PRINCIPLED_INPUTS = {
    "color": "Base Color",
    "metallic": "Metallic",
    "roughness": "Roughness",
    "ior": "IOR",
    "transmission": "Transmission Weight",
    "emission": "Emission Strength",
}


def preview_values(material: Any) -> dict[str, Any]:
    """Without a Principled BSDF, those of its viewport display."""
    values = {"reflectivity": 0, "emission": 0, "transmission": 0, "ior": 1.5}
    shader = _principled(compat.node_tree_of(material))
    if not shader:
        return values | {
            "color": material.diffuse_color[:3],
            "metallic": material.metallic,
            "roughness": material.roughness,
        }
    values |= {name: shader.inputs[label].default_value for name, label in PRINCIPLED_INPUTS.items()}
    color, glow = (shader.inputs[label].default_value[:3] for label in ("Base Color", "Emission Color"))
    # A shape has one colour for both, so it takes whichever shows more.
    brightness = values["emission"] * max(glow)
    if brightness > max(color):
        return values | {"color": glow}
    return values | {"color": color, "emission": brightness / max(*color, 1e-9)}


def _principled(tree: Any) -> Any:
    """The nearest one to the output."""
    output = tree and (tree.get_output_node("ALL") or tree.get_output_node("CYCLES") or tree.get_output_node("EEVEE"))
    nodes = [output] if output else []
    for node in nodes:
        if node.type == "BSDF_PRINCIPLED":
            return node
        nodes += [link.from_node for link in tree.links if link.to_node == node and link.from_node not in nodes]
    return None
