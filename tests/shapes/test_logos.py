"""Drawings from Blender's own SVG importer, as extrusions and balloons, against their geometry."""

import bpy
import numpy as np
import oracle
import pytest
import stage
from test_shapes import assert_lipschitz, curve_through

from raymarch_sonar.raymarch_addon.authoring.meshing import run_to_end
from raymarch_sonar.raymarch_addon.render.meshing import budgets
from raymarch_sonar.raymarch_addon.render.meshing.mesher import Mesher
from raymarch_sonar.raymarch_addon.render.meshing.tables import meshing_device

UNIT = 0.0254 / 90  # the importer's size of one unit of the drawing
RED, GREEN, BLUE, WHITE = (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1)
# Names run against the stacking order, as the Outliner would sort them.
FACE = """<circle id="z" cx="100" cy="100" r="80" fill="red"/>
<ellipse id="y" cx="80" cy="90" rx="30" ry="20" style="fill:#ffffff"/>
<g fill="#00f"><circle id="x" cx="85" cy="90" r="10"/></g>
<circle id="w" cx="87" cy="90" r="3" fill="white"/>
<path id="v" fill="lime" fill-rule="evenodd" d="M150 70h90v60h-90zM165 85h55v30h-55z"/>
<path id="u" fill="none" stroke="black" d="M0 0h300v200h-300z"/>"""


def imported(tmp_path, body):
    """The collection of curves, which are selected."""
    path = tmp_path / "drawing.svg"
    path.write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="300" height="200" viewBox="0 0 300 200">{body}</svg>'
    )
    bpy.ops.import_curve.svg(filepath=str(path))
    collection = bpy.context.scene.collection.children[-1]
    stage.select(*collection.objects)
    return collection


def melted(kind="EXTRUSION", **settings):
    bpy.ops.raymarch.add_shape(shape=kind)
    stage.assign(bpy.context.object.raymarch.sdf, **settings)
    return bpy.context.object


def in_world(*places):
    """Points of the drawing, whose y runs down."""
    x, y = np.transpose(places)
    return np.column_stack([x, 200 - y, 0 * x]) * UNIT


def colors(*places):
    return stage.sampled("materials", in_world(*places))["color"]


def sampler():
    return stage.Sampler(stage.Device(stage.main_shaders()), stage.read().solid)


def normals(points, width):
    field = sampler()
    gradients = field.gradients(points - field.program.origin, width)[:, :3]
    return gradients / oracle.norm(gradients)[:, None]


def heights(places, highest):
    """Where the surface lies above these points, by bisection."""
    field, low, high = sampler(), np.zeros(len(places)), np.full(len(places), float(highest))
    for _ in range(20):
        middle = (low + high) / 2
        inside = field.distances(np.column_stack([places[:, :2], middle]) - field.program.origin) < 0
        low, high = np.where(inside, middle, low), np.where(inside, high, middle)
    return low


def test_copying_a_logos_material_passes_on_its_first_color(scene, tmp_path):
    imported(tmp_path, FACE)
    logo, other = melted(), stage.shape()
    stage.select(other, logo)
    bpy.ops.raymarch.copy_settings(only_look=True)
    assert other.raymarch.sdf.color[:] == pytest.approx(RED)


@pytest.mark.parametrize("inflate", [0, 1])
def test_one_shape_has_the_colors_and_the_outline_of_the_drawing(scene, tmp_path, inflate):
    imported(tmp_path, FACE)
    logo = melted(inflate=inflate, rounding=0)
    assert [item for item in scene.objects if item.raymarch.role != "NONE"] == [logo]
    places = np.random.default_rng(0).uniform((10, 10), (250, 190), (4000, 2))
    places[:200] = places[:200] / 8 + (70, 78)  # round the pupil
    fills = [
        (oracle.norm(places - 100) - 80, RED),
        (20 * oracle.norm((places - (80, 90)) / (30, 20)) - 20, WHITE),
        (oracle.norm(places - (85, 90)) - 10, BLUE),
        (oracle.norm(places - (87, 90)) - 3, WHITE),
        (
            np.maximum((abs(places - (195, 100)) - (45, 30)).max(1), ((27.5, 15) - abs(places - (192.5, 100))).min(1)),
            GREEN,
        ),
    ]
    expected = np.zeros((len(places), 3))
    for distance, color in fills:
        expected[distance < 0] = color
    is_clear = np.min([abs(distance) for distance, _ in fills], axis=0) > (2 if inflate else 0.3)
    places, expected = places[is_clear], expected[is_clear]
    inside = expected.any(axis=1)
    assert np.array_equal(stage.distances(in_world(*places)) < 0, inside)
    assert colors(*places[inside]) == pytest.approx(expected[inside], abs=1e-6)
    # Walls, and joints beyond them, have the nearest colour.
    assert colors((240, 100), (270, 100), (200, 60), (20, 100), (100, 5)) == pytest.approx(
        np.array([GREEN] * 3 + [RED] * 2)
    )


