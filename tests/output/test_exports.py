"""What leaves Blender comes back as it looked."""

import bpy
import numpy as np
import pytest
import stage
from test_live_mesh import live, middle, moving_ball, near, values


def reimported(kind, path, **options):
    """Exports the scene's animation, and imports it into an empty file. Returns the meshes."""
    if kind == "abc":
        bpy.ops.wm.alembic_export(filepath=str(path), vcolors=True, as_background_job=False, **options)
    else:
        bpy.ops.wm.usd_export(filepath=str(path), export_animation=True, **options)
    bpy.ops.wm.read_homefile(use_empty=True)
    if kind == "abc":
        bpy.ops.wm.alembic_import(filepath=str(path), as_background_job=False)
    else:
        bpy.ops.wm.usd_import(filepath=str(path))
    return [item for item in bpy.context.scene.objects if item.type == "MESH"]


def assert_is_the_moving_red_ball(item):
    scene, counts = bpy.context.scene, set()
    for frame in (3, 6, 4):
        scene.frame_set(frame)
        assert middle(item) == near(((frame - 5) / 4, 0, 0))
        assert values(item, "velocity") - (6, 0, 0) == near(0, 0.1)
        colors = item.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.color_attributes["Color"].data
        assert np.array([own.color[:3] for own in colors]) - (1, 0, 0) == near(0)
        counts.add(len(values(item)))
    assert len(counts) > 1
    return min(counts)


@pytest.mark.parametrize(("mode", "voxel_size"), [("RENDER", 0.1), ("VIEWPORT", 0.2)])
@pytest.mark.parametrize("kind", ["abc", "usdc"])
def test_alembic_and_usd_get_one_changing_mesh(scene, tmp_path, kind, mode, voxel_size):
    stage.assign(scene, frame_start=3, frame_end=6)
    moving_ball(color=(1, 0, 0))
    live()
    (imported,) = reimported(kind, tmp_path / f"ball.{kind}", evaluation_mode=mode)
    assert assert_is_the_moving_red_ball(imported) == pytest.approx(1.5 * 4 * np.pi / voxel_size**2, rel=0.15)
