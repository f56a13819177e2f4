"""A native shape that is hidden from some rays, against the same scene without it."""

import bpy
import pytest
import stage
from test_native import native, principled, replaced  # noqa: F401


@pytest.fixture
def bump(native):  # noqa: F811
    """It is melted into the middle of a box's face. Their colours tell their normals, whatever the light."""
    stage.assign(native.render, resolution_x=64, resolution_y=48)
    stage.aim(native.camera, (2.5, -4, 2))
    facing = principled(Base_Color=(0, 0, 0, 1), IOR=1, Emission_Strength=1)
    tree = facing.node_tree
    normal = tree.nodes.new("ShaderNodeNewGeometry").outputs["Normal"]
    tree.links.new(normal, tree.nodes["Principled BSDF"].inputs["Emission Color"])
    stage.shape("BOX", material=facing)
    return stage.shape(location=(0.2, -1.1, 0.1), scale=0.5, blend=0.2, order=1, material=facing)


def test_a_shape_that_the_camera_misses_leaves_its_neighbour_whole(bump):
    bump.visible_camera = False
    assert stage.differing(replaced(bump), stage.render()) == 0


def test_a_mirror_that_misses_a_shape_shows_its_neighbour_whole_and_the_camera_both(native, bump):  # noqa: F811
    joined = stage.render()
    bump.visible_glossy = False
    assert stage.differing(stage.render(), joined) == 0
    stage.plane(location=(0, -3, 0), rotation=(1.5708, 0, 0)).data.materials.append(principled(Metallic=1, Roughness=0))
    stage.aim(native.camera, (1.5, -2, 0.3), (0, -5, 0))
    hidden = stage.render()
    bump.visible_glossy = True
    shown, alone = replaced(bump), stage.render()
    assert stage.differing(shown, alone, 0.3) > 0.04
    assert stage.differing(hidden, alone, 0.3) < 0.004


@pytest.mark.parametrize("is_indirect_only", [False, True])
def test_a_shape_that_the_camera_misses_catches_no_layer_rings_and_blocks_them_as_a_mesh_does(native, is_indirect_only):  # noqa: F811
    stage.aim(native.camera, (0, -6, 4))
    stage.plane(location=(0, 0, -1))
    stage.emitter((2.5, 0, 1), amplitude=99, exponent=0.1, falloff=0, line_of_sight=True)
    bpy.ops.raymarch.enable_render()
    bare = stage.render()
    hidden = stage.collection("Hidden")
    bpy.context.view_layer.layer_collection.children["Hidden"].indirect_only = is_indirect_only
    group = stage.assign(stage.group(collection=hidden), visible_camera=is_indirect_only)
    stage.shape("BOX", scale=0.7, parent=group, collection=hidden)
    picture = replaced(group)
    cube = stage.assign(stage.cube(scale=0.7), visible_camera=False)
    cube.data.materials.append(principled())
    assert stage.differing(picture, bare, 0.2) > 0.03
    assert stage.differing(picture, stage.render(), 0.2) < 0.005
