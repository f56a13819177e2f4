"""A moving frame that redoes only what a change can reach looks like one that redoes everything."""

import bpy
import counts
import numpy as np
import pytest
import scenes
import stage

from raymarch_sonar.raymarch_addon.core import difference
from raymarch_sonar.raymarch_addon.render.renderer import ViewportQuality
from raymarch_sonar.raymarch_addon.render.shapes import pixel_grid
from raymarch_sonar.raymarch_addon.render.shapes.shadow_catcher import CaughtShadows

pytestmark = pytest.mark.arithmetic


def scattered_shapes(rng, **material):
    """Returns shapes and groups with cuts, paint, shells and deformations, on a floor under two lamps."""
    scene = scenes.on_a_floor((0, -7, 5))
    scene.render.resolution_percentage = 12
    lamp = stage.assign(bpy.data.lights.new("Lamp", "POINT"), energy=300, shadow_soft_size=0.3)
    stage.link(bpy.data.objects.new("Lamp", lamp)).location = (-3, 1, 3)
    items = []
    for index in range(48):
        options = {"blend": rng.uniform(0, 0.1), "order": index, "rotation": rng.uniform(0, 6, 3)}
        options |= {name: amount * (rng.random() < 0.08) for name, amount in (("twist", 1), ("shell", 0.05))}
        if index % 4 == 0:
            items.append(group := stage.group((index // 4 % 4 * 2 - 3, index // 16 * 2 - 2, 0), **options))
        options["operation"] = rng.choice(["UNION", "UNION", "SUBTRACT", "PAINT"]) if index % 4 > 1 else "UNION"
        options |= {"scale": rng.uniform(0.15, 0.3, 3), "parent": group, "color": rng.random(3), **material}
        items.append(stage.shape(rng.choice(["SPHERE", "BOX", "CYLINDER"]), rng.uniform(-0.25, 0.25, 3), **options))
    return items


def local_edit(rng, items):
    item = items[rng.integers(len(items))]
    edits = [
        lambda: setattr(item, "location", item.location + type(item.location)(rng.uniform(-0.4, 0.4, 3))),
        lambda: setattr(item, "rotation_euler", rng.uniform(0, 6, 3)),
        lambda: setattr(item, "scale", item.scale * rng.uniform(0.9, 1.1)),
        lambda: stage.assign(item.raymarch.sdf, color=rng.random(3), blend=rng.uniform(0, 0.1)),
    ]
    edits[rng.choice(len(edits), p=(0.55, 0.15, 0.15, 0.15))]()


def picture_of(counter):
    return counter.renderer.device.read(counter.layer.color)


def redrawn_share(counter):
    spans = counter.renderer.device.read(counter.layer.solids.patch.tiles.texture)
    return (spans[..., 2:] - spans[..., :2]).prod(axis=-1).sum() / np.prod(counter.layer.solids.surface.rays.view.size)


@pytest.mark.parametrize(
    ("seed", "material"),
    list(enumerate([{"reflectivity": 0.6, "roughness": 0}, {"reflectivity": 0.5, "roughness": 0.25}])),
)
def test_patched_frames_look_like_whole_ones(scene, monkeypatch, seed, material):
    as_in_a_large_picture(monkeypatch)
    rng = np.random.default_rng(seed)
    items = scattered_shapes(rng, **material)
    kept, whole = (counts.Counter(bpy.context.scene) for _ in range(2))
    kept.draw(patches=True)
    patched_pictures = patched_fields = 0
    for step in range(6):
        local_edit(rng, items)
        assert "read-backs" not in kept.draw(patches=True)
        whole.draw()
        patched_pictures += kept.layer.solids.patch is not None
        patched_fields += kept.layer.solids.field.is_patched
        # Shadows are sampled at other places in other cells, and mirrors see meshes from another point.
        assert stage.differing(picture_of(kept), picture_of(whole), 0.08) < 0.003, step
    assert min(patched_pictures, patched_fields) >= 4
    kept.draw()
    assert np.array_equal(picture_of(kept), picture_of(whole))


def test_among_the_same_cells_a_patch_is_exact(scene):
    """The dragged shape stays within the others' bounds, and is no mirror. So both ways sample the same places."""
    scene = scenes.one_moving(scenes.heaps("CYLINDER", 180), 53)
    scene.render.resolution_percentage = 20
    for item in scene.objects:
        item.raymarch.sdf.reflectivity = 0.5 * (item.raymarch.sdf.order < 30)
    kept, whole = counts.Counter(scene), counts.Counter(scene)
    for frame in (1, 6, 12):
        scene.frame_set(frame)
        kept.draw(patches=True)
    whole.draw()
    assert kept.layer.solids.field.is_patched
    assert redrawn_share(kept) < 0.3
    assert stage.differing(picture_of(kept), picture_of(whole), 0.02) == 0


@pytest.mark.parametrize("resolution", [1, 0.71])
def test_a_mesh_that_moves_too_catches_its_shadows(scene, resolution):
    scene = scenes.one_moving(scenes.heaps("CYLINDER", 180), 53)
    scene.render.resolution_percentage, scene.raymarch.shading, scene.raymarch.bounces = 20, "STUDIO", 0
    stage.key(stage.plane(1), "location", {1: (-3, -1, -0.6), 12: (-1.5, -0.9, -0.3)})
    kept, whole, quality = counts.Counter(scene), counts.Counter(scene), ViewportQuality(resolution)
    for frame in (1, 6, 12):
        scene.frame_set(frame)
        kept.draw(patches=True, preview=quality)
    whole.draw(preview=quality)
    assert kept.renderer.device.last("caught shadows", CaughtShadows).is_patched
    assert redrawn_share(kept) < 0.4
    assert stage.differing(picture_of(kept), picture_of(whole), 0.02) < 1e-4


def as_in_a_large_picture(monkeypatch):
    """Shadows are then traced on a coarser grid, and tiles look into their neighbours."""
    for least in ("_MIN_HALVED_HEIGHT", "_MIN_REFINED_HEIGHT"):
        monkeypatch.setattr(pixel_grid, least, 0)


def change_after(edit):
    before = stage.read().solid
    edit()
    return difference.difference(before, stage.read().solid, with_materials=True)


def test_a_change_that_may_show_anywhere_is_not_local(scene, monkeypatch):
    ground, group = stage.shape("PLANE", (0, 0, -2), order=-1), stage.group(twist=1, order=9)
    first, *_ = (stage.shape("BOX", (3 * x, 0, 0), order=x) for x in range(1, 9))
    member, _ = (stage.shape("BOX", (0, y, 0), parent=group) for y in (0, 5))

    def nudge(item):
        return lambda: setattr(item, "rotation_euler", (item.rotation_euler.x + 0.1, 0, 0))

    assert change_after(nudge(first)).radii == pytest.approx([3**0.5] * 2)
    assert (change_after(nudge(member)).radii > 6).all()  # the whole twisted group
    assert change_after(nudge(ground)) is None
    assert change_after(lambda: stage.assign(first.raymarch.sdf, operation="INTERSECT")) is None
    assert change_after(lambda: stage.assign(first.raymarch.sdf, operation="MORPH", influence=0.5)) is None
    assert change_after(nudge(member)) is None  # a morph brings distant shapes to the surface
    assert change_after(lambda: bpy.data.objects.remove(first)) is None

    # As it would be with a deformation that is newer than the list.
    known = tuple(name for name in difference._LOCAL_NODE_FIELDS if name != "twist")
    monkeypatch.setattr(difference, "_LOCAL_NODE_FIELDS", known)
    assert change_after(nudge(member)) is None
    assert change_after(lambda: stage.assign(group.raymarch.sdf, twist=0)) is None
    assert change_after(nudge(member)) is not None


@pytest.mark.parametrize("seed", range(4))
def test_no_surface_moves_outside_the_balls(scene, seed):
    rng = np.random.default_rng(seed)
    items = scattered_shapes(rng)
    points = rng.uniform(-1, 1, (40_000, 3)) * (3.5, 2.5, 0.6)
    before = stage.distances(points, prune=False)
    change = change_after(lambda: local_edit(rng, items))
    after = stage.distances(points, prune=False)
    gaps = (np.linalg.norm(points[:, None] - change.centres, axis=2) - change.radii) / change.slacks
    is_safe = (gaps.min(axis=1, initial=np.inf) > np.maximum(before, 0) + 0.01) & (before > -0.01)
    assert is_safe.mean() > 0.3
    assert after[is_safe] == pytest.approx(before[is_safe], abs=5e-4)


def test_mirrors_that_all_move_keep_their_probe_until_they_rest(scene):
    scene = scenes.clump(reflectivity=0.6, roughness=0)
    stage.assign(scene.raymarch, shadows=False, ambient_occlusion=False)
    scene.render.resolution_percentage = 12
    stage.cube((0, 2.5, 0), 0.7)
    kept, whole = counts.Counter(scene), counts.Counter(scene)
    assert kept.draw(patches=True)["probe_face"] > 0
    scene.frame_set(scenes.FRAMES)
    assert "probe_face" not in kept.draw(patches=True)
    whole.draw()
    assert not kept.layer.solids.is_exact
    assert stage.differing(picture_of(kept), picture_of(whole), 0.08) < 0.003
    kept.draw()
    assert np.array_equal(picture_of(kept), picture_of(whole))
