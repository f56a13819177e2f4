"""Mirrors and glass among meshes, against ray maths; and the flaws that the eye finds in light and shadow."""

import bpy
import numpy as np
import oracle
import pytest
import stage
from test_lighting import lamp, world

from raymarch_sonar.raymarch_addon import compat
from raymarch_sonar.raymarch_addon.render.shapes import pixel_grid

pytestmark = pytest.mark.arithmetic

RED, GREEN = (0.8, 0.05, 0.05), (0.05, 0.6, 0.05)


def painted(item, color):
    material = bpy.data.materials.new("Paint")
    compat.ensure_node_tree(material).nodes["Principled BSDF"].inputs["Base Color"].default_value = (*color, 1)
    item.data.materials.append(material)


def white_light(scene):
    world((1, 1, 1))
    stage.assign(scene.raymarch, shading="SCENE", shadows=False, ambient_occlusion=False)
    scene.render.resolution_percentage = 150
    stage.aim(scene.camera, (0, -6, 3), (0, 0, 1.2))


def at_sphere(origins, directions, *, leaving=False):
    """The points and outward normals where rays meet the sphere of radius 1 at a height of 1.2."""
    along = oracle.dot((0, 0, 1.2) - origins, directions)
    t = 2 * along if leaving else oracle.hit_sphere(origins, directions, (0, 0, 1.2), 1)
    points = origins + t[..., None] * directions
    return points, points - (0, 0, 1.2)


def rays_on_sphere(scene):
    origins, directions = oracle.camera_rays(scene)
    inner = np.isfinite(oracle.hit_sphere(origins, directions, (0, 0, 1.2), 0.93))
    return inner, directions[inner], *at_sphere(origins[inner], directions[inner])


def refracted(directions, normals, ratio):
    cosine = -oracle.dot(directions, normals)[:, None]
    return ratio * directions + (ratio * cosine - np.sqrt(1 - ratio**2 * (1 - cosine**2))) * normals


def mesh_colors(points, directions, cube):
    cube, floor = oracle.hit_box(points, directions, cube, 1), oracle.hit_floor(points, directions)
    return np.where((cube < floor)[:, None], RED, np.where(np.isfinite(floor)[:, None], GREEN, 1))


@pytest.mark.parametrize(("kind", "cube"), [("mirror", (3, -1.5, 1)), ("glass", (2.5, 2.5, 1))])
def test_the_meshes_show_where_reflected_and_refracted_rays_meet_them(scene, kind, cube):
    white_light(scene)
    painted(stage.plane(), GREEN), painted(stage.cube(cube), RED)
    settings = {"reflectivity": 1} if kind == "mirror" else {"transmission": 1, "ior": 1.5}
    stage.shape(location=(0, 0, 1.2), color=(1, 1, 1), roughness=0, **settings)
    inner, directions, points, normals = rays_on_sphere(scene)
    if kind == "mirror":
        directions = directions - 2 * oracle.dot(directions, normals)[:, None] * normals
    else:
        directions = refracted(directions, normals, 1 / 1.5)
        points, normals = at_sphere(points, directions, leaving=True)
        directions = refracted(directions, -normals, 1.5)
    expected = mesh_colors(points, directions, cube)
    assert all((expected == color).all(axis=1).sum() > 20 for color in (RED, GREEN, (1, 1, 1)))
    # Glass adds up to a fifth of white sky, from its two surfaces.
    wrong = np.abs(stage.render()[inner, :3] - expected).max(axis=1) > (0.08 if kind == "mirror" else 0.25)
    assert wrong.mean() < 0.04


def test_rings_on_a_mesh_show_in_a_mirror(scene):
    white_light(scene)
    painted(stage.plane(), (0, 0, 0))
    stage.shape(location=(0, 0, 1.2), reflectivity=1, roughness=0)
    without = stage.render()
    floor = stage.collection("Floor")
    floor.objects.link(scene.objects["Plane"])
    emitter = stage.emitter((0, -2, 0), interval=2, exponent=1.5, amplitude=1, range=5, receivers=floor)
    inner, directions, points, normals = rays_on_sphere(scene)
    directions = directions - 2 * oracle.dot(directions, normals)[:, None] * normals
    on_floor = oracle.points_at(points, directions, oracle.hit_floor(points, directions))
    expected = oracle.with_rings(without[inner], on_floor, [emitter], 1 / 24)
    assert np.abs(expected - without[inner]).max() > 0.4
    assert stage.differing(stage.render()[inner], expected, 0.04) < 0.02


