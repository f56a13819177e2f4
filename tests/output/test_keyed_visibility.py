"""Stepping through the shutter's time must leave the render's view layer whole."""

import bpy
import pytest
import stage


@pytest.mark.parametrize("engine", ["RAYMARCH", "CYCLES"])
def test_motion_blur_with_keyed_visibility(scene, engine):
    stage.assign(scene.render, engine=engine, use_motion_blur=True, film_transparent=True)
    stage.assign(scene.cycles, samples=1, use_denoising=False)
    scene.raymarch.render_samples = 2
    stage.key(stage.shape(), "hide_render", {1: False, 5: True})
    bpy.ops.raymarch.enable_render()
    covers = []
    for frame in (3, 5, 7):  # on 5 it goes while the shutter is open
        scene.frame_set(frame)
        covers.append(stage.render()[36, 48, 3])
    assert covers == pytest.approx([1, 0.5, 0], abs=0.01)
