"""Works out how much of a shader is see-through, and how much is a holdout."""

from typing import NamedTuple

import numpy as np
from bpy.types import NodeSocket

from .graph import NodeGraph
from .program import MaterialProgram, NodeContext, Scalar

# Glass is clear up to the first roughness. From the second on it blurs what lies behind it beyond recognition.
_CLEAR, _FROSTED = 0.15, 0.35


class Transparency(NamedTuple):
    clear: Scalar = 0.0
    holdout: Scalar = 0.0


def transparency_of(program: MaterialProgram, tree: NodeGraph, socket: NodeSocket) -> Transparency:
    """Returns how clear a shader input is, and how much of a holdout. Only what can change that is compiled."""
    source = tree.source_of(socket)
    if not source or source.socket.type != "SHADER":
        return Transparency()
    if not source.socket.is_output:
        return transparency_of(program, *source)
    node = NodeContext(program, *source)
    kind = node.data.type
    if kind in {"MIX_SHADER", "ADD_SHADER"}:
        return _combined(node)
    if kind == "HOLDOUT":
        return Transparency(holdout=1.0)
    return Transparency(_CLEAR_SHARES[kind](node)) if kind in _CLEAR_SHARES else Transparency()


def _combined(node: NodeContext) -> Transparency:
    program = node.program
    first, second = (transparency_of(program, node.tree, item) for item in node.data.inputs if item.type == "SHADER")
    if node.data.type == "ADD_SHADER":
        return Transparency(*(_sum(program, *pair) for pair in zip(first, second, strict=True)))
    if first == second:
        return first
    factor = _clamped(node.scalar(0))
    return Transparency(*(mixed(program, *pair, factor) for pair in zip(first, second, strict=True)))


def _transparent(node: NodeContext) -> Scalar:
    color = node.value("Color")
    return f"dot({color}, vec3(1.0 / 3.0))" if isinstance(color, str) else float(np.mean(color))


def _glass(node: NodeContext) -> Scalar:
    """Returns how clear glass is, ignoring refraction. A textured roughness is usually smudges, and counts as 0."""
    roughness = 0.0 if node.is_linked("Roughness") else float(node.scalar("Roughness"))
    return _clamped((_FROSTED - roughness) / (_FROSTED - _CLEAR))


def _principled(node: NodeContext) -> Scalar:
    program, glass = node.program, _glass(node)
    if glass and (weight := node.scalar("Transmission Weight")):
        glass = mixed(program, mixed(program, 0.0, glass, _clamped(weight)), 0.0, _clamped(node.scalar("Metallic")))
    else:
        glass = 0.0
    return mixed(program, 1.0, glass, _clamped(node.scalar("Alpha")))


_CLEAR_SHARES = {
    "BSDF_TRANSPARENT": _transparent,
    "BSDF_GLASS": _glass,
    "BSDF_REFRACTION": _glass,
    "BSDF_PRINCIPLED": _principled,
    "EEVEE_SPECULAR": lambda node: _clamped(node.scalar("Transparency")),
}


def _clamped(value: Scalar) -> Scalar:
    return f"unit_clamp({value})" if isinstance(value, str) else min(max(value, 0.0), 1.0)


def _sum(program: MaterialProgram, first: Scalar, second: Scalar) -> Scalar:
    if isinstance(first, str) or isinstance(second, str):
        return program.variable(f"{program.code(first)} + {program.code(second)}")
    return first + second


def mixed(program: MaterialProgram, first: Scalar, second: Scalar, factor: Scalar) -> Scalar:
    if first == second or factor == 0:
        return first
    if factor == 1:
        return second
    if isinstance(first, str) or isinstance(second, str) or isinstance(factor, str):
        return program.variable(f"mix({', '.join(map(program.code, (first, second, factor)))})")
    return first + (second - first) * factor
