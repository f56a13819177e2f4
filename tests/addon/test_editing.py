"""The operators, and that a reader which is kept follows every kind of edit."""

import bpy
import numpy as np
import oracle
import pytest
import stage

from raymarch_sonar.raymarch_addon.authoring.grouping import members_by_group
from raymarch_sonar.raymarch_addon.core.shapes.catalog import SHAPES

POINTS = np.random.default_rng(0).uniform(-2, 2, (500, 3))


@pytest.mark.parametrize("kind", [shape.name for shape in SHAPES])
def test_every_add_entry_shows_something(scene, kind):
    stage.aim(scene.camera, (4, -6, 4))
    scene.cursor.location = (0.5, 0, 0)
    bpy.ops.raymarch.add_shape(shape=kind)
    added = bpy.context.view_layer.objects.active
    assert (added.raymarch.role, added.raymarch.sdf.shape, added.location.x) == ("SHAPE", kind, 0.5)
    assert added.select_get()
    assert stage.problems() == []
    assert stage.render()[..., 3].mean() > 0.02


def test_a_group_is_empty_unless_the_menu_adds_it(scene):
    bpy.ops.raymarch.add_group()
    assert (bpy.context.object.raymarch.role, stage.read().is_blank) == ("GROUP", True)
    bpy.ops.raymarch.add_group(with_shapes=True)
    group = bpy.context.object
    bpy.ops.raymarch.add_shape(join_group=True)
    bpy.ops.raymarch.add_shape()
    assert (len(group.children), bpy.context.object.parent) == (3, None)
    assert stage.render()[..., 3].mean() > 0.05


def test_a_new_emitter_shows_on_the_start_up_cube(startup_scene):
    bpy.ops.raymarch.add_emitter(location=(0, 0, 0))
    stage.assign(startup_scene.render, engine="RAYMARCH", resolution_percentage=5)
    assert (stage.render()[..., 3] > 0.5).sum() > 50


def test_an_emitter_goes_on_the_active_bone(scene):
    bpy.ops.object.armature_add(location=(1, 0, 0))
    rig = bpy.context.object
    bpy.ops.object.mode_set(mode="POSE")
    rig.data.bones.active = rig.data.bones[0]
    bpy.ops.raymarch.add_emitter()
    assert stage.read().sonar.rings["matrix"][0] == pytest.approx(
        np.array([[1, 0, 0, 1], [0, 1, 0, 0], [0, 0, 1, 1], [0, 0, 0, 1]]), abs=1e-6
    )
    rig.pose.bones[0].scale.y = 3
    assert stage.read().sonar.rings["matrix"][0, :3, 3] == pytest.approx((1, 0, 3), abs=1e-6)


def names(scene, group=None):
    return [item.name for item in members_by_group(scene)[group]]


def test_order_group_and_ungroup(scene):
    for kind, location in (("TORUS", (0, 0, 0)), ("BOX", (1, 0, 0)), ("ARC", (0, 1, 0)), ("CONE", (0, 0, 1))):
        bpy.ops.raymarch.add_shape(shape=kind, location=location)
        bpy.context.object.raymarch.sdf.blend = 0
    assert names(scene) == ["Torus", "Box", "Arc", "Cone"]
    bpy.ops.raymarch.move_shape(direction="UP")
    assert names(scene) == ["Torus", "Box", "Cone", "Arc"]
    cutters = [scene.objects["Cone"], scene.objects["Arc"]]
    for cutter in cutters:
        cutter.raymarch.sdf.operation = "SUBTRACT"
    before = stage.distances(POINTS, prune=False)
    stage.select(*cutters)
    bpy.ops.raymarch.group_shapes()
    assert (names(scene), names(scene, bpy.context.object)) == (["Torus", "Box", "Group"], ["Cone", "Arc"])
    assert stage.distances(POINTS, prune=False) == pytest.approx(before, abs=1e-5)
    bpy.ops.raymarch.ungroup_shapes()
    assert names(scene) == ["Torus", "Box", "Cone", "Arc"]
    assert stage.distances(POINTS, prune=False) == pytest.approx(before, abs=1e-5)


