"""Live meshes in the real window, where drags may not wait and jobs run on a thread."""

import tempfile
import threading

import bpy
import numpy as np
import screen
import stage
from live import reader_of
from screen import steps
from test_rendering import f12

from raymarch_sonar.raymarch_addon.scene.live_meshes import lagging


def points(name="Live Mesh"):
    """Reads the mesh without evaluating anything, which would make it catch up."""
    return np.array([vertex.co[:] for vertex in bpy.data.objects[name].data.vertices])


def is_at(x):
    return abs(points()[:, 0].max() - 1 - x) < 0.03


def speed():
    return bpy.data.meshes["Live Mesh"].attributes["velocity"].data[0].vector.x


def add_live_ball(voxel_size, render_voxel_size):
    stage.key(stage.shape(color=(1, 0, 0)), "location", {1: (0, 0, 0), 5: (2, 0, 0)})
    stage.select()
    with screen.context():
        bpy.ops.raymarch.add_live_mesh()
    stage.assign(bpy.data.meshes["Live Mesh"].raymarch, voxel_size=voxel_size, render_voxel_size=render_voxel_size)
    bpy.context.view_layer.update()


@steps
def test_a_slow_live_mesh_waits_for_edits_to_pause_and_follows_undo_and_f12():
    stage.assign(bpy.context.scene.render, engine="BLENDER_WORKBENCH", resolution_percentage=3)
    add_live_ball(0.02, 0.2)
    count = len(points())
    with screen.context():
        bpy.ops.ed.undo_push()
    bpy.data.objects["Shape"].delta_location.x = 1
    yield from screen.until(lambda: lagging)
    assert is_at(0)
    assert stage.read().solid, "the viewport draws the shapes meanwhile"
    yield from screen.until(lambda: is_at(1) and not lagging)
    assert stage.read().is_blank
    with screen.context():
        bpy.ops.ed.undo_push()
        bpy.ops.ed.undo()
    yield from screen.until(lambda: is_at(0))
    yield from f12()
    yield from screen.until(lambda: len(points()) == count)


@steps
def test_a_live_mesh_plays_and_follows_a_job_on_another_thread():
    scene = stage.assign(bpy.context.scene, frame_end=5)
    add_live_ball(0.2, 0.1)
    with screen.context():
        bpy.ops.screen.animation_play()
    yield from screen.until(lambda: scene.frame_current > 2)
    assert is_at((scene.frame_current - 1) / 2)
    with screen.context():
        bpy.ops.screen.animation_cancel()
    scene.frame_current = 1
    yield from screen.until(lambda: is_at(0))
    scene.frame_current = 4  # as a click on the timeline does
    yield from screen.until(lambda: is_at(1.5) and abs(speed() - 12) < 0.1)
    yield from screen.settle()
    reader = reader_of(bpy.data.objects["Live Mesh"])
    modifier = reader.modifiers[0]
    tree = modifier.node_group
    bake = tree.nodes.new("GeometryNodeBake")
    bake.bake_items.clear()
    bake.bake_items.new("GEOMETRY", "Geometry")
    tree.links.new(tree.nodes["Object Info"].outputs["Geometry"], bake.inputs[0])
    tree.links.new(bake.outputs[0], tree.nodes["Group Output"].inputs[0])
    threads = set()

    def note(*_arguments):
        threads.add(threading.current_thread())

    with tempfile.TemporaryDirectory() as folder:
        settings = stage.assign(modifier.bakes[0], bake_mode="ANIMATION", use_custom_path=True, directory=folder)
        bpy.app.handlers.frame_change_post.append(note)
        try:
            with screen.context():
                bpy.ops.object.geometry_node_bake_single(
                    "INVOKE_DEFAULT", session_uid=reader.session_uid, modifier_name="Read", bake_id=settings.bake_id
                )
            yield from screen.until(lambda: threads and not bpy.context.window_manager.is_interface_locked)
        finally:
            bpy.app.handlers.frame_change_post.remove(note)
        assert threads - {threading.main_thread()}
        bpy.data.objects.remove(bpy.data.objects["Live Mesh"])
        for frame in (2, 4):
            scene.frame_set(frame)
            mesh = reader.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
            assert abs(max(vertex.co.x for vertex in mesh.vertices) - 1 - (frame - 1) / 2) < 0.03
        bpy.data.objects.remove(reader)


@steps
def test_textures_and_a_sequence_are_baked_from_the_interface():
    scene = stage.assign(bpy.context.scene, frame_end=2)
    stage.select(stage.shape(color=(1, 0, 0)), stage.shape(location=(1, 0, 0), name="Blue", color=(0, 0, 1)))
    with screen.context():
        bpy.ops.raymarch.convert_to_mesh("INVOKE_DEFAULT", face_budget=300, use_textures=True, texture_size=64)
    yield from screen.until(lambda: "Shapes Base Color" in bpy.data.images)
    assert screen.window().scene == scene
    assert len(bpy.data.objects["Shapes"].data.polygons) <= 300
    stage.select(stage.shape(name="Baked"))
    with screen.context():
        bpy.ops.raymarch.bake_meshes("INVOKE_DEFAULT", voxel_size=0.2)
    yield from screen.until(lambda: bpy.data.objects["Baked"].raymarch.sdf.mute)
    assert bpy.data.objects["Shape Sequence"].evaluated_get(bpy.context.evaluated_depsgraph_get()).data.polygons
