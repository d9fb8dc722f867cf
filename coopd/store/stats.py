"""Counts. Each is answered from an index alone, so none reads the rows themselves."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    ScalarSelect,
    Table,
    bindparam,
    func,
    select,
)

from coopd.store.columns import MAX_ID, to_ms
from coopd.store.dates import Period, local
from coopd.store.journeys import Rescue, rescues
from coopd.store.outcomes import Refusals, refusals
from coopd.store.queries import VERDICTS, Filter
from coopd.store.tables import events, passages

_OF_PERSON = "head_turned head_tilted gaze_averted eyes_closed face_covered running unusual_posture"
_OF_INSTALLATION = (
    "face_too_small too_dark backlit blurred facing_away camera_angle head_out_of_view "
    "outside_checkpoint hidden too_brief"
)
CAUSES = {
    **dict.fromkeys(_OF_PERSON.split(), "person"),
    **dict.fromkeys(_OF_INSTALLATION.split(), "installation"),
}
"""Who can put right each reason for an unusable face."""


@dataclass
class Tally:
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
    total: Tally = field(default_factory=Tally)
    sources: dict[str, Tally] = field(default_factory=dict)
    kinds: dict[str, Tally] = field(default_factory=dict)
    reasons: dict[str, Tally] = field(default_factory=dict)
    refusals: list[Refusals] = field(default_factory=list)
    rescues: list[Rescue] = field(default_factory=list)


def breakdown(db: Connection, which: Filter) -> Breakdown:
    result = Breakdown(refusals=refusals(db, which), rescues=rescues(db, which))

    def tallies(source: str, reasons: list[str]) -> list[Tally]:
        by_reason = (result.reasons.setdefault(reason, Tally()) for reason in reasons)
        return [result.total, result.sources.setdefault(source, Tally()), *by_reason]

    by_verdict = _grouped(db, passages, which, "reasons", "source", "verdict")
    for reasons, source, verdict, count in by_verdict:
        for tally in tallies(source, reasons):
            tally.passages += count
            tally.verdicts[verdict] += count
    by_kind = _grouped(db, events, which, "reasons", "source", "kind", "false_alarm")
    for reasons, source, kind, false_alarm, count in by_kind:
        for tally in *tallies(source, reasons), result.kinds.setdefault(kind, Tally()):
            tally.events += count
            tally.false_alarms += count * false_alarm
    db.rollback()
    return result


def _grouped(db: Connection, table: Table, which: Filter, *names: str) -> Iterable[Sequence[Any]]:
    key = table.c[names]
    return db.execute(select(*key, func.count()).where(*which.on(table)).group_by(*key))


def cause_of(group: Refusals) -> str | None:
    """A usable face that is refused points at the recogniser, or at who is enrolled in it."""
    return "recogniser" if group.verdict == "cooperative" else CAUSES.get(group.reason or "")


def ranked(tallies: dict[str, Tally]) -> list[tuple[str, Tally]]:
    """The most frequent first."""
    return sorted(tallies.items(), key=lambda item: (-item[1].passages, -item[1].events, item[0]))


def series(db: Connection, which: Filter, period: Period) -> Iterator[tuple[datetime, Tally]]:
    """A tally for each period in which something started. False alarms are not told apart."""
    undated = replace(which, since=None, until=None)
    start_ms, end_ms = (
        bindparam("start_ms", type_=BigInteger),
        bindparam("end_ms", type_=BigInteger),
    )

    def count(table: Table, *terms: ColumnElement[bool]) -> ScalarSelect[int]:
        inside = table.c.started_ms >= start_ms, table.c.started_ms < end_ms
        return select(func.count()).where(*undated.on(table), *inside, *terms).scalar_subquery()

    def following(table: Table) -> ScalarSelect[int]:
        later = select(table.c.started_ms).where(*undated.on(table), table.c.started_ms >= end_ms)
        return later.order_by(table.c.started_ms).limit(1).scalar_subquery()

    verdicts = (count(passages, passages.c.verdict == verdict) for verdict in VERDICTS)
    query = select(
        following(passages), following(events), count(passages), count(events), *verdicts
    )
    until_ms = MAX_ID if which.until is None else to_ms(which.until)
    first = edge(db, which, last=False)
    next_ms = MAX_ID if first is None else to_ms(first)
    while next_ms < until_ms:
        start, end = period(local(next_ms / 1000))
        bounds = {"start_ms": next_ms, "end_ms": min(to_ms(end.timestamp()), until_ms)}
        row = db.execute(query, bounds).one()
        db.rollback()
        yield start, Tally(row[2], Counter(dict(zip(VERDICTS, row[4:], strict=True))), row[3])
        next_ms = min((moment for moment in row[:2] if moment is not None), default=MAX_ID)


def edge(db: Connection, which: Filter, *, last: bool) -> float | None:
    """When the first, or the last, matching passage or event started."""
    found: list[int] = []
    for table in passages, events:
        started = table.c.started_ms
        query = select(started).where(*which.on(table))
        found += db.scalars(query.order_by(started.desc() if last else started).limit(1))
    return (max if last else min)(found) / 1000 if found else None
