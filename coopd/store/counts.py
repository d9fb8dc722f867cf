"""Counts of line crossings, each from one range of an index."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    ScalarSelect,
    Select,
    bindparam,
    func,
    select,
)

from coopd.store import dates
from coopd.store.columns import MAX_ID, to_ms
from coopd.store.database import holds
from coopd.store.queries import Filter
from coopd.store.tables import crossings


@dataclass(frozen=True)
class Count:
    source: str
    line: str
    start: datetime | None = None
    """Of the hour, day or month, in a series."""
    inward: int = 0
    outward: int = 0
    occupancy: int = 0
    """Those who had come in since midnight, less those who had left, after the last crossing."""


def lines(db: Connection, sources: Sequence[str] = ()) -> list[tuple[str, str]]:
    """The source and name of each line that anyone has crossed."""
    known = select(crossings.c.source, crossings.c.line).distinct()
    rows = db.execute(known).all() if holds(db, crossings) else []
    return sorted((source, line) for source, line in rows if not sources or source in sources)


def counts(db: Connection, which: Filter, period: dates.Period | None = None) -> list[Count]:
    """For each line that was crossed: its total, or a count for each period with a crossing."""
    found = [
        count
        for source, line in lines(db, which.sources)
        for count in _of_line(db, which, source, line, period)
        if count.inward or count.outward
    ]
    db.rollback()
    return sorted(found, key=lambda count: count.start.timestamp() if count.start else 0)


def latest(db: Connection, which: Filter) -> float | None:
    """When the last crossing was, which may be long after its passage started."""
    c, during = crossings.c, replace(which, sources=(), hours=None).on(crossings)
    moments_ms = (
        db.scalar(
            select(func.max(c.started_ms)).filter_by(source=s, line=n, inward=way).where(*during)
        )
        for s, n in lines(db, which.sources)
        for way in (True, False)
    )
    return max((each / 1000 for each in moments_ms if each is not None), default=None)


def _of_line(
    db: Connection, which: Filter, source: str, line: str, period: dates.Period | None
) -> Iterator[Count]:
    c = crossings.c
    start_ms, end_ms = (bindparam(name, type_=BigInteger) for name in ("start_ms", "end_ms"))
    hours = Filter(hours=which.hours).on(crossings)
    during = c.started_ms >= start_ms, c.started_ms < end_ms

    def both_ways(
        value: ColumnElement[int], *terms: ColumnElement[bool]
    ) -> list[ScalarSelect[int]]:
        own = select(value).where(c.source == source, c.line == line, *terms)
        return [own.where(c.inward == inward).scalar_subquery() for inward in (True, False)]

    following = select(*both_ways(func.min(c.started_ms), *during))
    last = select(*both_ways(func.max(c.started_ms), *during, *hours))
    chosen, everyone = (select(*both_ways(func.count(), *during, *more)) for more in (hours, ()))

    def ask(query: Select[*tuple[Any, ...]], since_ms: int, until_ms: int) -> Sequence[Any]:
        return db.execute(query, {"start_ms": since_ms, "end_ms": until_ms}).one()

    since_ms = to_ms(which.since or 0)
    until_ms = MAX_ID if which.until is None else to_ms(which.until)
    while True:
        firsts = ask(following, since_ms, until_ms)
        since_ms = min((each for each in firsts if each is not None), default=MAX_ID)
        if since_ms >= until_ms:
            return
        start, end = period(dates.local(since_ms / 1000)) if period else (None, None)
        stop_ms = min(to_ms(end.timestamp()), until_ms) if end else until_ms
        last_ms = max(each or 0 for each in ask(last, since_ms, stop_ms))
        midnight_ms = to_ms(dates.day(dates.local(last_ms / 1000))[0].timestamp())
        came, left = ask(everyone, midnight_ms, last_ms + 1)
        inward, outward = ask(chosen, since_ms, stop_ms)
        yield Count(source, line, start, inward, outward, max(came - left, 0))
        since_ms = stop_ms
