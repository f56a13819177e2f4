"""What a render borrows and gives back, whom it listens to, and how it fails."""

import time
from pathlib import Path

import bpy
import numpy as np
import pytest
import stage
from fresh import picture_without_add_on
from snapshot import snapshot
from test_renders import edit_of

from raymarch_sonar.raymarch_addon import compat
from raymarch_sonar.raymarch_addon.core import exr
from raymarch_sonar.raymarch_addon.output.layer import compositor, graph
from raymarch_sonar.raymarch_addon.output.renders import edits, session
from raymarch_sonar.raymarch_addon.output.shots.baking import bake_for_farm
from raymarch_sonar.raymarch_addon.output.status import status
from raymarch_sonar.raymarch_addon.scene.reader import SceneReader

GREEN = {"amplitude": 99, "exponent": 0.1, "falloff": 0, "color": (0, 1, 0)}  # covers all within its range
MODES = ["LAYER", "NATIVE"]


def glowing(color):
    material = bpy.data.materials.new("Glow")
    shader = compat.ensure_node_tree(material).nodes["Principled BSDF"]
    values = {"Base Color": (0, 0, 0, 1), "IOR": 1, "Emission Color": (*color, 1), "Emission Strength": 1}
    for name, value in values.items():
        shader.inputs[name].default_value = value
    return material


def set_up(scene, mode):
    scene.render.engine = "CYCLES"
    stage.assign(scene.cycles, samples=1, use_denoising=False, filter_width=0.01)
    stage.assign(scene.raymarch, render_shapes=mode, render_sonar=mode)
    bpy.ops.raymarch.enable_render()


@pytest.fixture
def wall(scene):
    """A red wall that fills the picture."""
    made = stage.plane(rotation=(np.pi / 2, 0, 0), location=(0, 2, 0))
    made.data.materials.append(glowing((1, 0, 0)))
    return made


@pytest.fixture
def handlers():
    """Adds handlers as another add-on would, after ours."""
    added = []
    yield lambda event, handler: (added.append((event, handler)), getattr(bpy.app.handlers, event).append(handler))
    for event, handler in added:
        if handler in getattr(bpy.app.handlers, event):
            getattr(bpy.app.handlers, event).remove(handler)


@pytest.mark.own_process
@pytest.mark.parametrize("mode", MODES)
def test_a_file_saved_in_mid_render_shows_nothing_of_it_with_or_without_the_add_on(
    scene, wall, tmp_path, handlers, mode
):
    set_up(scene, mode)
    stage.plane(2, (2, 1, 0), (np.pi / 2, 0, 0))
    plain = stage.render()
    stage.emitter(**GREEN)
    stage.key(stage.shape(material=glowing((0, 0, 1))), "scale", {0: (1, 1, 1), 4: (2, 1, 1)})
    scene.raymarch.darkness, scene.render.use_motion_blur = 0.5, True
    scene.world, path = bpy.data.worlds.new("World"), tmp_path / "busy.blend"
    scene.world.color = (0, 0, 0)
    if compat.node_tree_of(scene.world):
        scene.world.node_tree.nodes["Background"].inputs["Strength"].default_value = 0
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "idle.blend"), copy=True)
    handlers("render_post", lambda *_: bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True))
    assert stage.differing(stage.render(), plain) > 0.9

    picture, without = picture_without_add_on(path)
    assert stage.differing(picture, plain) == 0
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "idle.blend"))
    before = snapshot()
    for kind in ("objects", "meshes", "materials", "node_groups", "images", "shape_keys"):
        assert [name for name, _ in without[kind]] == [name for name, _ in before[kind]]
    bpy.ops.wm.open_mainfile(filepath=str(path))
    assert snapshot() == before


def test_a_file_that_version_2_saved_in_mid_render_opens_as_it_was():
    bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).parents[1] / "data/format_2_in_mid_render.blend"))
    assert sorted(bpy.data.objects.keys()) == ["Camera", "Cube", "Emitter", "Light", "Plane", "Sphere"]
    assert not [tree for tree in bpy.data.node_groups if tree.type == "SHADER"]
    assert not bpy.data.objects["Plane"].material_slots
    tree = bpy.data.materials["Material"].node_tree
    assert [(link.from_node.type, link.to_node.type) for link in tree.links] == [("BSDF_PRINCIPLED", "OUTPUT_MATERIAL")]
    assert len(tree.nodes) == 2


