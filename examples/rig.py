"""A walking skeleton, for the cave and the character."""

from math import cos, sin, tau
from typing import Any

import bpy
from mathutils import Vector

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


def walker(frames: int, step: float) -> Any:
    """An armature with IK legs that walks on the spot. Each foot travels `step` back and forth."""
    rig = props.link("Rig", bpy.data.armatures.new("Rig"))
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    bones = rig.data.edit_bones
    for side, sign in ((".L", 1), (".R", -1)):
        for name, (head, tail, parent) in _BONES.items():
            if name.replace(".L", side) not in bones:
                bone = props.assign(bones.new(name.replace(".L", side)), head=head, tail=tail)
                bone.head.x, bone.tail.x = sign * head[0], sign * tail[0]
                bone.parent = parent and bones[parent.replace(".L", side)]
    bpy.ops.object.mode_set(mode="OBJECT")

    pose = rig.pose.bones
    for bone in pose:
        bone.rotation_mode = "XYZ"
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


def put_on_bone(item: Any, rig: Any, bone: str) -> Any:
    """Parents it where it stands in the rest pose."""
    rest = rig.data.bones[bone]
    at_tail = rest.matrix_local.copy()
    at_tail.translation = rest.tail_local
    return props.assign(
        item, parent=rig, parent_type="BONE", parent_bone=bone, matrix_parent_inverse=at_tail.inverted()
    )
