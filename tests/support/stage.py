"""Builds scenes, and gets pixels and distances out of the real renderer."""

import tempfile
from pathlib import Path

import bpy
import numpy as np
from mathutils import Vector

from raymarch_sonar.raymarch_addon import compat
from raymarch_sonar.raymarch_addon.render.gpu.context import main_shaders
from raymarch_sonar.raymarch_addon.render.gpu.device import Device
from raymarch_sonar.raymarch_addon.render.meshing.sampler import Sampler
from raymarch_sonar.raymarch_addon.scene.reader import SceneReader


def prepare(scene):
    scene.render.engine = "RAYMARCH"
    scene.render.resolution_x, scene.render.resolution_y = 96, 72
    scene.view_settings.view_transform = "Standard"
    scene.raymarch.render_samples, scene.raymarch.shading = 1, "FLAT"
    scene.camera = link(bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera")))
    aim(scene.camera, (0, -8, 0))
    return scene


def assign(target, /, **values):
    for name, value in values.items():
        setattr(target, name, value)
    return target


def link(item, collection=None):
    (collection or bpy.context.scene.collection).objects.link(item)
    return item


def aim(item, location, target=(0, 0, 0)):
    item.location = location
    item.rotation_euler = (Vector(target) - Vector(location)).to_track_quat("-Z", "Y").to_euler()
    return item


def empty(name, role="NONE", location=(0, 0, 0), scale=1, rotation=(0, 0, 0), parent=None, collection=None):
    made = link(bpy.data.objects.new(name, None), collection)
    assign(made, location=location, scale=np.broadcast_to(scale, 3), rotation_euler=rotation, parent=parent)
    made.raymarch.role = role
    return made


def _with_settings(name, role, group, options):
    placement = {key: options.pop(key) for key in ("scale", "rotation", "parent", "collection") if key in options}
    made = empty(name, role, options.pop("location"), **placement)
    assign(getattr(made.raymarch, group), **options)
    return made


def shape(kind="SPHERE", location=(0, 0, 0), name="Shape", **options):
    return _with_settings(name, "SHAPE", "sdf", {"shape": kind, "location": location, "blend": 0, **options})


def group(location=(0, 0, 0), name="Group", **options):
    return _with_settings(name, "GROUP", "sdf", {"location": location, "blend": 0, **options})


def emitter(location=(0, 0, 0), name="Emitter", **options):
    return _with_settings(name, "EMITTER", "sonar", {"location": location, **options})


def plane(size=40, location=(0, 0, 0), rotation=(0, 0, 0), collection=None):
    mesh = bpy.data.meshes.new("Plane")
    mesh.from_pydata(np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * size / 2, [], [(0, 1, 2, 3)])
    return assign(link(bpy.data.objects.new("Plane", mesh), collection), location=location, rotation_euler=rotation)


def cube(location=(0, 0, 0), scale=1):
    bpy.ops.mesh.primitive_cube_add(location=location)
    return assign(bpy.context.view_layer.objects.active, scale=np.broadcast_to(scale, 3))


def collection(name, *, linked=True):
    made = bpy.data.collections.new(name)
    if linked:
        bpy.context.scene.collection.children.link(made)
    return made


def instance(held, location=(0, 0, 0), **options):
    return assign(empty("Instance", location=location, **options), instance_type="COLLECTION", instance_collection=held)


def key(item, path, values, interpolation="LINEAR"):
    """Keys a property at each frame of `values`, and gives its first curve."""
    holder, _, name = path.rpartition(".")
    for frame, value in values.items():
        setattr(item.path_resolve(holder) if holder else item, name, value)
        item.keyframe_insert(path, frame=frame)
    curves = [curve for curve in compat.fcurves_of(item.animation_data) if curve.data_path == path]
    for curve in curves:
        for point in curve.keyframe_points:
            point.interpolation = interpolation
    return curves[0]


def select(*objects):
    bpy.context.view_layer.update()
    for item in bpy.context.view_layer.objects:
        item.select_set(item in objects)
    bpy.context.view_layer.objects.active = objects[-1] if objects else None


def load(path):
    """Rows of RGBA as the file holds them, from the bottom."""
    image = bpy.data.images.load(str(path))
    image.colorspace_settings.is_data = True
    pixels = np.empty((image.size[1], image.size[0], 4), "f4")
    image.pixels.foreach_get(pixels.ravel())
    bpy.data.images.remove(image)
    return pixels


def render(scene=None, file_format="OPEN_EXR"):
    scene = scene or bpy.context.scene
    settings = scene.render.image_settings
    compat.set_file_format(settings, file_format)
    settings.color_mode, settings.color_depth = "RGBA", "32" if file_format == "OPEN_EXR" else "8"
    with tempfile.TemporaryDirectory() as folder:
        scene.render.filepath = f"{folder}/picture"
        bpy.ops.render.render(write_still=True, scene=scene.name)
        return load(next(Path(folder).iterdir()))


def read(reader=None):
    return (reader or SceneReader()).read(bpy.context.evaluated_depsgraph_get(), bpy.context.scene)


def problems():
    return [str(problem) for problem in read().problems]


def sampled(what, points, *, prune=True):
    program = read().solid
    return getattr(Sampler(Device(main_shaders()), program, prune=prune), what)(
        np.asarray(points, float) - program.origin
    )


def distances(points, *, prune=True):
    return sampled("distances", points, prune=prune)


def differing(first, second, tolerance=0.01):
    """The share of pixels that differ."""
    return (np.abs(first - second).max(axis=-1) > tolerance).mean()
