"""Shapes that wear textures, against Cycles on the meshes that those come from."""

from contextlib import suppress

import bmesh
import bpy
import numpy as np
import pytest
import stage
import walkthroughs

from raymarch_sonar.raymarch_addon import compat
from raymarch_sonar.raymarch_addon.scene.surfaces.fades import FadeSource, new_fade
from raymarch_sonar.raymarch_addon.scene.surfaces.node_copies import can_copy


@pytest.fixture
def native(scene):
    scene.render.engine, scene.raymarch.render_shapes = "CYCLES", "NATIVE"
    scene.render.film_transparent = True
    stage.assign(scene.cycles, samples=1, use_denoising=False, pixel_filter_type="BLACKMAN_HARRIS", filter_width=0.01)
    scene.eevee.taa_render_samples, scene.render.filter_size = 1, 0
    stage.aim(scene.camera, (-4, -3.5, 2.2))
    return scene


def unlit(color=(0, 0, 0), kind=None, output=0, **settings):
    """Returns a material that shows a colour, or the output of one node, whatever the light."""
    material = bpy.data.materials.new("Unlit")
    tree = compat.ensure_node_tree(material)
    tree.nodes.remove(tree.nodes["Principled BSDF"])
    glow = stage.assign(tree.nodes.new("ShaderNodeEmission"), name="Glow")
    glow.inputs["Color"].default_value = (*color, 1)
    tree.links.new(glow.outputs[0], tree.nodes["Material Output"].inputs["Surface"])
    if kind:
        tree.links.new(stage.assign(tree.nodes.new(kind), **settings).outputs[output], glow.inputs["Color"])
    return material


def showing_uvs(blue=0.0):
    """Returns an ordinary image material whose red and green are the UV."""
    image = bpy.data.images.new("UV", 32, 32, float_buffer=True)
    v, u = (np.indices((32, 32)) + 0.5) / 32
    image.pixels.foreach_set(np.dstack([u, v, 0 * u + blue, 0 * u + 1]).astype("f4").ravel())
    image.pack()
    return unlit(kind="ShaderNodeTexImage", image=image, extension="EXTEND")


def patchwork():
    """Returns a ball that bends over time. Its quarters have unlike materials, and its UVs lie in scattered islands."""
    bpy.ops.mesh.primitive_uv_sphere_add(segments=16, ring_count=8, radius=1.3)
    ball = bpy.context.object
    mesh = ball.data
    mesh.shade_smooth()
    for material in (showing_uvs(), unlit(kind="ShaderNodeVertexColor", layer_name="Dye"), unlit((0, 0.2, 1))):
        mesh.materials.append(material)
    mesh.color_attributes.new("Dye", "FLOAT_COLOR", "POINT")
    for vertex, dye in zip(mesh.vertices, mesh.color_attributes["Dye"].data, strict=True):
        dye.color = (*(0.5 + np.array(vertex.co) / 2.6), 1)
    shifts = np.random.default_rng(1).uniform(0, 0.5, (8, 2))
    for face in mesh.polygons:
        x, y, z = face.center
        face.material_index = 0 if z > 0 else 1 + (x > y)
        for corner in face.loop_indices:
            uv = mesh.uv_layers[0].data[corner]
            uv.uv = np.array(uv.uv) / 2 + shifts[int(4 * np.arctan2(y, x) / np.pi)]
    ball.modifiers.new("Bend", "SIMPLE_DEFORM")
    stage.key(ball, 'modifiers["Bend"].angle', {1: 0, 2: 0.7})
    return ball


def melted(source, **settings):
    source.hide_render = True
    return stage.shape("MESH", source=source, use_source_look=True, detail=32, **settings)


def mismatch(picture, reference, tolerance=0.04):
    """Returns the share of the pixels inside both whose colours differ."""
    inside = (picture[..., 3] > 0.99) & (reference[..., 3] > 0.99)
    assert inside.sum() > 0.9 * (reference[..., 3] > 0.99).sum() > 300
    return stage.differing(picture[inside], reference[inside], tolerance)


