"""Reads a camera and the render's size into a view."""

import numpy as np
from bpy.types import Depsgraph, Object, Scene
from mathutils import Matrix

from ...core.arrays import Array, axes_of
from ...core.problems import RaymarchError
from ...core.rect import Rect
from ...core.view import View

_SHUTTER_OPENS = {"START": 0.0, "CENTER": -0.5, "END": -1.0}


def view_from(size: tuple[int, int], camera_matrix: Matrix | Array, projection: Matrix | Array) -> View:
    camera = np.array(camera_matrix, float)
    if not np.isfinite(camera).all():
        raise RaymarchError("the camera's transform is not a number")
    camera[:3, :3] = axes_of(camera).T
    return View(size, camera, np.array(projection, float))


def render_size(scene: Scene) -> tuple[int, int]:
    render = scene.render
    return (
        max(render.resolution_x * render.resolution_percentage // 100, 1),
        max(render.resolution_y * render.resolution_percentage // 100, 1),
    )


def border_of(scene: Scene) -> Rect:
    render, size = scene.render, render_size(scene)
    if not render.use_border:
        return Rect(0, 0, *size)
    shares = np.array([(render.border_min_x, render.border_min_y), (render.border_max_x, render.border_max_y)], "f4")
    low, high = (shares * np.array(size, "f4")).astype(int).tolist()  # in single precision, as Blender rounds it
    return Rect(low[0], low[1], max(high[0] - low[0], 1), max(high[1] - low[1], 1))


def shutter_span(scene: Scene) -> tuple[float, float]:
    """Returns the frames at which the shutter opens and closes, with motion blur."""
    shutter = scene.render.motion_blur_shutter
    opens = scene.frame_float + _SHUTTER_OPENS[scene.render.motion_blur_position] * shutter
    return opens, opens + shutter


def camera_view(depsgraph: Depsgraph, scene: Scene, camera: Object) -> View:
    """Returns the view of the whole frame, whatever the render's border."""
    width, height = size = render_size(scene)
    aspect = {"scale_x": scene.render.pixel_aspect_x, "scale_y": scene.render.pixel_aspect_y}
    evaluated = camera.evaluated_get(depsgraph)
    if not np.isfinite(np.array(evaluated.matrix_world)).all():
        raise RaymarchError(f"{camera.name}: its transform is not a number")
    return view_from(size, evaluated.matrix_world, evaluated.calc_matrix_camera(depsgraph, x=width, y=height, **aspect))