def test_restoring_twice_or_with_nothing_borrowed_changes_nothing(scene, wall):
    set_up(scene, "NATIVE")
    stage.emitter(), stage.shape()
    before = snapshot()
    session.restore(), stage.render(), session.restore(), session.restore()
    assert snapshot() == before


def test_a_stand_ins_material_that_the_user_takes_or_copies_stays_theirs(scene, wall, handlers, tmp_path):
    set_up(scene, "NATIVE")
    stage.shape(color=(0, 0, 1))

    def take(*_):
        material = bpy.data.objects["Shapes"].active_material
        wall.data.materials.append(material), wall.data.materials.append(material.copy())

    handlers("render_post", take)
    stage.render()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "kept.blend"))
    bpy.ops.wm.revert_mainfile()
    assert [slot.name for slot in bpy.data.objects["Plane"].material_slots] == ["Glow", "Shape", "Shape.001"]
    assert not edits.added(*edits.Purpose)


def test_a_frame_is_read_once_and_its_shutter_is_stepped_once(scene, wall, handlers, monkeypatch):
    set_up(scene, "NATIVE")
    stage.emitter(), stage.key(stage.shape(), "location", {0: (0, 0, 0), 4: (1, 0, 0)})
    scene.render.use_motion_blur, scene.raymarch.render_samples = True, 2
    reads, read = [], SceneReader.read
    monkeypatch.setattr(SceneReader, "read", lambda *given: reads.append(given[2].frame_float) or read(*given))
    stage.render()
    assert reads[0] == 1
    assert reads[1:] == sorted(set(reads[1:]) - {1})
    assert len(reads) == 1 + 8 + 2  # the frame, the layer's samples, and the shutter's ends for the meshes


@pytest.mark.parametrize(("frame", "stretched_to"), [(0, 100), (2, 50), (0, 200)])
@pytest.mark.parametrize("mode", MODES)
def test_blur_at_frame_0_and_in_stretched_time_is_that_of_a_mesh(scene, mode, frame, stretched_to):
    set_up(scene, mode)
    stage.assign(scene.render, use_motion_blur=True, film_transparent=True, frame_map_new=stretched_to)
    scene.cycles.samples, scene.raymarch.render_samples, scene.cycles.filter_width = 32, 8, 1.5
    scene.frame_set(frame)
    now, pace = scene.frame_current_final, 0.03 * stretched_to
    moves = {now - 4: (-4 * pace, 0, 0), now + 4: (4 * pace, 0, 0)}
    box = stage.shape("BOX", scale=0.6)
    stage.key(box, "location", moves)
    picture, box.hide_render = stage.render()[..., 3], True
    stage.key(stage.cube(scale=0.6), "location", moves)
    reference = stage.render()[..., 3]
    assert ((reference > 0.1) & (reference < 0.9)).sum() > 300
    assert np.abs(picture - reference).max() < 0.2
    assert not bpy.context.preferences.edit.use_negative_frames


