"""Works out how much of a shader is see-through, and how much is a holdout."""

from typing import Any, NamedTuple

from .graph import NodeGraph
from .program import MaterialProgram, Node, Scalar

# Glass is clear up to the first roughness. From the second on it blurs what lies behind it beyond recognition.
_CLEAR, _FROSTED = 0.15, 0.35


class Shares(NamedTuple):
    clear: Scalar = 0.0
    holdout: Scalar = 0.0


def shares_of(program: MaterialProgram, tree: NodeGraph, socket: Any) -> Shares:
    """Of a shader input. Only the values that can change the result are compiled."""
    source = tree.source_of(socket)
    if not source or source.socket.type != "SHADER":
        return Shares()
    if not source.socket.is_output:
        return shares_of(program, *source)
    node = Node(program, *source)
    kind = node.data.type
    if kind in {"MIX_SHADER", "ADD_SHADER"}:
        return _combined(node)
    if kind == "HOLDOUT":
        return Shares(holdout=1.0)
    return Shares(_CLEAR_SHARES[kind](node)) if kind in _CLEAR_SHARES else Shares()


def _combined(node: Node) -> Shares:
    program = node.program
    first, second = (shares_of(program, node.tree, item) for item in node.data.inputs if item.type == "SHADER")
    if node.data.type == "ADD_SHADER":
        return Shares(*(_sum(program, *pair) for pair in zip(first, second, strict=True)))
    if first == second:
        return first
    factor = _clamped(node.value(0))
    return Shares(*(mixed(program, *pair, factor) for pair in zip(first, second, strict=True)))


def _transparent(node: Node) -> Scalar:
    color = node.value("Color")
    return f"dot({color}, vec3(1.0 / 3.0))" if isinstance(color, str) else sum(color) / 3


def _glass(node: Node) -> Scalar:
    """Refraction is ignored. A textured roughness is usually smudges on clear glass, so it does not count."""
    roughness = 0.0 if node.is_linked("Roughness") else node.value("Roughness")
    return _clamped((_FROSTED - roughness) / (_FROSTED - _CLEAR))


def _principled(node: Node) -> Scalar:
    program, glass = node.program, _glass(node)
    if glass and (weight := node.value("Transmission Weight")):
        glass = mixed(program, mixed(program, 0.0, glass, _clamped(weight)), 0.0, _clamped(node.value("Metallic")))
    else:
        glass = 0.0
    return mixed(program, 1.0, glass, _clamped(node.value("Alpha")))


_CLEAR_SHARES = {
    "BSDF_TRANSPARENT": _transparent,
    "BSDF_GLASS": _glass,
    "BSDF_REFRACTION": _glass,
    "BSDF_PRINCIPLED": _principled,
    "EEVEE_SPECULAR": lambda node: _clamped(node.value("Transparency")),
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
