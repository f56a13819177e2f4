"""A moving frame that recalls the last one's shadows looks like one that traces them all."""

import bpy
import counts
import numpy as np
import pytest
import scenes
import stage
from test_patches import as_in_a_large_picture, local_edit, picture_of, scattered_shapes

pytestmark = pytest.mark.arithmetic


class Orbit:
    """Draws each frame twice: building on the last one, and whole."""

    def __init__(self, monkeypatch):
        as_in_a_large_picture(monkeypatch)
        self.rng = np.random.default_rng(0)
        self.items, self.scene = scattered_shapes(self.rng), bpy.context.scene
        self.scene.raymarch.bounces = 0
        self.turntable = self.scene.camera.parent = stage.empty("Turntable")
        self.kept, self._whole = counts.Counter(self.scene), counts.Counter(self.scene)
        self._wanted = []
        device, draw = self.kept.renderer.device, self.kept.renderer.device.draw

        def draw_and_note(name, targets, values, **options):
            draw(name, targets, values, **options)
            if name == "recall":
                self._wanted.append(device.read(targets[0])[..., 3])

        monkeypatch.setattr(device, "draw", draw_and_note)

    def draw(self):
        self._wanted.clear()
        self.kept.draw(patches=True)

    def errors(self):
        """Returns how far each pixel lies from that of a whole frame."""
        self.draw()
        self._whole.draw()
        return np.abs(picture_of(self.kept) - picture_of(self._whole)).max(axis=-1)

    def traced_share(self):
        """Of the texels on meshes, whose grid is the last."""
        return (self._wanted[-1] > 0).mean()


@pytest.fixture
def orbit(scene, monkeypatch):
    return Orbit(monkeypatch)


def assert_alike(errors, step=None):
    assert (errors > 0.1).mean() < 0.004, step
    assert errors.mean() < 0.002, step


@pytest.mark.parametrize(("shading", "lens"), [("SCENE", "PERSP"), ("STUDIO", "ORTHO")])
def test_an_orbit_traces_few_shadows_and_none_drift(orbit, shading, lens):
    orbit.scene.raymarch.shading = shading
    stage.assign(orbit.scene.camera.data, type=lens, ortho_scale=9)
    orbit.draw()
    for step in range(24):
        orbit.turntable.rotation_euler = (0.01 * step, 0, 0.004 * step**1.5)
        if step % 6 < 5:
            orbit.draw()
            continue
        assert_alike(orbit.errors(), step)
        assert orbit.traced_share() < 0.45
    assert not orbit.kept.layer.solids.is_exact


def test_no_shadow_outlasts_its_cause(orbit):
    scene, objects = orbit.scene, orbit.scene.objects
    cube = stage.cube((1, 0, 1.5), 0.5)
    edits = [
        lambda: local_edit(orbit.rng, orbit.items),
        lambda: setattr(orbit.items[25], "location", (0, 0, 0.8)),
        lambda: setattr(objects["Lamp"], "location", (2, 1, 3)),
        lambda: setattr(cube, "location", (-1, 0, 1.5)),
        lambda: setattr(cube, "visible_shadow", False),
        lambda: setattr(objects["Plane"], "location", (0, 0, -0.4)),
        lambda: setattr(scene.raymarch, "ambient_occlusion", False),
        lambda: setattr(scene.camera.data, "lens", 90),
        lambda: stage.aim(scene.camera, (0, -7, -5.8), (0, 0, -0.4)),  # the same points of the floor, from below
    ]
    orbit.draw()
    for step, edit in enumerate(edits):
        edit()
        orbit.turntable.rotation_euler.z += 0.01
        assert_alike(orbit.errors(), step)


def test_kept_shadows_take_the_memory_of_the_samples_and_give_it_back(scene, monkeypatch):
    as_in_a_large_picture(monkeypatch)
    scene = scenes.orbiting(scenes.clump())
    scene.render.resolution_percentage = 10
    counter = counts.Counter(scene)
    counter.draw()
    at_rest = counter.renderer.device.gpu_bytes
    for frame in (2, 3):
        scene.frame_set(frame)
        passes = counter.draw(patches=True)
    assert passes["recall"] == 3
    assert "read-backs" not in passes
    assert at_rest < counter.renderer.device.gpu_bytes <= at_rest + 8 * 192 * 108
    assert "recall" not in counter.draw()
    assert counter.renderer.device.gpu_bytes == at_rest
