"""The effect in native renders."""

import bpy
import numpy as np
import oracle
import pytest
import stage

from raymarch_sonar.raymarch_addon import compat
from raymarch_sonar.raymarch_addon.output.layer import compositor, graph
from raymarch_sonar.raymarch_addon.output.layer.mismatches import mismatches

RED = (1, 0, 0)


@pytest.fixture
def shot(scene):
    """A Cycles scene with a glowing floor, a shape and rings."""
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    stage.aim(scene.camera, (3, -7, 4))
    glowing(stage.plane(8), (0.1, 0.3, 0.1))
    stage.shape(location=(0, 0, 0.5), color=RED)
    stage.emitter((1, -1, 0))
    return scene


def glowing(item, color=(1, 1, 1)):
    material = bpy.data.materials.new("Glow")
    inputs = compat.ensure_node_tree(material).nodes["Principled BSDF"].inputs
    inputs["Base Color"].default_value, inputs["Specular IOR Level"].default_value = (0, 0, 0, 1), 0
    inputs["Emission Color"].default_value, inputs["Emission Strength"].default_value = (*color, 1), 1
    item.data.materials.append(material)
    return material


def apart(scene):
    """The layer over the plain render, from two renders that use no compositor."""
    engine, scene.render.use_compositing = scene.render.engine, False
    plain = stage.render(scene)
    scene.render.engine = "RAYMARCH"
    layer = stage.render(scene)
    scene.render.engine, scene.render.use_compositing = engine, True
    assert layer[..., 3].max() > 0.9
    return layer + (1 - layer[..., 3:]) * plain


def assert_composited(scene):
    assert stage.render(scene) == pytest.approx(apart(scene), abs=3e-3)


@pytest.mark.parametrize("engine", ["CYCLES", "BLENDER_WORKBENCH", pytest.param(compat.EEVEE, marks=pytest.mark.eevee)])
def test_every_engine_includes_the_layer(shot, engine):
    shot.render.engine, shot.eevee.taa_render_samples, shot.display.render_aa = engine, 1, "OFF"
    bpy.ops.raymarch.enable_render()
    assert compositor.reaches_renders(shot)
    assert_composited(shot)


def test_the_layer_follows_the_scene_without_a_refresh(shot):
    bpy.ops.raymarch.enable_render()
    stage.render()
    other = stage.aim(stage.link(bpy.data.objects.new("Other", bpy.data.cameras.new("Other"))), (-4, -5, 6))
    other.data.shift_x = 0.1
    shot.timeline_markers.new("A", frame=1).camera = shot.camera
    shot.timeline_markers.new("B", frame=9).camera = other
    stage.assign(
        shot.render, resolution_x=150, resolution_percentage=55, pixel_aspect_y=1.4, fps=50, film_transparent=True
    )
    stage.key(shot, "raymarch.strength", {1: 0, 12: 1})
    stage.shape(location=(2, 0, 1)).hide_render = True
    excluded = stage.collection("Excluded")
    stage.shape(location=(-2, 0, 1), collection=excluded)
    bpy.context.view_layer.layer_collection.children["Excluded"].exclude = True
    shot.name = "Renamed"
    shot.frame_set(12)
    assert_composited(shot)
    whole = stage.render()
    stage.assign(
        shot.render, use_border=True, use_crop_to_border=True, border_min_x=0.31, border_min_y=0.2, border_max_x=0.8
    )
    part = stage.render()
    assert stage.differing(part, whole[7:, 25 : 25 + part.shape[1]]) < 0.05
    assert_composited(shot)
    shot.render.use_crop_to_border = False
    assert_composited(shot)


def test_a_layer_that_fails_cannot_pass_for_a_good_frame(shot):
    bpy.ops.raymarch.enable_render()
    bpy.data.objects["Shape"].raymarch.sdf.repeat_count = (99, 99, 99)
    assert (stage.render() == (1, 0, 1, 1)).all()


@pytest.mark.parametrize("kind", ["FULL_COPY", "LINK_COPY"])
def test_a_copied_scene_gets_its_own_layer(shot, kind):
    bpy.ops.raymarch.enable_render()
    bpy.ops.scene.new(type=kind)
    copy = bpy.context.scene
    assert copy != shot
    stage.shape("BOX", (-2, 0, 1), color=(0, 0, 1))
    assert_composited(copy)
    assert_composited(shot)
    bpy.ops.raymarch.disable_render()
    assert compositor.reaches_renders(shot)


def test_the_layer_is_never_applied_twice(shot):
    shot.render.engine = "RAYMARCH"
    once = stage.render()
    bpy.ops.raymarch.enable_render()
    bpy.ops.raymarch.enable_render()
    assert stage.render() == pytest.approx(once, abs=2e-3)
    shot.render.engine = "CYCLES"
    assert_composited(shot)


