"""Prints the tables of docs/performance.md. In a window it times the viewport too."""

import argparse
import os
import re
import sys
import traceback
from pathlib import Path

import bpy
import gpu
import numpy as np

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / folder) for folder in ("tools", "tests/support", "benchmarks")]
import checkout  # noqa: E402

checkout.load().register()
import costs  # noqa: E402
import earlier  # noqa: E402
import formulas  # noqa: E402
import goals  # noqa: E402
import interfaces  # noqa: E402
import lattice  # noqa: E402
import liquids  # noqa: E402
import live_mesh  # noqa: E402
import melting  # noqa: E402
import meshing  # noqa: E402
import native  # noqa: E402
import native_sonar  # noqa: E402
import operands  # noqa: E402
import preview  # noqa: E402
import scenes  # noqa: E402
import stage  # noqa: E402
import startup  # noqa: E402
import timing  # noqa: E402

ROWS = [*earlier.ROWS, *goals.GOALS, *startup.ROWS, *costs.COSTS, *native.ROWS, *native_sonar.ROWS, *operands.ROWS]
ROWS += liquids.ROWS + preview.ROWS + live_mesh.ROWS + meshing.ROWS + lattice.ROWS + formulas.ROWS + melting.ROWS


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def main():
    names = [goal.__name__ for goal in ROWS] + ["features"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=names, help=f"any of: {' '.join(names)}")
    parser.add_argument(
        "--csv", help="spheres as x, y, z, radius under one header line, in place of the generated ones"
    )
    parser.add_argument("--only", default="", help="a pattern for the scenes of `earlier`, `features` and `operands`")
    parser.add_argument("--against", type=Path, help="the folder of the version that `earlier` compares with")
    parser.add_argument("--turns", type=int, default=3, help="how often `earlier` times each version")
    parser.add_argument("--clock", choices=timing.CLOCKS, default="wall", help="`processor` suits only a software GPU")
    options = parser.parse_args(checkout.arguments())
    timing.clock = timing.CLOCKS[options.clock]
    options.balls = (
        np.loadtxt(options.csv, delimiter=",", skiprows=1, encoding="utf-8-sig") if options.csv else scenes.chain()
    )

    stage.main_shaders()
    size = f", viewport {bpy.context.region.width} x {bpy.context.region.height}" if bpy.context.region else ""
    print(f"Blender {bpy.app.version_string}, {gpu.platform.renderer_get()}, {gpu.platform.version_get()}{size}")
    print(f"{options.clock.capitalize()} time\n")
    row("Work", "Goal", "Measured"), row("---", "---", "---")
    for goal in ROWS:
        for cells in goal(options) if goal.__name__ in options.names else ():
            row(*cells)
    if "features" in options.names:
        print()
        row("Feature", "Viewport", "F12 at 50%", "Playblast at 50%"), row(*["---"] * 4)
        for name, build in scenes.FEATURES.items():
            if not re.search(options.only, name):
                continue
            scene = build()
            scene.render.resolution_percentage = 50
            times = interfaces.viewport(scene, 0), interfaces.render(scene, 0), interfaces.playblast(scene)
            row(name, *(timing.ms(own) if own else "" for own in times))


def in_viewport(work):
    window = bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    with bpy.context.temp_override(window=window, area=area, region=area.regions[-1]):
        work()


def fill_window():
    in_viewport(lambda: bpy.ops.screen.screen_full_area(use_hide_panels=True))
    bpy.app.timers.register(run_and_quit, first_interval=1)


def run_and_quit():
    try:
        in_viewport(main)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


if bpy.app.background:
    main()
else:
    bpy.context.preferences.view.show_splash = False
    bpy.app.timers.register(fill_window, first_interval=1)
