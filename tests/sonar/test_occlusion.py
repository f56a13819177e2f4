"""What blocks a wave only in part, or not at all."""

import bpy
import counts
import numpy as np
import oracle
import pytest
import stage
from grass_walk import grass_walk

from raymarch_sonar.raymarch_addon.core.world.meshes import Geometry, Meshes, Triangles
from raymarch_sonar.raymarch_addon.core.world.thinness import split_thin
from raymarch_sonar.raymarch_addon.render.renderer import Renderer
from raymarch_sonar.raymarch_addon.render.world import mesh_depth
from raymarch_sonar.raymarch_addon.scene.world.cameras import camera_view

EVEN = {"amplitude": 99, "exponent": 0.1, "falloff": 0, "line_of_sight": True}


@pytest.fixture
def floor(scene):
    stage.aim(scene.camera, (4, 0, 9), (4, 0.001, 0))
    stage.plane()
    rays = oracle.camera_rays(scene)
    return oracle.points_at(*rays, oracle.hit_floor(*rays))


def test_a_fence_of_blades_blocks_half_and_a_wall_in_the_same_mesh_blocks_all(scene, floor):
    quads = [[(0.5, y, 0), (0.5, y + 0.02, 0), (0.5, y + 0.02, 1), (0.5, y, 1)] for y in np.arange(0.001, 3, 0.01)]
    quads = np.array(quads) + np.arange(len(quads))[:, None, None] * (1e-4, 0, 0)
    wall = [(0.5, -3, 0), (0.5, 0, 0), (0.5, 0, 1), (0.5, -3, 1)]
    mesh = bpy.data.meshes.new("Garden")
    mesh.from_pydata([*quads.reshape(-1, 3), *wall], [], np.arange(4 * len(quads) + 4).reshape(-1, 4).tolist())
    stage.link(bpy.data.objects.new("Garden", mesh))
    sonar = stage.emitter((0, 0, 0.2), **EVEN).raymarch.sonar
    cover = stage.render()[..., 3]
    assert cover[floor[..., 1] > 1] == pytest.approx(0.5, abs=0.01)
    assert not cover[floor[..., 1] < -0.2].any()
    sonar.thin_size = 0
    assert not stage.render()[floor[..., 1] > 1, 3].any()


@pytest.mark.parametrize("seed", range(3))
def test_a_finely_split_sheet_is_not_thin(seed):
    """Each of its triangles is, and they share no vertex."""
    grid = np.stack(np.meshgrid(np.arange(30), np.arange(30), 0), axis=-1).reshape(-1, 1, 1, 3)
    corners = (grid + np.array([[(0, 0, 0), (1, 0, 0), (1, 1, 0)], [(0, 0, 0), (1, 1, 0), (0, 1, 0)]])).reshape(
        -1, 3, 3
    )
    positions = np.random.default_rng(seed).permutation(corners).reshape(-1, 3).astype("f4") / 30
    sheet, every = Geometry(positions, Triangles.separate(len(positions))), np.ones(2, bool)
    matrices = np.array([np.eye(4), np.diag([0.1, 0.1, 0.1, 1])])
    meshes = Meshes((sheet,), (None,), np.ones((1, 3)), np.zeros(2, int), matrices, np.zeros(2, int), every, every)
    assert split_thin(meshes, every, 0.08)[1].tolist() == [False, True]


def test_soft_shadows_widen_by_their_angle_and_do_not_leak(scene, floor):
    stage.cube((1.5, -2, 0), (0.05, 2, 2))
    stage.emitter((0, 0, 0.05), shadow_softness=0.15, **EVEN)
    cover, angle = stage.render()[..., 3], floor[..., 1] / floor[..., 0]
    behind = floor[..., 0] > 2.2
    assert not cover[behind & (angle < -0.17)].any()
    assert cover[behind & (angle > 0.17)].min() > 0.99
    assert cover[behind & (abs(angle) < 0.01)].mean() == pytest.approx(0.5, abs=0.05)
    assert 0.1 < cover[behind & (abs(angle + 0.07) < 0.01)].mean() < 0.35


