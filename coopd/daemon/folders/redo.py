"""Decides when to analyse again the files that a plugin failed on."""

import time
from collections.abc import Sequence

from coopd.resilience import Backoff


class Redo:
    """One folder's half-open circuit breaker: now and then, the newest failed file is tried.

    Once a file goes through without a fault, the others follow, each once.
    """

    def __init__(self) -> None:
        self._probing = Backoff(60.0, 6 * 3600.0)
        self._due = 0.0
        self._has_recovered = False
        self._repeated: set[str] = set()

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def note(self, *, failed: bool) -> None:
        """Record whether a plugin failed on the files just analysed."""
        if failed:
            self._has_recovered = False
            self._due = time.monotonic() + self._probing.next_s()
        elif not self._has_recovered:
            self._has_recovered, self._due = True, 0.0

    def choose(self, uncovered: Sequence[str]) -> Sequence[str]:
        """Of the files that a plugin failed on, newest last, those to do now."""
        self._due = time.monotonic() + self._probing.longest_s
        self._repeated.intersection_update(uncovered)
        if not uncovered:
            self._probing.reset()
        if not self._has_recovered:
            return uncovered[-1:]
        fresh = [file for file in uncovered if file not in self._repeated]
        self._repeated.update(fresh)
        return fresh
