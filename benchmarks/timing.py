"""Times with their spread, and the ratios that can be claimed from them."""

import time

import numpy as np

# Processor time counts every thread of a software GPU, and leaves out waiting for a busy machine.
CLOCKS = {"wall": time.perf_counter, "processor": time.process_time}
clock = CLOCKS["wall"]
_NO_TIME = 1e-6


def seconds(work):
    started = clock()
    work()
    return clock() - started


class Timing(float):
    """The median of some times. Their spread is the range of a few, or the middle half of eight or more."""

    def __new__(cls, times):
        timing = super().__new__(cls, np.median(times))
        timing.times = np.array(times)
        timing.low, timing.high = np.quantile(times, (0.25, 0.75) if len(times) >= 8 else (0, 1))
        return timing

    def less(self, other):
        return Timing(np.maximum(self.times - other, _NO_TIME))

    def scaled(self, factor):
        return Timing(self.times * factor)


def timed(work, repeats):
    return Timing([seconds(work) for _ in range(repeats)])


def ms(duration):
    digits = 0 if duration > 0.01 else 1
    spread = f" ± {500 * (duration.high - duration.low):,.{digits}f}" if len(getattr(duration, "times", ())) > 1 else ""
    return f"{1000 * duration:,.{digits}f}{spread} ms"


def ratio(first, second):
    """With the least and the most that the two spreads allow. Where those include 1, nothing is claimed."""
    if min(first.low, second.low) <= _NO_TIME:
        return "lost in the spread of Blender's own time"
    least, most = first.low / second.high, first.high / second.low
    claim = "no clear difference" if least <= 1 <= most else f"**{_factor(first / second)}x**"
    return f"{claim} ({_factor(least)} to {_factor(most)})"


def _factor(value):
    return f"{value:,.{0 if value >= 20 else 1 if value >= 2 else 2}f}"
