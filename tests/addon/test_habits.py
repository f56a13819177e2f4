"""Blender's own ways of working, applied to shapes: Add, Apply, Delete, Append and Ctrl L."""

from operator import attrgetter

import bpy
import native_rings
import numpy as np
import oracle
import pytest
import stage
from mathutils import Euler, Vector

from raymarch_sonar.raymarch_addon.authoring.surfaces import SurfaceRayCaster
from raymarch_sonar.raymarch_addon.core.arrays import transformed
from raymarch_sonar.raymarch_addon.core.shapes.catalog import SHAPES
from raymarch_sonar.raymarch_addon.ui.viewport.cage_lines import cage_segments
from raymarch_sonar.raymarch_addon.ui.viewport.hit_tests import polygon_mask

POINTS = np.random.default_rng(0).uniform(-2, 2, (500, 3))


def distances():
    return stage.distances(POINTS, prune=False)


def test_add_takes_a_size_a_rotation_and_an_operation(scene):
    bpy.ops.raymarch.add_shape(shape="BOX", size=1, rotation=(0.3, 0.2, 1), location=(1, 0, 0))
    local = (POINTS - (1, 0, 0)) @ np.array(Euler((0.3, 0.2, 1)).to_matrix())
    assert distances() == pytest.approx(oracle.box_distance(local, 0.46) - 0.04, abs=1e-5)
    bpy.ops.raymarch.add_shape(operation="SUBTRACT", size=4)
    assert distances().min() > 0


def test_the_menu_adds_shapes_where_they_can_be_seen(startup_scene):
    for kind in ("SPHERE", "BOX"):
        bpy.ops.raymarch.add_shape(shape=kind, keep_clear=True)
    sphere, box = (startup_scene.objects[name].location for name in ("Sphere", "Box"))
    assert 1 < sphere.z == box.z < 2
    assert 1 < (box - sphere).length < 2


def test_a_shape_added_in_pose_mode_lies_along_the_bone_and_follows_it(scene):
    bpy.ops.object.armature_add(location=(1, 0, 0), rotation=(0, np.pi / 2, 0))
    rig = bpy.context.object
    bpy.ops.object.mode_set(mode="POSE")
    rig.data.bones.active = rig.data.bones[0]
    bpy.ops.raymarch.add_shape(shape="CAPSULE")
    assert stage.distances([(1, 0, 0), (2, 0, 0), (1.5, 0, 0.25)]) == pytest.approx(0, abs=1e-5)
    rig.pose.bones[0].location.y = 2
    assert stage.distances([(3, 0, 0), (4, 0, 0)]) == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("seed", range(12))
def test_applying_transforms_changes_no_shape(scene, seed):
    rng = np.random.default_rng(seed)

    def placed(item):
        item.rotation_mode = rng.choice(["XYZ", "ZXY", "QUATERNION", "AXIS_ANGLE"])
        item.matrix_basis = Euler(rng.uniform(-3, 3, 3)).to_matrix().to_4x4()
        return stage.assign(item, location=rng.uniform(-1, 1, 3), scale=item.scale * rng.uniform(0.5, 1.5))

    group = placed(stage.group(twist=0.5))
    box = placed(stage.shape("BOX", scale=(1, rng.choice([-0.5, 0.5]), 0.2), parent=group))
    cone = placed(stage.shape("CONE", name="Cone", scale=(0.4, 0.4, 1)))
    before = distances()
    for _ in range(3):
        stage.select(*(item for item in (group, box) if rng.random() < 0.6), cone)
        bpy.ops.object.transform_apply(location=rng.random() < 0.5, rotation=rng.random() < 0.5)
        assert cone.scale[:] == (1, 1, 1)
        assert distances() == pytest.approx(before, abs=1e-4)


def test_clearing_the_scale_or_the_parent_is_no_apply(scene):
    box = stage.shape("BOX", scale=(2, 1, 1), parent=stage.empty("Parent", scale=3))
    stage.select(box)
    bpy.ops.object.scale_clear()
    bpy.ops.object.parent_clear()
    assert distances() == pytest.approx(oracle.box_distance(POINTS, 1), abs=1e-5)


