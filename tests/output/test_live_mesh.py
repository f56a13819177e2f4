"""Live meshes, against the maths of spheres and against Blender's own tools."""

import subprocess

import bpy
import fresh
import numpy as np
import pytest
import stage
from live import in_cycles, live, middle, moving_ball, near, reader_of, values

from raymarch_sonar.raymarch_addon.output.live_mesh import following
from raymarch_sonar.raymarch_addon.render.plain_meshes import SequenceMesher
from raymarch_sonar.raymarch_addon.scene.reader import SceneReader


@pytest.fixture
def meshings(monkeypatch):
    """Lists the voxel size of each meshing."""
    sizes, surface_of = [], SequenceMesher.surface_of
    monkeypatch.setattr(SequenceMesher, "surface_of", lambda *given: sizes.append(given[2]) or surface_of(*given))
    return sizes


def test_it_follows_edits_and_frames_and_nodes_read_it_at_once(scene):
    ball = moving_ball()
    made = live()
    reader = reader_of(made)
    made.hide_viewport = True
    for frame in (7, 2, 3):
        scene.frame_set(frame)
        assert middle(reader) == near(((frame - 5) / 4, 0, 0))
        assert values(reader, "velocity") - (6, 0, 0) == near(0)
        assert values(reader, "rest_position") == near(values(reader) - ball.location, 1e-3)
    ball.scale = (2, 2, 2)
    assert np.linalg.norm(values(reader) - ball.location, axis=1) == near(2)
    ball.raymarch.sdf.mute = True
    assert not values(reader).size
    assert [own.name for own in bpy.data.scenes] == [scene.name]


def test_points_know_their_shapes_while_others_come_and_go(scene):
    first = stage.shape(location=(0, 0, 3), name="A")
    stage.shape(name="B", repeat_count=(2, 1, 1), repeat_offset=(3, 0, 0))
    made = live()
    assert (values(made, "shape_index") == (values(made)[:, 2] < 1.5)).all()
    first.hide_viewport = True
    assert set(values(made, "shape_index")) == {1}
    assert (values(made, "shape_copy") == (values(made)[:, 0] > middle(made)[0])).all()


def test_it_takes_the_selection_with_its_group_and_stands_in_for_those_alone(scene):
    group = stage.group()
    member, other = stage.shape(parent=group), stage.shape(location=(0, 0, 5), name="Other")
    made = live(member)
    stage.shape(location=(3, 0, 0), name="Later", parent=group)
    assert middle(made) == near((1.5, 0, 0))
    assert stage.read().solid.origin == near((0, 0, 5))
    stage.select(other, made)
    bpy.ops.raymarch.assign_live_shapes()
    assert stage.read().is_blank
    stage.select(group, made)
    bpy.ops.raymarch.assign_live_shapes(remove=True)
    assert middle(made) == near((0, 0, 5))
    assert stage.read().solid.origin == near((1.5, 0, 0))


def test_it_is_meshed_only_when_its_shapes_change_and_it_is_needed(scene, meshings):
    ball, other = stage.shape(), moving_ball(name="Other", parent=stage.empty("Far", location=(0, 9, 0)))
    made = live(ball)
    values(made)
    meshings.clear()
    scene.frame_set(4)
    stage.select(ball)
    other.scale.x, made.location.z = 2, 1
    values(made)
    made.hide_viewport, ball.location.x = True, 1
    scene.frame_set(5)
    assert meshings == []
    made.hide_viewport = False
    assert middle(made) == near((1, 0, 0))
    assert len(meshings) == 1


@pytest.mark.parametrize("mode", ["LAYER", "NATIVE"])
def test_a_render_shows_it_once_with_its_modifiers_at_the_render_resolution(scene, meshings, mode):
    in_cycles(scene)
    scene.raymarch.render_shapes = mode
    moving_ball()
    bpy.ops.raymarch.enable_render()
    scene.frame_set(5)
    shapes = stage.render()[..., 3]
    made = live()
    faces = len(values(made))
    assert np.abs(stage.render()[..., 3] - shapes).sum() < 0.1 * shapes.sum()
    assert pytest.approx(0.1) in meshings
    assert len(values(made)) == faces
    stage.assign(made.modifiers.new("Shrink", "DISPLACE"), strength=-0.5, mid_level=0)
    assert stage.render()[..., 3].sum() == pytest.approx(shapes.sum() / 4, rel=0.15)
    made.hide_render = True
    assert stage.render()[..., 3] == near(shapes)


