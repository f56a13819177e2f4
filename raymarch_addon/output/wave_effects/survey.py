"""Lists what the selected objects show, to check an effect and to name what it has not reached."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from bpy.types import Depsgraph, Material, Mesh, Object

from ...scene.access import original_of, present
from ...scene.properties.settings import role_of
from .copies import source_of
from .materials import has_effect, outputs_of

FACELESS_KINDS = {"CURVES", "POINTCLOUD", "VOLUME"}
_SURFACE_KINDS = {"MESH", "CURVES", "POINTCLOUD"}  # texts, curves and metaballs are listed again as meshes
_UNREACHABLE_KINDS = {
    "LIGHT": "lamps have no surface; key their power instead",
    "VOLUME": "effects change surfaces, and not volumes",
    "GREASEPENCIL": "Grease Pencil has no shader nodes",
    "GPENCIL": "Grease Pencil has no shader nodes",
    "SHAPE": "effects do not change shapes; convert them to a mesh first",
}
_MOST_NAMES = 12


class ShownPart(NamedTuple):
    """Describes one geometry, lamp or shape that a selected object shows."""

    owner: Object  # for geometry that nodes make, the object that has those nodes
    kind: str
    materials: tuple[Material | None, ...]
    has_slots: bool


class Unreached:
    """Collects names by the reason for which an effect leaves them as they are."""

    def __init__(self) -> None:
        self._names: dict[str, set[str]] = {}

    def add(self, block: Object | Material, reason: str) -> None:
        self._names.setdefault(reason, set()).add(source_of(block).name)

    def messages(self) -> list[str]:
        return [f"{listed(names)}: {reason}" for reason, names in self._names.items()]


def listed(names: Iterable[str]) -> str:
    ordered = sorted(names)
    rest = f" and {len(ordered) - _MOST_NAMES} more" if len(ordered) > _MOST_NAMES else ""
    return ", ".join(ordered[:_MOST_NAMES]) + rest


def kind_of(item: Object) -> str:
    return "SHAPE" if role_of(item) == "SHAPE" else item.type


def unreachable_reason(item: Object) -> str | None:
    """Says why no effect can change this kind of object, if it shows at all."""
    return _UNREACHABLE_KINDS.get(kind_of(item))


def survey(depsgraph: Depsgraph, selected: Iterable[Object]) -> dict[Object, set[ShownPart]]:
    """Returns the parts that each of these objects shows on the current frame."""
    shown: dict[Object, set[ShownPart]] = {item: set() for item in selected}
    parts: dict[Hashable, ShownPart | None] = {}
    for instance in depsgraph.object_instances:
        item = present(instance.object)
        holder = original_of(instance.parent or item)
        if holder in shown and instance.show_self:
            key = original_of(item), item.data and item.data.as_pointer()
            if key not in parts:
                parts[key] = _part_of(item)
            if part := parts[key]:
                shown[holder].add(part)
    return shown


def _part_of(evaluated: Object) -> ShownPart | None:
    kind, data = kind_of(evaluated), evaluated.data
    if kind not in {*_SURFACE_KINDS, *_UNREACHABLE_KINDS} or (isinstance(data, Mesh) and not data.polygons):
        return None
    materials = tuple(original_of(slot.material) if slot.material else None for slot in evaluated.material_slots)
    return ShownPart(original_of(evaluated), kind, materials or (None,), has_slots=bool(getattr(data, "materials", ())))


def note_unchanged_parts(parts: Iterable[ShownPart], unreached: Unreached) -> None:
    """Notes the parts that a material's effect leaves in the picture."""
    for part in parts:
        if part.kind in _UNREACHABLE_KINDS:
            unreached.add(part.owner, _UNREACHABLE_KINDS[part.kind])
            continue
        for material in part.materials:
            if material and any(output.inputs["Volume"].is_linked for output in outputs_of(material)):
                unreached.add(material, _UNREACHABLE_KINDS["VOLUME"])
            elif not (material and has_effect(material)) and not part.owner.hide_render:
                unreached.add(
                    part.owner, "a material cannot be replaced here; add the effect to this object at its source"
                )
