"""The cones that reflections and refractions share must skip nothing that shows."""

import counts
import numpy as np
import oracle
import pytest
import stage

from raymarch_sonar.raymarch_addon.render.shapes import tracing

pytestmark = pytest.mark.arithmetic


def test_a_curved_mirror_shows_every_speck_and_foil(scene):
    rng, middle, radius = np.random.default_rng(0), np.array((0, 6, 0)), 6
    scene.render.resolution_percentage, scene.raymarch.bounces = 300, 1
    stage.shape(location=middle, scale=radius, color=(0, 0, 1), reflectivity=1)
    origins, directions = oracle.camera_rays(scene)
    to_mirror = oracle.hit_sphere(origins, directions, middle, radius)
    points = oracle.points_at(origins, directions, to_mirror)
    normals = (points - middle) / radius
    mirrored = directions - 2 * oracle.dot(directions, normals)[..., None] * normals
    is_hidden, is_reflected = np.zeros((2, *to_mirror.shape), bool)
    for index in range(120):
        centre = rng.uniform((-3, -2.5, -2), (3, -0.05, 2))
        size = rng.uniform(0.02, 0.08) if index % 2 else rng.permutation([0.2, 0.03, 0.03])
        meet = oracle.hit_sphere if index % 2 else oracle.hit_box
        stage.shape(("BOX", "SPHERE")[index % 2], centre, scale=size, color=(1, 0, 0))
        is_hidden |= meet(origins, directions, centre, size) < to_mirror
        is_reflected |= np.isfinite(meet(points, mirrored, centre, size))
    expected, is_red = is_reflected & ~is_hidden & np.isfinite(to_mirror), stage.render()[..., 0] > 0.5
    assert expected.sum() > 1500
    assert (expected & ~is_red).sum() < 0.005 * expected.sum()


def test_cones_halve_the_steps_through_glass_and_leave_its_hits(scene, monkeypatch):
    scene.render.resolution_percentage = 400
    stage.assign(scene.raymarch, shading="STUDIO", bounces=1, shadows=False, ambient_occlusion=False)
    stage.shape("TORUS", scale=1.4, thickness=0.6, rotation=(1, 0.3, 0), transmission=1)
    stage.shape(location=(1.5, -0.5, 0), scale=0.8, blend=0.3, transmission=1)

    def refractions():
        counter = counts.Counter(scene)
        counter.draw()
        device, hits = counter.renderer.device, counter.layer.solids.hits
        return device.read(hits.texture)[..., 0], counts.work_of(device, hits)[1].sum()

    lengths, steps = refractions()
    draw_beams = tracing.draw_beams
    monkeypatch.setattr(
        tracing, "draw_beams", lambda *given, is_wanted: draw_beams(*given, is_wanted=not given[3].bounces)
    )
    plain_lengths, plain_steps = refractions()
    assert (np.abs(lengths - plain_lengths) > 0.01).sum() < 0.002 * (lengths < 10).sum()
    assert steps < 0.6 * plain_steps