def test_an_animation_has_each_frames_mesh_and_cycles_blurs_it(scene, tmp_path):
    in_cycles(scene, 16)
    stage.assign(scene.render, use_motion_blur=True, motion_blur_shutter=2, use_persistent_data=True)
    stage.assign(scene, frame_start=4, frame_end=6)
    moving_ball()
    made, pictures = live(), []
    for folder in (tmp_path / "live", tmp_path / "keyed"):
        scene.render.filepath = f"{folder}/"
        bpy.ops.render.render(animation=True)
        pictures.append(np.array([stage.load(path)[..., 3] for path in sorted(folder.iterdir())]))
        for item in scene.objects:
            item.hide_render = True
        bpy.ops.mesh.primitive_uv_sphere_add(segments=64, ring_count=32)
        stage.key(bpy.context.view_layer.objects.active, "location", {1: (-1, 0, 0), 9: (1, 0, 0)})
    assert np.abs(pictures[0] - pictures[1]).sum() < 0.02 * pictures[1].sum()
    assert made.data.polygons


def test_the_users_material_stays_and_a_shapes_own_gets_a_slot(scene):
    own, users = bpy.data.materials.new("Own"), bpy.data.materials.new("Users")
    ball = stage.shape(emission=1)
    stage.shape(location=(4, 0, 0), material=own)
    made = live()
    made.data.materials[0] = users
    ball.location.z = 1
    values(made)
    assert {(face.center.x > 2, made.data.materials[face.material_index]) for face in made.data.polygons} == {
        (False, users),
        (True, own),
    }


def test_a_shape_that_follows_its_own_live_mesh_is_refused_by_name(scene):
    in_cycles(scene)
    stage.shape()
    made = live()
    before = values(made)
    looping = stage.shape("MESH", name="Echo", source=reader_of(made))
    assert values(made) == near(before, 0)
    assert following.failures[made.data.session_uid].startswith("Echo: it cannot follow Live Mesh")
    scene.frame_end = 1
    with pytest.raises(RuntimeError, match="Echo: it cannot follow Live Mesh"):
        bpy.ops.raymarch.check_shot()
    bpy.data.objects.remove(looping)
    values(made)
    assert not following.failures


def test_undo_duplicating_and_deleting_work_as_on_any_object(scene):
    ball = stage.shape()
    stage.select(ball, live(ball))
    bpy.ops.ed.undo_push()
    bpy.ops.object.duplicate()
    bpy.data.objects["Shape.001"].location.x = 4
    assert middle(bpy.data.objects["Live Mesh.001"]) == near((4, 0, 0))
    assert middle(bpy.data.objects["Live Mesh"]) == near((0, 0, 0))
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    bpy.data.objects["Shape"].location.y = 2
    assert middle(bpy.data.objects["Live Mesh"]) == near((0, 2, 0))
    stage.select(bpy.data.objects["Live Mesh"])
    bpy.ops.object.delete()
    assert stage.read().solid.origin == near((0, 2, 0))
    made = live()
    stage.select(bpy.data.objects["Shape"])
    bpy.ops.object.delete()
    assert not values(made).size


def test_a_linked_collection_brings_a_live_mesh_that_follows_its_own_shapes(scene, tmp_path):
    held = stage.collection("Asset")
    moving_ball(collection=held)
    live()
    bpy.data.libraries.write(str(tmp_path / "asset.blend"), {held})
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "asset.blend"), link=True) as (_, linked):
        linked.collections = ["Asset"]
    stage.instance(linked.collections[0], (0, 5, 0)), stage.instance(linked.collections[0], (0, 9, 0))
    stage.shape(location=(0, 0, 7), name="Local")
    bpy.context.scene.frame_set(9)
    assert middle(bpy.data.objects["Live Mesh"]) == near((1, 0, 0))
    assert stage.read().solid.origin == near((0, 0, 7))


