"""Interrupts F12 with real keys, in a Blender of its own: one that simulates events ignores the real ones.

F12_PRESSES sets how many whole renders come first.
"""

import os
import subprocess
import sys
import time
import traceback
from pathlib import Path

import bpy

HERE = Path(__file__).parent
sys.path[:0] = [str(HERE), str(HERE.parent / "support"), str(HERE.parents[1] / "tools")]
import checkout  # noqa: E402

checkout.load().register()
import screen  # noqa: E402
import stage  # noqa: E402

from raymarch_sonar.raymarch_addon.output.renders import main_thread  # noqa: E402

ENDLESS = 100_000  # samples
F12_KEYCODE = 96  # by name, xdotool adds a modifier
PROMPT = 5  # seconds; the last resort against a deadlock takes longer
FOLDER = Path(checkout.arguments()[0])
events = []
for name in ("render_complete", "render_cancel"):
    getattr(bpy.app.handlers, name).append(bpy.app.handlers.persistent(lambda *_, name=name: events.append(name)))


def xdotool(*arguments):
    return subprocess.check_output(["xdotool", *map(str, arguments)]).split()


def aim_at_viewport():
    window, area = xdotool("search", "--onlyvisible", "--pid", os.getpid())[0].decode(), screen.area()
    place = area.x + area.width // 2, screen.window().height - area.y - area.height // 2
    xdotool("windowfocus", "--sync", window, "mousemove", "--window", window, *place)


def f12(samples):
    bpy.context.scene.raymarch.render_samples = samples
    events.clear()
    xdotool("key", F12_KEYCODE)
    if samples == ENDLESS:
        yield from screen.until(lambda: any(task.turns > 2 for task in main_thread._waiting))


def ending():
    yield from screen.until(lambda: events and not main_thread.is_render_job_running(), 20)
    yield 0.05
    return events


def use():
    scene = bpy.context.scene
    stage.assign(scene.render, engine="CYCLES", resolution_percentage=4)
    stage.assign(scene.cycles, samples=1, use_denoising=False)
    with screen.context():
        bpy.ops.raymarch.add_shape(location=(2, 0, 0))
    stage.assign(scene.raymarch, show_sdf=False, render_shapes="LAYER")
    bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / "shot.blend"))
    aim_at_viewport()
    yield 0.3
    for _ in range(int(os.environ.get("F12_PRESSES", 2))):
        yield from f12(1)
        assert (yield from ending()) == ["render_complete"]
    assert not any(image.is_dirty for image in bpy.data.images)

    for engine, is_locked in (("CYCLES", False), ("CYCLES", True), ("RAYMARCH", False)):
        stage.assign(scene.render, engine=engine, use_lock_interface=is_locked)
        yield from f12(ENDLESS)
        xdotool("click", 1, "sleep", 0.05, "key", "Escape")
        assert (yield from ending()) == ["render_cancel"], (engine, is_locked)

    scene.render.engine = "CYCLES"
    yield from f12(ENDLESS)
    start = time.monotonic()
    with bpy.context.temp_override(window=screen.window()):
        bpy.ops.wm.open_mainfile(filepath=str(FOLDER / "shot.blend"))
    assert time.monotonic() - start < PROMPT
    yield 0.3
    yield from f12(1)
    assert (yield from ending()) == ["render_complete"]

    bpy.context.preferences.view.render_display_type = "WINDOW"
    yield from f12(ENDLESS)
    start = time.monotonic()
    with bpy.context.temp_override(window=bpy.context.window_manager.windows[1]):
        bpy.ops.wm.window_close()
    assert time.monotonic() - start < PROMPT
    assert not main_thread.is_render_job_running()
    yield 0.3
    aim_at_viewport()

    bpy.context.preferences.view.render_display_type = "NONE"
    yield from f12(ENDLESS)
    (FOLDER / "reached the end").touch()
    with bpy.context.temp_override(window=screen.window()):
        bpy.ops.wm.quit_blender()


def step(steps=use()):
    try:
        return next(steps, None)
    except BaseException:
        traceback.print_exc()
        os._exit(1)


stage.assign(bpy.context.preferences.view, show_splash=False, render_display_type="NONE")
bpy.app.timers.register(step, first_interval=0.5, persistent=True)
