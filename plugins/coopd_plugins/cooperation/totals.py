"""Adds up a passage's moments into its verdict and reasons."""

from dataclasses import dataclass, field
from typing import Self

from coopd.api import Sampler
from coopd.api.readings import Moment, Verdict
from coopd_plugins.cooperation.settings import CooperationSettings

MAIN_REASON_SHARE = 0.3
"""A reason is named if it has this share of the leading one's weight."""
LINGERING_S = 10.0
FALLEN_S = 0.5
"""On the floor for this long, someone has fallen. A moment of it may be a poor box."""
SLACK_S = 1e-6


class Reasons(dict[str, float]):
    """The weight of each reason."""

    def add(self, reasons: tuple[str, ...], weight: float) -> None:
        """Add a weight to each of the reasons."""
        for reason in reasons:
            self[reason] = self.get(reason, 0) + weight

    def main(self) -> tuple[str, ...]:
        """The reasons that weigh enough to be named, heaviest first."""
        least = MAIN_REASON_SHARE * max(self.values(), default=0.0)
        return tuple(sorted((r for r in self if self[r] >= least), key=lambda r: -self[r]))


@dataclass
class MomentTotals:
    """A passage's running totals of usable and unusable time, and of the reasons for each."""

    clock: Sampler = field(default_factory=Sampler)
    last: Moment | None = None
    cooperated: bool = False
    first_unusable_s: float | None = None
    usable_s: float = 0.0
    unusable_s: float = 0.0
    run_s: float = 0.0
    """Recent usable time. Unusable time drains it, so stray good frames never add up."""
    averted_s: float = 0.0
    """For how long the gaze has now been elsewhere."""
    floor_s: float = 0.0
    clean_s: float = 0.0
    own: Reasons = field(default_factory=Reasons)
    """In seconds."""
    installation: Reasons = field(default_factory=Reasons)
    """Each moment weighs by how near it came to showing a face."""
    came_closer: bool = False
    was_covered: bool = False
    """At the last assessable moment."""
    pitch_deg: float | None = None
    """The head's, in the first clear view."""

    def add(
        self, moment: Moment, time_s: float, importance: float, limits: CooperationSettings
    ) -> None:
        """Add a moment. `importance` is its weight in explaining an unassessable passage."""
        step_s = self.clock.step(time_s)
        if self.last and self.last.verdict != moment.verdict:
            step_s /= 2  # The change came somewhere between the two looks.
        self.last = moment
        self.floor_s += step_s * ("on_floor" in moment.reasons)
        if moment.verdict == "not_assessable":
            self.installation.add(moment.reasons, importance)
            return
        self.installation.add(("too_brief",), importance)
        self.was_covered = "face_covered" in moment.reasons
        self.own.add(moment.reasons, step_s)
        self.clean_s += step_s / (1 + len(moment.reasons))
        self.averted_s = self.averted_s + step_s if "gaze_averted" in moment.reasons else 0.0
        if moment.verdict == "cooperative":
            self.usable_s += step_s
            self.run_s += step_s
            # While the gaze is elsewhere, it remains to be seen whether that lasts.
            self.cooperated |= self._has_run(limits) and "gaze_averted" not in moment.reasons
        else:
            self.unusable_s += step_s
            has_stared = self.averted_s >= limits.averted_s
            self.run_s = 0.0 if has_stared else max(0.0, self.run_s - step_s)
            if self.first_unusable_s is None:
                self.first_unusable_s = time_s

    def look_every_s(self) -> float:
        """The interval between moments. They are costly, so it is least near a verdict."""
        if self.cooperated:
            return 1.0
        if self.last is None or self.last.verdict == "cooperative":
            return 0.125
        return 0.5 if self.unusable_s > LINGERING_S else 0.25

    @property
    def has_fallen(self) -> bool:
        return self.floor_s >= FALLEN_S

    def verdict(self, limits: CooperationSettings) -> Verdict:
        """The passage's verdict so far."""
        if self.cooperated or (self.usable_s and self._has_run(limits)):
            return "cooperative"
        held = self.unusable_s >= limits.unusable_s - SLACK_S
        return "non_cooperative" if held and not self.has_fallen else "not_assessable"

    def excuses(self) -> tuple[str, ...]:
        """The reasons why the passage is not assessable, by its best moments."""
        return ("on_floor",) if self.has_fallen else self.installation.main() or ("too_brief",)

    @property
    def clean_share(self) -> float:
        """The mean over assessable time of 1 / (1 + the number of reasons)."""
        assessable_s = self.usable_s + self.unusable_s
        return self.clean_s / assessable_s if assessable_s else 0.0

    def absorb(self, later: Self) -> None:
        self.clock, self.run_s, self.came_closer = later.clock, later.run_s, later.came_closer
        self.last, self.averted_s = later.last, later.averted_s
        self.cooperated |= later.cooperated
        if self.first_unusable_s is None:
            self.first_unusable_s = later.first_unusable_s
        self.usable_s += later.usable_s
        self.unusable_s += later.unusable_s
        self.floor_s += later.floor_s
        self.clean_s += later.clean_s
        for mine, theirs in (self.own, later.own), (self.installation, later.installation):
            for reason, weight in theirs.items():
                mine.add((reason,), weight)

    def _has_run(self, limits: CooperationSettings) -> bool:
        return self.run_s >= limits.usable_s - SLACK_S
