"""Reads how a render's camera sees: its eyes, its aperture, and any panoramic projection."""

from math import atan
from typing import NamedTuple

import numpy as np
from bpy.types import Camera, Depsgraph, Object, Scene
from mathutils import Matrix

from ... import compat
from ...core import panorama
from ...core.arrays import Array, transformed
from ...core.problems import RaymarchError
from ...core.view import View
from ..access import present, scene_of
from .cameras import camera_view, render_size

_SIDES = {"left": 1, "right": -1}
_EEVEE_PARALLEL_LENS = 0.04  # for each unit of focus distance


class Aperture(NamedTuple):
    radii: Array
    focus: float
    blades: int
    rotation: float

    def point(self, outwards: float, around: float) -> Array:
        """Spreads the unit square evenly over the opening."""
        if self.blades < 3:
            return self.radii * np.sqrt(outwards) * _heading(2 * np.pi * around)
        blade, along = divmod(around * self.blades, 1)
        start, end = (_heading(self.rotation + 2 * np.pi * (blade + side) / self.blades) for side in (-0.5, 0.5))
        return self.radii * np.sqrt(outwards) * (start + (end - start) * along)


class Eye(NamedTuple):
    view: View
    aperture: Aperture | None
    panorama: panorama.Panorama | None


def _heading(angle: float) -> Array:
    return np.array((np.cos(angle), np.sin(angle)))


def read_eye(depsgraph: Depsgraph, camera: Object, name: str, engine: str) -> Eye:
    """Reads a camera for the scene's view called `name`, which is empty without stereoscopy."""
    scene = present(depsgraph.scene_eval)
    is_stereo = bool(name) and scene.render.views_format == "STEREO_3D"
    if name and not is_stereo:
        camera = _camera_of_view(scene_of(depsgraph), camera, name)
    view, evaluated = camera_view(depsgraph, scene, camera), camera.evaluated_get(depsgraph)
    lens = evaluated.data
    if not isinstance(lens, Camera):
        return Eye(view, None, None)
    bends_rays = engine in {"CYCLES", "RAYMARCH"}  # the others take any lens but an orthographic one as perspective
    if bends_rays and (cause := _unsupported_feature(lens, is_stereo=is_stereo)):
        raise RaymarchError(f"{camera.name}: the layer cannot match {cause}")
    is_panoramic = bends_rays and lens.type == "PANO"
    if is_stereo:
        view = _stereo_view(view, scene, lens, _SIDES[name])
    is_focused = engine != "BLENDER_WORKBENCH" or present(present(scene.display).shading).use_dof
    aperture = _aperture(lens, view, engine) if is_focused and present(lens.dof).use_dof else None
    if aperture and engine == "BLENDER_WORKBENCH" and not view.is_perspective:
        raise RaymarchError(f"{camera.name}: the layer cannot match Workbench's orthographic depth of field")
    return Eye(view, aperture, _panorama(scene, lens) if is_panoramic else None)


def _unsupported_feature(lens: Camera, *, is_stereo: bool) -> str:
    if lens.type == "CUSTOM":
        return "a custom lens"
    if lens.type == "PANO" and present(lens.dof).use_dof:
        return "a panorama's depth of field"
    return "spherical stereo" if is_stereo and lens.type != "ORTHO" and lens.stereo.use_spherical_stereo else ""


def _camera_of_view(scene: Scene, camera: Object, name: str) -> Object:
    """Returns the camera of a multi-view scene whose name ends in the view's suffix."""
    suffixes = [view.camera_suffix for view in scene.render.views if camera.name.endswith(view.camera_suffix)]
    if not suffixes:
        return camera
    stem = camera.name.removesuffix(max(suffixes, key=len))
    return scene.objects.get(stem + scene.render.views[name].camera_suffix) or camera