@pytest.mark.parametrize("event", ["frame_change_pre", "frame_change_post"])
@pytest.mark.parametrize("mode", MODES)
def test_what_another_add_ons_handler_moves_renders_as_if_it_were_keyed(scene, wall, handlers, tmp_path, mode, event):
    set_up(scene, mode)
    stage.assign(scene.render, use_motion_blur=True, use_persistent_data=True, resolution_percentage=50)
    scene.frame_end, scene.raymarch.render_samples, scene.cycles.samples = 3, 2, 4
    moved = stage.shape(scale=0.6), stage.cube(scale=0.3), stage.emitter(range=3, anchor="FOLLOW", **GREEN)
    fired = stage.emitter(mode="PULSES", range=0.1)  # its firing place is found in a scratch scene, at another frame
    stage.key(fired, "raymarch.sonar.pulse", {-9: 1}), stage.key(fired, "location", {-9: (0, 0, 0), 9: (1, 0, 0)})

    def animation(name):
        scene.render.filepath = f"{tmp_path / name}/"
        bpy.ops.render.render(animation=True)
        return [stage.load(path) for path in sorted((tmp_path / name).iterdir())]

    def move(scene):
        for index, item in enumerate(moved):
            item.location = scene.frame_float - 2, 0, index - 1

    handlers(event, move)
    by_handler = animation("handler")
    getattr(bpy.app.handlers, event).remove(move)
    for index, item in enumerate(moved):
        stage.key(item, "location", {0: (-2, 0, index - 1), 4: (2, 0, index - 1)})
    by_keys = animation("keys")
    assert stage.differing(*by_keys[:2]) > 0.1
    for first, second in zip(by_handler, by_keys, strict=True):
        assert stage.differing(first, second, 0.05) < 0.005


def test_a_scene_that_shares_an_object_gets_no_rings_that_it_does_not_have(scene, wall):
    set_up(scene, "NATIVE")
    stage.emitter(**GREEN)
    other = bpy.data.scenes.new("Other")
    other.collection.objects.link(wall), other.collection.objects.link(scene.camera)
    stage.assign(other, camera=scene.camera).render.engine = "CYCLES"
    stage.assign(other.render, resolution_x=96, resolution_y=72)
    stage.assign(other.cycles, samples=1, use_denoising=False)
    tree, output = graph.tree_of(scene), graph.marked(scene, "output")[0]
    shown = stage.assign(tree.nodes.new("CompositorNodeRLayers"), scene=other)
    both = tree.nodes.new("CompositorNodeAlphaOver")
    both.inputs[compat.FACTOR_INPUT].default_value = 0.5
    tree.links.new(graph.effect_nodes(scene)[0].outputs[0], both.inputs[compat.BACKGROUND_INPUT])
    tree.links.new(shown.outputs[0], both.inputs[compat.FOREGROUND_INPUT])
    tree.links.new(both.outputs[0], output.inputs[0])
    for _ in range(2):
        assert stage.render()[36, 48, :3] == pytest.approx((0.5, 0.5, 0), abs=0.02)


def without_surface(material):
    material.node_tree.links.clear()


def without_output(material):
    material.node_tree.nodes.remove(material.node_tree.get_output_node("ALL"))


def with_muted_link(material):
    material.node_tree.links[0].is_muted = True


@pytest.mark.parametrize("spoil", [without_surface, without_output, with_muted_link])
def test_a_material_that_cannot_be_wrapped_gets_its_rings_from_the_layer(scene, wall, spoil):
    set_up(scene, "NATIVE")
    stage.emitter(**{**GREEN, "blend_mode": "ADD"})
    half = stage.plane(3, (1.5, 1, 0), (np.pi / 2, 0, 0))
    half.data.materials.append(glowing((0, 0, 1))), half.data.materials.append(glowing((0, 0, 1)))
    spoil(half.data.materials[0])
    picture = stage.render()
    assert picture[36, [24, 72], :3] == pytest.approx(np.array([(1, 1, 0), (0, 1, 0)]), abs=0.02)


