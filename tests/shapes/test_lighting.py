"""Lit shapes against Blender's own renders, and against geometry."""

import bpy
import numpy as np
import oracle
import pytest
import stage

from raymarch_sonar.raymarch_addon import compat

CLAY = (0.7, 0.4, 0.2)


def lamp(kind, location, **settings):
    data = stage.assign(bpy.data.lights.new("Lamp", kind), **settings)
    return stage.aim(stage.link(bpy.data.objects.new("Lamp", data)), location)


def world(color=(0, 0, 0)):
    bpy.context.scene.world = bpy.data.worlds.new("World")
    tree = compat.ensure_node_tree(bpy.context.scene.world)
    tree.nodes["Background"].inputs["Color"].default_value = (*color, 1)
    return tree


def lopsided_sky():
    tree = world()
    pixels = np.full((16, 32, 4), 0.1, "f4")
    pixels[..., 3] = 1
    pixels[8:, 16:24, :3] = (3, 2, 1)
    texture, mapping, coordinates = map(
        tree.nodes.new, ("ShaderNodeTexEnvironment", "ShaderNodeMapping", "ShaderNodeTexCoord")
    )
    texture.image = bpy.data.images.new("Sky", 32, 16, float_buffer=True)
    texture.image.pixels.foreach_set(pixels.ravel())
    mapping.inputs["Rotation"].default_value = (0, 0, 0.6)
    tree.links.new(coordinates.outputs["Generated"], mapping.inputs[0])
    tree.links.new(mapping.outputs[0], texture.inputs[0])
    tree.links.new(texture.outputs[0], tree.nodes["Background"].inputs[0])


LIGHTS = {
    "sun": lambda: lamp("SUN", (3, -4, 5), energy=3),
    "point": lambda: lamp("POINT", (3, -4, 3), energy=900),
    "spot": lambda: lamp("SPOT", (3, -4, 3), energy=900, spot_size=0.5, spot_blend=0.3),
    "area": lambda: lamp("AREA", (3, -4, 3), energy=300, size=2),
    "world": lambda: world((0.5, 0.6, 0.9)),
    "image": lopsided_sky,
}


@pytest.mark.arithmetic
@pytest.mark.parametrize(("light", "metallic"), [*((light, 0) for light in LIGHTS), ("image", 1), ("sun", 1)])
def test_a_shape_is_as_bright_as_a_mesh_of_the_same_material(scene, light, metallic):
    """Against Cycles, which EEVEE is calibrated to, and which needs no minute of shader compiles here."""
    LIGHTS[light]()
    scene.raymarch.shading, scene.render.film_transparent = "SCENE", True
    shape = stage.shape(scale=2, color=CLAY, roughness=0.5, metallic=metallic, emission=0.02)
    ours = stage.render()

    shape.hide_render = True
    bpy.ops.mesh.primitive_uv_sphere_add(radius=2, segments=64, ring_count=32)
    material = bpy.data.materials.new("Clay")
    inputs = compat.ensure_node_tree(material).nodes["Principled BSDF"].inputs
    inputs["Base Color"].default_value = inputs["Emission Color"].default_value = (*CLAY, 1)
    inputs["Metallic"].default_value, inputs["Emission Strength"].default_value = metallic, 0.02
    bpy.ops.object.shade_smooth()
    bpy.context.object.data.materials.append(material)
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 16, False
    theirs = stage.render()
    # Blocks of 6 x 6 pixels average out the noise, and still show where light and highlights fall.
    ours, theirs = (picture.reshape(12, 6, 16, 6, 4).mean(axis=(1, 3)) for picture in (ours, theirs))
    on_sphere = np.minimum(ours[..., 3], theirs[..., 3]) > 0.999
    ours, theirs = ours[on_sphere, :3], theirs[on_sphere, :3]
    errors = np.abs(ours - theirs).max(axis=-1) / (theirs.max(axis=-1) + theirs.mean())
    assert on_sphere.sum() > 70
    # Rough metal reflects a sky that is blurred as if seen head-on, and lacks Cycles' multiple scattering.
    mean_error, worst_error, total_error = (0.12, 0.28, 0.11) if metallic else (0.035, 0.15, 0.045)
    assert errors.mean() < mean_error
    assert errors.max() < worst_error
    assert ours.mean() == pytest.approx(theirs.mean(), rel=total_error)


@pytest.mark.parametrize("kind", ["SUN", "POINT"])
@pytest.mark.parametrize(("caster", "ground"), [("shape", "mesh"), ("shape", "shape"), ("mesh", "shape")])
def test_shadows_fall_where_geometry_puts_them(scene, kind, caster, ground):
    stage.aim(scene.camera, (0, -3, 12))
    light = lamp(kind, (5, 0, 7), energy=2 if kind == "SUN" else 1500)
    stage.plane() if ground == "mesh" else stage.shape("PLANE", roughness=1)
    stage.cube((1, 0, 2), 0.6) if caster == "mesh" else stage.shape("BOX", (1, 0, 2), scale=0.6)
    stage.assign(scene.raymarch, shading="SCENE", ambient_occlusion=False)
    origins, directions = oracle.camera_rays(scene)
    points = oracle.points_at(origins, directions, oracle.hit_floor(origins, directions))
    towards = np.array(light.location) - points * (kind == "POINT")
    visible = ~np.isfinite(oracle.hit_box(origins, directions, (1, 0, 2), 0.7))
    umbra, near = (np.isfinite(oracle.hit_box(points, towards, (1, 0, 2), size)) for size in (0.45, 0.8))

    shadowed = stage.render()
    scene.raymarch.shadows = False
    darkness = shadowed[..., 3] if ground == "mesh" else 1 - shadowed[..., 0] / np.maximum(stage.render()[..., 0], 1e-6)
    assert (umbra & visible).sum() > 30
    assert darkness[umbra & visible].min() > 0.95
    assert darkness[~near & visible].max() < 0.03


def test_occlusion_seats_a_shape_on_a_mesh_floor(scene):
    stage.aim(scene.camera, (0, -6, 6))
    world((1, 1, 1))
    stage.plane(), stage.shape("BOX", (0, 0, 0.5), scale=0.5)
    scene.raymarch.shading = "SCENE"
    origins, directions = oracle.camera_rays(scene)
    points = oracle.points_at(origins, directions, oracle.hit_floor(origins, directions))
    gap = oracle.box_distance(points - (0, 0, 0.5), 0.5)
    floor = ~np.isfinite(oracle.hit_box(origins, directions, (0, 0, 0.5), 0.51))
    darkness = stage.render()[..., 3]
    assert darkness[floor & (gap < 0.1)].min() > 0.25
    assert darkness[floor & (gap > 0.8)].max() == 0


def test_fog_follows_beers_law_and_stops_at_meshes(scene):
    stage.shape(scale=2, look="VOLUME", density=0.4, color=CLAY)
    stage.plane(4, (2, 0, 0), (np.pi / 2, 0, 0))
    origins, directions = oracle.camera_rays(scene)
    enter = oracle.hit_sphere(origins, directions, 0, 2)
    enter, leave = np.minimum(enter, 99), 2 * oracle.dot(-origins, directions) - np.minimum(enter, 99)
    leave = np.minimum(leave, oracle.hit_box(origins, directions, (2, 0, 0), (2, 1e-9, 2)))
    opacity = 1 - np.exp(-0.4 * np.maximum(leave - enter, 0))
    picture = stage.render()
    assert stage.differing(picture, opacity[..., None] * (*CLAY, 1), 0.03) < 0.08  # the rim is softened over one step
    assert picture[..., 3].mean() == pytest.approx(opacity.mean(), rel=0.02)
