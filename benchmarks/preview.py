"""What a moving frame costs, against the checkout in `--against`. Each function yields rows of work, goal and result.

Both are loaded into one Blender and enabled in turns, on a scene that the earlier one builds. All need a window.
"""

import importlib
import re
import time
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import bpy
import checkout
import earlier
import gpu
import interfaces
import plain
import scenes
import startup
from grass_walk import grass_walk
from timing import Timing, ms, ratio, seconds

_FRAMES = 3  # in each turn, after two that fill the caches
_EXAMPLES = ("blob_logo", "goo", "product_scan", "terrain_scan", "cave", "character", "mirror_spheres")


def _module(package, name):
    return importlib.import_module(f"{package.__name__}.raymarch_addon.{name}")


def _grass():
    scene = grass_walk(blades=40_000, line_of_sight=True)[0]
    scene.frame_current = 100
    return scene


# The scene, the goal, and whether it is timed in F12.
_WORK = {
    "Dragging one of 180 cylinders": (lambda: scenes.one_moving(scenes.heaps("CYLINDER", 180), 53), "5x", False),
    "Dragging the outermost of 300 boxes": (lambda: scenes.one_moving(scenes.heaps("BOX", rounding=0.02)), "5x", False),
    "A character walking among 180 still shapes": (scenes.character_in_a_set, "5x", False),
    "Orbiting 300 still boxes": (lambda: scenes.orbiting(scenes.heaps("BOX", rounding=0.02)), "2x", False),
    "250 moving cones": (lambda: scenes.heaps("CONE", 250), "1.5x", False),
    "150 moving tori, one tapered": (
        lambda: scenes.with_one(scenes.heaps("TORUS", 150), taper_factor=0.5),
        "1.5x",
        False,
    ),
    "200 squashed noisy rocks": (scenes.DEFAULT_SHADING["200 squashed noisy rocks"], "1.5x", False),
    "Liquid Chrome Logo": (lambda: scenes.example("blob_logo"), "3x", False),
    "Jelly and Goo": (lambda: scenes.example("goo"), "3x", False),
    "10,000 spheres": (lambda: scenes.spheres(scenes.chain(10_000, 0.0105), 0.0084), "2x", False),
    "1,000 short-range emitters, the whole F12": (lambda: scenes.sonar(*scenes.SHORT_RANGE), "2x", True),
    "40,000 blades of grass with line of sight": (_grass, "2x", False),
    "40,000 blades of grass with line of sight, the whole F12": (_grass, "2x", True),
}


def _frame_times(package, scene, draw, first):
    """Returns the times of some frames in a row."""
    times, is_draft = [], not _module(package, "render.gpu.context").main_shaders().has_compiled("shade")
    for number in range(first, first + 2 + is_draft + _FRAMES):
        times.append(seconds(lambda number=number: (scene.frame_set(number), draw())))
        if number == first:
            _module(package, "scene.tracking.history").history.work()
    return times[-_FRAMES:]


def _in_turns(options, build, measure):
    """Returns the scene, and what `measure(package, scene)` gives for the earlier version and for this one."""
    package, then, now = checkout.load(options.against, earlier.PACKAGE), [], []
    with earlier.instead(package):
        scene = build()
    for _ in range(options.turns):
        with earlier.instead(package):
            then += measure(package, scene)
        now += measure(checkout.load(), scene)
    return scene, Timing(then), Timing(now)


def _measure(*, is_render=False, overlays=True):
    first = None

    def measure(package, scene):
        nonlocal first
        first = first or (scene.frame_current if scene.frame_current > scenes.FRAMES else 1)
        interfaces.look_through_camera(overlays=overlays)
        return _frame_times(package, scene, bpy.ops.render.render if is_render else interfaces.redraw, first)

    return measure


def _without_blender(scene, measure, *timings):
    with interfaces.without_effect(scene):
        alone = Timing(measure(checkout.load(), scene))
    return [own.less(alone) for own in timings]


def _chosen(options, names):
    can_run = options.against and not bpy.app.background
    return [name for name in names if can_run and re.search(options.only, name)]


