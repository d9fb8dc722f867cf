"""Queries, in SQL that SQLite and PostgreSQL both run. Rows come out ready for JSON."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    Select,
    Table,
    case,
    desc,
    func,
    literal,
    null,
    or_,
    select,
)

from coopd.schedule import WEEK_MINUTES, Schedule
from coopd.store import caveats, tables
from coopd.store.columns import FLEET_ID_SPAN, MAX_ID, to_ms
from coopd.store.database import holds
from coopd.store.dates import WEEK_S, iso, offsets
from coopd.store.entries import StreamInfo
from coopd.store.errors import NoSuchEventError

VERDICTS = "cooperative", "non_cooperative", "not_assessable"
PAGE_ROWS = 1000
"""Each page is its own transaction: a reader stuck on a pipe must not make the journal grow."""

FIRST_MONDAY_S = -3 * 86400
"""The start of the week in which Unix time began."""

Fields = dict[str, Any]

_TIMES = "started_at", "ended_at", "start_s", "end_s"
_ORIGIN = "time_basis", "content", "version", "config_digest", "models"
EVENT_FIELDS = (
    *("id", "kind", "source", "file", "passage", *_TIMES),
    *("reasons", "details", "false_alarm", *_ORIGIN, "acknowledged", "marked"),
)
PASSAGE_FIELDS = (
    *("id", "person", "source", "file", *_TIMES, "open", "verdict", "score", "reasons"),
    *("gait", "speed_mps", "best_shot", "readings", *_ORIGIN, "accepted", "link_confidence"),
)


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
    events: tuple[int, ...] = ()
    """By id."""
    passage: int | None = None
    person: int | None = None
    """Of passages."""
    limit: int | None = None
    """Only this many of the latest."""
    as_stored: bool = False
    """Order by id, which no step of the system's date can upset, rather than by start."""
    hours: Schedule | None = None
    """When in the local week they started."""
    acknowledged: bool | None = None
    false_alarm: bool | None = None
    """Both of events."""

    def on(self, table: Table) -> list[ColumnElement[bool]]:
        """The conditions that apply to the table of events, passages or streams."""
        c = table.c
        ids, names = {}, {c.source: self.sources}
        terms: list[ColumnElement[bool]] = []
        if table is tables.events:
            ids, names[c.kind] = {c.passage: self.passage}, self.kinds
            terms += [c.id.in_(self.events)] if self.events else []
            terms += self._on_responses()
        elif table is tables.passages:
            ids, names[c.verdict] = {c.id: self.passage, c.person: self.person}, self.verdicts
        terms += [column == value for column, value in ids.items() if value is not None]
        # An id narrows most, but SQLite cannot know that: hide the other columns' indexes from it.
        by_id = bool(self.events and table is tables.events) or any(
            v is not None for v in ids.values()
        )
        terms += [(name + "" if by_id else name).in_(v) for name, v in names.items() if v]
        started_ms = c.started_ms + 0 if by_id else c.started_ms
        if self.since is not None:
            terms.append(started_ms >= to_ms(self.since))
        if self.until is not None:
            terms.append(started_ms < to_ms(self.until))
        return terms + (self._on_hours(c.started_ms, self.hours) if self.hours else [])

    def _on_responses(self) -> list[ColumnElement[bool]]:
        events, responses = tables.events.c, tables.responses.c
        terms = [] if self.false_alarm is None else [events.false_alarm == self.false_alarm]
        if self.acknowledged is not None:
            answered = select(responses.event).where(responses.acknowledged.is_not(None))
            terms.append(
                events.id.in_(answered) if self.acknowledged else events.id.not_in(answered)
            )
        return terms

    def _on_hours(
        self, moment_ms: ColumnElement[int], hours: Schedule
    ) -> list[ColumnElement[bool]]:
        (_, first_s), *changes = self._offsets
        later_first = [(moment_ms >= to_ms(since), lead_s) for since, lead_s in changes[::-1]]
        lead_s = case(*later_first, else_=first_s) if changes else literal(first_s)
        minute = (moment_ms // 1000 + lead_s - FIRST_MONDAY_S) // 60 % WEEK_MINUTES
        return [or_(*(minute.between(start, stop - 1) for start, stop in hours.spans))]

    @cached_property
    def _offsets(self) -> list[tuple[int, int]]:
        horizon = time.time() + 60 * WEEK_S
        return offsets(min(max(self.since or 0, 0), horizon), min(self.until or horizon, horizon))


@dataclass(frozen=True)
class StoredShot:
    """Where to find a passage's best shot: in a file, or as a stored crop."""

    passage: int
    source: str
    file: str | None
    content: str | None
    time_s: float
    box: tuple[float, float, float, float]
    score: float
    utility: float | None
    jpeg: bytes | None
    zones: dict[str, str]
    """Those that the footage was analysed with."""
    is_as_tagged: bool
    """The box is in the picture as its tags alone shape it, as are all that lack a `utility`."""


def events(db: Connection, which: Filter) -> Iterator[Fields]:
    """The matching events, oldest first."""
    if which.acknowledged is not None and not holds(db, tables.responses):
        if which.acknowledged:
            return iter(())
        which = replace(which, acknowledged=None)
    return map(_event_fields, _in_order(db, tables.events, which))


def event(db: Connection, event_id: int) -> Fields:
    """One event. Raises if there is none with that id."""
    for found in events(db, Filter(events=(event_id,))):
        return found
    raise NoSuchEventError(event_id)


def events_in(db: Connection, file: StreamInfo) -> list[Fields]:
    """The events that start in a stored file."""
    c = tables.streams.c
    query = _with_stream(db, tables.events).where(
        c.content == file.content, c.source == file.source
    )
    rows = db.execute(query.order_by(tables.events.c.started_ms)).all()
    db.rollback()
    return list(map(_event_fields, rows))


def passages(db: Connection, which: Filter) -> Iterator[Fields]:
    """The matching passages, oldest first."""
    return (_passage_fields(db, row) for row in _in_order(db, tables.passages, which))


def best_shots(db: Connection, which: Filter) -> Iterator[StoredShot]:
    """The best shot of each matching passage that has one."""
    for row in _in_order(db, tables.passages, which):
        crop = db.execute(select(tables.crops).filter_by(passage=row.id)).first()
        db.rollback()
        if shot := crop.shot if crop else row.best_shot:
            place = shot["time_s"], tuple(shot["box"]), shot["score"], shot.get("utility")
            jpeg = crop.jpeg if crop else None
            seen = _footage_of_shot(db, row, shot)
            more = jpeg, seen.zones, "utility" not in shot
            yield StoredShot(row.id, row.source, seen.file, seen.content, *place, *more)


def stream_of_event(db: Connection, event_id: int) -> int | None:
    """The id of an event's stream. A health event has none."""
    stream_id: int | None = db.scalar(select(tables.events.c.stream).filter_by(id=event_id))
    return stream_id


def files(db: Connection, source: str | None = None) -> list[Fields]:
    """The ledger's lines, each with its file's caveats as `note`."""
    c = tables.files.c
    query = select(*c["file", "state", "error", "source", "attempts", "content"])
    chosen = query if source is None else query.where(c.source == source)
    rows = [row._asdict() for row in db.execute(chosen.order_by(c.source, c.file))]
    notes = caveats.by_content(db)
    db.rollback()
    for row in rows:
        note = notes.get((row["source"], row.pop("content")))
        row["note"] = note if row["state"] == "done" else None
    return rows


def stored_files(db: Connection, which: Filter, content: str | None = None) -> list[StreamInfo]:
    """The files that have results, by the filter's sources and period, oldest first."""
    c = tables.streams.c
    is_wanted = c.content.is_not(None) if content is None else c.content == content
    query = select(tables.streams).where(is_wanted, *which.on(tables.streams))
    rows = db.execute(query.order_by(c.started_ms, c.id)).all()
    db.rollback()
    return list(map(StreamInfo.of, rows))


def totals(db: Connection) -> dict[str, int]:
    """How many rows of each kind are stored."""
    counted = tables.events, tables.passages, tables.crops, tables.files, tables.erasures
    present = (table for table in (*counted, tables.outcomes, tables.clips) if holds(db, table))
    return {t.name: db.execute(select(func.count()).select_from(t)).scalar_one() for t in present}


def knows_source(db: Connection, source: str) -> bool:
    """Whether anything is stored of a source."""
    places = tables.passages, tables.events, tables.files, tables.streams
    return any(db.scalar(select(t.c.source).filter_by(source=source).limit(1)) for t in places)


def _with_stream(db: Connection, table: Table) -> Select[Any]:
    origin = tables.streams.c[("file", *_ORIGIN, "zones")]
    query = select(table, *origin).outerjoin(tables.streams, table.c.stream == tables.streams.c.id)
    if table is tables.passages and holds(db, tables.outcomes):
        query = query.outerjoin(tables.outcomes).add_columns(tables.outcomes.c.accepted)
    if table is tables.passages and holds(db, tables.links):
        query = query.outerjoin(tables.links).add_columns(tables.links.c.confidence)
    if table is tables.events and holds(db, tables.responses):
        said = tables.responses.c["acknowledged", "marked"]
        return query.outerjoin(tables.responses).add_columns(*said)
    return query


def _event_fields(row: Row[Any]) -> Fields:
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
        **{name: _signature(getattr(row, name, None)) for name in ("acknowledged", "marked")},
    }


