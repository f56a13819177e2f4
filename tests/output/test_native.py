"""Shapes that Blender's engines render, against those engines on Blender's own primitives."""

import bpy
import numpy as np
import pytest
import stage

from raymarch_sonar.raymarch_addon import compat
from raymarch_sonar.raymarch_addon.output.native_shapes.frames import ShapeFrame
from raymarch_sonar.raymarch_addon.render.gpu.device import Device
from raymarch_sonar.raymarch_addon.render.meshing.mesher import Mesher


@pytest.fixture
def native(scene):
    scene.render.engine, scene.raymarch.render_shapes = "CYCLES", "NATIVE"
    scene.render.film_transparent = True
    stage.assign(scene.cycles, samples=4, use_denoising=False, use_adaptive_sampling=False)
    scene.eevee.taa_render_samples = 4
    scene.world = bpy.data.worlds.new("World")
    tree = compat.ensure_node_tree(scene.world)
    # A sky whose colour tells the direction, so that every error of a normal shows.
    direction, colors = tree.nodes.new("ShaderNodeTexCoord"), tree.nodes.new("ShaderNodeVectorMath")
    colors.operation = "MULTIPLY_ADD"
    colors.inputs[1].default_value = colors.inputs[2].default_value = (0.5,) * 3
    tree.links.new(direction.outputs["Generated"], colors.inputs[0])
    tree.links.new(colors.outputs[0], tree.nodes["Background"].inputs["Color"])
    return scene


def principled(**inputs):
    material = bpy.data.materials.new("Reference")
    shader = compat.ensure_node_tree(material).nodes["Principled BSDF"]
    for name, value in inputs.items():
        shader.inputs[name.replace("_", " ")].default_value = value
    return material


def glowing(color):
    return principled(Base_Color=(0, 0, 0, 1), IOR=1, Emission_Color=(*color, 1), Emission_Strength=1)


def painted(item, material):
    item.data.materials.append(material)
    return item


def sphere(location, material):
    bpy.ops.mesh.primitive_uv_sphere_add(segments=96, ring_count=48, location=location)
    bpy.ops.object.shade_smooth()
    return painted(bpy.context.view_layer.objects.active, material)


def replaced(*shapes):
    """Renders, and then leaves the shapes out."""
    picture = stage.render()
    for shape in shapes:
        shape.hide_render = True
    return picture


def test_shapes_show_in_a_mirror_and_behind_glass_as_meshes_do(native):
    painted(stage.plane(8, (0, 3, 0), (np.pi / 2, 0, 0.5)), principled(Metallic=1, Roughness=0))
    painted(stage.cube((-1.3, -2, 0), (1, 0.1, 1.4)), principled(Transmission_Weight=1, Roughness=0))
    empty = stage.render()
    gold, turn = (1, 0.7, 0.3), (0.3, 0.2, 0.9)
    picture = replaced(
        stage.shape(location=(-1.3, 0, 0), color=gold, metallic=1, roughness=0),
        stage.shape("BOX", (1.5, 0, 0), scale=0.6, rotation=turn, color=(1, 1, 1), transmission=1, roughness=0),
        stage.shape(location=(6, -3, 0), color=gold, emission=2, roughness=0),  # only the mirror shows it
    )
    sphere((-1.3, 0, 0), principled(Base_Color=(*gold, 1), Metallic=1, Roughness=0))
    glass = principled(Base_Color=(1, 1, 1, 1), Transmission_Weight=1, Roughness=0)
    painted(stage.assign(stage.cube((1.5, 0, 0), 0.6), rotation_euler=turn), glass)
    sphere((6, -3, 0), principled(Base_Color=(*gold, 1), Roughness=0, Emission_Color=(*gold, 1), Emission_Strength=2))
    reference = stage.render()
    assert stage.differing(reference, empty, 0.1) > 0.15
    assert np.abs(picture - reference).mean() < np.abs(empty - reference).mean() / 15


def test_reflectivity_makes_a_mirror_whatever_the_colour(native):
    picture = replaced(stage.shape(color=(1, 0, 0), reflectivity=1, roughness=0))
    sphere((0, 0, 0), principled(Base_Color=(1, 1, 1, 1), Metallic=1, Roughness=0))
    assert stage.differing(picture, stage.render(), 0.05) < 0.01


