"""The cameras, lamps, floors and keys that the examples share."""

from collections.abc import Mapping, Sequence
from typing import Any

import bpy
from mathutils import Vector

from ..raymarch_addon import compat
from ..raymarch_addon.core.world.environment import studio_sky
from ..raymarch_addon.ui.presets import ROOT, SUBDIRECTORY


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


def set_stage(
    frames: int, eye: Sequence[float], target: Sequence[float], sky: Sequence[float], sun: float = 3, lens: float = 45
) -> None:
    scene = bpy.context.scene
    scene.frame_end = frames
    scene.view_settings.view_transform = "Standard"
    scene.camera = link("Camera", assign(bpy.data.cameras.new("Camera"), lens=lens, clip_end=300), eye, target)
    if sun:
        link("Sun", assign(bpy.data.lights.new("Sun", "SUN"), energy=sun, angle=0.25), (4, -5, 9), (0, 0, 0))
    scene.world = bpy.data.worlds.new("World")
    compat.ensure_node_tree(scene.world).nodes["Background"].inputs["Color"].default_value = (*sky, 1)


def light_like_a_studio(strength: float) -> None:
    """Gives the world a picture, so that mirrors have something to show."""
    picture = studio_sky().picture
    tree = bpy.context.scene.world.node_tree
    texture = tree.nodes.new("ShaderNodeTexEnvironment")
    texture.image = bpy.data.images.new("Studio", picture.shape[1], picture.shape[0], float_buffer=True)
    texture.image.pixels.foreach_set(picture.ravel())
    texture.image.pack()
    tree.links.new(texture.outputs["Color"], tree.nodes["Background"].inputs["Color"])
    tree.nodes["Background"].inputs["Strength"].default_value = strength


def paint(item: Any, color: Sequence[float]) -> Any:
    material = bpy.data.materials.new(item.name)
    material.diffuse_color, material.roughness = (*color, 1), 0.9
    inputs = compat.ensure_node_tree(material).nodes["Principled BSDF"].inputs
    inputs["Base Color"].default_value, inputs["Roughness"].default_value = (*color, 1), 0.9
    item.data.materials.append(material)
    return item


def floor(color: Sequence[float]) -> None:
    bpy.ops.mesh.primitive_plane_add(size=120)
    paint(assign(bpy.context.view_layer.objects.active, name="Floor"), color)


def shape(kind: str, location: Sequence[float], scale: Any = 1, **settings: Any) -> Any:
    bpy.ops.raymarch.add_shape(shape=kind, location=location)
    item = bpy.context.view_layer.objects.active
    item.scale = scale if isinstance(scale, tuple) else (scale,) * 3
    assign(item.raymarch.sdf, **settings)
    return item


def emitter(location: Sequence[float], preset: str, **settings: Any) -> Any:
    bpy.ops.raymarch.add_emitter(location=location)
    path = ROOT / "presets" / SUBDIRECTORY / f"{preset}.py"
    bpy.ops.script.execute_preset(filepath=str(path), menu_idname="RAYMARCH_MT_presets")
    item = bpy.context.view_layer.objects.active
    assign(item.raymarch.sonar, **settings)
    return item


def key(target: Any, name: str, values: Mapping[float, Any]) -> None:
    for frame, value in values.items():
        setattr(target, name, value)
        target.keyframe_insert(name, frame=frame)


def finish() -> None:
    bpy.ops.object.select_all(action="DESELECT")
    bpy.context.scene.raymarch.show_wires = False
    bpy.context.scene.frame_set(1)
