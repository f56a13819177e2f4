"""The wave's node groups against the layer's shaders, and against plain maths."""

from pathlib import Path

import bpy
import numpy as np
import oracle
import pytest
import stage
from native_rings import opened_without_the_add_on

from raymarch_sonar.raymarch_addon import compat
from raymarch_sonar.raymarch_addon.core.sonar.forms import FORMS
from raymarch_sonar.raymarch_addon.output.status import status
from raymarch_sonar.raymarch_addon.output.waves.tables import wave_table_updater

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


def test_keyed_materials_play_on_when_a_render_rewrites_the_wave(scene, floor, tmp_path):
    stage.emitter(color=(0, 1, 0), exponent=2).hide_viewport = True
    tree = bpy.data.materials["Waves"].node_tree
    emission = tree.nodes["Emission"]
    tree.links.remove(emission.inputs["Color"].links[0])
    stage.key(tree, emission.inputs["Color"].path_from_id("default_value"), {1: (1, 0, 0, 1), 60: (0, 0, 1, 1)})
    scene.frame_set(60)
    stage.assign(scene.render, engine="CYCLES", filepath=f"{tmp_path}/")
    compat.set_file_format(scene.render.image_settings, "OPEN_EXR")
    scene.frame_end = 1
    bpy.ops.render.render(animation=True)
    assert stage.load(tmp_path / "0001.exr")[..., :3].max(axis=(0, 1)) == pytest.approx((1, 0, 0), abs=0.1)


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


def test_hundreds_of_rings_share_a_few_slots(scene, floor):
    rng = np.random.default_rng(0)
    for index in range(200):
        look = {"mode": "PULSES", "use_schedule": True, "schedule_every": 25} if index % 2 else {}
        stage.emitter(rng.uniform(-8, 8, 3) * (1, 1, 0), color=rng.random(3), range=1, exponent=1, **look)
    scene.frame_set(37)
    assert_all_agree(probe(floor))
    assert max(sum(node.type == "GROUP" for node in tree.nodes) for tree in bpy.data.node_groups) <= 64


def alpha_from_cover_of_chosen(scene):
    """Cuts the floor out by a wave's Cover. Returns Cycles' alpha, which the layer's must equal."""
    stage.emitter(amplitude=99, exponent=0.1, range=99, falloff=0)  # It lights all that the depth pass draws.
    tree = bpy.data.materials["Waves"].node_tree
    wave = stage.assign(tree.nodes["Group"], node_tree=bpy.data.node_groups["Sonar Wave (Chosen)"])
    is_covered = stage.assign(tree.nodes.new("ShaderNodeMath"), operation="GREATER_THAN")
    shader = tree.nodes["Principled BSDF"]
    tree.links.new(wave.outputs["Cover"], is_covered.inputs[0])
    tree.links.new(is_covered.outputs[0], shader.inputs["Alpha"])
    tree.links.new(shader.outputs[0], tree.get_output_node("ALL").inputs["Surface"])
    scene.render.engine = "CYCLES"
    alpha = stage.render()[..., 3:]
    assert stage.problems() == []
    scene.render.engine = "RAYMARCH"
    assert stage.differing(stage.render()[..., 3:], alpha) < 0.02
    return alpha


def test_the_depth_pass_follows_the_cover_of_a_long_chain(scene, floor):
    rng, chosen = np.random.default_rng(0), stage.collection("Chosen")
    for _ in range(60):
        stage.emitter(rng.uniform(-3, 3, 3) * (1, 1, 0), amplitude=0.13, collection=chosen)
    bpy.ops.raymarch.make_wave_nodes(collection="Chosen")
    assert 0.2 < alpha_from_cover_of_chosen(scene).mean() < 0.8


