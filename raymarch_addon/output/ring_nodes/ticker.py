"""Makes a shader group count as animated. Under Persistent Data, Cycles reads the frame again only for such a one."""

from bpy.types import NodeTree

from ...scene.access import add_driver, present
from ...scene.sonar.wave_marks import TICKER
from ..nodes.formulas import add_node


def has_ticker(tree: NodeTree) -> bool:
    return TICKER in tree.nodes


def set_ticker(tree: NodeTree, *, is_on: bool) -> None:
    """Blender runs a driver this simple without Python, so it needs neither Auto Run nor the add-on."""
    tree.animation_data_clear()
    if is_on:
        ticker = add_node(tree, "ShaderNodeValue", name=TICKER, label=TICKER, location=(0, 200))
        present(add_driver(ticker.outputs[0], "default_value").driver).expression = "frame"
    else:
        tree.nodes.remove(tree.nodes[TICKER])
