"""The layer comes from the render's own scene, view layer and camera, and leaves the file alone."""

import bpy
import numpy as np
import pytest
import stage
from test_compositor import apart, assert_composited, glowing, shot  # noqa: F401

from raymarch_sonar.raymarch_addon import compat
from raymarch_sonar.raymarch_addon.output.layer import compositor, graph
from raymarch_sonar.raymarch_addon.output.status import status
from raymarch_sonar.raymarch_addon.scene.access import source_of


@pytest.fixture
def linked(shot):  # noqa: F811
    bpy.ops.raymarch.enable_render()
    return shot


@pytest.fixture
def listen():
    """Adds handlers for the length of a test."""
    added = []

    def add(event, handler):
        added.append((getattr(bpy.app.handlers, event), handler))
        added[-1][0].append(handler)

    yield add
    for handlers, handler in added:
        handlers.remove(handler)


def animation(scene, folder):
    compat.set_file_format(scene.render.image_settings, "OPEN_EXR")
    scene.render.filepath = f"{folder}/"
    bpy.ops.render.render(animation=True, scene=scene.name)
    return np.array([stage.load(path) for path in sorted(folder.iterdir())])


def geometry_nodes(item, *kinds):
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    item.modifiers.new("Nodes", "NODES").node_group = tree
    start, *nodes, end = map(tree.nodes.new, ("NodeGroupInput", *kinds, "NodeGroupOutput"))
    tree.links.new(start.outputs[0], nodes[-1].inputs[0])
    tree.links.new(nodes[-1].outputs[0], end.inputs[0])
    return tree, *nodes


def test_a_plane_that_faces_the_active_camera_gets_its_rings(linked):
    kinds = "GeometryNodeInputActiveCamera", "GeometryNodeObjectInfo", "GeometryNodeTransform"
    tree, camera, info, transform = geometry_nodes(bpy.data.objects["Plane"], *kinds)
    tree.links.new(camera.outputs[0], info.inputs[0])
    tree.links.new(info.outputs["Rotation"], transform.inputs["Rotation"])
    turned = stage.render()
    bpy.data.objects["Plane"].modifiers.clear()
    bpy.data.objects["Plane"].rotation_euler = linked.camera.rotation_euler
    assert stage.differing(turned, stage.render()) < 0.002


def test_a_context_property_is_that_of_the_users_scene(linked):
    shape = bpy.data.objects["Shape"]
    linked["offset"] = shape.location.x = 2.0
    expected = stage.render()
    driver = shape.driver_add("location", 0).driver
    variable = stage.assign(driver.variables.new(), type="CONTEXT_PROP")
    stage.assign(variable.targets[0], context_property="ACTIVE_SCENE", data_path='["offset"]')
    driver.type = "SUM"
    assert np.array_equal(stage.render(), expected)


def edit_of(scene):
    """Gives an edit, its strips, and the scene's pictures through its own camera and another."""
    own, other = scene.camera, stage.aim(stage.link(scene.camera.copy()), (-5, -4, 6))
    pictures = []
    for scene.camera in (other, own):
        pictures.insert(0, stage.render())
    edit = bpy.data.scenes.new("Edit")
    stage.assign(edit.render, resolution_x=96, resolution_y=72)
    edit.view_settings.view_transform, edit.sequencer_colorspace_settings.name = "Standard", "Linear Rec.709"
    strips = [compat.strips_of(edit).new_scene(name, scene, 1 + index, 1) for index, name in enumerate("AB")]
    strips[1].scene_camera = other
    return edit, strips, pictures


def test_a_scene_strip_looks_through_its_own_camera(linked):
    edit, strips, pictures = edit_of(linked)
    for strip, hidden, expected in zip(strips, strips[::-1], pictures, strict=True):
        strip.mute, hidden.mute = False, True
        assert stage.render(edit) == pytest.approx(expected, abs=0.01)


def test_a_transition_between_two_cameras_has_the_layer_of_each(linked):
    edit, strips, pictures = edit_of(linked)
    names = compat.strips_of(edit).bl_rna.functions["new_effect"].parameters.keys()
    inputs = dict(zip([name for name in names if name[-1] in "12"], strips, strict=True))
    cross = compat.strips_of(edit).new_effect("Cross", "CROSS", 3, 1, **inputs)
    cross.use_default_fade, cross.effect_fader = False, 0.25
    assert stage.render(edit) == pytest.approx(0.75 * pictures[0] + 0.25 * pictures[1], abs=0.01)

    compat.strips_of(edit).remove(cross)
    strips[1].blend_alpha = 0.5
    stage.render(edit)
    assert "A, B show Scene through different cameras" in status.render_failure


