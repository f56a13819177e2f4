"""Chooses the resolution of the shapes while things move, and keeps any one redraw short."""

from math import ceil

_STEPS = (1.0, 0.71, 0.5, 0.35, 0.25)
_LAST_RESORTS = (0.125, 0.0625)  # only against a frozen interface, never for the frame rate
_WORTHWHILE = 0.9  # a coarser step must take less than this share of the finer one's time
_LONGEST_REDRAW = 1.0  # seconds
_STRIP_SECONDS = 0.25


class Pacer:
    """Follows the frame rate, one step at a time."""

    def __init__(self) -> None:
        self._step = 0
        self._finer_seconds = 0.0  # what the step above took, when it was given up
        self._is_futile = False

    @property
    def resolution(self) -> float:
        return _STEPS[self._step]

    def record(self, seconds: float, budget: float) -> None:
        """Notes how long a frame took at the current resolution."""
        finer, self._finer_seconds = self._finer_seconds, 0.0
        if finer and seconds > _WORTHWHILE * finer:
            # The time goes elsewhere, so a coarser picture would gain nothing.
            self._step -= 1
            self._is_futile = True
        elif seconds > budget and self._step < len(_STEPS) - 1 and not self._is_futile:
            self._step += 1
            self._finer_seconds = seconds
        elif 2 * seconds < budget and self._step:
            self._step -= 1

    def rest(self) -> None:
        self._is_futile = False
        self._finer_seconds = 0.0


class Forecast:
    """Predicts a draw's time from its work: its pixels times `Frame.pixel_cost`."""

    def __init__(self) -> None:
        self._seconds_per_work = 5e-11  # a modest card's, until one is measured

    def record(self, seconds: float, work: float, *, is_part: bool = False) -> None:
        """A part may be empty sky, or mostly overhead. So unless it was too slow, it can only ease the forecast."""
        measured = seconds / work
        if is_part and seconds <= _LONGEST_REDRAW:
            measured = min(max(measured, 0.9 * self._seconds_per_work), self._seconds_per_work)
        elif is_part:
            measured = max(measured, self._seconds_per_work)
        self._seconds_per_work = measured

    def resolution(self, work: float) -> float:
        """The finest at which a whole redraw leaves the interface alive."""
        steps = (*_STEPS, *_LAST_RESORTS)
        return next((step for step in steps if work * step**2 * self._seconds_per_work <= _LONGEST_REDRAW), steps[-1])

    def strips(self, work: float) -> int:
        """Over how many redraws to spread one sample at full resolution."""
        seconds = work * self._seconds_per_work
        return 1 if seconds <= _LONGEST_REDRAW else ceil(seconds / _STRIP_SECONDS)
