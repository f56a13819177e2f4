"""Rendered rings against the documented formulas."""

import bpy
import numpy as np
import oracle
import pytest
import stage

from raymarch_sonar.raymarch_addon.core.sonar.rings import LOOK

BLANK = np.zeros((72, 96, 4))


@pytest.fixture
def floor(scene):
    """The point of a mesh floor behind each pixel."""
    stage.aim(scene.camera, (2, -7, 8))
    stage.plane()
    scene.frame_set(25)
    rays = oracle.camera_rays(scene)
    return oracle.points_at(*rays, oracle.hit_floor(*rays))


def test_three_emitters_on_meshes_and_shapes(scene):
    stage.aim(scene.camera, (3, -7, 3))
    stage.plane(10), stage.shape(location=(0, 0, 0.6), color=(0.2, 0.2, 0.2))
    emitters = [
        stage.emitter((1, 0, 1), "C", color=(1, 0, 0), amplitude=3, exponent=4, interval=2, speed=1),
        stage.emitter((-2, 1, 0), "A", color=(0, 1, 0), amplitude=0.8, exponent=22, interval=1.5, range=4, falloff=0),
        stage.emitter((0, -2, 2), "B", color=(0, 0, 2), amplitude=1.5, exponent=1, speed=7, range=6, falloff=0.8),
    ]
    scene.render.fps, scene.render.fps_base = 30, 1.001
    scene.frame_set(47, subframe=0.25)
    rays = oracle.camera_rays(scene)
    sphere, ground = oracle.hit_sphere(*rays, (0, 0, 0.6), 1), oracle.hit_floor(*rays, 5)
    picture = (sphere < ground)[..., None] * (0.2, 0.2, 0.2, 1)
    expected = oracle.with_rings(
        picture, oracle.points_at(*rays, np.minimum(sphere, ground)), emitters, 47.25 * 1.001 / 30
    )
    assert stage.differing(stage.render(), expected, 0.006) < 0.001


@pytest.mark.parametrize("frame", [-37, 1_000_000])
def test_culling_keeps_every_ring_of_many_emitters(scene, floor, frame):
    rng = np.random.default_rng(0)
    emitters = [
        stage.emitter(
            rng.uniform(-4, 4, 3) * (1, 1, 0.1),
            color=rng.random(3),
            range=rng.uniform(0.3, 3),
            exponent=rng.uniform(1, 40),
            interval=rng.uniform(0.3, 9),
        )
        for _ in range(90)
    ]
    scene.frame_set(frame)
    assert stage.differing(stage.render(), oracle.with_rings(BLANK, floor, emitters, frame / 24), 0.012) == 0


def test_pulses_mix_oldest_first_with_their_strengths(scene, floor):
    emitter = stage.emitter((0, 0, 1), mode="PULSES", speed=4, interval=2, exponent=3, glow=2)
    stage.key(emitter, "raymarch.sonar.pulse", {1: 1, 7: 0.4, 19.5: 2, 40: 1})
    sonar, distance, expected = emitter.raymarch.sonar, oracle.norm(floor - (0, 0, 1)), BLANK
    scene.raymarch.strength = 0.8
    for frame, strength in ((1, 1), (7, 0.4), (19.5, 2)):
        cover = oracle.faded(sonar, 0.8 * strength * oracle.pulse(sonar, distance, (25 - frame) / 6), distance)
        expected = oracle.mixed(expected, np.multiply(sonar.color, 2), cover)
    assert stage.differing(stage.render(), expected) == 0


