import re

import bmesh
import bpy
import numpy as np
import oracle
import pytest
import stage
from mathutils import Vector
from mathutils.bvhtree import BVHTree


def converted(voxel_size=0, **options):
    bpy.ops.raymarch.convert_to_mesh(voxel_size=voxel_size, **options)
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


@pytest.mark.parametrize("voxel_size", [1.2345e-4, 1e-8])
def test_too_fine_a_voxel_is_refused_with_one_that_fits(scene, voxel_size):
    stage.shape()
    with pytest.raises(RuntimeError, match=f"of {voxel_size} would exhaust memory") as refusal:
        bpy.ops.raymarch.convert_to_mesh(voxel_size=voxel_size)
    suggested = float(re.search(r"; (\S+) or more", str(refusal.value))[1])
    assert 1e6 < 1.5 * 4 * np.pi / suggested**2 < 8e6  # a quad for each crossed edge
    assert len(bpy.data.meshes) == 0


def face_points(made):
    return np.array([face.center + made.location for face in made.data.polygons])


@pytest.mark.arithmetic
@pytest.mark.parametrize(("offset", "turn"), [(0.137, 0), (0.13, 0.1), (-0.31, 0.4)])
def test_a_fine_groove_in_a_slab_survives(scene, offset, turn):
    stage.shape("BOX", scale=(1, 1, 0.1))
    cutter = stage.shape(
        "BOX", (offset, 0, 0.1), scale=(0.004, 9, 0.005), rotation=(0, 0, turn), operation="SUBTRACT", order=1
    )
    made, _, _ = converted()
    assert len(made.data.polygons) < 20_000
    for along in np.linspace(-0.75, 0.75, 300):
        for across, height in ((0, 0.095), (0.008, 0.1), (-0.008, 0.1)):
            above = cutter.matrix_world @ Vector((across / 0.004, along / 9, 100))
            hit = made.ray_cast(above - made.location, (0, 0, -1))[1] + made.location
            assert hit.z == pytest.approx(height, abs=0.001)


@pytest.mark.arithmetic
def test_faces_gather_where_the_surface_curves(scene):
    stage.shape("BOX", scale=(2, 2, 0.5))
    stage.shape(location=(0, 0, 0.5), scale=0.1, order=1)
    made, _, _ = converted()
    from_bump = oracle.norm(face_points(made) - (0, 0, 0.5))
    assert np.count_nonzero(from_bump < 0.2) > 10 * np.count_nonzero(oracle.norm(face_points(made) - (1, 1, 0.5)) < 0.2)


@pytest.mark.arithmetic
@pytest.mark.parametrize("budget", [1000, 6000])
def test_the_face_budget_is_kept_and_used(scene, budget):
    stage.shape("TORUS", thickness=0.4)
    made, _, volume = converted(face_budget=budget)
    assert budget / 3 < len(made.data.polygons) <= budget
    assert volume == pytest.approx(2 * np.pi**2 * 0.4**2, rel=0.05)


def crossings_and_folds(made):
    """Counts the pairs of triangles that Blender's own tree finds crossing, and the edges that fold right back."""
    triangles = [triangle.vertices[:] for triangle in made.data.loop_triangles]
    tree = BVHTree.FromPolygons([vertex.co for vertex in made.data.vertices], triangles, all_triangles=True)
    mesh = bmesh.new()
    mesh.from_mesh(made.data)
    return len(tree.overlap(tree)), sum(edge.calc_face_angle() > 2.9 for edge in mesh.edges)


def add_random_shapes(seed):
    random = np.random.default_rng(seed)
    for order, kind in enumerate(random.choice(["SPHERE", "BOX", "CONE", "STAR", "TORUS", "CYLINDER"], 5)):
        placement = {"rotation": random.uniform(0, 6, 3), "scale": random.uniform(0.5, 1), "order": order}
        operation = "SUBTRACT" if order == 3 else "UNION"
        stage.shape(kind, random.uniform(-1, 1, 3), operation=operation, blend=random.choice([0, 0.2]), **placement)


@pytest.mark.arithmetic
@pytest.mark.parametrize("seed", range(2, 8))
def test_random_shapes_do_not_cross_themselves(scene, seed):
    add_random_shapes(seed)
    made, _, _ = converted(**({"voxel_size": 0.05} if seed % 2 else {"face_budget": 10_000}))
    assert crossings_and_folds(made) == (0, 0)
    assert not made.data.validate()


def test_a_cube_that_is_cut_obliquely_takes_few_faces(scene):
    stage.shape("BOX")
    normal = np.array([1, 1, 1]) / np.sqrt(3)
    turn = Vector(normal).to_track_quat().to_euler()
    stage.shape("BOX", normal * (2 / np.sqrt(3) + 3), scale=3, rotation=turn, operation="SUBTRACT", order=1)
    made, vertices, volume = converted()
    assert crossings_and_folds(made) == (0, 0)
    assert len(made.data.polygons) < 1000
    assert np.ptp(vertices, axis=0) == pytest.approx(2, abs=1e-3)
    assert volume == pytest.approx(8 - 1 / 6, abs=2e-3)


