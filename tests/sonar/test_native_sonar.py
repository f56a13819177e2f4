"""Rings that materials emit, against the layer's shaders and against plain maths."""

import bpy
import numpy as np
import oracle
import pytest
import stage
from native_rings import black_floor, material, painted, pulsed, rendered

from raymarch_sonar.raymarch_addon import compat
from raymarch_sonar.raymarch_addon.core.problems import LimitError
from raymarch_sonar.raymarch_addon.core.sonar.forms import FORMS
from raymarch_sonar.raymarch_addon.core.sonar.looks import Pattern
from raymarch_sonar.raymarch_addon.output.native_sonar.building import RingBuilder
from raymarch_sonar.raymarch_addon.output.renders.moment import Moment

EVEN = {"amplitude": 99, "exponent": 0.1, "falloff": 0, "color": (0, 1, 0)}


@pytest.fixture
def floor(scene):
    return black_floor(scene)


def assert_equals_layer(engine="CYCLES", wrong=0.003, tolerance=0.02):
    layer = rendered("RAYMARCH")
    assert (layer.max(axis=-1) > 0.05).mean() > 0.02
    assert stage.differing(rendered(engine), layer, tolerance) < wrong


def now():
    return Moment.of_render(bpy.context.evaluated_depsgraph_get(), "CYCLES")


def test_rings_follow_the_documented_formula(scene, floor):
    emitters = [stage.emitter((1, 0, 1), "A", color=(1, 0, 0)), stage.emitter((-2, 1, 0), "B", range=4, falloff=0)]
    rays = oracle.camera_rays(scene)
    points = oracle.points_at(*rays, oracle.hit_floor(*rays))
    expected = oracle.with_rings(np.zeros((72, 96, 4)), points, emitters, 25 / 24)[..., :3]
    assert stage.differing(rendered(), expected, 0.02) < 0.003


def test_every_form_equals_the_layer(scene, floor):
    look = {"angle": 1.6, "softness": 0.4, "exponent": 2, "range": 5, "glow": 1.5, "use_trail_color": True}
    emitters = (
        stage.emitter((0.5, 0, 0.4), "A", edge_length=0.4, **look),
        pulsed(hold=0.3, fade=0.4, blend_mode="ADD", **look),
    )
    for form in FORMS:
        for emitter in emitters:
            emitter.rotation_euler = (1.4, 0, 2) if form in {"PLANE", "CONE"} else (0.2, 0.1, 1)
            emitter.raymarch.sonar.form = form
        assert_equals_layer()


def test_every_pattern_equals_the_layer_in_every_space(scene, floor):
    stage.assign(floor, rotation_euler=(0.3, 0, 0.5), location=(0.3, 0.1, -1))
    painted(stage.cube((1, 0, 0), (1, 0.7, 1.5))).rotation_euler = (0.2, 0.3, 0.4)
    image = stage.assign(bpy.data.images.new("Image", 64, 32), generated_type="UV_GRID")
    look = {"pattern_spacing": 1.3, "pattern_width": 0.3, "pattern_life": 20, "pattern_image": image, "speed": 9}
    sonar = pulsed((-1, -1, 2), rotation=(0.1, 0.2, 0.7), **look).raymarch.sonar
    for pattern in set(Pattern) - {Pattern.NONE, Pattern.OUTLINES}:
        for space in ("WORLD", "EMITTER", "OBJECT") if pattern in {Pattern.GRID, Pattern.DOTS} else ("OBJECT",):
            stage.assign(sonar, pattern=pattern.name, pattern_space=space)
            # The layer takes its normals from neighbouring pixels, which fails along the cube's edges.
            assert_equals_layer(wrong=0.01)


def test_noise_ramps_shading_highlights_and_echoes_equal_the_layer(scene, floor):
    targets = stage.collection("Targets")
    painted(stage.plane(1.5, (2, 0, 0.05), collection=targets))
    emitter = pulsed((0, 0, 1), noise=0.5, incidence=0.7, rim=0.5, trail_length=3, highlights=targets, echoes=targets)
    stage.select(emitter)
    bpy.ops.raymarch.new_trail_ramp()
    emitter.raymarch.sonar.trail_ramp.color_ramp.elements.new(0.4).color = (1, 0, 0, 1)
    assert_equals_layer()


