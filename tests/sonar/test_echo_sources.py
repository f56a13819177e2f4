"""What answers a wave, from where, and which walls stop it."""

import bpy
import numpy as np
import pytest
import stage
from reveal_room import box, material, scatter
from test_highlights_and_echoes import echoes_at, emitter  # noqa: F401

from raymarch_sonar.raymarch_addon.scene.sonar import echoes


@pytest.fixture
def targets(emitter):  # noqa: F811
    emitter.raymarch.sonar.echoes = stage.collection("Targets")
    return emitter.raymarch.sonar.echoes


def starts_at(frame, reader=None):
    found = echoes_at(frame, reader)
    return found["matrix"][:, :3, 3] if len(found) else np.zeros((0, 3))


def marked(target):
    markers = bpy.context.scene.timeline_markers
    markers.clear()
    stage.select(target)
    try:
        bpy.ops.raymarch.mark_arrivals()
    except RuntimeError as error:
        assert "no pulse reaches" in str(error)  # noqa: PT017
    return [marker.frame for marker in markers]


def mesh_wall():
    wall = stage.cube((1.5, 0, 0), (0.1, 3, 3))
    wall.modifiers.new("Bevel", "BEVEL")
    return wall


def instanced_wall():
    held = stage.collection("Wall", linked=False)
    stage.plane(6, rotation=(0, np.pi / 2, 0), collection=held)
    return stage.instance(held, (1.5, 0, 0))


@pytest.mark.parametrize(
    "make_wall", [mesh_wall, instanced_wall, lambda: stage.shape("BOX", (1.5, 0, 0), scale=(0.1, 3, 3))]
)
def test_a_wall_stops_echoes_and_arrivals_where_it_stands_when_the_pulse_gets_there(emitter, targets, make_wall):  # noqa: F811
    stage.plane()
    targets.objects.link(target := stage.cube((4, 0, 1)))
    wall, sonar = make_wall(), emitter.raymarch.sonar
    assert (len(starts_at(30)), marked(target)) == (1, [18])
    sonar.line_of_sight = True
    assert (len(starts_at(30)), marked(target)) == (0, [])
    sonar.blockers = stage.collection("Others")
    assert len(starts_at(30)) == 1
    sonar.blockers, wall.location.y = None, -2.75  # It hides all but one side.
    (start,) = starts_at(30)
    assert start == pytest.approx((3, 1, 0), abs=1e-3)
    assert marked(target) == [19]

    stage.key(wall, "location", {20: (1.5, 9, 0), 22: (1.5, 0, 0)})  # A door shuts after the touch.
    reader = stage.SceneReader()
    for frame in (30, 19, 25):
        assert starts_at(frame, reader) == pytest.approx(np.array([(3, 0, 0)]), abs=1e-3)
    assert marked(target) == [18]


def test_glass_grass_and_doorways_are_no_walls(emitter, targets):  # noqa: F811
    targets.objects.link(stage.cube((4, 0, 0), 0.1))
    glass = material("Glass", (1, 1, 1))
    for name, value in (("Transmission Weight", 1), ("Roughness", 0)):
        glass.node_tree.nodes["Principled BSDF"].inputs[name].default_value = value
    mesh_wall().data.materials.append(glass)
    box("Blade", (0.01, 0.02, 1), None, (0.5, 0, -0.5), bpy.context.scene.collection)
    stage.shape("BOX", (2.5, 0, 0), scale=(0.1, 3, 3))
    stage.shape(location=(2.5, 0, 0), operation="SUBTRACT", order=1, collection=targets)
    stage.assign(emitter.raymarch.sonar, line_of_sight=True, thin_size=0.1)
    assert starts_at(30) == pytest.approx(np.array([(3.9, 0, 0)]), abs=1e-3)


@pytest.mark.parametrize("member", ["scatterer", "source", "particles"])
def test_scattered_things_answer_one_by_one(scene, targets, member):
    rock = stage.assign(box("Rock", (0.2, 0.2, 0.2), collection=scene.collection), location=(0, 0, 50))
    field = stage.plane(2, (2.5, 0, 0))
    if member == "particles":
        settings = field.modifiers.new("Rocks", "PARTICLE_SYSTEM").particle_system.settings
        stage.assign(settings, type="HAIR", count=200, render_type="OBJECT", instance_object=rock, particle_size=0.25)
    else:
        scatter(field, rock, 2)
    targets.objects.link(field if member == "scatterer" else rock)
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    places = np.array([each.matrix_world.translation[:] for each in instances if each.is_instance])
    starts = starts_at(24)
    assert len(starts) == min(len(places), 64) + (member == "scatterer") > 3
    assert np.linalg.norm(starts[member == "scatterer" :, None] - places, axis=2).min(axis=1).max() < 0.3


def test_each_shape_answers_from_its_own_surface(scene, targets):
    shape = stage.shape(location=(3, 1, -1), rotation=(0.5, -0.4, 0.2), scale=(0.7, 0.7, 1.3), collection=targets)
    kinds = "SPHERE BOX CYLINDER CONE CAPSULE TAPERED_CAPSULE TORUS ARC PLANE PRISM PYRAMID STAR HELIX REVOLVE"
    profile = bpy.data.curves.new("Profile", "CURVE")
    points = stage.assign(profile, dimensions="3D").splines.new("POLY").points
    points.add(1)
    points.foreach_set("co", (1, 0, -1, 1, 0.3, 0, 1, 1))
    shape.raymarch.sdf.source = bpy.data.objects.new("Profile", profile)
    for kind in kinds.split():
        shape.raymarch.sdf.shape = kind
        (start,) = starts_at(24)
        on_the_way = stage.distances(np.outer((0.5, 0.9, 1), start))
        assert abs(on_the_way[-1]) < 0.03 and (on_the_way[:-1] * on_the_way[0] > 0).all(), kind  # noqa: PT018


def test_a_still_scene_is_measured_once(emitter, targets, monkeypatch):  # noqa: F811
    targets.objects.link(mesh_wall())
    emitter.raymarch.sonar.line_of_sight = True
    reader = stage.SceneReader()
    starts_at(20, reader)
    monkeypatch.setattr(echoes, "first_touch", None)
    assert [len(starts_at(frame, reader)) for frame in (21, 22)] == [1, 1]
