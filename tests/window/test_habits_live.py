"""Blender's ways of selecting, placing and undoing, with a simulated mouse."""

import bpy
import numpy as np
import pytest
import screen
import stage
from screen import steps


def from_above():
    """An empty scene, seen straight down."""
    bpy.data.batch_remove(bpy.data.objects[:])
    stage.assign(bpy.context.scene.raymarch, shading="FLAT", viewport_samples=1)
    stage.assign(screen.space().region_3d, view_rotation=(1, 0, 0, 0), view_distance=14, view_perspective="ORTHO")


def selection():
    return {item.name for item in bpy.context.view_layer.objects.selected}


def press(key, point, **modifiers):
    for kind, value in (("MOUSEMOVE", "NOTHING"), (key, "PRESS"), (key, "RELEASE")):
        screen.send(kind, value, point, **modifiers)
        yield 0.05


@steps
def test_boxes_lassos_and_clicks_select_by_surface_and_cage():
    from_above()
    stage.shape(name="Left", location=(-3, 0, 0), scale=2)
    stage.shape(name="Right", location=(3, 0, 0), scale=2)
    stage.shape("BOX", (0, 0, 0), name="Cutter", scale=(0.6, 2, 1), operation="SUBTRACT", order=1)
    stage.select()
    bpy.ops.ed.undo_push()
    yield from screen.settle()
    on_left, on_right = ((-4, 3, 0), (-2, 1.5, 0)), ((4, 3, 0), (2, 1.5, 0))
    yield from screen.drag(*on_left)
    assert selection() == {"Left"}
    yield from screen.drag(*on_right, shift=True)
    assert selection() == {"Left", "Right"}
    yield from screen.drag(*on_left, ctrl=True)
    assert selection() == {"Right"}
    yield from press("B", (0, 3, 0))
    yield from screen.drag(*on_left)
    assert selection() == {"Left", "Right"}
    yield from screen.click((0.3, 2, 0))
    assert selection() == {"Cutter"}
    # The box round this lasso would touch both balls.
    yield from screen.drag((-4, 1, 0), (-4, 3, 0), (4, 3, 0), (4, 2.5, 0), (-3, 2.5, 0), button="RIGHTMOUSE", ctrl=True)
    assert selection() == {"Cutter", "Left"}
    bpy.ops.ed.undo()
    assert selection() == {"Cutter"}


@steps
def test_a_handle_sets_the_size_and_apply_scale_survives_undo_and_redo():
    from_above()
    stage.select(stage.shape("BOX", name="Box"))
    screen.space().show_gizmo = True
    yield from screen.settle()
    yield from screen.drag((1.05, 0, 0), (2.05, 0, 0))
    stretched = pytest.approx((2, 1, 1), abs=0.1)
    assert bpy.data.objects["Box"].scale[:] == stretched
    bpy.ops.ed.undo_push()
    bpy.ops.object.transform_apply("EXEC_DEFAULT", True)
    yield from screen.settle()
    for step, own_scale in ((bpy.ops.ed.undo, stretched), (bpy.ops.ed.redo, (1, 1, 1))):
        step()
        bpy.context.view_layer.update()
        box = bpy.data.objects["Box"]
        assert (box.scale[:], box.matrix_world.to_scale()[:]) == (own_scale, stretched)


@steps
def test_place_on_surface_follows_the_mouse_and_esc_puts_it_back():
    from_above()
    stage.shape(scale=2)
    horn = stage.shape("CONE", (4, 0, 0), name="Horn", scale=0.5)
    stage.select(horn)
    yield from screen.settle()
    for key, place in (("ESC", (4, 0, 0)), ("LEFTMOUSE", (1.2, 0, 1.6))):
        bpy.ops.raymarch.place_on_surface("INVOKE_DEFAULT")
        screen.send("MOUSEMOVE", "NOTHING", (1.2, 0, 0))
        yield from screen.until(lambda: horn.location.x < 2)
        yield from press(key, (1.2, 0, 0))
        yield from screen.until(lambda: not screen.window().modal_operators)
        assert horn.location[:] == pytest.approx(place, abs=0.05)
    assert np.array(horn.matrix_basis)[:3, 2] == pytest.approx((0.3, 0, 0.4), abs=0.02)
