"""A passage's gait over time: the vote of the last moments, and the totals for its row."""

from collections import Counter, deque

from coopd.api import Sampler
from coopd.api.readings import Gait, GaitClass


class GaitTotals:
    """A passage's latest gait, its time in each class, and a histogram of its speeds."""

    def __init__(self) -> None:
        self.gait: Gait | None = None
        self._votes: deque[tuple[float, bool]] = deque()
        self._clock = Sampler()
        self.unknown_s = 0.0
        """Time for which it could not be told whether they were down."""
        self._kinds_ms: Counter[GaitClass] = Counter()
        self._speeds_ms: Counter[float] = Counter()
        """A histogram, so that a passage can last all day."""

    def vote(self, now_s: float, moving: bool, window_s: float) -> bool:
        """Add a vote, and return whether they moved in most of the window."""
        self._votes.append((now_s, moving))
        while now_s - self._votes[0][0] > window_s:
            self._votes.popleft()
        return 2 * sum(vote for _, vote in self._votes) > len(self._votes)

    def add(self, now_s: float, gait: Gait | None, *, unknown: bool) -> None:
        """Add one frame's gait. `unknown` means that it cannot be told whether they are down."""
        step_ms, self.gait = round(1000 * self._clock.step(now_s)), gait
        self.unknown_s += unknown * step_ms / 1000
        if gait is None:
            return
        self._kinds_ms[gait.kind] += step_ms
        if gait.speed_mps is not None:
            self._speeds_ms[round(gait.speed_mps, 2)] += step_ms

    def seconds(self, kind: GaitClass) -> float:
        """The time spent in a gait class."""
        return self._kinds_ms[kind] / 1000

    def usual_kind(self) -> GaitClass | None:
        """The class that lasted longest."""
        return max(self._kinds_ms, key=self.seconds, default=None)

    def median_speed_mps(self) -> float | None:
        """The median over the time when a speed could be measured."""
        left = self._speeds_ms.total() / 2
        for speed_mps in sorted(self._speeds_ms):
            left -= self._speeds_ms[speed_mps]
            if left <= 0:
                return speed_mps
        return None

    def absorb(self, later: GaitTotals) -> None:
        self._kinds_ms += later._kinds_ms
        self._speeds_ms += later._speeds_ms
        self.unknown_s += later.unknown_s
        self.gait, self._votes, self._clock = later.gait, later._votes, later._clock
