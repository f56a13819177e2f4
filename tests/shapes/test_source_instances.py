"""What a Mesh shape takes from its source when it is added."""

import bpy
import stage
from reveal_room import box, material, scatter


def test_a_mesh_shape_has_its_sources_instances_for_as_long_as_it_lasts(scene):
    post = stage.assign(box("Post", (0.6, 0.6, 2), material("Red", (1, 0, 0))), use_fake_user=True)
    lawn = scatter(stage.plane(2), post, 1)
    before = [own.name for own in lawn.modifiers]
    depsgraph = bpy.context.evaluated_depsgraph_get()
    middles = [each.matrix_world @ post.data.polygons[0].center for each in depsgraph.object_instances if each.parent]
    stage.select(lawn)
    bpy.ops.raymarch.add_shape(shape="MESH")
    shape = bpy.context.object
    shape.raymarch.sdf.detail = 32
    assert max(middle.z for middle in middles) > 0.4
    assert stage.distances(middles).max() < 0.1
    assert shape.raymarch.sdf.use_source_look
    bpy.data.objects.remove(shape)
    bpy.context.view_layer.update()
    assert [own.name for own in lawn.modifiers] == before


def test_uvs_alone_turn_source_look_on(scene):
    for source, has_uvs in ((stage.cube(), True), (stage.plane(), False)):
        stage.select(source)
        bpy.ops.raymarch.add_shape(shape="MESH")
        assert bpy.context.object.raymarch.sdf.use_source_look == has_uvs


def test_generated_coordinates_stay_on_a_subdivided_source_that_a_rig_moves(scene):
    bpy.ops.object.armature_add()
    rig, body = bpy.context.object, stage.cube()
    body.vertex_groups.new(name="Bone").add(range(8), 1, "REPLACE")
    body.modifiers.new("Rig", "ARMATURE").object = rig
    body.modifiers.new("Smooth", "SUBSURF")
    stage.select(body)
    bpy.ops.raymarch.add_shape(shape="MESH")
    poses = []
    for step in (0, 2):
        rig.pose.bones[0].location.x = step
        poses.append(stage.read().solid.sources.looks.looks[0].mesh)
    assert abs(poses[1].positions - poses[0].positions).max() > 1.9
    assert abs(poses[1].generated - poses[0].generated).max() < 1e-5
    assert abs(abs(poses[0].generated).max(axis=-1) - 1).max() < 1e-5  # They lie on the cube before it is smoothed.
