"""Reports a person who crosses a line close behind another.

It cannot know who showed a badge, so two who each did are reported too.
"""

from typing import Literal

from pydantic import Field

from coopd.api import (
    Analyzer,
    CoopdError,
    Crossing,
    EventRule,
    Passage,
    Scene,
    Settings,
    View,
    hookimpl,
)
from coopd.api.readings import CROSSINGS

COOPD_API = 1
ENABLED_BY_DEFAULT = False


class TailgatingSettings(Settings):
    within_s: float = Field(default=2.0, gt=0, le=60)
    """The longest time between the two crossings."""
    direction: Literal["in", "out", "both"] = "in"
    lines: list[str] = Field(default_factory=list)
    """Only these lines. Empty: all."""


class Tailgating(Analyzer[TailgatingSettings]):
    """Raises `tailgating` on the second of two who cross a line the same way within `within_s`."""

    name = "tailgating"
    settings_model = TailgatingSettings
    needs = (CROSSINGS,)
    rule = EventRule("tailgating")
    kinds = (rule.kind,)

    def __init__(self, settings: TailgatingSettings, view: View) -> None:
        super().__init__(settings, view)
        self._leaders: dict[tuple[str, str], tuple[Passage, float]] = {}
        """For each line and direction, the last passage to cross, and when."""

    @classmethod
    def check(cls, settings: TailgatingSettings, view: View) -> None:
        known = {line.name for line in view.lines}
        if known and settings.lines and known.isdisjoint(settings.lines):
            raise CoopdError(f"none of its `lines` is here; there are {', '.join(sorted(known))}")

    def analyze(self, scene: Scene) -> None:
        for person in scene.people:
            person.passage.report(self.rule, False)
            for crossing in filter(self._is_watched, person.get(CROSSINGS) or ()):
                self._note(person.passage, crossing)

    def _is_watched(self, crossing: Crossing) -> bool:
        is_named = crossing.line in (self.settings.lines or [crossing.line])
        return is_named and self.settings.direction in (crossing.direction, "both")

    def _note(self, passage: Passage, crossing: Crossing) -> None:
        way, own = (crossing.line, crossing.direction), (passage, crossing.time_s)
        (leader, led_s), self._leaders[way] = self._leaders.get(way, own), own
        gap_s = crossing.time_s - led_s
        if leader is not passage and gap_s <= self.settings.within_s:
            details = {"line": crossing.line, "direction": crossing.direction}
            passage.report(
                self.rule,
                True,
                reasons=["close_behind"],
                details={**details, "gap_s": round(gap_s, 1), "leader": leader},
            )


@hookimpl
def coopd_analyzers() -> list[type[Tailgating]]:
    return [Tailgating]
