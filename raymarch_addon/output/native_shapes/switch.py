"""Says whether Blender's own engine renders a scene's solid shapes, and its sonar."""

from typing import Any

from ... import compat
from ...scene.properties.settings import role_of, settings_of
from ..layer import compositor
from ..layer.passes import ENGINE
from .marks import baked_collections


def is_native(scene: Any, engine: str) -> bool:
    """A scene from a library cannot take further objects, so its shapes stay in the layer."""
    is_editable = not (scene.library or scene.override_library)
    return settings_of(scene).render_shapes == "NATIVE" and engine != ENGINE and is_editable


def has_native_sonar(scene: Any, engine: str) -> bool:
    """Only these engines run shader nodes."""
    return settings_of(scene).render_sonar == "NATIVE" and engine in {"CYCLES", compat.EEVEE}


def needs_layer(item: Any) -> bool:
    """Whether only the layer can draw this object."""
    role = role_of(item)
    return role == "EMITTER" or (role != "NONE" and settings_of(item).sdf.look == "VOLUME")


def is_rendered_live(scene: Any) -> bool:
    return not (settings_of(scene).is_left_out or compositor.is_baked(scene) or baked_collections(scene))


def needs_stand_ins(scene: Any) -> bool:
    return is_native(scene, scene.render.engine) and is_rendered_live(scene)
