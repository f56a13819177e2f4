"""Files of every released format open whole."""

import json

import bpy
import numpy as np
import stage
from format_1 import DATA, snapshot

from raymarch_sonar.raymarch_addon.output import compositor


def assert_within(saved, loaded, path=""):
    """A later release may have more settings, but none of these may be lost."""
    for name, value in saved.items():
        if isinstance(value, dict):
            assert_within(value, loaded[name], f"{path}.{name}")
        else:
            assert loaded[name] == value, f"{path}.{name}"


def test_format_1_keeps_its_values_and_its_picture():
    bpy.ops.wm.open_mainfile(filepath=str(DATA / "format_1.blend"))
    scene = bpy.context.window.scene = bpy.data.scenes["Scene"]
    assert_within(json.loads((DATA / "format_1.json").read_text()), snapshot(scene))
    assert stage.differing(stage.render(), np.load(DATA / "format_1.npy"), 0.03) < 0.005
    scene.render.engine = "CYCLES"
    assert compositor.reaches_renders(scene)
