"""What counts as a footstep."""

import bpy
import numpy as np
import pytest
import stage

from raymarch_sonar.raymarch_addon import compat
from raymarch_sonar.raymarch_addon.core.sonar.contacts import contacts

# One step on the spot, in centimetres. The toe dips at 9, wavers in mid-swing at 14, and lands at 19.
HEIGHTS = [4, 4, 4, 4, 4, 4, 4, 4, 2, -2.5, 4, 9, 15, 17, 15, 17, 16, 13, 7, 4, 4, 4, 4, 4]


@pytest.mark.parametrize("scale", [0.01, 1, 100])
@pytest.mark.parametrize("pace", [0, 4])
def test_a_walk_fires_once_a_step_at_any_scale(scale, pace):
    frames = np.arange(72)
    forwards = np.interp(frames, (9, 19), (-28, 28), period=24) + pace * frames
    path = np.column_stack([0 * frames, forwards, HEIGHTS * 3]) * scale / 100
    assert contacts(path, 0.15, 24, 2 * scale, is_limb=True)[0].tolist() == [19, 43, 67]


def test_a_foot_that_is_held_in_the_air_before_its_clip_fires_on_its_first_landing():
    heights = [0.29] * 8 + [0.05, 0, 0.02, 0.26, 0.4, 0.45, 0.4, 0.35, 0.29] * 3
    path = np.column_stack([np.zeros((len(heights), 2)), heights])
    assert contacts(path, 0.15, 24, 2, is_limb=True)[0].tolist() == [9, 18, 27]


def test_a_trembling_foot_fires_nothing(scene):
    rng = np.random.default_rng(0)
    bpy.ops.object.armature_add()
    rig = bpy.context.object
    stage.key(rig, "location", {frame: rng.uniform(-1e-3, 1e-3, 3) for frame in range(60)})
    stage.select(stage.emitter(parent=rig))
    with pytest.raises(RuntimeError, match="never lands"):
        bpy.ops.raymarch.pulses_from_contacts()


def pulse_frames(emitter):
    stage.select(emitter)
    bpy.ops.raymarch.pulses_from_contacts()
    (curve,) = (own for own in compat.fcurves_of(emitter.animation_data) if own.data_path == "raymarch.sonar.pulse")
    return [key.co.x for key in curve.keyframe_points]


@pytest.mark.parametrize("pace", [0, 0.02, 0.04, 0.06])
@pytest.mark.parametrize("slope", [0, 0.1, -0.1])
def test_a_sliding_foot_on_a_repeating_strip_fires_once_a_step(scene, pace, slope):
    """The cycle of 23.2 frames lands at 20. The planted foot moves at two speeds, so no pace holds it still."""
    bpy.ops.object.armature_add()
    rig = stage.assign(bpy.context.object, parent=stage.empty("Root"))
    rig.data.bones["Bone"].use_local_location = False
    cycle = {0: (0.2, 0), 4: (0.12, 0), 12: (-0.2, 0), 16: (0, 0.15), 20: (0.264, 0), 23.2: (0.2, 0)}
    stage.key(rig, 'pose.bones["Bone"].location', {frame: (x, 0, z) for frame, (x, z) in cycle.items()})
    action, rig.animation_data.action = rig.animation_data.action, None
    rig.animation_data.nla_tracks.new().strips.new("Walk", 0, action).repeat = 11
    stage.key(rig.parent, "location", {0: (0, 0, 0), 300: (300 * pace, 0, 300 * pace * slope)})
    foot = stage.assign(stage.emitter(parent=rig), parent_type="BONE", parent_bone="Bone")
    assert pulse_frames(foot) == pytest.approx(20 + 23.2 * np.arange(10), abs=1)


def test_a_foot_that_has_stepped_can_still_kick():
    frames = np.arange(60)
    heights = np.interp(frames, (0, 5, 20, 25), (0.2, 0, 0, 0.2))
    path = np.column_stack([np.interp(frames, (30, 36), (0, 0.3)), 0 * frames, heights])
    assert contacts(path, 0.15, 24, 2, is_limb=True)[0].tolist() == [5, 36]


def test_a_trembling_empty_fires_nothing(scene):
    rng = np.random.default_rng(0)
    emitter = stage.emitter()
    stage.key(emitter, "location", {frame: rng.uniform(-2e-5, 2e-5, 3) for frame in range(60)})
    with pytest.raises(RuntimeError, match="never lands"):
        pulse_frames(emitter)


def test_an_empty_that_drops_by_two_millimetres_fires(scene):
    emitter = stage.emitter()
    stage.key(emitter, "location", {1: (0, 0, 0.002), 11: (0, 0, 0)})
    assert pulse_frames(emitter) == [11]
