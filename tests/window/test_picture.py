"""Screenshots against the maths."""

import bpy
import gpu
import numpy as np
import oracle
import pytest
import screen
import stage
from screen import steps

from raymarch_sonar.raymarch_addon import compat
from raymarch_sonar.raymarch_addon.output import handlers
from raymarch_sonar.raymarch_addon.output.viewport.overlay import overlay

CENTRE, COLOR = (1.2, -2, -0.3), (0.8, 0.1, 0.02)


def populate():
    """The start-up cube, a ball that the grid runs through, and rings that reach far across the grid."""
    scene = bpy.context.scene
    stage.assign(scene.raymarch, shading="FLAT", viewport_samples=1, show_wires=False)
    scene.view_settings.view_transform = "Standard"
    stage.shape(location=CENTRE, color=COLOR)
    stage.emitter((0.5, -0.5, 0.4), amplitude=1.6, exponent=1.5, range=500, color=(0, 0.8, 0.3))
    stage.select()
    screen.space().region_3d.view_distance = 10


def eroded(mask):
    for axis in (0, 1):
        mask = np.all([np.roll(mask, shift, axis) for shift in range(-2, 3)], axis=0)
    return mask


def on_grid(origins, directions):
    squares = np.floor(origins - directions * (origins[..., 2:] / directions[..., 2:]))[..., :2]
    return np.any([(squares != np.roll(squares, 1, axis)).any(axis=-1) for axis in (0, 1)], axis=0)


def check(*, has_cube=True, see_through=False, over_meshes=0.03, off_wires=False, strays=15, within=None):
    """Compares each region with and without the effect."""
    scene = bpy.context.scene
    shots = []
    for shown in (False, True):
        scene.raymarch.show_sonar = scene.raymarch.show_sdf = shown
        yield from screen.settle()
        shots.append([screen.grab(region, within) for region in screen.regions(within)])
    for region, plain, drawn in zip(screen.regions(within), *shots, strict=True):
        rays = screen.rays(region)
        ball, cube = (oracle.hit_sphere(*rays, CENTRE, 1), oracle.hit_box(*rays, 0, 1) + (0 if has_cube else np.inf))
        on_ball = np.isfinite(ball) if see_through else ball < cube
        points = oracle.points_at(*rays, np.where(on_ball, ball, cube))
        seconds = scene.frame_current / 24
        layer = oracle.with_rings(on_ball[..., None] * (*COLOR, 1), points, [scene.objects["Emitter"]], seconds)
        error = np.abs(drawn**0.4545 - (layer[..., :3] + (1 - layer[..., 3:]) * plain) ** 0.4545).max(axis=-1)
        stray = np.argwhere(eroded(np.isinf(ball) & np.isinf(cube)) & (error > 0.02))
        # Where wires cross, and on the rim of a bone, a pixel or two can pass for a surface.
        assert len(stray) <= strays, f"rings on the grid or the sky, at {stray[:12].tolist()}"
        assert eroded(on_ball).sum() > 150
        assert (error[eroded(on_ball)] > 0.03).mean() < (0.05 if see_through else 0.002), "holes in the shape"
        on_cube = np.isfinite(cube) & np.isinf(ball)
        if off_wires:  # the grid and the cube's own edges show through it, and are drawn over the rings
            on_cube &= np.abs(np.gradient(plain.sum(axis=-1) ** 0.4545)).max(axis=0) < 0.005
            on_cube &= ~on_grid(*rays)  # its lines can be as grey as the cube
            assert eroded(on_cube).sum() > 1000
        if has_cube and (on_cube := eroded(on_cube)).any():
            assert (error[on_cube] > 0.04).mean() < over_meshes, "wrong rings on the mesh"


def orthographic(space):
    space.region_3d.view_perspective = "ORTHO"


def camera(space):
    stage.assign(bpy.context.scene.camera.data, shift_x=0.07, shift_y=-0.05, show_passepartout=False)
    stage.assign(space.region_3d, view_perspective="CAMERA", view_camera_zoom=20, view_camera_offset=(0.04, -0.02))


