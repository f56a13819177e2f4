"""Makes the cameras, materials, floors and keys that the examples share."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from math import cos, pi, sin
from typing import TypeVar

import bpy
from bpy.types import ID, Collection, Material, Mesh, Object, PoseBone
from mathutils import Vector

from ..raymarch_addon import compat
from ..raymarch_addon.scene.access import SocketValue, active_object, data_of, present, scene_of, set_default_value
from ..raymarch_addon.scene.properties.settings import settings_of
from ..raymarch_addon.ui.presets import ROOT, SUBDIRECTORY

Color = tuple[float, float, float]
Point = Sequence[float]
_Target = TypeVar("_Target")

operators = bpy.ops.raymarch  # type: ignore[attr-defined]


def assign(target: _Target, /, **values: object) -> _Target:
    """Sets these properties, and returns their owner."""
    for name, value in values.items():
        setattr(target, name, value)
    return target


def link(name: str, data: ID, location: Point = (0, 0, 0), target: Point | None = None) -> Object:
    """Adds an object to the scene, with its -Z axis towards the target."""
    item = bpy.data.objects.new(name, data)
    scene_of(bpy.context).collection.objects.link(item)
    item.location = location
    if target:
        item.rotation_euler = (Vector(target) - Vector(location)).to_track_quat("-Z", "Y").to_euler()
    return item


def active() -> Object:
    return present(active_object(bpy.context))


def set_stage(frames: int, eye: Point, target: Point, lens: float = 50) -> None:
    """Sets the frame range and the render settings, and adds a camera."""
    scene = scene_of(bpy.context)
    eevee = present(scene.eevee)
    scene.frame_end, eevee.use_raytracing = frames, True
    present(eevee.ray_tracing_options).resolution_scale = "1"
    if hasattr(scene, "cycles"):  # it is an add-on, which may be off
        scene.render.engine = "CYCLES"  # type: ignore[assignment]
        assign(scene.cycles, samples=64, caustics_reflective=False, sample_clamp_indirect=4, transparent_max_bounces=16)
        scene.cycles.use_denoising = import_module("_cycles").with_openimagedenoise
    # This transform keeps colours, and lets highlights go white.
    assign(scene.view_settings, view_transform="Khronos PBR Neutral")
    camera = assign(bpy.data.cameras.new("Camera"), lens=lens, clip_end=600, passepartout_alpha=0.9)
    scene.camera = link("Camera", camera, eye, target)
    settings_of(scene).shading = "SCENE"


def material(name: str, color: Color, roughness: float = 0.9, **inputs: SocketValue) -> Material:
    """Returns a new material. `inputs` are further ones of the Principled BSDF, with underscores for spaces."""
    made = assign(bpy.data.materials.new(name), diffuse_color=(*color, 1), roughness=roughness)
    sockets = compat.ensure_node_tree(made).nodes["Principled BSDF"].inputs
    for label, value in {"Base_Color": (*color, 1), "Roughness": roughness, **inputs}.items():
        set_default_value(sockets[label.replace("_", " ")], value)
    return made


def mesh(kind: str, name: str, surface: Material, **options: object) -> Object:
    """Adds one of Blender's primitives, with a material."""
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(**options)
    data_of(active(), Mesh).materials.append(surface)
    return assign(active(), name=name)


def floor(color: Color, roughness: float = 0.9, **inputs: SocketValue) -> Object:
    return mesh("plane", "Floor", material("Floor", color, roughness, **inputs), size=600)


def backdrop(color: Color) -> Object:
    """Adds a floor that curves up into a wall, facing the camera."""
    bend = [(3 + 4 * sin(step * pi / 32), 4 - 4 * cos(step * pi / 32)) for step in range(17)]
    profile = [(-15, 0), *bend, (7, 12)]
    corners = [(x, y, z) for y, z in profile for x in (-15, 15)]
    paper = bpy.data.meshes.new("Backdrop")
    paper.from_pydata(corners, [], [(row, row + 1, row + 3, row + 2) for row in range(0, len(corners) - 2, 2)])
    paper.shade_smooth()
    paper.materials.append(material("Backdrop", color, 0.6, Specular_IOR_Level=0.2))
    return assign(
        link("Backdrop", paper), rotation_euler=(0, 0, present(scene_of(bpy.context).camera).rotation_euler.z)
    )


def collect(name: str, objects: Sequence[Object]) -> Collection:
    """Moves objects into a new collection, and returns it."""
    collection = bpy.data.collections.new(name)
    scene_of(bpy.context).collection.children.link(collection)
    for item in objects:
        item.users_collection[0].objects.unlink(item)
        collection.objects.link(item)
    return collection


def shape(kind: str, location: Point, scale: float | tuple[float, ...] = 1, **settings: object) -> Object:
    operators.add_shape(shape=kind, location=location)
    item = active()
    item.scale = scale if isinstance(scale, tuple) else (scale,) * 3
    assign(settings_of(item).sdf, **settings)
    return item


def choose_preset(name: str) -> None:
    path = ROOT / "presets" / SUBDIRECTORY / f"{name}.py"
    bpy.ops.script.execute_preset(filepath=str(path), menu_idname="RAYMARCH_MT_presets")


def emitter(location: Point, preset: str, **settings: object) -> Object:
    operators.add_emitter(location=location)
    choose_preset(preset)
    item = active()
    assign(settings_of(item).sonar, **settings)
    return item


def key(target: Object | PoseBone, name: str, values: Mapping[float, object]) -> None:
    for frame, value in values.items():
        setattr(target, name, value)
        target.keyframe_insert(name, frame=frame)


def finish(frame: int, bloom: float = 0.3) -> None:
    """Leaves the scene on the frame that shows it best."""
    bpy.ops.object.select_all(action="DESELECT")
    operators.add_bloom(strength=bloom)
    settings_of(scene_of(bpy.context)).show_wires = False
    scene_of(bpy.context).frame_set(frame)
