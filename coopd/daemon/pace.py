"""How hard the pipeline may work on a camera's frames."""

from dataclasses import dataclass

REVIEW_S = 1.0
SLOWEST = 0.1
SLOW_DOWN, SPEED_UP = 0.8, 0.05
SPARE_SHARE = 0.25
"""With this share of the time spent waiting for frames, there is room to speed up."""


@dataclass
class Pace:
    """Falls quickly while frames are being dropped, and recovers slowly."""

    value: float = 1.0
    _elapsed_s: float = 0.0
    _waited_s: float = 0.0
    _dropped: int = 0

    def note(self, worked_s: float, waited_s: float, dropped: int) -> None:
        """Account for one frame."""
        self._elapsed_s += worked_s + waited_s
        self._waited_s += waited_s
        self._dropped += dropped
        if self._elapsed_s < REVIEW_S:
            return
        if self._waited_s > SPARE_SHARE * self._elapsed_s:
            self.value = min(self.value + SPEED_UP, 1.0)
        elif self._dropped:
            self.value = max(self.value * SLOW_DOWN, SLOWEST)
        self._elapsed_s, self._waited_s, self._dropped = 0.0, 0.0, 0
