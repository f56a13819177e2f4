"""What meshes, points and the rarer joints cost. Each function yields rows of work, goal and result."""

import re
import statistics
from unittest.mock import patch

import bmesh
import bpy
import interfaces
import numpy as np
import scenes
import stage
from timing import ms, seconds

from raymarch_sonar.raymarch_addon.render.sources import grids
from raymarch_sonar.raymarch_addon.render.sources.baking import bake

_REPEATS = 5


def _hidden(data):
    return stage.assign(stage.link(bpy.data.objects.new(data.name, data)), hide_render=True, display_type="BOUNDS")


def _statue():
    """A closed, lumpy ball of 100,000 triangles."""
    mesh, data = bmesh.new(), bpy.data.meshes.new("Statue")
    bmesh.ops.create_uvsphere(mesh, u_segments=316, v_segments=160, radius=1)
    for vertex in mesh.verts:
        vertex.co *= 1 + 0.15 * np.prod(np.sin(5 * np.array(vertex.co) + 1))
    bmesh.ops.triangulate(mesh, faces=mesh.faces)
    mesh.to_mesh(data)
    mesh.free()
    return _hidden(data)


def _monkey():
    mesh, data = bmesh.new(), bpy.data.meshes.new("Suzanne")
    bmesh.ops.create_monkey(mesh)
    mesh.to_mesh(data)
    mesh.free()
    source = _hidden(data)
    stage.assign(source.modifiers.new("Smooth", "SUBSURF"), levels=3, render_levels=3)
    return source


