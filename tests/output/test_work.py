"""Pins how much work a frame takes. These are counts, so they hold on any machine."""

import bpy
import counts
import numpy as np
import pytest
import scenes
import stage

from raymarch_sonar.raymarch_addon.output.layer import plate
from raymarch_sonar.raymarch_addon.render.gpu import device
from raymarch_sonar.raymarch_addon.render.shapes import field, pixel_grid

pytestmark = pytest.mark.arithmetic


def small(scene):
    scene.render.resolution_percentage = 25
    return scene


def test_a_thousand_spheres_take_a_handful_of_shapes_a_pixel(scene):
    measured = counts.measure(small(scenes.spheres(scenes.chain())))
    assert measured["cover"] > 0.1
    assert measured["steps"] < 0.65
    assert measured["evaluations"] < 6
    assert measured["bytes uploaded"] < 250_000
    assert "read-backs" not in measured
    assert measured["compiles"] == 0


def test_mixed_shapes_in_groups(scene):
    assert counts.measure(small(scenes.mixed()))["evaluations"] < 4.5


@pytest.mark.parametrize(
    ("build", "steps", "shapes"),
    [
        (scenes.rounded_boxes, 5, 16.5),
        (lambda: scenes.clump(twist=1.5), 15.5, 68),
        (lambda: scenes.clump(noise=0.1), 14, 84),
        (lambda: scenes.with_one(scenes.rounded_boxes(), taper_factor=0.5, use_color_blend=True), 5.2, 17.5),
    ],
    ids=["boxes", "twist", "noise", "one taper"],
)
def test_work_for_each_covered_pixel_with_beams_and_misses(scene, build, steps, shapes):
    scene = small(build())
    scene.raymarch.shading = "NORMALS"
    measured = counts.measure(scene)
    assert measured["covered steps"] < steps
    assert measured["covered evaluations"] < shapes


@pytest.mark.parametrize(
    ("reflectivity", "emission", "traces"), [(0.003, 0, 1), (0.04, 0, 2), (0.04, 5, 3), (0.3, 0, 3)]
)
def test_a_bounce_is_traced_only_if_it_can_show(scene, reflectivity, emission, traces):
    stage.shape(reflectivity=reflectivity, emission=emission)
    assert counts.Counter(scene).draw()["trace"] == traces


def test_ten_times_the_spheres_take_under_three_times_the_shapes_a_pixel(scene):
    few, many = (
        counts.measure(small(scenes.spheres(scenes.chain(count, radius), 0.8 * radius)))
        for count, radius in ((500, 0.045), (5000, 0.015))
    )
    assert many["evaluations"] < 3 * few["evaluations"]


def test_a_lone_sphere_takes_one_step(scene):
    measured = counts.measure(small(scenes.spheres(scenes.few_spheres(1))))
    assert measured["steps"] == pytest.approx(measured["cover"], rel=0.05)


@pytest.mark.parametrize(("count", "reach", "most"), [(10, 1e4, 4), (1000, 0.41, 7)])
def test_rings_per_tile(scene, count, reach, most):
    assert 1 < counts.measure(scenes.sonar(count, reach))["rings"] < most


def test_each_change_redoes_only_what_depends_on_it(scene):
    stage.plane(location=(0, 0, -1)), stage.emitter(line_of_sight=True)
    ball = stage.shape(location=(2, 0, 0), reflectivity=0.5)
    scene.raymarch.shading = "STUDIO"
    counter = counts.Counter(scene)
    counter.draw()

    def redone():
        passes = counter.draw()
        assert passes["compiles"] == 0
        return {
            name for name in ("prune", "trace", "shade", "mesh", "mesh uploads", "map_face", "cull") if passes[name]
        }

    assert redone() == set()
    scene.frame_set(2)
    assert redone() == {"cull"}
    scene.camera.location.z += 1
    assert redone() == {"trace", "shade", "mesh", "cull"}
    ball.raymarch.sdf.color = (1, 0, 0)
    assert {"shade"} <= redone() <= {"shade", "trace", "cull"}
    other = stage.shape()
    counter.draw()  # a second shape is the first use of pruning
    ball.raymarch.sdf.shape, other.scale.x = "BOX", 2
    assert {"prune", "trace"} <= (passes := redone())
    assert "mesh uploads" not in passes


