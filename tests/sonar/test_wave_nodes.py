"""The wave's node groups against the layer's shaders, and against plain maths."""

import bpy
import checkout
import numpy as np
import oracle
import pytest
import stage

from raymarch_sonar.raymarch_addon import compat
from raymarch_sonar.raymarch_addon.core.sonar.forms import FORMS
from raymarch_sonar.raymarch_addon.output.status import status

PULSE = "raymarch.sonar.pulse"


@pytest.fixture
def floor(scene):
    """A floor that shows the shader group, and the point of it behind each pixel."""
    scene.render.resolution_x, scene.render.resolution_y = 48, 36
    scene.render.film_transparent, scene.render.filter_size, scene.frame_end = True, 0.01, 60
    stage.assign(scene.cycles, samples=1, filter_width=0.01, use_denoising=False)
    scene.eevee.taa_render_samples = 1
    stage.aim(scene.camera, (2, -7, 8))
    bpy.ops.raymarch.make_wave_nodes()
    material = bpy.data.materials.new("Waves")
    tree = compat.ensure_node_tree(material)
    wave = stage.assign(tree.nodes.new("ShaderNodeGroup"), node_tree=bpy.data.node_groups["Sonar Wave"])
    emission = tree.nodes.new("ShaderNodeEmission")
    tree.links.new(wave.outputs["Color"], emission.inputs["Color"])
    tree.links.new(wave.outputs["Cover"], emission.inputs["Strength"])
    tree.links.new(emission.outputs[0], tree.get_output_node("ALL").inputs["Surface"])
    stage.plane().data.materials.append(material)
    rays = oracle.camera_rays(scene)
    return oracle.points_at(*rays, oracle.hit_floor(*rays))


def rendered(engine):
    bpy.context.scene.render.engine = engine
    return stage.render()[..., :3]


