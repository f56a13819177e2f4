"""Melt slumps any operand into a puddle of about its volume, smoothly and within the field's bounds."""

import bpy
import numpy as np
import oracle
import pytest
import stage
from test_shapes import assert_lipschitz
from test_tracing import passes

from raymarch_sonar.raymarch_addon.output.layer.passes import DATA
from raymarch_sonar.raymarch_addon.render.meshing.sampler import Sampler

pytestmark = pytest.mark.arithmetic

POINTS = np.random.default_rng(0).uniform((-4, -4, -0.5), (4, 4, 2.5), (60_000, 3))


def table():
    group = stage.group()
    stage.shape("BOX", (0, 0, 1.6), scale=(1.3, 0.7, 0.2), parent=group, color=(0, 0, 1))
    for x in (-1, 1):
        stage.shape("CYLINDER", (x, 0, 0.7), scale=(0.25, 0.25, 0.7), parent=group, color=(x > 0, x < 0, 0))
    return group


def toadstool():
    group = stage.group()
    stage.shape("CYLINDER", (0, 0, 0.7), scale=(0.4, 0.4, 0.7), parent=group)
    stage.shape("SPHERE", (0, 0, 1.7), scale=(1, 1, 0.5), parent=group)
    return group


def lettering():
    bpy.ops.object.text_add()
    source = bpy.context.object
    stage.assign(source.data, body="BOA", align_x="CENTER", size=2)
    return stage.shape("EXTRUSION", (0, 0, 0.02), rotation=(np.pi / 2, 0, 0), source=source, thickness=0.3)


def monkey():
    bpy.ops.mesh.primitive_monkey_add()
    return stage.shape("MESH", (0, 0, 0.984), source=bpy.context.object, detail=32)


# Each stands on z = 0.
OPERANDS = {
    "sphere": lambda: stage.shape("SPHERE", (0, 0, 1)),
    "box": lambda: stage.shape("BOX", (0, 0, 0.5), scale=(1, 0.6, 0.5), rotation=(0, 0, 0.5)),
    "leaning cylinder": lambda: stage.shape("CYLINDER", (0, 0, 1.06), scale=(0.5, 0.5, 1), rotation=(np.pi / 4, 0, 0)),
    "upright ring": lambda: stage.shape("TORUS", (0, 0, 1.25), rotation=(np.pi / 2, 0, 0.4)),
    "table": table,
    "toadstool": toadstool,
    "lettering": lettering,
    "monkey": monkey,
}


def inside(item, melt):
    item.raymarch.sdf.melt = melt
    return POINTS[stage.distances(POINTS) < 0]


@pytest.mark.parametrize("name", OPERANDS)
def test_it_ends_as_a_wide_puddle_on_its_floor_and_roughly_keeps_its_volume(scene, name):
    item = OPERANDS[name]()
    whole = inside(item, 0)
    for melt in (0.2, 0.4, 0.6, 0.8, 1):
        points = inside(item, melt)
        assert 0.65 < len(points) / len(whole) < 1.55
        assert -0.02 < points[:, 2].min() < 0.05
        program = stage.read().solid
        assert (np.abs(points - program.origin) < program.half_size).all()
    assert points[:, 2].max() < 0.2 * whole[:, 2].max()
    assert (np.ptp(points, axis=0)[:2] > 1.3 * np.ptp(whole, axis=0)[:2]).all()


def test_nothing_pops_at_either_end(scene):
    item = table()
    for end, near in ((0, 1e-4), (1, 1 - 1e-4)):
        assert len(inside(item, near)) == pytest.approx(len(inside(item, end)), rel=0.01)


def test_it_is_no_steeper_than_a_distance_and_pruning_changes_nothing(scene):
    rng = np.random.default_rng(1)
    item = table()
    stage.shape("SPHERE", (2, 0, 0.3), scale=0.4, blend=0.2, order=1)
    for melt in rng.uniform(0, 1, 3):
        item.raymarch.sdf.melt = melt
        exact = stage.distances(POINTS, prune=False)
        near = np.abs(exact) < 0.005
        assert stage.distances(POINTS[near]) == pytest.approx(exact[near], abs=1e-5)
        assert_lipschitz(rng, POINTS[np.abs(exact) < 0.1], prune=False)


def test_the_puddle_stops_spreading_gently(scene):
    item, offsets = OPERANDS["sphere"](), []
    for item.raymarch.sdf.melt in np.linspace(0.06, 0.3, 25):
        offsets.append(stage.read().solid.nodes["melt_offset"].max())
    speeds = np.diff(offsets)
    assert np.abs(np.diff(speeds)).max() < 0.15 * speeds.max()


@pytest.mark.parametrize("melt", [0.15, 0.5, 1])
def test_its_normals_are_those_of_its_distance_and_its_box_bounds_that(scene, melt):
    table().raymarch.sdf.melt = melt
    program, step = stage.read().solid, 1e-3
    sampler, points = Sampler(stage.Device(stage.main_shaders()), program, prune=False), POINTS - program.origin
    exact = sampler.distances(points)
    beyond = oracle.norm(np.maximum(np.abs(points) - program.half_size, 0))
    assert (exact * program.bounds.slack[0] >= beyond)[beyond > 0].all()
    points = points[np.abs(exact) < 0.1]
    slopes = [sampler.distances(points + step * axis) - sampler.distances(points - step * axis) for axis in np.eye(3)]
    errors = oracle.norm(sampler.gradients(points, step)[:, :3] - np.transpose(slopes) / (2 * step))
    assert (errors < 0.01).mean() > 0.97  # the rest lie on creases


@pytest.mark.parametrize(("melt", "camera"), [(0.2, (1, -6, 0.5)), (0.5, (4, -3, 4)), (0.8, (0, -5, -3))])
def test_rays_skip_none_of_its_surface(scene, melt, camera):
    table().raymarch.sdf.melt = melt
    stage.aim(scene.camera, camera, (0, 0, 0.6))
    origins, directions = oracle.camera_rays(scene)
    forward = np.array(scene.camera.matrix_world)[:3, 2]
    t, pixel = passes(scene)[DATA][..., 3] / -(directions @ forward), 6 * (36 / 50) / 96
    hit = t < 1e9
    before = origins + np.linspace(2.5, np.minimum(t, 9) - pixel / 4, 60)[..., None] * directions
    assert hit.sum() > 500
    assert stage.distances(before.reshape(-1, 3), prune=False).min() > -pixel / 20
    assert np.abs(stage.distances(oracle.points_at(origins, directions, t)[hit])).max() < pixel / 4


def test_drips_hang_under_an_overhang_and_colours_run_into_the_puddle(scene):
    table().raymarch.sdf.melt = 0.25
    points = POINTS * (0.075, 0.2, 0.4) + (0, 0, 0.35)  # above the puddle
    between_legs = points[stage.distances(points) < 0]
    assert (between_legs[:, 2] < 0.95).any()
    assert not (between_legs[:, 2] < 0.4).any()
    colors = stage.sampled("materials", [(-1.4, 0, 0.03), (1.4, 0, 0.03)])["color"]
    assert colors == pytest.approx(np.array([(0, 1, 0), (1, 0, 0)]), abs=0.05)


def test_ground_does_not_melt_and_says_so(scene):
    stage.shape("PLANE", melt=0.5, name="Ground")
    assert stage.distances([(0, 0, 1)]) == pytest.approx(1)
    (problem,) = stage.problems()
    assert "Ground" in problem
    assert "cannot melt" in problem
