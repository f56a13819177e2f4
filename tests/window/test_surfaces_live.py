"""The viewport follows what hides a shape."""

import bpy
import numpy as np
import screen
import stage
from screen import steps

from raymarch_sonar.raymarch_addon import compat


def hidden_ball():
    """A red ball inside the start-up cube."""
    stage.assign(bpy.context.scene.raymarch, shading="FLAT", viewport_samples=1, show_wires=False)
    bpy.context.scene.view_settings.view_transform = "Standard"
    stage.shape(scale=0.8, color=(1, 0, 0))
    stage.select()
    return bpy.data.objects["Cube"]


def shows_ball():
    x, y = screen.pixel_of((0, 0, 0.3))
    return np.median((yield from screen.picture())[y - 3 : y + 4, x - 3 : x + 4] @ (1, -1, 0)) > 0.8


@steps
def test_a_mesh_whose_only_key_is_its_visibility():
    stage.key(hidden_ball(), "hide_viewport", {1: False, 5: True})
    seen = []
    for frame in (1, 2, 6, 3):
        bpy.context.scene.frame_set(frame)
        seen.append((yield from shows_ball()))
    assert seen == [False, False, True, False]


@steps
def test_a_rendered_view_sees_through_a_mesh_that_turns_to_glass():
    shader = compat.node_tree_of(hidden_ball().active_material).nodes["Principled BSDF"]
    bpy.context.scene.render.engine = "CYCLES"
    stage.assign(bpy.context.scene.cycles, preview_samples=1)
    screen.space().shading.type = "RENDERED"
    assert not (yield from shows_ball())
    shader.inputs["Transmission Weight"].default_value, shader.inputs["Roughness"].default_value = 1, 0
    assert (yield from shows_ball())
