"""Counting in seconds of stream time, whatever the frame rate."""

from dataclasses import dataclass

MAX_STEP_S = 2.0
"""A longer gap between two looks at someone is unknown time."""
EARLY_SHARE = 0.1
"""A frame this little ahead of its turn is taken, or rounding would halve some rates."""


@dataclass
class Sampler:
    """Paces a costly measurement, and says how much time each sample stands for."""

    last_s: float | None = None

    def is_due(self, time_s: float, every_s: float) -> bool:
        return self.last_s is None or time_s - self.last_s >= every_s * (1 - EARLY_SHARE)

    def step(self, time_s: float) -> float:
        """Take a sample. Returns the time since the last one; 0 for the first, or after a gap."""
        step_s = 0.0 if self.last_s is None else time_s - self.last_s
        self.last_s = time_s
        return step_s if step_s <= MAX_STEP_S else 0.0