def made_into(form, voxel_size=0.0):
    stage.select()
    if form == "live":
        bpy.ops.raymarch.add_live_mesh()
        stage.assign(bpy.context.object.data.raymarch, voxel_size=0.3, render_voxel_size=0.1)
    elif form == "converted":
        bpy.ops.raymarch.convert_to_mesh(face_budget=6000, voxel_size=voxel_size)
    elif form == "preview":
        bpy.context.scene.render.engine = "RAYMARCH"
    return bpy.context.view_layer.objects.active


@pytest.mark.parametrize("form", ["native", "live", "converted", "preview"])
def test_a_moving_source_keeps_its_materials_uvs_and_colours_up_to_their_seams(native, form):
    ball = patchwork()
    native.frame_set(2)
    reference = stage.render()
    native.frame_set(2 if form == "converted" else 1)
    melted(ball, color=(1, 1, 1))
    made = made_into(form)
    native.frame_set(2)
    assert mismatch(stage.render(), reference) < 0.025
    if form == "converted":
        mesh = bmesh.new()
        mesh.from_mesh(made.data)
        assert len(mesh.faces) <= 6000
        assert all(edge.is_manifold for edge in mesh.edges)


@pytest.mark.arithmetic
@pytest.mark.parametrize(("kind", "output"), [("ShaderNodeNewGeometry", "Normal"), ("ShaderNodeTexCoord", "Generated")])
def test_a_coarse_source_keeps_its_shading_and_its_generated_coordinates(native, kind, output):
    ball = patchwork()
    for slot in ball.material_slots:
        slot.material = unlit(kind=kind, output=output)
    stage.assign(ball, scale=(1, 1, -0.8), rotation_euler=(0.3, 0, 0))
    native.frame_set(2)
    reference = stage.render()
    melted(ball, parent=ball)
    assert mismatch(stage.render(), reference) < 0.02


@pytest.mark.arithmetic
@pytest.mark.parametrize(
    ("kind", "primitive", "options"),
    [
        ("SPHERE", "uv_sphere", {"segments": 64, "ring_count": 32}),
        ("BOX", "cube", {}),
        ("CYLINDER", "cylinder", {"vertices": 64}),
        ("CONE", "cone", {"vertices": 64}),
        ("TORUS", "torus", {"minor_segments": 32}),
    ],
)
def test_primitives_have_the_uvs_of_blenders_own(native, kind, primitive, options):
    material, placements = showing_uvs(), [((0, 0, 0), (-0.9, 0.9, 0)), ((3.1, 0.2, 0), (0.9, -0.9, 0))]
    stage.aim(native.camera, (-4, -4, 3))
    shapes = [stage.shape(kind, place, rotation=turn, scale=0.8, material=material) for turn, place in placements]
    picture = stage.render()
    for shape, (turn, place) in zip(shapes, placements, strict=True):
        shape.hide_render = True
        getattr(bpy.ops.mesh, f"primitive_{primitive}_add")(location=place, rotation=turn, **options)
        stage.assign(bpy.context.object, scale=(0.8,) * 3).data.materials.append(material)
    assert mismatch(picture, stage.render(), 0.02) < 0.02


@pytest.mark.parametrize("form", ["live", "converted"])
def test_an_image_material_can_be_given_to_the_mesh_of_a_bare_primitive(native, form):
    stage.shape()
    material = made_into(form).data.materials[0] = showing_uvs()
    picture = stage.render()
    bpy.context.object.hide_render = bpy.data.objects["Shape"].hide_render = True
    bpy.ops.mesh.primitive_uv_sphere_add()
    bpy.context.object.data.materials.append(material)
    assert mismatch(picture, stage.render()) < 0.02


@pytest.mark.arithmetic
def test_a_texture_twists_with_its_shape(native):
    stage.shape("CYLINDER", material=showing_uvs(), twist=2.0, scale=1.2)
    native.camera.data.type, native.camera.data.ortho_scale = "ORTHO", 4
    stage.aim(native.camera, (0, -8, 0))
    heights = (np.arange(16, 56) - 35.5) / 24 / 1.2
    for engine in ("CYCLES", "RAYMARCH"):
        native.render.engine = engine
        assert stage.render()[16:56, 47:49, 0].mean(axis=1) == pytest.approx(0.5 - heights / (2 * np.pi), abs=0.01)


