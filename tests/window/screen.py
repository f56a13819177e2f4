"""Drives the window, and reads what is really on the screen."""

import functools
import struct
import subprocess
import time
from contextlib import nullcontext

import bpy
import checkout
import gpu
import numpy as np
import oracle
import stage

from raymarch_sonar.raymarch_addon.output.status import status
from raymarch_sonar.raymarch_addon.output.viewport.overlay import overlay
from raymarch_sonar.raymarch_addon.scene.tracking.history import history

WITHOUT_GRID = dict.fromkeys(("show_floor", "show_ortho_grid", "show_axis_x", "show_axis_y"), False)


def steps(test):
    """Marks a generator as a window test. Pytest refuses generator functions, so it sees a plain one."""

    @functools.wraps(test)
    def plain(**_arguments):
        raise AssertionError("window tests run through tests/window/run.py")

    plain.steps = test
    return plain


def window():
    return bpy.context.window_manager.windows[0]


def area(within=None):
    return max(
        (area for area in (within or window()).screen.areas if area.type == "VIEW_3D"), key=lambda area: area.width
    )


def regions(within=None):
    return [region for region in area(within).regions if region.type == "WINDOW"]


def space():
    return area().spaces[0]


def context():
    return (
        bpy.context.temp_override(window=window(), area=area(), region=regions()[-1])
        if not _is_loading
        else nullcontext()
    )


_is_loading = False


def loading(action):
    """Runs an action that replaces the screens, outside any override that refers to them."""
    global _is_loading
    _is_loading = True
    yield
    try:
        with bpy.context.temp_override(window=window()):
            action()
    finally:
        _is_loading = False
    yield 0.1


def in_fresh_file(test, name):
    if window().screen.is_animation_playing:
        bpy.ops.screen.animation_cancel()
    bpy.context.preferences.view.ui_scale = 1
    yield from loading(lambda: bpy.ops.wm.read_homefile(use_factory_startup=True))
    stage.assign(bpy.context.preferences.system, viewport_aa="OFF", use_region_overlap=False)
    for name_of_part in ("show_region_toolbar", "show_region_tool_header", "show_gizmo"):
        setattr(space(), name_of_part, False)
    space().overlay.show_text = space().overlay.show_cursor = False
    if gpu.platform.backend_type_get() == "VULKAN":
        # Mesa's software Vulkan draws Blender's own grid as garbage, with or without this add-on.
        stage.assign(space().overlay, **WITHOUT_GRID)
    try:
        yield from test
        assert not status.failure, status.details
    except BaseException:
        folder = checkout.ROOT / "build" / "failures"
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["xwd", "-root", "-silent", "-out", folder / f"{name}.xwd"], check=False)
        raise


def until(condition, seconds=40):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        yield 0.02


class Redraws:
    """Counts how often viewports draw."""

    def __enter__(self):
        self.count = 0
        self._handle = bpy.types.SpaceView3D.draw_handler_add(self._count, (), "WINDOW", "POST_PIXEL")
        return self

    def _count(self):
        self.count += 1

    def __exit__(self, *_):
        bpy.types.SpaceView3D.draw_handler_remove(self._handle, "WINDOW")


def viewport():
    return overlay.viewport_of(regions()[-1])


def settle():
    """Waits until the viewport has drawn, has refined, and has stopped drawing."""
    with Redraws() as redraws:
        area().tag_redraw()
        yield from until(lambda: redraws.count)
        deadline = time.monotonic() + 40
        while redraws.count or (viewport() and viewport().refine_at) or not history.is_settled:
            assert time.monotonic() < deadline, "the viewport keeps drawing"
            redraws.count = 0
            yield 0.15


def grab(region=None, within=None):
    """The region's pixels on the screen as linear RGB, from the bottom."""
    region, within = region or regions()[-1], within or window()
    ids = sorted(
        map(int, subprocess.check_output(["xdotool", "search", "--onlyvisible", "--class", "Blender"]).split())
    )
    dump = subprocess.check_output(["xwd", "-silent", "-id", str(ids[0 if within == window() else -1])])
    header = struct.unpack(">25I", dump[:100])
    height, stride = header[5], header[12]
    pixels = np.frombuffer(dump[-height * stride :], "u1").reshape(height, -1, 4)[::-1, :, 2::-1]
    x, y = region.x, region.y
    encoded = pixels[y : y + region.height, x : x + region.width] / 255
    return np.where(encoded < 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


def picture():
    yield from settle()
    return grab()


def rays(region=None):
    region = region or regions()[-1]
    x, y = np.meshgrid((np.arange(region.width) + 0.5) / region.width, (np.arange(region.height) + 0.5) / region.height)
    inverse = np.linalg.inv(np.array(region.data.window_matrix, float) @ np.array(region.data.view_matrix, float))
    near, far = (np.stack([2 * x - 1, 2 * y - 1, z + 0 * x, 1 + 0 * x], axis=-1) @ inverse.T for z in (-1, 0.9))
    near, far = near[..., :3] / near[..., 3:], far[..., :3] / far[..., 3:]
    return near, (far - near) / oracle.norm(far - near)[..., None]


def pixel_of(point):
    region = regions()[-1]
    clip = np.array(region.data.perspective_matrix) @ (*point, 1)
    x, y = ((clip[:2] / clip[3] + 1) / 2 * (region.width, region.height)).astype(int)
    return int(x), int(y)


def send(kind, value, point=None, **modifiers):
    x, y = pixel_of(point) if point else (50, 50)
    window().event_simulate(kind, value, x=regions()[-1].x + x, y=regions()[-1].y + y, **modifiers)


def click(point, **modifiers):
    for kind, value in (("MOUSEMOVE", "NOTHING"), ("LEFTMOUSE", "PRESS"), ("LEFTMOUSE", "RELEASE")):
        send(kind, value, point, **modifiers)
        yield 0.03
    yield from settle()
    yield 0.35  # so that the next is no double click


def drag(start, *path, button="LEFTMOUSE", **modifiers):
    keys = [f"LEFT_{name.upper()}" for name in modifiers]  # a drag takes its modifiers from the keyboard's state
    events = [("MOUSEMOVE", "NOTHING", start)] * 2 + [(key, "PRESS", start) for key in (*keys, button)]
    for leg in zip((start, *path), path, strict=False):
        events += [("MOUSEMOVE", "NOTHING", tuple(point)) for point in np.linspace(*leg, 4)[1:]]
    for event in [*events, (button, "RELEASE", path[-1])]:
        send(*event, **modifiers)
        yield 0.06
    for key in keys:
        send(key, "RELEASE", path[-1])
    yield from settle()
