"""Counts. Each is answered from an index alone, so none reads the rows themselves."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, time, timedelta

from sqlalchemy import Connection, Table, func, select

from coopd.store.queries import VERDICTS, Filter
from coopd.store.tables import events, passages

_OF_PERSON = "head_turned head_tilted gaze_averted eyes_closed face_covered running unusual_posture"
_OF_INSTALLATION = "face_too_small too_dark backlit blurred facing_away"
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
    def cooperation_rate(self) -> float | None:
        """The cooperative share of the passages that could be assessed."""
        assessed = self.verdicts["cooperative"] + self.verdicts["non_cooperative"]
        return self.verdicts["cooperative"] / assessed if assessed else None


@dataclass(frozen=True)
class Breakdown:
    total: Tally = field(default_factory=Tally)
    sources: dict[str, Tally] = field(default_factory=dict)
    kinds: dict[str, Tally] = field(default_factory=dict)
    reasons: dict[str, Tally] = field(default_factory=dict)


def breakdown(db: Connection, which: Filter) -> Breakdown:
    result = Breakdown()

    def tallies(source: str, reasons: list[str]) -> list[Tally]:
        by_reason = (result.reasons.setdefault(reason, Tally()) for reason in reasons)
        return [result.total, result.sources.setdefault(source, Tally()), *by_reason]

    key = passages.c["source", "verdict", "reasons"]
    query = select(*key, func.count()).where(*which.on(passages)).group_by(*key)
    for source, verdict, reasons, count in db.execute(query):
        for tally in tallies(source, reasons):
            tally.passages += count
            tally.verdicts[verdict] += count
    key = events.c["source", "kind", "reasons", "false_alarm"]
    query = select(*key, func.count()).where(*which.on(events)).group_by(*key)
    for source, kind, reasons, false_alarm, count in db.execute(query):
        for tally in *tallies(source, reasons), result.kinds.setdefault(kind, Tally()):
            tally.events += count
            tally.false_alarms += count * false_alarm
    db.rollback()
    return result


def ranked(tallies: dict[str, Tally]) -> list[tuple[str, Tally]]:
    """The most frequent first."""
    return sorted(tallies.items(), key=lambda item: (-item[1].passages, -item[1].events, item[0]))


Period = Callable[[datetime], tuple[datetime, datetime]]
"""Gives the start and end of the local hour, day or month that holds a moment."""


def hour(moment: datetime) -> tuple[datetime, datetime]:
    start = moment.replace(minute=0, second=0, microsecond=0)
    return start, start + timedelta(hours=1)


def day(moment: datetime) -> tuple[datetime, datetime]:
    start = datetime.combine(moment.date(), time())
    return start.astimezone(), (start + timedelta(days=1)).astimezone()


def month(moment: datetime) -> tuple[datetime, datetime]:
    start = datetime.combine(moment.date().replace(day=1), time())
    return start.astimezone(), (start + timedelta(days=31)).replace(day=1).astimezone()


def local(moment: float) -> datetime:
    return datetime.fromtimestamp(moment, UTC).astimezone()


def series(db: Connection, which: Filter, period: Period) -> Iterator[tuple[datetime, Tally]]:
    """A tally for each period in which something started. False alarms are not told apart."""
    while (first := edge(db, which, last=False)) is not None:
        start, end = period(local(first))
        # Where clocks go back at midnight, a day's end can read as before its last hour.
        end_s = max(end.timestamp(), first + 0.001)
        until = end_s if which.until is None else min(end_s, which.until)
        inside = replace(which, since=first, until=until)
        verdicts = {v: _count(db, passages, replace(inside, verdicts=(v,))) for v in VERDICTS}
        tally = Tally(_count(db, passages, inside), events=_count(db, events, inside))
        tally.verdicts.update(verdicts)
        db.rollback()
        yield start, tally
        which = replace(which, since=end_s)


def edge(db: Connection, which: Filter, *, last: bool) -> float | None:
    """When the first, or the last, matching passage or event started."""
    found: list[int] = []
    for table in passages, events:
        started = table.c.started_ms
        query = select(started).where(*which.on(table))
        found += db.scalars(query.order_by(started.desc() if last else started).limit(1))
    return (max if last else min)(found) / 1000 if found else None


def _count(db: Connection, table: Table, which: Filter) -> int:
    return db.execute(select(func.count()).select_from(table).where(*which.on(table))).scalar_one()