def test_line_of_sight_receivers_and_darkness_equal_the_layer(scene, floor):
    white, lit, receivers = material((1, 1, 1)), stage.collection("Lit"), stage.collection("Receivers")
    floor.data.materials[0] = white
    receivers.objects.link(floor)
    painted(stage.cube((1.5, 0, 0.9), (0.05, 1, 1)), white), painted(stage.cube((-1, 0, 1), 0.02), white)
    held = stage.collection("Held", linked=False)
    painted(stage.plane(1, (-2, -2, 0.01), collection=held), white)
    stage.instance(held, collection=lit)
    pulsed((0, 0, 1.5), speed=5, interval=5, line_of_sight=True, receivers=receivers, shadow_softness=0.05)
    stage.assign(scene.raymarch, darkness=0.9, undarkened=lit)
    scene.cycles.samples = 16
    native = rendered()
    scene.render.engine = "RAYMARCH"
    layer = stage.render()
    assert stage.differing(native, layer[..., :3] + 1 - layer[..., 3:], 0.15) < 0.01


def test_the_sky_is_dark_too(scene, floor):
    scene.world = stage.assign(bpy.data.worlds.new("World"), color=(0.05, 0.05, 0.05))
    stage.aim(scene.camera, (0, -8, 1), (0, 0, 3))
    stage.emitter()
    sky = rendered()[-1]
    scene.raymarch.darkness = 0.75
    assert sky.min() > 0.01
    assert rendered()[-1] == pytest.approx(sky / 4, abs=1e-4)


def test_rings_show_in_a_mirror_and_behind_glass_and_light_their_neighbours(scene, floor):
    receivers = stage.collection("Receivers")
    receivers.objects.link(floor)
    stage.emitter(receivers=receivers, **EVEN)
    stage.aim(scene.camera, (0, -6, 6), (0, 0, 2))
    wall = painted(stage.plane(3, (0, 0, 2), (np.pi / 2, 0, 0)))
    scene.cycles.samples = 32

    def middle(**inputs):
        wall.data.materials[0] = material(Base_Color=(1, 1, 1, 1), Roughness=0, **inputs)
        return rendered()[30:42, 42:54].mean(axis=(0, 1))

    assert middle(Metallic=1) == pytest.approx((0, 1, 0), abs=0.02)
    assert middle(Transmission_Weight=1) == pytest.approx((0, 1, 0), abs=0.02)
    assert middle() == pytest.approx((0, 0.45, 0), abs=0.05)  # the floor fills nearly half of what it sees


def test_cut_outs_stay_open_through_groups_and_keys(scene, floor):
    tree = floor.data.materials[0].node_tree
    group = bpy.data.node_groups.new("Fade", "ShaderNodeTree")
    for name, side, kind in (("In", "INPUT", "Shader"), ("Fade", "INPUT", "Float"), ("Out", "OUTPUT", "Shader")):
        group.interface.new_socket(name, in_out=side, socket_type=f"NodeSocket{kind}")
    given, clear, mix, result = map(
        group.nodes.new, ("NodeGroupInput", "ShaderNodeBsdfTransparent", "ShaderNodeMixShader", "NodeGroupOutput")
    )
    sources = given.outputs["Fade"], given.outputs["In"], clear.outputs[0], mix.outputs[0]
    for source, target in zip(sources, (*mix.inputs, result.inputs[0]), strict=True):
        group.links.new(source, target)
    node, shader = stage.assign(tree.nodes.new("ShaderNodeGroup"), node_tree=group), tree.nodes["Principled BSDF"]
    tree.links.new(tree.nodes.new("ShaderNodeTexChecker").outputs[1], shader.inputs["Alpha"])
    tree.links.new(shader.outputs[0], node.inputs[0])
    tree.links.new(node.outputs[0], tree.get_output_node("ALL").inputs[0])
    stage.key(tree, node.inputs[1].path_from_id("default_value"), {25: 0.25, 26: 0.75})
    scene.render.film_transparent, scene.render.engine, scene.cycles.samples = True, "CYCLES", 4
    for frame in (25, 26):
        scene.frame_set(frame)
        alpha, emitter = stage.render()[..., 3], stage.emitter(**EVEN)
        picture = stage.render()
        bpy.data.objects.remove(emitter)
        assert np.ptp(alpha) > 0.2
        assert picture[..., 3].mean() == pytest.approx(alpha.mean(), abs=0.01)
        assert picture[..., 1].mean() == pytest.approx(alpha.mean(), abs=0.01)


