"""Counts of passages and events: by source, kind and reason, and over time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from sqlalchemy import Connection, select

from coopd.store import rollups
from coopd.store.columns import to_ms
from coopd.store.dates import Period
from coopd.store.journeys import Rescue, rescues
from coopd.store.outcomes import Refusals, refusals
from coopd.store.queries import VERDICTS, Filter
from coopd.store.tables import events, passages
from coopd.vocabulary import CAUSES


@dataclass
class Totals:
    """The counts of passages and events in one group."""

    passages: int = 0
    verdicts: Counter[str | None] = field(default_factory=Counter)
    events: int = 0
    false_alarms: int = 0
    """Those of the events that were marked as such."""

    @property
    def assessed(self) -> int:
        return self.verdicts["cooperative"] + self.verdicts["non_cooperative"]

    @property
    def cooperation_rate(self) -> float | None:
        """The cooperative share of the passages that could be assessed."""
        return self.verdicts["cooperative"] / self.assessed if self.assessed else None


@dataclass(frozen=True)
class Breakdown:
    """Totals overall and by source, kind and reason, with the gate's refusals and the rescues."""

    total: Totals = field(default_factory=Totals)
    sources: dict[str, Totals] = field(default_factory=dict)
    kinds: dict[str, Totals] = field(default_factory=dict)
    reasons: dict[str, Totals] = field(default_factory=dict)
    refusals: list[Refusals] = field(default_factory=list)
    rescues: list[Rescue] = field(default_factory=list)


def breakdown(db: Connection, which: Filter) -> Breakdown:
    """Count the matching passages and events. A row counts under each of its reasons."""
    result = Breakdown(refusals=refusals(db, which), rescues=rescues(db, which))

    def tallies(source: str, reasons: list[str]) -> list[Totals]:
        by_reason = (result.reasons.setdefault(reason, Totals()) for reason in reasons)
        return [result.total, result.sources.setdefault(source, Totals()), *by_reason]

    by_verdict = rollups.grouped(db, rollups.PASSAGE_DAYS, which, "reasons", "source", "verdict")
    for reasons, source, verdict, count in by_verdict:
        for tally in tallies(source, reasons):
            tally.passages += count
            tally.verdicts[verdict or None] += count
    by_kind = rollups.grouped(
        db, rollups.EVENT_DAYS, which, "reasons", "source", "kind", "false_alarm"
    )
    for reasons, source, kind, false_alarm, count in by_kind:
        for tally in *tallies(source, reasons), result.kinds.setdefault(kind, Totals()):
            tally.events += count
            tally.false_alarms += count * false_alarm
    db.rollback()
    return result


def cause_of(group: Refusals) -> str | None:
    """What a group of refusals is down to.

    A usable face that is refused points at the recogniser, or at who is enrolled in it.
    """
    return "recogniser" if group.verdict == "cooperative" else CAUSES.get(group.reason or "")


def ranked(tallies: dict[str, Totals]) -> list[tuple[str, Totals]]:
    """The groups, the most frequent first."""
    return sorted(tallies.items(), key=lambda item: (-item[1].passages, -item[1].events, item[0]))


def series(db: Connection, which: Filter, period: Period) -> Iterator[tuple[datetime, Totals]]:
    """The totals of each period in which something started. False alarms are not told apart."""
    keys: list[dict[str, str]] = [{}, *({"verdict": verdict} for verdict in VERDICTS)]
    of_passages = rollups.Counts(db, rollups.PASSAGE_HOURS, which, keys)
    of_events = rollups.Counts(db, rollups.EVENT_HOURS, which, [{}])

    def count(start_ms: int, end_ms: int) -> Sequence[int]:
        return *of_events.between(start_ms, end_ms), *of_passages.between(start_ms, end_ms)

    def next_after(moment_ms: int) -> int | None:
        first = edge(db, replace(which, since=moment_ms / 1000), last=False)
        return None if first is None else to_ms(first)

    for start, _, found in rollups.by_period(which, period, count, next_after):
        db.rollback()
        verdicts = Counter[str | None](dict(zip(VERDICTS, found[2:], strict=True)))
        yield start, Totals(found[1], verdicts, events=found[0])


def edge(db: Connection, which: Filter, *, last: bool) -> float | None:
    """When the first, or the last, matching passage or event started."""
    found: list[int] = []
    for table in passages, events:
        started = table.c.started_ms
        query = select(started).where(*which.on(table))
        found += db.scalars(query.order_by(started.desc() if last else started).limit(1))
    db.rollback()
    return (max if last else min)(found) / 1000 if found else None
