"""Draws small pictures whose right answers are known. Each check returns what the GPU drew, and what it should have."""

from collections.abc import Callable

import numpy as np

from ...core.arrays import Array
from ...core.frame import Frame
from ...core.shapes.catalog import Operation
from ...core.shapes.operands import plain_group
from ...core.sonar.forms import FORMS
from ...core.style import Shading, Style
from ...core.world.environment import WHITE_SKY
from ...core.world.lighting import Light, Lighting
from ...render.gpu.accumulator import Accumulator
from ...render.gpu.device import bound_framebuffer
from ...render.renderer import Layer, Renderer
from ...render.viewport.framebuffer import ViewTransform, WindowFramebuffer
from .scenes import RING_COLOR, floor, pixel_centres, rings, shape, shapes, view_from_above

Comparison = tuple[Array, Array]
_FLAT = Style(Shading.FLAT)
_RED, _GREEN = (1, 0, 0, 1), (0, 1, 0, 1)


def _layer(renderer: Renderer, frame: Frame, *, with_floor: bool = False) -> Layer:
    meshes = floor(is_there=with_floor)
    return renderer.draw(frame, view_from_above(), lambda: meshes)


def _pixels(renderer: Renderer, frame: Frame, *, with_floor: bool = False) -> Array:
    return renderer.device.read(_layer(renderer, frame, with_floor=with_floor).color)


def _many_spheres(renderer: Renderer) -> Comparison:
    x, y = pixel_centres()
    spheres = [shape("SPHERE", ((i - 5) / 2, (j - 5) / 2, 0.1 * i), 0.2) for i, j in np.ndindex(11, 11)]
    off_centre = np.hypot(*(own - np.clip(np.round(2 * own), -5, 5) / 2 for own in (x, y)))
    return _pixels(renderer, Frame(_FLAT, shapes(*spheres)))[..., 3], off_centre < 0.2


def _blend_and_cut(renderer: Renderer) -> Comparison:
    x, y = pixel_centres()
    left, right = np.hypot(x + 1, y) - 1.2, np.hypot(x - 1, y) - 1.2
    blended = np.minimum(left, right) - np.maximum(0.8 - np.abs(left - right), 0) ** 2 / 3.2
    rows = (
        plain_group(),
        shape("SPHERE", (-1, 0, 0), 1.2, depth=1),
        shape("SPHERE", (1, 0, 0), 1.2, depth=1, blend=0.8),
        shape("BOX", (0, 2.5, 0), 2, operation=Operation.SUBTRACT),
    )
    is_cut = (np.abs(x) < 2) & (y > 0.5)
    return _pixels(renderer, Frame(_FLAT, shapes(*rows)))[..., 3], (blended < 0) & ~is_cut


def _mirror(renderer: Renderer) -> Comparison:
    """Rays that leave the upper half of a sphere below its 45 degree line go on to the ground."""
    radius = np.hypot(*pixel_centres())[..., None] / 2
    mirror = shape("SPHERE", (0, 0, 2), 2, color=_RED[:3], reflectivity=0.6)
    frame = Frame(_FLAT, shapes(shape("PLANE", (0, 0, 0), color=_GREEN[:3]), mirror))
    on_sphere = np.where(radius > np.sqrt(0.5), np.multiply(_RED, 0.4) + np.multiply(_GREEN, 0.6), _RED)
    return _pixels(renderer, frame), np.where(radius < 1, on_sphere, _GREEN)


def _shadow(renderer: Renderer) -> Comparison:
    x, y = pixel_centres()
    sun = Light((np.sqrt(0.5), 0, np.sqrt(0.5)), (3, 3, 3), 0, is_sun=True)
    style = Style(Shading.SCENE, ambient_occlusion=False)
    frame = Frame(style, shapes(shape("SPHERE", (2, 0, 2), 0.8)), lighting=Lighting((sun,), WHITE_SKY, (0, 0, 0)))
    off_axis = np.hypot(x * np.sqrt(0.5), y)
    is_judged = (np.abs(off_axis - 0.8) > 0.15) & (np.hypot(x - 2, y) > 0.9)  # neither penumbra nor the sphere itself
    return _pixels(renderer, frame, with_floor=True)[is_judged, 3], (off_axis < 0.8)[is_judged]


def _rings(form: str) -> Callable[[Renderer], Comparison]:
    """Returns the check of continuous rings of this form."""

    def check(renderer: Renderer) -> Comparison:
        phase = (np.hypot(*pixel_centres()) - 0.25) % 1
        cover = (phase**2 + (1 - phase) ** 8) / 2
        frame = Frame(sonar=rings(form=FORMS[form].number))
        return _pixels(renderer, frame, with_floor=True), cover[..., None] * (*RING_COLOR, 1)

    return check


def _under_overlays(renderer: Renderer) -> Comparison:
    """An opaque overlay must keep its pixel, and a half transparent one its half, whatever their colour."""
    device, view, window = renderer.device, view_from_above(), WindowFramebuffer(renderer.device)
    layer = _layer(renderer, Frame(sonar=rings(amplitude=1000, color=(1, 0, 0))), with_floor=True)
    buffers = device.target("overlays", view.size, "RGBA8"), device.target("z", view.size, "DEPTH_COMPONENT32F")
    alphas, shown = np.array((0, 0.5, 1)), []
    for alpha in alphas:
        with bound_framebuffer(buffers[:1], buffers[1]) as framebuffer:
            framebuffer.clear(color=(0, 0, 1, alpha), depth=1.0)
            capture = window.capture(view.size, with_overlays=True)
            window.present(layer, Accumulator(device, "unused"), capture, view, ViewTransform())
        shown.append(device.read(buffers[0])[0, 0, 0])
    return np.array(shown), 1 - alphas


CHECKS: dict[str, Callable[[Renderer], Comparison]] = {
    "121 spheres": _many_spheres,
    "A blend and a cut": _blend_and_cut,
    "A mirror": _mirror,
    "A shadow on a mesh": _shadow,
    "Rings": _rings("SPHERE"),
    "Rings with a form": _rings("CYLINDER"),
    "Overlays": _under_overlays,
}
