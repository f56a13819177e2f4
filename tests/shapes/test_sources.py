"""Meshes, points, revolves, tubes and wrapped lettering against their definitions."""

import bmesh
import bpy
import numpy as np
import oracle
import pytest
import stage
from mathutils import Matrix
from mathutils.bvhtree import BVHTree
from test_shapes import assert_lipschitz, assert_solid, curve_through, points_round
from test_tracing import passes
from walker import walking_rig

from raymarch_sonar.raymarch_addon.core.sources.points import MAX_SPHERES
from raymarch_sonar.raymarch_addon.output.layer.passes import DATA
from raymarch_sonar.raymarch_addon.render.sources import grids

DETAIL = 32
VOXEL = 2 / DETAIL  # of a mesh that is 2 m long
POINTS = np.random.default_rng(0).uniform(-1.7, 1.7, (6000, 3))


def mesh_object(build):
    mesh, data = bmesh.new(), bpy.data.meshes.new("Mesh")
    build(mesh)
    mesh.to_mesh(data)
    mesh.free()
    return stage.link(bpy.data.objects.new("Mesh", data))


def mesh_shape(build, **options):
    return stage.shape("MESH", source=mesh_object(build), detail=DETAIL, **options)


def box(mesh, half_size=(1, 1, 1), centre=(0, 0, 0)):
    bmesh.ops.create_cube(mesh, size=2, matrix=Matrix.Translation(centre) @ Matrix.Diagonal((*half_size, 1)))


def ball(mesh):
    bmesh.ops.create_icosphere(mesh, subdivisions=4, radius=1)


def inside_out(mesh):
    bmesh.ops.reverse_faces(mesh, faces=mesh.faces)


def patchy(mesh):
    bmesh.ops.reverse_faces(mesh, faces=list(mesh.faces)[::3])


def split(mesh):
    bmesh.ops.split_edges(mesh, edges=mesh.edges)


def holed(mesh):
    bmesh.ops.delete(mesh, geom=list(mesh.faces)[::40], context="FACES")


def assert_no_steeper_than_its_grid(points):
    others = points + np.random.default_rng(1).normal(size=points.shape) * 0.01
    first, second = np.split(stage.distances(np.concatenate([points, others]), prune=False), 2)
    assert (np.abs(first - second) <= np.sqrt(3) * oracle.norm(points - others) + 1e-5).all()


@pytest.mark.parametrize("damage", [None, inside_out, patchy, split, holed])
def test_a_damaged_mesh_gives_the_distances_of_the_sound_one(scene, damage):
    source = mesh_object(lambda mesh: (ball(mesh), damage and damage(mesh)))
    stage.assign(source, location=(9, 9, 9), hide_viewport=True)
    stage.shape("MESH", (0.1, 0, 0), scale=(-1.2, 1.2, 1.2), rotation=(1, 2, 3), source=source, detail=DETAIL)
    expected = oracle.norm(POINTS - (0.1, 0, 0)) - 1.2
    error = np.abs(stage.distances(POINTS) - expected)
    assert error[np.abs(expected) < 0.1].max() < 0.15 * VOXEL
    assert error[(expected > -0.5) & (expected < 0.7)].max() < 0.5 * VOXEL


def test_overlapping_parts_and_an_open_box_are_solid(scene):
    def build(mesh):
        box(mesh, (0.6, 0.6, 0.6), (0.4, 0.4, 0.4))
        bmesh.ops.delete(mesh, geom=mesh.faces[:1], context="FACES")
        box(mesh, (0.6, 0.6, 0.6), (-0.4, -0.1, -0.1))

    mesh_shape(build)
    expected = np.minimum(*(oracle.box_distance(POINTS - at, 0.6) for at in (0.4, (-0.4, -0.1, -0.1))))
    values = stage.distances(POINTS)
    assert (values[expected < -0.5 * VOXEL] < 0).all()
    near = (expected > 0) & (expected < 2 * VOXEL)
    assert values[near] == pytest.approx(expected[near], abs=np.sqrt(3) / 2 * VOXEL)  # a corner may fall amid a cell
    assert_no_steeper_than_its_grid(POINTS)


