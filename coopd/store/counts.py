"""Counts of line crossings."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, func, select

from coopd.store import dates, rollups
from coopd.store.columns import to_ms
from coopd.store.database import holds
from coopd.store.queries import Filter
from coopd.store.tables import crossing_hours, crossings

Named = tuple[str, str]
"""A line's source, and its name."""


@dataclass(frozen=True)
class Count:
    """How many crossed one line each way, in all or in one period."""

    source: str
    line: str
    start: datetime | None = None
    """Of the hour, day or month, in a series."""
    inward: int = 0
    outward: int = 0
    occupancy: int = 0
    """Those who had come in since midnight, less those who had left, after the last crossing."""


def lines(db: Connection, sources: Sequence[str] = ()) -> list[Named]:
    """Each line that anyone has crossed."""
    table = next((each for each in (crossing_hours, crossings) if holds(db, each)), None)
    rows = [] if table is None else db.execute(select(*table.c["source", "line"]).distinct()).all()
    return sorted((source, line) for source, line in rows if not sources or source in sources)


def counts(db: Connection, which: Filter, period: dates.Period | None = None) -> list[Count]:
    """For each line that was crossed: its total, or a count for each period with a crossing."""
    known = lines(db, which.sources)
    found = list(_counts(db, which, known, period)) if known else []
    db.rollback()
    return found


def latest(db: Connection, which: Filter) -> float | None:
    """When the last crossing was, which may be long after its passage started."""
    last_ms = _edge(db, lines(db, which.sources), replace(which, hours=None), last=True)
    return None if last_ms is None else last_ms / 1000


def _counts(
    db: Connection, which: Filter, known: Sequence[Named], period: dates.Period | None
) -> Iterator[Count]:
    chosen, everyone = (
        functools.lru_cache(rollups.Counts(db, rollups.CROSSING_HOURS, each, _ways(known)).between)
        for each in (Filter(hours=which.hours), Filter())
    )
    chosen = chosen if which.hours else everyone

    def next_after(moment_ms: int) -> int | None:
        return _edge(db, known, replace(which, since=moment_ms / 1000), last=False)

    whole = rollups.span_ms(which)
    spans = (
        rollups.by_period(which, period, chosen, next_after)
        if period
        else [(None, whole, chosen(*whole))]
    )
    for start, span, found in spans:
        for at, line in zip(range(0, len(found), 2), known, strict=True):
            if any(ways := found[at : at + 2]):
                came, left = everyone(*_day_so_far(db, which, line, span, start))[at : at + 2]
                yield Count(*line, start, ways[0], ways[1], max(came - left, 0))


def _day_so_far(
    db: Connection, which: Filter, line: Named, span_ms: tuple[int, int], start: datetime | None
) -> tuple[int, int]:
    """From midnight until just after a line's last crossing in a span."""
    if start and not which.hours:
        midnight_ms, next_ms = (to_ms(each.timestamp()) for each in dates.day(start))
        if span_ms[1] <= next_ms:  # All lines then share one cached query.
            return midnight_ms, span_ms[1]
    during = replace(which, since=span_ms[0] / 1000, until=span_ms[1] / 1000)
    last_ms = _edge(db, [line], during, last=True) or 0
    return to_ms(dates.day(dates.local(last_ms / 1000))[0].timestamp()), last_ms + 1


def _edge(db: Connection, known: Sequence[Named], which: Filter, *, last: bool) -> int | None:
    """The first or last crossing's time. One query for each line and way can use the index."""
    during = replace(which, sources=()).on(crossings)
    query = select(func.max(crossings.c.started_ms) if last else func.min(crossings.c.started_ms))
    ends = (db.scalar(query.filter_by(**way).where(*during)) for way in _ways(known))
    return (max if last else min)((each for each in ends if each is not None), default=None)


def _ways(known: Sequence[Named]) -> list[dict[str, Any]]:
    """The column values of each line's inward crossings, and then of its outward ones."""
    return [{"source": s, "line": n, "inward": way} for s, n in known for way in (True, False)]
