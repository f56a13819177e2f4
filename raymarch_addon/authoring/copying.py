"""Copies settings from one emitter, shape or group to others."""

from bpy.types import Object

from ..core.shapes.catalog import CHANNELS
from ..core.sonar.looks import LOOK_SETTINGS
from ..scene.formulas.sliders import copy_sliders
from ..scene.materials.colors import base_color
from ..scene.properties.settings import role_of, settings_of
from ..scene.relations import worn_source_material

# Each object's place in the order is its own, and a pulse's strength belongs to its keys.
_NEVER_COPIED = {"order", "pulse", "dependency"}
_SOURCES = {"source", "source_collection"}


def copy_settings(original: Object, others: list[Object], *, only_look: bool) -> None:
    """Copies the original's settings. A shape keeps a source that it has, and no object is made to point at itself."""
    is_emitter = role_of(original) == "EMITTER"
    part = "sonar" if is_emitter else "sdf"
    model = getattr(settings_of(original), part)
    if only_look:
        names = list(LOOK_SETTINGS if is_emitter else (*CHANNELS, "material", "look", "density"))
    else:
        names = [each.identifier for each in model.bl_rna.properties if each.is_runtime]
    for other in others:
        target = getattr(settings_of(other), part)
        kept = _NEVER_COPIED | (_SOURCES if any(getattr(target, name, None) for name in _SOURCES) else set())
        for name in names:
            if name not in kept and getattr(model, name) != other:
                setattr(target, name, getattr(model, name))
        if only_look and not is_emitter and (worn := worn_source_material(model)):
            target.color = base_color(worn)  # the original does not show its own
        if not (is_emitter or only_look):
            copy_sliders(original, other)