def quad(space):
    bpy.ops.screen.region_quadview()


def large_interface(space):
    bpy.context.preferences.view.ui_scale = 1.6


def heavy_meshes(_space):
    """These take Blender's depth, with the overlays' pixels repaired."""
    bpy.data.objects["Cube"].modifiers.new("Heavy", "TRIANGULATE")


def heavy_orthographic(space):
    heavy_meshes(space), orthographic(space)


def no_overlays(space):
    space.overlay.show_overlays = False


def in_front(space):
    bpy.data.objects["Cube"].show_in_front = True


def edit_mode(space):
    stage.select(bpy.data.objects["Cube"])
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="DESELECT")


def pose_mode(space):
    bpy.ops.object.armature_add(location=(-2, 2, 1))
    bpy.ops.object.mode_set(mode="POSE")


def sculpt_mode(space):
    stage.select(bpy.data.objects["Cube"])
    bpy.ops.object.mode_set(mode="SCULPT")
    bpy.context.tool_settings.sculpt.show_brush = False  # an earlier test may have left the mouse on the cube


@pytest.mark.parametrize(
    "change",
    [
        None,
        orthographic,
        camera,
        quad,
        large_interface,
        heavy_meshes,
        heavy_orthographic,
        no_overlays,
        in_front,
        edit_mode,
        pose_mode,
        sculpt_mode,
    ],
)
@steps
def test_solid_views(change):
    populate()
    if change:
        change(screen.space())
    yield from check(over_meshes=0.1 if change in (quad, edit_mode) else 0.04, strays=30 if change is pose_mode else 15)


@steps
def test_local_view():
    populate()
    stage.shape(location=(0, 0, 2), name="Left out")
    stage.select(bpy.data.objects["Shape"], bpy.data.objects["Emitter"])
    bpy.ops.view3d.localview(frame_selected=False)
    stage.select()
    yield from check(has_cube=False)


@pytest.mark.parametrize("shading", ["SOLID", "WIREFRAME"])
@steps
def test_x_ray(shading):
    populate()
    stage.assign(screen.space().shading, type=shading, show_xray=True)
    yield from check(see_through=shading == "WIREFRAME", over_meshes=0.01, off_wires=True)


@pytest.mark.parametrize("overlays", [True, False])
@steps
def test_a_cycles_preview_converges_under_the_effect(overlays):
    populate()
    scene = bpy.context.scene
    scene.render.engine, scene.render.preview_pixel_size, scene.cycles.preview_samples = "CYCLES", "4", 1
    scene.raymarch.show_sonar = scene.raymarch.show_sdf = False
    bpy.data.objects["Light"].hide_viewport = True
    screen.space().overlay.show_overlays, screen.space().shading.type = overlays, "RENDERED"
    yield 1.5
    yield from check(over_meshes=0.08)
    with screen.Redraws() as redraws:
        yield 0.6
    assert redraws.count == 0


@pytest.mark.eevee
@pytest.mark.parametrize("shading", ["MATERIAL", "RENDERED"])
@steps
def test_eevee_views(shading):
    populate()
    bpy.context.scene.render.engine, bpy.context.scene.eevee.taa_samples = compat.EEVEE, 1
    x, y = screen.pixel_of((0, 0, 1))
    bpy.context.scene.raymarch.show_sonar = False
    screen.space().shading.type = shading
    yield 1
    yield from screen.until(
        lambda: screen.grab()[y, x].min() > 0.15 and not bpy.app.is_job_running("SHADER_COMPILATION"), 200
    )
    yield from check(over_meshes=0.1)


@steps
def test_a_second_window_draws_and_closes():
    populate()
    bpy.ops.wm.window_new()
    yield 0.5
    second = bpy.context.window_manager.windows[1]
    space = screen.area(second).spaces[0]
    space.region_3d.view_distance = 14
    stage.assign(space.overlay, **{name: getattr(screen.space().overlay, name) for name in screen.WITHOUT_GRID})
    yield from check(within=second, over_meshes=0.06)
    with bpy.context.temp_override(window=second):
        bpy.ops.wm.window_close()
    yield from check()