@pytest.mark.arithmetic
@pytest.mark.parametrize("kind", ["PERSP", "ORTHO"])
def test_outlines_are_within_half_a_pixel_of_the_raymarched_ones(native, kind):
    native.camera.data.type = kind
    stage.aim(native.camera, (1, -8, 1), (0, 0, 1))
    if kind == "PERSP":
        stage.shape("PLANE", (0, 0, -0.5))
    stage.shape("STAR", (-1.5, 0, 1.5), rotation=(1, 0.3, 0), scale=(1, 1, 0.3))
    stage.shape("TORUS", (1, 0, 1.5), rotation=(1, 0.3, 0), thickness=0.04)  # about a pixel thick
    stage.shape(location=(2, 0, 1), scale=0.6, blend=0.3, order=1)
    native.cycles.samples, native.cycles.pixel_filter_type = 32, "BOX"
    coverage = stage.render()[..., 3]
    native.render.engine, native.render.resolution_percentage = "RAYMARCH", 600
    exact = stage.render()[..., 3].reshape(72, 6, 96, 6).mean(axis=(1, 3))
    assert 0.05 < exact.mean() < 0.9
    assert np.abs(coverage - exact).max() < 0.5


@pytest.mark.parametrize("engine", ["CYCLES", "BLENDER_WORKBENCH", pytest.param(compat.EEVEE, marks=pytest.mark.eevee)])
def test_the_first_add_renders_natively_with_sonar_on_the_shapes(native, engine):
    native.raymarch.property_unset("render_shapes")
    native.render.engine, native.display.shading.light = engine, "FLAT"
    bpy.ops.raymarch.add_shape(location=(0, 0, 0))
    stage.assign(bpy.context.object.raymarch.sdf, color=(0, 0.5, 0), emission=1, ior=1)
    assert native.raymarch.render_shapes == "NATIVE"
    plain = stage.render()
    assert plain[36, 48, 1] > 0.45
    assert plain[..., 3].sum() == pytest.approx(np.pi * (96 * 50 / 36) ** 2 / 63, rel=0.02)

    stage.emitter((0, -3, 2), color=(1, 0, 0), interval=0.5)
    native.raymarch.shading = "FLAT"
    picture = stage.render()
    native.render.engine = "RAYMARCH"
    bpy.data.objects["Sphere"].raymarch.sdf.color = (0, 0, 0)
    cover = stage.render()[..., :1]
    assert cover.max() > 0.3
    inside = plain[..., 3] > 0.999
    assert (plain * (1 - cover) + cover * (1, 0, 0, 1))[inside] == pytest.approx(picture[inside], abs=0.02)


def test_volumes_still_render_and_the_solids_hide_them(native):
    bpy.ops.raymarch.enable_render()
    stage.shape(location=(0, -2, 0), scale=0.4, color=(0, 0, 0), ior=1)
    stage.shape(scale=1.5, look="VOLUME", color=(0, 0, 1), density=5, material=principled(Base_Color=(1, 0, 0, 1)))
    picture = stage.render()
    assert picture[36, 48] == pytest.approx((0, 0, 0, 1), abs=0.02)
    assert picture[36, 64, 2] > 0.5


def test_remove_from_renders_takes_native_shapes_out_too(native):
    stage.shape()
    bpy.ops.raymarch.disable_render()
    assert not stage.render()[..., 3].any()
    bpy.ops.raymarch.enable_render()
    assert stage.render()[36, 48, 3] == 1


def test_only_changed_frames_are_meshed_and_nothing_is_left(native, tmp_path, monkeypatch):
    stage.key(stage.shape(), "location", {2: (0, 0, 0), 3: (1.5, 0, 0)})
    native.camera.parent = stage.empty("Turntable")
    stage.key(native.camera.parent, "rotation_euler", {1: (0, 0, 0), 2: (0, 0, 1)})
    stage.emitter()
    bpy.ops.raymarch.enable_render()
    stage.assign(native.render, filepath=f"{tmp_path}/", use_persistent_data=True)
    native.frame_end, meshed, mesh = 4, [], ShapeFrame.mesh
    monkeypatch.setattr(ShapeFrame, "mesh", lambda frame, *rest: meshed.append(frame.time) or mesh(frame, *rest))
    bpy.ops.render.render(animation=True)
    assert meshed == [1, 3]
    assert (len(bpy.data.objects), len(bpy.data.meshes), len(bpy.data.materials)) == (4, 0, 0)
    for frame in (4, 2):
        native.frame_set(frame)
        assert stage.differing(stage.render(file_format="PNG"), stage.load(tmp_path / f"{frame:04}.png")) == 0