def test_a_saved_one_keeps_its_mesh_without_the_addon_and_follows_again_with_it(scene, tmp_path):
    moving_ball()
    live()
    scene.frame_set(9)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "live.blend"))
    script = f"""
import bpy, checkout
def farthest():
    mesh = bpy.data.objects["Live Mesh"].evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    return round(max(vertex.co.x for vertex in mesh.vertices), 1)
bpy.ops.wm.open_mainfile(filepath={str(tmp_path / "live.blend")!r})
bpy.context.scene.frame_set(1)
without = farthest()
checkout.load().register()
bpy.context.scene.frame_set(5)
print("FARTHEST", without, farthest())
"""
    result = subprocess.run(fresh.command_for(script), capture_output=True, text=True, check=True, timeout=200)
    assert "FARTHEST 2.0 1.0" in result.stdout


def test_scattered_things_ride_on_their_shape_and_rest_where_it_is_still(scene):
    stage.shape(location=(-2.5, 0, 0), name="Still")
    ball = moving_ball(blend=0.3, order=1)
    stage.key(ball, "rotation_euler", {1: (0, 0, 0), 9: (1, 0, 1)})
    made = live(voxel_size=0.08)
    stage.select(stage.cube((0, 9, 0)), made)
    bpy.ops.raymarch.add_live_scatter()

    def placed(frame):
        """Returns the matrices of the full-sized instances on the far side of each ball, in that ball's space."""
        scene.frame_set(frame)
        instances = bpy.context.evaluated_depsgraph_get().object_instances
        matrices = np.array([own.matrix_world.copy() for own in instances if own.is_instance])
        on_ball = np.linalg.inv(ball.matrix_world) @ matrices[matrices[:, 0, 3] > ball.location.x - 1.1]
        return matrices[matrices[:, 0, 3] < -2.6], on_ball

    (still, riding), (still_later, riding_later) = placed(2), placed(8)
    riding = riding[(riding[:, 0, 3] > 0.5) & (np.linalg.det(riding) > 0.9)]
    for before, after, tolerance in ((still, still_later, 1e-4), (riding, riding_later, 0.01)):
        assert len(before) > 25
        gaps = np.linalg.norm(before[:, None, :3, 3] - after[:, :3, 3], axis=2)
        assert gaps.min(axis=1).max() < tolerance
        assert np.quantile(np.abs(before - after[gaps.argmin(axis=1)]).max(axis=(1, 2)), 0.9) < 10 * tolerance
    assert riding[:, :3, 2] == near(riding[:, :3, 3], 0.05), "they stand upright"


def test_every_side_of_a_box_gets_scattered_things(scene):
    stage.shape("BOX")
    stage.select(stage.cube((0, 9, 0)), live())
    bpy.ops.raymarch.add_live_scatter()
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    points = np.array([own.matrix_world.translation[:] for own in instances if own.is_instance])
    per_side = np.concatenate([(points > 0.99).sum(axis=0), (points < -0.99).sum(axis=0)])
    assert per_side == pytest.approx((2 / 0.2) ** 2, rel=0.35)


def test_a_source_in_millimetres_starts_with_as_many_scattered_things_as_a_box(scene):
    bpy.ops.mesh.primitive_cube_add(size=200)
    stage.shape("MESH", source=stage.assign(bpy.context.object, hide_render=True), scale=0.01, detail=16)
    stage.select(stage.cube((0, 9, 0)), live())
    bpy.ops.raymarch.add_live_scatter()
    count = sum(own.is_instance for own in bpy.context.evaluated_depsgraph_get().object_instances)
    assert count == pytest.approx(6 * (2 / 0.2) ** 2, rel=0.35)


def test_a_viewports_depth_follows_what_nodes_make_of_it(scene):
    moving_ball()
    made = live()
    reader_of(made)
    made.hide_render = made.hide_viewport = True
    stage.emitter()
    kept = SceneReader()
    for frame in (1, 9):
        scene.frame_set(frame)
        stage.read(kept)
        (geometry,) = kept.read_meshes(bpy.context.evaluated_depsgraph_get()).geometries
        assert geometry.positions[:, 0].max() == near((frame - 1) / 4)