def test_a_holdout_shader_stays_a_hole(scene, floor):
    tree = floor.data.materials[0].node_tree
    tree.links.new(tree.nodes.new("ShaderNodeHoldout").outputs[0], tree.get_output_node("ALL").inputs[0])
    stage.emitter(**EVEN)
    scene.render.engine, scene.render.film_transparent = "CYCLES", True
    assert not stage.render().any()


def test_each_view_layer_has_its_own_emitters(scene, floor):
    first, second = scene.view_layers[0], scene.view_layers.new("Second")
    for layer, color in ((second, (1, 0, 0)), (first, (0, 1, 0))):
        held = stage.collection("Held")
        stage.emitter(collection=held, **{**EVEN, "color": color})
        layer.layer_collection.children[held.name].exclude = True
    tree = compat.new_compositor(scene)
    sources = [stage.assign(tree.nodes.new("CompositorNodeRLayers"), layer=layer.name) for layer in scene.view_layers]
    output = compat.new_compositor_output(tree)
    for source, color in zip(sources, ((1, 0, 0), (0, 1, 0)), strict=True):
        tree.links.new(source.outputs[0], output.inputs[0])
        assert rendered()[36, 48] == pytest.approx(color, abs=0.01)


def described():
    trees = [owner.node_tree for owner in (*bpy.data.materials, *bpy.data.worlds) if compat.node_tree_of(owner)]
    return {
        "data": [sorted(own.keys()) for own in (bpy.data.materials, bpy.data.node_groups, bpy.data.images)],
        "nodes": [[(node.name, node.location[:], list(node.keys())) for node in tree.nodes] for tree in trees],
        "links": [
            {(link.from_socket.path_from_id(), link.to_socket.path_from_id()) for link in tree.links} for tree in trees
        ],
        "slots": [([slot.material for slot in item.material_slots], list(item.keys())) for item in bpy.data.objects],
        "indices": [[face.material_index for face in mesh.polygons] for mesh in bpy.data.meshes],
    }


def test_linked_plain_and_missing_materials_emit_and_are_left_as_they_were(scene, floor, tmp_path):
    sources = painted(stage.plane(1.5, (-3, 0, 0.1))), stage.plane(1.5, (-1, 0, 0.1))
    bpy.data.libraries.write(str(tmp_path / "library.blend"), set(sources))
    bpy.data.batch_remove([floor, *sources])
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (found, loaded):
        loaded.objects = found.objects
    plain = stage.assign(bpy.data.materials.new("Plain"), diffuse_color=(0.8, 0.1, 0.1, 1))
    bare, emptied = stage.plane(1.5, (1, 0, 0.1)), stage.plane(1.5, (0, 2, 0.1))
    bare.data.polygons[0].material_index = 2
    emptied.data.materials.append(None)
    items = *map(stage.link, loaded.objects), bare, emptied, painted(stage.plane(1.5, (3, 0, 0.1)), plain)
    receivers = stage.collection("Receivers")
    for item in items:
        receivers.objects.link(item)
    scene.world = bpy.data.worlds.new("World")
    stage.link(bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN")))
    untouched = rendered()
    emitter = stage.emitter(receivers=receivers, **EVEN)
    scene.raymarch.darkness = 1
    before = described()
    assert_equals_layer()
    assert described() == before
    scene.raymarch.darkness, emitter.raymarch.sonar.amplitude = 0, 0
    assert stage.differing(rendered(), untouched, 0.002) == 0


def test_a_file_saved_in_mid_render_opens_as_it_was(scene, floor, tmp_path):
    stage.plane(), stage.emitter()
    before = described()

    def save(*_):
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "busy.blend"), copy=True)

    bpy.app.handlers.render_post.append(save)
    try:
        rendered()
    finally:
        bpy.app.handlers.render_post.remove(save)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "busy.blend"))
    for name in ("nodes", "links"):
        assert described()[name] == before[name]
    assert described()["data"][:2] == before["data"][:2]
    assert sorted(len(mesh.materials) for mesh in bpy.data.meshes) == [0, 1]


