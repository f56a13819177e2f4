"""Interrupts F12 with real keys, in a Blender of its own: one that simulates events ignores the real ones.

Its arguments are a folder and the name of a scenario. F12_PRESSES sets how many whole renders come first.
"""

import faulthandler
import os
import pickle
import signal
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
checkout.load().__addon_enabled__ = True  # so that Blender disables it on quitting, as it does an installed one
import screen  # noqa: E402
import stage  # noqa: E402
from snapshot import snapshot  # noqa: E402

from raymarch_sonar.raymarch_addon.output.renders import deadlock, edits, main_thread  # noqa: E402
from raymarch_sonar.raymarch_addon.output.status import status  # noqa: E402

ENDLESS = 100_000  # samples
F12_KEYCODE, Z_KEYCODE = 96, 52  # by name, xdotool adds a modifier
PROMPT = 4  # seconds; the last resort against a deadlock takes twice as long
FOLDER, SCENARIO = Path(checkout.arguments()[0]), checkout.arguments()[1]
events = []
for name in ("render_complete", "render_cancel", "undo_post"):
    getattr(bpy.app.handlers, name).append(bpy.app.handlers.persistent(lambda *_, name=name: events.append(name)))


def xdotool(*arguments):
    return subprocess.check_output(["xdotool", *map(str, arguments)]).split()


def aim_at_viewport():
    window, area = xdotool("search", "--onlyvisible", "--pid", os.getpid())[0].decode(), screen.area()
    place = area.x + area.width // 2, screen.window().height - area.y - area.height // 2
    xdotool("windowfocus", "--sync", window, "mousemove", "--window", window, *place)


def f12(held_up_by=None):
    """Starts a render, which never ends if it is held up by "ours", the layer, or by "theirs", Cycles."""
    scene = bpy.context.scene
    scene.raymarch.render_samples = ENDLESS if held_up_by == "ours" else 1
    scene.cycles.samples = 10 * ENDLESS if held_up_by == "theirs" else 1
    events.clear()
    xdotool("key", F12_KEYCODE)
    if held_up_by == "ours":
        yield from screen.until(lambda: any(task.share for task in main_thread._waiting))
    elif held_up_by:
        yield from screen.until(lambda: edits.HAS_NODES in bpy.data.materials["Material"] and not main_thread._waiting)
        yield 1.0


def ending():
    yield from screen.until(lambda: events and not bpy.app.is_job_running("RENDER"), 20)
    yield 0.05
    return events


def restored(before):
    yield from screen.until(lambda: not edits.added(*edits.Purpose))
    assert (now := snapshot()) == before, {
        kind: (own, before[kind]) for kind, own in now.items() if own != before[kind]
    }


def in_window(operator, window=0, **arguments):
    """Calls an operator that ends the render, and checks that it does so promptly."""
    start = time.monotonic()
    with bpy.context.temp_override(window=bpy.context.window_manager.windows[window]):
        operator(**arguments)
    assert time.monotonic() - start < PROMPT


def set_up():
    """Outlines need the layer too, so this has all the stages."""
    scene = bpy.context.scene
    stage.assign(scene.render, engine="CYCLES", resolution_percentage=4)
    stage.assign(scene.cycles, use_denoising=False, use_adaptive_sampling=False)
    with screen.context():
        bpy.ops.raymarch.add_shape(location=(2, 0, 0))
        stage.plane(), stage.emitter(shell=0.5)
        stage.assign(scene.raymarch, show_sdf=False, show_sonar=False, render_sonar="NATIVE")
        bpy.data.orphans_purge()
        bpy.ops.ed.undo_push(), bpy.ops.ed.undo_push(), bpy.ops.ed.undo_push()
    bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / "shot.blend"))
    aim_at_viewport()
    yield 0.3
    before = snapshot()
    for _ in range(int(os.environ.get("F12_PRESSES", 1))):
        yield from f12()
        assert (yield from ending()) == ["render_complete"]
    assert not status.render_failure
    return before


