"""What a reader keeps from frame to frame must equal a fresh read."""

import bpy
import numpy as np
import pytest
import stage

from raymarch_sonar.raymarch_addon.core.view import View
from raymarch_sonar.raymarch_addon.output.ring_nodes.ticker import has_ticker
from raymarch_sonar.raymarch_addon.output.waves.reloading import follow_frames
from raymarch_sonar.raymarch_addon.scene.reader import SceneReader
from raymarch_sonar.raymarch_addon.scene.sonar import wave_marks
from raymarch_sonar.raymarch_addon.scene.triangles import Triangulation


def opacity_at(reader, scene, frame):
    scene.frame_set(frame)
    depsgraph = bpy.context.evaluated_depsgraph_get()
    reader.read(depsgraph, scene)
    return reader.read_meshes(depsgraph).opacities[0]


@pytest.mark.parametrize("keyed", ["nothing", "material", "group"])
def test_a_wave_effect_in_cycles_is_translated_again_only_if_it_has_keys(scene, keyed):
    scene.render.engine = "CYCLES"
    stage.emitter()
    floor = stage.plane()
    stage.select(floor)
    bpy.ops.raymarch.add_wave_effect(effect="DISSOLVE")
    follow_frames(wave_marks.tables()[0], in_cycles=True)
    assert any(map(has_ticker, bpy.data.node_groups))
    effect = next(node for node in floor.active_material.node_tree.nodes if node.type == "GROUP")
    inner = next(node for node in effect.node_tree.nodes if node.type == "MATH" and not node.inputs[1].is_linked)
    if socket := {"material": effect.inputs["Duration"], "group": inner.inputs[1]}.get(keyed):
        for frame, socket.default_value in ((1, 0.2), (30, 0.9)):
            socket.keyframe_insert("default_value", frame=frame)

    kept = SceneReader()
    opacity_at(kept, scene, 1)
    first, later = opacity_at(kept, scene, 2), opacity_at(kept, scene, 20)
    assert (later.code is first.code) == (keyed == "nothing")
    assert np.array_equal(later.constants, opacity_at(SceneReader(), scene, 20).constants)


def test_kept_triangles_follow_a_quad_that_folds_the_other_way(scene):
    mesh, kept = stage.plane(2).data, Triangulation()
    first = kept.read(mesh)
    assert kept.read(mesh) is first
    mesh.vertices[1].co = (-0.5, 0.5, 0)
    mesh.update()
    assert kept.read(mesh).tolist() == [list(own.vertices) for own in mesh.loop_triangles] != first.tolist()


@pytest.mark.parametrize("kind", ["PERSP", "ORTHO"])
def test_the_rectangle_round_a_sphere_is_that_of_its_points(scene, kind):
    random = np.random.default_rng(0)
    points = random.normal(size=(20_000, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    stage.assign(scene.camera.data, type=kind, shift_x=0.1, shift_y=-0.05)
    depsgraph = bpy.context.evaluated_depsgraph_get()
    projection = scene.camera.calc_matrix_camera(depsgraph, x=400, y=300)
    view = View((400, 300), np.array(scene.camera.matrix_world, float), np.array(projection, float))
    for centre, radius in zip(random.uniform(-1.5, 1.5, (20, 3)), random.uniform(0.1, 2, 20), strict=True):
        expected = view.rect_around(centre + radius * points)
        assert view.rect_around_sphere(centre, radius).corners == pytest.approx(expected.corners, abs=1)
    if kind == "PERSP":
        assert view.rect_around_sphere(view.position + 0.5, 1) == view.rect
