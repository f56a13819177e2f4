"""Trails, ramps, noise, shading, shells and the spaces of patterns, against plain maths."""

from enum import IntEnum

import bpy
import numpy as np
import oracle
import pytest
import stage

from raymarch_sonar.raymarch_addon.core.problems import RaymarchError
from raymarch_sonar.raymarch_addon.core.sonar.looks import Pattern
from raymarch_sonar.raymarch_addon.render.gpu import constants
from raymarch_sonar.raymarch_addon.render.gpu.shaders import Shader

PULSE = "raymarch.sonar.pulse"
PATTERN_ALONE = {"amplitude": 0, "interval": 30, "speed": 24, "range": 99, "pattern_strength": 50}
EVEN = {"amplitude": 99, "exponent": 0.1, "falloff": 0, "color": (1, 1, 1)}


@pytest.fixture
def floor(scene):
    """The point of a mesh floor behind each pixel, one second after frame 1."""
    stage.aim(scene.camera, (2, -7, 8))
    stage.plane()
    scene.frame_set(25)
    rays = oracle.camera_rays(scene)
    return oracle.points_at(*rays, oracle.hit_floor(*rays))


def pulsed(location=(0, 0, 0), **options):
    emitter = stage.emitter(location, **{"mode": "PULSES", "speed": 3, "falloff": 0, **options})
    stage.key(emitter, PULSE, {1: 1})
    return emitter


def test_the_trail_the_edge_and_the_wake_have_lengths_of_their_own(scene, floor):
    sonar = pulsed(interval=0.1, exponent=2, trail_length=2.5, edge_length=4, pattern_life=1).raymarch.sonar
    behind = 3 - oracle.norm(floor)
    edge = np.clip(1 + behind / 4, 0, 1) ** 8
    assert stage.render()[..., 3] == pytest.approx(
        np.where(behind > 0, np.clip(1 - behind / 2.5, 0, 1) ** 2, edge), abs=0.005
    )
    sonar.amplitude, scene.raymarch.darkness = 0, 1
    assert 1 - stage.render()[..., 3] == pytest.approx(
        np.where(behind > 0, np.clip(1 - behind, 0, 1) ** 1.5, edge), abs=0.005
    )


def test_a_long_trail_outlives_the_range(scene, floor):
    pulsed(range=2, interval=0.1, trail_length=6, exponent=1)
    assert stage.render()[..., 3].max() == pytest.approx(1 - 1 / 6, abs=0.02)


def test_a_continuous_trail_ends_at_the_next_ring(scene, floor):
    stage.emitter(interval=2, speed=0, exponent=1, amplitude=1, trail_length=9, edge_length=1, falloff=0)
    ahead = oracle.norm(floor) % 2
    assert stage.render()[..., 3] == pytest.approx((ahead / 2 + np.clip(1 - ahead, 0, 1) ** 4) / 2, abs=0.005)


def test_a_ramp_colours_the_trail_and_follows_edits(scene, floor):
    emitter = pulsed(interval=3, exponent=2, glow=2)
    stage.select(emitter)
    bpy.ops.raymarch.new_trail_ramp()
    ramp, reader = emitter.raymarch.sonar.trail_ramp.color_ramp, stage.SceneReader()
    before = stage.read(reader).sonar.key
    ramp.elements.new(0.5).color = (1, 0, 0, 1)
    assert stage.read(reader).sonar.key != before
    picture, distance = stage.render(), oracle.norm(floor)
    on_trail = (distance > 0.5) & (distance < 3)
    expected = [ramp.evaluate(place)[:3] for place in 1 - distance[on_trail] / 3]
    assert picture[on_trail, :3] / picture[on_trail, 3:] == pytest.approx(2 * np.array(expected), abs=0.03)


def test_noise_moves_the_crest_by_no_more_than_its_height(scene, floor):
    pulsed(interval=9, edge_length=1e-4, exponent=1, noise=0.5, noise_size=0.7)
    cover, distance = stage.render()[..., 3], oracle.norm(floor)
    strayed = (3 - (1 - cover) * 9 - distance)[cover > 0.6]  # the trail, without the hair-thin edge
    assert 0.05 < strayed.std() < np.abs(strayed).max() < 0.5
    assert (cover[distance < 2.5] > 0).all()


def test_incidence_and_rim_shade_by_the_true_angles(scene):
    stage.shape(scale=2, color=(0, 0, 0))
    scene.render.resolution_percentage = 200
    sonar = stage.emitter((6, 0, 0), incidence=1, **EVEN).raymarch.sonar
    origins, directions = oracle.camera_rays(scene)
    points = oracle.points_at(origins, directions, oracle.hit_sphere(origins, directions, 0, 2))
    inner = np.isfinite(oracle.hit_sphere(origins, directions, 0, 1.8))
    towards = (6, 0, 0) - points
    lambert = 0.5 + 0.5 * oracle.dot(points / 2, towards) / oracle.norm(towards)
    assert stage.render()[inner, 0] == pytest.approx(lambert[inner] ** 2, abs=0.03)
    sonar.incidence, sonar.rim = 0, 1
    assert stage.render()[inner, 0] == pytest.approx((1 + oracle.dot(points / 2, directions))[inner] ** 2, abs=0.03)


