"""How shapes combine, and that pruning changes nothing."""

from dataclasses import replace

import bpy
import numpy as np
import oracle
import pytest
import stage
from test_shapes import ANALYTIC, assert_lipschitz

from raymarch_sonar.raymarch_addon.render.gpu.context import main_shaders
from raymarch_sonar.raymarch_addon.render.renderer import Renderer
from raymarch_sonar.raymarch_addon.render.shapes import pruning
from raymarch_sonar.raymarch_addon.scene.world.cameras import camera_view

POINTS = np.random.default_rng(0).uniform(-2.5, 2.5, (4000, 3))


def ball(centre, radius=1):
    return oracle.norm(POINTS - centre) - radius


def random_tree(rng, parent=None, depth=0):
    """Spheres, boxes and groups, with their distances and colours by the documented rules."""
    made = []
    for _ in range(rng.integers(2, 6)):
        options = {"operation": rng.choice(["UNION"] * 3 + ["SUBTRACT", "INTERSECT", "PAINT"]), "parent": parent}
        options |= {"blend": rng.choice([0, rng.uniform(0.05, 0.8)]), "order": int(rng.integers(3))}
        if depth < 3 and rng.random() < 0.3:
            item = stage.group(**options)
            made.append((item, random_tree(rng, item, depth + 1)))
            continue
        centre, size, color = rng.uniform(-1.2, 1.2, 3), rng.uniform(0.5, 1.3, 3), rng.random(3)
        if rng.random() < 0.6:
            item, value = (stage.shape("SPHERE", centre, scale=size[0], color=color, **options), ball(centre, size[0]))
        else:
            item, value = (
                stage.shape("BOX", centre, scale=size, color=color, **options),
                oracle.box_distance(POINTS - centre, size),
            )
        made.append((item, (value, np.tile(color, (len(POINTS), 1)))))
    result = None
    for item, operand in sorted(made, key=lambda pair: (pair[0].raymarch.sdf.order, pair[0].name)):
        sdf = item.raymarch.sdf
        if operand and result:
            value, share = oracle.combined(sdf.operation, result[0], operand[0], sdf.blend)
            result = value, result[1] + share[:, None] * (operand[1] - result[1])
        elif operand and sdf.operation == "UNION":
            result = operand
    return result


@pytest.mark.arithmetic
@pytest.mark.parametrize("seed", range(10))
def test_random_programs_follow_the_formulas(scene, seed):
    expected = random_tree(np.random.default_rng(seed))
    if expected is None:
        assert stage.read().solid is None
        return
    assert stage.distances(POINTS, prune=False) == pytest.approx(expected[0], abs=2e-5)
    near = np.abs(expected[0]) < 0.3 * 1
    inside_box = (np.abs(POINTS - stage.read().solid.origin) < stage.read().solid.half_size).all(axis=1)
    assert inside_box[expected[0] < 0].all()
    assert stage.distances(POINTS)[inside_box] == pytest.approx(expected[0][inside_box], abs=2e-5)
    colors = stage.sampled("materials", POINTS)["color"]
    assert colors[near & inside_box] == pytest.approx(expected[1][near & inside_box], abs=2e-3)


def wild_scene(rng, count=70):
    groups = [None]
    stage.shape("PLANE", (0, 0, -1.5), order=-1, mute=rng.random() < 0.5)
    for index in range(count):
        operations = ["UNION"] * 12 + ["SUBTRACT"] * 3 + ["PAINT"]
        parent = groups[rng.integers(len(groups))]
        operations += ["INTERSECT", "MORPH"] if parent else []
        options = {"operation": rng.choice(operations), "blend": rng.uniform(0, 0.3), "order": index, "parent": parent}
        options |= {
            "blend_type": rng.choice(["SMOOTH"] * 4 + ["CHAMFER"]),
            "influence": rng.choice([1, 1, 1, rng.random()]),
        }
        for name, amount in (("twist", 2), ("bend", 1), ("noise", 0.05), ("shell", 0.1)):
            options[name] = amount * (rng.random() < 0.06)
        if rng.random() < 0.15:
            groups.append(stage.group(rng.uniform(-0.5, 0.5, 3), rotation=rng.uniform(0, 6, 3), **options))
            continue
        kind = rng.choice([kind for kind in ANALYTIC if kind != "PLANE"] + ["SPHERE"] * 10)
        scale = rng.uniform(0.15, 0.6, 3 if rng.random() < 0.4 else None)
        stage.shape(
            kind, rng.uniform(-1.5, 1.5, 3), scale=scale, rotation=rng.uniform(0, 6, 3), color=rng.random(3), **options
        )


