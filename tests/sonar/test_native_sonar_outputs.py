"""Native sonar beyond the surfaces of a live render: in AOVs, in fog, and baked for a farm."""

import bpy
import numpy as np
import oracle
import pytest
import stage
from native_rings import black_floor, material, opened_without_the_add_on, painted, pulsed, rendered

from raymarch_sonar.raymarch_addon import compat
from raymarch_sonar.raymarch_addon.output.shots.baking import bake_for_farm


@pytest.fixture
def floor(scene):
    return black_floor(scene)


@pytest.mark.parametrize("engine", ["CYCLES", pytest.param(compat.EEVEE, marks=pytest.mark.eevee)])
def test_aovs_hold_the_light_cover_age_and_emitter(scene, floor, engine):
    emitters = pulsed((-2, 0, 0), name="A", speed=2), pulsed((2, 0, 0), name="B", speed=3, blend_mode="ADD")
    rays = oracle.camera_rays(scene)
    distances = [oracle.norm(oracle.points_at(*rays, oracle.hit_floor(*rays)) - own.location) for own in emitters]
    looks = [own.raymarch.sonar for own in emitters]
    first, second = (oracle.pulse(look, distance, look.speed) for look, distance in zip(looks, distances, strict=True))
    ages = [np.maximum(1 - distance / look.speed, 0) for look, distance in zip(looks, distances, strict=True)]
    is_second, shows = second > first * (1 - second), np.maximum(first, second) > 1 / 512
    expected = {
        "SonarLight": (first + second)[..., None] * looks[0].color,
        "SonarCover": (first + second - first * second)[..., None],
        "SonarAge": (np.where(is_second, ages[1], ages[0]) * shows)[..., None],
        "SonarEmitter": ((1 + is_second) * shows)[..., None],
    }
    scene.render.engine, scene.raymarch.use_passes = engine, True
    tree = compat.new_compositor(scene)
    source, output = tree.nodes.new("CompositorNodeRLayers"), compat.new_compositor_output(tree)
    for name, values in expected.items():
        tree.links.new(source.outputs[name], output.inputs[0])
        assert stage.differing(rendered(engine), values, 0.02) < 0.003, name
    scene.raymarch.use_passes = False
    assert not scene.view_layers[0].aovs


def with_volume(owner, kind, density):
    """Fills a material or a world with a volume that only absorbs, and takes its surface away."""
    tree = compat.ensure_node_tree(owner)
    shader, output = tree.nodes.new(kind), tree.get_output_node("ALL")
    shader.inputs["Color"].default_value, shader.inputs["Density"].default_value = (0, 0, 0, 1), density
    tree.links.remove(output.inputs["Surface"].links[0])
    tree.links.new(shader.outputs[0], output.inputs["Volume"])
    return owner


def glow_along_rays(scene, emitter, density, start, end):
    """Integrates the glow of a uniform fog between two distances along each pixel's ray."""
    origins, directions = oracle.camera_rays(scene)
    sonar, step = emitter.raymarch.sonar, (end - start) / 400
    glow = 0
    for share in np.arange(400) + 0.5:
        distance = oracle.norm(oracle.points_at(origins, directions, start + step * share) - emitter.location)
        glow += oracle.pulse(sonar, distance, sonar.speed) * np.exp(-density * step * share) * step
    return sonar.fog * np.sqrt(density) * glow


@pytest.fixture
def pulse_in_air(scene):
    stage.assign(scene.render, resolution_x=16, resolution_y=12, engine="CYCLES")
    stage.assign(scene.cycles, samples=256, filter_width=0.01, use_denoising=False, use_adaptive_sampling=False)
    stage.assign(scene.cycles, volume_step_rate=0.2, volume_max_steps=96)
    scene.raymarch.render_sonar = "NATIVE"
    scene.frame_set(25)
    return pulsed((0, 0, 0), speed=1.5, color=(1, 0, 0), fog=0.8)