def moving(options):
    """In the viewport, less the same frame without the effect. A whole F12 includes Blender's share."""
    for name in _chosen(options, _WORK):
        build, goal, is_render = _WORK[name]
        measure = _measure(is_render=is_render)
        scene, before, after = _in_turns(options, build, measure)
        if not is_render:
            before, after = _without_blender(scene, measure, before, after)
        yield name, goal, f"{ratio(before, after)}: {ms(after)} against {ms(before)}"


def plain_loops(options):
    """With Normals shading and no overlays, as the plain loops have."""
    work = {
        "Molecule": (
            lambda: scenes.spheres(options.balls),
            lambda scene: plain.spheres(scene, (480, 270), options.balls, scenes.BLEND)[0].scaled(16),
            "172x",
        ),
        "10 endless emitters": (
            lambda: scenes.sonar(*scenes.ENDLESS),
            lambda scene: plain.rings(scene, (1920, 1080))[0],
            "2x",
        ),
    }
    for name in _chosen(options, work):
        (build, loop, goal), measure = work[name], _measure(overlays=False)
        scene, *timings = _in_turns(options, build, measure)
        baseline, (before, after) = loop(scene), _without_blender(scene, measure, *timings)
        yield name, f"{goal} the plain loop", f"{ratio(baseline, after)} in {ms(after)}; was {ratio(baseline, before)}"


class _IdleBatch:
    def __init__(self, **_options):
        self.draw = self.draw_instanced = self.draw_range = lambda *_, **__: None


class _IdleFramebuffer:
    def __init__(self, **slots):
        self._real = gpu.types.GPUFrameBuffer(**slots)
        self.bind = self._real.bind
        self.clear = self.read_color = lambda *_, **__: None


@contextmanager
def _without_passes(package):
    """Leaves all that the main thread does but to draw, dispatch and clear. Yields a list of each redraw's time."""
    device, region, times = _module(package, "render.gpu.device"), _module(package, "output.viewport.region"), []
    draw = region.Viewport.draw

    def timed_draw(*arguments):
        started = time.thread_time()
        draw(*arguments)
        times.append(time.thread_time() - started)

    replacements = (
        (region.Viewport, "draw", timed_draw),
        (gpu.compute, "dispatch", lambda *_: None),
        (device, "GPUBatch", _IdleBatch),
        (_module(package, "render.world.mesh_depth"), "GPUBatch", _IdleBatch),
        (device, "GPUFrameBuffer", _IdleFramebuffer),
    )
    overlay = _module(package, "output.viewport.overlay").overlay
    with ExitStack() as stack:
        stack.callback(overlay.forget)
        overlay.forget()
        for replacement in replacements:
            stack.enter_context(patch.object(*replacement))
        yield times


def main_thread(options):
    """Without overlays, whose buffers have to be copied."""
    draws = {}

    def measure(package, scene):
        interfaces.look_through_camera(overlays=False)
        overlay = _module(package, "output.viewport.overlay").overlay
        with _without_passes(package) as times:
            for number in range(2, 13):
                scene.frame_set(number)
                _module(package, "scene.tracking.history").history.work()
                interfaces.redraw()
                counts = overlay.viewport_of(bpy.context.region).renderer.device.counts
                draws[package is checkout.load()] = counts.pop("draws", 0)
        return times[3:]

    for name in _chosen(options, _EXAMPLES):
        _, before, after = _in_turns(options, lambda name=name: scenes.example(name), measure)
        result = f"**{ms(after)}** in {draws[True]} draws; was {ms(before)} in {draws[False]}"
        yield f"Our main thread in a frame of {name}", "under 4 ms", result


def first_picture(options):
    """The goal is no ratio, so only this checkout is timed."""
    for name in _chosen(options, _EXAMPLES):
        picture = startup.in_new_blender(name, options.clock)[1]
        yield f"The first picture of {name}, cold shader cache", "under 2 s", f"**{ms(picture)}**"


ROWS = [moving, plain_loops, main_thread, first_picture]
