"""Running means of a few values, for a passage's summary."""

from collections import Counter, defaultdict
from typing import Self

from coopd.api.cooperation import FACE_QUALITY
from coopd.api.scene import Person
from coopd.api.timing import Sampler

SAMPLE_EVERY_S = 1.0


class Means:
    """Derive a class of your own from it, and keep that in `Passage.state`."""

    def __init__(self) -> None:
        self._sampler = Sampler()
        self._sums: defaultdict[str, float] = defaultdict(float)
        self._counts: Counter[str] = Counter()

    def takes_turn(self, time_s: float) -> bool:
        """True once a second: the time to try for a sample."""
        return self._sampler.take(time_s, SAMPLE_EVERY_S)

    def samples_face(self, person: Person) -> bool:
        """The same, unless the face is not worth a search. List `FACE_QUALITY` in `uses`."""
        if not self.takes_turn(person.frame.time_s):
            return False
        quality = person.get(FACE_QUALITY)
        return quality is None or quality.examined

    def add(self, **values: float | None) -> None:
        """Unknown values are left out, and a flag's mean is its share."""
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
