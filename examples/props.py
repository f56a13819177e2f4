"""The cameras, materials, floors and keys that the examples share."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from math import cos, pi, sin
from typing import Any

import bpy
from mathutils import Vector

from ..raymarch_addon import compat
from ..raymarch_addon.ui.presets import ROOT, SUBDIRECTORY

Color = tuple[float, float, float]


def assign(target: Any, /, **values: Any) -> Any:
    for name, value in values.items():
        setattr(target, name, value)
    return target


def link(name: str, data: Any, location: Sequence[float] = (0, 0, 0), target: Sequence[float] | None = None) -> Any:
    item = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(item)
    item.location = location
    if target:
        item.rotation_euler = (Vector(target) - Vector(location)).to_track_quat("-Z", "Y").to_euler()
    return item


def active() -> Any:
    return bpy.context.view_layer.objects.active


def set_stage(frames: int, eye: Sequence[float], target: Sequence[float], lens: float = 50) -> None:
    scene = bpy.context.scene
    scene.frame_end, scene.eevee.use_raytracing = frames, True
    scene.eevee.ray_tracing_options.resolution_scale = "1"
    if hasattr(scene, "cycles"):  # it is an add-on, which may be off
        scene.render.engine = "CYCLES"
        assign(scene.cycles, samples=64, caustics_reflective=False, sample_clamp_indirect=4, transparent_max_bounces=16)
        scene.cycles.use_denoising = import_module("_cycles").with_openimagedenoise
    scene.view_settings.view_transform = "Khronos PBR Neutral"  # keeps colours, and lets highlights go white
    camera = assign(bpy.data.cameras.new("Camera"), lens=lens, clip_end=600, passepartout_alpha=0.9)
    scene.camera = link("Camera", camera, eye, target)
    scene.raymarch.shading = "SCENE"


def material(name: str, color: Color, roughness: float = 0.9, **inputs: Any) -> Any:
    """`inputs` are further ones of the Principled BSDF, with underscores for spaces."""
    made = assign(bpy.data.materials.new(name), diffuse_color=(*color, 1), roughness=roughness)
    sockets = compat.ensure_node_tree(made).nodes["Principled BSDF"].inputs
    for label, value in {"Base_Color": (*color, 1), "Roughness": roughness, **inputs}.items():
        sockets[label.replace("_", " ")].default_value = value
    return made


def mesh(kind: str, name: str, surface: Any, **options: Any) -> Any:
    """One of Blender's primitives, with a material."""
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(**options)
    active().data.materials.append(surface)
    return assign(active(), name=name)


def floor(color: Color, roughness: float = 0.9, **inputs: Any) -> Any:
    return mesh("plane", "Floor", material("Floor", color, roughness, **inputs), size=600)


def backdrop(color: Color) -> Any:
    """A floor that curves up into a wall, facing the camera."""
    bend = [(3 + 4 * sin(step * pi / 32), 4 - 4 * cos(step * pi / 32)) for step in range(17)]
    profile = [(-15, 0), *bend, (7, 12)]
    corners = [(x, y, z) for y, z in profile for x in (-15, 15)]
    paper = bpy.data.meshes.new("Backdrop")
    paper.from_pydata(corners, [], [(row, row + 1, row + 3, row + 2) for row in range(0, len(corners) - 2, 2)])
    paper.shade_smooth()
    paper.materials.append(material("Backdrop", color, 0.6, Specular_IOR_Level=0.2))
    return assign(link("Backdrop", paper), rotation_euler=(0, 0, bpy.context.scene.camera.rotation_euler.z))


def collect(name: str, objects: Sequence[Any]) -> Any:
    """Moves them into a new collection."""
    collection = bpy.data.collections.new(name)
    bpy.context.scene.collection.children.link(collection)
    for item in objects:
        item.users_collection[0].objects.unlink(item)
        collection.objects.link(item)
    return collection


def shape(kind: str, location: Sequence[float], scale: Any = 1, **settings: Any) -> Any:
    bpy.ops.raymarch.add_shape(shape=kind, location=location)
    item = active()
    item.scale = scale if isinstance(scale, tuple) else (scale,) * 3
    assign(item.raymarch.sdf, **settings)
    return item


def choose_preset(name: str) -> None:
    path = ROOT / "presets" / SUBDIRECTORY / f"{name}.py"
    bpy.ops.script.execute_preset(filepath=str(path), menu_idname="RAYMARCH_MT_presets")


def emitter(location: Sequence[float], preset: str, **settings: Any) -> Any:
    bpy.ops.raymarch.add_emitter(location=location)
    choose_preset(preset)
    item = active()
    assign(item.raymarch.sonar, **settings)
    return item


def key(target: Any, name: str, values: Mapping[float, Any]) -> None:
    for frame, value in values.items():
        setattr(target, name, value)
        target.keyframe_insert(name, frame=frame)


def finish(frame: int, bloom: float = 0.3) -> None:
    """Leaves the scene on the frame that shows it best."""
    bpy.ops.object.select_all(action="DESELECT")
    bpy.ops.raymarch.add_bloom(strength=bloom)
    bpy.context.scene.raymarch.show_wires = False
    bpy.context.scene.frame_set(frame)