@pytest.mark.parametrize("kind", ["EXTRUSION", "POINTS"])
def test_applying_the_scale_of_a_source_changes_no_shape_and_moves_no_child(scene, kind):
    (bpy.ops.object.text_add if kind == "EXTRUSION" else bpy.ops.mesh.primitive_cube_add)()
    source = stage.assign(bpy.context.object, scale=(2, 2, 2))
    bpy.ops.raymarch.add_shape(shape=kind)
    child = stage.empty("Child", location=(1, 2, 3), parent=bpy.context.object)
    before, placement = distances(), np.array(child.matrix_world)
    stage.select(source)
    bpy.ops.object.transform_apply(location=False, rotation=False)
    assert distances() == pytest.approx(before, abs=1e-3)
    assert np.array(child.matrix_world) == pytest.approx(placement, abs=1e-5)


def test_a_source_comes_back_when_no_shape_takes_its_place(scene):
    bpy.ops.object.text_add()
    text = stage.assign(bpy.context.object, display_type="SOLID")

    def look():
        bpy.context.view_layer.update()
        return text.display_type, text.hide_render

    bpy.ops.raymarch.add_shape(shape="EXTRUSION")
    first = bpy.context.object
    bpy.ops.object.duplicate()
    bpy.ops.object.delete()
    assert look() == ("BOUNDS", True)
    stage.select(text)
    for mode in ("EDIT", "OBJECT"):
        bpy.ops.object.mode_set(mode=mode)
        assert text.show_in_front == (mode == "OBJECT")
    bpy.data.objects.remove(first)
    assert look() == ("SOLID", False)

    stage.select(text)
    bpy.ops.raymarch.add_shape(shape="MESH")
    sdf = bpy.context.object.raymarch.sdf
    for keeps in (True, False):
        sdf.keep_source = keeps
        assert look()[1] != keeps
    sdf.source = None
    assert look() == ("SOLID", False)


@pytest.mark.parametrize("link", [False, True])
def test_empties_from_a_file_without_wires_take_the_scenes_switch(scene, tmp_path, link):
    emitter = stage.emitter()
    scene.raymarch.show_wires = False
    bpy.data.libraries.write(str(tmp_path / "library.blend"), {emitter})
    bpy.data.objects.remove(emitter)
    scene.raymarch.show_wires = True
    bpy.ops.wm.append(directory=f"{tmp_path}/library.blend/Object/", filename="Emitter", link=link)
    assert scene.objects["Emitter"].empty_display_size == 1


@pytest.mark.parametrize(
    ("kind", "add_source"), [("MESH", "mesh.primitive_cube_add"), ("EXTRUSION", "object.text_add")]
)
def test_copying_a_material_passes_on_the_colour_that_shows(scene, kind, add_source):
    attrgetter(add_source)(bpy.ops)()
    paint = native_rings.material(Base_Color=(1, 1, 1, 1))
    bpy.context.object.data.materials.append(paint)
    bpy.ops.raymarch.add_shape(shape=kind)
    melted, other = bpy.context.object, stage.shape()
    own = melted.raymarch.sdf.color[:]
    assert max(own) - min(own) > 0.2, "it has no colour of its own"
    paint.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = (0, 0, 1, 1)
    stage.select(other, melted)
    for melted.raymarch.sdf.use_source_look, shown in ((True, (0, 0, 1)), (False, own)):
        bpy.ops.raymarch.copy_settings(only_look=True)
        assert other.raymarch.sdf.color[:] == shown


def test_copying_settings_and_setting_the_operation(scene):
    star = stage.shape("STAR", sides=7, color=(1, 0, 0), order=5, twist=1)
    whole, painted = stage.shape(order=1), stage.shape(order=2)
    stage.select(painted, star)
    bpy.ops.raymarch.copy_settings(only_look=True)
    stage.select(whole, star)
    bpy.ops.raymarch.copy_settings()
    bpy.ops.raymarch.set_operation(operation="PAINT")
    settings = [item.raymarch.sdf for item in (whole, painted)]
    assert [(sdf.shape, sdf.sides, sdf.color[:], sdf.order, sdf.operation) for sdf in settings] == [
        ("STAR", 7, (1, 0, 0), 1, "PAINT"),
        ("SPHERE", 5, (1, 0, 0), 2, "UNION"),
    ]
    first, second = stage.emitter(speed=7, mode="PULSES"), stage.emitter()
    first.raymarch.sonar.look_from = second
    stage.select(second, first)
    bpy.ops.raymarch.copy_settings()
    assert (second.raymarch.sonar.speed, second.raymarch.sonar.mode, second.raymarch.sonar.look_from) == (
        7,
        "PULSES",
        None,
    )


