"""Rendered pixels against ray maths."""

import bpy
import numpy as np
import oracle
import pytest
import stage

from raymarch_sonar.raymarch_addon.output.layer import frames, plate
from raymarch_sonar.raymarch_addon.output.renders import main_thread
from raymarch_sonar.raymarch_addon.output.renders.moment import Moment

pytestmark = pytest.mark.arithmetic

RED, BLUE = (1, 0.1, 0), (0, 0.2, 1)


def passes(scene):
    depsgraph = bpy.context.evaluated_depsgraph_get()
    taken = frames.LayerFrame(Moment.of_render(depsgraph, "RAYMARCH"), scene.camera, {frames.DATA})
    return {frames.DATA: main_thread.run(taken.render())[""].whole(frames.DATA, taken.border)}


@pytest.mark.parametrize("lens", [{}, {"type": "ORTHO"}, {"shift_x": 0.1, "shift_y": -0.15, "lens": 30}])
def test_a_sphere_has_its_exact_silhouette_depth_and_normal(scene, lens):
    stage.assign(scene.camera.data, **lens)
    centre = (0.3, 0.5, -0.2)
    stage.shape(location=centre, scale=1.4, color=RED)
    origins, directions = oracle.camera_rays(scene)
    t = oracle.hit_sphere(origins, directions, centre, 1.4)
    hit = np.isfinite(t)
    assert stage.render() == pytest.approx(hit[..., None] * (*RED, 1), abs=1e-3)
    data = passes(scene)[frames.DATA][hit]
    points = oracle.points_at(origins, directions, t)[hit]
    assert data[:, 3] == pytest.approx(points[:, 1] + 8, abs=1e-4)
    assert data[:, :3] == pytest.approx((points - centre) / 1.4, abs=3e-3)


def test_marched_hits_are_within_a_quarter_pixel(scene):
    stage.aim(scene.camera, (4, -6, 3))
    stage.shape("BOX", order=0), stage.shape("BOX", scale=0.999, order=1)  # two, so that no shortcut applies
    origins, directions = oracle.camera_rays(scene)
    t = oracle.hit_box(origins, directions, (0, 0, 0), (1, 1, 1))
    depth = passes(scene)[frames.DATA][..., 3]
    assert ((depth < 1e9) != np.isfinite(t)).mean() < 0.002
    both = (depth < 1e9) & np.isfinite(t)
    along = oracle.dot(directions, -origins / oracle.norm(origins)[..., None])
    assert np.abs(depth / along - t)[both].max() < 0.25 * 8 * (36 / 50) / 96


@pytest.mark.parametrize("company", [0, 1])
def test_a_long_ellipsoid_has_no_holes_or_halos(scene, company):
    scene.render.resolution_percentage = 200
    item = stage.shape(scale=(2.5, 0.25, 0.25), rotation=(0, 0.4, 1.0))
    if company:
        stage.shape(scale=0.95, parent=item, order=1)
    origins, directions = oracle.camera_rays(scene)
    start = oracle.to_local(item, origins)
    onwards = oracle.to_local(item, origins + directions) - start
    hit = np.isfinite(oracle.hit_sphere(start, onwards / oracle.norm(onwards)[..., None], (0, 0, 0), 1))
    assert hit.sum() > 500
    assert (hit != (stage.render()[..., 3] > 0)).sum() <= 3


@pytest.mark.parametrize("bounces", range(5))
def test_two_spheres_mirror_each_other(scene, bounces):
    scene.render.resolution_percentage, scene.raymarch.bounces = 150, bounces
    centres, colors = np.array([(-1.1, 0, 0), (1.1, 0, 0)]), np.array([RED, BLUE])
    for centre, color in zip(centres, colors, strict=True):
        stage.shape(location=centre, color=color, reflectivity=0.5)

    def seen(origins, directions, left):
        each = np.array([oracle.hit_sphere(origins, directions, centre, 1) for centre in centres])
        which, t = each.argmin(axis=0), each.min(axis=0)
        color, hit = colors[which], np.isfinite(t)
        if left:
            points = origins + np.where(hit, t, 0)[..., None] * directions
            normals = (points - centres[which]) * hit[..., None]
            beyond, again = seen(
                points, directions - 2 * oracle.dot(directions, normals)[..., None] * normals, left - 1
            )
            color = np.where(again[..., None], (color + beyond) / 2, color)
        return color, hit

    color, hit = seen(*oracle.camera_rays(scene), bounces)
    assert len(np.unique(color[hit], axis=0)) >= min(2 + bounces, 5)
    assert stage.differing(stage.render()[..., :3], color * hit[..., None]) < 0.002


