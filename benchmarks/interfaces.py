"""Times whole frames through the interfaces that users call."""

import tempfile
import time
from contextlib import contextmanager

import bpy
import gpu
import stage
from timing import Timing, seconds

from raymarch_sonar.raymarch_addon.scene.tracking.history import history

PATIENCE = 6


def frame_times(scene, draw, *, warms_up=True):
    """Of up to five frames in a row, after one that fills the caches."""

    def frame(number):
        scene.frame_set(number)
        draw()

    if warms_up:
        frame(1)
    history.work()
    if draw is redraw:
        redraw()  # a viewport's very first picture leaves the shadows' shaders for the second
    times = [seconds(lambda: frame(2))]
    while len(times) < 5 and sum(times) < 1.5:
        times.append(seconds(lambda: frame(2 + len(times))))
    return times


@contextmanager
def without_effect(scene):
    """The empties stay and move, so that Blender does the same work."""
    roles = {item: item.raymarch.role for item in scene.objects if item.raymarch.role != "NONE"}
    for item in roles:
        item.raymarch.role = "NONE"
    yield
    for item, role in roles.items():
        item.raymarch.role = role


def with_and_without(scene, draw, patience):
    """In turns for `patience` seconds, so that a busy spell of the machine cannot fall on one alone."""
    ours, empty, deadline = [], [], time.perf_counter() + patience
    while len(ours) < 3 or time.perf_counter() < deadline:
        ours += frame_times(scene, draw)
        with without_effect(scene):
            empty += frame_times(scene, draw)
    return Timing(ours), Timing(empty)


def render(scene, patience=PATIENCE):
    """Repeated renders, less an empty frame's time."""
    ours, empty = with_and_without(scene, bpy.ops.render.render, patience)
    return ours.less(empty)


def look_through_camera(*, overlays):
    # As in playback. With more samples, Blender would stop drawing a still scene once it has them all.
    bpy.context.preferences.system.viewport_aa = "FXAA"
    space = bpy.context.space_data
    space.overlay.show_overlays = overlays
    stage.assign(space.region_3d, view_perspective="CAMERA", view_camera_zoom=29.29, view_camera_offset=(0, 0))


def _finish():
    gpu.state.active_framebuffer_get().read_color(0, 0, 1, 1, 4, 0, "UBYTE")


def redraw():
    """Draws the viewport, and waits until the GPU is done."""
    handle = bpy.types.SpaceView3D.draw_handler_add(_finish, (), "WINDOW", "POST_PIXEL")
    try:
        bpy.ops.wm.redraw_timer(type="DRAW", iterations=1)
    finally:
        bpy.types.SpaceView3D.draw_handler_remove(handle, "WINDOW")


def viewport_frames(scene, patience=PATIENCE, *, overlays=False):
    """With and without the effect, in a viewport that fills the window and sees what the camera sees."""
    look_through_camera(overlays=overlays)
    return with_and_without(scene, redraw, patience)


def viewport(scene, patience=PATIENCE):
    """Less an empty frame's time. None without a window."""
    if bpy.app.background:
        return None
    ours, empty = viewport_frames(scene, patience)
    return ours.less(empty)


def playblast(scene):
    """A frame's share of a short playblast to PNG files, in all."""
    scene.frame_end = 3
    with tempfile.TemporaryDirectory() as folder:
        scene.render.filepath = f"{folder}/"
        return seconds(bpy.ops.raymarch.playblast) / 3
