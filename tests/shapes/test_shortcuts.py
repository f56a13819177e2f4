"""Whatever the renderer skips to save time must not show."""

import bpy
import numpy as np
import oracle
import pytest
import scenes
import stage
from test_program import wild_scene
from test_tracing import passes

from raymarch_sonar.raymarch_addon.output.layer.passes import DATA
from raymarch_sonar.raymarch_addon.render.gpu.device import Device
from raymarch_sonar.raymarch_addon.render.meshing.sampler import Sampler
from raymarch_sonar.raymarch_addon.render.renderer import Renderer, ViewportQuality
from raymarch_sonar.raymarch_addon.scene.world.cameras import camera_view

pytestmark = pytest.mark.arithmetic


@pytest.mark.parametrize("lens", [{}, {"type": "ORTHO"}, {"lens": 12, "shift_x": 0.2}])
def test_beams_skip_no_speck_and_no_foil(scene, lens):
    rng = np.random.default_rng(0)
    scene.render.resolution_percentage = 250
    stage.assign(scene.camera.data, **lens)
    origins, directions = oracle.camera_rays(scene)
    nearest = np.full(origins.shape[:2], np.inf)
    for index in range(160):
        centre = rng.uniform(-1, 1, 3) * (2.5, 6, 2)
        if index % 2:
            size = rng.uniform(0.01, 0.15)
            t = oracle.hit_sphere(origins, directions, centre, size)
        else:
            size = rng.permutation([0.3, 0.2, 0.012])
            t = oracle.hit_box(origins, directions, centre, size)
        stage.shape(("BOX", "SPHERE")[index % 2], centre, scale=size)
        nearest = np.minimum(nearest, t)
    expected = np.where(np.isfinite(nearest), nearest * directions[..., 1] + origins[..., 1] + 8, 1e10)
    errors, hits = passes(scene)[DATA][..., 3] - expected, (expected < 1e9).sum()
    assert hits > 2000
    assert (errors > 0.05).sum() < 0.002 * hits
    assert (errors < -0.05).sum() < 0.06 * hits  # rays that pass an edge within the tolerance


@pytest.mark.parametrize(("kind", "joint"), [("SPHERE", "SMOOTH"), ("BOX", "SMOOTH"), ("SPHERE", "CHAMFER")])
def test_a_slow_approach_is_pruned_without_a_trace(scene, kind, joint):
    """Each link lies within the blend of the last, so that in theory the first still shows at the end."""
    rng, blend = np.random.default_rng(1), 0.05
    links = scenes.chain(300, 0.015)[:, :3]
    points = links[rng.integers(len(links), size=5000)] + rng.normal(0, 0.03, (5000, 3))
    expected = np.full(len(points), 1e9)
    for order, link in enumerate(links):
        stage.shape(kind, link, scale=0.03, blend=blend, blend_type=joint, order=order)
        own = oracle.norm(points - link) - 0.03 if kind == "SPHERE" else oracle.box_distance(points - link, 0.03)
        chamfered = np.minimum(np.minimum(expected, own), (expected + own - blend) / 2)
        expected = oracle.smin(expected, own, blend) if joint == "SMOOTH" else chamfered
    assert stage.distances(points) == pytest.approx(expected, abs=1e-3 * blend)


@pytest.mark.parametrize("seed", range(3))
def test_the_gradient_is_that_of_the_distance(scene, seed):
    rng = np.random.default_rng(seed)
    wild_scene(rng, 30)
    sampler = Sampler(Device(stage.main_shaders()), stage.read().solid)
    points, step = rng.uniform(-1.3, 1.3, (3000, 3)), 2e-3
    slopes = [sampler.distances(points + step * axis) - sampler.distances(points - step * axis) for axis in np.eye(3)]
    errors = oracle.norm(sampler.gradients(points, 1e-3)[:, :3] - np.transpose(slopes) / (2 * step))
    assert (errors < 0.02).mean() > 0.97  # the rest lie on creases


