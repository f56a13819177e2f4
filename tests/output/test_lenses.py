"""The layer against what Cycles sees through the same camera."""

import bpy
import numpy as np
import pytest
import stage
from test_compositor import coverage_error, glowing

from raymarch_sonar.raymarch_addon import compat
from raymarch_sonar.raymarch_addon.output.layer import graph
from raymarch_sonar.raymarch_addon.output.status import status

PANORAMAS = bpy.types.Camera.bl_rna.properties["panorama_type"].enum_items.keys()


@pytest.mark.parametrize("kind", PANORAMAS)
def test_panoramas_line_up_with_cycles(scene, kind):
    scene.raymarch.render_samples = 8
    stage.aim(scene.camera, (0.2, -0.3, 0.1), (1, 4, 1))
    stage.assign(scene.camera.data, type="PANO", panorama_type=kind, fisheye_fov=4.5, shift_x=0.04, shift_y=-0.03)
    stage.assign(scene.camera.data, longitude_min=-2.5, latitude_max=1.4, fisheye_lens=9)
    rng = np.random.default_rng(1)
    for direction in [(0, 1, 0.2), *rng.normal(size=(24, 3))]:
        stage.plane(1.5, 4 * np.array(direction) / np.linalg.norm(direction), rng.uniform(0, 3, 3))
    error, _ = coverage_error(scene, 64)
    bpy.data.batch_remove(bpy.data.meshes)
    scene.render.use_compositing = False
    error = error[stage.render()[..., 3] == 0]  # Cycles is opaque outside the lens
    assert error.max() < 0.35
    assert error.mean() < 0.012


def test_a_bladed_aperture_blurs_as_in_cycles(scene):
    scene.raymarch.render_samples = 32
    stage.plane(0.5, rotation=(np.pi / 2, 0, 0)), stage.plane(0.5, (1.5, 0, 0), (np.pi / 2, 0, 0))
    stage.assign(scene.camera.data.dof, use_dof=True, focus_distance=3, aperture_fstop=0.07)
    stage.assign(scene.camera.data.dof, aperture_blades=3, aperture_rotation=0.5)
    error, area = coverage_error(scene, 256)
    assert error.sum() < 0.12 * area


@pytest.mark.parametrize(
    ("engine", "fstop"), [("CYCLES", 1.5), pytest.param(compat.EEVEE, 0.2, marks=pytest.mark.eevee)]
)
def test_an_orthographic_lens_blurs_as_in_the_engine(scene, engine, fstop):
    scene.raymarch.render_samples = 32
    stage.aim(scene.camera, (0, -8, 0))
    stage.assign(scene.camera.data, type="ORTHO", ortho_scale=8)
    stage.assign(scene.camera.data.dof, use_dof=True, focus_distance=3, aperture_fstop=fstop)
    stage.plane(1.5, (-2, -5, 0), (np.pi / 2, 0, 0)), stage.plane(1.5, (1.5, -1, 0), (np.pi / 2, 0, 0))
    error, area = coverage_error(scene, 256, engine)
    assert error.sum() < 0.08 * area


def test_a_shape_blurs_through_an_orthographic_lens_as_a_mesh_does(scene):
    scene.raymarch.render_samples, scene.raymarch.shading = 16, "FLAT"
    stage.assign(scene.camera.data, type="ORTHO", ortho_scale=6)
    stage.assign(scene.camera.data.dof, use_dof=True, focus_distance=3, aperture_fstop=1)
    box = stage.shape("BOX")
    of_shape = stage.render()[..., 3]
    bpy.data.objects.remove(box)
    stage.cube(), stage.emitter(amplitude=99, exponent=0.1, falloff=0, range=99)
    assert ((of_shape > 0.1) & (of_shape < 0.9)).mean() > 0.1
    assert stage.render()[..., 3] == pytest.approx(of_shape, abs=0.05)


def render_views(scene, folder):
    compat.set_file_format(scene.render.image_settings, "PNG")
    scene.render.image_settings.color_mode, scene.render.filepath = "RGBA", f"{folder}/"
    scene.render.dither_intensity = 0
    bpy.ops.render.render(animation=True)
    return np.array([stage.load(path) for path in sorted(folder.iterdir())])


@pytest.mark.parametrize(
    ("mode", "pivot"),
    [("OFFAXIS", "LEFT"), ("OFFAXIS", "CENTER"), ("PARALLEL", "RIGHT"), ("TOE", "CENTER"), ("TOE", "LEFT"), ("", "")],
)
def test_each_eye_lines_up_with_cycles(scene, tmp_path, mode, pivot):
    scene.raymarch.render_samples, scene.frame_end, scene.render.use_multiview = 8, 1, True
    if mode:
        stage.assign(scene.camera.data.stereo, convergence_mode=mode, pivot=pivot)
        stage.assign(scene.camera.data.stereo, interocular_distance=0.8, convergence_distance=5)
        scene.camera.data.sensor_fit = "VERTICAL" if pivot == "CENTER" else "AUTO"
    else:
        scene.render.views_format, scene.camera.name = "MULTIVIEW", "Eye_L"
        stage.aim(stage.link(scene.camera.copy()), (4, -9, 1)).name = "Eye_R"
    stage.cube().rotation_euler = (0.3, 0.4, 0.5)
    stage.emitter(amplitude=99, exponent=0.1, falloff=0, range=99)
    alone = render_views(scene, tmp_path / "alone")[..., 3]
    scene.render.engine, scene.render.film_transparent = "CYCLES", True
    stage.assign(scene.cycles, samples=16, use_denoising=False)
    theirs = render_views(scene, tmp_path / "theirs")[..., 3]
    assert np.abs(theirs[0] - theirs[1]).mean() > 0.01
    assert np.abs(alone - theirs).mean() < 0.003

    bpy.ops.raymarch.enable_render()
    output = graph.marked(scene, "output")[0]
    output.id_data.links.new(graph.effect_nodes(scene)[0].outputs["Raymarch"], output.inputs[0])
    assert render_views(scene, tmp_path / "ours")[..., 3] == pytest.approx(alone, abs=0.005)


@pytest.mark.parametrize("cause", ["spherical stereo", "depth of field"])
def test_a_camera_that_cannot_be_matched_fails_with_the_cause(scene, tmp_path, cause):
    glowing(stage.cube()), stage.emitter()
    stage.assign(scene.camera.data, type="PANO").dof.use_dof = cause == "depth of field"
    scene.render.use_multiview = scene.camera.data.stereo.use_spherical_stereo = cause == "spherical stereo"
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising, scene.frame_end = "CYCLES", 1, False, 1
    bpy.ops.raymarch.enable_render()
    assert (render_views(scene, tmp_path) == (1, 0, 1, 1)).all()
    assert "Camera: the layer cannot match" in status.render_failure
    assert cause in status.render_failure