def test_both_groups_have_every_look(scene, floor):
    image = stage.assign(bpy.data.images.new("Image", 64, 32), generated_type="UV_GRID")
    look = {"pattern_spacing": 1.3, "pattern_width": 0.3, "pattern_life": 5, "pattern_image": image, "exponent": 2}
    stage.emitter((2, 1, 1), "A", exponent=2, range=3, color=(1, 0, 0))
    emitter = stage.emitter((-1, -1, 2), "B", rotation=(0, 0, 0.7), mode="PULSES", speed=5, **look)
    sonar = stage.assign(emitter.raymarch.sonar, noise=0.4, incidence=0.6, blend_mode="ADD")
    stage.key(emitter, PULSE, {1: 1})
    stage.select(emitter)
    bpy.ops.raymarch.new_trail_ramp()
    sonar.trail_ramp.color_ramp.elements.new(0.4).color = (1, 1, 0, 1)
    scene.frame_set(25)
    read = probe(floor)
    for pattern, space in (("GRID", "EMITTER"), ("DOTS", "WORLD"), ("RANGE_RINGS", "WORLD"), ("IMAGE", "WORLD")):
        stage.assign(sonar, pattern=pattern, pattern_space=space)
        layer = rendered("RAYMARCH")
        assert stage.differing(read("Color") * read("Cover")[..., None], layer, 0.02) < 0.01, pattern
        assert stage.differing(rendered("CYCLES"), layer, 0.02) < 0.01, pattern


def test_walls_block_the_wave_also_in_a_saved_file(scene, floor, tmp_path):
    stage.cube((0, 1, 0), (9, 0.05, 0.7)).data.materials.append(bpy.data.materials["Waves"])
    look = {"line_of_sight": True, "exponent": 1, "interval": 3, "speed": 6, "range": 5}
    walker = stage.emitter(mode="PULSES", use_schedule=True, schedule_every=5, **look)
    stage.key(walker, "location", {0: (-3, 0, 0.5), 60: (3, 0, 0.5)})
    scene.frame_set(55)
    layer, is_behind = rendered("RAYMARCH"), floor[..., 1] > 1.2
    assert (layer.max(axis=-1) > 0.05).mean() > 0.1
    assert stage.differing(rendered("CYCLES"), layer, 0.05) < 0.02
    cover = probe(floor)("Cover")
    assert cover[floor[..., 1] < 0.5].max() > 0.5
    assert not cover[is_behind].any()
    scene.frame_set(1)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    with opened_without_the_add_on(tmp_path / "shot.blend") as opened:
        opened.frame_set(55)
        assert stage.differing(stage.render()[..., :3], layer, 0.05) < 0.02


def tile(location, size, collection):
    """Returns a piece of floor of its own, just above the other."""
    item = stage.plane(size, (*location, 0.002), collection=collection)
    item.data.materials.append(bpy.data.materials["Waves"])
    return item


def highlight_and_receivers():
    """Returns a pulse's settings. It marks a tile and an instance of another, and a wave lands on a third alone."""
    marked, receiving, held = (
        stage.collection(name, linked=name != "Held") for name in ("Marked", "Receiving", "Held")
    )
    tile((-2, 1), 2, marked), tile((2, 2), 3, receiving)
    tile((0, 0), 2, held)
    stage.instance(held, (1, -2, 0), collection=marked)
    stage.emitter((2, 1, 0), "A", color=(0, 1, 0), exponent=2, receivers=receiving)
    look = {"highlights": marked, "highlight_color": (1, 0, 0), "highlight_through": 0, "highlight_hold": 1}
    pulsed = stage.emitter((0, 0, 0.3), "B", mode="PULSES", speed=6, range=5, exponent=2, color=(0, 0, 1), **look)
    stage.key(pulsed, PULSE, {1: 1})
    return pulsed.raymarch.sonar


def assert_shaders_equal_the_layer(engine="CYCLES"):
    layer = rendered("RAYMARCH")
    assert stage.differing(rendered(engine), layer, 0.02) < 0.005
    return layer


def test_highlights_and_receivers_follow_their_collections_also_in_a_saved_file(scene, floor, tmp_path):
    sonar, pictures = highlight_and_receivers(), {}
    for frame in (9, 30, 60):
        scene.frame_set(frame)
        pictures[frame] = assert_shaders_equal_the_layer()
    is_marked, is_received = (pictures[30][..., channel] > 0.03 for channel in (0, 1))
    assert min(own.mean() for own in (is_marked & (floor[..., 0] < -1), is_marked & (floor[..., 1] < -1))) > 0.01
    assert 0.01 < is_received.mean() < 0.2
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))

    scene.frame_set(30)
    read = probe(floor)
    outputs = {name: read(name) for name in ("Color", "Cover", "Ripple", "Age")}
    former = sonar.highlights.objects[0]
    stage.link(former, stage.collection("Other"))
    sonar.highlights.objects.unlink(former)
    assert stage.differing(assert_shaders_equal_the_layer(), pictures[30]) > 0.01
    assert not [name for name in former.keys() if name.startswith("raymarch_wave")]  # noqa: SIM118
    # Geometry Nodes cannot tell objects apart.
    sonar.highlights = bpy.data.objects["A"].raymarch.sonar.receivers = None
    for name, values in outputs.items():
        assert read(name) == pytest.approx(values, abs=1e-4), name

    with opened_without_the_add_on(tmp_path / "shot.blend") as opened:
        for frame in (9, 30):
            opened.frame_set(frame)
            assert stage.differing(stage.render()[..., :3], pictures[frame], 0.02) < 0.005


