"""The ready-made effects, in Cycles and in the layer."""

import bpy
import numpy as np
import oracle
import pytest
import stage


@pytest.fixture
def floor(scene):
    """The floor, and each pixel's distance from a pulse whose crest is at 3. Its effects are done within 2."""
    stage.assign(scene.render, resolution_x=48, resolution_y=36, film_transparent=True)
    stage.assign(scene.cycles, samples=1, filter_width=0.01, use_denoising=False)
    scene.frame_end = 40
    stage.aim(scene.camera, (2, -7, 8))
    stage.key(stage.emitter(mode="PULSES", speed=2), "raymarch.sonar.pulse", {0: 1})
    scene.frame_set(36)
    rays = oracle.camera_rays(scene)
    return stage.plane(), oracle.norm(oracle.points_at(*rays, oracle.hit_floor(*rays)))


def test_surfaces_change_behind_the_crest_in_cycles_and_for_the_layer(scene, floor):
    item, distance = floor
    # This one lights whatever the layer takes for a surface.
    stage.emitter(name="Marker", amplitude=99, exponent=0.1, range=99, falloff=0)
    stage.link(bpy.data.objects["Emitter"], stage.collection("Pulses"))
    stage.select(item)
    for effect, behind, ahead in (("MATERIALISE", 1, 0), ("DISSOLVE", 0, 1), ("HOLOGRAM", 1, 0.2)):
        bpy.ops.raymarch.add_wave_effect(effect=effect, collection="Pulses")
        scene.render.engine = "CYCLES"
        alpha = stage.render()[..., 3]
        assert (alpha[distance < 1.95] == behind).all()
        assert alpha[distance > 3.05].mean() == pytest.approx(ahead, abs=0.15 * (0 < ahead < 1))
        if effect != "HOLOGRAM":
            scene.render.engine = "RAYMARCH"
            assert (np.abs(stage.render()[..., 3] - alpha) > 0.01).mean() < 0.005
            assert stage.problems() == []
    assert sum(node.type == "GROUP" for node in item.active_material.node_tree.nodes) == 1


def test_other_objects_keep_their_material_and_a_ripple_follows_the_crest(scene, floor):
    item, _ = floor
    material = bpy.data.materials.new("Shared")
    item.data.materials.append(material)
    twin = stage.link(item.copy())
    stage.select(item)
    bpy.ops.raymarch.add_wave_effect(effect="DISSOLVE")
    assert twin.active_material == material != item.active_material

    pond = stage.assign(stage.plane(2), scale=(4, 4, 4))
    stage.select(pond)
    bpy.ops.raymarch.add_wave_effect(effect="RIPPLE")
    for frame in (36, 24):
        scene.frame_set(frame)
        mesh = pond.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        points = 4 * np.array([vertex.co for vertex in mesh.vertices])
        behind = np.clip((frame / 12 - np.hypot(points[:, 0], points[:, 1])) / 1.2, 0, 1)
        expected = 0.06 * np.sin(4 * np.pi * behind) * (1 - behind) * oracle.smoothstep(0, 0.15, behind)
        assert expected.max() > 0.04
        assert points[:, 2] == pytest.approx(expected, abs=1e-4)
