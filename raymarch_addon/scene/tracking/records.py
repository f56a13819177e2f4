"""Reads what stays the same about one object until it is edited."""

from dataclasses import dataclass

from bpy.types import Depsgraph, Object, ViewLayer

from ...core.shapes.operands import SETTINGS
from ..access import original_of, view_layer_of
from ..animation import animated_paths
from ..properties.settings import role_of, settings_of
from ..relations import group_of, makes_instances
from ..values import snapshot
from .changes import uid_of

_SURFACES = frozenset({"MESH", "CURVE", "SURFACE", "FONT", "META", "CURVES", "POINTCLOUD"})
OUR_ROLES = frozenset({"EMITTER", "SHAPE", "GROUP"})


@dataclass(frozen=True, eq=False)
class ObjectRecord:
    """Holds the values read from one object. They are valid until it is edited."""

    uid: int
    name: str
    role: str  # one of ours, LIGHT or NONE
    instances: bool = False
    is_in_front: bool = False  # a surface that the viewport draws over all others
    is_matte: bool = False  # a holdout, a shadow catcher, or seen only indirectly
    toggles_visibility: bool = False
    order: int = 0
    group: int = 0  # the nearest group above it
    group_is_off: bool = False  # that group is disabled for this kind of depsgraph
    inherits: bool = False  # a parent or a constraint may scale it
    is_template: bool = False  # its parent instances it, and renders leave the original out
    format_version: int = 0
    settings: tuple[object, ...] = ()
    animated: frozenset[str] = frozenset()
    material: int = 0


def toggles_visibility(paths: set[str]) -> bool:
    """Says whether these animated paths can show or hide their object."""
    return not paths.isdisjoint(("hide_viewport", "hide_render"))


def _is_matte(item: Object, layer: ViewLayer) -> bool:
    is_set_apart = item.holdout_get(view_layer=layer) or item.indirect_only_get(view_layer=layer)
    return is_set_apart or item.is_holdout or item.is_shadow_catcher


def read_record(evaluated: Object, depsgraph: Depsgraph, follows_time: bool) -> ObjectRecord:
    """Finding what is animated takes half the time, and only a reader that `follows_time` needs it."""
    kind, original, for_render = evaluated.type, original_of(evaluated), depsgraph.mode == "RENDER"
    role = "LIGHT" if kind == "LIGHT" else role_of(evaluated) or "NONE"
    instances = makes_instances(evaluated)
    is_in_front = kind in _SURFACES and evaluated.show_in_front and evaluated.display_type not in {"WIRE", "BOUNDS"}
    # A key on Blend ends Auto Blend, so that must be known on any frame.
    is_automatic = role in OUR_ROLES and not follows_time and settings_of(original).sdf.use_auto_blend
    paths = animated_paths(original) if follows_time or is_automatic else set()
    is_matte = (instances or kind in _SURFACES) and _is_matte(original, view_layer_of(depsgraph))
    common = original.session_uid, evaluated.name, role, instances, is_in_front, is_matte, toggles_visibility(paths)
    if role not in OUR_ROLES and not instances:
        return ObjectRecord(*common)
    own, parent = settings_of(evaluated), evaluated.parent
    sdf, group = own.sdf, group_of(evaluated) if parent else None
    prefix = "raymarch.sonar." if role == "EMITTER" else "raymarch.sdf."
    return ObjectRecord(
        *common,
        order=sdf.order,
        group=uid_of(group) if group else 0,
        group_is_off=group is not None and (group.hide_render if for_render else group.hide_viewport),
        inherits=bool(parent or evaluated.constraints),
        is_template=parent is not None and parent.instance_type in {"VERTS", "FACES"},
        format_version=own.format_version,
        settings=snapshot(sdf, SETTINGS) if role in {"SHAPE", "GROUP"} else (),
        material=uid_of(sdf.material) if sdf.material else 0,
        animated=frozenset(path.removeprefix(prefix) for path in paths if path.startswith(prefix)),
    )