@steps
def test_a_selected_shape_shows_as_a_ghost_and_a_selected_emitter_as_a_wire():
    screen.space().region_3d.view_distance = 8
    stage.select()
    plain = yield from screen.picture()
    bpy.ops.raymarch.add_shape()
    ghost = yield from screen.picture()
    x, y = screen.pixel_of((0, 0.3, 0.3))
    assert ghost[y, x, 0] - ghost[y, x, 2] > 0.05 > abs(plain[y, x, 0] - plain[y, x, 2])
    stage.select()
    assert (yield from screen.picture())[y, x] == pytest.approx(plain[y, x], abs=0.01)
    bpy.ops.raymarch.add_emitter()
    sky = eroded(np.isinf(oracle.hit_box(*screen.rays(), 0, 1.1)))
    wired = yield from screen.picture()
    assert ((wired - plain)[sky, 2] > 0.03).sum() > 200


@steps
def test_a_new_box_does_not_fight_with_the_start_up_cube():
    bpy.ops.raymarch.add_shape(shape="BOX")
    stage.select()
    redness = (yield from screen.picture()) @ (1, 0, -1)
    assert redness[eroded(np.isfinite(oracle.hit_box(*screen.rays(), (0, 0, 0.5), (0.9, 0.9, 0.3))))].max() < 0.05


@steps
def test_wires_in_front_of_a_shape_stay_and_those_behind_it_go():
    populate()
    towards = np.array(screen.space().region_3d.view_rotation.to_matrix())[:, 2]
    counts = []
    for distance in (1.6, -0.2):
        wire = stage.assign(stage.empty("Wire", location=CENTRE + distance * towards), empty_display_size=0.3)
        shown = yield from screen.picture()
        counts.append(
            (shown[eroded(np.isfinite(oracle.hit_sphere(*screen.rays(), CENTRE, 0.9)))].max(axis=-1) < 0.1).sum()
        )
        bpy.data.objects.remove(wire)
    assert counts[0] > 20
    assert counts[1] == 0


@steps
def test_a_still_view_smooths_its_edges_and_then_stops_drawing():
    populate()
    bpy.context.scene.raymarch.show_sonar = screen.space().overlay.show_overlays = False
    rim = ~eroded(np.isinf(oracle.hit_sphere(*screen.rays(), CENTRE, 1)))
    blended = []
    for count in (1, 8):
        bpy.context.scene.raymarch.viewport_samples = count
        redness = (yield from screen.picture())[rim] @ (1, 0, -1)
        blended.append(((redness > 0.1) & (redness < 0.7)).sum())
    assert blended[0] == 0
    assert blended[1] > 40
    with screen.Redraws() as redraws:
        yield 0.7
    assert redraws.count == 0


@steps
def test_state_left_by_another_add_on_does_no_harm_and_ours_is_put_back():
    populate()
    seen = []

    def state():
        return (
            gpu.state.blend_get(),
            gpu.state.depth_test_get(),
            gpu.state.depth_mask_get(),
            gpu.matrix.get_model_view_matrix(),
        )

    def careless():
        gpu.state.blend_set("MULTIPLY")
        gpu.state.depth_test_set("GREATER")
        gpu.state.face_culling_set("FRONT")
        gpu.matrix.translate((1, 2, 3))
        before = state()
        overlay.draw()
        seen.append(before == state())

    handlers.draw_handler.stop()
    handle = bpy.types.SpaceView3D.draw_handler_add(careless, (), "WINDOW", "POST_VIEW")
    try:
        yield from check()
        stage.select(bpy.data.objects["Emitter"])
        bpy.context.scene.raymarch.show_wires = True
        yield from screen.settle()
    finally:
        bpy.types.SpaceView3D.draw_handler_remove(handle, "WINDOW")
        handlers.draw_handler.start()
    assert set(seen) == {True}
