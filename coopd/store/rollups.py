"""Counting by rollups: whole hours or days come ready counted, and only the ends from the rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, Connection, Table, bindparam, func, select

from coopd.store import tables
from coopd.store.columns import MAX_ID, to_ms
from coopd.store.database import holds
from coopd.store.dates import Period, local
from coopd.store.queries import Filter

HOUR_MS, DAY_MS = 3_600_000, 86_400_000
_START, _FIRST, _LAST, _END = (bindparam(name, type_=BigInteger) for name in "abcd")


@dataclass(frozen=True)
class Rollup:
    """A table, and the table of its counts for each time slot, which triggers maintain."""

    rows: Table
    totals: Table
    slot_ms: int


PASSAGE_DAYS = Rollup(tables.passages, tables.passage_days, DAY_MS)
EVENT_DAYS = Rollup(tables.events, tables.event_days, DAY_MS)
PASSAGE_HOURS = Rollup(tables.passages, tables.passage_hours, HOUR_MS)
EVENT_HOURS = Rollup(tables.events, tables.event_hours, HOUR_MS)
CROSSING_HOURS = Rollup(tables.crossings, tables.crossing_hours, HOUR_MS)


def grouped(db: Connection, rollup: Rollup, which: Filter, *names: str) -> Iterator[Sequence[Any]]:
    """Count rows by these columns: yields their values, then a count.

    A group may come up to three times, from the span's head, middle and tail, so sum them.
    """
    parts: list[tuple[Table, ColumnElement[int], Filter]] = [(rollup.rows, func.count(), which)]
    if _serves(db, rollup, which):
        ends = (each / 1000 for each in _split(*span_ms(which), rollup.slot_ms))
        head, middle, tail = (replace(which, since=a, until=b) for a, b in pairwise(ends))
        parts = [(rollup.rows, func.count(), each) for each in (head, tail)]
        parts.append((rollup.totals, func.sum(rollup.totals.c.number), middle))
    for table, count, part in parts:
        key = table.c[names]
        yield from db.execute(select(*key, count).where(*part.on(table)).group_by(*key))


class Counts:
    """Several counts of one table, in one query that is asked again for each span of time.

    Each of `keys` gives the values that its rows must have. The filter's own period is ignored.
    """

    def __init__(
        self, db: Connection, rollup: Rollup, which: Filter, keys: Sequence[dict[str, Any]]
    ) -> None:
        self._db, self._slot_ms = db, rollup.slot_ms
        undated, rows, totals = replace(which, since=None, until=None), rollup.rows, rollup.totals
        has_totals = _serves(db, rollup, which)

        def over(table: Table, value: Any, key: dict[str, Any], start: Any, end: Any) -> Any:
            during = table.c.started_ms >= start, table.c.started_ms < end
            own = (table.c[name] == each for name, each in key.items())
            return select(value).where(*undated.on(table), *own, *during).scalar_subquery()

        def count(key: dict[str, Any]) -> Any:
            if not has_totals:
                return over(rows, func.count(), key, _START, _END)
            return (
                over(rows, func.count(), key, _START, _FIRST)
                + over(totals, func.coalesce(func.sum(totals.c.number), 0), key, _FIRST, _LAST)
                + over(rows, func.count(), key, _LAST, _END)
            )

        self._query = select(*map(count, keys))

    def between(self, start_ms: int, end_ms: int) -> Sequence[int]:
        """The count for each key, of the rows that started in a half-open span."""
        ends_ms = dict(zip("abcd", _split(start_ms, end_ms, self._slot_ms), strict=True))
        return tuple(self._db.execute(self._query, ends_ms).one())


def by_period(
    which: Filter,
    period: Period,
    count: Callable[[int, int], Sequence[int]],
    next_after: Callable[[int], int | None],
) -> Iterator[tuple[datetime, tuple[int, int], Sequence[int]]]:
    """Each period that has a count over 0: its start, its span within the filter's, its counts.

    `next_after` gives the first row's time from a moment on, so that empty years cost nothing.
    """
    since_ms, until_ms = span_ms(which)
    at_ms = next_after(since_ms)
    while at_ms is not None and at_ms < until_ms:
        start, end = period(local(at_ms / 1000))
        span = at_ms, min(to_ms(end.timestamp()), until_ms)
        if any(found := count(*span)):
            yield start, span, found
        at_ms = span[1] if any(found) else next_after(span[1])


def span_ms(which: Filter) -> tuple[int, int]:
    """The filter's period in milliseconds. An open end becomes one that no date reaches."""
    far_ms = MAX_ID // 4
    return (
        -far_ms if which.since is None else to_ms(which.since),
        far_ms if which.until is None else to_ms(which.until),
    )


def _serves(db: Connection, rollup: Rollup, which: Filter) -> bool:
    """Whether a rollup can answer a filter: it knows sources and periods, and nothing else."""
    is_plain = which == Filter(which.sources, since=which.since, until=which.until)
    return is_plain and holds(db, rollup.totals)


def _split(start_ms: int, end_ms: int, slot_ms: int) -> tuple[int, int, int, int]:
    """A span's ends, and between them the ends of its whole slots."""
    first_ms = min(-(-start_ms // slot_ms) * slot_ms, end_ms)
    return start_ms, first_ms, max(end_ms // slot_ms * slot_ms, first_ms), end_ms
