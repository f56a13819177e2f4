"""Describes the noise that roughens a surface: a sum of gyroids, each turned against the last."""

from math import sqrt

AMPLITUDES = (0.42, 0.17, 0.07)  # a gyroid spans -1.5 to 1.5, so the sum stays within -1 to 1
FREQUENCIES = (1.0, 2.03, 4.11)
LIPSCHITZ = sqrt(3) * sum(amplitude * frequency for amplitude, frequency in zip(AMPLITUDES, FREQUENCIES, strict=True))
# A gyroid's second derivative along any line is at most 2.
CURVATURE = 2 * sum(amplitude * frequency**2 for amplitude, frequency in zip(AMPLITUDES, FREQUENCIES, strict=True))
