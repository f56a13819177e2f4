"""Says whether Blender's own engine renders a scene's solid shapes."""

from typing import Any

from ...scene.properties.settings import role_of, settings_of
from ..layer import compositor
from ..layer.passes import ENGINE
from .marks import baked_collections


def is_native(scene: Any, engine: str) -> bool:
    """A scene from a library cannot take further objects, so its shapes stay in the layer."""
    is_editable = not (scene.library or scene.override_library)
    return settings_of(scene).render_shapes == "NATIVE" and engine != ENGINE and is_editable


def needs_layer(item: Any) -> bool:
    """Whether only the layer can draw this object."""
    role = role_of(item)
    return role == "EMITTER" or (role != "NONE" and settings_of(item).sdf.look == "VOLUME")


def needs_stand_ins(scene: Any) -> bool:
    is_baked = compositor.is_baked(scene) or baked_collections(scene)
    return is_native(scene, scene.render.engine) and not settings_of(scene).is_left_out and not is_baked