def test_suzanne_against_blenders_own_search(scene):
    source = mesh_shape(bmesh.ops.create_monkey).raymarch.sdf.source
    tree = BVHTree.FromObject(source, bpy.context.evaluated_depsgraph_get())
    points = POINTS[:2500] * (1, 0.7, 0.7)
    nearest = np.array([tree.find_nearest(point)[3] for point in points])
    values, voxel = stage.distances(points), 2.73 / DETAIL
    assert (np.abs(np.abs(values) - nearest)[nearest < 0.5] < 0.5 * voxel).mean() > 0.85  # the eyes are sheets
    assert (stage.distances([(0, 0, 0.3), (0.35, -0.4, 0.25), (0, -0.6, -0.5)]) < 0).all()
    assert (stage.distances([vertex.co for vertex in source.data.vertices]) < 0.75 * voxel).all()
    assert (values[np.abs(points[:, 2]) > 1.1] > 0).all()
    assert_no_steeper_than_its_grid(2 * POINTS)


@pytest.mark.parametrize("half_size", [(1, 1, 0), (1, 1, 0.004), (1, 1, 0.025), (1, 0.004, 0.004)])
def test_sheets_foils_and_wires_have_no_holes(scene, half_size):
    turn = Matrix.Rotation(0.5, 4, (1, 2, 3))

    def build(mesh):
        box(mesh, half_size) if half_size[2] else bmesh.ops.create_grid(mesh, x_segments=3, y_segments=3, size=1)
        mesh.transform(turn)

    sdf = mesh_shape(build).raymarch.sdf
    rotation = np.array(turn.to_3x3())
    middle = POINTS / 1.8 * (*half_size[:2], 0) @ rotation.T
    assert (stage.distances(middle) < 0).all()
    assert (stage.distances(middle + 2 * VOXEL * rotation[:, 2]) > 0).all()
    assert_no_steeper_than_its_grid(middle + POINTS[::-1] / 10)
    if not half_size[2]:
        sdf.sheet_thickness = 0.4
        assert stage.distances(middle + 0.2 * rotation[:, 2]) == pytest.approx(0, abs=0.1 * VOXEL)


def test_meshes_among_other_shapes_prune_exactly(scene):
    rng = np.random.default_rng(2)
    sources = [mesh_object(bmesh.ops.create_monkey), mesh_object(box)]
    for order in range(30):
        kind, operation = rng.choice(["MESH", "SPHERE"]), rng.choice(["UNION"] * 3 + ["SUBTRACT"]) if order else "UNION"
        options = {"scale": rng.uniform(0.1, 0.6), "rotation": rng.uniform(0, 6, 3), "blend": rng.uniform(0, 0.2)}
        options |= {"source": sources[order % 2], "detail": 12, "operation": operation, "order": order}
        stage.shape(kind, rng.uniform(-1, 1, 3), **options)
    points = rng.uniform(-1.2, 1.2, (30_000, 3))
    assert stage.distances(points) == pytest.approx(stage.distances(points, prune=False), abs=1e-5)


def test_each_of_several_meshes_keeps_its_own_grid(scene):
    mesh_shape(ball, location=(-3, 0, 0)), mesh_shape(box, location=(3, 0, 0))
    assert stage.distances([(-3.9, 0.9, 0), (3.9, 0.9, 0)]) == pytest.approx([0.273, -0.1], abs=0.4 * VOXEL)


def test_only_deforming_bakes_again(scene, monkeypatch):
    baked, bake = [], grids.bake
    monkeypatch.setattr(grids, "bake", lambda device, mesh: baked.append(mesh) or bake(device, mesh))
    item = mesh_shape(ball)
    source = stage.assign(item.raymarch.sdf.source, hide_viewport=True, hide_render=True)
    stage.key(item, "location", {1: (0, 0, 0), 3: (1, 0, 0)})
    stage.key(source.modifiers.new("Swell", "DISPLACE").id_data, 'modifiers["Swell"].strength', {3: 0, 4: 1})
    covered = []
    for frame in (1, 2, 3, 4):
        scene.frame_set(frame)
        covered.append(stage.render()[..., 3].sum())
        assert len(baked) == 1 + (frame == 4)
    assert covered[3] / covered[2] == pytest.approx(1.5**2, rel=0.06)


