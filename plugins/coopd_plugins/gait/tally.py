"""A passage's gait over time: the vote of the last moments, and the totals for its row."""

from collections import Counter, deque

from coopd.api import Gait, GaitClass

SPEED_STEP_MPS = 0.02
TOP_SPEED_MPS = 20.0
"""With the step, this bounds the memory of a passage that lasts all day."""
MAX_STEP_S = 1.0
"""A longer gap between two frames is time out of sight."""


class Tally:
    def __init__(self) -> None:
        self.gait: Gait | None = None
        self._votes: deque[tuple[float, bool]] = deque()
        self._last_s: float | None = None
        self._kinds_ms: Counter[GaitClass] = Counter()
        self._speeds_ms: Counter[int] = Counter()

    def vote(self, now_s: float, moving: bool, window_s: float) -> bool:
        """Whether they moved in most of the window."""
        self._votes.append((now_s, moving))
        while now_s - self._votes[0][0] > window_s:
            self._votes.popleft()
        return 2 * sum(vote for _, vote in self._votes) > len(self._votes)

    def add(self, now_s: float, gait: Gait | None) -> None:
        step_ms = 0 if self._last_s is None else round(1000 * min(now_s - self._last_s, MAX_STEP_S))
        self._last_s, self.gait = now_s, gait
        if gait is None:
            return
        self._kinds_ms[gait.kind] += step_ms
        if gait.speed_mps is not None:
            self._speeds_ms[round(min(gait.speed_mps, TOP_SPEED_MPS) / SPEED_STEP_MPS)] += step_ms

    def seconds(self, kind: GaitClass) -> float:
        return self._kinds_ms[kind] / 1000

    def usual_kind(self) -> GaitClass | None:
        return max(self._kinds_ms, key=self.seconds, default=None)

    def median_speed_mps(self) -> float | None:
        left = self._speeds_ms.total() / 2
        for step in sorted(self._speeds_ms):
            left -= self._speeds_ms[step]
            if left <= 0:
                return round(step * SPEED_STEP_MPS, 2)
        return None

    def absorb(self, later: "Tally") -> None:
        self._kinds_ms += later._kinds_ms
        self._speeds_ms += later._speeds_ms
        self.gait, self._votes, self._last_s = later.gait, later._votes, later._last_s
