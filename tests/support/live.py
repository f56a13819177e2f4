"""Builds live meshes, and reads them."""

import bpy
import numpy as np
import pytest
import stage


def live(*shapes, voxel_size=0.2, render_voxel_size=0.1):
    stage.select(*shapes)
    bpy.ops.raymarch.add_live_mesh()
    made = bpy.context.view_layer.objects.active
    stage.assign(made.data.raymarch, voxel_size=voxel_size, render_voxel_size=render_voxel_size)
    return made


def values(item, name="position"):
    """Returns an attribute of the evaluated mesh."""
    mesh = item.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    data = mesh.attributes[name].data if mesh.vertices else []
    return np.array([own.vector[:] if hasattr(own, "vector") else own.value for own in data])


def middle(item):
    points = values(item)
    return (points.min(axis=0) + points.max(axis=0)) / 2


def near(point, tolerance=0.03):
    return pytest.approx(point, abs=tolerance)


def moving_ball(**options):
    """Moves along X at 0.25 a frame, which is 6 a second, and passes the origin on frame 5."""
    ball = stage.shape(**options)
    stage.key(ball, "location", {1: (-1, 0, 0), 9: (1, 0, 0)})
    return ball


def reader_of(source):
    """Returns an object whose nodes give the geometry of another."""
    tree = bpy.data.node_groups.new("Read", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    info, output = tree.nodes.new("GeometryNodeObjectInfo"), tree.nodes.new("NodeGroupOutput")
    info.inputs["Object"].default_value = source
    tree.links.new(info.outputs["Geometry"], output.inputs[0])
    reader = stage.link(bpy.data.objects.new("Reader", bpy.data.meshes.new("Reader")))
    reader.modifiers.new("Read", "NODES").node_group = tree
    return reader


def in_cycles(scene, samples=1):
    stage.assign(scene.render, engine="CYCLES", film_transparent=True)
    stage.assign(scene.cycles, samples=samples, use_denoising=False, use_adaptive_sampling=False)
