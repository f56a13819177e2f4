"""Footsteps that light up the dark, with line of sight."""

import random

import bmesh
import bpy
from mathutils import Matrix, Vector, noise

from ..raymarch_addon import compat
from . import props
from .rig import put_on_bone, walker

FRAMES = 96


def _rock() -> None:
    """A rough tunnel with a flat floor, and pillars for the waves to get caught on."""
    mesh = bmesh.new()
    bmesh.ops.create_icosphere(mesh, subdivisions=5, radius=1, matrix=Matrix.Diagonal((6.5, 17, 5, 1)))
    for vertex in mesh.verts:
        vertex.co += noise.noise_vector(vertex.co / 2.5) * 1.1 + noise.noise_vector(vertex.co) * 0.3
        vertex.co.z = max(vertex.co.z + 0.8, 0)
    bmesh.ops.reverse_faces(mesh, faces=mesh.faces)
    dice = random.Random(4)
    for index in range(26):
        height, hangs = dice.uniform(1.2, 4), index % 3 == 0
        place = Vector(
            (
                dice.choice((-1, 1)) * dice.uniform(1.3, 4),
                dice.uniform(-4, 11),
                5.3 - height / 2 if hangs else height / 2,
            )
        )
        radii = {"radius2" if hangs else "radius1": dice.uniform(0.3, 0.7), "radius1" if hangs else "radius2": 0.04}
        bmesh.ops.create_cone(mesh, cap_ends=True, segments=6, depth=height, matrix=Matrix.Translation(place), **radii)
    cave = props.link("Cave", bpy.data.meshes.new("Cave"))
    mesh.to_mesh(cave.data)
    props.paint(cave, (0.16, 0.17, 0.2))


def _body(rig: bpy.types.Object) -> None:
    for bone in rig.data.bones:
        if bone.name != "Tail":
            width = {"Head": 0.17, "Chest": 0.22, "Hips": 0.2}.get(bone.name, 0.075)
            bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=2)
            limb = props.paint(props.assign(bpy.context.view_layer.objects.active, name=bone.name), (0.6, 0.3, 0.15))
            length = 0.2 if bone.name == "Head" else bone.length * 0.62
            limb.matrix_basis = (
                bone.matrix_local
                @ Matrix.Translation((0, min(bone.length / 2, 0.2), 0))
                @ Matrix.Diagonal((width, length, width, 1))
            )
            put_on_bone(limb, rig, bone.name)


def build() -> None:
    props.set_stage(FRAMES, (1.1, -8, 2.1), (0, 2, 1.2), sky=(0, 0, 0), sun=0, lens=24)
    props.link("Lamp", props.assign(bpy.data.lights.new("Lamp", "POINT"), energy=500, shadow_soft_size=1), (0, -4, 3))
    _rock()
    rig = walker(FRAMES, 0.55)
    _body(rig)
    props.key(rig, "location", {1: (0, 2.2, 0), FRAMES: (0, -2.2, 0)})
    for curve in compat.fcurves_of(rig.animation_data):
        for point in curve.keyframe_points:
            point.interpolation = "LINEAR"
    feet = [
        put_on_bone(props.emitter((x, -0.1, 0.02), "Echolocation", interval=5, speed=9), rig, bone)
        for x, bone in ((0.17, "Foot.L"), (-0.17, "Foot.R"))
    ]
    feet[1].raymarch.sonar.look_from = feet[0]
    feet[0].select_set(True)
    bpy.ops.raymarch.pulses_from_contacts()
    rig.hide_set(True)
    props.finish()
