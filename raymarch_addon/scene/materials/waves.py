"""Compiles a Sonar Wave group for the depth pass: its ring group once, in a loop over this moment's rings."""

from typing import Any

import numpy as np
from bpy.types import ShaderNodeGroup

from ...core.sonar.timeline import SLOT_WIDTH, TEXELS, rings_at
from ..access import original_of, present
from ..sonar import wave_marks
from .graph import NodeGraph, SocketSource
from .program import MaterialProgram, NodeContext


def wave_output(node: NodeContext) -> str:
    if not (tree := node.data_as(ShaderNodeGroup).node_tree) or not tree.get(wave_marks.RING):
        raise node.unsupported()
    values = _looped(node)
    values["Color"] = f"({values['Color']} / max({values['Cover']}, 1e-20))"
    for socket in node.data.outputs:  # one loop serves them all
        node.program.assume(SocketSource(node.tree, socket), values[socket.name])
    return next(values[socket.name] for socket in node.data.outputs if socket.identifier == node.output)


def _looped(node: NodeContext) -> dict[str, str]:
    """Gives the variable that holds each output."""
    program, wave = node.program, original_of(present(node.data_as(ShaderNodeGroup).node_tree))
    group = wave[wave_marks.RING]
    tree = NodeGraph(group)
    given, results = (next(own for own in group.nodes if own.type == kind) for kind in ("GROUP_INPUT", "GROUP_OUTPUT"))
    outputs = {socket.name: socket for socket in results.inputs if socket.name}
    kinds = {name: "vec3" if socket.type == "VECTOR" else "float" for name, socket in outputs.items()}

    position = program.variable(f"at.position + {node['Offset']}", "vec3")
    carried = {name: program.variable(f"{kind}(0.0)", kind) for name, kind in kinds.items()}
    for name, variable in {"Position": position, **carried}.items():
        program.assume(SocketSource(tree, given.outputs[name]), variable)
    rings = _present_rings(program, wave[wave_marks.TABLE])
    first = program.table(rings)
    for texel in range(TEXELS):
        color, alpha = group.nodes[wave_marks.texel_name(texel)].outputs
        value = f"material_constant({first} + slot * {SLOT_WIDTH} + {texel})"
        program.assume(SocketSource(tree, color), f"{value}.xyz")
        program.assume(SocketSource(tree, alpha), f"{value}.w")

    program.statements.append(f"for (int slot = 0; slot < {len(rings) // SLOT_WIDTH}; slot++) {{")
    values = {name: program.code(program.value_of(tree, socket)) for name, socket in outputs.items()}
    program.statements += [*(f"{carried[name]} = {value};" for name, value in values.items()), "}"]
    return carried


def _present_rings(program: MaterialProgram, table: Any) -> Any:
    program.reads_time = True
    pixels = np.empty((table.size[1], table.size[0], 4), "f4")
    table.pixels.foreach_get(pixels.ravel())
    return rings_at(pixels, present(program.depsgraph.scene_eval).frame_current_final)
