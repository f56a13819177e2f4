"""Finds the moments that should fire a pulse: onsets in a sound, and contacts in a motion."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .arrays import Array, lengths

_HOP = 0.005  # seconds between measurements of loudness
_BANDS = 12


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


def contacts(positions: Array, threshold: float) -> tuple[Array, Array]:
    """The samples at which a motion lands or strikes something, and their speeds as shares of the greatest."""
    velocity = np.diff(positions, axis=0)
    speed = lengths(velocity)
    falling = -velocity[:, 2]
    impact = np.zeros(len(positions))
    fastest_fall = 0.0
    for index in range(1, len(velocity)):
        fastest_fall = max(fastest_fall, falling[index - 1]) if falling[index - 1] > 0 else 0.0
        if fastest_fall and falling[index] <= 0.05 * fastest_fall:
            impact[index], fastest_fall = fastest_fall, 0.0
        # A blow takes most of the speed at once. Easing out, and the top of a throw, do not.
        onwards = velocity[index] @ velocity[index - 1] / max(speed[index - 1], 1e-12)
        was_steady = speed[index - 1] > 0.8 * speed[max(index - 3, 0)]
        if was_steady and onwards < 0.3 * speed[index - 1] and falling[index - 1] > -0.5 * speed[index - 1]:
            impact[index] = impact[index] or speed[index - 1] - max(onwards, 0)
    if not impact.any():
        return np.zeros(0, int), np.zeros(0)
    impact /= impact.max()
    strongest_nearby = sliding_window_view(np.pad(impact, 2), 5).argmax(axis=1) == 2
    found = np.flatnonzero(strongest_nearby & (impact >= max(threshold, 1e-6)))
    return found, impact[found]