@pytest.mark.parametrize("form", ["CYLINDER", "PLANE", "CONE", "SECTOR", "SWEEP"])
def test_wave_forms(scene, floor, form):
    rotation = (1.4, 0, 2) if form in {"PLANE", "CONE"} else (0.2, 0.1, 1)
    emitter = stage.emitter((0.5, 0, 0.4), rotation=rotation, form=form, angle=1.6, softness=0.4, exponent=2, range=5)
    picture, sonar = stage.render(), emitter.raymarch.sonar
    bpy.context.view_layer.update()
    x, y, z = np.moveaxis(oracle.to_local(emitter, floor), -1, 0)
    distance = {"PLANE": z, "CONE": oracle.norm(floor - emitter.location)}.get(form, np.hypot(x, y))
    off_axis = np.arctan2(np.hypot(x, y), z) if form == "CONE" else np.abs(np.arctan2(y, x))
    beam = 1 - oracle.smoothstep(0.48, 0.8, off_axis) if form in {"CONE", "SECTOR"} else distance >= 0
    cover = oracle.continuous(sonar, distance, sonar.speed * 25 / 24)
    if form == "SWEEP":
        cover = oracle.continuous(
            sonar, (np.arctan2(y, x) - sonar.sweep_speed * 25 / 24) / (2 * np.pi) * sonar.interval, 0
        )
    expected = oracle.faded(sonar, cover, distance) * beam
    assert expected.max() > 0.8
    assert picture[..., 3] == pytest.approx(expected, abs=0.01)


def test_additive_blending_and_trail_colour(scene, floor):
    sonar = stage.emitter(color=(1, 0, 0), trail_color=(0, 0, 1), interval=4, exponent=2, falloff=0).raymarch.sonar
    cover = stage.render()[..., 3]
    stage.assign(sonar, use_trail_color=True, blend_mode="ADD")
    picture = stage.render()
    assert not picture[..., 3].any()
    assert picture[..., 0] + picture[..., 2] == pytest.approx(cover, abs=0.005)
    w = (oracle.norm(floor) - sonar.speed * 25 / 24) / 4 % 1
    assert (picture[w > 0.9, 0] > picture[w > 0.9, 2]).all()
    assert (picture[abs(w - 0.55) < 0.05, 0] < picture[abs(w - 0.55) < 0.05, 2]).all()


@pytest.mark.parametrize("pattern", ["SCAN_LINES", "GRID", "DOTS", "RANGE_RINGS", "CONTOURS"])
def test_patterns_are_fixed_in_the_world(scene, floor, pattern):
    if pattern == "CONTOURS":
        bpy.data.objects["Plane"].rotation_euler.x = 0.5
        origins, directions = oracle.camera_rays(scene)
        normal = (0, -np.sin(0.5), np.cos(0.5))
        floor = oracle.points_at(origins, directions, -oracle.dot(origins, normal) / oracle.dot(directions, normal))
    look = {"pattern": pattern, "pattern_spacing": 1, "pattern_width": 0.3, "pattern_strength": 50}
    stage.emitter((0.37, 0.21, 0), amplitude=0, interval=30, speed=24, range=99, **look)
    x, y, z = np.moveaxis(np.abs((floor + (0.5, 0.5, 0)) % 1 - 0.5), -1, 0)
    rings = np.abs((oracle.norm(floor - (0.37, 0.21, 0)) + 0.5) % 1 - 0.5)
    off = {
        "SCAN_LINES": y,
        "GRID": np.minimum(x, y),
        "DOTS": np.hypot(x, y) / 2,
        "RANGE_RINGS": rings,
        "CONTOURS": z / np.sin(0.5),
    }
    assert (np.abs(stage.render()[..., 3] - (off[pattern] < 0.15)) > 0.1).mean() < 0.01


def test_outlines_lie_on_creases_and_silhouettes_only(scene):
    stage.aim(scene.camera, (4, -5, 3))
    scene.render.resolution_percentage = 200
    stage.cube()
    stage.emitter(amplitude=0, interval=30, speed=240, range=99, pattern="OUTLINES", pattern_strength=50)
    rays = oracle.camera_rays(scene)
    t = oracle.hit_box(*rays, 0, 1)
    to_edge = 1 - np.sort(np.abs(oracle.points_at(*rays, t)), axis=-1)[..., 1]
    lines = stage.render()[..., 3]
    assert lines[np.isfinite(t) & (to_edge < 0.008)].mean() > 0.9
    assert not lines[~np.isfinite(t) | (to_edge > 0.12)].any()


