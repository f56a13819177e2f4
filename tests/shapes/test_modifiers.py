"""What every row of the table of modifiers promises. A new row is covered without a change here."""

import numpy as np
import oracle
import pytest
import stage
from test_shapes import assert_lipschitz
from test_tracing import passes

from raymarch_sonar.raymarch_addon.core.shapes.modifiers import MODIFIERS
from raymarch_sonar.raymarch_addon.output.layer.passes import DATA

pytestmark = pytest.mark.arithmetic

each_modifier = pytest.mark.parametrize("modifier", MODIFIERS, ids=lambda modifier: modifier.name)
POINTS = np.random.default_rng(0).uniform(-1, 1, (20_000, 3))


def modified_box(modifier, **options):
    strongest = {modifier.amount: modifier.settings[0].soft_range[1]}
    return stage.shape("BOX", scale=(0.7, 0.5, 1), rotation=(0.3, 0.2, 0.5), **strongest, **options)


@each_modifier
def test_it_moves_the_surface_and_zero_switches_it_off(scene, modifier):
    box = modified_box(modifier)
    modified = stage.distances(1.5 * POINTS, prune=False)
    setattr(box.raymarch.sdf, modifier.amount, 0)
    plain = stage.distances(1.5 * POINTS, prune=False)
    exact = oracle.box_distance(oracle.to_local(box, 1.5 * POINTS) * box.scale, np.array(box.scale))
    assert plain == pytest.approx(exact, abs=1e-5)
    assert ((modified < 0) != (plain < 0)).mean() > 0.005


@each_modifier
def test_it_keeps_its_bounds_alone_and_with_all_the_others(scene, modifier):
    box = modified_box(modifier)
    for others in ((), [other for other in MODIFIERS if other is not modifier]):
        stage.assign(box.raymarch.sdf, **{other.amount: other.settings[0].soft_range[1] / 4 for other in others})
        program = stage.read().solid
        points = np.concatenate([2 * POINTS, program.origin + 1.5 * program.half_size * POINTS])
        inside = points[stage.distances(points, prune=False) < 0] - program.origin
        assert len(inside) > 20
        assert (np.abs(inside) < program.half_size).all()
        assert_lipschitz(np.random.default_rng(1), points / 2)


@each_modifier
def test_pruning_changes_no_distance(scene, modifier):
    for order, place in enumerate(POINTS[:8]):
        modified_box(modifier, location=3 * place, blend=0.2, order=order)
    points = 4 * POINTS
    exact = stage.distances(points, prune=False)
    near = np.abs(exact) < 0.01
    assert near.sum() > 50
    assert stage.distances(points[near]) == pytest.approx(exact[near], abs=1e-5)


@each_modifier
def test_rays_skip_none_of_its_surface(scene, modifier):
    stage.aim(scene.camera, (0, -5, 0))
    modified_box(modifier)
    origins, directions = (part[::2, ::2] for part in oracle.camera_rays(scene))
    t = passes(scene)[DATA][::2, ::2, 3] / directions[..., 1]
    hit, pixel = t < 1e9, 5 * (36 / 50) / 96
    before = origins + np.linspace(2.5, np.minimum(t, 7.5) - pixel / 4, 150)[..., None] * directions
    assert hit.sum() > 100
    assert stage.distances(before.reshape(-1, 3), prune=False).min() > -pixel / 20
    assert np.abs(stage.distances(oracle.points_at(origins, directions, t)[hit])).max() < pixel / 4
