"""Incidence and Rim shade meshes by the normals that Cycles gives them."""

import bpy
import numpy as np
import oracle
import pytest
import stage

from raymarch_sonar.raymarch_addon import compat

EVEN = {"amplitude": 1e4, "exponent": 0.01, "range": 1e5, "falloff": 0, "color": (1, 1, 1)}
TOWARDS_EMITTER = np.array((0.6, -0.48, 0.64))


def showing_normals(name="Normals"):
    """A material that emits its shading normal plus one."""
    material = bpy.data.materials.new(name)
    tree = compat.ensure_node_tree(material)
    geometry, add, emission = (
        tree.nodes.new(f"ShaderNode{kind}") for kind in ("NewGeometry", "VectorMath", "Emission")
    )
    add.inputs[1].default_value = (1, 1, 1)
    tree.links.new(geometry.outputs["Normal"], add.inputs[0])
    tree.links.new(add.outputs[0], emission.inputs[0])
    tree.links.new(emission.outputs[0], tree.get_output_node("ALL").inputs["Surface"])
    return material


def ball(**placement):
    bpy.ops.mesh.primitive_uv_sphere_add(segments=8, ring_count=5, radius=0.75)
    bpy.context.object.data.shade_smooth()
    return stage.assign(bpy.context.object, **placement)


def flat():
    made = ball()
    made.data.shade_flat()
    return made


def sharp_edges():
    bpy.ops.mesh.primitive_cylinder_add(vertices=8, radius=0.6, depth=1, rotation=(0.8, 0.4, 0))
    bpy.context.object.data.shade_smooth()
    bpy.context.object.data.set_sharp_from_angle(angle=1)
    return bpy.context.object


def custom_normals():
    made = ball()
    made.data.normals_split_custom_set_from_vertices([(0.7, -0.7, vertex.co.z) for vertex in made.data.vertices])
    return made


def deforming():
    made = ball()
    twist = stage.assign(made.modifiers.new("Twist", "SIMPLE_DEFORM"), angle=0)
    twist.keyframe_insert("angle", frame=1)
    stage.assign(twist, angle=1.5).keyframe_insert("angle", frame=2)
    return made


def instanced():
    made, held = ball(), stage.collection("Held", linked=False)
    bpy.context.scene.collection.objects.unlink(made)
    held.objects.link(made)
    return stage.instance(held, scale=(1, 1.4, 0.7), rotation=(0.4, 0, 1))


def seen_from_behind():
    made = ball()
    made.data.flip_normals()
    return made


def cut_out():
    made = ball()
    made.data.materials.append(material := showing_normals("Cut"))
    nodes, links = material.node_tree.nodes, material.node_tree.links
    mix, clear, checker = (nodes.new(f"ShaderNode{kind}") for kind in ("MixShader", "BsdfTransparent", "TexChecker"))
    checker.inputs["Scale"].default_value = 1.7
    for output, socket in zip(
        (checker.outputs[1], clear.outputs[0], nodes["Emission"].outputs[0]), mix.inputs, strict=True
    ):
        links.new(output, socket)
    links.new(mix.outputs[0], material.node_tree.get_output_node("ALL").inputs["Surface"])
    return made


def hair():
    curves = bpy.data.hair_curves.new("Hair")
    curves.add_curves([4, 4])
    points = [(x + 0.02 * z, 0, z) for x in (-0.3, 0.3) for z in np.linspace(-0.7, 0.7, 4)]
    curves.attributes["position"].data.foreach_set("vector", np.ravel(points))
    curves.attributes.new("radius", "FLOAT", "POINT").data.foreach_set("value", [0.2] * 8)
    return stage.link(bpy.data.objects.new("Hair", curves))


# How to make each, and by how much its pixels may be off on average. Our strands have four sides.
KINDS = {
    "smooth": (ball, 0.003),
    "flat": (flat, 0.003),
    "sharp edges": (sharp_edges, 0.003),
    "custom normals": (custom_normals, 0.003),
    "deforming": (deforming, 0.003),
    "instanced": (instanced, 0.003),
    "mirrored": (lambda: ball(scale=(-1, 0.5, 1.1), rotation_euler=(0.3, 0.2, 0.5)), 0.003),
    "seen from behind": (seen_from_behind, 0.003),
    "cut out": (cut_out, 0.003),
    "hair": (hair, 0.12),
}
COLUMNS, CELL = 5, 40


