"""Native shapes and sonar in the real window: under F12, where the engine has a thread of its own, and in viewports."""

import bpy
import pytest
import screen
import stage
from screen import steps
from test_rendering import f12

from raymarch_sonar.raymarch_addon import compat
from raymarch_sonar.raymarch_addon.output.native_shapes import preview


@steps
@pytest.mark.parametrize(
    "engine",
    [
        "CYCLES",
        pytest.param("BLENDER_WORKBENCH", marks=pytest.mark.needs_opengl),
        pytest.param(compat.EEVEE, marks=pytest.mark.eevee),
    ],
)
def test_f12_after_the_first_add_equals_stills_from_a_script(tmp_path, engine):
    scene = bpy.context.scene
    stage.assign(scene.render, engine=engine, resolution_percentage=5, use_motion_blur=True)
    stage.assign(scene.cycles, samples=1, use_denoising=False)
    stage.assign(scene.raymarch, render_samples=1, show_sdf=False, show_sonar=False)
    scene.eevee.taa_render_samples, scene.frame_end = 1, 2
    with screen.context():
        bpy.ops.raymarch.add_shape()
    shape = bpy.context.view_layer.objects.active
    stage.key(shape, "location", {0: (2, -3, 0), 4: (2, 3, 0)})
    stage.emitter((2, -2, 2))
    scene.raymarch.render_sonar = "NATIVE" if engine == "CYCLES" else "LAYER"
    assert scene.raymarch.render_shapes == "NATIVE"
    before = len(bpy.data.objects), len(bpy.data.meshes), len(bpy.data.materials)
    stills = {}
    for frame in (2, 1):
        scene.frame_set(frame)
        stills[frame] = stage.render()
    assert stage.differing(*stills.values()) > 0.02
    scene.render.filepath = f"{tmp_path}/"
    yield from f12(animation=True)
    for frame, still in stills.items():
        assert stage.differing(stage.load(tmp_path / f"{frame:04}.exr"), still) == 0
    yield from screen.until(lambda: (len(bpy.data.objects), len(bpy.data.meshes), len(bpy.data.materials)) == before)


def is_previewed():
    return preview.is_shown_in(screen.window().view_layer.depsgraph)


def previews():
    return [item for item in bpy.data.objects if item.name.endswith("(Preview)")]


@steps
def test_a_rendered_view_shows_native_shapes_at_rest_and_the_overlay_in_motion(tmp_path):
    scene, space = bpy.context.scene, screen.space()
    bpy.data.objects.remove(bpy.data.objects["Cube"])
    stage.assign(scene.cycles, preview_samples=1, max_bounces=0)
    scene.render.engine, scene.render.preview_pixel_size = "CYCLES", "4"
    scene.raymarch.render_shapes, scene.raymarch.viewport_samples = "NATIVE", 1
    # Cycles shows this material as green, and the overlay shows its viewport colour.
    material = stage.assign(bpy.data.materials.new("Green"), diffuse_color=(1, 0, 0, 1))
    tree = compat.ensure_node_tree(material)
    emission = tree.nodes.new("ShaderNodeEmission")
    green = tree.nodes.new("ShaderNodeRGB").outputs[0]
    green.default_value = (0, 1, 0, 1)
    tree.links.new(green, emission.inputs["Color"])
    tree.links.new(emission.outputs[0], tree.get_output_node("ALL").inputs["Surface"])
    shape = stage.shape(material=material, scale=2)
    scene.raymarch.shading, scene.view_settings.view_transform = "FLAT", "Standard"
    space.overlay.show_overlays, space.shading.type = False, "RENDERED"

    def shows(channel):
        x, y = screen.pixel_of(shape.location)
        color = screen.grab()[y, x]
        return color[channel] > 0.9 and color.sum() < 1.1

    yield from screen.until(lambda: is_previewed() and shows(1))
    with screen.context():
        bpy.ops.ed.undo_push(message="At rest")
    yield from screen.settle()
    # Nothing is written while it rests, so Cycles converges.
    updates, first = [], previews()[0].session_uid
    bpy.app.handlers.depsgraph_update_post.append(note := lambda *_: updates.append(1))
    yield 1.0
    bpy.app.handlers.depsgraph_update_post.remove(note)
    assert not updates

    stage.link(bpy.data.objects.new("Other", None))
    yield 0.6
    assert [item.session_uid for item in previews()] == [first]

    for step in range(1, 200):
        shape.location.x = step / 100
        yield 0.02
        assert not is_previewed()
        if step > 2 and shows(0):
            break
    assert shows(0)
    yield from screen.until(lambda: is_previewed() and shows(1))

    with screen.context():
        bpy.ops.ed.undo_push(message="Moved")
        bpy.ops.ed.undo()
    assert not previews()
    yield from screen.until(is_previewed)
    with screen.context():
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"), copy=True)
    with bpy.data.libraries.load(str(tmp_path / "saved.blend")) as (saved, _):
        assert not [name for name in saved.objects + saved.meshes if "Surface" in name]
    yield from screen.until(is_previewed)
    assert all(item.is_runtime_data and item.data.is_runtime_data for item in previews())  # so not in quit.blend either
    screen.space().shading.type = "SOLID"
    yield from screen.until(lambda: not previews())


@steps
def test_an_export_from_the_menu_has_no_preview_objects(tmp_path):
    scene = bpy.context.scene
    stage.assign(scene.cycles, preview_samples=1, max_bounces=0)
    scene.render.engine, scene.render.preview_pixel_size = "CYCLES", "8"
    scene.raymarch.render_shapes, scene.raymarch.viewport_samples, scene.raymarch.shading = "NATIVE", 1, "FLAT"
    bpy.context.preferences.view.filebrowser_display_type = "WINDOW"
    stage.shape(location=(3, 0, 0))
    screen.space().shading.type, path = "RENDERED", tmp_path / "scene.obj"
    yield from screen.until(is_previewed)
    with screen.context():
        bpy.ops.wm.obj_export("INVOKE_DEFAULT", filepath=str(path))
    yield 0.5
    browser = bpy.context.window_manager.windows[-1]
    (area,) = browser.screen.areas
    with bpy.context.temp_override(window=browser, area=area):
        bpy.ops.file.execute()
    yield from screen.until(path.exists)
    assert [line for line in path.read_text().splitlines() if line.startswith("o ")] == ["o Cube"]
    yield from screen.until(is_previewed)


@steps
def test_a_material_that_is_taken_or_copied_from_the_preview_stays():
    scene = bpy.context.scene
    stage.assign(scene.cycles, preview_samples=1, max_bounces=0)
    scene.render.engine, scene.render.preview_pixel_size = "CYCLES", "8"
    scene.raymarch.render_shapes, scene.raymarch.viewport_samples, scene.raymarch.shading = "NATIVE", 1, "FLAT"
    shape, screen.space().shading.type = stage.shape(location=(3, 0, 0)), "RENDERED"
    yield from screen.until(is_previewed)
    material, slots = previews()[0].active_material, bpy.data.objects["Cube"].data.materials
    slots.append(material), slots.append(material.copy())
    first, shape.location.x = previews()[0].session_uid, 4
    yield from screen.until(lambda: is_previewed() and previews()[0].session_uid != first)
    assert [own.is_runtime_data for own in slots] == [False] * 3
