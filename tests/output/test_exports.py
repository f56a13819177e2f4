"""What leaves Blender comes back as it looked."""

import bpy
import fresh
import numpy as np
import pytest
import stage
from live import in_cycles, live, middle, moving_ball, near, values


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


@pytest.mark.parametrize("options", [{"voxel_size": 0.1}, {"face_budget": 2000, "directory": "//meshes"}])
def test_a_baked_sequence_is_one_object_that_blurs_without_the_addon(scene, tmp_path, options):
    in_cycles(scene)
    stage.assign(scene, frame_start=3, frame_end=6, frame_current=4)
    stage.assign(scene.render, use_motion_blur=True, motion_blur_shutter=2)
    ball = moving_ball(color=(1, 0, 0), emission=1)
    scene.raymarch.render_shapes = "NATIVE"
    native = stage.render()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.raymarch.bake_meshes(**options)
    (made,) = (item for item in scene.objects if item.type == "MESH")
    assert ball.raymarch.sdf.mute
    assert assert_is_the_moving_red_ball(made) < 2100
    bpy.ops.wm.save_mainfile()
    picture, _ = fresh.picture_without_add_on(tmp_path / "shot.blend")
    assert np.abs(picture - native).sum() < 0.02 * native.sum()
    (imported,) = reimported("abc", tmp_path / "ball.abc")
    assert_is_the_moving_red_ball(imported)


def test_a_sequence_needs_no_camera_and_leaves_nothing_if_it_is_empty(scene, tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.data.objects.remove(scene.camera)
    scene.frame_end = 2
    ball = stage.shape(operation="SUBTRACT")
    with pytest.raises(RuntimeError, match="no solid surface on any frame"):
        bpy.ops.raymarch.bake_meshes(voxel_size=0.2)
    assert [*bpy.data.objects, *bpy.data.meshes, *bpy.data.materials] == [ball]
    ball.raymarch.sdf.operation = "UNION"
    bpy.ops.raymarch.bake_meshes(voxel_size=0.2)
    assert np.linalg.norm(values(bpy.context.view_layer.objects.active), axis=1) == near(1)


def test_a_farm_plays_a_live_mesh_with_its_modifiers(scene, tmp_path):
    in_cycles(scene)
    stage.assign(scene, frame_start=3, frame_end=5, frame_current=5)
    moving_ball(color=(1, 0, 0), emission=1)
    made = live()
    stage.assign(made.modifiers.new("Shrink", "DISPLACE"), strength=-0.5, mid_level=0)
    bpy.ops.raymarch.enable_render()
    expected = stage.render()
    scene.frame_set(3)
    for _ in range(2):
        bpy.ops.raymarch.bake_layer(directory=str(tmp_path / "bake"))
    scene.frame_set(3)
    made.data.raymarch.is_live = False
    scene.frame_set(5)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert stage.differing(fresh.picture_without_add_on(tmp_path / "shot.blend")[0], expected) < 0.001
    bpy.ops.raymarch.enable_render()
    assert [modifier.name for modifier in made.modifiers] == ["Live Mesh", "Shrink"]
