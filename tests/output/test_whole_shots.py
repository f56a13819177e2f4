"""Every frame of each example and project, and of the benchmark's two shots, renders, tiny, in each mode."""

from functools import partial

import bpy
import numpy as np
import pytest
import reveal_room
import stage
import walkthroughs
from grass_walk import grass_walk
from snapshot import snapshot

from raymarch_sonar.raymarch_addon import compat
from raymarch_sonar.raymarch_addon.output.status import status
from raymarch_sonar.raymarch_addon.ui.operators.examples import EXAMPLES

pytestmark = pytest.mark.whole_shots


def open_example(name, _folder):
    bpy.ops.raymarch.add_example(example=name)


SHOTS = {
    **{name: partial(open_example, name) for name, *_ in EXAMPLES},
    "logo_reveal": lambda _folder: list(walkthroughs.logo_reveal()),
    "footsteps": lambda _folder: list(walkthroughs.footsteps()),
    "grass_walk": lambda _folder: grass_walk(),
    "reveal_room": reveal_room.build,
}


@pytest.mark.parametrize("mode", ["LAYER", "NATIVE"])
@pytest.mark.parametrize("name", SHOTS)
def test_every_frame_renders_and_leaves_the_file_as_it_was(startup_scene, tmp_path, name, mode):
    SHOTS[name](tmp_path)
    scene, folder = bpy.context.scene, tmp_path / "frames"
    stage.assign(scene.raymarch, render_shapes=mode, render_sonar=mode, render_samples=1)
    stage.assign(scene.render, engine="CYCLES", resolution_x=48, resolution_y=27, resolution_percentage=100)
    stage.assign(scene.render, filepath=f"{folder}/", use_persistent_data=True)
    stage.assign(scene.cycles, samples=1, use_denoising=False)
    compat.set_file_format(scene.render.image_settings, "OPEN_EXR")
    bpy.ops.raymarch.enable_render()
    before = snapshot()
    bpy.ops.render.render(animation=True)
    assert not status.render_failure
    assert snapshot() == before
    frames = np.array([stage.load(path)[..., :3] for path in sorted(folder.iterdir())])
    assert len(frames) == scene.frame_end - scene.frame_start + 1
    assert np.isfinite(frames).all()
    assert np.abs(frames - (1, 0, 1)).mean(axis=(1, 2, 3)).min() > 0.1, "a frame is magenta"
    assert np.abs(np.diff(frames, axis=0)).max() > 0.05, "nothing happens"
    scene.frame_set(scene.frame_start + len(frames) // 2)
    assert stage.differing(stage.render()[..., :3], frames[len(frames) // 2], 0.05) < 0.01, "a still differs"
