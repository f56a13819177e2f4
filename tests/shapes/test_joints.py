"""Reliefs, stairs, colour blends, rims, tapers, bisecting mirrors and automatic blends."""

import bpy
import numpy as np
import oracle
import pytest
import stage
from test_program import POINTS, ball
from test_shapes import assert_lipschitz, assert_solid, points_round, turned

RELIEFS = ["EMBOSS", "ENGRAVE", "GROOVE", "PIPE"]


def values():
    return stage.distances(POINTS, prune=False)


def assert_gradients_match(points):
    """Against differences of the distance. Some points lie on creases."""
    program = stage.read().solid
    sampler, points = stage.Sampler(stage.Device(stage.main_shaders()), program, prune=False), points - program.origin
    slopes = [(sampler.distances(points + step) - sampler.distances(points - step)) / 2e-3 for step in np.eye(3) * 1e-3]
    assert (oracle.norm(sampler.gradients(points, 1e-3)[:, :3] - np.transpose(slopes)) < 0.02).mean() > 0.95


@pytest.mark.parametrize("operation", RELIEFS)
def test_reliefs(scene, operation):
    rng = np.random.default_rng(0)
    stage.shape(scale=1.5)
    sdf = stage.shape("BOX", (1.2, 0, 0), scale=0.8, order=1, operation=operation, relief=0.3).raymarch.sdf

    def parts(points):
        return oracle.norm(points) - 1.5, oracle.box_distance(points - (1.2, 0, 0), 0.8)

    def inside(points):
        a, b = parts(points)
        return {
            "EMBOSS": a < np.where(b < 0, 0.3, 0),
            "ENGRAVE": a < np.where(b < 0, -0.3, 0),
            "GROOVE": (a < 0) & (np.hypot(a, b) > 0.3),
            "PIPE": (a < 0) | (np.hypot(a, b) < 0.3),
        }[operation]

    points = rng.uniform((0.6, -1.3, -1.3), (2, 1.3, 1.3), (4000, 3))
    assert_solid(rng, inside, points)
    sdf.blend = 0.2
    assert_gradients_match(points[np.abs(stage.distances(points)) < 0.05])
    sdf.influence = 0
    plain = values() < 0
    sdf.influence = 1e-4
    assert np.array_equal(values() < 0, plain)


def test_stairs(scene):
    stage.shape("PLANE")
    stage.shape("PLANE", rotation=(0, np.pi / 2, 0), order=1, blend=1, blend_type="STAIRS", steps=3)
    x, _, z = POINTS.T / 2
    stairs = (x < 0) | (z < 0) | (np.ceil(4 * x) + np.ceil(4 * z) <= 4)
    assert np.array_equal(stage.distances(POINTS / 2, prune=False) < 0, stairs)
    assert_gradients_match(POINTS / 4)


@pytest.mark.parametrize(("blend", "color_blend"), [(0.8, 0), (0, 0.8)])
def test_color_blends_over_its_own_width(scene, blend, color_blend):
    stage.shape(color=(0, 0, 0))
    stage.shape(
        location=(1.2, 0, 0), order=1, color=(1, 1, 1), blend=blend, use_color_blend=True, color_blend=color_blend
    )
    a, b = ball(0), ball((1.2, 0, 0))
    assert values() == pytest.approx(oracle.smin(a, b, blend), abs=1e-5)
    near = np.minimum(a, b) < 0
    share = oracle.combined("UNION", a, b, color_blend)[1]
    assert stage.sampled("materials", POINTS[near])["color"][:, 0] == pytest.approx(share[near], abs=1e-4)