def test_a_logo_moves_as_one_and_follows_its_hidden_curves_and_materials(scene, tmp_path):
    fills = imported(tmp_path, FACE).objects
    logo, reader = melted(), stage.SceneReader()
    tables = stage.read(reader).solid.sources.key
    logo.location.x += 50 * UNIT
    assert stage.read(reader).solid.sources.key == tables
    assert colors((130, 90), (150, 150)) == pytest.approx(np.array([BLUE, RED]))
    assert not any(fills[name].visible_get() for name in "vwxyz")
    fills["y"].location.z = 0.001  # the eye now covers its pupil
    assert colors((130, 90)) == pytest.approx(np.array([WHITE]))

    # A render evaluates them too, though they are disabled in it.
    logo.location.x -= 50 * UNIT
    logo.scale, logo.rotation_euler.x = (60, 60, 60), np.pi / 2
    fills["z"].shape_key_add()
    for point in fills["z"].shape_key_add(name="Away").data:
        for name in ("co", "handle_left", "handle_right"):
            getattr(point, name).y += 1000 * UNIT
    stage.key(fills["z"].data.shape_keys, 'key_blocks["Away"].value', {1: 0, 2: 1})
    stage.key(fills["v"], "location", {1: (0, 0, 0), 2: (0, 1000 * UNIT, 0)})
    for frame, expected in ((1, {RED, GREEN, WHITE}), (2, {WHITE})):
        scene.frame_set(frame)
        picture = stage.render()
        assert set(map(tuple, picture[picture[..., 3] == 1][:, :3].round(3).tolist())) == expected


def test_a_duplicate_stays_in_place_when_the_original_is_deleted(scene, tmp_path):
    imported(tmp_path, FACE)
    logo = melted()
    bpy.ops.object.duplicate()
    stage.select(logo)
    bpy.ops.object.delete()
    assert stage.distances(in_world((20, 100), (240, 100))) == pytest.approx(0, abs=0.1 * UNIT)


def test_strokes_hold_together_halfway_through_a_morph(scene):
    """They cross, so a plain mix leaves only where they meet."""
    stage.shape("EXTRUSION", source=bar(0.1, 0)[0], thickness=0.1)
    stage.shape("EXTRUSION", source=bar(0.1, 0.2)[0], thickness=0.1, operation="MORPH", influence=0.5, order=1)
    between = np.linspace(-1.5, 1.5, 50)[:, None] * (np.cos(0.1), np.sin(0.1), 0)
    assert (stage.distances(between) < 0).all()


def test_a_plain_color_takes_the_shapes_finish_and_a_material_is_worn_whole(scene, tmp_path):
    fills = imported(tmp_path, FACE).objects
    gold = fills["v"].data.materials[0] = bpy.data.materials.new("Gold")
    stage.compat.ensure_node_tree(gold).nodes["Principled BSDF"].inputs["Metallic"].default_value = 1
    sdf = melted(metallic=0.5, color=(0, 1, 1)).raymarch.sdf
    points = in_world((100, 150), (230, 100))

    def materials():
        solid = stage.read().shapes.to_mesh()
        found = stage.Sampler(stage.Device(stage.main_shaders()), solid.program).materials(
            points - solid.program.origin
        )
        return found["metallic"].tolist(), solid.operands["material"][solid.rows_of(found)].tolist()

    assert materials() == ([0.5, 1], [0, gold.session_uid])
    sdf.use_source_look = False
    assert materials() == ([0.5, 0.5], [0, 0])
    sdf.use_source_look, sdf.material = True, gold
    assert materials() == ([1, 1], [gold.session_uid] * 2)


