"""Chooses the resolution of the shapes while things move."""

_STEPS = (1.0, 0.71, 0.5, 0.35, 0.25)
_WORTHWHILE = 0.9  # a coarser step must take less than this share of the finer one's time


class Pacer:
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
            # The time goes elsewhere, so a coarser picture would be paid for with nothing.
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