def test_nodes_that_look_for_an_empty_slot_still_find_it(scene):
    set_up(scene, "NATIVE")
    scene.render.film_transparent, tree = True, bpy.data.node_groups.new("Delete", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = "NodeGroupInput", "GeometryNodeMaterialSelection", "GeometryNodeDeleteGeometry", "NodeGroupOutput"
    given, empty, delete, output = map(tree.nodes.new, kinds)
    for source, target in ((given, delete.inputs[0]), (empty, delete.inputs[1]), (delete, output.inputs[0])):
        tree.links.new(source.outputs[0], target)
    deleted = stage.cube((-1.5, 0, 0))
    deleted.data.materials.append(None)
    deleted.modifiers.new("Delete", "NODES").node_group = tree
    stage.cube((1.5, 0, 0)), stage.emitter((0, -3, 0), **GREEN)
    assert stage.render()[36, [24, 72]] == pytest.approx(np.array([(0, 0, 0, 0), (0, 1, 0, 1)]), abs=0.02)


@pytest.mark.parametrize("mode", MODES)
def test_one_view_layer_can_go_without_the_sonar(scene, wall, mode):
    set_up(scene, mode)
    stage.emitter(**GREEN)
    scene.view_layers.new("Clean").raymarch.use_sonar = False
    render = graph.marked(scene, "render")[0]
    for render.layer, color in (("Clean", (1, 0, 0)), ("ViewLayer", (0, 1, 0))):
        assert stage.render()[36, 48, :3] == pytest.approx(color, abs=0.02)


def test_the_sonar_pass_holds_the_rings_in_either_mode(scene, wall):
    stage.emitter(), stage.shape()
    passes = []
    for mode in MODES:
        set_up(scene, mode)
        graph.tree_of(scene).links.new(
            graph.effect_nodes(scene)[0].outputs["Sonar"], graph.marked(scene, "output")[0].inputs[0]
        )
        passes.append(stage.render())
    assert passes[0][..., 2].max() > 0.3
    assert passes[1] == pytest.approx(passes[0], abs=2e-3)


@pytest.mark.parametrize("has_files", [False, True])
def test_a_scene_strip_leaves_that_scenes_own_files_alone(scene, wall, tmp_path, has_files):
    set_up(scene, "LAYER")
    stage.emitter()
    scene.frame_end, scene.render.filepath = 2, f"{tmp_path}/shot/"
    compat.set_file_format(scene.render.image_settings, "OPEN_EXR_MULTILAYER")
    if has_files:
        bpy.ops.render.render(animation=True)
    before = {path: path.read_bytes() for path in tmp_path.glob("shot/*")}
    edit, strips, _ = edit_of(scene)
    strips[1].mute = True
    stage.assign(scene.render, filepath=f"{tmp_path}/shot/")
    compat.set_file_format(scene.render.image_settings, "OPEN_EXR_MULTILAYER")
    edit.frame_end, edit.render.filepath = 2, f"{tmp_path}/edit/"
    bpy.ops.render.render(animation=True, scene=edit.name)
    assert not status.render_failure
    assert len(list(tmp_path.glob("edit/*"))) == 2
    assert {path: path.read_bytes() for path in tmp_path.glob("shot/*")} == before


def test_a_cancelled_bake_leaves_the_earlier_one_whole(scene, wall, tmp_path):
    set_up(scene, "NATIVE")
    scene.frame_end, scene.raymarch.render_sonar = 3, "LAYER"
    shape = stage.shape(material=glowing((0, 0, 1)))
    stage.emitter()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.raymarch.bake_layer(directory="//")
    assert len(list(tmp_path.glob("*.exr"))) == 3
    picture, before = stage.render(), snapshot()
    files = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    shape.raymarch.sdf.shape = "TORUS"
    steps = bake_for_farm(scene, "//")
    next(steps), next(steps), steps.close()
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == files
    assert snapshot() == before
    assert stage.differing(stage.render(), picture) == 0
    bpy.ops.raymarch.bake_layer(directory="//")
    assert stage.differing(stage.render(), picture) > 0.03


def test_a_bake_plays_in_stretched_time(scene, wall, tmp_path):
    set_up(scene, "NATIVE")
    scene.frame_end, scene.raymarch.render_sonar, scene.render.frame_map_new = 3, "LAYER", 50
    stage.key(stage.shape(material=glowing((0, 0, 1))), "scale", {0: (0.3,) * 3, 8: (2,) * 3})
    stage.shape("BOX", (2, 0, 0), scale=0.3), stage.emitter(speed=20)
    stage.key(stage.shape(scale=0.3), "location", {0: (-2, 0, 1), 8: (2, 0, 1)})
    scene.frame_set(2)
    live = stage.render()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))  # 4.2 plays bakes only in a saved file
    bpy.ops.raymarch.bake_layer(directory=str(tmp_path))
    assert stage.differing(stage.render(), live, 0.05) < 0.003


