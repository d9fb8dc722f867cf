"""Tombstones for erased periods, which also hold for footage whose results are not stored yet.

One with both ends holds for good. An open one, such as "all of this source", holds for the
footage that was there when it was erased.
"""

from collections.abc import Sequence

from sqlalchemy import Connection, insert, or_, select

from coopd.store.chains import AnyRow
from coopd.store.columns import MAX_ID, to_ms
from coopd.store.entries import Erasure, Piece
from coopd.store.tables import erased_periods, erasures

_FIELDS = "source", "since_ms", "until_ms", "made_ms"


def add(db: Connection, erasure: Erasure, now: float) -> None:
    """Remember the source and period of an erasure."""
    ends = (None if each is None else to_ms(each) for each in (erasure.since, erasure.until))
    values = dict(zip(_FIELDS, (erasure.source, *ends, to_ms(now)), strict=True))
    db.execute(insert(erased_periods), values)


def carry_over(current: Connection, copy: Connection) -> None:
    """Add to an older copy the erased periods that it lacks."""
    rows = select(*erased_periods.c[_FIELDS])
    for row in set(current.execute(rows)) - set(copy.execute(rows)):
        copy.execute(insert(erased_periods), row._asdict())


def bury_in(db: Connection, pieces: Sequence[Piece]) -> None:
    """Leave a tombstone on each of these files that shows an erased period."""
    for piece in (each for each in pieces if each.role == "new"):
        file = piece.file
        start_ms = to_ms(file.started_at)
        for row in _touching(db, file.source, start_ms, to_ms(file.ended_at)):
            until_ms = MAX_ID if row.until_ms is None else row.until_ms
            if to_ms(piece.arrived_at) > row.made_ms:
                until_ms = min(until_ms, row.made_ms)
                if row.since_ms is None or row.until_ms is None or until_ms <= start_ms:
                    continue
            span_s = ((row.since_ms or 0) - start_ms) / 1000, (until_ms - start_ms) / 1000
            stone = {"footage": file.content, "start_s": span_s[0], "end_s": span_s[1]}
            if not db.scalar(select(erasures.c.id).filter_by(**stone)):
                db.execute(insert(erasures), stone)


def covers(db: Connection, source: str, start_ms: int, end_ms: int) -> bool:
    """Whether a camera's passage began before an erasure that it falls under."""
    return any(start_ms <= row.made_ms for row in _touching(db, source, start_ms, end_ms))


def _touching(db: Connection, source: str, start_ms: int, end_ms: int) -> Sequence[AnyRow]:
    c = erased_periods.c
    query = select(erased_periods).where(
        or_(c.source.is_(None), c.source == source),
        or_(c.since_ms.is_(None), c.since_ms <= end_ms),
        or_(c.until_ms.is_(None), c.until_ms > start_ms),
    )
    return db.execute(query).all()