@pytest.mark.eevee
def test_eevee_shows_highlights_and_receivers(scene, floor):
    highlight_and_receivers()
    scene.frame_set(30)
    assert (assert_shaders_equal_the_layer(compat.EEVEE)[..., 0] > 0.03).mean() > 0.02


def test_a_linked_receiver_shows_its_wave_and_is_named(scene, floor, tmp_path):
    bpy.data.libraries.write(str(tmp_path / "props.blend"), {bpy.data.objects.new("Holder", None)})
    with bpy.data.libraries.load(str(tmp_path / "props.blend"), link=True) as (_, linked):
        linked.objects = ["Holder"]
    receiving, held = stage.collection("Receiving"), stage.collection("Held", linked=False)
    tile((0, 0), 3, held)
    stage.assign(stage.link(linked.objects[0], receiving), instance_type="COLLECTION", instance_collection=held)
    stage.emitter(exponent=2, receivers=receiving)
    assert 0.01 < (assert_shaders_equal_the_layer().max(axis=-1) > 0.05).mean() < 0.2
    assert "Holder is linked" in status.wave_notices[0]


def answering_posts():
    """Returns a collection of two posts under the floor: one stands, one moves. A third is out of range."""
    posts = stage.collection("Posts")
    made = [stage.link(stage.cube((*place, -0.4), 0.3), posts) for place in ((2, 1), (-2, -1), (30, 0))]
    stage.key(made[1], "location", {0: (-2, -1, -0.4), 60: (-1, 1, -0.4)})
    return posts


@pytest.mark.parametrize(
    "look",
    [
        {"mode": "PULSES"},
        {"mode": "PULSES", "anchor": "FOLLOW"},
        {"mode": "PULSES", "form": "SWEEP"},
        {"mode": "CONTINUOUS"},
    ],
    ids=["anchored", "following", "sweep", "continuous"],
)
def test_both_groups_have_the_layers_echoes(scene, floor, tmp_path, look):
    look = look | {"use_schedule": True, "schedule_start": 1, "schedule_every": 25, "exponent": 2, "range": 5}
    emitter = stage.emitter(speed=4, echo_strength=1, echo_range=3, **look)
    stage.key(emitter, "location", {0: (-0.5, 0, 0.2), 60: (0.5, 0, 0.2)})
    scene.frame_set(45)
    read, plain = probe(floor), rendered("RAYMARCH")
    ripple = read("Ripple")
    emitter.raymarch.sonar.echoes = answering_posts()
    layer = assert_shaders_equal_the_layer()
    assert stage.differing(layer, plain) > 0.02
    assert read("Ripple") == pytest.approx(ripple, abs=1e-4)
    for frame in (11, 12, 20, 58):
        scene.frame_set(frame)
        assert_all_agree(read, ())
    scene.render.engine = "CYCLES"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    with opened_without_the_add_on(tmp_path / "shot.blend") as opened:
        opened.frame_set(45)
        assert stage.differing(stage.render()[..., :3], layer, 0.02) < 0.005


def test_a_part_of_a_shot_has_its_echoes_and_highlights(scene, floor):
    scene.frame_end, posts = 9000, stage.collection("Posts")
    stage.link(stage.cube((2, 1, -0.4), 0.3), posts)
    look = {"mode": "PULSES", "use_schedule": True, "schedule_every": 6, "range": 10, "exponent": 2}
    stage.key(stage.emitter(anchor="FOLLOW", **look), "raymarch.sonar.color", {0: (1, 0, 0), 9000: (0, 1, 0)})
    look |= {"schedule_every": 50, "echoes": posts, "highlights": posts, "highlight_through": 0, "echo_strength": 1}
    stage.emitter(name="Heard", speed=3, **look)
    scene.frame_set(8030)
    assert_all_agree(probe(floor), ())
    assert "needs the add-on" in status.wave_notices[0]