@pytest.mark.parametrize("engine", ["CYCLES", "RAYMARCH"])
def test_check_shot_names_each_failing_frame_and_object_and_changes_nothing(scene, wall, engine):
    set_up(scene, "NATIVE")
    scene.render.engine, scene.frame_end = engine, 9
    stage.emitter(mode="PULSES")
    crowd = stage.shape(name="Crowd")
    scene.frame_set(4)
    before = snapshot()
    assert bpy.ops.raymarch.check_shot() == {"FINISHED"}
    assert snapshot() == before
    one, many = (1, 1, 1), (40, 40, 40)
    stage.key(crowd, "raymarch.sdf.repeat_count", {1: one, 3: many, 6: one, 8: many, 9: one}, "CONSTANT")
    stage.key(crowd, "hide_viewport", {1: True})  # a render still has it
    with pytest.raises(RuntimeError, match="Frames 3 to 5, 8: Crowd: "):
        bpy.ops.raymarch.check_shot()


def test_check_shot_finds_a_camera_that_the_layer_cannot_match(scene, wall):
    set_up(scene, "LAYER")
    stage.emitter()
    scene.frame_end, scene.camera.data.type, scene.camera.data.dof.use_dof = 2, "PANO", True
    with pytest.raises(RuntimeError, match="Frames 1 to 2: Camera: the layer cannot match"):
        bpy.ops.raymarch.check_shot()


def test_check_shot_warns_of_what_would_be_missing(scene, wall):
    set_up(scene, "LAYER")
    stage.emitter(), stage.shape("MESH", name="Sourceless")
    scene.frame_end, scene.render.use_compositing = 2, False
    assert bpy.ops.raymarch.check_shot() == {"FINISHED"}
    findings = [line.split(": ")[1] for line in status.shot_findings[scene.session_uid]]
    assert findings == ["Sourceless", scene.name]


@pytest.mark.parametrize("cause", ["only frames 1 to 2", "96 x 72", "missing"])
def test_a_bake_that_no_longer_fits_fails_the_check_and_the_render(scene, wall, tmp_path, cause):
    set_up(scene, "LAYER")
    stage.emitter()
    scene.frame_end = 2
    bpy.ops.raymarch.bake_layer(directory=str(tmp_path))
    assert bpy.ops.raymarch.check_shot() == {"FINISHED"}
    scene.frame_end = scene.frame_current = 3 if "frames" in cause else 2
    scene.render.resolution_percentage = 50 if " x " in cause else 100
    if cause == "missing":
        max(tmp_path.iterdir()).unlink()
    with pytest.raises(RuntimeError, match=cause):
        bpy.ops.raymarch.check_shot()
    stage.render()
    assert cause in status.render_failure


@pytest.mark.parametrize("renders_first", [False, True])
def test_the_layer_lies_in_its_place_after_reopening_and_resizing(scene, tmp_path, renders_first):
    set_up(scene, "LAYER")
    stage.shape(location=(-1, 0, -0.5), color=(0, 1, 0))
    if renders_first:
        stage.render()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.revert_mainfile()
    render = bpy.context.scene.render
    for render.resolution_percentage in (100, 50):
        render.engine = "CYCLES"
        picture, render.engine = stage.render(), "RAYMARCH"
        assert picture[..., :3] == pytest.approx(stage.render()[..., :3], abs=2e-3)


def stacked_effect(scene, source):
    """Adds an effect that inverts the picture."""
    tree = bpy.data.node_groups.new("Grade", "CompositorNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Image", in_out=side, socket_type="NodeSocketColor")
    given, invert, output = map(tree.nodes.new, (source, "CompositorNodeInvert", "NodeGroupOutput"))
    tree.links.new(given.outputs[0], invert.inputs["Color"]), tree.links.new(invert.outputs[0], output.inputs[0])
    return stage.assign(scene.compositor_effects.new("Grade"), node_group=tree)


