"""Makes what is brighter than white bloom in renders."""

from bpy.types import Node, NodeTree

from .. import compat
from ..core.problems import RaymarchError
from ..scene.access import narrowed, present, source_of


def add_bloom(output: Node, strength: float) -> None:
    """Puts a Glare node before the compositor's output node."""
    tree = narrowed(output.id_data, NodeTree)
    if any(node.type == "GLARE" for node in tree.nodes):
        raise RaymarchError("the compositor has a Glare node already")
    glare = compat.new_bloom(tree, strength)
    glare.location = output.location
    output.location.x += 240
    tree.links.new(present(source_of(output.inputs[0])), glare.inputs[0])
    tree.links.new(glare.outputs[0], output.inputs[0])