@pytest.mark.parametrize("shapes", ["LAYER", "NATIVE"])
def test_any_mix_of_modes_draws_each_thing_once(scene, floor, shapes):
    marked = stage.collection("Marked")
    black = {"color": (0, 0, 0), "material": material()}
    stage.shape(location=(-2, 0, 1), collection=marked, **black), stage.shape(location=(0, 2, 1), **black)
    stage.plane(2, (2, -1, 0.1)).modifiers.new("Collision", "COLLISION")  # so it is not given a material
    stage.emitter(amplitude=1, exponent=1, interval=4, highlights=marked, shell=0.3)
    scene.raymarch.render_shapes, scene.cycles.max_bounces = shapes, 0
    bpy.ops.raymarch.enable_render()
    layer = rendered("RAYMARCH")
    scene.cycles.direct_light_sampling_type = "NEXT_EVENT_ESTIMATION"  # rings are no lamps, so they light nothing
    assert stage.differing(rendered(), layer, 0.1) < 0.02


def test_an_animation_equals_its_stills_under_persistent_data(scene, floor, tmp_path):
    emitter = pulsed(use_schedule=True, schedule_every=3, range=2, line_of_sight=True)
    stage.key(emitter, "location", {20: (-3, 0, 1), 30: (3, 0, 1)})
    stage.key(emitter, "raymarch.sonar.exponent", {20: 1, 30: 9})
    stage.assign(scene.render, engine="CYCLES", use_persistent_data=True, filepath=f"{tmp_path}/")
    stage.assign(scene, frame_start=24, frame_end=27)
    compat.set_file_format(scene.render.image_settings, "OPEN_EXR")
    bpy.ops.render.render(animation=True)
    for frame in (27, 24, 25):
        scene.frame_set(frame)
        still = rendered()
        assert stage.differing(stage.load(tmp_path / f"{frame:04}.exr")[..., :3], still, 0.002) == 0
        assert stage.differing(still, stage.load(tmp_path / "0026.exr")[..., :3]) > 0.02


@pytest.mark.parametrize("stretch", [1, 2])
def test_motion_blur_smears_the_rings_as_in_the_layer(scene, floor, stretch):
    scene.render.frame_map_new = 100 * stretch
    stage.assign(scene.render, use_motion_blur=True, motion_blur_shutter=1, motion_blur_position="START")
    pulsed(speed=36, exponent=6)
    scene.frame_set(3 * stretch)
    scene.cycles.samples, scene.raymarch.render_samples = 64, 8
    assert_equals_layer(tolerance=0.15)


def test_hundreds_of_rings_equal_the_layer(scene, floor):
    rng = np.random.default_rng(0)
    look = {"range": 1.5, "exponent": 1, "pattern": "GRID", "form": "CYLINDER", "incidence": 0.5, "noise": 0.1}
    for _ in range(200):
        stage.emitter(rng.uniform(-4, 4, 3) * (1, 1, 0), color=rng.random(3), **look)
    assert stage.problems() == []
    assert_equals_layer(wrong=0.01)


