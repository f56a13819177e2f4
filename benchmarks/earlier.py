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
def instead(package):
    _keep_shaders(checkout.load())
    checkout.load().unregister()
    package.register()
    try:
        yield
    finally:
        _keep_shaders(package)
        package.unregister()
        checkout.load().register()


def _keep_shaders(package):
    """Disabling the add-on frees them, and compiling them for every turn would take most of the run."""
    releases = importlib.import_module(f"{package.__name__}.raymarch_addon.lifetime")._with_addon
    releases[:] = [release for release in releases if release.__qualname__ != "Shaders.clear"]


def _times(scene, *, is_first):
    """Those of whole frames, through each interface. A render keeps nothing but its shaders."""
    times = {}
    if not bpy.app.background:
        interfaces.look_through_camera(overlays=True)
        times["viewport"] = interfaces.frame_times(scene, interfaces.redraw)
    return times | {"F12": interfaces.frame_times(scene, bpy.ops.render.render, warms_up=is_first)}


def _pooled(turns, way):
    return Timing([time for turn in turns for time in turn[way]])


def earlier(options):
    if not options.against:
        return
    package = checkout.load(options.against, PACKAGE)
    for name, (build, goal) in _WORK.items():
        if not re.search(options.only, name):
            continue
        with instead(package):
            scene = build()
        then, now = [], []
        for turn in range(options.turns):
            with instead(package):
                then.append(_times(scene, is_first=not turn))
            now.append(_times(scene, is_first=not turn))
        with interfaces.without_effect(scene):
            empty = _times(scene, is_first=True)
        results = []
        for way, times in empty.items():
            alone = Timing(times)
            before, after = _pooled(then, way).less(alone), _pooled(now, way).less(alone)
            results.append(f"{way} {ratio(before, after)}: {ms(after)} against {ms(before)}, on {ms(alone)}")
        yield name, f"{goal} the earlier version", "; ".join(results)


ROWS = [earlier]