@pytest.mark.parametrize("seed", range(8))
def test_a_render_of_only_the_covered_pixels_lacks_none(scene, seed):
    rng = np.random.default_rng(seed)
    wild_scene(rng, 1 + seed)
    scene.objects["Shape"].raymarch.sdf.mute = True  # the plane, which covers everything
    stage.shape("BOX", rng.uniform(-1, 1, 3), scale=0.3, order=-1, look=("SOLID", "VOLUME")[seed % 2])
    stage.assign(scene.camera.data, type=("PERSP", "ORTHO")[seed % 3 == 0], lens=20, ortho_scale=14, shift_y=0.1)
    stage.aim(scene.camera, (2, -7, 3), rng.uniform(-2, 2, 3))
    picture = stage.render()
    program = stage.read().solid
    if program:
        points = program.origin + rng.uniform(-1.3, 1.3, (40_000, 3)) * program.half_size
        inside = points[stage.distances(points, prune=False) < 0] - program.origin
        assert (np.abs(inside) <= program.half_size).all()
        assert (oracle.norm(inside) <= program.radius).all()
    scene.raymarch.use_passes = True  # these fill the whole frame
    assert picture.any()
    assert stage.differing(picture, stage.render(), 0.1) < 0.001


@pytest.mark.parametrize("seed", range(4))
def test_looking_ahead_leaps_through_no_surface(scene, seed):
    """Against the field's own sign at many points along each ray."""
    rng = np.random.default_rng(seed)
    stage.aim(scene.camera, (0, -5, 0))
    group = stage.group(twist=1.5 * (seed % 2), noise=0.05, blend=0.1, order=5)
    for order in range(14):
        deformation = ({}, {"twist": 4}, {"bend": 2}, {"noise": 0.15, "noise_size": 0.4})[order % 4]
        placement = {
            "scale": rng.uniform(0.15, 0.6, 3),
            "rotation": rng.uniform(0, 6, 3),
            "parent": group if order > 9 else None,
        }
        joint = {"operation": "SUBTRACT" if order in (6, 13) else "UNION", "blend": rng.uniform(0, 0.2), "order": order}
        stage.shape(rng.choice(["BOX", "CYLINDER", "CONE"]), rng.uniform(-1, 1, 3), **deformation, **placement, **joint)
    origins, directions = (part[::2, ::2] for part in oracle.camera_rays(scene))
    t = passes(scene)[DATA][::2, ::2, 3] / directions[..., 1]
    hit, pixel = t < 1e9, 5 * (36 / 50) / 96
    before = np.linspace(2.5, np.minimum(t, 7.5) - pixel / 4, 150)
    points = origins + before[..., None] * directions
    assert hit.sum() > 300
    assert stage.distances(points.reshape(-1, 3)).min() > -pixel / 20
    assert np.abs(stage.distances(oracle.points_at(origins, directions, t)[hit])).max() < pixel / 4


def test_coarse_shapes_have_soft_edges_in_the_right_place(scene):
    stage.shape(scale=2, color=(1, 0.5, 0))
    scene.render.resolution_percentage = 200
    renderer, view = (
        Renderer(stage.main_shaders()),
        camera_view(bpy.context.evaluated_depsgraph_get(), scene, scene.camera),
    )
    meshes = stage.SceneReader().read_meshes(bpy.context.evaluated_depsgraph_get())
    fine, coarse = (
        renderer.device.read(
            renderer.draw(stage.read(), view, lambda: meshes, preview=ViewportQuality(resolution)).color
        )
        for resolution in (1, 0.25)
    )
    assert coarse == pytest.approx(coarse[..., 3:] * (1, 0.5, 0, 1), abs=2e-3)
    assert max(np.abs(np.diff(coarse[..., 3], axis=axis)).max() for axis in (0, 1)) < 0.3
    assert coarse[..., 3].sum() == pytest.approx(fine[..., 3].sum(), rel=0.02)


def test_a_twisted_shape_keeps_its_blend_as_it_turns(scene):
    rig = stage.empty("Rig")
    stage.shape("BOX", parent=rig, twist=2)
    stage.shape(location=(1.7, 0, 0), parent=rig, blend=0.5, order=1)
    points = np.random.default_rng(0).uniform(-1.5, 2.5, (2000, 3))
    upright = stage.distances(points, prune=False)
    rig.rotation_euler = (0.7, 0.4, 0.9)
    turned = points @ np.array(rig.rotation_euler.to_matrix()).T
    assert stage.distances(turned, prune=False) == pytest.approx(upright, abs=1e-4)