@pytest.mark.parametrize("kind", ["BALL", "CAPSULE", "CUBE", "ELLIPSOID", "PLANE"])
def test_a_converted_metaball_keeps_its_surface(scene, kind):
    bpy.ops.object.metaball_add(type=kind, location=(1, 2, 0), rotation=(0.4, 0, 1))
    metaball = bpy.context.object
    metaball.data.resolution = 0.1
    mesh = metaball.evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh()
    surface = np.array([metaball.matrix_world @ vertex.co for vertex in mesh.vertices])
    bpy.ops.raymarch.convert_to_shapes()
    assert np.abs(stage.distances(surface)).max() < 0.03


def test_a_converted_empty_keeps_its_size(scene):
    stage.select(stage.assign(stage.empty("Empty"), empty_display_type="CUBE", empty_display_size=0.5))
    bpy.ops.raymarch.convert_to_shapes()
    assert stage.distances(POINTS, prune=False) == pytest.approx(oracle.box_distance(POINTS, 0.5), abs=1e-5)


def drawn_matrices():
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    return {each.object.name: np.array(each.matrix_world) for each in instances if each.object.type == "MESH"}


@pytest.mark.parametrize("tie", ["child", "constraint", "constrained child", "driver", "instance", "keyed delta"])
def test_converting_an_empty_moves_nothing_that_depends_on_it(scene, tie):
    empty = stage.empty("Empty", location=(0.5, 0, 0), scale=(2, 3, 4))
    stage.assign(empty, empty_display_type="CUBE", empty_display_size=0.25)
    held = stage.collection("Held", linked=tie != "instance")
    plane = stage.plane(1, (1, 2, 3), (0.3, 0.2, 1), held)
    if tie in {"child", "constrained child", "keyed delta"}:
        plane.parent = empty
        plane.matrix_parent_inverse.translation = 0, 1, 0
    if tie in {"constraint", "constrained child"}:
        plane.constraints.new("COPY_SCALE").target = empty
    if tie == "driver":
        driver = stage.assign(plane.driver_add("scale", 0).driver, type="SUM")
        variable = stage.assign(driver.variables.new(), type="TRANSFORMS")
        stage.assign(variable.targets[0], id=empty, transform_type="SCALE_X")
    if tie == "instance":
        stage.assign(empty, instance_type="COLLECTION", instance_collection=held)
    if tie == "keyed delta":
        stage.key(empty, "delta_scale", {1: (1, 1, 1)})
    stage.select(empty)
    before = drawn_matrices()["Plane"]
    bpy.ops.raymarch.convert_to_shapes()
    scene.frame_set(2)
    assert drawn_matrices()["Plane"] == pytest.approx(before, abs=1e-5)
    assert (bpy.context.object == empty) == (tie == "child")
    assert stage.distances([(1, 0, 0), (0.5, 0.75, 0), (0.5, 0, -1)]) == pytest.approx(0, abs=1e-5)


def test_grouping_and_ungrouping_move_no_child(scene):
    shape = stage.shape(location=(1, 2, 3), parent=stage.empty("Rig", scale=(1, 2, 3), rotation=(1, 0, 1)))
    stage.plane(1, (1, 0, 0)).parent = shape
    stage.select(shape)
    before = drawn_matrices()["Plane"]
    for operator in (bpy.ops.raymarch.group_shapes, bpy.ops.raymarch.ungroup_shapes):
        operator()
        assert drawn_matrices()["Plane"] == pytest.approx(before, abs=1e-5)


def test_one_switch_hides_the_wires_and_keeps_the_effect(scene):
    box = stage.shape("BOX")
    box.empty_display_size = 1.5
    picture = stage.render()
    scene.raymarch.show_wires = False
    later = stage.shape(scale=0.5)
    assert max(box.empty_display_size, later.empty_display_size) < 1e-3
    assert np.array_equal(stage.render(), picture)
    scene.raymarch.show_wires = True
    assert (box.empty_display_size, later.empty_display_size) == pytest.approx((1.5, 0.4))


