"""The empty view that frees Metal's buffers leaves a render alone. Its effect on Metal cannot be tested here."""

import bpy
import numpy as np
import stage

from raymarch_sonar.raymarch_addon.output.renders.gpu_memory import draw_empty_view


def test_drawing_an_empty_view_between_frames_changes_nothing(scene, tmp_path):
    stage.assign(scene.render, engine="CYCLES", use_persistent_data=True, resolution_percentage=25)
    stage.assign(scene.cycles, samples=1, use_denoising=False)
    stage.shape(color=(1, 0, 0))
    bpy.ops.raymarch.enable_render()
    scene.frame_end, drawn = 2, []
    expected = stage.render()
    scene.render.filepath = f"{tmp_path}/"
    bpy.app.handlers.render_post.append(handler := lambda *_: drawn.append(draw_empty_view()))
    try:
        bpy.ops.render.render(animation=True)
    finally:
        bpy.app.handlers.render_post.remove(handler)
    assert drawn == [True, True]
    assert list(bpy.data.scenes) == [scene]
    assert expected[..., 0].max() > 0.9
    assert np.array_equal(stage.load(tmp_path / "0002.exr"), expected)
