"""A long run of random use. SOAK_STEPS makes it longer, and SOAK_SEED makes it another."""

import gc
import os
import sys
from pathlib import Path

import bpy
import numpy as np
import screen
import stage
from screen import steps
from test_editing import random_edit
from test_picture import populate

from raymarch_sonar.raymarch_addon.output.native_shapes import preview
from raymarch_sonar.raymarch_addon.output.status import status


class User:
    """Each of its actions is a generator of waits."""

    def __init__(self, rng, folder):
        self.rng, self.folder = rng, folder

    def edit(self):
        random_edit(self.rng, bpy.context.scene)
        bpy.ops.ed.undo_push(message="Edit")
        yield

    def undo(self):
        yield from screen.loading(lambda: bpy.ops.ed.undo.poll() and bpy.ops.ed.undo())
        is_before_start = not any(item.type == "EMPTY" for item in bpy.data.objects)
        if self.rng.random() < 0.5 or is_before_start:
            yield from screen.loading(lambda: bpy.ops.ed.redo.poll() and bpy.ops.ed.redo())

    def reopen(self):
        path = str(self.folder / "soak.blend")
        bpy.ops.wm.save_as_mainfile(filepath=path)
        yield from screen.loading(lambda: bpy.ops.wm.open_mainfile(filepath=path))

    def play_or_pause(self):
        bpy.ops.screen.animation_play()
        yield

    def render(self):
        """F12 or Ctrl F12, with edits while it runs."""
        scene, ended = bpy.context.scene, []
        if screen.space().shading.type == "SOLID":
            scene.render.engine = self.rng.choice(["CYCLES", "CYCLES", "RAYMARCH", "BLENDER_WORKBENCH"])
        scene.raymarch.render_sonar = self.rng.choice(["LAYER", "NATIVE"])
        scene.render.filepath, scene.render.use_motion_blur = f"{self.folder}/", bool(self.rng.random() < 0.2)
        bpy.app.handlers.render_complete.append(lambda *_: ended.append(True))
        screen.send("MOUSEMOVE", "NOTHING")
        is_animation = bool(self.rng.random() < 0.4)
        for value in ("PRESS", "RELEASE"):
            screen.send("F12", value, ctrl=is_animation)
        while not ended:
            next(item for item in scene.objects if item.type == "MESH").location.z += 0.001
            yield 0.05
        yield from screen.until(lambda: not bpy.app.is_job_running("RENDER"))
        bpy.app.handlers.render_complete.pop()
        assert not status.render_failure

    def in_rendered_view(self):
        """Something else, while the viewport shows native shapes."""
        scene = bpy.context.scene
        scene.render.engine, scene.render.preview_pixel_size, scene.cycles.preview_samples = "CYCLES", "8", 1
        scene.raymarch.render_shapes = "NATIVE"
        bpy.ops.ed.undo_push(message="Native")
        bpy.ops.screen.animation_cancel(restore_frame=False)
        screen.space().shading.type = "RENDERED"
        for _ in range(100):  # the edits may have left no shape
            if not preview.state.preview:
                yield 0.05
        bpy.ops.ed.undo_push(message="Previewed")
        actions = [self.edit, self.undo, self.render, self.copy_scene, self.play_or_pause]
        yield from actions[self.rng.integers(len(actions))]()
        screen.space().shading.type = "SOLID"

    def copy_scene(self):
        if len(bpy.data.scenes) < 3:
            bpy.ops.scene.new(type=self.rng.choice(["LINK_COPY", "FULL_COPY"]))
            bpy.ops.ed.undo_push(message="Copy")
        yield

    def delete_scene(self):
        if bpy.ops.scene.delete.poll():
            bpy.ops.scene.delete()
            bpy.ops.ed.undo_push(message="Delete")
        yield

    def edit_mesh(self):
        bpy.context.view_layer.layer_collection.children[0].exclude = False
        stage.select(next(item for item in bpy.context.scene.objects if item.type == "MESH"))
        screen.space().shading.show_xray = bool(self.rng.random() < 0.5)  # which makes us read the mesh
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.ed.undo_push(message="Edit Mode")
        for action in (bpy.ops.mesh.select_random, bpy.ops.mesh.poke, bpy.ops.mesh.vertices_smooth):
            yield 0.03
            action()
            bpy.ops.ed.undo_push(message="Mesh")
        yield from screen.loading(bpy.ops.ed.undo)
        bpy.ops.object.mode_set(mode="OBJECT")
        bpy.ops.ed.undo_push(message="Object Mode")
        yield


def prepare():
    populate()
    scene = bpy.context.scene
    stage.assign(scene.raymarch, shading="STUDIO", render_samples=2)
    stage.assign(scene.cycles, samples=1, use_denoising=False)
    scene.render.resolution_percentage, scene.frame_end, scene.frame_step = 2, 30, 12
    bpy.context.preferences.view.render_display_type = "NONE"
    for index in range(6):
        stage.shape(location=(index - 3, 2, 1), scale=0.5)
    walker = stage.emitter(name="Walker", mode="PULSES")
    stage.key(walker, "location", {0: (0, 0, 0), 30: (3, 0, 0)})
    stage.key(walker, "raymarch.sonar.pulse", {0: 1, 9: 1})
    bpy.ops.raymarch.enable_render()
    bpy.ops.ed.undo_push(message="Start")


@steps
def test_undo_after_the_first_render_of_a_copied_scene(tmp_path):
    """That render gives each scene's compositor a node group of its own, which undo takes away again."""
    prepare()
    user, groups = User(np.random.default_rng(0), tmp_path), len(bpy.data.node_groups)
    yield from user.edit_mesh()
    bpy.ops.scene.new(type="FULL_COPY")
    bpy.ops.ed.undo_push(message="Copy")
    yield from user.render()
    while len(bpy.data.scenes) > 1:
        yield from screen.loading(bpy.ops.ed.undo)
    assert len(bpy.data.node_groups) == groups
    yield from user.render()


@steps
def test_a_soak_of_random_use_ends_with_the_picture_of_a_fresh_load(tmp_path):
    prepare()
    user, memory = User(np.random.default_rng(int(os.environ.get("SOAK_SEED", 0))), tmp_path), []
    rare = [user.reopen, user.render, user.copy_scene, user.delete_scene, user.edit_mesh, user.in_rendered_view]
    actions = [*rare, *[user.undo, user.play_or_pause] * 2, *[user.edit] * 16]
    count = int(os.environ.get("SOAK_STEPS", 50))
    yield from user.in_rendered_view()  # Cycles' first start takes memory for good
    for step, index in enumerate(user.rng.permutation(np.arange(count) % len(actions))):
        if "SOAK_STEPS" in os.environ:  # a crash leaves no other trace
            print(step, actions[index].__name__, file=sys.__stderr__, flush=True)
        yield from actions[index]()
        assert not status.failure, status.details
        if step in (count // 2, count - 1):
            gc.collect()
            memory.append(int(Path("/proc/self/statm").read_text().split()[1]) * 4096)
    assert memory[1] < memory[0] + 200e6
    if screen.window().screen.is_animation_playing:
        bpy.ops.screen.animation_cancel(restore_frame=False)
    bpy.context.scene.frame_set(7)
    worn = yield from screen.picture()
    yield from user.reopen()
    assert stage.differing(worn, (yield from screen.picture())) < 1e-4