@pytest.mark.parametrize(
    ("engine", "position", "is_grouped"),
    [
        ("CYCLES", "CENTER", False),
        ("CYCLES", "START", True),
        pytest.param(compat.EEVEE, "CENTER", False, marks=pytest.mark.eevee),
    ],
)
def test_motion_blur_is_that_of_a_moving_mesh(native, engine, position, is_grouped):
    stage.assign(native.render, engine=engine, use_motion_blur=True, motion_blur_position=position)
    native.cycles.samples = 16
    group = stage.group() if is_grouped else None
    if group:
        stage.key(group, "location", {0: (0, 0, -1), 2: (0, 0, 1)})
    moves = {0: (-2, 0, 0), 2: (2, 0, 0)}
    box = stage.shape("BOX", scale=0.6, parent=group)
    stage.key(box, "location", moves)
    picture = replaced(box)[..., 3]
    stage.key(stage.assign(stage.cube(scale=0.6), parent=group), "location", moves)
    reference = stage.render()[..., 3]
    assert ((reference > 0.1) & (reference < 0.9)).sum() > 300
    assert np.abs(picture - reference).max() < 0.2


@pytest.mark.parametrize("coordinates", ["Generated", "Object"])
def test_textures_stick_as_they_do_to_a_mesh(native, coordinates):
    material = glowing((1, 1, 1))
    tree = material.node_tree
    place = tree.nodes.new("ShaderNodeTexCoord").outputs[coordinates]
    tree.links.new(place, tree.nodes["Principled BSDF"].inputs["Emission Color"])
    placement = {"location": (0.7, 0, 0.3), "scale": (-1.2, 0.7, 1)}
    # Generated coordinates follow each shape, even within a group.
    group = stage.group(material=material) if coordinates == "Generated" else None
    box = stage.shape("BOX", rotation=(0.3, 0.2, 0.9), parent=group, material=None if group else material, **placement)
    picture = replaced(box)
    painted(stage.assign(stage.cube(**placement), rotation_euler=(0.3, 0.2, 0.9)), material)
    assert stage.differing(picture, stage.render(), 0.03) < 0.002


def test_the_border_between_two_materials_is_smooth(native):
    native.camera.data.type, native.camera.data.ortho_scale = "ORTHO", 4
    stage.aim(native.camera, (0, -8, 0)).rotation_euler.y = 0.3
    stage.shape(location=(-0.6, 0, 0), material=glowing((1, 0, 0)))
    stage.shape(location=(0.6, 0, 0), material=glowing((0, 0, 1)), blend=0.8, order=1)
    native.cycles.samples, native.cycles.pixel_filter_type = 32, "BOX"
    rows = stage.render()[24:48, 36:60]
    borders = rows[..., 0].sum(axis=1)
    assert np.abs(borders - np.polyval(np.polyfit(range(24), borders, 1), range(24))).max() < 0.15
    assert rows[..., 0] + rows[..., 2] == pytest.approx(1, abs=0.02)


def test_the_preview_takes_a_materials_principled_values(scene):
    material = principled(Base_Color=(0.1, 0.2, 0.9, 1))
    stage.shape(parent=stage.group(material=material), color=(1, 0, 0))
    reader = stage.SceneReader()
    assert stage.render()[36, 48, :3] == pytest.approx((0.1, 0.2, 0.9), abs=0.002)
    stage.read(reader)
    material.node_tree.nodes["Principled BSDF"].inputs["Metallic"].default_value = 0.75
    assert stage.read(reader).solid.materials["metallic"].max() == 0.75