def test_a_hidden_skinned_mesh_follows_its_rig_in_a_kept_reader(scene, tmp_path):
    rig, _ = walking_rig(tmp_path)
    source = stage.assign(mesh_object(lambda mesh: box(mesh, (0.2, 0.2, 0.5), (0, -0.15, 0.5))), parent=rig)
    source.vertex_groups.new(name="Shin").add(range(8), 1, "REPLACE")
    source.modifiers.new("Skin", "ARMATURE").object, source.hide_viewport = rig, True
    stage.shape("MESH", parent=source, source=source, detail=DETAIL)
    reader = stage.SceneReader()
    for frame in (1, 5, 10):
        scene.frame_set(frame)
        program, shin = stage.read(reader).solid, rig.pose.bones["Shin"]
        moved = np.array(rig.matrix_world @ shin.matrix @ shin.bone.matrix_local.inverted())
        on_faces = (np.concatenate([np.eye(3), -np.eye(3)]) * (0.2, 0.2, 0.5) + (0, -0.15, 0.5)) @ moved[:3, :3].T
        sampler = stage.Sampler(stage.Device(stage.main_shaders()), program)
        assert sampler.distances(on_faces + moved[:3, 3] - program.origin) == pytest.approx(0, abs=0.005)


def test_a_kept_source_hides_its_shape_and_the_fillet_is_the_goos(scene):
    mesh_shape(ball, keep_source=True, color=(1, 0, 0))
    surface = POINTS / oracle.norm(POINTS)[:, None]
    assert 0 < stage.distances(surface).min() < stage.distances(surface).max() < VOXEL
    stage.shape(location=(0, 0, 1.1), scale=0.4, blend=0.4, order=1, color=(0, 1, 0))
    raised = surface[stage.distances(surface) < 0]
    assert (oracle.norm(raised - (0, 0, 1.1)) > 0.5).any()  # well beyond the goo's own sphere
    assert stage.sampled("materials", raised)["color"] == pytest.approx(np.tile((0, 1, 0), (len(raised), 1)))


def test_a_mesh_converts_to_a_closed_mesh(scene):
    mesh_shape(lambda mesh: (box(mesh, (0.7, 0.7, 0.7)), mesh.transform(Matrix.Rotation(0.4, 4, (1, 1, 0)))))
    stage.select()
    bpy.ops.raymarch.convert_to_mesh(voxel_size=0.03)
    mesh = bmesh.new()
    mesh.from_mesh(bpy.context.view_layer.objects.active.data)
    assert all(edge.is_manifold for edge in mesh.edges)
    assert mesh.calc_volume() == pytest.approx(1.4**3, rel=0.02)


def test_bad_sources_are_named(scene):
    stage.shape("MESH", name="Lost")
    stage.shape("MESH", name="Bare", source=vertices(np.eye(3)))
    stage.shape("MESH", name="Fine", source=mesh_object(box), detail=1000)
    stage.shape("REVOLVE", name="Axis", source=curve_through([(0, 0, 0), (0, 0, 1)], closed=False))
    stage.shape("POINTS", name="Unborn", source=vertices(np.zeros((0, 3))))
    causes = dict(problem.split(": ") for problem in stage.problems())
    expected = {"Lost": "needs a mesh", "Bare": "has no faces", "Fine": "the limit is", "Axis": "beside its axis"}
    assert causes.keys() == expected.keys()
    assert all(words in causes[name] for name, words in expected.items())


def vertices(positions, radii=None, colors=None):
    data = bpy.data.meshes.new("Points")
    data.from_pydata(positions.tolist(), [], [])
    if radii is not None:
        data.attributes.new("radius", "FLOAT", "POINT").data.foreach_set("value", radii)
    if colors is not None:
        data.attributes.new("Color", "FLOAT_COLOR", "POINT").data.foreach_set("color", colors.ravel())
    return stage.link(bpy.data.objects.new("Points", data))


