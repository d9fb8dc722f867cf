"""Timestamps as containers and cameras give them, turned into time that only runs forward."""

DEFAULT_INTERVAL_S = 1 / 25
JITTER_S = 0.5
"""A smaller step back is a misplaced stamp. A larger one is a new clock."""
NUDGE_S = 0.001


class Timeline:
    """Seconds since the first frame, strictly rising whatever the stamps do."""

    def __init__(self, interval_s: float, max_gap_s: float) -> None:
        self._interval_s = interval_s
        self._max_gap_s = max_gap_s
        self._offset_s: float | None = None
        self._last_s: float | None = None

    def place(self, stamp_s: float | None) -> float:
        """The next frame's time. A missing stamp, or a jump, counts as one usual interval."""
        expected_s = 0.0 if self._last_s is None else self._last_s + self._interval_s
        if stamp_s is None:
            time_s = expected_s
        elif self._offset_s is None or self._last_s is None:
            self._offset_s, time_s = expected_s - stamp_s, expected_s
        elif -JITTER_S < stamp_s + self._offset_s - self._last_s <= self._max_gap_s:
            time_s = max(stamp_s + self._offset_s, self._last_s + NUDGE_S)
        else:
            self._offset_s, time_s = expected_s - stamp_s, expected_s
        self._last_s = time_s
        return time_s