def probe(points, group="Sonar Wave Geometry"):
    """Gives a function that reads an output of the geometry group at these points, on an object that is moved."""
    mesh = bpy.data.meshes.new("Probe")
    mesh.from_pydata((np.reshape(points, (-1, 3)) - (1, 2, 3)) / 2, [], [])
    item = stage.assign(stage.link(bpy.data.objects.new("Probe", mesh)), location=(1, 2, 3), scale=(2, 2, 2))
    tree = bpy.data.node_groups.new("Probe", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    wave = stage.assign(tree.nodes.new("GeometryNodeGroup"), node_tree=bpy.data.node_groups[group])
    geometry = tree.nodes.new("NodeGroupInput").outputs[0]
    for output in wave.outputs:
        store = stage.assign(tree.nodes.new("GeometryNodeStoreNamedAttribute"), data_type="FLOAT_VECTOR")
        store.inputs["Name"].default_value = output.name
        tree.links.new(geometry, store.inputs["Geometry"])
        tree.links.new(output, store.inputs["Value"])
        geometry = store.outputs[0]
    tree.links.new(geometry, tree.nodes.new("NodeGroupOutput").inputs[0])
    item.modifiers.new("Probe", "NODES").node_group = tree

    def read(name):
        values = np.empty(np.shape(points), "f4")
        evaluated = item.evaluated_get(bpy.context.evaluated_depsgraph_get())
        evaluated.data.attributes[name].data.foreach_get("vector", values.ravel())
        return values if name in {"Color", "Direction"} else values[..., 0]

    return read


def assert_all_agree(read, engines=("CYCLES",)):
    layer = rendered("RAYMARCH")
    assert (layer.max(axis=-1) > 0.05).mean() > 0.02
    assert stage.differing(read("Color") * read("Cover")[..., None], layer) == 0
    for engine in engines:
        assert stage.differing(rendered(engine), layer, 0.02) < 0.003, engine


def test_both_groups_equal_the_shaders_for_every_form(scene, floor):
    look = {"angle": 1.6, "softness": 0.4, "exponent": 2, "range": 5, "glow": 1.5, "use_trail_color": True}
    look |= {"trail_length": 0.9, "edge_length": 2}
    endless = stage.emitter((0.5, 0, 0.4), "A", **look)
    pulsed = stage.emitter((-1, 1, 0.2), "B", mode="PULSES", color=(1, 0.2, 0), speed=3, hold=0.3, fade=0.4, **look)
    stage.key(pulsed, PULSE, {1: 0.7, 20.25: 1.5})
    scene.frame_set(30)
    read = probe(floor)
    for form in FORMS:
        for emitter in (endless, pulsed):
            emitter.rotation_euler = (1.4, 0, 2) if form in {"PLANE", "CONE"} else (0.2, 0.1, 1)
            emitter.raymarch.sonar.form = form
        assert_all_agree(read)


def test_they_follow_keys_anchors_loops_and_sub_frames(scene, floor):
    walker = stage.emitter(mode="PULSES", use_schedule=True, schedule_every=20.25, loop=True, range=4, exponent=2)
    stage.key(walker, "location", {0: (-3, 0, 0), 60: (3, 1, 0)})
    follower = stage.emitter(name="Follower", parent=walker, exponent=2, range=3)
    stage.key(follower, "raymarch.sonar.color", {0: (1, 0, 0), 60: (0, 1, 0)})
    stage.key(follower, "raymarch.sonar.speed", {0: 1, 60: 3})
    stage.key(scene, "raymarch.strength", {0: 1, 60: 0.5})
    read = probe(floor)
    for frame, subframe, engines in ((21, 0.5, ("CYCLES",)), (3, 0, ()), (-400, 0.25, ())):
        scene.frame_set(frame, subframe=subframe)
        assert_all_agree(read, engines)


def test_an_edit_reaches_the_next_render_and_touches_no_node(scene, floor):
    emitter = stage.emitter(exponent=2)
    scene.render.use_persistent_data = True
    first = rendered("CYCLES")
    nodes = [node.as_pointer() for tree in bpy.data.node_groups for node in tree.nodes]
    for step in range(4):
        emitter.location.x, emitter.raymarch.sonar.color = step, (1, 0, 0)
        bpy.context.view_layer.update()
    second = stage.render()[..., :3]
    assert nodes == [node.as_pointer() for tree in bpy.data.node_groups for node in tree.nodes]
    assert stage.differing(first, second) > 0.3
    assert stage.differing(second, rendered("RAYMARCH"), 0.02) < 0.003


def test_renders_have_their_own_emitters_and_instances(scene, floor):
    held = stage.collection("Held", linked=False)
    stage.emitter(collection=held, exponent=2, range=3)
    stage.key(stage.instance(held), "location", {0: (-3, 0, 0), 60: (3, 1, 0)})
    stage.emitter((2, 2, 0), color=(1, 0, 0), exponent=2).hide_viewport = True
    stage.emitter((0, -2, 0), color=(0, 1, 0), exponent=2).hide_render = True
    scene.frame_set(40)
    assert stage.differing(rendered("CYCLES"), rendered("RAYMARCH"), 0.02) < 0.003


def test_reached_and_the_ages_outlast_the_pulses(scene, floor):
    emitter = stage.emitter(mode="PULSES", speed=6, range=3, amplitude=0)
    stage.key(emitter, PULSE, dict.fromkeys(range(6, 49, 2), 1))
    read, distance = probe(floor), oracle.norm(floor)
    for frame in (5, 12, 200):
        scene.frame_set(frame)
        ages = (frame - np.arange(6, 49, 2)[:, None, None]) / 24 - distance / 6
        reached = (ages[0] >= 0) & (distance < 3)
        assert np.array_equal(read("Reached"), reached)
        assert read("First Age") == pytest.approx(ages[0] * reached, abs=1e-3)
        assert read("Age") == pytest.approx(np.where(ages >= 0, ages, 99).min(axis=0) * reached, abs=1e-3)
        assert read("Direction") == pytest.approx(floor * (reached / distance)[..., None], abs=1e-3)


def test_a_late_frame_keeps_its_precision(scene, floor):
    stage.emitter(exponent=2)
    scene.frame_set(1_000_000)
    assert_all_agree(probe(floor), ())


def test_a_collection_narrows_the_emitters(scene, floor):
    chosen = stage.collection("Chosen")
    stage.emitter((2, 0, 0), range=1, collection=chosen), stage.emitter((-2, 0, 0), range=1)
    bpy.ops.raymarch.make_wave_nodes(collection="Chosen")
    bpy.ops.raymarch.make_wave_nodes(collection="Chosen")
    assert sum(tree.name.startswith("Sonar Wave") for tree in bpy.data.node_groups) == 4
    points = [(2, 0.5, 0), (-2, 0.5, 0)]
    assert probe(points, "Sonar Wave (Chosen) Geometry")("Reached").tolist() == [1, 0]
    assert probe(points)("Reached").tolist() == [1, 1]
    with pytest.raises(RuntimeError, match="no collection named Other"):
        bpy.ops.raymarch.make_wave_nodes(collection="Other")


def test_the_groups_widen_to_64_rings_and_refuse_more(scene, floor):
    rng = np.random.default_rng(0)
    for _ in range(64):
        stage.emitter(rng.uniform(-4, 4, 3) * (1, 1, 0), color=rng.random(3), range=1.5, exponent=1)
    assert_all_agree(probe(floor))
    stage.emitter()
    with pytest.raises(RuntimeError, match="need 65 rings"):
        bpy.ops.raymarch.make_wave_nodes()


def test_only_groups_that_the_scene_reads_can_refuse_its_rings(scene, floor):
    stage.emitter(collection=stage.collection("Few"), exponent=2)
    expected = rendered("CYCLES")
    for _ in range(64):
        stage.emitter()
    rendered("CYCLES")
    assert "need 65 rings" in status.render_failure
    wave = bpy.data.materials["Waves"].node_tree.nodes["Group"]
    links = [(link.from_socket.name, link.to_socket) for output in wave.outputs for link in output.links]
    wave.node_tree = None
    bpy.ops.raymarch.make_wave_nodes(collection="Few")
    wave.node_tree = bpy.data.node_groups["Sonar Wave (Few)"]
    for name, socket in links:
        wave.id_data.links.new(wave.outputs[name], socket)
    assert stage.differing(rendered("CYCLES"), expected) == 0


def test_a_saved_file_plays_without_the_add_on_under_persistent_data(scene, floor, tmp_path):
    stage.key(stage.emitter(exponent=2), "location", {0: (-3, 0, 0), 60: (3, 1, 0)})
    stage.assign(scene.render, engine="CYCLES", use_persistent_data=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    scene.frame_set(40)
    expected = rendered("RAYMARCH")
    addon = checkout.load()
    addon.unregister()
    try:
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"), use_scripts=False)
        opened = stage.assign(bpy.context.scene, frame_start=39, frame_end=40)
        opened.render.filepath = f"{tmp_path}/"
        compat.set_file_format(opened.render.image_settings, "OPEN_EXR")
        bpy.ops.render.render(animation=True)
        assert stage.differing(stage.load(tmp_path / "0040.exr")[..., :3], expected, 0.02) < 0.003
    finally:
        addon.register()
