"""Adds up a passage's moments into its verdict, score and reasons."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Self

from coopd.api import Moment, Sampler, Verdict
from coopd_plugins.cooperation.settings import CooperationSettings

MAIN_REASON_SHARE = 0.3
"""A reason is named if it held for this share of the time that the leading one did."""
LINGERING_S = 10.0
SLACK_S = 1e-6


class Reasons(defaultdict[str, float]):
    """Seconds for which each reason held."""

    def __init__(self) -> None:
        super().__init__(float)

    def main(self) -> tuple[str, ...]:
        least = MAIN_REASON_SHARE * max(self.values(), default=0.0)
        return tuple(sorted((r for r in self if self[r] >= least), key=lambda r: -self[r]))


@dataclass
class Tally:
    clock: Sampler = field(default_factory=Sampler)
    last: Moment | None = None
    cooperated_s: float | None = None
    """When the passage became cooperative."""
    first_unusable_s: float | None = None
    usable_s: float = 0.0
    unusable_s: float = 0.0
    run_s: float = 0.0
    """Recent usable time. Unusable time drains it, so stray good frames never add up."""
    merit_s: float = 0.0
    own: Reasons = field(default_factory=Reasons)
    installation: Reasons = field(default_factory=Reasons)
    came_closer: bool = False
    pitch_deg: float | None = None
    """The head's, in the first clear view."""

    def add(self, moment: Moment, time_s: float, limits: CooperationSettings) -> None:
        step_s = self.clock.step(time_s)
        if self.last and self.last.verdict != moment.verdict:
            step_s /= 2  # The change came somewhere between the two looks.
        self.last = moment
        reasons = self.installation if moment.verdict == "not_assessable" else self.own
        for reason in moment.reasons:
            reasons[reason] += step_s
        if moment.verdict == "not_assessable":
            return
        self.merit_s += step_s / (1 + len(moment.reasons))
        if moment.verdict == "cooperative":
            self.usable_s += step_s
            self.run_s += step_s
            if self.cooperated_s is None and self.run_s >= limits.usable_s - SLACK_S:
                self.cooperated_s = time_s
        else:
            self.unusable_s += step_s
            self.run_s = max(0.0, self.run_s - step_s)
            if self.first_unusable_s is None:
                self.first_unusable_s = time_s

    def look_every_s(self) -> float:
        """Looks are costly, so they come fastest when the verdict is about to turn."""
        if self.cooperated_s is not None:
            return 1.0
        if self.last is None or self.last.verdict == "cooperative":
            return 0.125
        excused = self.last.verdict == "not_assessable" and self.last.reasons
        return 0.5 if excused or self.unusable_s > LINGERING_S else 0.25

    def verdict(self, limits: CooperationSettings) -> Verdict:
        if self.cooperated_s is not None:
            return "cooperative"
        held = self.unusable_s >= limits.unusable_s - SLACK_S
        return "non_cooperative" if held else "not_assessable"

    def score(self) -> float:
        """Half for giving a usable face at all, half for how clean the assessable time was."""
        assessable_s = self.usable_s + self.unusable_s
        clean = self.merit_s / assessable_s if assessable_s else 1.0
        return 50.0 * (self.cooperated_s is not None) + 50.0 * clean

    def absorb(self, later: Self) -> None:
        self.clock, self.run_s, self.came_closer = later.clock, later.run_s, later.came_closer
        self.last = later.last
        if self.cooperated_s is None:
            self.cooperated_s = later.cooperated_s
        if self.first_unusable_s is None:
            self.first_unusable_s = later.first_unusable_s
        self.usable_s += later.usable_s
        self.unusable_s += later.unusable_s
        self.merit_s += later.merit_s
        for mine, theirs in (self.own, later.own), (self.installation, later.installation):
            for reason, seconds in theirs.items():
                mine[reason] += seconds
