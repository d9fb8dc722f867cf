"""Running means of a few values, for a passage's summary."""

from collections import Counter, defaultdict
from typing import Self

from coopd.api.timing import Sampler

SAMPLE_EVERY_S = 1.0


class Means:
    """Derive a class of your own from it, and keep that in `Passage.state`."""

    def __init__(self) -> None:
        self._sampler = Sampler()
        self._sums: defaultdict[str, float] = defaultdict(float)
        self._counts: Counter[str] = Counter()

    def is_due(self, time_s: float) -> bool:
        """Whether a second has passed since the last sample."""
        return self._sampler.is_due(time_s, SAMPLE_EVERY_S)

    def add(self, time_s: float, **values: float | None) -> None:
        """Take a sample. Unknown values are left out, and a flag's mean is its share."""
        self._sampler.step(time_s)
        for name, value in values.items():
            if value is not None:
                self._sums[name] += value
                self._counts[name] += 1

    def rounded(self, digits: int) -> dict[str, float]:
        return {name: round(self._sums[name] / n, digits) for name, n in self._counts.items()}

    def absorb(self, later: Self) -> None:
        self._sampler = later._sampler
        self._counts += later._counts
        for name, value in later._sums.items():
            self._sums[name] += value