def test_shapes_and_meshes_hide_each_other(scene):
    stage.aim(scene.camera, (4, -6, 3))
    stage.cube()
    stage.shape(location=(0.6, -0.6, 0.6), color=RED)
    origins, directions = oracle.camera_rays(scene)
    in_front = oracle.hit_sphere(origins, directions, (0.6, -0.6, 0.6), 1) < oracle.hit_box(origins, directions, 0, 1)
    assert (in_front != (stage.render()[..., 3] > 0)).sum() <= 2


def test_ground_reaches_the_horizon_with_a_distant_shape_on_it(scene):
    stage.aim(scene.camera, (0, -8, 0.3), (0, 0, 0.3))
    scene.camera.data.clip_end = 1e5
    stage.shape("PLANE", color=RED)
    stage.shape(location=(0, 900, 0), scale=60, color=BLUE, blend=1)
    origins, directions = oracle.camera_rays(scene)
    hit = (directions[..., 2] < 0) | np.isfinite(oracle.hit_sphere(origins, directions, (0, 900, 0), 60))
    assert (hit != (stage.render()[..., 3] > 0)).sum() <= 2


def test_a_camera_inside_a_shape_sees_its_inner_wall(scene):
    stage.shape("BOX", scale=20, color=RED)
    assert stage.render() == pytest.approx(np.broadcast_to((*RED, 1), (72, 96, 4)), abs=1e-3)


def test_distance_and_steps_limit_the_rays(scene):
    stage.shape("TORUS", rotation=(1, 0, 0))
    covered = stage.render()[..., 3].sum()
    scene.raymarch.max_steps = 1
    assert stage.render()[..., 3].sum() != covered
    scene.raymarch.max_steps, scene.raymarch.max_distance = 256, 5
    assert not stage.render().any()


def test_diagnostic_views(scene):
    stage.shape(scale=2)
    scene.raymarch.shading = "NORMALS"
    assert stage.render()[36, 48] == pytest.approx((0.5, 0, 0.5, 1), abs=0.01)
    scene.raymarch.shading = "DISTANCE"
    row = stage.render()[36, 48:78, 0]
    assert (np.diff(row) <= 0).all()
    assert row[0] > row[-1] > 0
    scene.raymarch.shading = "STEPS"
    assert stage.render()[36, 48] == pytest.approx((0, 0, 1, 1))  # the exact hit takes one


@pytest.mark.parametrize(
    ("unit", "offset", "clip"),
    [(0.001, 0, (1e-4, 10)), (1000, 0, (1, 1e5)), (1, 10_000, (0.1, 100)), (1, 0, (0.001, 1e5))],
)
def test_scale_and_place_do_not_change_the_picture(scene, unit, offset, clip):
    rig = stage.empty("Rig")
    stage.aim(scene.camera, (4, -6, 3))
    stage.plane().parent = stage.cube((-1, 1, 0)).parent = rig
    stage.shape("BOX", (1, 0, 0.5), scale=0.5, parent=rig, color=RED, rounding=0.125)
    stage.shape(location=(1, -0.5, 1), scale=0.5, parent=rig, color=BLUE, blend=0.25, order=1)
    sonar = stage.emitter((0, 0, 0.5), parent=rig, exponent=3).raymarch.sonar
    near_origin = stage.render()
    rig.scale, rig.location = (unit,) * 3, (offset,) * 3
    scene.camera.location = scene.camera.location * unit + rig.location
    scene.camera.data.clip_start, scene.camera.data.clip_end = clip
    stage.assign(sonar, **{name: getattr(sonar, name) * unit for name in ("interval", "speed", "range")})
    assert stage.differing(stage.render(), near_origin, 0.02) < 0.005


def test_tiles_join_without_seams(scene, monkeypatch):
    stage.aim(scene.camera, (4, -6, 3))
    (stage.plane(), stage.cube((-1, 1, 0)), stage.shape(location=(1, 0, 0.5)), stage.emitter(pattern="OUTLINES"))
    scene.raymarch.render_samples = 2
    whole = stage.render()
    monkeypatch.setattr(plate, "_TILE_PIXELS", 40)
    assert stage.differing(stage.render(), whole) < 0.003


@pytest.mark.parametrize("settings", [{"twist": 12}, {"noise": 0.25, "noise_size": 0.12}, {"bend": 3, "twist": 6}])
def test_grazing_rays_leave_no_holes_in_deformed_shapes(scene, settings):
    stage.aim(scene.camera, (0.5, -7, 0.9))
    stage.shape("BOX", scale=(2.5, 2.5, 0.4), **settings)
    covered = stage.render()[..., 3] > 0
    scene.raymarch.max_steps = 8000
    patient = stage.render()[..., 3] > 0
    assert patient.sum() > 800
    assert (patient & ~covered).sum() <= 0.002 * patient.sum()