def test_a_moving_frame_never_waits_for_the_gpu(scene):
    scene = small(scenes.mixed(120))
    scene.raymarch.shading = "STUDIO"
    measured = counts.measure(scene)
    assert measured["prune"] > 0
    assert "read-backs" not in measured


def test_mirror_spheres_take_under_128_bytes_a_pixel_and_unused_targets_are_freed(scene, monkeypatch):
    """Blender's depth and overlays take as much as our own depth does here, and the outline one byte more."""
    for least in ("_MIN_HALVED_HEIGHT", "_MIN_REFINED_HEIGHT"):
        monkeypatch.setattr(pixel_grid, least, 0)  # as at the sizes where memory matters
    scene = scenes.example("mirror_spheres")
    stage.assign(scene.render, resolution_x=1920, resolution_y=1080)
    counter, sizes = counts.Counter(scene), {}
    for percentage in (20, 10):
        scene.render.resolution_percentage = percentage
        counter.draw()
        sizes[percentage] = counter.renderer.device.gpu_bytes
    per_pixel = (sizes[20] - sizes[10]) / (1920 * 1080 * (0.2**2 - 0.1**2))
    fixed = sizes[10] - per_pixel * 1920 * 1080 * 0.1**2
    samples = 8  # the half-float sum that a still viewport refines into
    assert per_pixel + samples + 1 + fixed / (3840 * 2160) <= 128
    scene.raymarch.bounces = 0
    counter.draw()
    assert counter.renderer.device.gpu_bytes <= sizes[10] - 40 * 192 * 108  # two colours, two mirrors, one surface


def test_lines_of_sight_share_the_shapes_pruning(scene):
    stage.shape(location=(2, 0, 0)), stage.shape("BOX", (-2, 0, 0))
    scene.raymarch.shading = "STUDIO"
    alone = counts.Counter(scene).draw()["prune"]
    stage.emitter(line_of_sight=True)
    assert counts.Counter(scene).draw()["prune"] == alone > 0


def test_lamps_steps_and_pixels_split_draws_and_leave_the_picture(scene, monkeypatch):
    stage.aim(scene.camera, (0, -6, 4))
    stage.plane(location=(0, 0, -1)), stage.shape(location=(1, 0, 0)), stage.shape("BOX", (-1.5, 0, 0), scale=0.6)
    scene.raymarch.shading = "SCENE"
    lamp = stage.assign(bpy.data.lights.new("Lamp", "SUN"), energy=2.1)
    stage.aim(stage.link(bpy.data.objects.new("Lamp", lamp)), (3, -4, 5))
    one = stage.render()
    lamp.energy = 0.1
    for _ in range(20):
        stage.link(bpy.data.objects["Lamp"].copy())
    assert stage.differing(stage.render(), one) < 0.01

    monkeypatch.setattr(device, "MAX_WORK", 2**19)
    assert stage.differing(stage.render(), one) < 0.01
    counter = counts.Counter(scene)
    counter.draw()
    assert 2**18 < counter.renderer.device.heaviest_draw <= 2**19


def test_the_first_level_walks_a_small_part_of_a_large_program(scene):
    scenes.spheres(scenes.chain(2000, 0.02), 0.016)
    own = stage.Device(stage.main_shaders())
    cells = field.field_of(own, "test", stage.read().solid).uniforms["t_cells"]
    copy = own.target("copy", (512, 1), "RGBA32F")
    own.blend(cells, copy, "NONE")
    assert np.abs(own.read(copy)[0, :, 1]).mean() < 0.4 * 2000


def test_motion_blur_prunes_once_for_each_moment_however_many_tiles(scene, monkeypatch):
    stage.shape("BOX", (-1, 0, 0))
    stage.key(stage.shape(order=1), "location", {0: (0, 0, 0), 2: (2, 0, 0)})
    scene.raymarch.render_samples, scene.render.use_motion_blur = 2, True
    whole, programs, prune = stage.render(), [], field.prune_whole
    monkeypatch.setattr(plate, "_TILE_PIXELS", 32)
    monkeypatch.setattr(field, "prune_whole", lambda job: programs.append(job.program) or prune(job))
    assert stage.differing(stage.render(), whole) < 0.003
    assert len(programs) == len(set(programs)) == 8