@pytest.mark.parametrize("engine", ["CYCLES", pytest.param(compat.EEVEE, marks=pytest.mark.eevee)])
def test_the_front_glows_in_the_fog_of_an_object(scene, pulse_in_air, engine):
    stage.assign(scene.eevee, taa_render_samples=16, volumetric_tile_size="1", volumetric_samples=128)
    scene.render.filter_size = 0.01
    painted(stage.cube(scale=(9, 3, 9)), with_volume(bpy.data.materials.new("Fog"), "ShaderNodeVolumePrincipled", 0.2))
    forwards = oracle.camera_rays(scene)[1][..., 1]
    expected = glow_along_rays(scene, pulse_in_air, 0.2, 5 / forwards, 11 / forwards)
    glow = rendered(engine)[..., 0]
    assert glow.mean() == pytest.approx(expected.mean(), rel=0.1)
    assert np.abs(glow - expected).mean() < (0.1 if engine == "CYCLES" else 0.3) * expected.mean()  # EEVEE has voxels.
    pulse_in_air.raymarch.sonar.fog = 0
    assert not rendered(engine).any()


def test_the_front_glows_in_the_fog_of_the_world_and_walls_block_it(scene, pulse_in_air):
    scene.world = with_volume(bpy.data.worlds.new("World"), "ShaderNodeVolumeAbsorption", 0.05)
    painted(stage.plane(location=(0, 4, 0), rotation=(np.pi / 2, 0, 0)))
    scene.cycles.max_bounces = 0
    forwards = oracle.camera_rays(scene)[1][..., 1]
    expected = glow_along_rays(scene, pulse_in_air, 0.05, 0 * forwards, 12 / forwards)
    assert np.abs(rendered()[..., 0] - expected).mean() < 0.15 * expected.mean()
    painted(stage.plane(8, (0, 0, 0.2), (np.pi, 0, 0)))
    pulse_in_air.raymarch.sonar.line_of_sight = True
    glow = rendered()[..., 0]
    assert glow[:5].mean() == pytest.approx(expected[:5].mean(), rel=0.1)
    assert not glow[8:].any()


def test_the_front_glows_only_where_a_volume_object_has_smoke(scene, pulse_in_air):
    ball = stage.assign(stage.cube((-2, 0, 0), 2), hide_render=True)
    smoke = stage.link(bpy.data.objects.new("Smoke", bpy.data.volumes.new("Smoke")))
    stage.assign(smoke.modifiers.new("Fill", "MESH_TO_VOLUME"), object=ball, density=0.25, interior_band_width=0.01)
    painted(smoke, with_volume(bpy.data.materials.new("Smoke"), "ShaderNodeVolumePrincipled", 1))
    forwards = oracle.camera_rays(scene)[1][..., 1]
    expected, glow = glow_along_rays(scene, pulse_in_air, 0.25, 6 / forwards, 10 / forwards), rendered()[..., 0]
    assert glow[4:8, 4:7].mean() == pytest.approx(expected[4:8, 4:7].mean(), rel=0.15)
    assert not glow[:, 9:].any()


def contents():
    data = bpy.data
    trees = [owner.node_tree for owner in (*data.materials, *data.worlds) if compat.node_tree_of(owner)]
    marked = *data.objects, *data.meshes, *data.materials, *data.worlds, *bpy.context.scene.view_layers
    return (
        sorted(data.materials.keys()),
        [tree.name for tree in data.node_groups if tree.type == "SHADER"],
        [(sorted(tree.nodes.keys()), len(tree.links)) for tree in trees],
        [[slot.name for slot in item.material_slots] for item in data.objects],
        [name for owner in marked for name in owner.keys() if name.startswith("raymarch_")],  # noqa: SIM118
    )


