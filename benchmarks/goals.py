"""Each goal is a ratio measured side by side. Each function yields rows of work, goal and result."""

import itertools
import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import bpy
import checkout
import counts
import interfaces
import plain
import scenes
import stage
from interfaces import seconds
from walker import walking_rig

from raymarch_sonar.raymarch_addon.output.viewport.overlay import overlay
from raymarch_sonar.raymarch_addon.scene import reader

FULL, SMALL = (1920, 1080), (480, 270)


def ms(duration):
    return f"{1000 * duration:,.0f} ms" if duration > 0.01 else f"{1000 * duration:.1f} ms"


def frame_times(scene):
    times = {"F12": interfaces.render(scene), "viewport": interfaces.viewport(scene)}
    return {name: own for name, own in times.items() if own}


def against(baseline, scene):
    ratios = [f"{name} **{baseline / own:.3g}x** ({ms(own)})" for name, own in frame_times(scene).items()]
    return f"{', '.join(ratios)}; baseline {ms(baseline)}"


def plain_frame(scene, draw, size):
    """The plain loop's time at 1080p, scaled up from `size`, after a check that it draws our picture."""
    duration, picture = draw(size)
    scene.render.resolution_percentage = 100 * size[0] // FULL[0]
    differing = stage.differing(picture, stage.render(), 0.1)
    scene.render.resolution_percentage = 100
    assert differing < 0.02, f"{differing:.1%} of the pixels differ from the plain loop's"
    return duration * (FULL[0] / size[0]) ** 2


def _spheres(balls, blend, size):
    scene = scenes.spheres(balls, blend)
    scene.frame_set(1)
    baseline = plain_frame(scene, lambda size: plain.spheres(scene, size, balls, blend), size)
    return f"{against(baseline, scene)}; {counts.describe(scene)}"


def molecule(balls):
    yield (f"{len(balls):,} blended spheres, all moving", "100x the plain loop", _spheres(balls, scenes.BLEND, SMALL))


def few(_balls):
    for count in (1, 10):
        yield (
            f"{count} moving sphere{'s' * (count > 1)}",
            "1x the plain loop",
            _spheres(scenes.few_spheres(count), 0.1, FULL),
        )


@contextmanager
def _unpruned():
    original = reader.Tracing
    reader.Tracing = lambda *settings: original(*settings, prune=False)
    yield
    reader.Tracing = original


def mixed(_balls):
    scene = scenes.mixed()
    scene.render.resolution_percentage = 25
    with _unpruned():
        baseline = 16 * interfaces.render(scene)
    scene.render.resolution_percentage = 100
    yield (
        "200 mixed shapes in groups, all moving",
        "25x unpruned",
        f"{against(baseline, scene)}; {counts.describe(scene)}",
    )


def scaling(_balls):
    results = []
    for count, radius in ((1000, 0.032), (10_000, 0.0105)):
        scene = scenes.spheres(scenes.chain(count, radius), 0.8 * radius)
        results.append((frame_times(scene), counts.measure(scene)))
    (small, few_counts), (large, many_counts) = results
    covers = f"covering {few_counts['cover']:.0%} and {many_counts['cover']:.0%}"
    memory = f"{many_counts['GPU bytes'] / 1e6:.0f} MB"
    ratios = [f"{way} **{large[way] / own:.2g}x** ({ms(large[way])} against {ms(own)})" for way, own in small.items()]
    result = f"{', '.join(ratios)}; {covers}; {memory}"
    yield "10,000 spheres against 1,000", "at most 3x; under 512 MB", result


def sonar(_balls):
    # A disc of radius 0.41 is 0.5% of the floor in view.
    for work, goal, count, reach, size in (
        ("10 endless", 2, 10, 1e4, FULL),
        ("1,000 short-range", 40, 1000, 0.41, SMALL),
    ):
        scene = scenes.sonar(count, reach)
        emitters = [item for item in scene.objects if item.type == "EMPTY"]
        baseline = plain_frame(scene, lambda size: plain.rings(scene, size, emitters), size)  # noqa: B023
        yield (f"{work} emitters", f"{goal}x the plain loop", f"{against(baseline, scene)}; {counts.describe(scene)}")


@contextmanager
def _unhandled(handlers):
    saved = list(handlers)
    handlers.clear()
    yield
    handlers.extend(saved)