def test_diagnostics_never_reach_a_composited_render(shot):
    bpy.ops.raymarch.enable_render()
    shot.raymarch.shading = "AUTO"
    expected = stage.render()
    shot.raymarch.shading = "STEPS"
    assert np.array_equal(stage.render(), expected)


def tree_state(scene):
    tree = graph.tree_of(scene)
    nodes = [(node.name, node.location[:], node.select, dict(node.items())) for node in tree.nodes]
    links = {
        (link.from_node.name, link.from_socket.identifier, link.to_node.name, link.to_socket.identifier)
        for link in tree.links
    }
    return (
        nodes,
        links,
        compat.compositor_is_on(scene, graph.tree_of(scene)),
        scene.render.use_compositing,
        len(bpy.data.scenes),
        len(bpy.data.objects),
    )


def inverting_compositor(scene):
    tree = compat.new_compositor(scene)
    render, invert = tree.nodes.new("CompositorNodeRLayers"), tree.nodes.new("CompositorNodeInvert")
    tree.links.new(render.outputs[0], invert.inputs["Color"])
    tree.links.new(invert.outputs[0], compat.new_compositor_output(tree).inputs[0])


def test_the_users_nodes_act_on_the_effect_and_come_back_exactly(shot):
    inverting_compositor(shot)
    before = tree_state(shot)
    bpy.ops.raymarch.enable_render()
    assert stage.render()[..., :3] == pytest.approx(1 - apart(shot)[..., :3], abs=3e-3)
    bpy.ops.raymarch.disable_render()
    assert tree_state(shot) == before


def test_disabling_leaves_a_scene_without_a_compositor_as_it_was(shot):
    plain = stage.render()
    bpy.ops.raymarch.enable_render()
    bpy.ops.raymarch.disable_render()
    assert not compat.compositor_is_on(shot, graph.tree_of(shot))
    assert (len(bpy.data.scenes), len(bpy.data.cameras), len(bpy.data.node_groups)) == (1, 1, 0)
    assert np.array_equal(stage.render(), plain)


def test_only_the_add_operators_link_renders_and_only_a_plain_compositor(startup_scene):
    role = stage.shape()
    assert not graph.tree_of(startup_scene)
    bpy.data.objects.remove(role)
    bpy.ops.raymarch.add_emitter()
    assert compositor.reaches_renders(startup_scene)
    bpy.ops.raymarch.disable_render()
    bpy.ops.raymarch.add_shape()
    assert not compositor.reaches_renders(startup_scene)

    bpy.ops.wm.read_homefile(use_factory_startup=True)
    inverting_compositor(bpy.context.scene)
    bpy.ops.raymarch.add_shape()
    assert not compositor.reaches_renders(bpy.context.scene)


def test_passes_reach_the_compositor(shot):
    bpy.ops.raymarch.enable_render()
    (node,), tree = graph.effect_nodes(shot), graph.tree_of(shot)
    pictures = {}
    for name in ("Raymarch", "Sonar", "Shapes", "ShapeDepth", "ShapeNormal"):
        tree.links.new(node.outputs[name], graph.marked(shot, "output")[0].inputs[0])
        pictures[name] = stage.render()
    sonar, shapes = pictures["Sonar"], pictures["Shapes"]
    assert sonar + (1 - sonar[..., 3:]) * shapes == pytest.approx(pictures["Raymarch"], abs=3e-3)
    origins, directions = oracle.camera_rays(shot)
    on_shape = shapes[..., 3] == 1
    points = oracle.points_at(origins, directions, oracle.hit_sphere(origins, directions, (0, 0, 0.5), 1))[on_shape]
    assert pictures["ShapeNormal"][on_shape, :3] == pytest.approx(points - (0, 0, 0.5), abs=0.01)
    depths = -oracle.to_local(shot.camera, points)[:, 2]
    assert pictures["ShapeDepth"][on_shape, 0] == pytest.approx(depths, abs=0.01)


def coverage_error(scene, samples=64, engine="CYCLES"):
    """How the area that sonar paints differs from the alpha that the engine gives the same surfaces."""
    stage.emitter(amplitude=99, exponent=0.1, falloff=0, range=99)
    stage.assign(scene.cycles, samples=samples, use_denoising=False, use_adaptive_sampling=False)
    scene.render.engine, scene.render.film_transparent = engine, True
    theirs = stage.render()[..., 3]
    assert theirs.sum() > 50
    bpy.ops.raymarch.enable_render()
    graph.tree_of(scene).links.new(
        graph.effect_nodes(scene)[0].outputs["Raymarch"], graph.marked(scene, "output")[0].inputs[0]
    )
    return np.abs(stage.render()[..., 3] - theirs), theirs.sum()