@pytest.mark.parametrize("count", [50, MAX_SPHERES + 1])
def test_points_are_spheres_with_their_own_radius_and_color(scene, count):
    rng = np.random.default_rng(3)
    centres, radii, colors = rng.uniform(-1, 1, (count, 3)), rng.uniform(0.01, 0.06, count), rng.random((count, 4))
    item = stage.shape("POINTS", (1, 0, 0), scale=2, rotation=(1, 2, 3), source=vertices(centres, radii, colors))
    points = points_round(rng, item, 600, 1)
    each = 2 * (oracle.norm(oracle.to_local(item, points)[:, None] - centres) - radii)
    assert stage.distances(points) == pytest.approx(each.min(axis=1), abs=1e-5)
    assert stage.sampled("materials", points)["color"] == pytest.approx(colors[each.argmin(axis=1), :3], abs=1e-5)
    item.raymarch.sdf.blend = 0.2
    if count <= MAX_SPHERES:
        assert_lipschitz(rng, points)
    else:  # they are now baked, and take their colours from the nearest few
        assert_no_steeper_than_its_grid(points)
        colors_now = stage.sampled("materials", points)["color"]
        assert np.corrcoef(colors_now[:, 0], colors[each.argmin(axis=1), 0])[0, 1] > 0.6


@pytest.mark.parametrize("others", [0, MAX_SPHERES])
def test_two_points_melt_as_two_spheres_do(scene, others):
    centres = np.concatenate([[(-0.6, 0, 0), (0.6, 0, 0)], np.random.default_rng(4).uniform(20, 30, (others, 3))])
    stage.shape("POINTS", source=vertices(centres), point_radius=0.5, blend=0.7)
    expected = oracle.smin(*(oracle.norm(POINTS - centre) - 0.5 for centre in centres[:2]), 0.7)
    assert stage.distances(POINTS, prune=False) == pytest.approx(expected, abs=2e-5)
    steps = np.eye(3) * 1e-2
    slopes = [(stage.distances(POINTS + step, prune=False) - expected) / 1e-2 for step in steps]
    gradients = stage.Sampler(stage.Device(stage.main_shaders()), program := stage.read().solid).gradients
    assert np.median(oracle.norm(gradients(POINTS - program.origin, 1e-3)[:, :3] - np.transpose(slopes))) < 0.02


def scattered_cloud(scene, **options):
    """The shape, its centres, and for each pixel of a close view: the ray, and how far it got."""
    centres = np.random.default_rng(5).uniform(-2, 2, (MAX_SPHERES + 1, 3))
    item = stage.shape("POINTS", rotation=(1, 2, 3), source=vertices(centres), point_radius=0.04, **options)
    stage.assign(scene.render, resolution_x=48, resolution_y=36)
    scene.camera.data.lens = 400
    origins, directions = oracle.camera_rays(scene)
    depth = passes(scene)[DATA][..., 3]
    return item, centres, origins, directions, np.where(depth < 1e9, depth / directions[..., 1], np.inf)


@pytest.mark.parametrize("scale", [1, (1.3, 0.8, 1)])
def test_rays_meet_the_first_sphere_of_a_cloud(scene, scale):
    item, centres, origins, directions, found = scattered_cloud(scene, scale=scale)
    start = oracle.to_local(item, origins)
    travel = oracle.to_local(item, origins + directions) - start
    speed = oracle.norm(travel)
    first = np.min([oracle.hit_sphere(start, travel / speed[..., None], own, 0.04) for own in centres], axis=0) / speed
    assert 0.5 < np.isfinite(first).mean() < 0.95
    assert np.isclose(found, first, atol=0.004, rtol=0).mean() > 0.995


@pytest.mark.parametrize("with_box", [False, True])
def test_rays_pass_through_none_of_what_melts_between_points(scene, with_box):
    if with_box:
        stage.shape("BOX", (0.3, 0, 0), scale=0.25, order=-1)
    _, _, origins, directions, found = scattered_cloud(scene, blend=0.16)
    hit = np.isfinite(found)
    assert np.abs(stage.distances(oracle.points_at(origins, directions, found)[hit])).max() < 0.002
    way = np.linspace(4.5, np.minimum(found, 11.5), 150)
    assert stage.distances((origins + way[..., None] * directions).reshape(-1, 3)).min() > -0.002


def test_a_cloud_converts_with_its_colors(scene):
    centres = np.zeros((MAX_SPHERES + 1, 3)) + np.linspace(-1, 1, MAX_SPHERES + 1)[:, None] * (1, 0, 0)
    stage.shape("POINTS", source=vertices(centres, colors=np.insert(centres / 2 + 0.5, 3, 1, axis=1)), point_radius=0.3)
    stage.select()
    bpy.ops.raymarch.convert_to_mesh(voxel_size=0.15)
    mesh = bpy.context.view_layer.objects.active.data
    along, reds = np.transpose(
        [(own.co.x, color.color[0]) for own, color in zip(mesh.vertices, mesh.attributes["Color"].data, strict=True)]
    )
    assert reds == pytest.approx(np.clip(along / 2 + 0.5, 0, 1), abs=0.02)


