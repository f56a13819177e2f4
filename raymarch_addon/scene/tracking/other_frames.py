"""Evaluates objects at other frames, without touching the user's scene."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import cast

import bpy
from bpy.types import Depsgraph, Object, Scene

from ... import compat
from ..access import has_mark, present
from ..animation import rides_on_simulation
from ..relations import makes_instances
from . import rigid_bodies
from .changes import uid_of

_SCRATCH_NAME = ".Raymarch Scratch"
_SCRATCH_MARK = "raymarch_scratch"
_STANDS_FOR = "raymarch_stands_for"

_updates_in_progress: list[bool] = []


def is_scratch(scene: Scene) -> bool:
    return has_mark(scene, _SCRATCH_MARK)


@contextmanager
def scratch_scene(like: Scene, *, with_rigid_bodies: bool = False) -> Iterator[Scene]:
    """Gives a scene that exists only inside the `with` block, and that our handlers ignore."""
    scratch = rigid_bodies.copy_with_only_bodies(like) if with_rigid_bodies else bpy.data.scenes.new(_SCRATCH_NAME)
    try:
        scratch.name, scratch[_SCRATCH_MARK] = _SCRATCH_NAME, True
        if with_rigid_bodies:
            rigid_bodies.replay_cache(scratch)
        scratch.frame_start, scratch.frame_end = like.frame_start, like.frame_end
        scratch.render.fps, scratch.render.fps_base = like.render.fps, like.render.fps_base
        yield scratch
    finally:
        bpy.data.batch_remove([scratch])  # `scenes.remove` crashes 4.3 where there is no window
        # Making and removing a scene tags the others. Left waiting, those tags would look like the user's edits.
        evaluate_edits(like)


@contextmanager
def inside_update() -> Iterator[None]:
    """Marks work in a handler of a viewport's depsgraph. Evaluating that again from there crashes Blender 4.2.

    Blender itself evaluates what the handler has tagged, and reports none of it.
    """
    _updates_in_progress.append(True)
    try:
        yield
    finally:
        _updates_in_progress.pop()


def evaluate_edits(scene: Scene) -> None:
    """Evaluates what is pending in this scene and in those that windows show, so that the handlers report it now."""
    if _updates_in_progress:
        return
    shown = (window.scene for manager in bpy.data.window_managers for window in manager.windows)
    for updated in {scene, *shown}:
        for layer in updated.view_layers:
            if layer.depsgraph:
                layer.update()


@contextmanager
def restoring_playhead(scene: Scene) -> Iterator[None]:
    """Puts back the playhead, the camera and any unkeyed pose, after a job that must play the scene itself."""
    frame, subframe, camera = scene.frame_current, scene.frame_subframe, scene.camera
    channels = [
        (owner, path, _copied(owner.path_resolve(path)))
        for owner in (scene, *scene.objects)
        for path in _keyed_paths(owner)
    ]
    try:
        yield
    finally:
        scene.frame_set(frame, subframe=subframe)
        scene.camera = camera
        for owner, path, value in channels:
            if _copied(owner.path_resolve(path)) != value:
                holder, _, name = path.rpartition(".")
                setattr(owner.path_resolve(holder) if holder else owner, name, value)


def simulate_for(scene: Scene, objects: Iterable[Object]) -> None:
    """Plays the shot if rigid bodies move these objects, and their cache does not hold all of it yet."""
    world, state = rigid_bodies.running_world(scene), rigid_bodies.cache_state(scene)
    if world and (state.is_outdated or state.last_frame < scene.frame_end) and any(map(rides_on_simulation, objects)):
        with restoring_playhead(scene):
            for frame in range(
                world.point_cache.frame_start, min(world.point_cache.frame_end, scene.frame_end + 1) + 1
            ):
                scene.frame_set(frame)


def _keyed_paths(owner: Scene | Object) -> set[str]:
    """Returns the keyed paths that Blender can resolve, apart from custom properties."""
    curves = compat.fcurves_of(owner.animation_data)
    return {
        curve.data_path for curve in curves if not curve.data_path.endswith("]") and _resolves(owner, curve.data_path)
    }


def _resolves(owner: Scene | Object, path: str) -> bool:
    try:
        owner.path_resolve(path)
    except ValueError:
        return False
    return True


def _copied(value: object) -> object:
    return value if isinstance(value, str | int | float) else tuple(cast(Iterable[object], value))


@contextmanager
def evaluating_other_frames(
    scene: Scene, objects: Iterable[Object], *, for_render: bool = False
) -> Iterator[Callable[[float], Depsgraph]]:
    """Gives a function from a frame to a depsgraph of these objects and all that they depend on.

    That depsgraph is not active, so Blender writes nothing back: the playhead and unkeyed poses stay.
    It needs the main thread, and is not allowed while drawing.
    """
    subjects = set(objects)
    with_rigid_bodies = bool(rigid_bodies.running_world(scene)) and any(map(rides_on_simulation, subjects))
    with scratch_scene(scene, with_rigid_bodies=with_rigid_bodies) as scratch:
        # What a driver's Context Property or an Active Camera node may read.
        scratch.camera = scene.camera
        for name, value in scene.items():
            if name not in scene.bl_rna.properties:
                scratch[name] = value
        helpers = []
        try:
            for subject in subjects:
                if for_render and any(own.show_render != own.show_viewport for own in subject.modifiers):
                    helpers.append(_as_rendered(subject))
                    continue
                scratch.collection.objects.link(subject)
                if subject.hide_viewport:
                    helpers.append(_visible_helper(subject))
            for helper in helpers:
                scratch.collection.objects.link(helper)

            def depsgraph_at(frame: float) -> Depsgraph:
                whole, part = divmod(rigid_bodies.harmless_frame(scratch, frame), 1)
                scratch.frame_set(int(whole), subframe=part)
                return present(scratch.view_layers[0].depsgraph)

            yield depsgraph_at
            # Other add-ons' handlers have heard of each frame, and may have posed the user's objects for it.
            depsgraph_at(scene.frame_float)
        finally:
            for helper in helpers:
                bpy.data.objects.remove(helper)


def _visible_helper(disabled: Object) -> Object:
    """A disabled object is evaluated only if a visible one depends on it, and only a visible one has instances."""
    if makes_instances(disabled):
        return _visible_copy(disabled)
    helper = bpy.data.objects.new(disabled.name, None)
    helper.parent = disabled
    return helper


def _visible_copy(instancer: Object) -> Object:
    copy = present(instancer.copy())
    copy.hide_viewport, copy[_STANDS_FOR] = False, str(instancer.session_uid)
    return copy


def _as_rendered(instancer: Object) -> Object:
    """A scratch scene evaluates the viewport's modifiers, so this copy shows those of renders there."""
    copy = _visible_copy(instancer)
    for modifier in copy.modifiers:
        modifier.show_viewport = modifier.show_render
    return copy


def stands_for(instancer: Object) -> int:
    """Returns the id of an instancer, or that of the disabled one which it is a copy of."""
    return int(instancer.get(_STANDS_FOR, uid_of(instancer)))