@pytest.mark.parametrize("side", [-1, 1])
def test_the_panels_mirror_bisects_and_keeps_the_side_that_has_the_shapes(scene, side):
    group = stage.group()
    stage.shape(location=(0.5 * side, 0, 0), parent=group, blend=0.5)
    stage.select(group)
    bpy.ops.raymarch.toggle_mirror(axis=0)
    assert group.raymarch.sdf.mirror_bisect
    assert stage.distances([(-1.5, 0, 0), (1.5, 0, 0)]) == pytest.approx(0, abs=1e-5)


def test_a_ray_finds_the_nearest_mesh_or_shape_but_not_the_one_being_placed(scene):
    stage.plane(location=(0, 0, -1))
    stage.shape(location=(0, 0, 0.5))
    stage.shape("BOX", (3, 0, 0), scale=(1, 1, 0.002))
    placed = stage.shape(location=(0, 0, 3), scale=1.2)
    stage.select(placed)
    surfaces = SurfaceRayCaster(bpy.context, placed)
    for x, height, normal in ((0.6, 1.3, (0.6, 0, 0.8)), (1.01, -1, (0, 0, 1)), (3, 0.002, (0, 0, 1))):
        hit = surfaces.cast(bpy.context, Vector((x, 0, 9)), Vector((0, 0, -1)), 2000)
        assert (9 - hit.distance, *hit.normal) == pytest.approx((height, *normal), abs=1e-3)
    assert surfaces.cast(bpy.context, Vector((0, 0, 9)), Vector((0, 0, 1)), 2000) is None
    surfaces.release()
    bpy.ops.raymarch.place_on_surface(location=(1, 2, 3), normal=(2, 0, 0), lift=1)
    assert pytest.approx(np.array([(1.2, 0, 0), (2.2, 2, 3)]), abs=1e-5) == np.array(placed.matrix_world)[:3, 2:].T


@pytest.mark.parametrize(
    "kind", [shape.name for shape in SHAPES if not shape.sources and shape.name not in {"GYROID", "FORMULA"}]
)
def test_a_cage_lies_on_its_shape(scene, kind):
    scale = np.array((0.8, 0.8, 0.8 if kind in {"TORUS", "ARC"} else 1.3))
    item = stage.shape(kind, scale=scale, rotation=(1, 2, 3), thickness=1e-4 if kind == "HELIX" else 0.3, sides=7)
    bpy.context.view_layer.update()
    points = transformed(np.array(item.matrix_world), cage_segments(item.raymarch.sdf, scale)).reshape(-1, 3)
    assert len(points) >= 8
    assert stage.distances(points, prune=False) == pytest.approx(0, abs=1e-3)


def test_a_lasso_holds_the_pixels_inside_it():
    triangle = polygon_mask(np.array([(-20, 0), (40, 0), (-20, 60)], float), (50, 30))
    x, y = np.meshgrid(np.arange(50) + 0.5, np.arange(30) + 0.5)
    assert np.array_equal(triangle[x + y != 40], (x + y < 40)[x + y != 40])


def test_bloom_spreads_a_glow_beyond_its_shape(scene):
    stage.assign(scene.render, engine="CYCLES")
    stage.assign(scene.cycles, samples=1, use_denoising=False)
    stage.shape(color=(8, 8, 8))
    bpy.ops.raymarch.add_bloom()
    glow = stage.render()[36, 48:, 0]
    assert glow[0] > 8
    assert 0.25 < glow[20] < 0.55  # six pixels outside it, and alike in every version
    with pytest.raises(RuntimeError, match="Glare node already"):
        bpy.ops.raymarch.add_bloom()
