import re

import bmesh
import bpy
import numpy as np
import oracle
import pytest
import stage


def converted(voxel_size):
    bpy.ops.raymarch.convert_to_mesh(voxel_size=voxel_size)
    made = bpy.context.view_layer.objects.active
    mesh = bmesh.new()
    mesh.from_mesh(made.data)
    assert all(edge.is_contiguous for edge in mesh.edges)
    assert all(vertex.is_manifold for vertex in mesh.verts)
    return made, np.array([vertex.co + made.location for vertex in mesh.verts]), mesh.calc_volume(signed=True)


@pytest.mark.parametrize(
    ("kind", "volume"), [("SPHERE", 4 / 3 * np.pi), ("BOX", 8), ("CONE", 2 / 3 * np.pi), ("TORUS", np.pi**2 / 8)]
)
def test_volume_is_within_half_a_percent(scene, kind, volume):
    stage.shape(kind, (3, 1, 2), rotation=(0.3, 0.2, 0.9) if kind != "BOX" else (0, 0, 0))
    assert converted(0.05)[2] == pytest.approx(volume, rel=0.005)


def test_edges_and_corners_are_crisp(scene):
    box = stage.shape("BOX", rotation=(0.3, 0.2, 0.9))
    _, vertices, _ = converted(0.1)
    local = oracle.to_local(box, vertices)
    assert np.abs(oracle.box_distance(local, 1)).max() < 0.01
    assert (
        np.median([oracle.norm(local - corner).min() for corner in 2 * np.indices((2, 2, 2)).reshape(3, -1).T - 1])
        < 0.02
    )


@pytest.mark.parametrize("seed", range(3))
def test_detail_near_the_voxel_size_stays_manifold(scene, seed):
    stage.shape("GYROID", rotation=np.random.default_rng(seed).uniform(0, 6, 3), turns=4 + seed, thickness=0.3)
    assert converted(0.09)[2] > 0


def test_the_selected_shapes_are_meshed_with_colours_and_not_drawn_twice(scene):
    left = stage.shape(location=(-0.8, 0, 0), color=(1, 0, 0))
    right = stage.shape(location=(0.8, 0, 0), color=(0, 0, 1), blend=0.5)
    stage.shape(location=(0, 0, 5), name="Other")
    stage.select(left, right)
    bpy.context.view_layer.objects.active = None
    made, vertices, _ = converted(0.08)
    colors = np.array([point.color[:3] for point in made.data.color_attributes["Color"].data])
    _, share = oracle.combined("UNION", *(oracle.norm(vertices - (x, 0, 0)) - 1 for x in (-0.8, 0.8)), 0.5)
    assert colors == pytest.approx(np.stack([1 - share, 0 * share, share], axis=1), abs=1e-3)
    assert left.raymarch.role == "SHAPE"
    assert stage.read().solid.origin == pytest.approx((0, 0, 5))


def test_ground_is_cut_to_a_closed_slab(scene):
    stage.shape("PLANE"), stage.shape(order=1)
    assert converted(0.1)[2] > 4


@pytest.mark.parametrize("voxel_size", [1e-4, 1e-8])
def test_too_fine_a_voxel_is_refused_with_one_that_fits(scene, voxel_size):
    stage.shape()
    with pytest.raises(RuntimeError, match="would exhaust memory") as refusal:
        bpy.ops.raymarch.convert_to_mesh(voxel_size=voxel_size)
    suggested = float(re.search(r"; (\S+) or more", str(refusal.value))[1])
    assert 1e6 < 1.5 * 4 * np.pi / suggested**2 < 8e6  # a quad for each crossed edge
    assert len(bpy.data.meshes) == 0


def test_a_baked_sequence_shows_one_mesh_on_each_frame(scene):
    scene.frame_end = 3
    stage.key(stage.shape(), "location", {1: (0, 0, 0), 3: (4, 0, 0)})
    bpy.ops.raymarch.bake_meshes(voxel_size=0.2)
    for frame in (3, 1, 2):
        scene.frame_set(frame)
        (shown,) = [
            item for item in scene.objects if item.type == "MESH" and item.visible_get() and not item.hide_render
        ]
        assert shown.location.x == pytest.approx(2 * frame - 2, abs=0.05)
        assert stage.read().is_blank