def add_front_layer(scene):
    """A second view layer with a blue box of its own, which the compositor lays over the first."""
    scene.render.film_transparent = True
    back, front = stage.collection("Back"), stage.collection("Front")
    for item in [item for item in scene.objects if item != scene.camera]:
        scene.collection.objects.unlink(item)
        stage.link(item, back)
    stage.shape("BOX", (-2, 0, 0), "Box", color=(0, 0, 1), collection=front)
    scene.view_layers[0].layer_collection.children["Front"].exclude = True
    scene.view_layers.new("Front").layer_collection.children["Back"].exclude = True
    tree = graph.tree_of(scene)
    output = next(node for node in tree.nodes if node.type in graph.OUTPUTS)
    render, over = tree.nodes.new("CompositorNodeRLayers"), tree.nodes.new("CompositorNodeAlphaOver")
    render.layer = "Front"
    tree.links.new(source_of(output.inputs[0]), over.inputs[compat.BACKGROUND_INPUT])
    tree.links.new(render.outputs[0], over.inputs[compat.FOREGROUND_INPUT])
    tree.links.new(over.outputs[0], output.inputs[0])


def layers_apart(scene):
    pictures = []
    for shown in scene.view_layers:
        for layer in scene.view_layers:
            layer.use = layer == shown
        pictures.append(apart(scene))
    scene.view_layers[0].use = True
    return pictures[1] + (1 - pictures[1][..., 3:]) * pictures[0]


@pytest.mark.parametrize("relinks", [False, True])
def test_each_view_layer_gets_its_own_effect(linked, tmp_path, relinks):
    add_front_layer(linked)
    if relinks:
        bpy.ops.raymarch.disable_render()
        bpy.ops.raymarch.enable_render()
    expected = layers_apart(linked)
    assert stage.render() == pytest.approx(expected, abs=3e-3)
    linked.frame_end = 1
    bpy.ops.raymarch.bake_layer(directory=str(tmp_path))
    bpy.data.objects["Box"].hide_render = True
    assert stage.render() == pytest.approx(expected, abs=3e-3)


@pytest.mark.parametrize("engine", ["BLENDER_WORKBENCH", pytest.param(compat.EEVEE, marks=pytest.mark.eevee)])
def test_an_engine_that_uses_the_gpu_itself_gets_every_frame_and_layer(linked, tmp_path, listen, engine):
    add_front_layer(linked)
    linked.render.engine, linked.display.render_aa, linked.eevee.taa_render_samples = engine, "OFF", 1
    linked.frame_end = 3
    rendered = []
    listen("render_complete", lambda scene, _: rendered.append(scene.name))
    frames = animation(linked, tmp_path)
    assert rendered == ["Scene"]
    linked.frame_set(3)
    assert frames[2] == pytest.approx(layers_apart(linked), abs=3e-3)


def test_render_single_layer_draws_that_layer_anew(linked, tmp_path):
    add_front_layer(linked)
    stage.render()
    bpy.data.objects["Box"].location.x = 2
    linked.render.filepath = str(tmp_path / "single")
    bpy.ops.render.render(layer="Front", write_still=True)
    assert stage.load(tmp_path / "single.exr") == pytest.approx(layers_apart(linked), abs=3e-3)


def test_a_disabled_view_layer_leaves_no_effect_behind(linked):
    add_front_layer(linked)
    stage.render()
    linked.view_layers["Front"].use = False
    assert_composited(linked)


def test_persistent_data_keeps_one_cycles_session(linked, tmp_path, monkeypatch):
    from cycles import engine

    sessions, create = [], engine.create
    monkeypatch.setattr(engine, "create", lambda *args, **more: sessions.append(create(*args, **more)))
    linked.render.use_persistent_data, linked.frame_end = True, 4
    frames = animation(linked, tmp_path)
    assert len(sessions) == 1
    assert stage.differing(frames[0], frames[3]) > 0.05


def test_stepping_through_the_shutter_hides_no_change_from_persistent_data(linked, tmp_path):
    stage.assign(linked.render, use_persistent_data=True, use_motion_blur=True)
    linked.raymarch.render_samples, linked.frame_end = 2, 2
    cube = stage.cube((-2, 0, 1), 0.5)
    color = glowing(cube).node_tree.nodes["Principled BSDF"].inputs["Emission Color"]
    for frame, color.default_value in ((1, (0, 0, 1, 1)), (2, (1, 1, 0, 1))):
        color.keyframe_insert("default_value", frame=frame)
    stage.render()
    cube.location.x = 2
    bpy.data.objects["Plane"].data.vertices[0].co.z = 2
    bpy.data.materials["Glow"].node_tree.nodes["Principled BSDF"].inputs["Emission Strength"].default_value = 3
    kept = animation(linked, tmp_path / "kept")
    linked.render.use_persistent_data = False
    assert kept == pytest.approx(animation(linked, tmp_path / "fresh"), abs=3e-3)


def test_the_file_gains_no_scene_object_or_camera(shot):  # noqa: F811
    def contents():
        return [list(kind) for kind in (bpy.data.scenes, bpy.data.objects, bpy.data.cameras)]

    before = contents()
    bpy.ops.raymarch.enable_render()
    expected = stage.render()
    assert contents() == before
    bpy.data.batch_remove(bpy.data.cameras)
    shot.camera = stage.aim(stage.link(bpy.data.objects.new("New", bpy.data.cameras.new("New"))), (3, -7, 4))
    assert np.array_equal(stage.render(), expected)


