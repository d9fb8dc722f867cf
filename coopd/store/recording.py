"""Turns records into rows, and applies a camera's as they come."""

import base64
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from sqlalchemy import Row, Table, delete, func, insert, select, update

from coopd.records import (
    INTERRUPTED,
    Crossing,
    EventRecord,
    Merge,
    PassageRecord,
    Provenance,
    Record,
    Retraction,
    ShotOffer,
    ShotRecord,
)
from coopd.store import periods, tombstones, urgency
from coopd.store.batch import Action, Batch
from coopd.store.columns import to_ms
from coopd.store.entries import Reserved, StreamInfo
from coopd.store.tables import crops, crossings, events, passages, streams

Values = dict[str, Any]


@dataclass(frozen=True)
class Recording:
    """Writes one camera stream's records, within one transaction."""

    batch: Batch
    id: int
    source: str
    origin_ms: int
    """The moment of second 0, for new rows."""
    reserved: Reserved = field(default_factory=Reserved)

    @classmethod
    def begin(cls, batch: Batch, stream: StreamInfo) -> Self:
        """Store a new, open stream."""
        row = stream_values(stream) | {"open": True, "stored_s": batch.clock.reading_s}
        stream_id = batch.ids.take("stream")
        batch.db.execute(insert(streams), {"id": stream_id, **row})
        return cls(batch, stream_id, stream.source, to_ms(stream.started_at))

    @classmethod
    def resume(cls, batch: Batch, stream_id: int, origin: float | None = None) -> Self:
        """Continue a stored stream. `origin`, the Unix time of its second 0, dates new rows."""
        row = batch.db.execute(select(streams).filter_by(id=stream_id)).one()
        origin_ms = row.started_ms if origin is None else to_ms(origin)
        return cls(batch, row.id, row.source, origin_ms)

    def apply(self, record: Record) -> None:
        """Store one record. Those of an erased passage are dropped."""
        match record:
            case PassageRecord():
                self._passage(record)
            case EventRecord():
                self._event(record)
            case Merge():
                self._merge(record)
            case ShotOffer():
                self._shot(record)
            case Retraction():
                if event := self._find(events, record.event):
                    self.batch.remove_events(events.c.id == event.id, "retract")

    def reach(self, time_s: float) -> None:
        """Note how far the stream has been analysed."""
        ended_ms = func.max(streams.c.ended_ms, self.origin_ms + to_ms(time_s))
        further = update(streams).where(streams.c.id == self.id, streams.c.duration_s < time_s)
        self.batch.db.execute(further.values(duration_s=time_s, ended_ms=ended_ms))

    def end(self) -> None:
        """Close the stream. What is still open ends at the last moment seen, and says so."""
        db = self.batch.db
        last_s = db.execute(select(streams.c.duration_s).filter_by(id=self.id)).scalar_one()
        unended = (events.c.stream == self.id) & events.c.ended_ms.is_(None)
        for event in db.execute(select(events).where(unended)).all():
            span = self._span(event.start_s, max(last_s, event.start_s), event)
            values = {**span, "details": {**event.details, INTERRUPTED: True}}
            self.batch.change(events, event.id, values, "close")
        present = (passages.c.stream == self.id) & passages.c.open
        for passage_id in db.scalars(select(passages.c.id).where(present)).all():
            self.batch.change(passages, passage_id, {"open": False}, "close")
        db.execute(update(streams).where(streams.c.id == self.id).values(open=False))

    def hand_over(self, provenance: Provenance) -> int:
        """Carry on under other settings: a new stream, with the same clock, takes what is open."""
        db = self.batch.db
        row = db.execute(select(streams).filter_by(id=self.id)).one()
        successor = self.begin(self.batch, replace(StreamInfo.of(row), provenance=provenance))
        present = select(passages.c.id).filter_by(stream=self.id, open=True)
        theirs = events.c.passage.in_(present) | events.c.ended_ms.is_(None)
        for table, which in (events, theirs), (passages, passages.c.open):
            for row_id in db.scalars(
                select(table.c.id).where(table.c.stream == self.id, which)
            ).all():
                self.batch.change(table, row_id, {"stream": successor.id}, "update")
        tombstones.inherit(db, f"stream {self.id}", f"stream {successor.id}")
        self.end()
        return successor.id

    def _find(self, table: Table, number: int) -> Row[Any] | None:
        query = select(table).where(table.c.stream == self.id, table.c.number == number)
        return self.batch.db.execute(query).first()

    def _passage(self, record: PassageRecord) -> None:
        if tombstones.is_buried(self.batch.db, self.id, record.number):
            return
        span_ms = (self.origin_ms + to_ms(each) for each in (record.start_s, record.end_s))
        old = self._find(passages, record.number)
        if old is None and periods.covers(self.batch.db, self.source, *span_ms):
            return
        values = passage_values(record)
        if old is None or old.person_number != record.person:  # Otherwise a link may have set it.
            values["person"] = self._person(record.person)
        self._put(passages, record, values, record.open)
        if record.crossings is not None and (row := self._find(passages, record.number)):
            origin_ms = row.started_ms - to_ms(row.start_s)
            found = [(each, origin_ms + to_ms(each.time_s)) for each in record.crossings]
            put_crossings(self.batch, row.id, self.source, found)

    def _person(self, number: int) -> int:
        same = (passages.c.stream == self.id) & (passages.c.person_number == number)
        known = self.batch.db.scalar(select(passages.c.person).where(same).limit(1))
        return known or self.batch.ids.take("person")

    def _event(self, record: EventRecord) -> None:
        passage = None if record.passage is None else self._find(passages, record.passage)
        if record.passage is not None and passage is None:
            return  # Its passage was erased.
        if record.named:
            old = self._find(events, record.number)
            record = record.with_ids(self._passage_id, old.details if old else None)
        values = event_values(record, passage.id if passage else None)
        urgency.note(self.batch.db, record)
        self._put(events, record, values, record.end_s is None)

    def _passage_id(self, number: int) -> int | None:
        row = self._find(passages, number)
        return int(row.id) if row else None

    def _merge(self, merge: Merge) -> None:
        db = self.batch.db
        absorbed, kept = self._find(passages, merge.absorbed), self._find(passages, merge.kept)
        if absorbed is None:
            if kept is not None and tombstones.is_buried(db, self.id, merge.absorbed):
                tombstones.bury(db, passages.c.id == kept.id)  # It continues the erased passage.
                self.batch.remove_passages(passages.c.id == kept.id, "erase")
            return
        if kept is not None:
            theirs = select(events.c.id).where(events.c.passage == absorbed.id)
            for event_id in db.scalars(theirs).all():
                self.batch.change(events, event_id, {"passage": kept.id}, "update")
            if crop := db.execute(select(crops).where(crops.c.passage == absorbed.id)).first():
                _keep_better(self.batch, {**crop._asdict(), "passage": kept.id})
        self.batch.remove_passages(passages.c.id == absorbed.id, "retract")

    def _shot(self, offer: ShotOffer) -> None:
        passage = self._find(passages, offer.passage)
        if passage is None:
            return
        shot = shot_values(offer.shot)
        if offer.jpeg_base64:
            keep_crop(self.batch, passage.id, shot, offer.jpeg_base64)
        if offer.final:
            self.batch.log(passages, [passage.id], "final_shot")
        else:
            self.batch.change(passages, passage.id, {"best_shot": shot}, "shot")

    def _put(
        self, table: Table, record: PassageRecord | EventRecord, values: Values, is_open: bool
    ) -> None:
        old = self._find(table, record.number)
        values = values | self._span(record.start_s, record.end_s, old)
        if old is None:
            identity = {"stream": self.id, "number": record.number, "source": self.source}
            ids = self.reserved.passages if table is passages else self.reserved.events
            action: Action = "open" if is_open else "close"
            self.batch.add(table, identity | values, action, ids.get(record.number))
        else:
            was_open = old.open if table is passages else old.end_s is None
            action = "close" if was_open and not is_open else "update"
            self.batch.change(table, old.id, values, action)

    def _span(self, start_s: float, end_s: float | None, old: Row[Any] | None) -> Values:
        origin_ms = self.origin_ms if old is None else old.started_ms - to_ms(old.start_s)
        return times(origin_ms, start_s, end_s)


