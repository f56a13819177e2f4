"""Chooses the resolution of the shapes while things move, and keeps any one redraw short."""

from math import ceil

_STEPS = (1.0, 0.71, 0.5, 0.35, 0.25)
_LAST_RESORTS = (0.125, 0.0625)  # only against a frozen interface, never for the frame rate
_WORTHWHILE = 0.9  # a coarser step must take less than this share of the finer one's whole frame
_MARGIN = 0.9  # of the frame's time is handed out
_BLENDERS_SHARE = 0.2  # of a frame, until playback has shown more
_LATE = 1.1  # frame times
_LONGEST_REDRAW = 1.0  # seconds
_STRIP_SECONDS = 0.25


class Pacer:
    """Follows the frame rate: at once when it is missed, and one step at a time when there is room again."""

    def __init__(self) -> None:
        self._step = 0
        self._finer: tuple[int, float] | None = None  # the step that was just given up, and what it took
        self._is_futile = False

    @property
    def resolution(self) -> float:
        return _STEPS[self._step]

    def record(self, seconds: float, frame_time: float, elsewhere: float = 0.0) -> None:
        """Notes how long the layer took at the current resolution, and how long all the rest of that frame took."""
        budget = _MARGIN * frame_time - elsewhere
        finer, self._finer = self._finer, None
        if finer and seconds > budget and seconds + elsewhere > _WORTHWHILE * (finer[1] + elsewhere):
            # The time goes elsewhere, so a coarser picture would gain nothing.
            self._step, self._is_futile = finer[0], True
        elif seconds > budget and self._step < len(_STEPS) - 1 and not self._is_futile:
            self._finer = self._step, seconds
            fitting = (seconds * (step / self.resolution) ** 2 <= budget for step in _STEPS)
            self._step = next((index for index, fits in enumerate(fitting) if fits), len(_STEPS) - 1)
        elif 2.1 * seconds < budget and self._step:
            self._step -= 1

    def rest(self) -> None:
        self._is_futile = False
        self._finer = None


class PlaybackTimer:
    """Finds what a frame takes outside the layer. Only a late frame shows that: in any other, Blender also waits."""

    def __init__(self) -> None:
        self._last: tuple[float, float] | None = None  # when the last layer started and ended
        self._between = self._elsewhere = 0.0

    def elsewhere(self, started: float, seconds: float, frame_time: float, *, is_playing: bool) -> float:
        last, self._last = self._last, (started, started + seconds) if is_playing else None
        if last and is_playing:
            between = started - last[1]
            is_late = started - last[0] > _LATE * frame_time
            # It takes two frames in a row to raise it, so that one hitch does not.
            self._elsewhere = min(self._between if is_late else self._elsewhere, between)
            self._between = between
        else:
            self._between = self._elsewhere = 0.0
        return max(self._elsewhere, _BLENDERS_SHARE * frame_time)


class DrawTimeForecast:
    """Predicts a draw's time from its work: its pixels times `Frame.pixel_cost`."""

    def __init__(self) -> None:
        self._seconds_per_work = 5e-11  # a modest card's, until one is measured

    def record(self, seconds: float, work: float, *, is_part: bool = False, resolution: float = 1.0) -> None:
        """Updates the forecast from a measured draw.

        A part may be empty sky, or mostly overhead. So unless it was too slow, it can only ease the forecast.
        A quick draw at a coarse resolution is partly overhead too, so it only bounds the forecast from both sides.
        """
        measured = seconds / work
        if seconds <= _STRIP_SECONDS:
            measured = min(max(self._seconds_per_work, measured * resolution), measured)
        if is_part and seconds <= _LONGEST_REDRAW:
            measured = min(max(measured, 0.9 * self._seconds_per_work), self._seconds_per_work)
        elif is_part:
            measured = max(measured, self._seconds_per_work)
        self._seconds_per_work = measured

    def resolution(self, work: float) -> float:
        """Returns the finest resolution at which a whole redraw leaves the interface responsive."""
        steps = (*_STEPS, *_LAST_RESORTS)
        return next((step for step in steps if work * step**2 * self._seconds_per_work <= _LONGEST_REDRAW), steps[-1])

    def strips(self, work: float) -> int:
        """Returns the number of redraws over which to spread one sample at full resolution."""
        seconds = work * self._seconds_per_work
        return 1 if seconds <= _LONGEST_REDRAW else ceil(seconds / _STRIP_SECONDS)