@pytest.mark.parametrize("form", ["native", "live", "converted"])
def test_materials_fade_over_joints_as_plain_colours_do(native, form):
    native.camera.data.type, native.camera.data.ortho_scale = "ORTHO", 4
    stage.aim(native.camera, (0, -8, 0))
    colors, places = np.eye(3), [(-0.7, 0, -0.4), (0.7, 0, -0.4), (0, 0, 0.6)]
    plain = {"emission": 1, "ior": 1, "scale": 0.7, "blend": 0.7}
    shapes = [stage.shape(location=places[order], order=order, color=colors[order], **plain) for order in range(3)]
    native.render.engine = "RAYMARCH"
    reference = stage.render()
    assert (reference[..., :3].min(axis=2) > 0.1).sum() > 10
    native.render.engine = "CYCLES"
    for shape, color in zip(shapes[:2], colors, strict=False):
        stage.assign(shape.raymarch.sdf, material=unlit(color), color=(1, 1, 1))
    made_into(form)
    assert mismatch(stage.render(), reference, 0.06) < 0.01
    assert form != "native" or len(bpy.data.materials) == 2


@pytest.mark.parametrize("engine", ["CYCLES", pytest.param(compat.EEVEE, marks=pytest.mark.eevee)])
def test_a_morph_mixes_two_textures_each_by_its_own_uvs_and_follows_their_keys(native, engine, tmp_path):
    first, second = showing_uvs(), showing_uvs(blue=1)
    stage.key(second.node_tree, 'nodes["Glow"].inputs[1].default_value', {1: 1, 4: 0.25})
    stage.shape(material=first, scale=1.3)
    morph = stage.shape(material=second, scale=1.3, rotation=(1, 2, 0), operation="MORPH", order=1)
    stage.key(morph, "raymarch.sdf.influence", {1: 0, 2: 1, 3: 0.3, 4: 0.3})
    compat.set_file_format(native.render.image_settings, "OPEN_EXR")
    stage.assign(native.render, engine=engine, filepath=f"{tmp_path}/")
    native.frame_end = 4
    bpy.ops.render.render(animation=True)
    start, end, *middles = (stage.load(path) for path in sorted(tmp_path.iterdir()))
    assert mismatch(start, end) > 0.9
    for middle, strength in zip(middles, (0.5, 0.25), strict=True):
        expected = np.dstack([(0.7 * start + 0.3 * end * strength / 0.75)[..., :3], start[..., 3]])
        assert mismatch(middle, expected, 0.02) < 0.03


def test_the_fade_of_a_live_mesh_has_its_materials_nodes_and_follows_edits(native):
    material = unlit(kind="ShaderNodeValToRGB", name="Ramp")
    tree = material.node_tree
    ramp, curves = tree.nodes["Ramp"], tree.nodes.new("ShaderNodeRGBCurve")
    ramp.color_ramp.elements.new(0.4).color = (1, 0, 0, 1)
    curves.mapping.curves[3].points.new(0.3, 0.7)
    curves.mapping.update()
    inner = bpy.data.node_groups.new("Inner", "ShaderNodeTree")
    inner.interface.new_socket("UV", in_out="OUTPUT", socket_type="NodeSocketVector")
    inner.links.new(inner.nodes.new("ShaderNodeTexCoord").outputs["UV"], inner.nodes.new("NodeGroupOutput").inputs[0])
    tree.links.new(stage.assign(tree.nodes.new("ShaderNodeGroup"), node_tree=inner).outputs[0], curves.inputs["Color"])
    tree.links.new(curves.outputs[0], ramp.inputs[0])
    stage.shape(material=material, scale=1.3)
    stage.shape(material=material, scale=1.3, operation="MORPH", influence=0.5, order=1)
    made_into("live")
    ramp.color_ramp.elements[2].color = (0, 1, 0, 1)
    picture = stage.render()
    for item in native.objects:
        item.hide_render = item.type != "CAMERA"
    bpy.ops.mesh.primitive_uv_sphere_add(radius=1.3)
    bpy.context.object.data.materials.append(material)
    assert mismatch(picture, stage.render(), 0.06) < 0.03


def test_lettering_that_wears_its_own_material_gets_coordinates_for_it(native):
    bpy.ops.object.text_add()
    text, material = bpy.context.object, showing_uvs()
    material.node_tree.nodes.new("ShaderNodeTexNoise")
    text.data.materials.append(material)
    bpy.ops.raymarch.add_shape(shape="EXTRUSION")
    mesh = made_into("converted").data
    assert "Generated Coordinates" in mesh.attributes
    assert np.ptp([corner.uv for corner in mesh.uv_layers.active.data], axis=0).min() > 0.2