def node_tree(*kinds):
    """A chain of these nodes, from the group's input to its output."""
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    nodes = [tree.nodes.new(kind) for kind in ("NodeGroupInput", *kinds, "NodeGroupOutput")]
    for before, after in zip(nodes, nodes[1:], strict=False):  # noqa: RUF007
        tree.links.new(before.outputs[0], after.inputs[0])
    return tree, nodes[1:-1]


def test_points_from_geometry_nodes(scene):
    source = stage.plane(2)
    source.modifiers.new("Points", "NODES").node_group, (node,) = node_tree("GeometryNodeMeshToPoints")
    node.inputs["Radius"].default_value = 0.3
    source.hide_viewport = True
    stage.shape("POINTS", source=source)
    assert stage.distances([(1, 1, 0), (-1, 1, 0.5)], prune=False) == pytest.approx([-0.3, 0.2], abs=1e-5)
    node.mute = True
    assert stage.distances([(1, 1, 0)], prune=False) == pytest.approx([-0.1], abs=1e-5)


def test_living_particles(scene):
    source = stage.plane(2, (0, 0, 3))
    settings = source.modifiers.new("Rain", "PARTICLE_SYSTEM").particle_system.settings
    stage.assign(settings, count=20, frame_start=1, frame_end=10, lifetime=4, particle_size=0.2)
    stage.shape("POINTS", parent=source, source=source)
    for frame in range(1, 8):
        scene.frame_set(frame)
    particles = source.evaluated_get(bpy.context.evaluated_depsgraph_get()).particle_systems[0].particles
    living = np.array([particle.location for particle in particles if particle.alive_state == "ALIVE"])
    assert 5 < len(living) < 12
    points = POINTS + np.array((0, 0, 3))
    expected = oracle.norm(points[:, None] - living).min(axis=1) - 0.2
    assert stage.distances(points, prune=False) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("as_instance", [True, False])
def test_scattered_shapes_melt_and_take_their_instances_colors(scene, as_instance):
    held = stage.collection("Held", linked=False)
    source = stage.shape(collection=held, scale=1, blend=0.5)
    centres, colors = np.array([(-1.1, 0, 0), (1.1, 0, 0)]), np.array([(1, 0, 0, 1), (0, 0, 1, 1)], "f4")
    tree, (place,) = node_tree("GeometryNodeInstanceOnPoints")
    info = tree.nodes.new("GeometryNodeObjectInfo" if as_instance else "GeometryNodeCollectionInfo")
    info.inputs[0].default_value = source if as_instance else held
    info.inputs["As Instance" if as_instance else "Separate Children"].default_value = as_instance
    tree.links.new(info.outputs["Geometry" if as_instance else 0], place.inputs["Instance"])
    vertices(centres, colors=colors).modifiers.new("Scatter", "NODES").node_group = tree
    # Each instance of a collection stays a group of its own.
    expected = oracle.smin(*(oracle.norm(POINTS - centre) - 1 for centre in centres), 0.5 * as_instance)
    assert stage.distances(POINTS, prune=False) == pytest.approx(expected, abs=1e-5)
    if bpy.app.version >= (4, 5):
        assert stage.sampled("materials", centres)["color"] == pytest.approx(colors[:, :3])


@pytest.mark.parametrize(("axis", "closed"), [(2, False), (1, False), (1, True)])
def test_revolve(scene, axis, closed):
    rng = np.random.default_rng(5)
    profile = np.array([(0.7, -0.5), (1.1, 0.1), (0.4, 0.5), (-0.2 if closed else 0.6, 1.2)])
    source = curve_through(profile if axis == 1 else np.insert(profile, 1, 0, axis=1), closed=closed)
    if not closed:
        source.data.dimensions, profile = "3D", np.concatenate([profile, [(-1, 1.2), (-1, -0.5)]])
    item = stage.shape("REVOLVE", (1, 0, 0), scale=1.5, rotation=(1, 2, 3), source=source)

    def inside(points):
        p = oracle.to_local(item, points)
        return oracle.in_polygon(np.column_stack([oracle.norm(np.delete(p, axis, axis=1)), p[:, axis]]), profile)

    assert_solid(rng, inside, points_round(rng, item))