def _signature(stored: Fields | None) -> Fields | None:
    return stored and {"by": stored["by"], "at": iso(stored["at_ms"]), "note": stored["note"]}


def _passage_fields(db: Connection, row: Row[Any]) -> Fields:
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
        "best_shot": row.best_shot and _shot_fields(db, row),
        "readings": row.readings,
        **_origin(row),
        "accepted": getattr(row, "accepted", None),
        "link_confidence": getattr(row, "confidence", None),
    }


def _shot_fields(db: Connection, passage: Row[Any]) -> Fields:
    shot = {name: value for name, value in passage.best_shot.items() if name != "stream"}
    return {"file": _footage_of_shot(db, passage, passage.best_shot).file, "utility": None, **shot}


def _footage_of_shot(db: Connection, passage: Row[Any], shot: Fields) -> Any:
    """A row with the `file`, `content` and `zones` of the file that shows the shot."""
    if "stream" not in shot:
        return passage
    site_base = passage.stream - passage.stream % FLEET_ID_SPAN
    c = tables.streams.c
    query = select(*c["file", "content", "zones"]).where(c.id == site_base + shot["stream"])
    # A fleet may get the passage a moment before its later files.
    found = (
        db.execute(query).first() or db.execute(select(*(null().label(n.name) for n in c))).one()
    )
    db.rollback()
    return found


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
        "content": row.content,
        "version": row.version,
        "config_digest": row.config_digest,
        "models": row.models,
    }


