"""After any edit, a kept reader and a render agree with a fresh process that opens the saved file."""

import bpy
import counts
import numpy as np
import pytest
import stage
from fresh import FreshBlender, state
from mathutils import Matrix
from test_editing import populate, random_edit
from test_patches import local_edit, picture_of, scattered_shapes

from raymarch_sonar.raymarch_addon import compat
from raymarch_sonar.raymarch_addon.scene.tracking.changes import ChangeListener

PULSE, SPEED = "raymarch.sonar.pulse", "raymarch.sonar.speed"


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    other = FreshBlender(tmp_path_factory.mktemp("fresh"))
    yield other
    other.close()


def drive(item, path, target, name, index=-1):
    driver = stage.assign(item.driver_add(path, index).driver, type="SUM")
    kind = "SCENE" if isinstance(target, bpy.types.Scene) else "OBJECT"
    variable = driver.variables[0] if driver.variables else driver.variables.new()
    stage.assign(variable.targets[0], id_type=kind, id=target, data_path=f'["{name}"]')


def set_custom(owner, name, value):
    owner[name] = value
    owner.update_tag()


def write_image(path, value):
    image = bpy.data.images.new("Written", 4, 4, alpha=True)
    image.pixels = [value, value, 1, value] * 16
    image.save(filepath=str(path))
    bpy.data.images.remove(image)
    return str(path)


def use_as_sky(image):
    world = bpy.context.scene.world = bpy.data.worlds.new("World")
    tree = compat.ensure_node_tree(world)
    texture = stage.assign(tree.nodes.new("ShaderNodeTexEnvironment"), image=image)
    tree.links.new(texture.outputs[0], tree.nodes["Background"].inputs[0])
    bpy.context.scene.raymarch.shading = "SCENE"
    stage.shape()
    return texture


def use_as_cutout(image):
    bpy.ops.mesh.primitive_plane_add(location=(0, -2, 0), rotation=(np.pi / 2, 0, 0))
    material = bpy.data.materials.new("Card")
    bpy.context.object.data.materials.append(material)
    tree = compat.ensure_node_tree(material)
    texture = stage.assign(tree.nodes.new("ShaderNodeTexImage"), image=image)
    tree.links.new(texture.outputs["Alpha"], tree.nodes["Principled BSDF"].inputs["Alpha"])
    stage.shape()
    return texture


def anchored(**options):
    emitter = stage.emitter(mode="PULSES", speed=3, **options)
    stage.key(emitter, PULSE, {2: 1, 9: 1})
    carrier = emitter.parent = stage.empty("Carrier", collection=options.get("collection"))
    stage.key(carrier, "location", {0: (0, 0, 0), 20: (2, 0, 0)})
    return emitter


# Each of these builds a scene, and gives an edit to make after it has been read.


def driven_speed(_scene, _folder):
    control = stage.empty("Control")
    control["speed"] = 1.0
    drive(stage.emitter(), SPEED, control, "speed")
    return lambda: set_custom(control, "speed", 2.0)


def driven_speed_and_a_change_of_frame(scene, _folder):
    scene["speed"] = 1.0
    drive(stage.emitter(), SPEED, scene, "speed")
    return lambda: (set_custom(scene, "speed", 2.0), scene.frame_set(12))


def disabled_emitter(_scene, _folder):
    emitter = stage.assign(anchored(), hide_viewport=True)
    return lambda: setattr(emitter, "location", (0, 0, 1))


def disabled_instancer(_scene, _folder):
    held = stage.collection("Held", linked=False)
    anchored(collection=held)
    instancer = stage.assign(stage.instance(held), hide_viewport=True)
    return lambda: setattr(instancer, "location", (0, 0, 1))


def edit_without_an_update(_scene, _folder):
    curve = stage.key(anchored().parent, "location", {0: (0, 0, 0)})
    return lambda: curve.keyframe_points.foreach_set("co", (0, -1, 20, 2))


def reloaded(use):
    def build(scene, folder):
        image = use(bpy.data.images.load(write_image(folder / "image.png", 0.2))).image

        def edit():
            write_image(folder / "image.png", 0.9)
            stage.render()  # the file has changed, but the image has not
            image.reload()
            scene.frame_set(13)

        return edit

    build.__name__ = f"reloaded_{use.__name__}"
    return build


def sequence(use):
    def build(scene, folder):
        paths = [write_image(folder / f"v2_{number:03}.png", value) for number, value in ((1, 0.2), (2, 0.9))]
        texture = use(stage.assign(bpy.data.images.load(paths[0]), source="SEQUENCE"))
        stage.assign(texture.image_user, frame_start=12, frame_duration=2)
        return lambda: scene.frame_set(13)

    build.__name__ = f"sequence_{use.__name__}"
    return build


