"""Finds the moments that should fire a pulse: onsets in a sound, and contacts in a motion."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Array, lengths

_HOP = 0.005  # seconds between measurements of loudness
_BANDS = 12

_TREMOR = 0.005  # of a body's size
_MOMENT = 0.25  # seconds about a contact in which the motion is looked at
_SLIGHT = 0.35  # the share of one move under which another counts as slight


def onsets(samples: Array, rate: float, threshold: float, least_gap: float) -> tuple[Array, Array]:
    """The times in seconds at which a sound grows suddenly louder, and their strengths up to 1."""
    hop = max(round(rate * _HOP), 1)
    window = np.hanning(4 * hop).astype("f4")
    # Each window ends at its own time, so that no onset is heard early.
    frames = sliding_window_view(np.pad(samples, (len(window), hop)), len(window))[::hop]
    edges = np.unique(np.geomspace(1, 2 * hop, _BANDS).astype(int))
    chunks = np.array_split(frames, len(frames) // 4096 + 1)
    bands = np.sqrt(
        np.concatenate([np.add.reduceat(np.abs(np.fft.rfft(chunk * window)) ** 2, edges, 1) for chunk in chunks])
    )
    before = np.pad(bands, ((3, 0), (0, 0)))[:-3]
    rise = np.maximum(bands - before, 0).sum(axis=1)
    if not rise.any():
        return np.zeros(0), np.zeros(0)
    rise /= rise.max()
    gap = max(round(least_gap / _HOP), 1)
    neighbours = sliding_window_view(np.pad(rise, gap), 2 * gap + 1)
    peaks = np.flatnonzero((neighbours.argmax(axis=1) == gap) & (rise >= threshold))
    # The rise peaks when the onset is in the middle of the window and of the comparison.
    return np.maximum(peaks - 3, 0) * hop / rate, rise[peaks]


def _landings(heights: Array, moment: int, tremor: float) -> Array:
    """At each sample that ends a real fall, the greatest speed of that fall."""
    falling = -np.diff(heights)
    impact = np.zeros(len(heights))
    top = 0
    for index in range(1, len(falling)):
        if falling[index - 1] <= 0:
            top = index
        elif falling[index] <= 0.05 * (fastest := falling[top:index].max()):
            drop, after = heights[top] - heights[index], heights[index : index + moment + 1] - heights[index]
            wavers = drop < _SLIGHT * np.abs(after).max()
            # At toe-off a foot dips from where it stood, and then lifts higher than that.
            stood = top >= moment and np.ptp(heights[top - moment : top + 1]) < _SLIGHT * drop
            if drop > tremor and not wavers and not (stood and after.max() > drop):
                impact[index] = fastest
            top = index
    return impact


def _blows(positions: Array, moment: int, tremor: float, *, is_limb: bool) -> Array:
    """At each sample that takes most of the speed at once, the speed lost. Easing out does not, nor a throw's top."""
    velocity = np.diff(positions, axis=0)
    speed = lengths(velocity)
    impact = np.zeros(len(positions))
    for index in range(1, len(velocity)):
        before = speed[index - 1]
        onwards = velocity[index] @ velocity[index - 1] / max(before, 1e-12)
        was_steady = before > 0.8 * speed[max(index - 3, 0)] and velocity[index - 1, 2] < 0.5 * before
        approach = np.linalg.norm(positions[index] - positions[max(index - moment, 0)])
        # A limb turns round just as abruptly at each end of its swing, but then it rises or drops.
        swings_on = is_limb and np.ptp(positions[index : index + moment + 1, 2]) > 2 * tremor
        if was_steady and onwards < 0.3 * before and approach > 2 * tremor and not swings_on:
            impact[index] = before - max(onwards, 0)
    return impact


def contacts(positions: Array, threshold: float, fps: float, size: float, *, is_limb: bool) -> tuple[Array, Array]:
    """The samples at which a motion lands or strikes something, and their speeds as shares of the greatest.

    `size` is that of the moving body. Motion that is tiny beside it is a tremor, and no contact.
    """
    tremor, moment = _TREMOR * size, max(round(_MOMENT * fps), 1)
    landings = _landings(positions[:, 2], moment, tremor)
    impact = np.where(landings > 0, landings, _blows(positions, moment, tremor, is_limb=is_limb))
    if not impact.any():
        return np.zeros(0, int), np.zeros(0)
    impact /= impact.max()
    strongest_nearby = sliding_window_view(np.pad(impact, 2), 5).argmax(axis=1) == 2
    found = np.flatnonzero(strongest_nearby & (impact >= max(threshold, 1e-6)))
    return found, impact[found]