def one_of_each(scene):
    """Lays them out in two rows, and returns each one's pixels."""
    stage.assign(scene.render, resolution_x=COLUMNS * CELL, resolution_y=2 * CELL, film_transparent=True)
    stage.assign(scene.camera.data, type="ORTHO", ortho_scale=2 * COLUMNS)
    cells = {}
    for index, (name, (make, _)) in enumerate(KINDS.items()):
        row, column = divmod(index, COLUMNS)
        make().location = (2 * column + 1 - COLUMNS, 0, 2 * row - 1)
        cells[name] = np.s_[row * CELL : (row + 1) * CELL, column * CELL : (column + 1) * CELL]
    material = showing_normals()
    for data in (*bpy.data.meshes, *bpy.data.hair_curves):
        if not data.materials:
            data.materials.append(material)
    return cells


def test_incidence_and_rim_follow_the_normals_of_cycles(scene):
    cells = one_of_each(scene)
    sonar = stage.emitter(1e4 * TOWARDS_EMITTER, incidence=1, **EVEN).raymarch.sonar
    scene.frame_set(2)
    by_incidence = stage.render()
    sonar.incidence, sonar.rim = 0, 1
    by_rim = stage.render()
    sonar.mute, scene.render.engine = True, "CYCLES"
    stage.assign(scene.cycles, samples=1, use_denoising=False, filter_width=0.01, max_bounces=0)
    reference = stage.render()
    normals, is_covered = reference[..., :3] - 1, (reference[..., 3] > 0.5) & (by_rim[..., 3] > 0.5)
    errors = np.maximum(
        abs(by_incidence[..., 0] - (0.5 + 0.5 * normals @ TOWARDS_EMITTER) ** 2),
        abs(by_rim[..., 0] - (1 - abs(normals[..., 1])) ** 2),
    )
    off = {name: errors[cell][is_covered[cell]].mean() for name, cell in cells.items()}
    assert {name: error for name, error in off.items() if error > KINDS[name][1]} == {}


def test_a_shape_in_front_of_a_smooth_mesh_keeps_its_own_normal(scene):
    stage.shape(color=(0, 0, 0))
    stage.emitter(rim=1, **EVEN)
    alone = stage.render()
    ball(location=(0, 4, 0), scale=(4, 1, 4))
    inner = np.isfinite(oracle.hit_sphere(*oracle.camera_rays(scene), 0, 0.9))
    assert stage.render()[inner] == pytest.approx(alone[inner], abs=1e-3)


def test_line_of_sight_ends_on_a_smooth_mesh_as_on_a_true_ball(scene):
    bpy.ops.mesh.primitive_uv_sphere_add(segments=16, ring_count=8, radius=2)
    bpy.context.object.data.shade_smooth()
    place = np.array((7, -2, 3))
    stage.emitter(place, incidence=0.5, line_of_sight=True, **EVEN | {"range": 20})
    rays = oracle.camera_rays(scene)
    inner = np.isfinite(oracle.hit_sphere(*rays, 0, 1.7))
    points, cover = oracle.points_at(*rays, oracle.hit_sphere(*rays, 0, 2))[inner], stage.render()[inner, 3]
    facing = oracle.dot(points / 2, place - points) / oracle.norm(place - points)
    assert cover[facing > 0.02].min() > 0.9
    assert cover[facing < -0.22].max() < 0.1


def test_normals_are_read_only_for_a_look_that_needs_them_and_follow_edits(scene):
    mesh, sonar = ball().data, stage.emitter(**EVEN).raymarch.sonar
    reader = stage.SceneReader()

    def geometry():
        stage.read(reader)
        return reader.read_meshes(bpy.context.evaluated_depsgraph_get()).geometries[0]

    assert geometry().normals is None
    assert not reader.needs_own_depth(stage.read(reader))
    stage.key(sonar.id_data, "raymarch.sonar.incidence", {1: 0, 2: 1})
    scene.frame_set(1)
    assert geometry().normals is None
    scene.frame_set(2)
    smooth = geometry()
    assert smooth.normals.shape == smooth.positions.shape
    assert reader.needs_own_depth(stage.read(reader))
    for frame in (1, 2):
        scene.frame_set(frame)
        assert geometry() is smooth
    mesh.shade_flat()
    mesh.update()
    assert geometry().normals is None
    assert not reader.needs_own_depth(stage.read(reader))
    mesh.shade_smooth()
    mesh.update()
    assert geometry().normals is not None