def test_the_shell_is_a_sphere_with_a_bright_limb_that_meshes_hide(scene):
    pulsed(speed=2, shell=1)
    scene.frame_set(25)
    rays = oracle.camera_rays(scene)
    inside, core = (np.isfinite(oracle.hit_sphere(*rays, 0, radius)) for radius in (2, 1.9))
    cover = stage.render()[..., 3]
    assert not cover[~inside].any()
    assert cover[core].min() > 0
    assert cover[inside & ~core].mean() > 10 * cover[36, 48]
    stage.plane(location=(0, -3, 0), rotation=(np.pi / 2, 0, 0))
    assert stage.render()[..., 3].max() < 0.01


@pytest.mark.parametrize("space", ["EMITTER", "OBJECT"])
def test_a_pattern_sticks_to_its_space(scene, floor, space):
    look = {"pattern": "GRID", "pattern_spacing": 1, "pattern_width": 0.3, "pattern_space": space}
    emitter, plane = stage.emitter(**look, **PATTERN_ALONE), bpy.data.objects["Plane"]
    carrier = stage.assign(emitter if space == "EMITTER" else plane, location=(0.3, 0.2, 0), rotation_euler=(0, 0, 0.6))
    bpy.context.view_layer.update()
    off = np.abs((oracle.to_local(carrier, floor)[..., :2] + 0.5) % 1 - 0.5).min(axis=-1)
    plane.scale = (2, 3, 1)  # the spacing stays in metres
    assert (np.abs(stage.render()[..., 3] - (off < 0.15)) > 0.1).mean() < 0.01
    if space == "OBJECT":
        bpy.data.objects.remove(plane)
        stage.shape("BOX", (0.3, 0.2, 0), scale=(20, 20, 0.001), rotation=(0, 0, 0.6), color=(0, 0, 0))
        assert ((stage.render()[..., 2] > 0.1) != (off < 0.15)).mean() < 0.02


def test_a_pattern_without_a_branch_does_not_build(monkeypatch):
    stage.main_shaders()
    Shader("sonar_looks")
    monkeypatch.setitem(constants.ENUMS, "PATTERN", IntEnum("Pattern", [*Pattern.__members__, "PAISLEY"], start=0))
    with pytest.raises(RaymarchError, match="no branch for PATTERN_PAISLEY"):
        Shader("sonar_looks")


def test_the_wireframe_has_its_width_in_metres(scene, floor):
    bpy.data.objects.remove(bpy.data.objects["Plane"])
    stage.plane(2).scale = (2, 2, 1)
    stage.emitter(pattern="WIREFRAME", pattern_width=0.4, **PATTERN_ALONE)
    x, y = floor[..., 0], floor[..., 1]
    to_border = 2 - np.maximum(abs(x), abs(y))
    expected = (to_border > 0) & (np.minimum(to_border, abs(x - y) / np.sqrt(2)) < 0.2)
    assert ((stage.render()[..., 3] > 0.5) != expected).mean() < 0.003


def test_an_image_is_tiled_at_its_own_aspect_and_a_missing_one_fails(scene, floor):
    image = bpy.data.images.new("Corner", 4, 2, float_buffer=True)
    image.pixels = np.repeat([1, 0, 0, 0, 0, 0, 0, 0], 4)
    stage.emitter(pattern="IMAGE", pattern_image=image, pattern_spacing=4, **PATTERN_ALONE)
    expected = (floor[..., 0] % 4 < 1) & (floor[..., 1] % 2 < 1)
    assert ((stage.render()[..., 3] > 0.5) != expected).mean() < 0.01
    stage.assign(image, source="FILE", filepath="//nowhere.png").reload()
    with pytest.raises(RuntimeError, match="Corner: this image of a sonar pattern cannot be loaded"):
        stage.render()


def test_outlines_spare_smooth_models_and_fade_in_grass(scene):
    scene.render.resolution_percentage = 300
    bpy.ops.mesh.primitive_uv_sphere_add(radius=2)
    stage.emitter(pattern="OUTLINES", **{**PATTERN_ALONE, "speed": 96, "pattern_strength": 1})
    assert not stage.render()[np.isfinite(oracle.hit_sphere(*oracle.camera_rays(scene), 0, 1.9)), 3].any()
    for x in np.arange(-2, 2, 0.06):
        stage.plane(1, (x, -3, 0), (np.pi / 2, 0, 0)).scale = (0.03, 9, 1)
    assert stage.render()[100:116, 130:160, 3].mean() < 0.01