def test_linking_again_ignores_scenes_without_a_compositor(linked):
    other = bpy.data.scenes.new("Other")
    bpy.ops.raymarch.enable_render()
    assert (len(graph.effect_nodes(linked)), graph.tree_of(other)) == (1, None)


def test_the_first_emitter_turns_on_nothing_that_the_user_turned_off(startup_scene):
    startup_scene.render.use_compositing = False
    bpy.ops.raymarch.add_emitter()
    assert (startup_scene.render.use_compositing, graph.tree_of(startup_scene)) == (False, None)

    bpy.data.objects.remove(bpy.context.view_layer.objects.active)
    startup_scene.render.use_compositing = startup_scene.view_layers[0].use_pass_mist = True
    tree = compat.new_compositor(startup_scene)
    tree.links.new(
        tree.nodes.new("CompositorNodeRLayers").outputs["Mist"], compat.new_compositor_output(tree).inputs[0]
    )
    compat.switch_compositor(startup_scene, tree, is_on=False)
    was_on = compat.compositor_is_on(startup_scene, tree)  # 5.0 to 5.2 have no such switch
    bpy.ops.raymarch.add_emitter()
    assert compat.compositor_is_on(startup_scene, tree) == was_on
    # In a stack, the effect can have an entry of its own.
    assert compositor.reaches_renders(startup_scene) == hasattr(startup_scene, "compositor_effects")


def test_a_render_trusts_nothing_from_before_it(linked):
    """`foreach_set` changes keys without a word to any handler."""
    emitter = stage.assign(bpy.data.objects["Emitter"].raymarch.sonar, mode="PULSES").id_data
    stage.key(emitter, "raymarch.sonar.pulse", {1: 1})
    curve = stage.key(emitter, "location", {1: (1, -1, 0), 20: (0, 0, 0)})
    linked.frame_set(20)
    before = stage.render()
    curve.keyframe_points.foreach_set("co", [1, -2, 20, 0])
    after = stage.render()
    assert stage.differing(before, after) > 0.05
    emitter.animation_data.action.update_tag()
    bpy.context.view_layer.update()
    assert np.array_equal(stage.render(), after)


def test_a_render_never_steps_back_to_where_a_pulse_was_fired(linked, listen):
    """That would reset any simulation. This emitter is an instance that only renders have."""
    held = stage.collection("Held", linked=False)
    emitter = stage.emitter(mode="PULSES", collection=held)
    stage.key(emitter, "raymarch.sonar.pulse", {2: 1})
    carrier = stage.plane(0.001)
    _, info, join = geometry_nodes(carrier, "GeometryNodeCollectionInfo", "GeometryNodeJoinGeometry")
    info.inputs["Collection"].default_value = held
    info.id_data.links.new(info.outputs[0], join.inputs[0])
    carrier.location, carrier.modifiers[0].show_viewport = (-2, 0, 0), False
    linked.frame_set(20)
    expected = stage.render()
    stage.key(carrier, "location", {2: (-2, 0, 0), 20: (2, 1, 0)})
    frames = set()
    for event in ("frame_change_post", "depsgraph_update_post"):
        listen(event, lambda scene, depsgraph: scene == linked and frames.add(depsgraph.scene_eval.frame_float))
    assert stage.differing(stage.render(), expected) < 0.001
    assert frames == {20}
    carrier.modifiers[0].show_render = False
    assert stage.differing(stage.render(), expected) > 0.02


@pytest.mark.parametrize("is_played", [False, True])
def test_an_unbaked_simulation_runs_as_it_does_without_the_effect(shot, tmp_path, is_played):  # noqa: F811
    """Cycles needs it either played into memory, or kept by Persistent Data."""

    def falling_cloth(folder):
        bpy.ops.mesh.primitive_grid_add(x_subdivisions=3, y_subdivisions=3, location=(0, 0, 2))
        cloth = bpy.context.view_layer.objects.active
        cloth.modifiers.new("Cloth", "CLOTH").settings.time_scale = 3
        glowing(cloth)
        for frame in (*range(1, 8), 1) if is_played else ():
            shot.frame_set(frame)
        frames = animation(shot, tmp_path / folder)
        bpy.data.objects.remove(cloth)
        return frames

    bpy.data.objects["Shape"].location.z = -50
    shot.raymarch.render_samples, shot.frame_end, shot.render.use_motion_blur = 2, 6, True
    stage.assign(shot.render, resolution_percentage=50, use_persistent_data=not is_played)
    emitter = stage.assign(bpy.data.objects["Emitter"].raymarch.sonar, mode="PULSES", range=0.1).id_data
    stage.key(emitter, "raymarch.sonar.pulse", {1: 1, 3: 1})
    stage.key(emitter, "location", {1: (0, 0, 50), 6: (9, 0, 50)})
    plain = falling_cloth("plain")
    assert stage.differing(plain[3], plain[4]) > 0.02
    bpy.ops.raymarch.enable_render()
    assert falling_cloth("linked") == pytest.approx(plain, abs=3e-3)