def stream_values(stream: StreamInfo) -> Values:
    """A stream's column values."""
    started_ms = to_ms(stream.started_at)
    return {
        "source": stream.source,
        "file": stream.file,
        "content": stream.content,
        "started_ms": started_ms,
        "ended_ms": started_ms + to_ms(stream.duration_s),
        "duration_s": stream.duration_s,
        "time_basis": stream.time_basis,
        **asdict(stream.provenance),
    }


def passage_values(record: PassageRecord) -> Values:
    """A passage's column values, apart from its times and ids."""
    return {
        "person_number": record.person,
        "open": record.open,
        "verdict": record.verdict,
        "score": record.score,
        "reasons": list(record.reasons),
        "gait": record.gait,
        "speed_mps": record.speed_mps,
        "best_shot": record.best_shot and shot_values(record.best_shot),
        "readings": {name: dict(values) for name, values in record.readings.items()},
    }


def event_values(record: EventRecord, passage_id: int | None) -> Values:
    """An event's column values, apart from its times and its own ids."""
    reasons, details = list(record.reasons), dict(record.details)
    return {"kind": record.kind, "passage": passage_id, "reasons": reasons, "details": details}


def shot_values(shot: ShotRecord) -> Values:
    """A shot as JSON."""
    return asdict(shot) | {"box": list(shot.box)}


