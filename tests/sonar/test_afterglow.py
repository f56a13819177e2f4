"""Hold and Fade against the time at which the crest passed each point."""

import numpy as np
import oracle
import pytest
import stage


def fired_at_frame_0(scene, **options):
    """Gives the emitter's settings, and the floor's point behind each pixel."""
    stage.aim(scene.camera, (2, -7, 8))
    stage.plane()
    emitter = stage.emitter(**{"mode": "PULSES", "speed": 2, "interval": 0.5, "range": 5, "amplitude": 1.6, **options})
    stage.key(emitter, "raymarch.sonar.pulse", {0: 1})
    scene.frame_set(0)
    rays = oracle.camera_rays(scene)
    return emitter.raymarch.sonar, oracle.points_at(*rays, oracle.hit_floor(*rays))


def afterglow(sonar, age):
    return (age >= 0) * np.clip((sonar.hold + sonar.fade - age) / max(sonar.fade, 1e-9), 0, 1)


@pytest.mark.parametrize(("hold", "fade", "seconds"), [(0.5, 0.75, 2), (0.7, 0, 1.5), (0, 1, 1.5), (20, 2, 22)])
def test_a_surface_stays_lit_and_then_fades(scene, hold, fade, seconds):
    sonar, floor = fired_at_frame_0(scene, hold=hold, fade=fade)
    scene.frame_set(round(24 * seconds))
    distance = oracle.norm(floor)
    held = 0.8 * afterglow(sonar, seconds - distance / 2)
    expected = oracle.faded(sonar, np.maximum(oracle.pulse(sonar, distance, 2 * seconds), held), distance)
    assert (expected > 0.3).mean() > 0.1
    assert stage.render()[..., 3] == pytest.approx(expected, abs=0.005)


def test_the_hold_counts_seconds_under_a_keyed_speed(scene):
    sonar, floor = fired_at_frame_0(scene, hold=1, falloff=0, exponent=100)
    stage.key(sonar.id_data, "raymarch.sonar.speed", {0: 4, 48: 0})
    scene.frame_set(36)  # the crest is at 3.75, and was at 1.75 a second ago
    cover, distance = stage.render()[..., 3], oracle.norm(floor)
    assert cover[(distance > 1.76) & (distance < 3.74)] == pytest.approx(0.8, abs=0.005)
    assert not cover[distance < 1.74].any()


def test_a_sweep_holds_and_lifts_the_darkness(scene):
    _, floor = fired_at_frame_0(scene, form="SWEEP", sweep_speed=np.pi, hold=5, amplitude=0, falloff=0)
    scene.raymarch.darkness = 1
    scene.frame_set(6 * 24)  # the beam passed the second half turn under five seconds ago
    darkness, near = stage.render()[..., 3], oracle.norm(floor) < 4.9
    assert darkness[near & (floor[..., 1] < -0.01)].max() < 0.005
    assert darkness[near & (floor[..., 1] > 0.01)].min() > 0.995


def test_continuous_waves_ignore_it(scene):
    sonar, _ = fired_at_frame_0(scene, mode="CONTINUOUS")
    before = stage.render()
    stage.assign(sonar, hold=1, fade=1)
    assert np.array_equal(stage.render(), before)
