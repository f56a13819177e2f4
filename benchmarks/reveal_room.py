"""A room whose props materialise: linked assets, collection instances, and grass that Geometry Nodes scatter."""

from pathlib import Path
from typing import NamedTuple

import bmesh
import bpy
import stage
from mathutils import Matrix

from raymarch_sonar.raymarch_addon import compat

FRAMES = 24  # the room is empty on the first, and full on the last
CRATES = 50


class Room(NamedTuple):
    props: list  # what is to materialise
    bystanders: list  # these share the props' collections, meshes and materials, and must stay as they are


def material(name, color):
    made = bpy.data.materials.new(name)
    compat.ensure_node_tree(made).nodes["Principled BSDF"].inputs["Base Color"].default_value = (*color, 1)
    return made


def box(name, size, surface=None, location=(0, 0, 0), collection=None):
    """An object that stands on its origin. Without a collection it is in no scene."""
    shape, mesh = bmesh.new(), bpy.data.meshes.new(name)
    bmesh.ops.create_cube(shape, size=1, matrix=Matrix.Diagonal((*size, 1)) @ Matrix.Translation((0, 0, 0.5)))
    shape.to_mesh(mesh)
    shape.free()
    if surface:
        mesh.materials.append(surface)
    item = stage.assign(bpy.data.objects.new(name, mesh), location=location)
    return stage.link(item, collection) if collection else item


def scatter(ground, source, density=60):
    """Instances an object or a collection over the ground, with Geometry Nodes."""
    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    is_object = isinstance(source, bpy.types.Object)
    kinds = "ObjectInfo" if is_object else "CollectionInfo", "DistributePointsOnFaces", "InstanceOnPoints"
    info, points, instances, join = (tree.nodes.new(f"GeometryNode{kind}") for kind in (*kinds, "JoinGeometry"))
    given, result = tree.nodes.new("NodeGroupInput").outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0]
    info.inputs[0].default_value, points.inputs["Density"].default_value = source, density
    if is_object:
        info.inputs["As Instance"].default_value = True
    for start, end in (
        (given, points.inputs["Mesh"]),
        (points.outputs["Points"], instances.inputs["Points"]),
        (info.outputs["Geometry" if is_object else 0], instances.inputs["Instance"]),
        (instances.outputs[0], join.inputs[0]),
        (given, join.inputs[0]),
        (join.outputs[0], result),
    ):
        tree.links.new(start, end)
    ground.modifiers.new("Scatter", "NODES").node_group = tree
    return ground


def _linked_assets(folder):
    """Writes a library, and returns its collections and its objects by name, linked from there."""
    wood, paint = material("Wood", (0.6, 0.3, 0.1)), material("Paint", (0.7, 0.05, 0.05))
    crate, table, shelf = (stage.collection(name, linked=False) for name in ("Crate", "Table", "Shelf"))
    box("Crate", (0.5, 0.06, 0.5), wood, collection=crate)
    top = box("Top", (1.2, 0.8, 0.1), wood, (0, 0, 0.6), table)
    box("Leg", (0.2, 0.2, 0.6), None, (0, 0, -0.6), table).parent = top
    stage.instance(crate, (0, 0, 0.7), collection=table)
    box("Board", (0.4, 1.5, 1.4), paint, (-2.7, 2, 0), shelf)
    box("Post", (0.2, 0.2, 2), paint, (-2.7, 3.5, 0), shelf)
    stool = box("Stool", (0.4, 0.4, 0.5), paint, (-1.2, -1.2, 0))
    blade = box("Blade", (0.03, 0.03, 0.3), material("Grass", (0.1, 0.5, 0.05)))
    path = str(Path(folder) / "room_assets.blend")
    bpy.data.libraries.write(path, {crate, table, shelf, stool, blade})
    objects = [stool, blade, *crate.objects, *table.objects, *shelf.objects]
    meshes = [item.data for item in objects if item.data]
    bpy.data.batch_remove([*objects, *meshes, crate, table, shelf, wood, paint, blade.active_material])
    with bpy.data.libraries.load(path, link=True) as (_, linked):
        linked.collections, linked.objects = ["Crate", "Table", "Shelf"], ["Stool", "Blade"]
    return {block.name: block for block in (*linked.collections, *linked.objects)}


def furnish(folder):
    """Builds the room in the current scene, with one pulse and no effect yet. Its library goes in the folder."""
    scene, assets = bpy.context.scene, _linked_assets(folder)
    stage.assign(scene, frame_start=1, frame_end=FRAMES)
    scene.render.engine = "CYCLES"
    scene.camera = scene.camera or stage.link(bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera")))
    stage.assign(scene.camera.data, type="PERSP", lens=30)
    stage.aim(scene.camera, (0, -5.5, 1.3), (0, 0, 0.5))
    lamp = stage.assign(bpy.data.lights.new("Lamp", "POINT"), energy=200, shadow_soft_size=0)
    stage.link(bpy.data.objects.new("Lamp", lamp)).location = 1.5, -3, 3
    plaster = material("Plaster", (0.7, 0.7, 0.7))
    box("Floor", (6.4, 12, 0.1), plaster, (0, 0, -0.1), scene.collection)
    for size, place in (((6.4, 0.1, 4), (0, 5, 0)), ((0.1, 12, 4), (-3.2, 0, 0)), ((0.1, 12, 4), (3.2, 0, 0))):
        box("Wall", size, plaster, place, scene.collection)

    # The crates hang in a row along the camera's axis, so that a ray crosses all of them.
    props = [stage.instance(assets["Crate"], (0, -1.5 + 0.1 * index, 1.05)) for index in range(CRATES)]
    props.append(stage.instance(assets["Table"], (-1.5, 0.5, 0), rotation=(0, 0, 0.4)))
    scene.collection.children.link(assets["Shelf"])
    props += [assets["Shelf"].objects["Board"], stage.link(assets["Stool"])]
    props.append(box("Plinth", (0.5, 0.5, 0.4), plaster, (0, -1, 0), scene.collection))
    lawn = scatter(stage.assign(stage.plane(1.2, (1.3, -1.3, 0.01)), name="Lawn"), assets["Blade"])
    lawn.data.materials.append(material("Soil", (0.1, 0.06, 0.03)))
    props.append(lawn)
    bystanders = [
        stage.instance(assets["Table"], (2.2, 2.5, 0)),
        stage.assign(stage.link(lawn.copy()), location=(2.4, 0.6, 0.01)),
        assets["Shelf"].objects["Post"],
    ]
    emitter = stage.emitter((0, -3, 0.5), mode="PULSES", speed=18, range=30)
    stage.key(emitter, "raymarch.sonar.pulse", {2: 1})
    return Room(props, bystanders)


def build(folder):
    """Builds the room in the current scene, and makes its props materialise."""
    stage.select(*furnish(folder).props)
    bpy.ops.raymarch.add_wave_effect(effect="MATERIALISE")