def test_too_many_echoes_for_one_shot_are_held_in_parts(scene, floor):
    scene.frame_end, posts = 6000, stage.collection("Posts")
    for x in (-2, 0, 2):
        stage.link(stage.cube((x, 1, -0.4), 0.3), posts)
    look = {"use_schedule": True, "schedule_every": 12, "range": 4, "exponent": 2, "echo_strength": 1}
    emitter = stage.emitter(mode="PULSES", echoes=posts, speed=3, echo_range=3, **look)
    stage.key(emitter, "raymarch.sonar.color", {0: (1, 0, 0), 6000: (0, 1, 0)})
    scene.frame_set(3000)
    assert_all_agree(probe(floor), ())
    assert "needs the add-on" in status.wave_notices[0]


def test_a_deforming_mesh_answers_in_its_present_pose(scene, floor):
    post = stage.link(stage.cube((2, 1, -0.4), 0.3), posts := stage.collection("Posts"))
    post.shape_key_add()
    moved = post.shape_key_add()
    for point in moved.data:
        point.co.x -= 10
    stage.key(post.data.shape_keys, moved.path_from_id("value"), {0: 0, 60: 1})
    stage.key(stage.emitter(mode="PULSES", speed=3, exponent=2, echoes=posts, echo_strength=1), PULSE, {1: 1})
    read = probe(floor)
    for frame in (20, 30):
        scene.frame_set(frame)
        assert_all_agree(read)


def test_the_depth_pass_follows_a_cover_that_only_receivers_get(scene, floor):
    receiving, chosen = stage.collection("Receiving"), stage.collection("Chosen")
    tile((0, 0), 4, receiving)
    stage.emitter(exponent=1, receivers=receiving, collection=chosen)
    bpy.ops.raymarch.make_wave_nodes(collection="Chosen")
    assert 0.02 < alpha_from_cover_of_chosen(scene).mean() < 0.3


def test_a_texture_limit_changes_no_pixel(scene, floor, tmp_path):
    emitter = stage.emitter(exponent=2)
    stage.key(emitter, "location", {0: (-3, 0, 0), 60: (3, 1, 0)})
    stage.select(bpy.data.objects["Plane"])
    stage.key(stage.emitter(mode="PULSES", speed=3, collection=stage.collection("Pulses")), PULSE, {1: 1})
    bpy.ops.raymarch.add_wave_effect(effect="MATERIALISE", collection="Pulses")
    scene.frame_set(40)
    expected = [rendered(engine) for engine in ("RAYMARCH", "CYCLES")]
    assert 0.1 < expected[1].any(axis=-1).mean() < 0.9
    scene.render.use_simplify, scene.cycles.texture_limit_render = True, "128"
    for engine, picture in zip(("RAYMARCH", "CYCLES"), expected, strict=True):
        assert stage.differing(rendered(engine), picture, 1e-3) == 0
    emitter.raymarch.sonar.color = (1, 0, 0)
    edited = rendered("CYCLES")
    assert stage.differing(edited, expected[1]) > 0.05
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    with opened_without_the_add_on(tmp_path / "shot.blend"):
        assert stage.differing(stage.render()[..., :3], edited, 1e-3) == 0


def footfall_ages(count, frame, points, reach, speed):
    """Returns the seconds since each footfall's crest passed each point, or NaN where it has not."""
    fired = 1 + 6 * np.arange(count)
    distances = oracle.norm(points[:, None] - np.outer(fired - 1, (0.05, 0, 0)))
    ages = (frame - fired) / 24 - distances / speed
    return np.where((ages >= 0) & (distances < reach), ages, np.nan)