@pytest.mark.needs_compositor_stack
@pytest.mark.parametrize("source", ["NodeGroupInput", "CompositorNodeRLayers"])
@pytest.mark.parametrize("is_added_later", [False, True])
def test_the_users_stacked_effects_act_on_ours(scene, wall, source, is_added_later):
    stage.emitter(**GREEN)
    scene.render.engine = "CYCLES"
    if is_added_later:
        set_up(scene, "LAYER")
    grade = stacked_effect(scene, source)
    assert compositor.reaches_renders(scene) == (is_added_later and source == "NodeGroupInput")
    for grade.enable_for_render, color in ((True, (1, 0, 1)), (False, (0, 1, 0))):
        set_up(scene, "LAYER")
        assert stage.render()[36, 48, :3] == pytest.approx(color, abs=0.02)
    bpy.ops.raymarch.disable_render()
    assert [(effect.name, effect.enable_for_render) for effect in scene.compositor_effects] == [("Grade", False)]


def test_check_shot_keeps_the_last_render(scene, wall, tmp_path):
    set_up(scene, "LAYER")
    stage.emitter()
    scene.frame_end, picture = 2, stage.render()
    bpy.ops.raymarch.check_shot()
    bpy.data.images["Render Result"].save_render(str(tmp_path / "kept.exr"))
    assert stage.differing(stage.load(tmp_path / "kept.exr"), picture) == 0


@pytest.mark.parametrize("mode", MODES)
def test_a_refused_shape_fails_its_frame_and_only_that(scene, wall, tmp_path, mode):
    set_up(scene, mode)
    source = stage.assign(stage.cube(), hide_render=True)
    refused = stage.shape("MESH", name="Too Fine", source=source, detail=400)
    stage.key(refused, "hide_render", {1: False, 2: True})
    scene.frame_end, scene.render.filepath = 2, f"{tmp_path}/"
    bpy.ops.render.render(animation=True)
    assert "Too Fine: " in status.render_failure
    failed, sound = (stage.load(path)[36, 48, :3] for path in sorted(tmp_path.iterdir()))
    assert np.array([failed, sound]) == pytest.approx(np.array([(1, 0, 1), (1, 0, 0)]), abs=0.1)


def scattered(source, count):
    points = stage.assign(stage.plane(), name="Scatterer", instance_type="VERTS")
    points.data.vertices.add(count)
    source.parent = points


def nested(depth):
    parent = None
    for _ in range(depth):
        parent = stage.group(parent=parent)
    stage.shape(name="Deepest", parent=parent)


def many_points(count):
    source = stage.assign(stage.plane(), hide_render=True)
    source.data.vertices.add(count)
    stage.shape("POINTS", name="Cloud", source=source)


def many_collections(count):
    for index in range(count):
        stage.emitter(name=f"Emitter {index:02}", receivers=stage.collection(f"Receivers {index:02}"))


BUSY = {"mode": "PULSES", "use_schedule": True, "schedule_every": 1, "speed": 0.001, "name": "Busy"}
TOO_MUCH = {
    "Crowd": lambda: stage.shape(name="Crowd", repeat_count=(40, 40, 40)),
    "Scatterer": lambda: scattered(stage.emitter(), 9000),
    "Deepest": lambda: nested(22),
    "Cloud": lambda: many_points(1_100_000),
    "Receivers 21": lambda: many_collections(22),
    "Busy": lambda: (stage.emitter(**BUSY), bpy.context.scene.frame_set(20_000)),
}


@pytest.mark.parametrize("culprit", TOO_MUCH)
def test_each_limit_fails_a_render_and_names_what_asks_for_too_much(scene, culprit):
    stage.shape(), stage.emitter(name="Quiet")
    TOO_MUCH[culprit]()
    with pytest.raises(RuntimeError, match=f"could not render: {culprit}: "):
        stage.render()


def test_an_exr_replaces_a_file_that_is_held_for_a_moment(tmp_path, monkeypatch):
    free_at, replace = time.monotonic() + 0.2, Path.replace

    def replace_once_free(source, target):
        if time.monotonic() < free_at:
            raise PermissionError
        replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_once_free)
    exr.write(tmp_path / "held.exr", dict.fromkeys("RGBA", np.full((2, 2), 0.5, "f4")))
    assert stage.load(tmp_path / "held.exr") == pytest.approx(0.5)