def fingerprint(frame):
    programs = [
        program and (program.geometry_key, program.materials.tobytes()) for program in (frame.solid, frame.volume)
    ]
    return (
        programs,
        frame.sonar and frame.sonar.key,
        frame.style,
        frame.lighting and frame.lighting.key,
        frame.problems,
    )


def random_edit(rng, scene):
    empties = [item for item in scene.objects if item.type == "EMPTY"]
    item, other = (empties[index] for index in rng.integers(len(empties), size=2))
    sdf, sonar, layer = (item.raymarch.sdf, item.raymarch.sonar, bpy.context.view_layer.layer_collection.children[0])
    frame, value = int(rng.integers(1, 30)), float(rng.random())

    def duplicate():
        stage.select(item) if item.visible_get() else stage.select()
        bpy.ops.object.duplicate()

    edits = [
        lambda: stage.shape(rng.choice(["SPHERE", "BOX", "TORUS"]), rng.uniform(-2, 2, 3), collection=layer.collection),
        lambda: stage.emitter(rng.uniform(-2, 2, 3), mode=rng.choice(["PULSES", "CONTINUOUS"])),
        lambda: len(empties) > 6 and bpy.data.objects.remove(item),
        lambda: len(empties) < 25 and duplicate(),
        lambda: setattr(item, "location", rng.uniform(-2, 2, 3)),
        lambda: setattr(item, "name", f"{value:.3}"),
        lambda: setattr(item, "parent", None if other == item or other in item.children_recursive else other),
        lambda: setattr(item.raymarch, "role", rng.choice(["NONE", "SHAPE", "SHAPE", "GROUP", "EMITTER"])),
        lambda: stage.assign(sdf, blend=value, operation=rng.choice(["UNION", "UNION", "SUBTRACT", "PAINT"])),
        lambda: stage.assign(sonar, speed=5 * value, look_from=other if value > 0.7 else None),
        lambda: setattr(item, "hide_viewport", value < 0.3),
        lambda: item.name in bpy.context.view_layer.objects and item.hide_set(value < 0.3),
        lambda: setattr(layer, "exclude", value < 0.3),
        lambda: stage.key(item, "location", {frame: rng.uniform(-2, 2, 3)}),
        lambda: stage.key(
            item, rng.choice(["raymarch.sdf.blend", "raymarch.sonar.speed", "raymarch.sonar.pulse"]), {frame: value}
        ),
        lambda: stage.key(item, "raymarch.sdf.order", {frame: int(5 * value)}),
        lambda: stage.key(item, "hide_viewport", {frame: value < 0.3}),
        lambda: setattr(item.driver_add("raymarch.sdf.rounding").driver, "expression", "frame / 100"),
        lambda: item.animation_data_clear() or item.update_tag(),
        lambda: stage.assign(scene.raymarch, strength=value, bounces=frame % 5),
        lambda: scene.timeline_markers.new("ping", frame=frame) and setattr(sonar, "use_markers", True),
        lambda: setattr(scene.render, "fps", 20 + frame),
        *[lambda: scene.frame_set(frame)] * 4,
    ]
    edits[rng.integers(len(edits))]()


def populate():
    held = stage.collection("Held")
    for index in range(6):
        stage.shape(location=(index / 2, 0, 0), collection=held if index % 2 else None)
    stage.emitter()


@pytest.mark.parametrize("seed", range(3))
def test_a_kept_reader_agrees_with_a_fresh_one_after_every_edit(scene, seed):
    rng, reader = np.random.default_rng(seed), stage.SceneReader()
    populate()
    for step in range(150):
        for _ in range(rng.integers(1, 3)):
            random_edit(rng, scene)
        assert fingerprint(stage.read(reader)) == fingerprint(stage.read()), step


def test_hidden_and_excluded_empties_are_off(scene):
    held = stage.collection("Held")
    holder = stage.group()
    stage.shape(parent=stage.empty("Between", parent=holder)), stage.emitter(collection=held)
    assert stage.read().solid
    holder.hide_set(True)
    bpy.context.view_layer.layer_collection.children[0].exclude = True
    assert stage.read().is_blank
    assert stage.render().any()
    holder.hide_render = True
    assert not stage.render().any()
