"""Pulses in NLA strips, against what Blender itself plays."""

import bpy
import numpy as np
import pytest
import stage
from test_timing import PULSE, clock, pushed_down, rings_at

KEYS = {4: 1, 7: 0.5, 11: 1}


def strip_with_probes(**settings):
    """Blender's own evaluation then gives the action's time as X, and the strip's influence as Y."""
    emitter = clock(anchor="FOLLOW")
    stage.key(emitter, PULSE, KEYS)
    stage.key(emitter, "location", {-99: (-99, 1, 0), 99: (99, 1, 0)})
    strip = stage.assign(pushed_down(emitter, 20), action_frame_start=2, action_frame_end=14)
    return emitter, stage.assign(strip, repeat=3, **settings)


def key_control(strip, name, values, interpolation="LINEAR"):
    points = strip.fcurves.find(name).keyframe_points
    points.clear()
    for frame, value in values.items():
        points.insert(frame, value).interpolation = interpolation


def played_at(emitter, frame):
    whole, part = divmod(frame, 1)
    bpy.context.scene.frame_set(int(whole), subframe=part)
    return emitter.location.copy()


def firings():
    rings = rings_at(70)
    return 70 - rings["travelled"], rings["strength"]


@pytest.mark.parametrize("how", ["blended", "keyed", "constant"])
def test_influence_scales_the_strength(scene, how):
    emitter, strip = strip_with_probes(blend_in=8, blend_out=10, use_animated_influence=how != "blended")
    if how == "keyed":
        key_control(strip, "influence", {20: 1.5, 30: 0, 40: 0, 56: 1})
    elif how == "constant":
        key_control(strip, "influence", {})
        strip.influence = 0.25
    expected = {
        frame: strength * played_at(emitter, frame).y
        for lap in range(3)
        for frame, strength in ((18 + 12 * lap + time, strength) for time, strength in KEYS.items())
    }
    frames, strengths = firings()
    assert dict(zip(frames.round(3), strengths, strict=True)) == pytest.approx(
        {frame: strength for frame, strength in expected.items() if strength},
        abs=1e-4,
    )


def test_the_active_actions_influence_counts_above_a_strip(scene):
    emitter = clock()
    stage.key(emitter, PULSE, {0: 1})
    pushed_down(emitter, 10)
    stage.key(emitter, PULSE, {30: 1})
    emitter.animation_data.action_influence = 0.5
    assert firings()[1].tolist() == [1, 0.5]
    emitter.animation_data.nla_tracks.remove(next(iter(emitter.animation_data.nla_tracks)))
    assert firings()[1].tolist() == [1]


@pytest.mark.parametrize(
    ("times", "interpolation", "cyclic", "count"),
    [
        ({20: 0, 56: 12}, "BEZIER", False, 3),
        ({20: 0, 33: 12.5, 50: 5}, "LINEAR", False, 5),  # there and part of the way back
        ({20: 0, 27: 7, 40: 7, 45: 9}, "LINEAR", False, 2),  # it rests on a key
        ({20: 0, 30: 7, 40: 13}, "CONSTANT", False, 1),  # it jumps over two
        ({20: 2, 56: 35}, "LINEAR", True, 8),
    ],
)
def test_a_key_fires_when_animated_time_reaches_it(scene, times, interpolation, cyclic, count):
    emitter, strip = strip_with_probes(use_animated_time=True, use_animated_time_cyclic=cyclic)
    key_control(strip, "strip_time", times, interpolation)
    frames, strengths = firings()
    assert len(frames) == count
    played = np.array([played_at(emitter, frame).x for frame in frames])
    assert played == pytest.approx(played.round(), abs=1e-3)
    assert [KEYS[time] for time in played.round()] == strengths.tolist()