def keyed_form(scene, _folder):
    stage.key(stage.emitter(), "raymarch.sonar.form", {1: "SPHERE", 15: "SWEEP"}, "CONSTANT")
    return lambda: scene.frame_set(20)


def loop_with_keyed_spacing(scene, _folder):
    stage.key(stage.emitter(loop=True), "raymarch.sonar.interval", {1: 1, 30: 3})
    return lambda: scene.frame_set(20)


def shadow_visibility(_scene, _folder):
    cube = stage.cube((0, -2, 2), 0.5)
    stage.link(bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN"))).rotation_euler.x = 0.8
    stage.shape()
    bpy.context.scene.raymarch.shading = "SCENE"
    return lambda: setattr(cube, "visible_shadow", False)


def answering(edit):
    def build(_scene, _folder):
        emitter, target = anchored(echoes=stage.collection("Targets")), stage.cube((1, 0, 0), 0.3)
        stage.key(target, "location", {0: (1, 0, 0), 20: (0.6, 0, 0.5)})
        emitter.raymarch.sonar.echoes.objects.link(target)
        emitter.raymarch.sonar.highlights = emitter.raymarch.sonar.echoes
        return lambda: edit(target)

    build.__name__ = edit.__name__
    return build


def answer_is_rekeyed(target):
    stage.key(target, "location", {0: (-0.5, 0, 0)})


def answer_is_reshaped(target):
    target.data.transform(Matrix.Translation((-1.5, 0, 0)))
    target.data.update()


def answer_leaves_its_collection(target):
    bpy.data.collections["Targets"].objects.unlink(target)


CASES = [
    *map(answering, (answer_is_rekeyed, answer_is_reshaped, answer_leaves_its_collection)),
    driven_speed,
    driven_speed_and_a_change_of_frame,
    disabled_emitter,
    disabled_instancer,
    *(kind(use) for kind in (reloaded, sequence) for use in (use_as_sky, use_as_cutout)),
    keyed_form,
    loop_with_keyed_spacing,
    shadow_visibility,
]


@pytest.mark.parametrize("case", [*CASES, edit_without_an_update], ids=lambda case: case.__name__)
def test_an_edit_reaches_the_kept_reader_and_the_render(scene, fresh, tmp_path, case):
    scene.frame_end = 30
    stage.plane(location=(0, 1, 0), rotation=(np.pi / 2, 0, 0))
    edit, reader = case(scene, tmp_path), stage.SceneReader()
    scene.frame_set(12)
    before = stage.render()
    state(reader)
    edit()
    if case in CASES:
        fresh.assert_same_state(reader)
    after = stage.render()
    assert stage.differing(after, before) > 0.005
    assert after == pytest.approx(fresh.ask("picture"), abs=1e-3)


def test_a_script_that_shortens_the_shot_and_makes_a_loop(scene, fresh, tmp_path):
    stage.emitter()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.context.scene.frame_end = 30
    bpy.context.scene.frame_set(25)
    bpy.ops.raymarch.make_loop()
    fresh.assert_same_state(stage.SceneReader())


def test_an_animation_finds_driven_speeds_once(scene, tmp_path):
    stage.emitter().driver_add(SPEED).driver.expression = "frame / 10"
    stage.assign(scene.render, engine="CYCLES", filepath=f"{tmp_path}/")
    stage.assign(scene.cycles, samples=1, use_denoising=False)
    scene.frame_end, evaluated = 4, []
    bpy.ops.raymarch.enable_render()
    bpy.app.handlers.frame_change_post.append(lambda own, _: own != scene and evaluated.append(own.frame_current))
    bpy.ops.render.render(animation=True)
    assert evaluated == [1, 2, 3, 4, 1]  # it ends on the playhead's, for the sake of handlers like this one


def test_keyed_visibility_counts_as_a_change_but_a_keyed_look_does_not(scene):
    cube, emitter = stage.cube(), stage.emitter()
    stage.key(emitter, "raymarch.sonar.range", {1: 1, 9: 5})
    stage.key(cube, "hide_viewport", {1: False, 5: True})
    scene.frame_set(1)
    listener = ChangeListener(detailed=True)
    listener.take()
    scene.frame_set(6)
    assert listener.take().moved == {cube.session_uid}


def random_edit_of_the_world(rng, scene, folder):
    def any_of(kind):
        items = [item for item in scene.objects if item.type == kind]
        return items[rng.integers(len(items))]

    mesh, item, target = any_of("MESH"), any_of("EMPTY"), any_of("MESH")
    frame, value, place = int(rng.integers(1, 30)), float(rng.random()), rng.uniform(-2, 2, 3)
    control, image = scene.objects["Control"], bpy.data.images["image.png"]
    switch = str(rng.choice(["hide_viewport", "visible_shadow", "visible_camera", "is_holdout"]))

    def reshape():
        mesh.data.vertices[0].co = place
        mesh.data.update()

    def fade(*, keyed):
        material = bpy.data.materials.get("Pane") or bpy.data.materials.new("Pane")
        alpha = compat.ensure_node_tree(material).nodes["Principled BSDF"].inputs["Alpha"]
        alpha.default_value = round(value, 1)
        if keyed:
            alpha.keyframe_insert("default_value", frame=frame)
        if not mesh.data.materials:
            mesh.data.materials.append(material)

    edits = [
        lambda: fade(keyed=False),
        lambda: fade(keyed=True),
        lambda: anchored(),
        lambda: stage.cube(place, value + 0.1),
        lambda: setattr(mesh, "location", place),
        lambda: stage.key(mesh, "location", {frame: place}),
        lambda: setattr(mesh, switch, value < 0.5),
        lambda: stage.key(mesh, switch, {frame: value < 0.5}),
        reshape,
        lambda: setattr(mesh, "data", target.data),
        lambda: mesh.modifiers.clear() if mesh.modifiers else mesh.modifiers.new("Wave", "WAVE"),
        lambda: setattr(item.constraints.new("COPY_LOCATION"), "target", target),
        lambda: item.constraints and setattr(item.constraints[0], "influence", value),
        lambda: drive(item, SPEED, control, "value"),
        lambda: drive(item, "delta_location", control, "value", 2),
        lambda: set_custom(control, "value", value),
        lambda: write_image(folder / "image.png", value) and image.reload(),
        lambda: stage.assign(item.raymarch.sonar, loop=value < 0.5, blockers=bpy.data.collections["Held"]),
        lambda: stage.key(item, "raymarch.sonar.form", {frame: "SWEEP" if value < 0.5 else "CONE"}, "CONSTANT"),
        lambda: stage.key(item, "raymarch.sonar.interval", {frame: 1 + value}),
        lambda: setattr(scene, "frame_end", 10 + frame),
        lambda: mesh.name in bpy.data.collections["Held"].objects or stage.link(mesh, bpy.data.collections["Held"]),
    ]
    edits[rng.integers(len(edits))]()


@pytest.mark.parametrize("seed", range(2))
def test_random_edits_against_a_fresh_process(scene, fresh, tmp_path, seed):
    rng, reader = np.random.default_rng(seed), stage.SceneReader()
    scene.frame_end = 30
    populate()
    control = stage.link(bpy.data.objects.new("Control", bpy.data.lattices.new("Control")))
    control["value"] = 1.0
    drive(anchored(), SPEED, control, "value")
    image = bpy.data.images.load(write_image(tmp_path / "image.png", 0.2))
    use_as_sky(image), use_as_cutout(image)
    for step in range(25):
        for _ in range(3):
            random_edit(rng, scene) if rng.random() < 0.35 else random_edit_of_the_world(rng, scene, tmp_path)
            if rng.random() < 0.6:
                state(reader)
        # Opening a file evaluates its keys, and so drops unkeyed changes.
        scene.frame_set(scene.frame_current if step % 2 else int(rng.integers(1, 30)))
        fresh.assert_same_state(reader, f"at step {step}")


def test_a_frame_at_rest_after_edits_and_orbits_equals_a_fresh_process(scene, fresh):
    rng = np.random.default_rng(3)
    items, scene = scattered_shapes(rng, reflectivity=0.3), bpy.context.scene
    kept, patches = counts.Counter(scene), 0
    turntable = scene.camera.parent = stage.empty("Turntable")

    def orbit():
        turntable.rotation_euler.z += 0.03

    def drag():
        local_edit(rng, items)

    others = [
        lambda: setattr(scene.objects["Lamp"], "location", rng.uniform(1, 3, 3)),
        lambda: setattr(scene.objects["Plane"], "location", (0, 0, -rng.random())),
        lambda: setattr(scene.camera, "location", (rng.random(), -7, 5)),
        lambda: setattr(items[rng.integers(len(items))], "location", rng.uniform(-6, 6, 3)),
    ]
    endings = [(drag, drag), (drag, orbit), (orbit, lambda: (drag(), orbit())), (orbit, drag)]
    for other, ending in zip(others, endings, strict=True):
        for edit in (other, *ending):
            edit()
            kept.draw(patches=True)
            patches += not kept.layer.solids.is_exact
        kept.draw()
        assert picture_of(kept) == pytest.approx(fresh.ask("picture"), abs=1e-3)
    assert patches >= 6