def test_a_bake_plays_without_the_add_on_and_can_be_taken_back(scene, floor, tmp_path):
    targets = stage.collection("Targets")
    wall = stage.link(stage.cube((1.5, 0, 0.9), (0.05, 1, 1)), targets)  # It has no material.
    stage.key(wall, "location", {1: (1.5, -2, 0.9), 4: (1.5, 2, 0.9)})
    # This one comes first in the numbering of collections, while it is there.
    passing = stage.emitter(name="A", receivers=stage.collection("Nothing"))
    stage.key(passing, "hide_render", {2: False, 3: True})
    look = {"line_of_sight": True, "echoes": targets, "highlights": targets, "highlight_through": 0, "speed": 40}
    stage.key(pulsed((0, 0, 1), **look), "raymarch.sonar.color", {1: (1, 0, 0), 4: (0, 1, 0)})
    scene.world = stage.assign(bpy.data.worlds.new("World"), color=(0.05, 0.05, 0.05))
    stage.key(scene, "raymarch.darkness", {0: 0.2, 4: 0.8})
    stage.assign(scene, frame_start=0, frame_end=4).cycles.max_bounces = 0
    scene.cycles.direct_light_sampling_type = "NEXT_EVENT_ESTIMATION"
    bpy.ops.raymarch.enable_render()
    live = {}
    for frame in (0, 2, 4):
        scene.frame_set(frame)
        live[frame] = rendered()
    assert stage.differing(live[2], live[4]) > 0.1
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    before = contents()
    for _ in range(2):  # The second replaces the first.
        bpy.ops.raymarch.bake_layer()
    assert stage.differing(rendered(), live[4]) < 0.002
    stage.assign(scene.render, use_persistent_data=True, filepath=f"{tmp_path}/")
    bpy.ops.wm.save_mainfile()
    with opened_without_the_add_on(tmp_path / "shot.blend"):
        bpy.ops.render.render(animation=True)
        for frame, picture in live.items():
            assert stage.differing(stage.load(tmp_path / f"{frame:04}.exr")[..., :3], picture) < 0.002, frame
    bpy.ops.raymarch.enable_render()
    assert contents() == before


def test_a_bake_shows_in_its_own_scene_only_and_the_layer_serves_linked_materials(scene, floor, tmp_path):
    source = painted(stage.plane(3, (2, 0, 0.1)))
    bpy.data.libraries.write(str(tmp_path / "library.blend"), {source})
    bpy.data.objects.remove(source)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (found, loaded):
        loaded.objects = found.objects
    stage.link(loaded.objects[0])
    stage.shape(location=(-2, 0, 1), material=material(), collection=(marked := stage.collection("Marked")))
    pulsed(speed=2.5, highlights=marked, highlight_through=0)
    stage.assign(scene, frame_start=25, frame_end=25).cycles.max_bounces = 0
    scene.raymarch.render_shapes = "NATIVE"
    live = rendered()
    other = stage.assign(bpy.data.scenes.new("Other"), camera=scene.camera)
    stage.assign(other.render, engine="CYCLES", resolution_x=16, resolution_y=12)
    stage.assign(other.cycles, samples=1, use_denoising=False)
    stage.link(floor, other.collection)
    other.frame_current = 25
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.raymarch.bake_layer()
    bpy.ops.wm.save_mainfile()
    with opened_without_the_add_on(tmp_path / "shot.blend"):
        assert stage.differing(rendered(), live, 0.03) < 0.005
        assert not stage.render(bpy.data.scenes["Other"])[..., :3].any()


def test_a_bake_that_is_cancelled_leaves_the_earlier_one_or_nothing(scene, floor, tmp_path):
    stage.cube((2, 0, 0))  # It has no material.
    pulsed()
    stage.assign(scene, frame_start=24, frame_end=26).render.engine = "CYCLES"
    for _ in range(2):
        before, picture = contents(), rendered()
        steps = bake_for_farm(scene, str(tmp_path))
        next(steps)
        steps.close()
        assert contents() == before
        assert stage.differing(rendered(), picture) == 0
        bpy.ops.raymarch.bake_layer(directory=str(tmp_path))


@pytest.mark.parametrize("engine", ["CYCLES", pytest.param(compat.EEVEE, marks=pytest.mark.eevee)])
def test_each_view_layer_of_a_bake_has_its_own_rings_under_time_stretching(scene, floor, tmp_path, engine):
    bare = scene.view_layers.new("Bare")
    bare.raymarch.use_sonar, scene.render.frame_map_new = False, 200
    pulsed(speed=8)
    stage.assign(scene, frame_start=24, frame_end=26).frame_set(25)
    live = rendered(engine)
    assert live.max() > 0.5
    bpy.ops.raymarch.bake_layer(directory=str(tmp_path))
    assert stage.differing(rendered(engine), live) == 0
    scene.view_layers[0].use, scene.render.use_compositing = False, False
    assert not rendered(engine).any()