def test_fills_that_share_a_curve_leave_no_crack(scene, tmp_path):
    # Both have the same border, but the lower one has cut it in two.
    upper = '<path fill="red" d="M20 100C60 40 140 160 180 100V20H20z"/>'
    imported(
        tmp_path,
        upper + '<path fill="blue" d="M20 100C32 82 47.6 80.2 64.56 84.88C104.2 95.8 152 142 180 100V180H20z"/>',
    )
    melted(rounding=0)
    places = np.random.default_rng(1).uniform((40, 70), (160, 130), (2000, 2))
    thickness = bpy.context.object.raymarch.sdf.thickness
    assert stage.distances(in_world(*places)) == pytest.approx(-thickness, rel=1e-3)


def test_letters_that_overlap_join_and_keep_their_own_colors(scene):
    bpy.ops.object.text_add()
    text = stage.assign(bpy.context.object.data, body="I\nI", size=10, space_line=0.5)
    for color in (RED, BLUE):
        text.materials.append(stage.assign(bpy.data.materials.new("Ink"), diffuse_color=(*color, 1)))
        stage.compat.ensure_node_tree(text.materials[-1]).nodes.clear()
        tree = text.materials[-1].node_tree
        diffuse, output = (tree.nodes.new(kind) for kind in ("ShaderNodeBsdfDiffuse", "ShaderNodeOutputMaterial"))
        diffuse.inputs["Color"].default_value = (*color, 1)
        tree.links.new(diffuse.outputs[0], output.inputs[0])
    text.body_format[2].material_index = 1
    sdf = melted().raymarch.sdf
    across = np.linspace((1.25, 8, 0), (1.25, -6, 0), 200)
    for has_look in (False, True):
        sdf.use_source_look = has_look
        inside = np.flatnonzero(stage.distances(across) < 0)
        assert (np.diff(inside) == 1).all()
    assert stage.sampled("materials", across[inside[[0, -1]]])["color"] == pytest.approx(np.array([RED, BLUE]))


def test_curves_have_true_normals_while_lines_and_corners_stay(scene, tmp_path):
    rounded = '<path d="M20 20h180a20 20 0 0 1 20 20v40h-200z"/>'
    imported(tmp_path, rounded + '<path d="M20 180v-40l100-10l100 10v40z"/>')
    melted(rounding=0)
    turns = np.linspace(0, np.pi / 2, 300)
    outward = np.column_stack([np.cos(turns), np.sin(turns), 0 * turns])
    # Blender's twelve segments would be up to 0.065 off.
    assert oracle.norm(normals(in_world((200, 40)) + 20 * UNIT * outward, 1e-6) - outward).max() < 0.01
    along = np.linspace(0.01, 0.99, 50)[:, None]
    for start, stop in (((40, 20), (200, 20)), ((20, 140), (120, 130))):
        on_line = in_world(*(start + along * np.subtract(stop, start)))
        assert stage.distances(on_line) == pytest.approx(0, abs=0.05 * UNIT)  # the importer rounds the height


