"""Draws the wavefronts of selected emitters as wires, so that they show where no surface catches them."""

from collections.abc import Iterator

import gpu
import numpy as np
from gpu.types import GPUBatch
from mathutils import Matrix

from ...core.arrays import Array, axes_of
from ...core.sonar.forms import FORM_NUMBERED
from ...core.view import View
from ..gpu.device import vertex_buffer

_CRESTS = 3  # of a continuous emitter
_MOST_RINGS = 32


def draw_wavefronts(rings: Array, view: View, width: float) -> None:
    positions, colors = [], []
    for ring in rings[rings["selected"]][:_MOST_RINGS]:
        axes, origin = axes_of(ring["matrix"]), ring["matrix"][:3, 3] - view.position
        for reached, opacity in _crests(ring):
            for line in _lines(ring, reached):
                ends = np.repeat(line @ axes + origin, 2, axis=0)[1:-1]
                positions.append(ends)
                colors.append(np.tile((*np.clip(ring["color"], 0, 1) ** 0.45, opacity), (len(ends), 1)))
    if not positions:
        return
    shader = gpu.shader.from_builtin("POLYLINE_FLAT_COLOR")
    batch = GPUBatch(type="LINES", buf=vertex_buffer(pos=np.concatenate(positions), color=np.concatenate(colors)))
    to_view = np.eye(4)
    to_view[:3, :3] = view.camera[:3, :3].T
    with gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():  # type: ignore[attr-defined]
        gpu.matrix.load_matrix(Matrix(to_view.tolist()))
        gpu.matrix.load_projection_matrix(Matrix(view.projection.tolist()))
        gpu.state.blend_set("ALPHA")
        shader.bind()
        shader.uniform_float("viewportSize", view.size)
        shader.uniform_float("lineWidth", width)
        batch.draw(shader)


def _crests(ring: np.void) -> Iterator[tuple[float, float]]:
    """Yields the distance and the opacity of each crest to draw."""
    if FORM_NUMBERED[ring["form"]].is_turning:
        yield ring["range"], 0.5
    elif ring["is_pulse"]:
        if ring["travelled"] <= ring["range"]:
            yield ring["travelled"], 0.9 * (1 - ring["travelled"] / max(ring["range"], 1e-9))
    else:
        shown = min(_CRESTS * ring["interval"], ring["range"])
        for reached in np.arange(ring["travelled"] % ring["interval"], shown, ring["interval"]):
            yield reached, 0.9 * (1 - reached / shown)


def _lines(ring: np.void, reached: float) -> list[Array]:
    """Returns a crest as polylines in the emitter's space."""
    form = FORM_NUMBERED[ring["form"]]
    half_angle = form.half_angle(ring["angle"])

    def arc(half: float = np.pi) -> Array:
        angles = np.linspace(-half, half, 65)
        return np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)

    if form.is_turning:
        beam = np.array([(0, 0, 0), (np.cos(ring["travelled"]), np.sin(ring["travelled"]), 0)])
        return [reached * arc(), reached * beam]
    if form.is_flat:
        return [np.array([(x, y, reached) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1))])]
    if form.is_bounded and form.has_angle:
        rim = arc() * np.sin(half_angle) + (0, 0, np.cos(half_angle))
        return [reached * line for line in (rim, arc(half_angle)[:, [1, 2, 0]], arc(half_angle)[:, [2, 1, 0]])]
    if form.is_bounded:
        return [reached * arc()[:, order] for order in ([0, 1, 2], [1, 2, 0], [2, 0, 1])]
    around = reached * arc(half_angle)
    return [around + np.array((0, 0, height)) for height in (-1, 1)]