@pytest.mark.parametrize(("count", "reach", "exact_within"), [(40, 3, np.inf), (1000, 10, 9.3)])
def test_a_long_walk_knows_its_first_and_latest_crests(scene, floor, count, reach, exact_within):
    scene.frame_end = 6 * count
    look = {"use_schedule": True, "schedule_start": 1, "schedule_every": 6, "speed": 4, "range": reach}
    stage.key(stage.emitter(mode="PULSES", **look), "location", {1: (0, 0, 0), 1 + 6 * count: (0.3 * count, 0, 0)})
    points = np.random.default_rng(0).uniform((-reach, -reach, 0), (0.3 * count + reach, reach, 2), (3000, 3))
    read = probe(points)
    for frame in (20, 3 * count + 1, 6 * count):
        scene.frame_set(frame)
        ages = footfall_ages(count, frame, points, reach, 4)
        assert np.array_equal(read("Reached"), ~np.isnan(ages).all(axis=1))
        for name, choose in (("First Age", np.fmax), ("Age", np.fmin)):
            errors = np.abs(read(name) - np.nan_to_num(choose.reduce(ages, axis=1)))
            assert errors[oracle.norm(points[:, 1:]) < exact_within].max() < 2e-3, name
            assert errors.max() < 0.26  # Along the edge of the range it may be the next footfall's, and says so.
    assert bool(wave_table_updater.notices) == np.isfinite(exact_within)


def test_a_shot_that_overflows_the_table_is_held_in_parts(scene, floor):
    scene.frame_end = 9000
    emitter = stage.emitter(mode="PULSES", use_schedule=True, schedule_every=6, anchor="FOLLOW", range=10, exponent=2)
    stage.key(emitter, "raymarch.sonar.color", {0: (1, 0, 0), 9000: (0, 1, 0)})
    read = probe(floor)
    for frame in (30, 8000):
        scene.frame_set(frame)
        assert_all_agree(read, ())
        assert "needs the add-on" in status.wave_notices[0]


def test_a_keyed_speed_reaches_as_far_as_its_crest(scene, floor):
    emitter = stage.emitter(mode="PULSES", range=9)
    stage.key(emitter, PULSE, {0: 1})
    stage.key(emitter, "raymarch.sonar.speed", {0: 4, 48: 0})
    scene.frame_set(36)  # The crest is at 3.75.
    read, distance = probe(floor), oracle.norm(floor)
    assert np.array_equal(read("Reached"), distance < 3.75)
    assert read("First Age") == pytest.approx(np.maximum(1.5 - distance / 2.5, 0), abs=1e-3)


@pytest.mark.parametrize("is_linked", [False, True])
def test_a_file_of_release_0_2_0_keeps_its_waves_and_effects(scene, is_linked):
    path = Path(__file__).parents[1] / "data" / "waves_0_2_0.blend"
    expected = np.load(path.with_suffix(".npz"))
    if is_linked:  # Its groups cannot be built again, so they play as they were saved.
        with bpy.data.libraries.load(str(path), link=True) as (found, loaded):
            loaded.scenes = found.scenes
        scene = bpy.context.window.scene = bpy.data.scenes.new("Shot")
        stage.prepare(scene).background_set = loaded.scenes[0]
        stage.aim(scene.camera, (2, -7, 8))
        stage.assign(scene.render, resolution_x=48, resolution_y=36, film_transparent=True, engine="CYCLES")
        stage.assign(scene.cycles, samples=1, filter_width=0.01, use_denoising=False, max_bounces=0)
    else:
        bpy.ops.wm.open_mainfile(filepath=str(path))
        scene = bpy.context.scene
    scene.frame_set(24)
    assert (".Sonar Ring" in [tree.name for tree in bpy.data.node_groups if tree.nodes]) == is_linked
    picture = stage.render()
    assert stage.differing(picture, expected["picture"], 0.05) < 0.003
    pond = bpy.data.objects["Pond"].evaluated_get(bpy.context.evaluated_depsgraph_get())
    assert np.sort([vertex.co.z for vertex in pond.data.vertices]) == pytest.approx(expected["heights"], abs=1e-4)
    if is_linked:
        stage.emitter(amplitude=99, exponent=0.1, range=99, falloff=0)  # It lights all that the depth pass draws.
        scene.render.engine = "RAYMARCH"
        assert stage.differing(stage.render()[..., 3:], picture[..., 3:]) < 0.005


def test_only_groups_that_the_scene_reads_can_refuse_its_rings(scene, floor):
    stage.emitter(collection=stage.collection("Few"), exponent=2)
    expected = rendered("CYCLES")
    scene.render.engine = compat.EEVEE
    for _ in range(64):
        stage.emitter()
    bpy.context.view_layer.update()
    assert "65 rings overlap" in status.wave_failure
    wave = bpy.data.materials["Waves"].node_tree.nodes["Group"]
    links = [(link.from_socket.name, link.to_socket) for output in wave.outputs for link in output.links]
    wave.node_tree = None
    bpy.ops.raymarch.make_wave_nodes(collection="Few")
    wave.node_tree = bpy.data.node_groups["Sonar Wave (Few)"]
    for name, socket in links:
        wave.id_data.links.new(wave.outputs[name], socket)
    bpy.context.view_layer.update()
    assert not status.wave_failure
    assert stage.differing(rendered("CYCLES"), expected) == 0