def test_the_nodes_do_not_grow_with_the_number_of_rings(scene, floor):
    counts = []
    for side in (2, 30):
        for x, y in np.ndindex(side, side):
            pulsed(((x - side / 2) * 2.5, (y - side / 2) * 2.5, 0.1 + 0.001 * side), speed=0.5, interval=0.4)
        scene.render.engine, scene.cycles.samples = "CYCLES", 32
        made = RingBuilder("CYCLES").build(now())
        counts.append(sum(len(tree.nodes) for tree in made.data if isinstance(tree, bpy.types.NodeTree)))
    scene.cycles.samples = 1
    assert counts[1] < 1.5 * counts[0]
    assert_equals_layer()


def test_rings_of_every_size_and_tilt_reach_beyond_the_grid(scene, floor):
    for x in range(5):
        pulsed((x / 2, 0, 0), speed=0.2, interval=0.2)
    pulsed((-40, 0, 0), speed=42, range=99, color=(1, 0, 0))
    pulsed((0, -9, 0), rotation=(1.3, 0, 0.2), form="CYLINDER", speed=3, color=(0, 1, 0))
    pulsed((0, -3, 0), rotation=(-np.pi / 2, 0, 0), form="PLANE", speed=1, color=(1, 1, 0))
    assert_equals_layer()


def test_cycles_holds_hundreds_of_rings_in_one_place_and_eevee_refuses_them(scene, floor):
    rng = np.random.default_rng(0)
    for _ in range(300):
        stage.emitter(rng.uniform(-5, 5, 3) * (1, 1, 0), color=rng.random(3), amplitude=0.3)
    with pytest.raises(LimitError, match="Scene: 300 rings overlap in one place"):
        RingBuilder(compat.EEVEE).check(now())
    assert_equals_layer()


@pytest.mark.parametrize("glow", [0, 0.2])
def test_rings_dim_a_lit_surface_whose_colour_is_keyed(scene, floor, tmp_path, glow):
    """Unless the surface glows, each tier of slots has its own copy of its shader."""
    floor.data.materials[0] = material((0, 0, glow))
    scene.cycles.max_bounces, floor.data.materials[0].cycles.emission_sampling = 0, "NONE"
    tree = floor.data.materials[0].node_tree
    color = tree.nodes["Principled BSDF"].inputs["Base Color"]
    stage.key(tree, color.path_from_id("default_value"), {25: (1, 0, 0, 1), 26: (0, 1, 1, 1)})
    scene.frame_set(40)
    stage.link(bpy.data.objects.new("Sun", stage.assign(bpy.data.lights.new("Sun", "SUN"), angle=0, energy=3)))
    rng = np.random.default_rng(0)
    for _ in range(24):
        pulsed(rng.uniform(-3, 3, 3) * (1, 1, 0), speed=rng.uniform(1, 3), color=rng.random(3) / 4)
    stage.assign(scene, frame_start=25, frame_end=26)
    stage.assign(scene.render, engine="CYCLES", filepath=f"{tmp_path}/")
    compat.set_file_format(scene.render.image_settings, "OPEN_EXR")
    bpy.ops.render.render(animation=True)
    scene.raymarch.render_sonar = "LAYER"
    for frame in (25, 26):
        scene.frame_set(frame)
        plain, scene.render.engine = rendered(), "RAYMARCH"
        layer = stage.render()
        assert plain.max() > 0.9
        expected = plain * (1 - layer[..., 3:]) + layer[..., :3]
        assert stage.differing(stage.load(tmp_path / f"{frame:04}.exr")[..., :3], expected, 0.02) < 0.003


@pytest.mark.parametrize("darkness", [0, 0.5])
def test_a_frame_with_no_ring_alive_shows_the_scene(scene, floor, darkness):
    floor.data.materials[0] = material((0.8, 0.4, 0.2))
    pulsed(range=2, line_of_sight=True, pattern="GRID")
    scene.raymarch.darkness = darkness
    for frame in (0, 200):
        scene.frame_set(frame)
        assert rendered()[36] == pytest.approx(np.tile((0.8, 0.4, 0.2), (96, 1)) * (1 - darkness), abs=1e-4)


