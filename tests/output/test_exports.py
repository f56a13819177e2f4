"""What leaves Blender comes back as it looked."""

import bpy
import fresh
import numpy as np
import pytest
import stage
from live import in_cycles, live, middle, moving_ball, near, values

from raymarch_sonar.raymarch_addon import compat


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


@pytest.fixture
def lit(scene):
    in_cycles(scene, 32)
    scene.raymarch.render_shapes = "NATIVE"
    scene.world = bpy.data.worlds.new("World")
    compat.ensure_node_tree(scene.world).nodes["Background"].inputs["Color"].default_value = (0.3, 0.3, 0.3, 1)
    stage.aim(stage.link(bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN"))), (-2, -4, 3)).data.energy = 3
    return scene


def through_gltf(path):
    """Replaces the active object with what comes back from a file."""
    made = bpy.context.view_layer.objects.active
    bpy.ops.export_scene.gltf(filepath=str(path), use_selection=True)
    bpy.data.objects.remove(made)
    bpy.ops.import_scene.gltf(filepath=str(path))
    return bpy.context.view_layer.objects.active


def error(picture, expected):
    return np.abs(picture - expected)[..., :3].sum() / expected[..., :3].sum()


def wood(coordinates, scale):
    """Returns a material with a grain that is made inside a node group."""
    group = bpy.data.node_groups.new("Grain", "ShaderNodeTree")
    group.interface.new_socket("Color", in_out="OUTPUT", socket_type="NodeSocketColor")
    wave, output = group.nodes.new("ShaderNodeTexWave"), group.nodes.new("NodeGroupOutput")
    wave.inputs["Scale"].default_value, wave.inputs["Distortion"].default_value = scale, 3
    if coordinates:
        group.links.new(group.nodes.new("ShaderNodeTexCoord").outputs[coordinates], wave.inputs["Vector"])
    group.links.new(wave.outputs["Color"], output.inputs[0])
    material = bpy.data.materials.new("Wood")
    tree = compat.ensure_node_tree(material)
    grain, ramp = stage.assign(tree.nodes.new("ShaderNodeGroup"), node_tree=group), tree.nodes.new("ShaderNodeValToRGB")
    ramp.color_ramp.elements[0].color, ramp.color_ramp.elements[1].color = (0.1, 0.03, 0.01, 1), (0.7, 0.4, 0.15, 1)
    tree.links.new(grain.outputs[0], ramp.inputs[0])
    tree.links.new(ramp.outputs[0], tree.nodes["Principled BSDF"].inputs["Base Color"])
    return material


@pytest.mark.parametrize("blend", [0, 0.3])
def test_plastic_neon_and_metal_stay_so_in_gltf(lit, tmp_path, blend):
    stage.shape(location=(-1.9, 0, 0), color=(0.05, 0.1, 1), emission=3)
    stage.shape(color=(0.8, 0.05, 0.05), roughness=0.7, blend=blend, order=1)
    stage.shape(location=(1.9, 0, 0), color=(0.8, 0.05, 0.05), metallic=1, roughness=0.2, blend=blend, order=2)
    expected = stage.render()
    bpy.ops.raymarch.convert_to_mesh(voxel_size=0.06)
    assert error(stage.render(), expected) < 0.02
    imported = through_gltf(tmp_path / "balls.glb")
    assert error(stage.render(), expected) < 0.05
    for x, metallic, roughness in ((0, 0, 0.7), (1.9, 1, 0.2)):
        face = imported.data.polygons[lit.ray_cast(bpy.context.evaluated_depsgraph_get(), (x, -5, 0), (0, 1, 0))[3]]
        inputs = imported.data.materials[face.material_index].node_tree.nodes["Principled BSDF"].inputs
        assert (inputs["Metallic"].default_value, inputs["Roughness"].default_value) == near((metallic, roughness))


@pytest.mark.parametrize("coordinates", ["Object", "Generated", None])
def test_converting_leaves_textures_where_they_were(lit, coordinates):
    material = wood(coordinates, 1.5)
    stage.aim(lit.camera, (0, -0.3, 0.05))
    stage.shape("CYLINDER", (-0.05, 0, 0), scale=0.04, rotation=(0.3, 0.5, 0), material=material)
    stage.shape("BOX", (0.055, 0, 0), scale=(0.02, 0.02, 0.05), material=material)
    expected = stage.render()
    bpy.ops.raymarch.convert_to_mesh(face_budget=5000)
    assert error(stage.render(), expected) < 0.03
    assert not [node for node in bpy.data.node_groups["Grain"].nodes if node.type == "ATTRIBUTE"]


def test_a_wooden_mug_with_a_gold_handle_arrives_in_gltf_with_few_faces(lit, tmp_path):
    material = wood("Object", 1)
    stage.aim(lit.camera, (1, -6, 3))
    stage.shape("CYLINDER", rounding=0.08, material=material)
    gold = {"color": (1, 0.7, 0.25), "metallic": 1, "roughness": 0.25}
    stage.shape("TORUS", (1.1, 0, 0), scale=0.6, rotation=(np.pi / 2, 0, 0), order=1, **gold)
    stage.shape("CYLINDER", (0, 0, 0.3), scale=(0.85, 0.85, 1), operation="SUBTRACT", order=2, material=material)
    stage.shape(location=(0, -1, 0), scale=0.25, operation="PAINT", order=3, color=(0, 1, 0.2), emission=2)
    expected = stage.render()
    bpy.ops.raymarch.convert_to_mesh(face_budget=1500, use_textures=True, texture_size=512)
    assert len(bpy.context.view_layer.objects.active.data.polygons) <= 1500
    assert (len(bpy.data.scenes), len(bpy.data.meshes), len(bpy.data.materials)) == (1, 1, 2)
    assert [group.name for group in bpy.data.node_groups] == ["Grain"]
    assert [image.packed_file is not None for image in bpy.data.images if image.type != "RENDER_RESULT"] == [True] * 5
    through_gltf(tmp_path / "mug.glb")
    assert error(stage.render(), expected) < 0.08


@pytest.mark.parametrize("kind", ["abc", "usdc"])
def test_a_live_mesh_is_exported_without_its_shapes(scene, tmp_path, kind):
    stage.assign(scene, frame_start=3, frame_end=6)
    moving_ball(color=(1, 0, 0))
    live()
    options = {"selected" if kind == "abc" else "selected_objects_only": True}
    (imported,) = reimported(kind, tmp_path / f"ball.{kind}", **options)
    assert_is_the_moving_red_ball(imported)


@pytest.mark.parametrize("kind", ["abc", "usdc"])
def test_a_collection_is_exported_with_a_live_mesh_of_its_shapes(scene, tmp_path, kind):
    stage.assign(scene, frame_start=3, frame_end=6)
    moving_ball(color=(1, 0, 0), collection=stage.collection("Export"))
    live()
    (imported,) = reimported(kind, tmp_path / f"ball.{kind}", collection="Export")
    assert_is_the_moving_red_ball(imported)
