"""Finds the onsets in a sound, which fire pulses."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Array

_HOP = 0.005  # seconds between measurements of loudness
_BANDS = 12


def onsets(samples: Array, rate: float, threshold: float, least_gap: float) -> tuple[Array, Array]:
    """Returns the times in seconds at which a sound grows suddenly louder, and their strengths up to 1."""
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
