"""Counting in seconds of stream time, whatever the frame rate."""

import math
from dataclasses import dataclass

MAX_STEP_S = 2.0
"""A longer gap between two looks at someone is unknown time."""
TIE_S = 1e-6
"""So that no tie is left to rounding."""
SLACK_S = 0.001
"""Timestamps are rounded."""
EARLY_SHARE = 0.125
"""A frame this much of a step before its turn is taken for it."""


@dataclass
class Cadence:
    """Picks frames at about a rate, as evenly as their times allow."""

    due_s: float = -math.inf

    def takes(self, time_s: float, rate_hz: float) -> bool:
        step_s = 1 / rate_hz
        if time_s < self.due_s - EARLY_SHARE * step_s - TIE_S:
            return False
        self.due_s = max(self.due_s, time_s - step_s / 2) + step_s
        return True


@dataclass
class Sampler:
    """Paces a costly measurement. Periods of 1, 0.5 and 0.25 s share the built-in readings."""

    last_s: float | None = None

    def is_due(self, time_s: float, every_s: float) -> bool:
        """True once in each multiple of `every_s`.

        So samplers whose periods halve and double pick the same frames, and share their readings.
        """
        if self.last_s is None:
            return True
        return (time_s + SLACK_S) // every_s > (self.last_s + SLACK_S) // every_s

    def take(self, time_s: float, every_s: float) -> bool:
        """Whether a sample is due, which then counts as taken."""
        if due := self.is_due(time_s, every_s):
            self.last_s = time_s
        return due

    def step(self, time_s: float) -> float:
        """Take a sample. Returns the time since the last one; 0 for the first, or after a gap."""
        step_s = 0.0 if self.last_s is None else time_s - self.last_s
        self.last_s = time_s
        return step_s if step_s <= MAX_STEP_S else 0.0
