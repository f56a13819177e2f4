"""Builds the group that chains one frame's rings. Its values change from frame to frame, and its structure seldom."""

from dataclasses import dataclass
from functools import cached_property, reduce
from math import ceil, tau
from operator import add
from typing import Any

import numpy as np

from ...core.sonar.sonar import Sonar
from ...core.world.meshes import bits_of
from ..native_shapes.stand_ins import link_attribute
from ..nodes.formulas import (
    SHADER,
    add_node,
    call,
    finish_group,
    math,
    new_group,
    nodes_out,
    outputs_of,
    separate,
)
from ..nodes.wavefront import along_axes
from ..renders import edits
from .constants import Constants, features_of
from .ring_nodes import CARRIED, Images, ring_group

OUTPUTS = CARRIED | {"Darkness": "Float"}
_SHARED = dict.fromkeys(("position", "normal", "true_normal", "own_position", "own_normal"), "Vector")
_SHARED |= dict.fromkeys(("grazing", "moment", "scatter_x", "scatter_y", "has_edges", "receives", "blocks"), "Float")
_SLOT_STEP = 8
_RINGS_AT_ONCE = 4  # Cycles starts all that it can, and its stack has 255 values


@dataclass(frozen=True)
class Structure:
    """All that decides the nodes, as against their values. EEVEE compiles the materials again when this changes."""

    slots: int = 0
    features: frozenset[str] = frozenset()
    bits: frozenset[int] = frozenset()

    @classmethod
    def of(cls, sonar: Sonar, constants: Constants) -> "Structure":
        links = (
            sonar.rings["receivers"] | (sonar.rings["blockers"] | sonar.rings["carrier"]) * sonar.rings["line_of_sight"]
        )
        return cls(len(sonar.rings), features_of(constants), frozenset({*bits_of(links), sonar.spared_bit} - {0}))

    def with_room_for(self, other: "Structure") -> "Structure":
        slots = max(self.slots, _SLOT_STEP * max(ceil(other.slots / _SLOT_STEP), 1))
        return Structure(slots, self.features | other.features | {"is_endless"}, self.bits | other.bits)


def frame_group(sonar: Sonar, constants: Constants, structure: Structure, images: Images) -> list[Any]:
    """The group, and the ring's group that it uses."""
    kinds = {name: "Vector" if values.ndim > 1 else "Float" for name, values in constants.items()}
    ring = ring_group(kinds | _SHARED, structure.features, images)
    names = [item.name for item in ring.interface.items_tree if item.in_out == "INPUT"]
    tree = edits.add_shading(new_group(".Native Sonar Frame", SHADER, {}, OUTPUTS))
    point = _ShadingPoint(tree, sorted(structure.bits))
    carried = {"Light": 0, "Uncovered": 1, "Revealed": point.is_in(sonar.spared_bit, otherwise=0)}
    for slot in range(structure.slots):
        if slot and not slot % _RINGS_AT_ONCE:
            point.wait_for(carried)
        if slot < len(sonar.rings):
            values = {name: constants[name][slot].tolist() for name in names if name in constants}
            receivers, blockers, carrier = (
                int(sonar.rings[name][slot]) for name in ("receivers", "blockers", "carrier")
            )
        else:  # it has no range
            values, receivers, blockers, carrier = {"fade_start": -1}, 0, 0, 0
        values["receives"] = point.is_in(receivers, otherwise=1)
        if "blocks" in names:
            values["blocks"] = point.is_in(blockers, otherwise=1) * (1 - point.is_in(carrier, otherwise=0))
        shared = {name: getattr(point, name) for name in names if name in _SHARED and name not in values}
        carried = call(tree, ring, values | shared | carried)
    return [finish_group(tree, carried | {"Darkness": sonar.darkness}), ring]


class _ShadingPoint:
    """What all the rings read of the surface. Each node is added when it is first needed."""

    def __init__(self, tree: Any, bits: list[int]) -> None:
        self._tree = tree
        self._geometry = outputs_of(add_node(tree, "ShaderNodeNewGeometry"))
        self.position, self.normal = self._geometry["Position"], self._geometry["Normal"]
        self.true_normal = self._geometry["True Normal"]
        # An instance's property is its instancer's, or else its own. Native shapes have it on their faces.
        self._members = {
            bit: math("MAXIMUM", *(self._attribute(link_attribute(bit), kind) for kind in ("INSTANCER", "GEOMETRY")))
            for bit in bits
        }

    def _attribute(self, name: str, kind: str) -> Any:
        return nodes_out(self._tree, "ShaderNodeAttribute", attribute_type=kind, attribute_name=name)[2]

    def is_in(self, bit: int, *, otherwise: float) -> Any:
        """`otherwise` is for no collection. The choice is made by weights, so that it is no part of the structure."""
        terms = (member * float(own == bit) for own, member in self._members.items())
        return reduce(add, terms, 0.0 if bit else float(otherwise))

    def wait_for(self, carried: dict[str, Any]) -> None:
        """Makes further rings depend on the earlier ones, so that Cycles finishes those first."""
        size = (
            math("LENGTH", carried["Light"])
            + carried["Uncovered"]
            + math("ABSOLUTE", carried["Uncovered"] + carried["Revealed"])
        )
        zero = math("MINIMUM", size, 0)
        for name in _SHARED.keys() & vars(self).keys():
            setattr(self, name, getattr(self, name) + zero)

    @cached_property
    def grazing(self) -> Any:
        return 1 - math("ABSOLUTE", math("DOT_PRODUCT", self.normal, self._geometry["Incoming"]))

    @cached_property
    def has_edges(self) -> Any:
        """The edges of native shapes change from frame to frame."""
        return self._attribute(edits.ADDED, "OBJECT") < 0.5

    @cached_property
    def _own_axes(self) -> tuple[Any, ...]:
        spaces = {"vector_type": "VECTOR", "convert_from": "OBJECT", "convert_to": "WORLD"}
        axes = (nodes_out(self._tree, "ShaderNodeVectorTransform", {0: axis}, **spaces)[0] for axis in np.eye(3))
        return tuple(math("NORMALIZE", axis) for axis in axes)

    @cached_property
    def own_position(self) -> Any:
        return along_axes(self._own_axes, self.position - nodes_out(self._tree, "ShaderNodeObjectInfo")[0])

    @cached_property
    def own_normal(self) -> Any:
        return along_axes(self._own_axes, self.true_normal)

    @cached_property
    def _random(self) -> list[Any]:
        """No two samples of a render meet the surface at the same point."""
        return separate(nodes_out(self._tree, "ShaderNodeTexWhiteNoise", {"Vector": self.position})[1])

    @cached_property
    def moment(self) -> Any:
        return self._random[0]

    @cached_property
    def scatter_x(self) -> Any:
        return math("SQRT", self._random[1]) * math("COSINE", self._random[2] * tau)

    @cached_property
    def scatter_y(self) -> Any:
        return math("SQRT", self._random[1]) * math("SINE", self._random[2] * tau)
