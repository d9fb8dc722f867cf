"""Anti-entropy repair of a fleet's copy, for what the change log cannot tell it.

That is all that came before the sink was enabled, what the log has since forgotten, and what a
restore has undone. Ranges of ids are compared by their sums, and halved where they differ.
"""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Integer, Table, cast, func, select

from coopd.store import tables
from coopd.store.columns import FLEET_ID_SPAN
from coopd.store.fleet.mirror import Mirror
from coopd.store.fleet.schema import COPIES
from coopd.store.queries import PAGE_ROWS

MAX_COMPARED_IDS = 200_000
"""Keeps each step short, however large the store."""
MODULUS = 1_000_003
"""Keeps sums of moments inside 64 bits."""


class Digest(NamedTuple):
    """A checksum of a range of rows."""

    rows: int
    ids: int | None
    ends: int | None
    flags: int | None


def reconcile(mirror: Mirror, *, streams_only: bool = False) -> Iterator[int]:
    """Make the copy equal to the store, in short steps. Yields how many rows each copied."""
    for table in [tables.streams] if streams_only else COPIES:
        start = _next_id(mirror, table, 0)
        while start is not None:
            yield from _repair(mirror, table, start, start + MAX_COMPARED_IDS)
            start = _next_id(mirror, table, start + MAX_COMPARED_IDS)


def _repair(mirror: Mirror, table: Table, start: int, stop: int) -> Iterator[int]:
    ours = _digest(mirror.store, table, (table.c.id >= start) & (table.c.id < stop))
    if ours == _digest(mirror.copy, COPIES[table], mirror.within(table, start, stop)):
        yield 0
    elif ours.rows <= PAGE_ROWS:
        yield mirror.copy_range(table, start, stop)
    else:
        middle = (start + stop) // 2
        yield from _repair(mirror, table, start, middle)
        yield from _repair(mirror, table, middle, stop)


def _next_id(mirror: Mirror, table: Table, start: int) -> int | None:
    """The lowest id from here on that either side has."""
    ours = mirror.store.scalar(select(func.min(table.c.id)).where(table.c.id >= start))
    mirror.store.rollback()
    later = mirror.within(table, start, FLEET_ID_SPAN)
    theirs = mirror.copy.scalar(select(func.min(COPIES[table].c.id)).where(later))
    mirror.copy.rollback()
    return min(
        (found % FLEET_ID_SPAN for found in (ours, theirs) if found is not None), default=None
    )


def _digest(db: Connection, table: Table, which: ColumnElement[bool]) -> Digest:
    """The rows' checksum. It changes when one comes or goes, grows longer, closes or is marked."""
    c = table.c
    flag = cast(c.open if "open" in c else c.false_alarm, Integer)
    own_id = c.id % FLEET_ID_SPAN
    sums = map(func.sum, [own_id, c.ended_ms % MODULUS, flag * own_id])
    row = db.execute(select(func.count(), *sums).where(which)).one()
    db.rollback()
    return Digest(*row)