def test_a_saved_file_plays_without_the_add_on_under_persistent_data(scene, floor, tmp_path):
    stage.key(stage.emitter(exponent=2), "location", {0: (-3, 0, 0), 60: (3, 1, 0)})
    stage.assign(scene.render, engine="CYCLES", use_persistent_data=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    scene.frame_set(40)
    expected = rendered("RAYMARCH")
    with opened_without_the_add_on(tmp_path / "shot.blend") as opened:
        stage.assign(opened, frame_start=39, frame_end=40).render.filepath = f"{tmp_path}/"
        compat.set_file_format(opened.render.image_settings, "OPEN_EXR")
        bpy.ops.render.render(animation=True)
        assert stage.differing(stage.load(tmp_path / "0040.exr")[..., :3], expected, 0.02) < 0.003


@pytest.mark.eevee
def test_eevee_shows_the_rings_and_the_first_crest(scene, floor):
    walker = stage.emitter(mode="PULSES", use_schedule=True, schedule_start=1, schedule_every=6, speed=4, range=3)
    stage.key(walker, "location", {1: (0, 0, 0), 61: (3, 0, 0)})
    scene.frame_set(58)
    assert_all_agree(probe(floor), (compat.EEVEE,))
    tree = bpy.data.materials["Waves"].node_tree
    tree.links.new(tree.nodes["Group"].outputs["First Age"], tree.get_output_node("ALL").inputs["Surface"])
    ages = np.nan_to_num(np.fmax.reduce(footfall_ages(10, 58, floor.reshape(-1, 3), 3, 4), axis=1))
    assert stage.differing(rendered(compat.EEVEE), ages.reshape(36, 48, 1), 0.02) < 0.003


@pytest.mark.parametrize("seed", range(3))
def test_cells_lose_no_first_or_latest_crest_among_mixed_forms(scene, floor, seed):
    rng = np.random.default_rng(seed)
    points, ages = rng.uniform(-9, 9, (2000, 3)) * (1, 1, 0.3), []
    for _ in range(24):
        form = rng.choice(list(FORMS))
        is_upright = form in {"CYLINDER", "SECTOR", "SWEEP"} and rng.random() < 0.7
        look = {"form": form, "speed": rng.uniform(1, 5), "range": rng.uniform(1, 4), "angle": rng.uniform(0.5, 4)}
        rotation = rng.uniform(0, 6, 3) * ((0, 0, 1) if is_upright else 1)
        emitter = stage.emitter(rng.uniform(-6, 6, 3) * (1, 1, 0.2), mode="PULSES", rotation=rotation, **look)
        fired = rng.choice(50, 2, replace=False)
        stage.key(emitter, PULSE, dict.fromkeys(fired.tolist(), 1))
        own = FORMS[form]
        travel = (points - emitter.location) @ np.array(emitter.rotation_euler.to_matrix()) * own.spread
        distance = oracle.norm(travel)
        is_inside = (distance < look["range"]) & (
            travel @ own.heading >= distance * np.cos(own.half_angle(look["angle"]))
        )
        turn = np.arctan2(travel[:, 1], travel[:, 0]) % (2 * np.pi) / emitter.raymarch.sonar.sweep_speed
        delay = np.where(is_inside, turn if own.is_turning else distance / look["speed"], np.nan)
        ages += [-delay - frame / 24 for frame in fired]
    read = probe(points)
    for frame in (12, 35, 60):
        scene.frame_set(frame)
        passed = np.where(np.add(ages, frame / 24) >= 0, np.add(ages, frame / 24), np.nan)
        assert np.array_equal(read("Reached"), ~np.isnan(passed).all(axis=0))
        assert read("First Age") == pytest.approx(np.nan_to_num(np.fmax.reduce(passed)), abs=1e-3)
        assert read("Age") == pytest.approx(np.nan_to_num(np.fmin.reduce(passed)), abs=1e-3)
