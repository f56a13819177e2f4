"""Builds a walking skeleton, for the cave and the character."""

from math import cos, sin, tau

import bpy
from bpy.types import Armature, Object
from mathutils import Vector

from ..raymarch_addon.scene.access import data_of, present, view_layer_of
from . import props

STRIDE = 24  # frames for two steps
# Name: head, tail, parent. The character faces -Y, and these are the bones of its middle and its left.
_BONES = {
    "Hips": ((0, 0, 0.95), (0, 0, 1.15), None),
    "Chest": ((0, 0, 1.15), (0, 0, 1.5), "Hips"),
    "Head": ((0, 0, 1.5), (0, 0, 2), "Chest"),
    "Tail": ((0, 0.15, 0.95), (0, 0.7, 0.85), "Hips"),
    "Arm.L": ((0.27, 0, 1.42), (0.42, 0.03, 1.12), "Chest"),
    "Forearm.L": ((0.42, 0.03, 1.12), (0.47, -0.1, 0.86), "Arm.L"),
    "Thigh.L": ((0.16, 0, 0.92), (0.17, -0.1, 0.5), "Hips"),
    "Shin.L": ((0.17, -0.1, 0.5), (0.17, 0, 0.09), "Thigh.L"),
    "Foot.L": ((0.17, 0, 0.09), (0.17, -0.25, 0.09), None),
}


def walker(frames: int, step: float) -> Object:
    """Adds an armature with IK legs that walks on the spot. Each foot travels `step` back and forth."""
    rig = props.link("Rig", bpy.data.armatures.new("Rig"))
    view_layer_of(bpy.context).objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    bones = data_of(rig, Armature).edit_bones
    for side, sign in ((".L", 1), (".R", -1)):
        for name, (head, tail, parent) in _BONES.items():
            if name.replace(".L", side) not in bones:
                bone = props.assign(bones.new(name.replace(".L", side)), head=head, tail=tail)
                bone.head.x, bone.tail.x = sign * head[0], sign * tail[0]
                bone.parent = bones[parent.replace(".L", side)] if parent else None
    bpy.ops.object.mode_set(mode="OBJECT")

    pose = present(rig.pose).bones
    for pose_bone in pose:
        pose_bone.rotation_mode = "XYZ"
    for side, phase in ((".L", 0), (".R", 0.5)):
        props.assign(pose[f"Shin{side}"].constraints.new("IK"), target=rig, subtarget=f"Foot{side}", chain_count=2)
        to_bone = pose[f"Foot{side}"].bone.matrix_local.to_3x3().inverted()
        for frame in range(frames + 2):
            turn = tau * ((frame - 1) / STRIDE + phase)
            lift = to_bone @ Vector((0, step / 2 * cos(turn), 0.16 * max(sin(turn), 0)))
            props.key(pose[f"Foot{side}"], "location", {frame: lift})
            props.key(pose[f"Arm{side}"], "rotation_euler", {frame: (-0.5 * cos(turn), 0, 0)})
    for frame in range(0, frames + 3, 2):
        turn = tau * (frame - 1) / STRIDE
        props.key(pose["Hips"], "location", {frame: (0, -0.05 - 0.025 * cos(2 * turn), 0)})
        props.key(pose["Head"], "rotation_euler", {frame: (0.05 * sin(2 * turn), 0.15 * sin(turn), 0)})
        props.key(pose["Tail"], "rotation_euler", {frame: (0, 0, 0.35 * sin(turn))})
    return rig


def put_on_bone(item: Object, rig: Object, bone: str) -> Object:
    """Parents an object to a bone, so that it stays where it is in the rest pose."""
    rest = data_of(rig, Armature).bones[bone]
    at_tail = rest.matrix_local.copy()
    at_tail.translation = rest.tail_local
    return props.assign(
        item, parent=rig, parent_type="BONE", parent_bone=bone, matrix_parent_inverse=at_tail.inverted()
    )