def _blenders_bake(source, voxel):
    """The seconds that Mesh to SDF Grid takes, or None where there is no such node."""
    if not hasattr(bpy.types, "GeometryNodeMeshToSDFGrid") or bpy.app.version < (5, 0):
        return None
    tree = bpy.data.node_groups.new("Bake", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = ("NodeGroupInput", "GeometryNodeMeshToSDFGrid", "GeometryNodeStoreNamedGrid", "NodeGroupOutput")
    start, convert, store, end = map(tree.nodes.new, kinds)
    tree.links.new(start.outputs[0], convert.inputs["Mesh"])
    tree.links.new(convert.outputs[0], store.inputs["Grid"])
    tree.links.new(store.outputs[0], end.inputs[0])
    convert.inputs["Voxel Size"].default_value, store.inputs["Name"].default_value = voxel, "distance"
    evaluated = source.evaluated_get(bpy.context.evaluated_depsgraph_get())
    holder = _hidden(bpy.data.meshes.new_from_object(evaluated))
    holder.modifiers.new("Bake", "NODES").node_group = tree
    return statistics.median(
        seconds(lambda: (holder.update_tag(), bpy.context.view_layer.update())) for _ in range(_REPEATS)
    )


def baking(_options):
    for name, build in (("closed", _statue), ("open", _monkey)):
        scenes.fresh()
        source = build()
        stage.shape("MESH", source=source)
        (mesh,), device = stage.read().solid.sources.meshes, stage.Device(stage.main_shaders())
        times = [seconds(lambda: device.finish(bake(device, mesh))) for _ in range(_REPEATS + 1)]  # noqa: B023
        own, on_cpu = statistics.median(times[1:]), min(seconds(mesh.tree_and_triangles) for _ in range(_REPEATS))
        result = f"{ms(own)}, of which {ms(on_cpu)} in numpy"
        if baseline := _blenders_bake(source, mesh.lattice.voxel):
            result = f"**{baseline / own:.2g}x** ({result}); baseline {ms(baseline)}"
        yield f"Baking {len(mesh.triangles):,} triangles, {name}", "2x Mesh to SDF Grid", result


def _stage():
    scene = scenes.shapes(count=0)
    scene.render.resolution_percentage = 50
    return scene


def _moving(kind, **settings):
    item = stage.shape(kind, **settings)
    stage.key(item, "rotation_euler", {1: (0, 0, 0), scenes.FRAMES: (0, 0, 1)})
    return item


def _mesh(*, deforms):
    scene, source = _stage(), _statue()
    if deforms:
        stage.assign(source.modifiers.new("Wave", "WAVE"), height=0.1)
    _moving("MESH", source=source)
    stage.shape(location=(1, 0, 0.5), scale=0.5, blend=0.4, order=1)
    return scene


def moving_points(count):
    scene, data = _stage(), bpy.data.meshes.new("Points")
    data.from_pydata((np.random.default_rng(8).normal(size=(count, 3)) * (0.8, 0.6, 0.2)).tolist(), [], [])
    source, radius = _hidden(data), 0.5 / count ** (1 / 3)
    stage.assign(source.modifiers.new("Wave", "WAVE"), height=0.1)
    stage.shape("POINTS", source=source, point_radius=radius, blend=radius)
    return scene


def _curve(kind, places, **settings):
    scene, data = _stage(), bpy.data.curves.new("Curve", "CURVE")
    data.dimensions = "3D"
    points = data.splines.new("BEZIER").bezier_points
    points.add(len(places) - 1)
    for index, (point, place) in enumerate(zip(points, places, strict=True)):
        stage.assign(point, co=place, radius=1 + index % 2, handle_left_type="AUTO", handle_right_type="AUTO")
    _moving(kind, source=_hidden(data), **settings)
    return scene


def _lettering(**settings):
    scene, data = _stage(), bpy.data.curves.new("Text", "FONT")
    stage.assign(data, body="Raymarch", align_x="CENTER")
    _moving("EXTRUSION", source=_hidden(data), thickness=0.05, **settings)
    return scene


def _relief(operation):
    scene = scenes.shapes(operation=operation, blend=0.02)
    stage.shape("BOX", scale=(2.2, 1.7, 0.1), order=-1)
    return scene


def _bisected():
    scene = scenes.shapes()
    holder = stage.group(mirror=(True, False, False), mirror_bisect=True)
    for item in scene.objects:
        item.parent = holder if item.raymarch.role == "SHAPE" else None
    return scene


_VASE = [(0.5, 0, -0.7), (1, 0, 0), (0.4, 0, 0.8), (0.6, 0, 1.2)]
_SNAKE = [(-2, 0, 0), (-0.7, 1, 0.5), (0.7, -1, 0), (2, 0, 0.5)]
_SCENES = {
    "Forty plain shapes, for comparison": scenes.shapes,
    "Mesh of 100,000 triangles, rigid": lambda: _mesh(deforms=False),
    "Mesh of 100,000 triangles, deforming": lambda: _mesh(deforms=True),
    **{f"{count:,} moving points": lambda count=count: moving_points(count) for count in (1000, 5000, 100_000)},
    "Revolve": lambda: _curve("REVOLVE", _VASE),
    "Tube with radii": lambda: _curve("TUBE", _SNAKE, thickness=0.15),
    "Wrapped lettering": lambda: _lettering(wrap_radius=1),
    **{f"Forty, {name.lower()}": lambda name=name: _relief(name) for name in ("EMBOSS", "ENGRAVE", "GROOVE", "PIPE")},
    "Forty, stairs": lambda: scenes.shapes(blend_type="STAIRS"),
    "Forty, colour blend": lambda: scenes.shapes(use_color_blend=True, color_blend=0.2),
    "Forty, tapered": lambda: scenes.shapes(taper_factor=0.5),
    "Forty, own rims": lambda: scenes.shapes(use_rim_rounding=True, top_rounding=0.1),
    "Forty, in a bisected group": _bisected,
}


def operands(options):
    for name, build in _SCENES.items():
        if not re.search(options.only, name):
            continue
        scene = build()
        scene.render.resolution_percentage = 50
        # The same few frames repeat, and a deforming mesh would find their grids still kept.
        with patch.object(grids, "_MAX_RECENT_BYTES", 0):
            result = f"F12 at 50%: {ms(interfaces.render(scene))}"
        yield name, "", result


ROWS = [baking, operands]