@pytest.mark.parametrize("look", [{}, {"amplitude": 0, "pattern": "GRID", "interval": 500, "speed": 9000}])
def test_distant_rings_and_patterns_melt_into_their_average(scene, look):
    stage.aim(scene.camera, (0, 0, 3), (0, 30, 0))
    stage.plane(180)
    stage.emitter(**{"interval": 0.11, "range": 900, "falloff": 0, "pattern_spacing": 0.11, **look})
    assert stage.render()[32:38, :, 3].std() > 0.06  # one sample is unfiltered
    scene.raymarch.render_samples = 4
    distant = stage.render()[32:38, :, 3]
    assert distant.std() < 0.03
    if not look:
        assert distant.mean() == pytest.approx(1 / 7 + 1 / 25, abs=0.01)


def test_darkness_spares_the_wake_and_a_collection(scene, floor):
    lit = stage.collection("Lit")
    stage.plane(1, (3, 2, 0.01), collection=lit)
    stage.key(stage.emitter(mode="PULSES", amplitude=0, speed=2, interval=2, falloff=0), "raymarch.sonar.pulse", {1: 1})
    stage.assign(scene.raymarch, darkness=0.9, undarkened=lit)
    picture, distance = stage.render(), oracle.norm(floor)
    spared = np.abs(floor - (3, 2, 0)).max(axis=-1)
    assert not picture[..., :3].any()
    assert picture[(distance > 3) & (spared > 0.6), 3] == pytest.approx(0.9, abs=0.005)
    assert picture[spared < 0.4, 3].max() == 0
    behind = distance < 2
    assert picture[behind, 3] == pytest.approx(0.9 * (1 - (distance[behind] / 2) ** 1.5), abs=0.01)


EVEN = {"amplitude": 99, "exponent": 0.1, "falloff": 0, "line_of_sight": True}


@pytest.mark.parametrize("height", [1.5, 0, -0.01])
@pytest.mark.parametrize("blocker", ["mesh", "shape"])
def test_line_of_sight_has_no_acne_and_no_leaks(scene, floor, blocker, height):
    wall = (1.5, 0, 0.9), np.array((0.05, 1, 1))
    stage.cube(*wall) if blocker == "mesh" else stage.shape("BOX", wall[0], scale=wall[1], color=(0, 0, 0))
    stage.cube((0, 0, height + 0.05), 0.12) if blocker == "mesh" else stage.shape(
        location=(0, 0, height), scale=0.15, order=1
    )
    stage.emitter((0, 0, height), color=(1, 1, 1), **EVEN)
    rays = oracle.camera_rays(scene)
    in_view = ~np.isfinite(
        np.minimum(oracle.hit_box(*rays, wall[0], wall[1] + 0.05), oracle.hit_sphere(*rays, (0, 0, height), 0.45))
    )
    source = np.array((0, 0, max(height, 0.01)))
    hidden, maybe = (
        oracle.hit_box(source, floor - source, wall[0], wall[1] + (0, grow, grow)) < 1 for grow in (-0.06, 0.06)
    )
    hidden &= floor[..., 0] > 1.6
    lit = stage.render()[..., 0]
    assert (hidden & in_view).sum() > 200
    assert lit[hidden & in_view].max() == 0
    assert lit[~maybe & in_view & (np.abs(floor[..., 0] - 1.5) > 0.15)].min() > 0.999


def test_collections_choose_receivers_and_blockers(scene, floor):
    chosen = stage.collection("Chosen")
    stage.plane(2, (2.5, 0, 0.01), collection=chosen)
    stage.shape(location=(-2, 0, 0.5), scale=0.5, color=(0, 0, 0), collection=chosen)
    wall = stage.cube((1, 0, 0), (0.01, 3, 0.8))
    sonar = stage.emitter(
        (0, 0, 0.5), color=(1, 1, 1), receivers=chosen, **{**EVEN, "line_of_sight": False}
    ).raymarch.sonar
    on_mat = np.abs(floor - (2.5, 0, 0)).max(axis=-1) < 0.95
    on_ball = np.isfinite(oracle.hit_sphere(*oracle.camera_rays(scene), (-2, 0, 0.5), 0.5))
    lit = stage.render()[..., 0] > 0.5
    assert lit[on_mat | on_ball].all()
    assert lit.sum() < 1.2 * (on_mat | on_ball).sum()
    sonar.line_of_sight = True
    assert not stage.render()[on_mat, 0].any()
    sonar.blockers = chosen
    assert stage.render()[on_mat, 0].all()
    chosen.objects.link(wall)
    assert not stage.render()[on_mat, 0].any()


