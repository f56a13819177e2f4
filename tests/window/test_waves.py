"""The wave nodes in the real window, where a timer keeps them current."""

import time

import bpy
import numpy as np
import screen
import stage
from screen import steps
from test_rendering import f12


def crest_of(name):
    """The middle of the vertices that the ripple has moved."""
    mesh = bpy.data.objects[name].evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    moved = [vertex.co.x for vertex in mesh.vertices if abs(vertex.co.z) > 1e-3]
    return np.mean(moved) if moved else np.inf


@steps
def test_a_ripple_follows_edits_undo_and_f12_and_then_rests():
    scene = bpy.context.scene
    stage.assign(scene.render, engine="BLENDER_WORKBENCH", resolution_percentage=3)
    scene.frame_end = 20
    pond = stage.plane(3).name
    stage.key(stage.emitter(range=0.6), "location", {0: (0, -0.1, 0), 20: (0, 0.1, 0)})
    stage.select(bpy.data.objects[pond])
    with screen.context():
        bpy.ops.raymarch.add_wave_effect(effect="RIPPLE")
        bpy.ops.ed.undo_push()
        assert abs(crest_of(pond)) < 0.05
        bpy.data.objects["Emitter"].delta_location.x = 0.5
        bpy.ops.ed.undo_push()
    yield from screen.until(lambda: abs(crest_of(pond) - 0.5) < 0.05)
    with screen.context():
        bpy.ops.ed.undo()
    yield from screen.until(lambda: abs(crest_of(pond)) < 0.05)
    yield from f12()

    updates = [time.perf_counter()]

    def note(*_arguments):
        updates.append(time.perf_counter())

    bpy.app.handlers.depsgraph_update_post.append(note)
    try:
        yield from screen.until(lambda: time.perf_counter() - updates[-1] > 1, seconds=15)
    finally:
        bpy.app.handlers.depsgraph_update_post.remove(note)