def with_every_table(scene):
    painted(stage.cube((1.5, 0, 0.9), (0.05, 1, 1)))
    image = stage.assign(bpy.data.images.new("Image", 64, 32), generated_type="UV_GRID")
    stage.select(pulsed((0, 0, 1), line_of_sight=True, pattern="IMAGE", pattern_image=image, pattern_life=3))
    bpy.ops.raymarch.new_trail_ramp()
    pulsed((-2, 1, 0), speed=2)


def test_a_texture_limit_changes_no_pixel(scene, floor):
    with_every_table(scene)
    expected = rendered()
    assert (expected.max(axis=-1) > 0.05).mean() > 0.1
    scene.render.use_simplify = True
    limits = [{"texture_limit_render": side} for side in ("2048", "128")]
    if hasattr(scene.cycles, "texture_resolution_render"):
        limits.append({"texture_limit_render": "512", "texture_resolution_render": 0.5})
    for limit in limits:
        stage.assign(scene.cycles, **limit)
        assert stage.differing(rendered(), expected, 1e-3) == 0, limit


def test_every_still_has_its_own_rings_under_persistent_data(scene, floor):
    stage.shape(location=(2, 0, 1), color=(0, 0, 0), material=material())
    emitter = pulsed((0, 0, 1), line_of_sight=True)
    scene.raymarch.render_shapes = "NATIVE"
    expected = {}
    for x in (0, -1, -2):
        emitter.location.x = x
        expected[x] = rendered()
    assert stage.differing(expected[0], expected[-1]) > 0.1
    scene.render.use_persistent_data = True
    for x in (0, -1, -2) * 4:
        emitter.location.x = x
        assert stage.differing(stage.render()[..., :3], expected[x], 0.002) == 0


