"""Timestamps as containers and cameras give them, turned into time that only runs forward."""

import math

DEFAULT_INTERVAL_S = 1 / 25
MAX_FPS = 300
JITTER_S = 0.5
"""A smaller step back is a misplaced stamp. A larger one is a new clock."""
NUDGE_S = 0.001
MAX_FIRST_STEP_S = 20.0
"""A longer one shows that the first frame was stamped before the clock was set."""

WINDOW_S, RATE_TOLERANCE = 3.0, 1.35
"""A camera's stamps are compared with the time of arrival over this long, and may be so far off."""
MAX_LEAD_S, MAX_DRIFT = 5.0, 0.001
"""How far they may run ahead: what a server sends at once on connecting, and a poor crystal."""


class Timeline:
    """A file's seconds since its first frame, strictly rising whatever the stamps do."""

    def __init__(self, interval_s: float, max_gap_s: float, *, by_stamps: bool = True) -> None:
        self.interval_s = interval_s
        self._max_gap_s, self._by_stamps = max_gap_s, by_stamps
        self._offset_s: float | None = None
        self._last_s: float | None = None

    def place(self, stamp_s: float | None) -> float:
        """The next frame's time. A missing stamp, or a jump, counts as one usual interval."""
        expected_s = 0.0 if self._last_s is None else self._last_s + self.interval_s
        max_gap_s = self._max_gap_s if self._last_s else min(self._max_gap_s, MAX_FIRST_STEP_S)
        if stamp_s is None or not self._by_stamps:
            time_s = expected_s
        elif self._offset_s is None or self._last_s is None:
            self._offset_s, time_s = expected_s - stamp_s, expected_s
        elif -JITTER_S < stamp_s + self._offset_s - self._last_s <= max_gap_s:
            time_s = max(stamp_s + self._offset_s, self._last_s + NUDGE_S)
        else:
            self._offset_s, time_s = expected_s - stamp_s, expected_s
        self._last_s = time_s
        return time_s


class LiveTimeline:
    """A camera's stream time: by its timestamps while they keep step with arrival, else arrival."""

    def __init__(self) -> None:
        self._time_s = 0.0
        self._first: float | None = None
        self._stamp_s, self._arrived = math.nan, 0.0
        self._window_began, self._window_s = 0.0, 0.0
        self._verdicts = 0, 0
        """Of the last two windows: 1 where the stamps ran fast, -1 where slow."""

    def place(self, stamp_s: float | None, arrived: float) -> float:
        """The next frame's time, in seconds since the first."""
        stamp_s = math.nan if stamp_s is None else stamp_s
        by_stamp_s, by_arrival_s = stamp_s - self._stamp_s, arrived - self._arrived
        self._stamp_s, self._arrived = stamp_s, arrived
        if self._first is None:
            self._first = self._window_began = arrived
            return 0.0
        # A stall and the burst after it err in turn, and a wrong clock always the same way.
        is_trusted = abs(sum(self._verdicts)) < 2
        room_s = (arrived - self._first) * (1 + MAX_DRIFT) + MAX_LEAD_S - self._time_s
        is_usable = is_trusted and 1 / MAX_FPS <= by_stamp_s <= room_s
        self._time_s += by_stamp_s if is_usable else max(by_arrival_s, NUDGE_S)
        self._compare(by_stamp_s if by_stamp_s > 0 else 0.0, arrived)
        return self._time_s

    def _compare(self, step_s: float, arrived: float) -> None:
        self._window_s += step_s
        if (passed_s := arrived - self._window_began) >= WINDOW_S:
            ratio = self._window_s / passed_s
            verdict = (ratio > RATE_TOLERANCE) - (ratio < 1 / RATE_TOLERANCE)
            self._verdicts = self._verdicts[1], verdict
            self._window_began, self._window_s = arrived, 0.0