@pytest.mark.parametrize("body", ["child", "deformed", "shape"])
def test_the_character_that_carries_an_emitter_casts_no_shadow(scene, floor, body):
    rig = stage.link(bpy.data.objects.new("Rig", bpy.data.armatures.new("Rig")))
    if body == "shape":
        stage.shape("BOX", (1, 0.5, 0), scale=(0.05, 0.5, 1), parent=rig)
    elif body == "child":
        stage.cube((1, 0.5, 0), (0.05, 0.5, 1)).parent = rig
    else:
        stage.cube((1, 0.5, 0), (0.05, 0.5, 1)).modifiers.new("Armature", "ARMATURE").object = rig
    stage.cube((1, -0.5, 0), (0.05, 0.5, 1))
    sonar = stage.emitter((0, 0, 0.2), parent=rig, **EVEN).raymarch.sonar
    ours, others = ((floor[..., 0] > 3) & (abs(floor[..., 1] - side) < 0.5) for side in (1, -1))
    cover = stage.render()[..., 3]
    assert cover[ours].all()
    assert not cover[others].any()
    sonar.ignore_carrier = False
    assert not stage.render()[ours, 3].any()


def test_a_moving_carrier_draws_no_map_again(scene, floor):
    rig = stage.link(bpy.data.objects.new("Rig", bpy.data.armatures.new("Rig")))
    stage.key(rig, "location", {1: (0, 0, 0), 9: (1, 0, 0)})
    stage.cube(scale=0.2).parent = rig
    stage.key(stage.emitter(parent=rig, mode="PULSES", **EVEN), "raymarch.sonar.pulse", {1: 1})
    wall, counter = stage.cube((4, 0, 0)), counts.Counter(scene)

    def maps_drawn(frame):
        scene.frame_set(frame)
        return counter.draw()["map_face"]

    assert [maps_drawn(frame) for frame in (2, 3, 4)] == [6, 0, 0]
    wall.location.y = 1
    assert maps_drawn(4) == 6


def test_a_pulse_that_ends_redraws_no_other_pulses_maps(scene):
    stage.cube((0, 3, 0))
    look = {"mode": "PULSES", "use_schedule": True, "schedule_start": 1, "schedule_every": 6, "speed": 8, "range": 5}
    stage.key(stage.emitter(line_of_sight=True, **look), "location", {1: (0, 0, 0), 60: (3, 0, 0)})
    counter, faces = counts.Counter(scene), []
    for frame in range(30, 43):
        scene.frame_set(frame)
        faces.append(counter.draw()["map_face"])
    assert faces[0] >= 18
    assert sum(faces[1:]) <= 24  # two new pulses, and two that move into the places of those that ended


def test_a_render_draws_only_the_blockers_that_a_pulse_has_reached_and_gets_the_same_picture(scene, monkeypatch):
    grass_walk(blades=9000, line_of_sight=True, shadow_softness=0.2, speed=2)[0].frame_set(30)
    scene = bpy.context.scene
    scene.render.resolution_percentage = 10
    bpy.data.objects["Grass"].scale.y = -1.2
    depsgraph, reader = bpy.context.evaluated_depsgraph_get(), stage.SceneReader()
    frame, view = stage.read(reader), camera_view(depsgraph, scene, scene.camera)

    def drawn(**options):
        renderer = Renderer(stage.main_shaders(), **options)
        layer = renderer.draw(frame, view, lambda: reader.read_meshes(depsgraph))
        return renderer.device.read(layer.color), renderer.device.counts["triangles"]

    (reached, fewest), (clustered, fewer) = drawn(is_for_one_frame=True), drawn()
    monkeypatch.setattr(mesh_depth, "_MANY_MAPS", np.inf)
    whole, every = drawn()
    assert whole[..., 3].max() > 0.5
    assert np.array_equal(clustered, whole)
    assert stage.differing(reached, whole) < 0.001
    assert fewer < 0.5 * every
    assert fewest < 0.8 * fewer
