"""Exponential back-off and a circuit breaker: when to try again what has failed."""

import math
from dataclasses import dataclass, field


@dataclass
class Backoff:
    """Exponential back-off: waits that double, up to a limit."""

    first_s: float
    longest_s: float
    failures: int = 0

    def next_s(self) -> float:
        """Count a failure, and give the wait after it."""
        self.failures += 1
        return min(math.ldexp(self.first_s, min(self.failures - 1, 64)), self.longest_s)

    def reset(self) -> None:
        """Start again from the first wait."""
        self.failures = 0


@dataclass
class CircuitBreaker:
    """Keeps a plugin out of use after it fails, for longer each time. Any rising clock will do."""

    tolerated: int = 0
    """Failures that pass before it opens."""
    _failures: int = 0
    _until_s: float = -math.inf
    _failed_s: float = -math.inf
    _backoff: Backoff = field(default_factory=lambda: Backoff(60.0, 3600.0))

    def is_open(self, now_s: float) -> bool:
        """Whether the plugin is out of use at this time."""
        return now_s < self._until_s

    def fail(self, now_s: float, *, at_once: bool = False) -> bool:
        """Count a failure. Returns whether it is the first of a run, and so worth a log line."""
        if now_s > max(self._until_s, self._failed_s) + self._backoff.longest_s:
            self._failures = 0
            self._backoff.reset()
        self._failures, self._failed_s = self._failures + 1, now_s
        is_first = self._failures == 1
        if at_once or self._failures > self.tolerated:
            self._failures, self._until_s = 0, now_s + self._backoff.next_s()
        return is_first