def test_what_is_kept_apart_neither_melts_nor_is_cut(scene):
    eyes = stage.group(keep_apart=True, blend=0.5, mirror=(True, False, False))
    stage.shape(location=(0.4, 1, 0), scale=0.3, parent=eyes)
    stage.shape(order=1, blend=0.6)
    stage.shape(location=(0.4, 1, 0), scale=0.5, order=2, operation="SUBTRACT")
    head = np.maximum(ball(0), -ball((0.4, 1, 0), 0.5))
    both = oracle.smin(ball((0.4, 1, 0), 0.3), ball((-0.4, 1, 0), 0.3), 0.5)
    assert values() == pytest.approx(np.minimum(head, both), abs=1e-5)


@pytest.mark.parametrize("kind", ["BOX", "CYLINDER"])
def test_each_rim_has_its_own_rounding(scene, kind):
    rims = {"use_rim_rounding": True, "top_rounding": 0.4, "bottom_rounding": 0.1}
    stage.shape(kind, scale=(1, 1, 2), rounding=0.7, **rims)
    plan = oracle.box_distance(POINTS[:, :2], 0.3) - 0.7 if kind == "BOX" else oracle.norm(POINTS[:, :2]) - 1
    rim = np.where(POINTS[:, 2] > 0, 0.4, 0.1)
    section = np.column_stack([plan + 5, POINTS[:, 2]])
    expected = oracle.box_distance(section, np.column_stack([5 - rim, 2 - rim])) - rim
    assert values() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("axis", "direction", "taper"), [(2, 0, 0.9), (0, 0, -0.5), (1, 1, 0.3)])
def test_taper_twist_and_bend_along_any_axis(scene, axis, direction, taper):
    rng = np.random.default_rng(1)
    warps = {"twist": 1.0 * (axis != 2), "bend": 1.5 * (axis != 2), "bend_direction": direction, "taper_factor": taper}
    item = stage.shape("BOX", (1, 2, 0), rotation=(0.3, 0.5, 0.1), scale=1.5, deform_axis="XYZ"[axis], **warps)

    def inside(points):
        x, y, z = np.roll(oracle.to_local(item, points).T, -1 - axis, axis=0)
        x, y = turned(x, y, -direction)
        x, z = turned(x, z, warps["bend"] / 4 * z)
        x, y = turned(x, y, direction - warps["twist"] / 2 * z)
        width = 1 - abs(taper) * (1 + np.sign(taper) * z) / 2
        return (np.abs(z) < 1) & (np.abs(x) < width) & (np.abs(y) < width)

    assert_solid(rng, inside, points_round(rng, item, reach=1.6))


@pytest.mark.parametrize("flip", [False, True])
def test_bisect_keeps_a_cut_and_swells_nothing(scene, flip):
    side = -1 if flip else 1
    mirror = {"mirror": (True, False, False), "mirror_bisect": True, "mirror_flip": (flip, False, False)}
    holder = stage.group((0.3, 0, 0), rotation=(0.4, 0, 1), blend=0.8, **mirror)
    stage.shape(parent=holder, blend=0.8)
    stage.shape(location=(side * 0.8, 0.3, 0), scale=0.5, parent=holder, order=1, operation="SUBTRACT")
    stage.shape(location=(side * 2, 0, 0), scale=0.3, parent=holder, order=2)
    bpy.context.view_layer.update()
    folded = oracle.to_local(holder, POINTS)
    folded[:, 0] = np.abs(folded[:, 0])
    bitten = np.maximum(oracle.norm(folded) - 1, 0.5 - oracle.norm(folded - (0.8, 0.3, 0)))
    expected = np.minimum(bitten, oracle.norm(folded - (2, 0, 0)) - 0.3)
    assert values() == pytest.approx(expected, abs=1e-5)
    program = stage.read().solid
    assert (np.abs(POINTS[expected < 0] - program.origin) < program.half_size).all()
    assert_gradients_match(POINTS)