@pytest.mark.parametrize("blur", ["none", "lens", "motion"])
def test_edges_and_blur_line_up_with_cycles(scene, blur):
    scene.raymarch.render_samples = 16
    cube = stage.cube()
    cube.rotation_euler = (0.3, 0.4, 0.5)
    stage.assign(scene.camera.data.dof, use_dof=blur == "lens", focus_distance=3, aperture_fstop=0.12)
    if blur == "motion":
        stage.key(cube, "location", {0: (-2, 0, 0), 2: (2, 0, 0)})
        stage.assign(scene.render, use_motion_blur=True, motion_blur_position="START")
    error, _ = coverage_error(scene, 128)
    assert error.max() < 0.2
    assert error.mean() < 0.006


def subdivided_for_render():
    stage.assign(stage.cube(scale=2).modifiers.new("Smooth", "SUBSURF"), levels=0, render_levels=2)


def text():
    bpy.ops.object.text_add(location=(-2.5, 0, -1), rotation=(1.5, 0, 0))
    bpy.context.object.data.size = 3


def instances():
    held = stage.collection("Held", linked=False)
    stage.plane(1.5, rotation=(1, 0, 0), collection=held)
    stage.instance(held, (-1, 0, 0)), stage.instance(held, (1.5, 0, 0), scale=(-1, 1, 2))


def hair():
    data = bpy.data.hair_curves.new("Hair")
    data.add_curves([4, 4])
    data.points.foreach_set(
        "position", np.array([(x + 0.6 * (z % 2), 0, z - 1.5) for x in (-1.5, 1) for z in range(4)]).ravel()
    )
    data.attributes.new("radius", "FLOAT", "POINT").data.foreach_set("value", [0.15] * 8)
    stage.link(bpy.data.objects.new("Hair", data))


def point_cloud():
    tree = bpy.data.node_groups.new("Points", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    start, convert, end = map(tree.nodes.new, ("NodeGroupInput", "GeometryNodeMeshToPoints", "NodeGroupOutput"))
    convert.inputs["Radius"].default_value = 0.4
    tree.links.new(start.outputs[0], convert.inputs[0])
    tree.links.new(convert.outputs[0], end.inputs[0])
    stage.cube().modifiers.new("Points", "NODES").node_group = tree


def card():
    bpy.ops.mesh.primitive_plane_add(size=4, rotation=(1.5, 0, 0))
    tree = glowing(bpy.context.object).node_tree
    texture = stage.assign(
        tree.nodes.new("ShaderNodeTexImage"),
        image=bpy.data.images.new("Leaf", 4, 4, alpha=True),
        interpolation="Closest",
    )
    texture.image.pixels.foreach_set(np.repeat(np.random.default_rng(0).integers(0, 2, 16), 4).astype("f4"))
    tree.links.new(texture.outputs["Alpha"], tree.nodes["Principled BSDF"].inputs["Alpha"])


@pytest.mark.parametrize("build", [subdivided_for_render, text, instances, hair, point_cloud, card])
def test_every_kind_of_surface_catches_sonar(scene, build):
    scene.raymarch.render_samples = 8
    build()
    error, area = coverage_error(scene, 32)
    assert error.sum() < (0.15 if build is hair else 0.07) * area


def test_what_cannot_match_is_named(shot):
    assert not list(mismatches(shot))
    bpy.ops.raymarch.enable_render()
    other = bpy.data.scenes.new("Other")
    other.collection.objects.link(bpy.data.objects["Shape"])
    tree = graph.tree_of(shot)
    render = stage.assign(tree.nodes.new("CompositorNodeRLayers"), scene=other)
    tree.links.new(render.outputs[0], graph.effect_nodes(shot)[0].inputs["Image"])
    bpy.data.objects["Shape"].hide_set(True)
    assert [problem.subject for problem in mismatches(shot)] == ["Other", "Shape"]


def test_animations_include_the_layer_and_a_bake_replaces_it(shot, tmp_path):
    shot.frame_start, shot.frame_end = 11, 13
    stage.key(bpy.data.objects["Shape"], "location", {11: (-1, 0, 0.5), 13: (1, 0, 0.5)})
    bpy.ops.raymarch.enable_render()
    stage.render()

    def animation(name):
        shot.render.filepath = str(tmp_path / name / "f")
        bpy.ops.render.render(animation=True)
        return np.array([stage.load(path) for path in sorted((tmp_path / name).iterdir())])

    live = animation("live")
    shot.frame_set(12)
    assert live[1] == pytest.approx(apart(shot), abs=3e-3)
    bpy.ops.raymarch.bake_layer(directory=str(tmp_path / "bake #1"))
    assert (len(bpy.data.scenes), shot.frame_current) == (1, 12)
    assert animation("baked") == pytest.approx(live, abs=3e-3)