def test_each_top_level_group_has_its_empty_s_visibility_and_light_linking(native):
    native.world.node_tree.nodes["Background"].inputs["Strength"].default_value = 0
    groups = [stage.group((x, 0, 0)) for x in (-2.1, -0.7, 0.7, 2.1)]
    for group in groups:
        stage.shape(scale=0.55, parent=group)
    stage.shape("BOX", (0, -0.7, 0), scale=(4, 0.4, 0.2), operation="SUBTRACT", order=1)  # its faces are the groups'
    sun = stage.aim(stage.link(bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN"))), (0, -5, 0))
    groups[0].visible_camera, groups[1].is_holdout = False, True
    sun.light_linking.receiver_collection = receivers = stage.collection("Receivers", linked=False)
    receivers.objects.link(groups[2])
    receivers.collection_objects[0].light_linking.link_state = "EXCLUDE"
    painted(stage.plane(20, (0, 2, 0), (np.pi / 2, 0, 0)), glowing((0, 0, 1)))
    hidden, held_out, unlit, lit = stage.render()[36, [13, 36, 60, 83]]
    assert hidden == pytest.approx((0, 0, 1, 1), abs=0.01)
    assert held_out[3] == 0
    assert unlit[0] == 0
    assert unlit[3] == 1
    assert lit[0] > 0.1
    assert list(receivers.objects) == [groups[2]]


def test_each_loose_shape_has_a_cryptomatte_id_that_lasts_through_the_shot(native):
    for name, x in (("Left", -1.2), ("Middle", 0), ("Right", 1.2)):
        shape = stage.shape(name=name, scale=0.7, blend=0.3)
        stage.key(shape, "location", {1: (x, 0, 0), 2: (x, 0, 0.2)})
    plain = stage.render()
    native.view_layers[0].use_pass_cryptomatte_object = True
    assert stage.differing(stage.render(), plain, 0.1) < 0.005
    tree = compat.new_compositor(native)
    tree.links.new(
        tree.nodes.new("CompositorNodeRLayers").outputs["CryptoObject00"], compat.new_compositor_output(tree).inputs[0]
    )
    ids = []
    for frame in (1, 2):
        native.frame_set(frame)
        ids.append(stage.render()[36, [28, 48, 68], 0].tolist())
    assert len(set(ids[0]) - {0}) == 3
    assert ids[1] == ids[0]


def test_a_frame_that_cannot_be_meshed_is_magenta(native):
    stage.shape(repeat_count=(40, 40, 40))
    red, green, blue, _ = stage.render().reshape(-1, 4).T
    assert min(red.min(), blue.min()) > 5 * green.max()
    assert len(bpy.data.meshes) == 0


def test_each_material_preset_sets_every_value(scene):
    (folder,) = bpy.utils.preset_paths("raymarch_sonar_materials")
    presets = {preset.stem: preset for preset in stage.Path(folder).glob("*.py")}
    assert set(presets) == {"Chrome", "Gold", "Glass", "Jelly", "Clay", "Plastic", "Neon"}
    for preset in presets.values():
        pair = (
            stage.shape(),
            stage.shape(metallic=0.5, transmission=0.5, ior=2, reflectivity=0.5, material=glowing((1, 1, 1))),
        )
        for shape in pair:
            stage.select(shape)
            bpy.ops.script.execute_preset(filepath=str(preset), menu_idname="RAYMARCH_MT_material_presets")
        first, second = (
            [
                getattr(shape.raymarch.sdf, name)
                for name in ("metallic", "transmission", "ior", "reflectivity", "material")
            ]
            for shape in pair
        )
        assert first == second


def test_a_bake_plays_without_the_add_on_from_one_cache(native, tmp_path):
    stage.assign(native, frame_end=3).render.use_motion_blur = True
    stage.key(stage.shape(color=(1, 0, 0), metallic=1, roughness=0), "location", {1: (-2, 0, 0), 3: (-1, 0, 0)})
    stage.shape("BOX", color=(0, 0, 1), blend=0.4, scale=0.6, order=1)
    group = stage.group((2, 0, 0), material=glowing((0, 1, 0)))
    stage.key(group, "hide_render", {2: False, 3: True})
    stage.shape(scale=0.5, parent=group)
    live = {}
    for frame in (3, 2):
        native.frame_set(frame)
        live[frame] = stage.render()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    for _ in range(2):  # the second replaces the first
        bpy.ops.raymarch.bake_layer()
    assert len(bpy.data.meshes) == 2
    # Without their roles, the empties are as dead as without the add-on.
    for item in native.objects:
        item.raymarch.role = "NONE"
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.open_mainfile(filepath=bpy.data.filepath)
    for frame, picture in live.items():
        bpy.context.scene.frame_set(frame)
        assert np.abs(stage.render() - picture).mean() < 0.002
    bpy.ops.raymarch.enable_render()
    assert [len(data) for data in (bpy.data.meshes, bpy.data.collections, bpy.data.materials)] == [0, 0, 1]


def test_shapes_that_a_mesh_instances_on_its_vertices_render_once_each(native):
    scatterer = stage.assign(stage.plane(2.5, rotation=(np.pi / 2, 0, 0)), instance_type="VERTS")
    scatterer.show_instancer_for_render = False
    stage.shape(scale=0.4, parent=scatterer)
    coverage = stage.render()[..., 3]
    native.render.engine = "RAYMARCH"
    assert coverage.sum() == pytest.approx(stage.render()[..., 3].sum(), rel=0.05)


def chrome_under_stripes(scene):
    """Returns a rig that carries the camera and a blend of mirrors, and the shape that can move within that blend."""
    tree = scene.world.node_tree
    stripes = stage.assign(tree.nodes.new("ShaderNodeTexWave"), bands_direction="Z")
    stripes.inputs["Scale"].default_value = 0.5
    tree.links.new(stripes.outputs["Color"], tree.nodes["Background"].inputs["Color"])
    stage.assign(scene.render, resolution_x=192, resolution_y=144)
    scene.camera.parent = rig = stage.empty("Rig")
    chrome = {"color": (1, 1, 1), "metallic": 1, "roughness": 0, "parent": rig}
    stage.shape("BOX", scale=(2, 0.4, 1.2), rotation=(0.2, 0, 0.3), rounding=0.35, **chrome)
    return rig, stage.shape(location=(0.3, -0.6, 0), scale=0.7, blend=0.7, order=1, **chrome)


def test_chrome_that_moves_with_the_camera_does_not_crawl(native):
    rig, _ = chrome_under_stripes(native)
    first = stage.render()
    rig.location = (0.013, 0.001, 0.021)
    assert first[..., 0][first[..., 3] > 0.99].std() > 0.2
    assert stage.differing(first, stage.render(), 0.02) < 0.0005


@pytest.mark.arithmetic
def test_mirrors_are_steady_under_a_slow_blend_and_quality_refines_them(native):
    _, drop = chrome_under_stripes(native)
    frames = {}
    for quality in (0.25, 1, 4):
        native.raymarch.mesh_quality = quality
        for step in (0, 1):
            drop.location.x = 0.3 + 0.01 * step
            frames[quality, step] = stage.render()
    errors = {quality: np.abs(frames[quality, 0] - frames[4, 0]).mean() for quality in (0.25, 1)}
    changes = {quality: np.abs(frames[quality, 1] - frames[quality, 0]).mean() for quality in (1, 4)}
    assert errors[1] < errors[0.25] / 3
    assert changes[1] < 1.25 * changes[4]


def test_a_part_that_moves_rigidly_is_not_meshed_again(native, tmp_path, monkeypatch):
    rigid = stage.group((-1.5, 0, 0))
    stage.shape("BOX", scale=0.5, parent=rigid)
    stage.shape(location=(0, 0, 0.6), scale=0.3, blend=0.2, order=1, parent=rigid)
    stage.key(rigid, "rotation_euler", {1: (0, 0, 0), 3: (0, 0.7, 0)})
    stage.key(stage.shape(location=(1.5, 0, 0)), "scale", {1: (0.5,) * 3, 3: (0.7, 0.5, 0.6)})
    meshed, as_seen = [], Mesher.as_seen
    monkeypatch.setattr(Mesher, "as_seen", lambda *given: meshed.append(native.frame_current) or as_seen(*given))
    stage.assign(native, frame_end=3).render.filepath = f"{tmp_path}/"
    bpy.ops.render.render(animation=True)
    assert meshed == [1, 1, 2, 3]
    native.frame_set(3)
    assert stage.differing(stage.render(file_format="PNG"), stage.load(tmp_path / "0003.png")) < 0.001


@pytest.mark.arithmetic
def test_a_frame_waits_for_the_gpu_at_most_twelve_times(native, monkeypatch):
    native.render.use_motion_blur = True
    stage.assign(native.render, resolution_x=480, resolution_y=270, use_border=True, border_max_x=0.1, border_max_y=0.1)
    stage.aim(native.camera, (0, -8, 2))
    stage.shape("PLANE", (0, 0, -1.5))
    for index in range(5):
        shape = stage.shape("TORUS", scale=0.4, material=glowing((1, 1, 1)), order=1)
        stage.key(shape, "location", {0: (1.2 * index - 2.4, 0, 0), 2: (1.2 * index - 2.4, 0, 0.2)})
    reads, read = [], Device.read
    monkeypatch.setattr(Device, "read", lambda *given: reads.append(given) or read(*given))
    bpy.ops.render.render()
    assert 0 < len(reads) <= 12


@pytest.mark.arithmetic
def test_a_spray_of_droplets_under_a_pixel_wide_keeps_its_cover(native):
    points = bpy.data.meshes.new("Points")
    points.from_pydata(np.random.default_rng(0).uniform(-0.6, 0.6, (600, 3)), [], [])
    source = stage.assign(stage.link(bpy.data.objects.new("Points", points)), hide_render=True)
    stage.shape("POINTS", source=source, point_radius=0.02)  # two thirds of a pixel across
    native.cycles.samples, native.cycles.pixel_filter_type = 32, "BOX"
    cover = stage.render()[..., 3].mean()
    native.render.engine, native.render.resolution_percentage = "RAYMARCH", 800
    assert cover == pytest.approx(stage.render()[..., 3].mean(), rel=0.15)