def _stereo_view(view: View, scene: Scene, lens: Camera, side: int) -> View:
    stereo = lens.stereo
    if _SIDES.get(stereo.pivot.lower()) == side:
        return view
    offset = side * stereo.interocular_distance * (0.5 if stereo.pivot == "CENTER" else 1)
    placement, projection = Matrix.Translation((-offset, 0, 0)), view.projection.copy()
    if stereo.convergence_mode == "TOE":
        turn = Matrix.Rotation(-side * atan(stereo.interocular_distance / 2 / stereo.convergence_distance), 4, "Y")
        placement = placement @ turn if stereo.pivot == "CENTER" else turn @ placement @ turn
    elif stereo.convergence_mode == "OFFAXIS" and lens.type != "PANO":
        width = _frame_shape(scene, lens)[0]
        shift = 2 * offset / lens.sensor_width * lens.lens / stereo.convergence_distance / width
        projection[0, 2 if view.is_perspective else 3] += shift if view.is_perspective else -shift
    return View(view.size, view.camera @ np.array(placement), projection)


def _frame_shape(scene: Scene, lens: Camera) -> tuple[float, float]:
    """Returns the frame's width and height, where the side that the sensor fits is 1."""
    width, height = np.multiply(render_size(scene), (scene.render.pixel_aspect_x, scene.render.pixel_aspect_y))
    fitted = {"HORIZONTAL": width, "VERTICAL": height}.get(lens.sensor_fit, max(width, height))
    return width / fitted, height / fitted


def _aperture(lens: Camera, view: View, engine: str) -> Aperture:
    dof = present(lens.dof)
    focus = dof.focus_distance
    if target := dof.focus_object:
        matrix = target.matrix_world
        if target.pose and dof.focus_subtarget in target.pose.bones:
            matrix = matrix @ target.pose.bones[dof.focus_subtarget].matrix
        focus = abs(transformed(np.linalg.inv(view.camera), np.array(matrix.translation))[2])
    if view.is_perspective:
        focal_length = lens.lens / 1000
    else:  # it has none, so each engine makes one up
        focal_length = _EEVEE_PARALLEL_LENS * focus if engine == compat.EEVEE else 1
    radius = focal_length / (2 * max(dof.aperture_fstop, 1e-5))
    radii = np.array((radius / dof.aperture_ratio, radius))
    return Aperture(radii, max(focus, 1e-5), dof.aperture_blades, dof.aperture_rotation)


def _panorama(scene: Scene, lens: Camera) -> panorama.Panorama:
    shift, clip = (lens.shift_x, lens.shift_y), (lens.clip_start, lens.clip_end)
    return panorama.Panorama(_projection(scene, lens), render_size(scene), shift, clip)


def _projection(scene: Scene, lens: Camera) -> panorama.Projection:
    """Returns the panorama's projection, which holds no reference to Blender's data."""
    field, focal = lens.fisheye_fov, lens.fisheye_lens
    sensor_size = lens.sensor_height if lens.sensor_fit == "VERTICAL" else lens.sensor_width
    sensor = [sensor_size * side for side in _frame_shape(scene, lens)]
    match lens.panorama_type:
        case "EQUIRECTANGULAR":
            longitudes = lens.longitude_min, lens.longitude_max
            return panorama.equirectangular(longitudes, (lens.latitude_min, lens.latitude_max))
        case "CENTRAL_CYLINDRICAL":
            heights = lens.central_cylindrical_range_v_min, lens.central_cylindrical_range_v_max
            longitudes = lens.central_cylindrical_range_u_min, lens.central_cylindrical_range_u_max
            return panorama.cylindrical(longitudes, [height / lens.central_cylindrical_radius for height in heights])
        case "EQUIANGULAR_CUBEMAP_FACE":
            return panorama.equiangular_face
        case "MIRRORBALL":
            return panorama.fisheye((2, 2), lambda radius: 2 * np.arcsin(radius), 2 * np.pi)
        case "FISHEYE_EQUIDISTANT":
            return panorama.fisheye((field, field), lambda radius: radius, field)
        case "FISHEYE_EQUISOLID":
            return panorama.fisheye(sensor, lambda radius: 2 * np.arcsin(radius / (2 * focal)), field)
        case "FISHEYE_LENS_POLYNOMIAL":
            terms = [-getattr(lens, f"fisheye_polynomial_k{power}") for power in range(4, -1, -1)]
            return panorama.fisheye(sensor, lambda radius: np.polyval(terms, radius), field)
    raise RaymarchError(f"{lens.name}: the layer cannot match the panorama type {lens.panorama_type}")