def with_many_links(floor):
    """Each tile receives one emitter of its own colour. Every other tile is an instance with links of its own."""
    bpy.data.objects.remove(floor)
    paint = material()
    for index in range(20):
        receivers, place = stage.collection("Receivers", linked=index % 4 != 2), (index % 5 - 2, index // 5 - 2, 0)
        if index % 2:
            painted(stage.plane(0.9, place, collection=receivers), paint)
        else:
            held = stage.collection("Held", linked=False)
            tile = painted(stage.plane(0.9, collection=held), paint)
            instance = stage.instance(held, place)
            receivers.objects.link(tile if index % 4 else instance)
        stage.emitter(receivers=receivers, **{**EVEN, "color": (index / 20, 1 - index / 20, 0.5), "range": 4})


def test_twenty_linked_collections_equal_the_layer(scene, floor):
    with_many_links(floor)
    assert_equals_layer()


@pytest.mark.eevee
def test_eevee_equals_the_layer_and_an_edit_changes_no_node(scene, floor):
    emitter = pulsed(pattern="DOTS", pattern_spacing=1, pattern_width=0.3)
    structures = []

    def note(*_):
        groups = [tree for tree in bpy.data.node_groups if tree.users]
        structures.append(sorted(sorted(link.to_socket.path_from_id() for link in tree.links) for tree in groups))

    bpy.app.handlers.render_post.append(note)
    try:
        assert_equals_layer(compat.EEVEE, wrong=0.01)
        stage.assign(emitter.raymarch.sonar, color=(1, 0, 0), interval=3, use_schedule=True, schedule_every=9)
        emitter.location.x = 1
        assert_equals_layer(compat.EEVEE, wrong=0.01)
    finally:
        bpy.app.handlers.render_post.remove(note)
    assert structures[1]
    assert structures[1] == structures[3]


@pytest.mark.eevee
def test_eevee_reads_twenty_links_under_the_smallest_texture_limit(scene, floor):
    with_many_links(floor)
    system = bpy.context.preferences.system
    system.gl_texture_limit = "CLAMP_128"
    try:
        assert_equals_layer(compat.EEVEE, wrong=0.01)
    finally:
        system.gl_texture_limit = "CLAMP_OFF"


def test_rings_that_differ_in_every_look_fit_in_cycles_stack(scene, floor):
    """No field is a constant here, so each slot holds as many values as it ever can."""
    rng, receivers = np.random.default_rng(1), stage.collection("Receivers")
    receivers.objects.link(floor)
    image = stage.assign(bpy.data.images.new("Image", 64, 32), generated_type="UV_GRID")
    scene.raymarch.darkness, scene.raymarch.use_passes = 0.5, True
    patterns = [pattern.name for pattern in Pattern if pattern != Pattern.OUTLINES]
    for index in range(24):
        names = "noise", "incidence", "rim", "hold", "fade", "softness", "falloff", "glow", "shadow_softness"
        look = {name: rng.uniform(0.05, 0.3) for name in names} | {"pattern": patterns[index % len(patterns)]}
        look |= {"form": list(FORMS)[index % 6], "pattern_space": ("WORLD", "EMITTER", "OBJECT")[index % 3]}
        look |= {"pattern_spacing": rng.uniform(1, 2), "pattern_width": rng.uniform(0.2, 0.3), "pattern_image": image}
        look |= {"line_of_sight": index % 8 == 0, "receivers": receivers if index % 2 else None}
        look |= {"mode": "CONTINUOUS" if index % 5 == 0 else "PULSES", "blend_mode": "ADD" if index % 7 else "MIX"}
        look |= {
            "color": rng.random(3),
            "use_trail_color": True,
            "speed": rng.uniform(1, 3),
            "range": rng.uniform(3, 6),
        }
        pulsed(rng.uniform((-3, -3, 0.5), (3, 3, 1)), rotation=rng.uniform(0, 6, 3), **look)
    assert_equals_layer(wrong=0.02)


def test_a_cut_out_material_stays_within_cycles_closures(scene, floor, capfd):
    floor.data.materials[0] = material(Alpha=0.999, Emission_Strength=0)
    for index in range(10):
        pulsed(name=f"Step {index}", location=(0.1 * index, 0, 0))
    scene.raymarch.darkness = 0.5
    assert_equals_layer(wrong=0.01)
    assert "closures" not in "".join(capfd.readouterr())


@pytest.mark.parametrize("shapes", ["NATIVE", "LAYER"])
def test_the_nodes_of_the_rings_change_no_shape_after_the_first_frame(scene, floor, tmp_path, shapes):
    diffuse, plain = bpy.data.materials.new("As an SVG has"), bpy.data.materials.new("Without nodes")
    tree = compat.ensure_node_tree(diffuse)
    tree.links.new(tree.nodes.new("ShaderNodeBsdfDiffuse").outputs[0], tree.nodes["Material Output"].inputs[0])
    plain.diffuse_color = (1, 0, 0, 1)
    scene.world = stage.assign(bpy.data.worlds.new("World"), color=(0.2, 0.5, 1))
    for paint, y in ((diffuse, 1), (plain, -2)):
        bpy.ops.object.text_add(location=(-3, y, 1))
        bpy.context.object.data.size = 3
        text = stage.assign(painted(bpy.context.object, paint), hide_render=True)
        stage.shape("EXTRUSION", (-3, y, 1), source=text, use_source_look=True, metallic=1)
    stage.shape(location=(3, 0, 1), material=plain)
    stage.link(bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN")))
    stage.emitter(speed=0)
    stage.assign(scene.raymarch, render_shapes=shapes, shading="SCENE", darkness=0.1)
    stage.assign(scene, frame_start=1, frame_end=2)
    stage.assign(scene.render, engine="CYCLES", filepath=f"{tmp_path}/")
    compat.set_file_format(scene.render.image_settings, "OPEN_EXR")
    bpy.ops.raymarch.enable_render()
    bpy.ops.render.render(animation=True)
    assert stage.differing(stage.load(tmp_path / "0001.exr"), stage.load(tmp_path / "0002.exr")) == 0
