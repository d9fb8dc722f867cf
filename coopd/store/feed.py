"""What sinks and metrics ask of the store, beside the change log itself."""

from dataclasses import dataclass

from sqlalchemy import Column, Connection, Text, cast, func, select

from coopd.api import Box
from coopd.records import INTERRUPTED, ShotRecord
from coopd.store import periods, tombstones
from coopd.store.columns import to_ms
from coopd.store.database import holds
from coopd.store.entries import StreamInfo
from coopd.store.follow import latest
from coopd.store.tables import changes, erased_periods, events, passages, streams

LOOK_BACK_STREAMS, MAX_PLACES = 2, 8
LONGEST_EVENT_MS = 86_400_000


@dataclass(frozen=True)
class LiveShot:
    """The best shot of a camera's passage, with what is needed to date it."""

    source: str
    origin: float
    """The moment of the stream's second 0."""
    shot: ShotRecord


@dataclass(frozen=True)
class Ended:
    """Counts of the events and passages that closed, up to a cursor of the change log."""

    cursor: int
    events: dict[tuple[str, str], int]
    """By source and kind."""
    passages: dict[tuple[str, str], int]
    """By source and verdict."""


def ended_after(db: Connection, cursor: int) -> Ended:
    """Count what has closed since a cursor."""

    def count(subject: str, name: Column[str]) -> dict[tuple[str, str], int]:
        c, table = changes.c, name.table
        closed = select(c.subject_id).filter_by(subject=subject, action="close")
        query = select(table.c.source, name, func.count()).group_by(table.c.source, name)
        rows = db.execute(query.where(table.c.id.in_(closed.where(c.id > cursor))))
        return {(source, value or "none"): number for source, value, number in rows}

    return Ended(
        max(latest(db), cursor), count("event", events.c.kind), count("passage", passages.c.verdict)
    )


def may_be_new(db: Connection, file: StreamInfo, kind: str, start_s: float, end_s: float) -> bool:
    """Whether an event of a file that is not stored yet is surely neither known nor erased."""
    start_ms, end_ms = (to_ms(file.started_at + each) for each in (start_s, end_s))
    c = events.c
    same = select(c.id).filter_by(source=file.source, kind=kind).where(c.ended_ms >= start_ms)
    known = same.where(c.started_ms.between(start_ms - LONGEST_EVENT_MS, end_ms)).limit(1)
    return not (db.scalar(known) or may_be_erased(db, file, start_s, end_s))


def may_be_erased(db: Connection, file: StreamInfo, start_s: float, end_s: float) -> bool:
    """Whether any erasure touches some seconds of a file."""
    span_ms = (to_ms(file.started_at + each) for each in (start_s, end_s))
    erased = tombstones.Screen.of(db, str(file.content)).erased
    if any(map(tombstones.PassageSpan(None, start_s, end_s).meets, erased)):
        return True
    return holds(db, erased_periods) and periods.covers(db, file.source, *span_ms)


def live_shot(db: Connection, passage_id: int) -> LiveShot | None:
    """A passage's best shot, or `None` if it has none or is gone."""
    row = db.execute(select(passages).filter_by(id=passage_id)).first()
    db.rollback()
    if row is None or row.best_shot is None:
        return None
    origin = row.started_ms / 1000 - row.start_s
    return LiveShot(row.source, origin, ShotRecord(**row.best_shot))


def unread(db: Connection, cursor: int) -> int:
    """How many changes follow a cursor."""
    count = db.execute(select(func.count()).where(changes.c.id > cursor)).scalar_one()
    db.rollback()
    return count


def is_outrun(db: Connection, cursor: int) -> bool:
    """Whether the log was trimmed past a cursor."""
    oldest = db.scalar(select(func.min(changes.c.id))) or 0
    return 0 < cursor < oldest - 1


def places_to_look_again(db: Connection, source: str) -> list[Box]:
    """Where the events were that a camera's last stream had to leave open, by their `box`."""
    c = streams.c
    latest = select(c.id).where(c.source == source, c.content.is_(None)).order_by(c.ended_ms.desc())
    theirs = select(events.c.details).where(events.c.stream.in_(latest.limit(LOOK_BACK_STREAMS)))
    found = db.scalars(
        theirs.where(cast(events.c.details, Text).contains(INTERRUPTED)).limit(MAX_PLACES)
    )
    boxes = (each.get("box") for each in found)
    return [Box(*box) for box in boxes if isinstance(box, list) and len(box) == 4]
