"""Pulses from an emitter that rides on a simulated rigid body."""

import bpy
import numpy as np
import pytest
import stage

FIRINGS = (1, 2, 12, 25)
LAST = 30


@pytest.fixture
def ball(scene):
    """It bounces down a slope."""
    scene.frame_end = LAST
    stage.select(stage.plane(rotation=(0, 0.3, 0)))
    bpy.ops.rigidbody.object_add(type="PASSIVE")
    bpy.context.object.rigid_body.restitution = 1
    made = stage.cube((0, 0, 2), 0.5)
    bpy.ops.rigidbody.object_add()
    stage.assign(made.rigid_body, collision_shape="SPHERE", restitution=0.7)
    return made


def rider(ball, link="parent"):
    emitter = stage.emitter(mode="PULSES", speed=1, parent=ball if link == "parent" else None)
    if link == "constraint":
        emitter.constraints.new("COPY_LOCATION").target = ball
    return emitter


def play(ball, look=lambda: None):
    places = {}
    for frame in range(1, LAST + 1):
        bpy.context.scene.frame_set(frame)
        look()
        places[frame] = ball.matrix_world.translation[:]
    return places


def anchors(reader=None):
    return stage.read(reader).sonar.rings["matrix"][:, :3, 3]


@pytest.mark.parametrize("link", ["parent", "constraint"])
def test_pulses_stay_where_the_body_was_and_the_simulation_runs_as_it_would(scene, ball, link):
    undisturbed = play(ball)
    stage.key(rider(ball, link), "raymarch.sonar.pulse", dict.fromkeys(FIRINGS, 1))
    ball.rigid_body.mass = 1  # outdates the cache
    reader = stage.SceneReader()
    anchors(reader)
    places = play(ball, lambda: anchors(reader))
    assert np.array([*places.values()]) == pytest.approx(np.array([*undisturbed.values()]), abs=1e-5)
    expected = np.array([places[frame] for frame in FIRINGS])
    assert np.ptp(expected[:, 2]) > 0.5
    cache = scene.rigidbody_world.point_cache
    for frame in (LAST, 14, 27):
        scene.frame_set(frame)
        assert anchors(reader) == pytest.approx(expected[np.less_equal(FIRINGS, frame)], abs=1e-3)
    assert (cache.info.split()[0], cache.is_baked, cache.is_outdated) == (str(LAST), False, False)
    assert stage.problems() == []

    ball.location.y = 1
    anchors(reader)
    places = play(ball)
    assert anchors(reader) == pytest.approx(np.array([places[frame] for frame in FIRINGS]), abs=1e-3)


def test_a_ball_fires_where_it_lands_also_in_a_render_of_the_saved_bake(scene, ball, tmp_path):
    stage.select(rider(ball))
    bpy.ops.raymarch.pulses_from_contacts()
    places = play(ball)
    (fired,) = stage.read().sonar.rings["fired"]
    assert places[fired][2] == pytest.approx(0.55, abs=0.15)
    stage.aim(scene.camera, (0, -6, 6))
    picture = stage.render()
    assert picture[..., 3].max() > 0.1
    bpy.ops.ptcache.bake_all()
    scene.frame_set(LAST)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "ball.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "ball.blend"))
    assert stage.differing(stage.render(), picture) == 0
    assert anchors()[0] == pytest.approx(places[fired], abs=1e-3)