def drawn(scene, *, prune):
    reader, renderer = stage.SceneReader(), Renderer(main_shaders())
    frame, depsgraph = stage.read(reader), bpy.context.evaluated_depsgraph_get()
    frame = replace(frame, style=frame.style._replace(tracing=frame.style.tracing._replace(prune=prune, max_steps=700)))
    layer = renderer.draw(frame, camera_view(depsgraph, scene, scene.camera), lambda: reader.read_meshes(depsgraph))
    return renderer.device.read(layer.color)


@pytest.mark.arithmetic
@pytest.mark.parametrize("seed", range(6))
def test_pruning_is_exact_with_every_operation_and_modifier(scene, seed):
    rng = np.random.default_rng(seed)
    wild_scene(rng)
    program = stage.read().solid
    points = rng.uniform(-2.2, 2.2, (30_000, 3))
    points = points[(np.abs(points - program.origin) < program.half_size).all(axis=1)]
    assert stage.distances(points) == pytest.approx(stage.distances(points, prune=False), abs=1e-5)
    assert_lipschitz(rng, points[:3000] / 2 + program.origin / 2)


@pytest.mark.arithmetic
@pytest.mark.parametrize("seed", range(3))
def test_pruned_picture_equals_the_unpruned_one(scene, seed):
    wild_scene(np.random.default_rng(seed), 24)
    scene.render.resolution_percentage = 60
    stage.aim(scene.camera, (0, -6, 3))
    pruned = drawn(scene, prune=True)
    assert pruned[..., 3].mean() > 0.05
    assert stage.differing(pruned, drawn(scene, prune=False), 0.05) < 0.01


@pytest.mark.arithmetic
def test_cells_leave_no_trace_in_shadows_and_occlusion(scene):
    rng = np.random.default_rng(1)
    stage.shape("PLANE", (0, 0, -1))
    for _ in range(12):
        stage.shape(rng.choice(["SPHERE", "BOX"]), rng.uniform(-1, 1, 3), scale=0.35, blend=0.1)
    stage.aim(scene.camera, (0, -5, 4))
    scene.raymarch.shading = "STUDIO"
    assert stage.differing(drawn(scene, prune=True), drawn(scene, prune=False), 0.02) < 0.01


@pytest.mark.arithmetic
def test_full_pools_stay_exact(scene, monkeypatch):
    rng = np.random.default_rng(2)
    for _ in range(400):
        stage.shape(location=rng.uniform(-1, 1, 3), scale=0.08, blend=0.3)
    monkeypatch.setattr(pruning, "_MAX_ENTRIES", 2**18)
    monkeypatch.setattr(pruning, "_MAX_BLOCKS", 2**12)
    assert stage.distances(POINTS / 2.5) == pytest.approx(stage.distances(POINTS / 2.5, prune=False), abs=1e-5)


def test_chamfer_morph_and_influence(scene):
    stage.shape(order=0)
    second = stage.shape(location=(1.2, 0, 0), order=1, blend=0.4, blend_type="CHAMFER").raymarch.sdf
    a, b = ball(0), ball((1.2, 0, 0))

    def values():
        return stage.distances(POINTS, prune=False)

    assert values() == pytest.approx(np.minimum(np.minimum(a, b), (a + b - 0.4) / 2), abs=1e-5)
    stage.assign(second, operation="MORPH", influence=0.3)
    assert values() == pytest.approx(0.7 * a + 0.3 * b, abs=1e-5)
    for operation in ("UNION", "SUBTRACT", "INTERSECT", "PAINT", "MORPH"):
        stage.assign(second, operation=operation, influence=1e-3)
        assert ((values() < 0) != (a < 0)).sum() <= 2
        second.influence = 0.999
        nearly = values()
        second.influence = 1
        assert nearly == pytest.approx(values(), abs=5e-3)