def test_a_revolved_circle_is_a_smooth_torus(scene):
    bpy.ops.curve.primitive_nurbs_circle_add(radius=0.4)
    source = bpy.context.view_layer.objects.active
    source.data.transform(Matrix.Translation((1, 0, 0)))
    source.data.splines[0].resolution_u = 6
    stage.shape("REVOLVE", source=source)
    from_ring = POINTS - POINTS * (1, 0, 1) / oracle.norm(POINTS[:, ::2])[:, None]
    near = np.abs(stage.distances(POINTS)) < 0.05
    program = stage.read().solid
    normals = stage.Sampler(stage.Device(stage.main_shaders()), program).gradients(POINTS[near] - program.origin, 1e-4)
    # Unsmoothed, the normals would be up to 0.13 off.
    assert oracle.norm(normals[:, :3] - from_ring[near] / oracle.norm(from_ring[near])[:, None]).max() < 0.13 / 3


def test_a_tube_takes_its_curves_radii(scene):
    rng = np.random.default_rng(6)
    path, radii = rng.uniform(-1, 1, (5, 3)), np.array([1, 2.5, 0.4, 0.4, 1.5])
    source = curve_through(path, closed=False)
    source.data.splines[0].points.foreach_set("radius", radii)
    item = stage.shape("TUBE", scale=1.3, rotation=(1, 0, 2), source=source, thickness=0.2)
    *dense, reach = (np.interp(np.linspace(0, 4, 1601), range(5), values) for values in (*path.T, 0.2 * radii))

    def inside(points):
        return (oracle.norm(oracle.to_local(item, points)[:, None] - np.transpose(dense)) < reach).any(axis=1)

    assert_solid(rng, inside, points_round(rng, item, 900))


@pytest.mark.parametrize(
    ("kind", "is_cyclic"), [("BEZIER", False), ("BEZIER", True), ("NURBS", False), ("NURBS", True)]
)
def test_a_tube_is_as_thick_as_blenders_own_bevel(scene, kind, is_cyclic):
    source = curve_through([(-2, 0, 0), (-1, 2, 0), (1, 2, 1), (2, 0, 0), (0, -2, 0)], closed=False)
    spline = stage.assign(source.data.splines[0], use_cyclic_u=is_cyclic)
    spline.points.foreach_set("radius", (1, 1.5, 2, 1.5, 0.7))
    stage.select(source)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.curve.select_all(action="SELECT")
    bpy.ops.curve.spline_type_set(type=kind)
    bpy.ops.curve.handle_type_set(type="AUTOMATIC")
    bpy.ops.object.mode_set(mode="OBJECT")
    source.data.bevel_depth = 0.1
    stage.assign(source.data.splines[0], use_endpoint_u=not is_cyclic, resolution_u=36)
    bevel = [vertex.co[:] for vertex in source.evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh().vertices]
    source.data.bevel_depth = 0
    stage.shape("TUBE", source=source, thickness=0.1)
    assert stage.distances(bevel) == pytest.approx(0, abs=0.004)


@pytest.mark.parametrize("radius", [0.6, 2])
def test_an_extrusion_wraps_round_a_cylinder(scene, radius):
    rng = np.random.default_rng(7)
    outline = np.array([(-1.5, -0.3), (0.4, -0.6), (2.1, 0.1), (0.3, 0.1), (-1, 0.9)])
    source = curve_through(outline, closed=True)
    item = stage.shape("EXTRUSION", scale=1.5, rotation=(1, 2, 3), source=source, thickness=0.25, wrap_radius=radius)

    def inside(points):
        x, y, z = oracle.to_local(item, points).T
        angle = np.arctan2(x, z + radius)
        flat = [np.column_stack([radius * (angle + turn), y]) for turn in (0, 2 * np.pi)]
        in_outline = np.any([oracle.in_polygon(own, outline) for own in flat], axis=0)
        return in_outline & (np.abs(np.hypot(x, z + radius) - radius) < 0.25)

    assert_solid(rng, inside, points_round(rng, item, 6000, 1.6))
