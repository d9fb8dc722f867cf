"""Running means of a few values, for a passage's summary."""

import math
from collections import Counter, defaultdict
from typing import Self

SAMPLE_EVERY_S = 1.0


class Tally:
    """Derive a class of your own from it, and keep that in `Passage.state`."""

    def __init__(self) -> None:
        self._sampled_s = -math.inf
        self._sums: defaultdict[str, float] = defaultdict(float)
        self._counts: Counter[str] = Counter()

    def due(self, time_s: float) -> bool:
        """Whether a second has passed since the last sample."""
        return time_s - self._sampled_s >= SAMPLE_EVERY_S

    def add(self, time_s: float, **values: float | None) -> None:
        """Take a sample. Unknown values are left out, and a flag's mean is its share."""
        self._sampled_s = time_s
        for name, value in values.items():
            if value is not None:
                self._sums[name] += value
                self._counts[name] += 1

    def means(self, digits: int) -> dict[str, float]:
        return {name: round(self._sums[name] / n, digits) for name, n in self._counts.items()}

    def absorb(self, later: Self) -> None:
        self._sampled_s = later._sampled_s
        self._counts += later._counts
        for name, value in later._sums.items():
            self._sums[name] += value
