"""This checkout against an earlier one, at default settings. Each function yields rows of work, goal and result.

Both are loaded into one Blender and enabled in turns, on the same scene. The earlier one builds it.
"""

import importlib
import re
from contextlib import contextmanager

import bpy
import checkout
import interfaces
import scenes
from timing import Timing, ms, ratio

PACKAGE = "earlier_raymarch_sonar"
TURNS = 3


def _example(name):
    scene = scenes.fresh()
    scene.raymarch.property_unset("shading")
    bpy.data.objects.remove(scene.camera)
    importlib.import_module(f"{PACKAGE}.examples.{name}").build()
    return scene


_EXAMPLES = ("mirror_spheres", "character", "blob_logo", "cave", "terrain_scan")
_WORK = {
    **{name.replace("_", " ").title(): (lambda name=name: _example(name), "3x") for name in _EXAMPLES},
    **{name: (build, "3x") for name, build in scenes.DEFAULT_SHADING.items()},
    "1,000 short-range emitters": (lambda: scenes.sonar(*scenes.SHORT_RANGE), "2x"),
}


@contextmanager
def _instead(package):
    checkout.load().unregister()
    package.register()
    try:
        yield
    finally:
        package.unregister()
        checkout.load().register()


def _times(scene):
    """Those of whole frames, through each interface."""
    if bpy.app.background:
        return {"F12": interfaces.frame_times(scene, bpy.ops.render.render)}
    interfaces.look_through_camera(overlays=True)
    draws = {"viewport": interfaces.redraw, "F12": bpy.ops.render.render}
    return {way: interfaces.frame_times(scene, draw) for way, draw in draws.items()}


def _pooled(turns, way):
    return Timing([time for turn in turns for time in turn[way]])


def earlier(options):
    if not options.against:
        return
    package = checkout.load(options.against, PACKAGE)
    for name, (build, goal) in _WORK.items():
        if not re.search(options.only, name):
            continue
        with _instead(package):
            scene = build()
        then, now = [], []
        for _ in range(TURNS):
            with _instead(package):
                then.append(_times(scene))
            now.append(_times(scene))
        with interfaces.without_effect(scene):
            empty = _times(scene)
        results = []
        for way, times in empty.items():
            alone = Timing(times)
            before, after = _pooled(then, way).less(alone), _pooled(now, way).less(alone)
            results.append(f"{way} {ratio(before, after)}: {ms(after)} against {ms(before)}, on {ms(alone)}")
        yield name, f"{goal} the earlier version", "; ".join(results)


ROWS = [earlier]