def python(balls):
    scene, kept = scenes.spheres(balls), stage.SceneReader()
    ours, blenders = [], []

    def step(frame):
        scene.frame_set(frame)
        return stage.read(kept).solid.geometry_key

    # In turns, so that a busy moment of the machine falls on both.
    for _ in range(60):
        with _unhandled(bpy.app.handlers.frame_change_pre), _unhandled(bpy.app.handlers.frame_change_post):
            blenders.append(seconds(lambda: scene.frame_set(3)))
        ours.append(seconds(lambda: step(1 + len(ours) % 2)) - blenders[-1])
    ours, alone = statistics.median(ours), statistics.median(blenders)
    result = f"**{ours / alone:.2g}x** ({ms(ours)} against {ms(alone)})"
    yield "Reading 1,000 moving empties", "under 0.5x `frame_set`", result


def _playback(scene):
    ours, empty = interfaces.viewport_frames(scene, overlays=True)
    return f"**{ours / empty:.3g}x** ({ms(ours)} against {ms(empty)})"


def playback(_balls):
    for kind, work in (
        ("still", "1M still triangles"),
        ("deforming", "1M deforming triangles"),
        ("instances", "20,000 instances"),
    ):
        if not bpy.app.background:
            yield f"Playback, one emitter over {work}", "at most 1.25x", _playback(scenes.heavy(kind))


def posing(_balls):
    scene = scenes.fresh(10)
    scene.frame_end = 203
    with tempfile.TemporaryDirectory() as folder:
        rig, foot = walking_rig(Path(folder))
    bpy.ops.mesh.primitive_uv_sphere_add(segments=200, ring_count=100, location=(0, 0, 1))
    body = bpy.context.view_layer.objects.active
    body.vertex_groups.new(name="Shin").add(range(len(body.data.vertices)), 1, "REPLACE")
    body.modifiers.new("Skin", "ARMATURE").object = rig
    stage.select(foot)
    bpy.ops.raymarch.pulses_from_contacts()
    scene.frame_set(200)
    kept = stage.SceneReader()
    stage.read(kept)

    def edit(reads):
        rig.pose.bones["Goal"].location.x += 0.001
        depsgraph = bpy.context.evaluated_depsgraph_get()
        if reads:
            kept.read(depsgraph, scene, reader.ReadOptions(waits=False))

    handled, read = (
        statistics.median(seconds(lambda reads=reads: edit(reads)) for _ in range(50)) for reads in (False, True)
    )
    with _unhandled(bpy.app.handlers.depsgraph_update_pre), _unhandled(bpy.app.handlers.depsgraph_update_post):
        alone = statistics.median(seconds(lambda: edit(False)) for _ in range(50))
    result = f"**{handled / alone:.2f}x** ({ms(handled)} against {ms(alone)})"
    result += f"; the next redraw reads for {ms(read - handled)}"
    yield "A pose edit on a linked IK rig with 20 footsteps and 20,000 vertices", "at most 2x", result


def shots(_balls):
    for name in ("cave", "blob_logo"):
        scene = scenes.example(name)
        played = "" if bpy.app.background else f"; playback at full resolution {_playback(scene)}"
        scene.frame_set(40)
        scene.raymarch.render_shapes = "LAYER"
        stage.assign(scene.render, engine="CYCLES", resolution_percentage=25)
        stage.assign(scene.cycles, samples=64, use_denoising=False)
        bpy.ops.render.render()
        ours = seconds(bpy.ops.render.render)
        bpy.ops.raymarch.disable_render()
        alone = seconds(bpy.ops.render.render)
        result = f"**{ours / alone - 1:+.0%}** ({ms(ours)} against {ms(alone)}, at 480 x 270){played}"
        yield f"The {name.replace('_', ' ')} in a 64-sample Cycles frame", "under +25%", result


_COLD_START = """
import sys, time
sys.path[:0] = {paths!r}
import bpy, checkout
started = time.perf_counter()
checkout.load().register()
enabled = time.perf_counter()
bpy.ops.raymarch.add_{kind}(location=(2, 0, 0))
bpy.context.scene.render.engine, bpy.context.scene.render.resolution_percentage = "RAYMARCH", 10
bpy.context.scene.raymarch.render_samples = 1
drawing = time.perf_counter()
bpy.ops.render.render()
print("TIMES", enabled - started, time.perf_counter() - drawing)
"""


