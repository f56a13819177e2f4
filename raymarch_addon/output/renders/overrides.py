"""Works out which camera a render looks through. Blender tells only the engine when that is not the scene's own."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, cast

from bpy.types import Object, Scene, SpaceView3D

from ... import compat
from ...core.problems import RaymarchError
from ..screens import windows
from .progress import last_input

if TYPE_CHECKING:
    from bpy.types import SceneStrip, Strip


def viewport_camera() -> Object | None:
    """Returns the Local Camera of the viewport over which F12 was pressed, or None. Ask as the render starts."""
    operators = (operator for window in windows() for operator in window.modal_operators)
    if not any(
        operator.bl_idname == "RENDER_OT_render" and getattr(operator.properties, "use_viewport", False)
        for operator in operators
    ):
        return None
    for window in windows():
        for area in window.screen.areas:
            if isinstance(space := area.spaces.active, SpaceView3D) and space.use_local_camera:
                x, y = last_input(window).mouse
                if 0 <= x - area.x < area.width and 0 <= y - area.y < area.height:
                    return space.camera
    return None


def strip_camera(edit: Scene, frame: int, scene: Scene, earlier_renders: int) -> Object | None:
    """Returns the camera of the Scene strip that shows `scene` at a frame of `edit`. None if it is the scene's own.

    `earlier_renders` counts how often that frame has rendered the scene already.
    """
    playing = list(_playing(compat.strips_of(edit), frame))
    strips = [strip for strip in cast("list[SceneStrip]", playing) if strip.type == "SCENE" and strip.scene == scene]
    cameras = {strip.scene_camera or scene.camera for strip in strips}
    if len(cameras) < 2:
        return strips[0].scene_camera if strips else None
    # The sequencer starts with the top strip, and with the first input of a transition.
    top = max(playing, key=lambda strip: strip.channel)
    inputs = [getattr(top, name, None) for name in ("input_1", "input_2")]
    order = inputs if set(inputs) == set(strips) else [top] if top in strips else []
    if earlier_renders < len(order):
        return cast("SceneStrip", order[earlier_renders]).scene_camera
    names = ", ".join(sorted(strip.name for strip in strips))
    raise RaymarchError(
        f"the strips {names} show {scene.name} through different cameras at once; use linked copies of it"
    )


def _playing(strips: "Iterable[Strip]", frame: int) -> "Iterator[Strip]":
    for strip in strips:
        if not strip.mute and strip.type != "SOUND" and frame in compat.frames_of(strip):
            yield from _playing(compat.strips_in(strip), frame) if strip.type == "META" else (strip,)
