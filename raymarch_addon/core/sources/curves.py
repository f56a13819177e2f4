"""Holds the line work of a text or curve, and the lookup grid that gives exact distances to it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, lengths

_BLOCK = 8  # cells along each side of a block, which share a first, coarse choice of segments
_BLOCKS = 96
_MARGIN = 0.15
_PIECES = 4  # into which smoothing cuts a segment
_CORNER = np.cos(np.radians(25))  # a line that turns by more at one point has a corner there
# Where in a cell insideness is measured. Off centre, so that it misses lines drawn on round numbers.
ANCHOR = (0.5137, 0.4729)


@dataclass(frozen=True, eq=False)
class CurveSource:
    segments: Array  # (count, 2 ends, 3), in the source object's space
    radii: Array | None = None  # of a tube, at each end
    turns_about_y: bool = False  # a profile that was drawn in the XY plane; any other turns about Z

    @cached_property
    def centre(self) -> Array:
        points = self.segments.reshape(-1, 3)
        return (points.min(axis=0) + points.max(axis=0)) / 2

    @cached_property
    def half_size(self) -> Array:
        return self.segments.reshape(-1, 3).max(axis=0) - self.centre

    @cached_property
    def outline_table(self) -> Array:
        """Returns these texels: (columns, rows, cell size); per cell (first segment, count, inside); then the segments.

        A cell lists every segment that is the nearest to some point of it.
        """
        ends = (self.segments - self.centre)[:, :, :2]
        size = 2 * self.half_size[:2] + 2 * _MARGIN * self.half_size[:2].max() + 1e-9
        block_size = np.sqrt(size.prod() / _BLOCKS)
        blocks = np.ceil(size / block_size).astype(int)
        columns, rows = blocks * _BLOCK
        cell_size = block_size / _BLOCK
        index = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1)
        corners = (index - (columns / 2, rows / 2)) * cell_size

        cells = np.zeros((rows, columns, 4))
        lists = []
        address = 1 + rows * columns
        for y, x in np.ndindex(blocks[1], blocks[0]):
            block = np.s_[y * _BLOCK : (y + 1) * _BLOCK, x * _BLOCK : (x + 1) * _BLOCK]
            centres = corners[block].reshape(-1, 2) + cell_size / 2
            near = ends[_could_be_nearest(centres.mean(axis=0)[None], ends, block_size)[0]]
            chosen = _could_be_nearest(centres, near, cell_size)
            counts = chosen.sum(axis=1)
            cells[block][..., 0] = (address + np.cumsum(counts) - counts).reshape(_BLOCK, _BLOCK)
            cells[block][..., 1] = counts.reshape(_BLOCK, _BLOCK)
            lists.append(near[np.nonzero(chosen)[1]].reshape(-1, 4))
            address += counts.sum()
        for row, anchors in enumerate(corners + np.multiply(ANCHOR, cell_size)):
            cells[row, :, 2] = _inside(anchors[:, 0], anchors[0, 1], ends)
        return np.concatenate([[(columns, rows, cell_size, 0)], cells.reshape(-1, 4), *lists]).astype("f4")


def smooth_segments(positions: Array, edges: Array) -> Array:
    """Returns shorter segments along a cubic through the points, so that Blender's few do not show as bands."""
    ends = positions[edges]
    spans = ends[:, 1] - ends[:, 0]
    # At each end, the span of the segment that goes on from there.
    leaving = np.stack([spans, -spans], axis=1)
    sums = np.zeros_like(positions)
    np.add.at(sums, edges, leaving)
    onward = (leaving - sums[edges]) * np.array([1, -1])[:, None]
    is_smooth = (onward * spans[:, None]).sum(axis=2) > _CORNER * lengths(onward) * lengths(spans)[:, None]
    tangents = spans[:, None] + onward * is_smooth[..., None]
    bends = tangents * (lengths(spans)[:, None] / np.maximum(lengths(tangents), 1e-30))[..., None] - spans[:, None]
    shares = np.linspace(0, 1, _PIECES + 1)[:, None, None]
    rest = 1 - shares
    points = rest * ends[:, 0] + shares * ends[:, 1] + shares * rest * (rest * bends[:, 0] - shares * bends[:, 1])
    return np.stack([points[:-1], points[1:]], axis=2).reshape(-1, 2, 3)


def profile_of(segments: Array) -> CurveSource | None:
    """Returns the whole section through a solid of revolution, with its axis along y, or None if it is empty.

    The side of the axis on which more of the lines lie is kept, and loose ends are led straight to the axis.
    """
    spans = np.ptp(segments.reshape(-1, 3), axis=0)
    turns_about_y = bool(spans[2] < 1e-4 * spans.max())
    across = 0 if turns_about_y or spans[0] >= spans[1] else 1
    ends = segments[:, :, [across, 1 if turns_about_y else 2]]
    ends[:, :, 0] *= 1 if ends[:, :, 0].sum() > -1e-4 * np.abs(ends[:, :, 0]).sum() else -1
    ends[:, :, 0] *= np.abs(ends[:, :, 0]) > 1e-5 * spans.max()
    ends = ends[ends[:, :, 0].max(axis=1) > 0]
    rows, sides = np.nonzero(ends[:, :, 0] < 0)
    beyond, within = ends[rows, sides], ends[rows, 1 - sides]
    ends[rows, sides] = (within + (beyond - within) * (within / (within - beyond + 1e-300))[:, :1]) * (0, 1)

    points, uses = np.unique(ends.reshape(-1, 2), axis=0, return_counts=True)
    loose = points[(uses % 2 == 1) & (points[:, 0] > 0)]
    ends = np.concatenate([ends, np.stack([loose, loose * (0, 1)], axis=1)])
    if not ends.size or not np.ptp(ends[:, :, 1]):
        return None
    section = np.concatenate([ends, ends * (-1, 1)])
    return CurveSource(np.pad(section, ((0, 0), (0, 0), (0, 1))), turns_about_y=turns_about_y)


def _could_be_nearest(centres: Array, ends: Array, cell_size: float) -> Array:
    spans = ends[:, 1] - ends[:, 0]
    offsets = centres[:, None] - ends[:, 0]
    along = np.clip((offsets * spans).sum(axis=2) / np.maximum((spans**2).sum(axis=1), 1e-30), 0, 1)
    distances = lengths(offsets - along[..., None] * spans)
    return distances <= distances.min(axis=1, keepdims=True) + cell_size * np.sqrt(2)


def _inside(xs: Array, y: float, ends: Array) -> Array:
    """Marks the points that are inside by the even-odd rule, as Blender fills curves."""
    start, end = ends[(ends[:, 0, 1] > y) != (ends[:, 1, 1] > y)].transpose(1, 2, 0)
    crossings = start[0] + (y - start[1]) / (end[1] - start[1]) * (end[0] - start[0])
    return np.searchsorted(np.sort(crossings), xs) % 2