@pytest.mark.arithmetic
@pytest.mark.parametrize("seed", range(2))
def test_pruning_and_bounds_are_exact_with_every_joint_and_edit(scene, seed):
    rng, groups = np.random.default_rng(seed), [None]
    stage.shape("PLANE", (0, 0, -1), order=-1, mute=seed % 2 == 0)
    for order in range(60):
        parent = groups[rng.integers(len(groups))]
        options = {"operation": rng.choice(["UNION"] * 6 + ["SUBTRACT", *RELIEFS]), "order": order, "parent": parent}
        options |= {"blend": rng.uniform(0, 0.3), "blend_type": rng.choice(["SMOOTH"] * 3 + ["STAIRS", "CHAMFER"])}
        options |= {"relief": rng.uniform(0, 0.2), "color_blend": rng.uniform(0, 0.5), "rotation": rng.uniform(0, 6, 3)}
        options |= {name: bool(rng.random() < 0.15) for name in ("use_color_blend", "keep_apart", "use_rim_rounding")}
        if not parent:
            options |= {
                "mirror": (rng.random(3) < 0.1).tolist(),
                "mirror_bisect": True,
                "mirror_flip": (rng.random(3) < 0.5).tolist(),
            }
        if order % 12 == 3 and not parent:
            groups.append(stage.group(rng.uniform(-0.5, 0.5, 3), **options))
            continue
        options |= {"taper_factor": rng.uniform(-0.7, 0.7) * (rng.random() < 0.15), "top_rounding": 0.1}
        kind = rng.choice(["SPHERE", "SPHERE", "BOX", "CYLINDER"])
        stage.shape(kind, rng.uniform(-1.3, 1.3, 3), scale=rng.uniform(0.15, 0.6), color=rng.random(3), **options)
    program = stage.read().solid
    points = rng.uniform(-3, 3, (60_000, 3))
    in_box = (np.abs(points - program.origin) < program.half_size).all(axis=1)
    exact = stage.distances(points, prune=False)
    assert in_box[(exact < 0) & (points[:, 2] > -0.5)].all()
    assert stage.distances(points[in_box]) == pytest.approx(exact[in_box], abs=1e-5)
    near = points[in_box & (np.abs(exact) < 0.1)]
    pruned, whole = (stage.sampled("materials", near, prune=prune)["color"] for prune in (True, False))
    assert pruned == pytest.approx(whole, abs=1e-3)
    assert_lipschitz(rng, points[:3000] / 3)


def test_auto_blend_keeps_the_look_at_any_size(scene):
    pair = [stage.shape(location=(1.1 * side, 0, 0), order=side, use_auto_blend=True) for side in (-1, 1)]
    large = values()
    assert large == pytest.approx(oracle.smin(ball((-1.1, 0, 0)), ball((1.1, 0, 0)), 0.4), abs=1e-5)
    for item in pair:
        item.location, item.scale = item.location / 25, (0.04,) * 3
    assert stage.distances(POINTS / 25, prune=False) == pytest.approx(large / 25, abs=1e-6)


def test_an_automatic_intersection_spares_a_thin_lattice(scene):
    stage.shape("GYROID", thickness=0.1)
    cutter = stage.shape(order=1, operation="INTERSECT").raymarch.sdf
    whole = (stage.distances(POINTS / 2.5) < 0).sum()
    cutter.use_auto_blend = True
    assert (stage.distances(POINTS / 2.5) < 0).sum() > 0.95 * whole > 100


def test_setting_or_keying_the_blend_ends_auto_blend(scene):
    stage.shape()
    item = stage.shape(location=(1.2, 0, 0), order=1, use_auto_blend=True)
    item.keyframe_insert("raymarch.sdf.blend")
    for reader in (stage.SceneReader(), stage.SceneReader(follows_time=False)):
        assert not stage.read(reader).solid.nodes["blend"].any()
    item.raymarch.sdf.blend = 0.1
    assert not item.raymarch.sdf.use_auto_blend


def test_any_number_of_copies_of_nothing(scene):
    stage.shape()
    stage.group(repeat_count=(2**21,) * 3, radial_count=2**30)
    assert values() == pytest.approx(ball(0), abs=1e-5)