def startup(_balls):
    command = (
        [bpy.app.binary_path, "-b", "--factory-startup", "--python-expr"]
        if bpy.app.binary_path
        else [sys.executable, "-c"]
    )
    blender = min(
        seconds(lambda: subprocess.run([*command, "import bpy"], capture_output=True, check=True)) for _ in range(3)
    )
    times = {}
    for kind in ("emitter", "shape"):
        with tempfile.TemporaryDirectory() as cache:
            script = _COLD_START.format(paths=[str(checkout.ROOT / "tools")], kind=kind)
            environment = {**os.environ, "MESA_SHADER_CACHE_DIR": cache}
            output = subprocess.run(
                [*command, script], capture_output=True, text=True, check=True, env=environment
            ).stdout
        times[kind] = [float(word) for word in output.split("TIMES")[1].split()[:2]]
    enabling = min(own[0] for own in times.values())
    yield (
        "Enabling the add-on",
        "under 5% of start-up",
        f"**{enabling / blender:.0%}** ({ms(enabling)} against {ms(blender)} without a window)",
    )
    yield (
        "First picture, cold shader cache",
        "under 2 s",
        ", ".join(f"{kind} **{own[1]:.1f} s**" for kind, own in times.items()),
    )


def picking(balls):
    if not bpy.app.background:
        scene = scenes.spheres(balls)
        frame = interfaces.viewport_frames(scene, overlays=True)[0]
        bpy.ops.wm.redraw_timer(type="DRAW", iterations=1)
        viewport = overlay.viewport_of(bpy.context.region)
        clicks = [seconds(lambda x=x: viewport.owner_at((x, FULL[1] // 2))) for x in range(600, 1300, 50)]
        yield "A click among the spheres", "", f"**{ms(statistics.median(clicks))}**; a frame takes {ms(frame)}"


def _evaluated(item):
    return seconds(lambda: bpy.data.meshes.new_from_object(item.evaluated_get(bpy.context.evaluated_depsgraph_get())))


def _as_metaballs(balls, voxel):
    data = stage.assign(bpy.data.metaballs.new("Balls"), resolution=voxel)
    for *centre, radius in balls:
        stage.assign(data.elements.new(), co=centre, radius=radius / 0.575)  # where the field meets the threshold
    return stage.link(bpy.data.objects.new("Balls", data))


def _as_volume(balls, voxel):
    tree = bpy.data.node_groups.new("Volume", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    nodes = [
        tree.nodes.new(kind)
        for kind in ("NodeGroupInput", "GeometryNodePointsToVolume", "GeometryNodeVolumeToMesh", "NodeGroupOutput")
    ]
    for before, after in itertools.pairwise(nodes):
        tree.links.new(before.outputs[0], after.inputs[0])
    if "Resolution Mode" in nodes[1].inputs:
        nodes[1].inputs["Resolution Mode"].default_value = "Size"
    else:
        nodes[1].resolution_mode = "VOXEL_SIZE"
    nodes[1].inputs["Voxel Size"].default_value, nodes[1].inputs["Radius"].default_value = (voxel, balls[:, 3].mean())
    mesh = bpy.data.meshes.new("Points")
    mesh.from_pydata(balls[:, :3], [], [])
    item = stage.link(bpy.data.objects.new("Points", mesh))
    item.modifiers.new("Volume", "NODES").node_group = tree
    return item


def meshing(balls, voxel=0.008):
    times = []
    for _ in range(2):  # the first warms the shaders up
        scenes.spheres(balls).frame_set(1)
        times.append(seconds(lambda: bpy.ops.raymarch.convert_to_mesh(voxel_size=voxel)))
    scenes.fresh()
    metaballs, volume = _evaluated(_as_metaballs(balls, voxel)), _evaluated(_as_volume(balls, voxel))
    theirs = f"metaballs {ms(metaballs)}, Geometry Nodes {ms(volume)}"
    result = f"**{min(metaballs, volume) / times[1]:.2g}x** ({ms(times[1])}; {theirs})"
    yield f"Meshing the spheres at {voxel}", "2x the faster of Blender's", result


GOALS = [molecule, mixed, few, scaling, sonar, python, posing, playback, shots, startup, picking, meshing]
