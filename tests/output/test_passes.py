"""Shapes in Blender's own passes, our passes in its files, and added light in formats with straight alpha."""

import bpy
import numpy as np
import pytest
import stage
from test_compositor import apart, glowing, shot, tree_state  # noqa: F401

from raymarch_sonar.raymarch_addon import compat
from raymarch_sonar.raymarch_addon.output.layer import graph


def show_pass(scene, name):
    """Wires one of the render's passes to the output, as a user who has linked the effect already would."""
    output = graph.marked(scene, "output")[0]
    output.id_data.links.new(graph.marked(scene, "render")[0].outputs[name], output.inputs[0])
    return stage.render()[..., 0]


@pytest.mark.parametrize(
    ("name", "lens"), [("Mist", "PERSP"), ("Depth", "PERSP"), ("Alpha", "PERSP"), ("Mist", "PANO"), ("Depth", "PANO")]
)
def test_a_shape_is_in_the_users_passes_as_a_mesh_would_be(scene, tmp_path, name, lens):
    stage.assign(scene.render, engine="CYCLES", film_transparent=True)
    stage.assign(scene.cycles, samples=16, use_denoising=False)
    stage.assign(scene.view_layers[0], use_pass_mist=True, use_pass_z=True)
    scene.world, scene.raymarch.render_samples, scene.frame_end = bpy.data.worlds.new("World"), 8, 1
    stage.assign(scene.world.mist_settings, start=1, depth=12)
    stage.aim(scene.camera, (2, -5, 2))
    stage.assign(scene.camera.data, type=lens, fisheye_lens=25)
    stage.plane(8, (0, 0, -0.5))
    bpy.ops.raymarch.enable_render()
    without = show_pass(scene, name)
    cube = stage.cube((1, -1, 1), 0.9)
    expected = stage.render()[..., 0]
    bpy.data.objects.remove(cube)
    stage.shape("BOX", (1, -1, 1), scale=0.9)

    def wrong(picture):
        return (np.abs(picture - expected) > 0.15).sum()

    assert wrong(without) > 100
    live = stage.render()[..., 0]
    assert wrong(live) < 0.12 * wrong(without)
    assert np.median(np.abs(live - expected)[np.abs(without - expected) > 0.15]) < 0.02

    graph.effect_nodes(scene)[0].mute = True
    assert stage.render()[..., 0] == pytest.approx(without, rel=1e-3)
    bpy.ops.raymarch.enable_render()
    bpy.ops.raymarch.bake_layer(directory=str(tmp_path))
    assert stage.render()[..., 0] == pytest.approx(live, rel=1e-3, abs=1e-3)


def test_removing_the_effect_gives_the_users_passes_back(shot):  # noqa: F811
    shot.view_layers[0].use_pass_mist = True
    tree = compat.new_compositor(shot)
    render, invert = tree.nodes.new("CompositorNodeRLayers"), tree.nodes.new("CompositorNodeInvert")
    tree.links.new(render.outputs["Mist"], invert.inputs[invert.inputs[0].type == "RGBA"])
    tree.links.new(render.outputs[0], invert.inputs["Color"])
    tree.links.new(invert.outputs[0], compat.new_compositor_output(tree).inputs[0])
    before = tree_state(shot)
    bpy.ops.raymarch.enable_render()
    stage.render()
    bpy.ops.raymarch.disable_render()
    assert tree_state(shot) == before
    assert not [image for image in bpy.data.images if image.source != "VIEWER"]


@pytest.mark.parametrize("engine", ["CYCLES", "RAYMARCH"])
def test_added_light_survives_in_a_png(scene, engine):
    stage.assign(scene.render, engine=engine, film_transparent=True, dither_intensity=0)
    stage.assign(scene.cycles, samples=1, use_denoising=False)
    stage.aim(scene.camera, (3, -7, 4))
    ghost = stage.plane()
    ghost.is_shadow_catcher = True
    stage.emitter(blend_mode="ADD", color=(0.2, 0.5, 1))
    bpy.ops.raymarch.enable_render()
    light = stage.render()
    assert (light[..., 2].max(), light[..., 3].max()) == pytest.approx((1, 0), abs=0.1)
    png = stage.render(file_format="PNG")
    linear = np.where(png < 0.04045, png / 12.92, ((png + 0.055) / 1.055) ** 2.4)
    assert linear[..., :3] * png[..., 3:] == pytest.approx(light[..., :3], abs=0.015)


def read_passes(path, wanted):
    """Through Blender's own reader. Each is named by its layer and pass."""
    scene = bpy.data.scenes.new("Reader")
    stage.assign(scene.render, resolution_x=96, resolution_y=72)
    tree = compat.new_compositor(scene)
    node, output = tree.nodes.new("CompositorNodeImage"), compat.new_compositor_output(tree)
    node.image = bpy.data.images.load(str(path))
    pictures = []
    for node.layer, name in wanted:
        tree.links.new(node.outputs[name], output.inputs[0])
        pictures.append(stage.render(scene))
    return pictures


@pytest.mark.parametrize(("is_animation", "depth"), [(False, "32"), (True, "16")])
def test_a_multilayer_file_holds_our_passes(shot, tmp_path, is_animation, depth):  # noqa: F811
    bpy.ops.raymarch.enable_render()
    shot.raymarch.use_passes, shot.frame_end = True, 1
    names = ("Raymarch", "Sonar", "Shapes", "ShapeDepth", "ShapeNormal")
    composite, expected = stage.render(), []
    node, output = graph.effect_nodes(shot)[0], graph.marked(shot, "output")[0]
    for name in (*names, "Image"):
        node.id_data.links.new(node.outputs[name], output.inputs[0])
        expected.append(stage.render())
    compat.set_file_format(shot.render.image_settings, "OPEN_EXR_MULTILAYER")
    shot.render.image_settings.color_depth, shot.render.filepath = depth, str(tmp_path / "shot")
    bpy.ops.render.render(animation=is_animation, write_still=True)
    (path,) = tmp_path.iterdir()
    found = read_passes(path, [*(("ViewLayer", name) for name in names), ("Composite", "Combined")])
    for picture, wanted in zip(found, [*expected[:-1], composite], strict=True):
        assert picture[..., :3] == pytest.approx(wanted[..., :3], rel=2e-3, abs=2e-3)
