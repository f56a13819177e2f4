"""The rig that the tests and the benchmark take footsteps from."""

import bpy
import stage


def walking_rig(folder):
    """A linked, overridden IK leg that takes 20 steps, with an emitter on its foot."""
    held = stage.collection("Walker")
    rig = stage.link(bpy.data.objects.new("Rig", bpy.data.armatures.new("Rig")), held)
    stage.select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    joints = {"Thigh": ((0, 0, 2), (0, -0.3, 1)), "Shin": ((0, -0.3, 1), (0, 0, 0)), "Goal": ((0, 0, 0), (0, 0.2, 0))}
    bones = [stage.assign(rig.data.edit_bones.new(name), head=head, tail=tail) for name, (head, tail) in joints.items()]
    bones[1].parent, bones[1].use_connect = bones[0], True
    bpy.ops.object.mode_set(mode="POSE")
    stage.assign(rig.pose.bones["Shin"].constraints.new("IK"), target=rig, subtarget="Goal")
    bpy.ops.object.mode_set(mode="OBJECT")
    stage.assign(
        stage.emitter(name="Foot", collection=held, mode="PULSES", speed=24, range=1000),
        parent=rig,
        parent_type="BONE",
        parent_bone="Shin",
    )
    bpy.data.libraries.write(str(folder / "walker.blend"), {held})
    bpy.data.batch_remove([held, *held.objects])

    with bpy.data.libraries.load(str(folder / "walker.blend"), link=True) as (_, loaded):
        loaded.collections = ["Walker"]
    context = bpy.context
    context.scene.collection.children.link(loaded.collections[0])  # 5.3 overrides only what the scene uses
    local = loaded.collections[0].override_hierarchy_create(context.scene, context.view_layer, do_fully_editable=True)
    if loaded.collections[0] in context.scene.collection.children[:]:
        context.scene.collection.children.unlink(loaded.collections[0])
    rig, foot = (next(item for item in local.objects if item.name.startswith(name)) for name in ("Rig", "Foot"))
    stage.key(rig, "location", {0: (0, 0, 0), 200: (20, 0, 0)})
    stage.key(rig, 'pose.bones["Goal"].location', {5 * half: (0, 0, 0.2 + 0.3 * (half % 2)) for half in range(42)})
    return rig, foot
