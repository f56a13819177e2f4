"""Makes what is brighter than white bloom in renders."""

from typing import Any

from .. import compat
from ..core.problems import RaymarchError


def add_bloom(output: Any, strength: float) -> None:
    """Puts a Glare node before the compositor's output node."""
    tree = output.id_data
    if any(node.type == "GLARE" for node in tree.nodes):
        raise RaymarchError("the compositor has a Glare node already")
    glare = compat.new_bloom(tree, strength)
    glare.location = output.location
    output.location.x += 240
    tree.links.new(output.inputs[0].links[0].from_socket, glare.inputs[0])
    tree.links.new(glare.outputs[0], output.inputs[0])
