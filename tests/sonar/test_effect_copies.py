"""The copies that wave effects make keep their sources' colours, and the user's edits."""

import bpy
import pytest
import stage
from reveal_room import box, material, scatter
from test_wave_effects import SHIFTED_EDGES, blades, ground, picture_at, save_and_reopen, snapshot  # noqa: F401

from raymarch_sonar.raymarch_addon.output.wave_effects.materials import has_effect


def random_colors():
    made = material("Random", (0, 0, 0))
    nodes, links = made.node_tree.nodes, made.node_tree.links
    links.new(nodes.new("ShaderNodeObjectInfo").outputs["Random"], nodes["Principled BSDF"].inputs["Base Color"])
    return made


def by_instances(_, held):
    outer = stage.collection("Outer", linked=False)
    stage.instance(held, (0.3, 0, 0), collection=outer)
    return [stage.instance(held, (-0.8, 0, 0), scale=3), stage.instance(outer, scale=2)]


def by_nodes(lawn, held):
    return [scatter(lawn, held, 10)]


def by_particles(lawn, held):
    settings = lawn.modifiers.new("Grass", "PARTICLE_SYSTEM").particle_system.settings
    stage.assign(settings, type="HAIR", count=40, render_type="OBJECT", particle_size=0.25)
    settings.instance_object = held.objects[0]
    return [lawn]


INSTANCERS = pytest.mark.parametrize("instancers", [by_instances, by_nodes, by_particles])


@INSTANCERS
def test_an_effect_keeps_the_random_colours_of_instances(scene, ground, instancers):  # noqa: F811
    surface = random_colors()
    held, (first, _) = blades(surface, surface)
    first.name = "Grashalm für die Wiese, mit einem Namen von über 48 Zeichen"
    stage.select(*instancers(ground, held))
    full, before = picture_at(30), snapshot()
    for effect in ("DISSOLVE", "MATERIALISE"):
        bpy.ops.raymarch.add_wave_effect(effect=effect)
    assert stage.differing(picture_at(1), full) > 0.01
    assert stage.differing(picture_at(30), full) < SHIFTED_EDGES
    bpy.ops.raymarch.remove_wave_effect()
    assert snapshot() == before


def instanced_objects():
    depsgraph = bpy.context.evaluated_depsgraph_get()
    found = {each.object.original for each in depsgraph.object_instances if each.is_instance}
    return {item for item in found if item.type == "MESH"}


@INSTANCERS
def test_an_edit_to_an_instanced_copy_outlives_the_effect(scene, ground, instancers, tmp_path):  # noqa: F811
    held, sources = blades(*[random_colors()] * 2)
    sources[0].name, sources[1].name = "Edited", "Other"
    stage.select(*instancers(ground, held))
    count = len(instanced_objects())
    bpy.ops.raymarch.add_wave_effect(effect="MATERIALISE")
    (copy,) = (item for item in instanced_objects() if item.name.startswith("Edited"))
    copy.modifiers.new("Bevel", "BEVEL")
    bpy.ops.raymarch.add_wave_effect(effect="DISSOLVE")
    bpy.ops.raymarch.remove_wave_effect()
    save_and_reopen(tmp_path)
    edited, *others = sorted(instanced_objects(), key=lambda item: item.name)
    assert [own.type for own in edited.modifiers] == ["BEVEL"]
    assert [item.name for item in others] == ["Other"] * (count - 1)
    assert not bpy.data.objects["Edited"].modifiers
    assert not any(map(has_effect, bpy.data.materials))


def test_a_copied_collection_keeps_its_new_members_and_waits_for_all_who_share_it(scene, capfd):
    held, (blade,) = blades(material("Green", (0, 1, 0)))
    first, second = stage.instance(held), stage.instance(held)
    stage.select(first, second)
    bpy.ops.raymarch.add_wave_effect(effect="MATERIALISE")
    added = box("Added", (1, 1, 1), collection=first.instance_collection)
    stage.select(first)
    bpy.ops.raymarch.remove_wave_effect()
    assert "select those as well" in capfd.readouterr().out
    stage.select(first, second)
    bpy.ops.raymarch.remove_wave_effect()
    assert first.instance_collection.objects[:] == second.instance_collection.objects[:] == [blade, added]
    assert held.objects[:] == [blade]


def test_editing_the_original_keeps_no_copy(scene):
    held, (blade,) = blades(material("Green", (0, 1, 0)))
    curve = stage.key(blade, "location", {1: (0, 0, 0), 9: (1, 0, 0)})
    stage.select(instance := stage.instance(held))
    bpy.ops.raymarch.add_wave_effect(effect="MATERIALISE")
    curve.keyframe_points[1].co.y, blade.scale = 2, (2, 2, 2)
    scene.frame_set(5)
    bpy.ops.raymarch.remove_wave_effect()
    assert instance.instance_collection == held
