"""What counts as a footstep."""

import bpy
import numpy as np
import pytest
import stage

from raymarch_sonar.raymarch_addon.core.sonar.beats import contacts

# One step on the spot, in centimetres. The toe dips at 9, wavers in mid-swing at 14, and lands at 19.
HEIGHTS = [4, 4, 4, 4, 4, 4, 4, 4, 2, -2.5, 4, 9, 15, 17, 15, 17, 16, 13, 7, 4, 4, 4, 4, 4]


@pytest.mark.parametrize("scale", [0.01, 1, 100])
@pytest.mark.parametrize("pace", [0, 4])
def test_a_walk_fires_once_a_step_at_any_scale(scale, pace):
    frames = np.arange(72)
    forwards = np.interp(frames, (9, 19), (-28, 28), period=24) + pace * frames
    path = np.column_stack([0 * frames, forwards, HEIGHTS * 3]) * scale / 100
    assert contacts(path, 0.15, 24, 2 * scale, is_limb=True)[0].tolist() == [19, 43, 67]


def test_a_trembling_foot_fires_nothing(scene):
    rng = np.random.default_rng(0)
    bpy.ops.object.armature_add()
    rig = bpy.context.object
    stage.key(rig, "location", {frame: rng.uniform(-1e-3, 1e-3, 3) for frame in range(60)})
    stage.select(stage.emitter(parent=rig))
    with pytest.raises(RuntimeError, match="never lands"):
        bpy.ops.raymarch.pulses_from_contacts()