def test_the_crease_between_two_mirrors_has_no_bright_speckles(scene):
    scene.render.resolution_percentage = 200
    lamp("SUN", (0, 8, 0.1), energy=30)  # from behind, so that only a ray that goes through a shape could see its light
    stage.shape("BOX", (0, 3, 0), scale=(6, 0.2, 6), color=(0, 0, 0))
    for side in (-1, 1):
        stage.shape("BOX", (side, 0, 0), rotation=(0.3, 0, 0.6 * side), reflectivity=0.8, roughness=0.2, order=1)
    scene.raymarch.shading = "SCENE"
    assert stage.render()[..., :3].max() < 0.05


def test_rough_metal_has_no_grain(scene):
    white_light(scene)
    painted(stage.plane(), (0, 0, 0))
    stage.shape(location=(0, 0, 1.2), color=(1, 1, 1), metallic=1, roughness=0.3)
    scene.raymarch.render_samples, scene.render.resolution_percentage = 8, 300
    inner = rays_on_sphere(scene)[0]
    picture = stage.render()[..., 0]
    scene.raymarch.render_samples = 32
    noise = picture - stage.render()[..., 0]
    grain = np.abs(noise - (np.roll(noise, 1, axis=1) + 2 * noise + np.roll(noise, -1, axis=1)) / 4)
    assert np.ptp(picture[inner]) > 0.6
    assert np.quantile(grain[inner], 0.99) < 0.01


def test_two_half_shadows_make_no_bright_seam(scene):
    """One box hides each half of the sun from the line x = 0, so that line should be as dark as either side."""
    stage.assign(scene.camera.data, type="ORTHO", ortho_scale=2)
    stage.assign(scene.camera, location=(0, 0, 0.5), rotation_euler=(0, 0, 0))
    stage.assign(lamp("SUN", (0, 0, 9), energy=2, angle=0.2), rotation_euler=(0, 0, 0))
    stage.plane(), stage.shape("BOX", (-2, 0, 2), scale=(2, 3, 0.2)), stage.shape("BOX", (2, 0, 5), scale=(2, 3, 0.2))
    stage.assign(scene.raymarch, shading="SCENE", ambient_occlusion=False)
    assert stage.render()[..., 3].min() > 0.65  # either box alone gives 0.54 there


def at_every_pixel(monkeypatch):
    for least in ("_MIN_HALVED_HEIGHT", "_MIN_REFINED_HEIGHT"):
        monkeypatch.setattr(pixel_grid, least, 10_000)
    return stage.render()


def test_shadows_on_the_coarser_grid_match_those_of_every_pixel(scene, monkeypatch):
    rng = np.random.default_rng(0)
    stage.aim(scene.camera, (0, -6, 4))
    stage.plane(location=(0, 0, -1)), stage.cube((-2, -1, -0.5), 0.5)
    for _ in range(12):
        stage.shape("BOX", rng.uniform(-1.3, 1.3, 3) * (1, 1, 0.5), scale=0.4, rotation=rng.uniform(0, 6, 3))
    scene.raymarch.shading, scene.render.resolution_percentage = "STUDIO", 600
    coarse = stage.render()
    assert 0 < stage.differing(coarse, at_every_pixel(monkeypatch), 0.04) < 0.005


@pytest.mark.parametrize(("roughness", "reflectivity", "most"), [(0.3, 0.5, 0.006), (0, 0.08, 0.001), (0, 0.5, 0)])
def test_only_soft_reflections_take_the_coarser_grid(scene, monkeypatch, roughness, reflectivity, most):
    white_light(scene)
    painted(stage.plane(), GREEN)
    for x, kind in ((-1.1, "SPHERE"), (1.1, "BOX")):
        stage.shape(kind, (x, 0, 1.2), scale=0.9, color=RED, roughness=roughness, reflectivity=reflectivity)
    scene.render.resolution_percentage = 600
    coarse, fine = stage.render(), at_every_pixel(monkeypatch)
    assert stage.differing(coarse, fine, 0.04) <= most
    assert np.array_equal(coarse, fine) == (most == 0)
