"""The state machine that debounces reports of true, false and unknown into events.

It has hysteresis: an event opens once its condition has held for the rule's `hold_s`, and closes
once it has been false for `release_s`. Unknown time counts towards neither.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from coopd.api import EventRule
from coopd.api.timing import MAX_STEP_S
from coopd.numbering import Numbering
from coopd.records import INTERRUPTED, EventRecord, Retraction

UPDATE_EVERY_S = 5.0
"""An open event whose reasons flicker is stored again no more often than this."""
SLACK_S = 1e-6
"""Timestamps are rounded, and five steps of 0.1 s must make half a second."""


@dataclass(frozen=True)
class RuleReport:
    """Whether a rule's condition holds at one moment. `holds=None` means unknown."""

    time_s: float
    holds: bool | None
    reasons: tuple[str, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    since_s: float | None = None


class Episode:
    """Follows one rule for one passage. Its methods return what the store should be told."""

    def __init__(self, rule: EventRule, passage: int | None, numbers: Numbering) -> None:
        self.rule = rule
        self._passage = passage
        self._numbers = numbers
        self._last = RuleReport(0.0, None)
        self._held_s = 0.0
        self._released_s = 0.0
        self._start_s: float | None = None
        self._last_true_s = 0.0
        self._reasons: tuple[str, ...] = ()
        self._details: dict[str, Any] = {}
        self._event: EventRecord | None = None
        self._stored_s = 0.0

    @property
    def is_open(self) -> bool:
        return self._event is not None and self._event.end_s is None

    def observe(self, report: RuleReport) -> EventRecord | None:
        """Take one report. Returns the event if it has opened, changed or closed."""
        last, self._last = self._last, report
        if report.holds is None or (self.rule.once and self._event and not self.is_open):
            return None
        step_s = report.time_s - last.time_s
        if last.holds is None or step_s > MAX_STEP_S:
            step_s = 0.0
        if report.holds:
            return self._hold(report, step_s if last.holds else 0.0)
        return self._release(report, step_s)

    def close(self, *, interrupted: bool = False) -> EventRecord | None:
        """End an open event at the last moment when its condition was known to hold.

        It is `interrupted` if it was not seen to end.
        """
        if interrupted and not self._released_s:
            self._details[INTERRUPTED] = True
        record = self._store(end_s=self._last_true_s) if self.is_open else None
        self._reset()
        return record

    def retraction(self) -> list[Retraction]:
        """The retraction of the latest event, if there is one."""
        return [Retraction(self._event.number)] if self._event else []

    def move_to(self, passage: int) -> None:
        """Assign the episode and its event to another passage, after a merge."""
        self._passage = passage
        if self._event:
            self._event = replace(self._event, passage=passage)

    def replace_detail(self, old: object, new: object) -> EventRecord | None:
        """Replace a value in the details. Returns the latest event, if that changes it."""

        def replaced(details: Mapping[str, Any]) -> dict[str, Any]:
            return {name: new if value == old else value for name, value in details.items()}

        self._details = replaced(self._details)
        if self._event is None or old not in self._event.details.values():
            return None
        self._event = replace(self._event, details=replaced(self._event.details))
        return self._event

    def follow_on(self, earlier: Episode) -> list[EventRecord | Retraction]:
        """Take over from the same rule's episode in an earlier part of the same passage."""
        first, second = earlier._event, self._event
        if first is None or not (earlier.is_open or self.rule.once):
            return []
        if second is None:
            vars(self).update(vars(earlier))
            return []
        if not self.rule.once and not self.is_open:
            return [record for record in [earlier.close()] if record]
        self._event = replace(
            second, number=first.number, start_s=min(first.start_s, second.start_s)
        )
        return [Retraction(second.number), self._event]

    def _hold(self, report: RuleReport, step_s: float) -> EventRecord | None:
        if self._start_s is None:
            self._start_s = report.time_s
        self._held_s += step_s
        if report.since_s is not None:
            self._start_s = min(self._start_s, report.since_s)
            self._held_s = max(self._held_s, report.time_s - report.since_s)
        self._released_s = 0.0
        self._last_true_s = report.time_s
        self._reasons = report.reasons or self._reasons
        self._details.update(report.details)

        if self._event and self.is_open:
            due = report.time_s - self._stored_s >= UPDATE_EVERY_S
            return self._store(end_s=None) if due and self._reasons != self._event.reasons else None
        if self._held_s < self.rule.hold_s - SLACK_S:
            return None
        number = next(self._numbers)
        self._event = EventRecord(
            number, self.rule.kind, self._passage, self._start_s, None, urgent=self.rule.urgent
        )
        return self._store(end_s=None)

    def _release(self, report: RuleReport, step_s: float) -> EventRecord | None:
        if self.is_open:
            self._details.update(report.details)
            self._released_s += step_s
            return self.close() if self._released_s >= self.rule.release_s - SLACK_S else None
        self._held_s -= step_s
        if self._held_s <= SLACK_S:
            self._reset()
        return None

    def _store(self, end_s: float | None) -> EventRecord:
        assert self._event is not None
        details = dict(self._details)
        self._event = replace(self._event, end_s=end_s, reasons=self._reasons, details=details)
        self._stored_s = self._last.time_s
        return self._event

    def _reset(self) -> None:
        self._held_s = self._released_s = 0.0
        self._start_s = None
        self._reasons = ()
        self._details = {}
