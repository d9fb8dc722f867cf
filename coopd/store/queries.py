"""Queries, in SQL that SQLite and PostgreSQL both run. Rows come out ready for JSON."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, Table, func, select, tuple_

from coopd.store import tables
from coopd.store.columns import to_ms

PAGE_ROWS = 1000
"""Each page is its own transaction: a reader stuck on a pipe must not make the journal grow."""

Fields = dict[str, Any]


@dataclass(frozen=True)
class Filter:
    """Rows that match every field given. `since` and `until` bound when they started."""

    sources: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    """Of events."""
    verdicts: tuple[str, ...] = ()
    """Of passages."""
    since: float | None = None
    until: float | None = None
    event: int | None = None
    passage: int | None = None
    person: int | None = None
    """Of passages."""
    limit: int | None = None
    """Only this many of the latest."""

    def on(self, table: Table) -> list[ColumnElement[bool]]:
        c = table.c
        if table is tables.events:
            ids = {c.id: self.event, c.passage: self.passage}
            names = {c.source: self.sources, c.kind: self.kinds}
        else:
            ids = {c.id: self.passage, c.person: self.person}
            names = {c.source: self.sources, c.verdict: self.verdicts}
        terms = [column == value for column, value in ids.items() if value is not None]
        terms += [column.in_(values) for column, values in names.items() if values]
        if self.since is not None:
            terms.append(c.started_ms >= to_ms(self.since))
        if self.until is not None:
            terms.append(c.started_ms < to_ms(self.until))
        return terms


@dataclass(frozen=True)
class Shot:
    """Where to find a passage's best shot: in a file, or as a stored crop."""

    passage: int
    source: str
    file: str | None
    content: str | None
    time_s: float
    box: tuple[float, float, float, float]
    score: float
    jpeg: bytes | None


def events(db: Connection, which: Filter) -> Iterator[Fields]:
    """Oldest first."""
    return map(event_fields, _in_order(db, tables.events, which))


def passages(db: Connection, which: Filter) -> Iterator[Fields]:
    """Oldest first."""
    return map(_passage_fields, _in_order(db, tables.passages, which))


def best_shots(db: Connection, which: Filter) -> Iterator[Shot]:
    for row in _in_order(db, tables.passages, which):
        crop = db.execute(select(tables.crops).filter_by(passage=row.id)).first()
        db.rollback()
        if shot := crop.shot if crop else row.best_shot:
            place = shot["time_s"], tuple(shot["box"]), shot["score"]
            yield Shot(row.id, row.source, row.file, row.content, *place, crop and crop.jpeg)


def files(db: Connection, source: str | None = None) -> list[Fields]:
    c = tables.files.c
    query = select(c.file, c.state, c.error, c.source, c.attempts).order_by(c.source, c.file)
    rows = db.execute(query if source is None else query.where(c.source == source)).all()
    db.rollback()
    return [row._asdict() for row in rows]


def totals(db: Connection) -> dict[str, int]:
    """How many rows of each kind are stored."""
    counted = tables.events, tables.passages, tables.crops, tables.streams, tables.files
    return {t.name: db.execute(select(func.count()).select_from(t)).scalar_one() for t in counted}


def with_stream(table: Table) -> Select[Any]:
    origin = tables.streams.c["file", "content", "time_basis", "version", "config_digest", "models"]
    return select(table, *origin).outerjoin(tables.streams, table.c.stream == tables.streams.c.id)


def event_fields(row: Row[Any]) -> Fields:
    return {
        "id": row.id,
        "kind": row.kind,
        "source": row.source,
        "file": row.file,
        "passage": row.passage,
        **_times(row),
        "reasons": row.reasons,
        "details": row.details,
        "false_alarm": row.false_alarm,
        **_origin(row),
    }


def iso(moment_ms: int) -> str:
    """Local time, with its offset."""
    moment = datetime.fromtimestamp(moment_ms / 1000, UTC).astimezone()
    return moment.isoformat(timespec="milliseconds")


def _passage_fields(row: Row[Any]) -> Fields:
    return {
        "id": row.id,
        "person": row.person,
        "source": row.source,
        "file": row.file,
        **_times(row),
        "open": row.open,
        "verdict": row.verdict,
        "score": row.score,
        "reasons": row.reasons,
        "gait": row.gait,
        "speed_mps": row.speed_mps,
        "best_shot": row.best_shot and {"file": row.file, **row.best_shot},
        "readings": row.readings,
        **_origin(row),
    }


def _times(row: Row[Any]) -> Fields:
    return {
        "started_at": iso(row.started_ms),
        "ended_at": None if row.ended_ms is None else iso(row.ended_ms),
        "start_s": row.start_s,
        "end_s": row.end_s,
    }


def _origin(row: Row[Any]) -> Fields:
    return {
        "time_basis": row.time_basis or "clock",
        "version": row.version,
        "config_digest": row.config_digest,
        "models": row.models,
    }


def _in_order(db: Connection, table: Table, which: Filter) -> Iterator[Row[Any]]:
    key = table.c.started_ms, table.c.id
    query = with_stream(table).where(*which.on(table))
    if which.limit is not None:
        rows = db.execute(query.order_by(*(c.desc() for c in key)).limit(which.limit)).all()
        db.rollback()
        yield from reversed(rows)
        return
    page = query = query.order_by(*key).limit(PAGE_ROWS)
    while True:
        rows = db.execute(page).all()
        db.rollback()
        yield from rows
        if len(rows) < PAGE_ROWS:
            return
        page = query.where(tuple_(*key) > (rows[-1].started_ms, rows[-1].id))