def _in_order(db: Connection, table: Table, which: Filter) -> Iterator[Row[Any]]:
    """The matching rows, by keyset pagination, with a transaction for each page."""
    c = table.c
    key = (c.id,) if which.as_stored else (c.started_ms, c.id)

    def beyond(row: Row[Any] | None) -> list[ColumnElement[bool]]:
        if row is None:
            return which.on(table)
        if which.as_stored:
            return [*which.on(table), c.id > row.id]
        later = (c.started_ms > row.started_ms) | (c.id > row.id)
        return [*replace(which, since=row.started_ms / 1000).on(table), later]

    left, last = MAX_ID, None
    if which.limit is not None:
        newest_first = select(*key).where(*which.on(table)).order_by(*map(desc, key))
        left, last = which.limit, db.execute(newest_first.offset(which.limit).limit(1)).first()
    whole_rows = _with_stream(db, table)
    while left:
        # Asked for whole rows at once, SQLite may choose an index that fits only some of the terms.
        page = select(c.id).where(*beyond(last)).order_by(*key).limit(min(left, PAGE_ROWS))
        rows = db.execute(whole_rows.where(c.id.in_(page.correlate(None))).order_by(*key)).all()
        db.rollback()
        yield from rows
        if len(rows) < PAGE_ROWS:
            return
        left, last = left - len(rows), rows[-1]