def test_rings_show_in_reflections(scene):
    stage.aim(scene.camera, (0, -6, 4))
    stage.shape("PLANE", color=(0, 0, 0), reflectivity=0.5)
    stage.shape(location=(0, 0, 1.5), color=(0, 0, 0))
    emitter = stage.emitter((0, -0.6, 1.5), range=1.4, falloff=0.1, interval=0.5, exponent=2)
    origins, directions = oracle.camera_rays(scene)
    mirrored = oracle.points_at(origins, directions, oracle.hit_sphere(origins, directions, (0, 0, -1.5), 1)) * (
        1,
        1,
        -1,
    )
    on_floor = ~np.isfinite(oracle.hit_sphere(origins, directions, (0, 0, 1.5), 1))
    expected = 0.5 * oracle.with_rings(BLANK, mirrored, [emitter], 1 / 24)[on_floor, :3]
    assert expected.max() > 0.4
    assert stage.differing(stage.render()[on_floor, :3], expected, 0.04) < 0.005


def test_one_edit_changes_the_emitters_that_share_a_look(scene):
    master = stage.emitter(name="Master", color=(1, 0, 0))
    master.hide_viewport = True
    stage.key(master, "raymarch.sonar.range", {1: 5, 11: 15})
    followers = [stage.emitter(look_from=master) for _ in range(3)]
    master.raymarch.sonar.look_from = master
    stage.key(followers[0], "raymarch.sonar.mute", {1: False, 5: True}, "CONSTANT")
    reader = stage.SceneReader()
    assert len(stage.read(reader).sonar.rings) == 3
    master.raymarch.sonar.color = (0, 1, 0)
    assert stage.read(reader).sonar.rings["color"].tolist() == [[0, 1, 0]] * 3
    scene.frame_set(6)
    assert stage.read(reader).sonar.rings["range"].tolist() == [10, 10]


def test_each_preset_sets_the_whole_look(scene):
    (folder,) = bpy.utils.preset_paths("raymarch_sonar")
    presets = sorted(stage.Path(folder).glob("*.py"))
    names = ["Classic_Sonar", "Echolocation", "Lidar", "Radar", "Shockwave", "Terrain_Scan"]
    assert [preset.stem for preset in presets] == names
    stage.select(stage.emitter())
    looks = set()
    for preset in presets:
        assert all(f"sonar.{name} =" in preset.read_text() for name in LOOK.names)
        bpy.ops.script.execute_preset(filepath=str(preset), menu_idname="RAYMARCH_MT_presets")
        looks.add(stage.read().sonar.key)
    assert len(looks) == len(names)


def test_only_a_blocker_shades_its_own_far_side(scene):
    wall, blockers = stage.cube(), stage.collection("Blockers")
    stage.emitter((0, 4, 0), blockers=blockers, **EVEN)
    assert stage.render()[36, 48, 3] == 1
    blockers.objects.link(wall)
    assert stage.render()[36, 48, 3] == 0


def test_a_plane_wave_has_no_hard_edge_in_the_dark(scene):
    stage.plane(rotation=(np.pi / 2, 0, 0))
    stage.key(stage.emitter(mode="PULSES", form="PLANE", interval=4, speed=1), "raymarch.sonar.pulse", {0: 1})
    scene.raymarch.darkness = 1
    scene.frame_set(48)
    column = stage.render()[:50, 48]
    assert np.ptp(column[:, 3]) > 0.2
    assert np.abs(np.diff(column, axis=0)).max() < 0.06