def test_a_kept_reader_sees_edited_uvs_and_reads_a_still_source_only_once(scene):
    ball, reader = patchwork(), stage.SceneReader()
    ball.modifiers.clear()
    shape = melted(ball)

    def worn():
        return stage.read(reader).solid.sources.looks.looks[0].mesh

    before = worn()
    shape.location.x = 1
    scene.frame_set(5)
    assert worn() is before
    ball.data.uv_layers[0].data[0].uv = 7, 7
    assert worn().default_uvs.max() == 7


@pytest.mark.arithmetic
def test_a_melting_source_and_its_puddle_show_only_its_own_colours(native):
    box = stage.cube(scale=1)
    box.data.materials.append(unlit((1, 0, 0)))
    box.data.materials.append(unlit((0, 1, 0)))
    for face in box.data.polygons:
        face.material_index = int(face.center.x < -0.5)
    melted(box, color=(0, 0, 1), melt=0.6)
    picture = stage.render()
    colors = picture[picture[..., 3] > 0.99]
    assert colors[:, :2].sum(axis=1) == pytest.approx(1, abs=0.01)
    assert (colors[:, :2] > 0.9).mean(axis=0).min() > 0.15


@pytest.mark.arithmetic
def test_the_manuals_project_melts_an_asset_in_its_own_look_under_a_gold_drop(startup_scene):
    list(walkthroughs.melted_asset())
    frame = stage.read()
    assert not frame.problems
    assert [color.image is not None for color in frame.solid.sources.looks.base_colors.values()] == [True]
    assert frame.solid.nodes["melt_part"].any()


def test_every_kind_of_node_is_copied_into_a_fade_with_its_settings(scene):
    material = unlit()
    tree = material.node_tree
    output, kinds = tree.nodes["Material Output"], set()
    for kind in dir(bpy.types):
        if kind.startswith("ShaderNode") and "Output" not in kind:
            with suppress(RuntimeError):  # it is abstract, or for other trees
                node = tree.nodes.new(kind)
                if sockets := [own for own in node.outputs if own.enabled]:
                    joint = tree.nodes.new("ShaderNodeAddShader")
                    tree.links.new(output.inputs["Surface"].links[0].from_socket, joint.inputs[0])
                    tree.links.new(sockets[0], joint.inputs[1])
                    tree.links.new(joint.outputs[0], output.inputs["Surface"])
                    kinds.add(kind)
    tree.nodes["Image Texture"].image_user.frame_offset = 3
    tree.nodes["Noise Texture"].noise_dimensions = "4D"
    assert len(kinds) > 80
    assert can_copy(material)
    copies = {node.bl_idname: node for node in new_fade(FadeSource((None, material), (), "")).node_tree.nodes}
    assert kinds <= copies.keys()
    assert copies["ShaderNodeTexImage"].image_user.frame_offset == 3
    assert copies["ShaderNodeTexNoise"].noise_dimensions == "4D"


def test_far_from_its_mesh_a_shape_does_not_spread_the_texels_on_an_edge(scene):
    image = bpy.data.images.new("Faces", 512, 512, float_buffer=True)
    v, u = (np.indices((512, 512)) + 0.5) / 512
    is_white = (np.floor(4 * u - 0.5) + np.floor(4 * v)) % 2  # each face of the cube has one colour
    image.pixels.foreach_set(np.dstack([is_white] * 3 + [0 * u + 1]).astype("f4").ravel())
    cube = stage.cube()
    cube.data.materials.append(unlit(kind="ShaderNodeTexImage", image=image))
    melted(cube, melt=1)
    stage.assign(stage.aim(scene.camera, (0, 0, 9)).data, type="ORTHO", ortho_scale=9.6)
    picture = stage.render()
    is_outer = np.hypot(*(np.indices((72, 96)) - np.reshape((35.5, 47.5), (2, 1, 1)))) > 25
    shades = picture[is_outer & (picture[..., 3] > 0), 0]
    assert 0.1 < (shades > 0.5).mean() < 0.9
    assert (np.abs(shades - 0.5) < 0.45).mean() < 0.01