def escape_and_open(before):
    for engine, is_locked, busy in (
        ("CYCLES", False, "ours"),
        ("CYCLES", True, "ours"),
        ("RAYMARCH", False, "ours"),
        ("CYCLES", False, "theirs"),
    ):
        stage.assign(bpy.context.scene.render, engine=engine, use_lock_interface=is_locked)
        yield from f12(busy)
        xdotool("click", 1, "sleep", 0.05, "key", "Escape")
        assert (yield from ending()) == ["render_cancel"], (engine, is_locked)
    yield from restored(before)
    for busy in ("ours", "theirs"):
        yield from f12(busy)
        in_window(bpy.ops.wm.open_mainfile, filepath=str(FOLDER / "shot.blend"))
        yield 0.3
        yield from restored(before)
    yield from f12()
    assert (yield from ending()) == ["render_complete"]


def close_window(before):
    bpy.context.preferences.view.render_display_type = "WINDOW"
    for busy in ("ours", "theirs"):
        yield from f12(busy)
        in_window(bpy.ops.wm.window_close, window=1)
        assert not bpy.app.is_job_running("RENDER")
        yield from restored(before)
        aim_at_viewport()
        yield 0.3


def undo(before):
    for busy in ("ours", "theirs"):
        yield from f12(busy)
        with screen.context():
            bpy.ops.ed.undo_push(), bpy.ops.ed.undo_push()  # these steps hold what the render has borrowed
        start = time.monotonic()
        xdotool("keydown", "Control_L", "sleep", 0.05, "key", Z_KEYCODE, "keyup", "Control_L")
        yield 1.0
        assert time.monotonic() - start < 1 + PROMPT
        if busy == "ours" and not events:  # Blender 5.2 passes no key on while a handler holds the render up
            in_window(lambda: bpy.ops.ed.undo())
        assert "undo_post" in events
        yield from restored(before)
        with screen.context():
            bpy.ops.ed.undo_push(), bpy.ops.ed.undo_push()
        yield from f12(busy)
        in_window(lambda: bpy.ops.ed.undo())
        yield from restored(before)
    yield from f12()
    assert (yield from ending()) == ["render_complete"]


def stand_still(_before):
    """As while the title bar is held on Windows: no timer runs, and nothing computes."""
    deadlock._LOOKS_WITHOUT_CAUSE = 4 * 120
    yield from f12("ours")
    xdotool("mousemove_relative", 5, 5)
    yield 0.3
    time.sleep(10)
    yield 0.5
    assert main_thread._waiting
    assert not events
    xdotool("key", "Escape")
    assert (yield from ending()) == ["render_cancel"]


def material_tab(before):
    """Icons of the wrapped materials are asked for in mid-render, and made after it."""
    properties = next(area.spaces[0] for area in screen.window().screen.areas if area.type == "PROPERTIES")
    stage.select(bpy.data.objects["Cube"])
    for pause in (0.1, 1.0, 2.2):
        yield 0.2
        properties.context = "MATERIAL"
        yield from f12("theirs")
        yield 0.5
        properties.context = "RENDER"
        xdotool("key", "Escape")
        yield from ending()
        yield pause
    yield from restored(before)


def save_and_quit(before, busy="theirs"):
    yield from f12(busy)
    assert not snapshot()["unsaved images"]
    bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / "busy.blend"), copy=True)
    (FOLDER / "before.pickle").write_bytes(pickle.dumps(before))
    (FOLDER / "reached the end").touch()
    signal.alarm(2 * PROMPT)
    with bpy.context.temp_override(window=screen.window()):
        bpy.ops.wm.quit_blender()
    yield 60


def save_and_quit_in_the_layer(before):
    yield from save_and_quit(before, "ours")


def use():
    yield from globals()[SCENARIO]((yield from set_up()))
    (FOLDER / "reached the end").touch()
    os._exit(0)


def step(steps=use()):
    try:
        return next(steps, None)
    except BaseException:
        traceback.print_exc()
        os._exit(1)


faulthandler.enable()
bpy.context.preferences.filepaths.temporary_directory = str(FOLDER)  # for quit.blend
stage.assign(bpy.context.preferences.view, show_splash=False, render_display_type="NONE")
bpy.app.timers.register(step, first_interval=0.5, persistent=True)
