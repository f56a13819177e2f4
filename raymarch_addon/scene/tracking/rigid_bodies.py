"""Lets a scratch scene replay the user's rigid bodies, from a copy of their cache.

Renders never simulate: they show what the cache holds. So the cache is where a body was, and a second simulation,
which can stray from it, would not be.
"""

import re
from math import inf
from typing import NamedTuple

import bpy
from bpy.types import RigidBodyWorld, Scene

from ..access import present

_INSTANT = 1e-3  # of a frame


class CacheState(NamedTuple):
    last_frame: float  # up to which the bodies' places are known
    is_outdated: bool

    def continues(self, earlier: "CacheState") -> bool:
        """Says whether the cache has at most grown since then."""
        return self.is_outdated == earlier.is_outdated and self.last_frame >= earlier.last_frame


def running_world(scene: Scene) -> RigidBodyWorld | None:
    world = scene.rigidbody_world
    return world if world and world.enabled and world.collection else None


def cache_state(scene: Scene) -> CacheState:
    world = running_world(scene)
    if not world:
        return CacheState(inf, is_outdated=False)
    cache = world.point_cache
    # Blender gives the number of frames only in a sentence, such as "1,200 frames in memory".
    count = re.search(r"\d[\d,]*", cache.info)
    last_frame = cache.frame_start - 1 + (int(count[0].replace(",", "")) if count else 0)
    is_whole = cache.is_baked or last_frame >= cache.frame_end
    return CacheState(inf if is_whole else last_frame, cache.is_outdated and not cache.is_baked)


def copy_with_only_bodies(scene: Scene) -> Scene:
    """Returns a copy of the scene that has no objects. Only copying a scene can copy its cache."""
    copy = present(scene.copy())
    for layer in copy.view_layers[1:]:
        copy.view_layers.remove(layer)
    for child in copy.collection.children[:]:
        copy.collection.children.unlink(child)
    for item in copy.collection.objects[:]:
        copy.collection.objects.unlink(item)
    copy.sequence_editor_clear()
    copy.background_set = None
    copy.render.frame_map_old = copy.render.frame_map_new = 100
    return copy


def replay_cache(scratch: Scene) -> None:
    """A world that has not simulated anything itself reads only a baked cache."""
    cache = present(scratch.rigidbody_world).point_cache
    if not cache.is_baked:
        with bpy.context.temp_override(point_cache=cache):
            bpy.ops.ptcache.bake_from_cache()


def harmless_frame(scratch: Scene, frame: float) -> float:
    """Avoids a world's second frame. Blender rebuilds the bodies there, which the user's world shares."""
    world = scratch.rigidbody_world
    return frame - _INSTANT if world and frame == world.point_cache.frame_start + 1 else frame