def bar(half_width, angle=0.3):
    """A long stroke, and the direction across it."""
    along, across = np.array([(np.cos(angle), np.sin(angle)), (-np.sin(angle), np.cos(angle))])
    corners = [2 * x * along + half_width * y * across for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    return curve_through(corners, closed=True), across


def test_a_stroke_inflates_to_a_round_tube(scene):
    source, _ = bar(0.25)
    stage.shape("EXTRUSION", source=source, thickness=0.05, inflate=1)
    rng = np.random.default_rng(2)
    axis, turns = np.array((np.cos(0.3), np.sin(0.3), 0)), rng.uniform(0, 2 * np.pi, (500, 1))
    outward = np.cos(turns) * np.cross((0, 0, 1), axis) + np.sin(turns) * (0, 0, 1)
    on_tube = rng.uniform(-0.8, 0.8, (500, 1)) * axis + 0.25 * outward
    assert stage.distances(on_tube) == pytest.approx(0, abs=0.002)
    assert oracle.norm(normals(on_tube, 1e-4) - outward).max() < 0.01
    assert stage.distances(on_tube + 0.2 * outward) == pytest.approx(0.2, rel=0.2)


@pytest.mark.parametrize(("inflate", "rounding"), [(0.2, 0), (0.5, 0.05), (0.8, 0.4), (1, 0)])
def test_a_stroke_has_no_ridge_along_its_middle(scene, inflate, rounding):
    source, across = bar(0.25)
    stage.shape("EXTRUSION", source=source, thickness=0.4, inflate=inflate, rounding=rounding)
    step = 0.01
    profile = heights(np.arange(-12, 13)[:, None] * step * across, 1)
    curvature = -np.diff(profile, 2) / step**2
    assert curvature.min() > 0
    assert curvature[11] < 1.1 * curvature.mean()  # a ridge would have it all


@pytest.mark.parametrize("seed", range(4))
def test_a_balloon_stays_in_its_bounds_and_is_no_steeper_than_a_distance(scene, seed):
    rng = np.random.default_rng(seed)
    turns = np.sort(rng.uniform(0, 2 * np.pi, 24))
    spiky = np.column_stack([np.cos(turns), np.sin(turns)]) * rng.uniform(0.2, 1, (24, 1))
    hairline = [(-1, 1.1), (1, 1.2), (1, 1.202), (-1, 1.102)]
    options = {
        "thickness": rng.uniform(0.01, 0.5),
        "rounding": rng.uniform(0, 0.1),
        "inflate": (0.05, 0.3, 0.7, 1)[seed],
    }
    source = curve_through(spiky, hairline, closed=True)
    stage.shape("EXTRUSION", source=source, scale=(1, 1, (1, 0.3, 2, 1)[seed]), **options)
    points, program = rng.uniform(-1.3, 1.3, (20_000, 3)), stage.read().solid
    assert_lipschitz(rng, np.concatenate([points, 3 * points[:2000]]))
    inside = points[stage.distances(points, prune=False) < 0]
    assert len(inside)
    assert (np.abs(inside - program.origin) < program.half_size).all()
    if seed == 3:
        assert (stage.distances(np.linspace((-0.9, 1.106, 0), (0.9, 1.196, 0), 300)) < 0).all()


def test_inflating_starts_from_the_flat_shape(scene, tmp_path):
    imported(tmp_path, FACE)
    sdf = melted().raymarch.sdf
    points = np.random.default_rng(3).uniform((0, 0, -30), (250, 200, 30), (3000, 3)) * UNIT
    flat = stage.distances(points, prune=False)
    sdf.inflate = 1e-3
    assert stage.distances(points, prune=False) == pytest.approx(flat, abs=0.01 * UNIT)


def test_a_logo_without_fills_is_named(scene, tmp_path):
    collection = imported(tmp_path, '<path fill="none" d="M0 0h300v200"/>')
    stage.shape("EXTRUSION", name="Logo", source_collection=collection)
    assert stage.problems() == ["Logo: its source, drawing.svg, has no filled curve"]


@pytest.mark.parametrize("inflate", [0, 1])
def test_a_mesh_of_a_logo_has_crisp_borders_and_its_smallest_fill(scene, tmp_path, inflate):
    imported(tmp_path, FACE)
    melted(inflate=inflate)
    solid = stage.read().shapes.to_mesh()
    with meshing_device() as device:
        mesher = Mesher(device, solid, solid.operands["material"])
        surface = run_to_end(budgets._in_coarse_cells(mesher, 8000, cleans=not inflate))  # cleaning merges flat faces
    first, second, third, fourth = surface.positions[surface.faces.T] / UNIT
    areas = np.cross(third - first, fourth - second)[:, 2].clip(0) / 2
    shades = surface.materials["color"][surface.samples]
    assert areas[np.ptp(shades, axis=1).max(axis=1) > 0.01].sum() < 1
    assert areas[(shades == BLUE).all(axis=(1, 2))].sum() == pytest.approx(np.pi * (10**2 - 3**2), rel=0.05)


def test_an_offset_text_is_its_letters_grown(scene):
    """Its outline crosses itself at inner corners, where Blender's own fill goes wrong."""
    bpy.ops.object.text_add()
    text = stage.assign(bpy.context.object.data, body="Melt Wake&", size=1.6)
    melted(rounding=0, thickness=1)
    points = np.random.default_rng(4).uniform((0, -0.1, 0), (7.5, 1.3, 0), (20_000, 3))
    plain = stage.distances(points, prune=False)
    text.offset = offset = 0.02
    is_inside = stage.distances(points, prune=False) < 0
    assert is_inside[plain < 0.5 * offset].mean() > 0.999
    assert not is_inside[plain > 4 * offset].any()  # the mitres of sharp corners reach far
