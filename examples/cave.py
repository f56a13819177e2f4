"""Builds a cave with footsteps that light up the dark, with line of sight."""

import random

import bmesh
import bpy
from bmesh.types import BMesh
from bpy.types import Armature, Collection, Material, Object
from mathutils import Euler, Matrix, Vector, noise

from ..raymarch_addon import compat
from ..raymarch_addon.scene.access import data_of
from ..raymarch_addon.scene.properties.settings import settings_of
from . import props
from .lighting import lamp, sky
from .rig import put_on_bone, walker

FRAMES = 96
_CRYSTALS = ((-2.1, 0.6), (2.3, 2.6), (1.1, 5.5))
_RADII = {"Head": 0.14, "Chest": 0.19, "Hips": 0.16, "Thigh": 0.09}


def _new_object(name: str, mesh: BMesh, surface: Material) -> Object:
    data = bpy.data.meshes.new(name)
    mesh.to_mesh(data)
    mesh.free()
    data.materials.append(surface)
    return props.link(name, data)


def _spire(mesh: BMesh, foot: Vector, height: float, radius: float) -> None:
    """Adds a stalagmite, or with a negative height a stalactite."""
    for vertex in bmesh.ops.create_uvsphere(mesh, u_segments=7, v_segments=9, radius=1)["verts"]:
        share = (vertex.co.z + 1) / 2
        around = vertex.co.xy.normalized() * radius * (1.03 - share) ** 1.7
        place = foot + Vector((*around, (share - 0.05) * height))
        vertex.co = place + noise.noise_vector(place * 1.3) * 0.13


def _rock(rng: random.Random) -> None:
    """Adds a rough tunnel with a flat floor, and spires for the waves to get caught on."""
    mesh = bmesh.new()
    bmesh.ops.create_icosphere(mesh, subdivisions=5, radius=1, matrix=Matrix.Diagonal((6.5, 17, 5, 1)))
    for vertex in mesh.verts:
        vertex.co += noise.noise_vector(vertex.co / 2.5) * 1.1 + noise.noise_vector(vertex.co) * 0.3
        vertex.co.z = max(vertex.co.z + 0.8, 0)
    for index in range(60):
        hangs, y = index % 2, rng.uniform(-1.5, 11)
        x = rng.uniform(-3.5, 3.5) if hangs else rng.choice((-1, 1)) * rng.uniform(2.7 - y / 9, 5)
        height = rng.uniform(1.2, 3.4)
        _spire(mesh, Vector((x, y, (5.9 - x * x / 12 - y / 12) * hangs)), -height if hangs else height, 0.28 * height)
    bmesh.ops.recalc_face_normals(mesh, faces=list(mesh.faces))
    _new_object("Cave", mesh, props.material("Rock", (0.1, 0.14, 0.22), 0.35))


def _crystals(rng: random.Random) -> Collection:
    quartz, clusters = props.material("Quartz", (0.8, 0.35, 0.1), 0.2), []
    for place in _CRYSTALS:
        mesh = bmesh.new()
        for _ in range(7):
            length = rng.uniform(0.15, 0.5)
            lean = Euler((rng.uniform(-0.7, 0.7), rng.uniform(-0.7, 0.7), rng.random())).to_matrix().to_4x4()
            shard = lean @ Matrix.Translation((0, 0, length)) @ Matrix.Diagonal((0.1, 0.1, length, 1))
            bmesh.ops.create_uvsphere(mesh, u_segments=5, v_segments=3, radius=1, matrix=shard)
        clusters.append(props.assign(_new_object("Crystals", mesh, quartz), location=(*place, 0)))
    return props.collect("Crystals", clusters)


def _body(rig: Object) -> None:
    for bone in data_of(rig, Armature).bones:
        if bone.name != "Tail":
            radius = _RADII.get(bone.name.partition(".")[0], 0.06)
            span = (bone.tail_local - bone.head_local) * (0.15 if bone.name == "Head" else 0.9)
            middle = bone.head_local + span / 2 + Vector((0, 0, 0.2 * (bone.name == "Head")))
            size = 2 * radius, 2 * radius, span.length / 2 + radius
            limb = props.shape("CAPSULE", middle[:], size, color=(0.02, 0.03, 0.05), blend=0.09, roughness=0.4)
            props.assign(limb, name=bone.name, rotation_euler=span.to_track_quat("Z", "Y").to_euler())
            put_on_bone(limb, rig, bone.name)


def build() -> None:
    props.set_stage(FRAMES, (0.9, -6.4, 1.75), (0, 2, 1.5), lens=24)
    sky((0, 0, 0), (0, 0, 0))
    lamp("Depths", "POINT", (0, 7, 2), energy=900, shadow_soft_size=0.6, color=(0.3, 0.6, 1))
    lamp("Fill", "POINT", (0, -3, 3), energy=160, shadow_soft_size=1, color=(0.4, 0.6, 1))
    rng = random.Random(4)
    _rock(rng)
    crystals = _crystals(rng)
    rig = walker(FRAMES, 0.55)
    _body(rig)
    props.key(rig, "location", {1: (0, 2.2, 0), FRAMES: (0, -2.2, 0)})
    for curve in compat.fcurves_of(rig.animation_data):
        for point in curve.keyframe_points:
            point.interpolation = "LINEAR"
    feet = [
        put_on_bone(props.emitter((x, -0.1, 0.02), "Echolocation", speed=6, glow=3, highlights=crystals), rig, bone)
        for x, bone in ((0.17, "Foot.L"), (-0.17, "Foot.R"))
    ]
    settings_of(feet[1]).sonar.look_from = feet[0]
    feet[0].select_set(True)
    props.operators.pulses_from_contacts()
    rig.hide_set(True)
    props.finish(66, bloom=0.6)