def test_scaling_a_group_scales_its_whole_look(scene):
    rig = stage.group()
    stage.shape("BOX", parent=rig, rounding=0.2, shell=0.1, noise=0.05, twist=1)
    stage.shape(location=(1.5, 0, 0), scale=0.5, parent=rig, blend=0.6, order=1)
    small = stage.distances(POINTS, prune=False)
    rig.scale = (3, 3, 3)
    assert stage.distances(3 * POINTS, prune=False) == pytest.approx(3 * small, abs=2e-4)


def test_a_shrinking_shape_fades_out_with_its_blend(scene):
    stage.shape(order=0)
    small = stage.shape(location=(1, 0, 0), scale=0.01, blend=2, order=1)
    assert stage.distances(POINTS, prune=False) == pytest.approx(
        oracle.smin(ball(0), ball((1, 0, 0), 0.01), 0.04), abs=1e-5
    )
    small.scale = (0, 0, 0)
    assert stage.distances(POINTS, prune=False) == pytest.approx(ball(0), abs=1e-5)
    assert stage.problems() == []


def test_groups_nest_eight_deep_through_other_objects(scene):
    parent = None
    for level in range(8):
        parent = stage.empty(
            "Between", parent=stage.group(parent=parent, order=1, twist=1e-4, mirror=(level == 0, False, False))
        )
        stage.shape(location=(0, 0, 0), scale=2 - 0.2 * level, parent=parent)
        parent.parent.raymarch.sdf.operation = "SUBTRACT" if level else "UNION"
    radii = np.arange(1.9, 0.4, -0.2)
    assert list(stage.distances(np.outer(radii, (0, 1, 0))) < 0) == [True, False] * 4


def test_an_instance_keeps_its_cuts_to_itself(scene):
    held = stage.collection("Bitten", linked=False)
    stage.shape(collection=held, order=0)
    stage.shape(location=(1, 0, 0), collection=held, order=1, operation="SUBTRACT")
    stage.instance(held), stage.instance(held, (1.5, 0, 0))
    nested = stage.collection("Nested", linked=False)
    stage.instance(held, (0, 1, 0), collection=nested)
    stage.instance(nested, (0, 0, 1), scale=0.5)
    bitten = [
        np.maximum(ball(at, r), -ball(np.add(at, (r, 0, 0)), r))
        for at, r in (((0, 0, 0), 1), ((1.5, 0, 0), 1), ((0, 0.5, 1), 0.5))
    ]
    assert stage.distances(POINTS, prune=False) == pytest.approx(np.min(bitten, axis=0), abs=1e-5)


def scatter(source):
    """Geometry Nodes that put the source on each vertex of a plane."""
    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    is_object = isinstance(source, bpy.types.Object)
    kinds = (
        "NodeGroupInput",
        "GeometryNodeInstanceOnPoints",
        "NodeGroupOutput",
        f"GeometryNode{'Object' if is_object else 'Collection'}Info",
    )
    start, place, end, info = map(tree.nodes.new, kinds)
    info.inputs[0].default_value = source
    if is_object:
        info.inputs["As Instance"].default_value = True
    tree.links.new(start.outputs[0], place.inputs["Points"])
    tree.links.new(info.outputs["Geometry" if is_object else 0], place.inputs["Instance"])
    tree.links.new(place.outputs[0], end.inputs[0])
    stage.plane(3).modifiers.new("Scatter", "NODES").node_group = tree


@pytest.mark.parametrize("whole_collection", [False, True])
def test_geometry_nodes_instances(scene, whole_collection):
    held = stage.collection("Held", linked=False)
    source = stage.shape(collection=held)
    stage.emitter(collection=held)
    scatter(held if whole_collection else source)
    corners = [(x, y, 0) for x in (-1.5, 1.5) for y in (-1.5, 1.5)]
    assert stage.distances(POINTS, prune=False) == pytest.approx(np.min([ball(at) for at in corners], axis=0), abs=1e-5)
    if whole_collection:
        assert sorted(map(tuple, stage.read().sonar.rings["matrix"][:, :3, 3])) == corners