def times(origin_ms: int, start_s: float, end_s: float | None) -> Values:
    """The four time columns of a span, given the moment of the stream's second 0."""
    return {
        "start_s": to_ms(start_s) / 1000,
        "end_s": None if end_s is None else to_ms(end_s) / 1000,
        "started_ms": origin_ms + to_ms(start_s),
        "ended_ms": None if end_s is None else origin_ms + to_ms(end_s),
    }


def put_crossings(
    batch: Batch,
    passage_id: int,
    source: str,
    dated: Sequence[tuple[Crossing, int]],
    within_ms: tuple[int, int] | None = None,
) -> bool:
    """Replace a passage's crossings, or those of a span. Returns whether that changed any."""
    c = crossings.c
    theirs = [c.passage == passage_id, *([c.started_ms.between(*within_ms)] if within_ms else [])]
    before = batch.db.scalars(select(c.started_ms).where(*theirs)).all()
    batch.db.execute(delete(crossings).where(*theirs))
    same = {"passage": passage_id, "source": source}
    if rows := [
        same | {"line": each.line, "inward": each.direction == "in", "started_ms": date_ms}
        for each, date_ms in dated
    ]:
        batch.db.execute(insert(crossings), rows)
    return sorted(before) != sorted(date_ms for _, date_ms in dated)


def keep_crop(batch: Batch, passage_id: int, shot: Values, jpeg_base64: str) -> None:
    """Store a passage's face crop, unless a better one is stored."""
    jpeg, stored_s = base64.b64decode(jpeg_base64), batch.clock.reading_s
    _keep_better(batch, {"passage": passage_id, "shot": shot, "jpeg": jpeg, "stored_s": stored_s})


def _keep_better(batch: Batch, crop: Values) -> None:
    same = crops.c.passage == crop["passage"]
    rival = batch.db.scalar(select(crops.c.shot).where(same))
    if rival is None or crop["shot"]["score"] >= rival["score"]:
        batch.db.execute(delete(crops).where(same))
        batch.db.execute(insert(crops), crop)