@pytest.mark.arithmetic
def test_a_melted_plate_keeps_its_size_and_does_not_cross_itself(scene):
    plate = stage.cube(scale=(30, 20, 1))
    bpy.ops.object.transform_apply()
    stage.select(stage.shape("MESH", source=plate))
    made, vertices, _ = converted()
    assert crossings_and_folds(made) == (0, 0)
    assert np.ptp(vertices, axis=0) == pytest.approx((60, 40, 2), abs=0.02)


@pytest.mark.arithmetic
@pytest.mark.parametrize("seed", range(2))
def test_random_shapes_are_watertight_and_on_the_surface(scene, seed):
    add_random_shapes(seed)
    made, vertices, _ = converted(face_budget=12_000)
    assert not made.data.validate()
    for item in scene.objects:
        item.raymarch.sdf.mute = False
    assert np.quantile(np.abs(stage.distances(np.vstack([vertices, face_points(made)]))), 0.995) < 0.01


def test_normals_are_those_of_the_true_surface(scene):
    stage.shape("CYLINDER")
    made, vertices, _ = converted()
    corners = vertices[[loop.vertex_index for loop in made.data.loops]]
    is_cap = np.repeat(*zip(*((abs(face.normal.z) > 0.7, face.loop_total) for face in made.data.polygons), strict=True))
    expected = corners * np.where(is_cap[:, None], (0, 0, 1), (1, 1, 0))
    normals = np.array([corner.vector for corner in made.data.corner_normals])
    cosines = (normals * expected).sum(axis=1) / oracle.norm(expected)
    areas = np.repeat(*zip(*((face.area, face.loop_total) for face in made.data.polygons), strict=True))
    assert areas[cosines < np.cos(np.radians(1))].sum() < 1e-4 * areas.sum()


@pytest.mark.arithmetic
def test_a_speck_of_paint_on_a_flat_wall_is_kept(scene):
    stage.shape("BOX", color=(1, 1, 1))
    stage.shape(location=(0.3, -1, 0.2), scale=0.012, operation="PAINT", order=1, color=(1, 0, 0))
    made, vertices, _ = converted()
    red = vertices[[point.color[1] < 0.5 for point in made.data.color_attributes["Color"].data]]
    assert np.ptp(red, axis=0) == pytest.approx((0.024, 0, 0.024), abs=0.007)


def test_the_whole_material_is_kept_and_solid_mode_shows_the_colours(scene):
    stage.shape(location=(-0.8, 0, 0), color=(1, 0.7, 0.2), metallic=1, roughness=0.1)
    stage.shape(location=(0.8, 0, 0), color=(0, 0, 1), roughness=0.6, blend=0.5, order=1)
    made, vertices, _ = converted(0.08)
    _, share = oracle.combined("UNION", *(oracle.norm(vertices - (x, 0, 0)) - 1 for x in (-0.8, 0.8)), 0.5)
    for name, expected in (("Metallic", 1 - share), ("Roughness", 0.1 + 0.5 * share)):
        assert [point.value for point in made.data.attributes[name].data] == pytest.approx(expected, abs=1e-3)
        for material in made.data.materials:
            node = material.node_tree.nodes["Principled BSDF"].inputs[name].links[0].from_node
            while node.type == "MATH":
                node = node.inputs[0].links[0].from_node
            assert node.attribute_name == name
    shown = np.array([made.data.materials[face.material_index].diffuse_color[:3] for face in made.data.polygons])
    is_left = face_points(made)[:, :1] < 0
    assert shown == pytest.approx(np.where(is_left, (1, 0.7, 0.2), (0, 0, 1)), abs=1e-3)


@pytest.mark.parametrize(("use_joined", "muted"), [(True, {"A", "B", "C", "Cut"}), (False, {"A"})])
def test_one_shape_is_torn_from_its_blend_only_on_request(scene, use_joined, muted):
    stage.shape("PLANE", (0, 0, -3), name="Ground")
    chosen, *_ = (stage.shape(location=(2.1 * i, 0, 0), name=name, blend=0.4, order=1) for i, name in enumerate("ABC"))
    stage.shape(location=(5, 0, 0), scale=0.5, name="Cut", operation="SUBTRACT", order=2)
    stage.shape(location=(0, 4, 0), name="Apart", blend=0.4, order=3)
    stage.select(chosen)
    converted(0.2, use_joined=use_joined)
    assert {item.name for item in scene.objects if item.raymarch.sdf.mute} == muted
