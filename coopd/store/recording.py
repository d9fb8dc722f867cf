"""Turns a stream's records into rows."""

import base64
from dataclasses import asdict, dataclass
from typing import Any, Self

from sqlalchemy import Row, Table, delete, insert, select, update

from coopd.records import EventRecord, Merge, PassageRecord, Record, Retraction, ShotOffer
from coopd.store.batch import Batch
from coopd.store.columns import to_ms
from coopd.store.entries import Stream
from coopd.store.tables import crops, events, passages, streams


@dataclass(frozen=True)
class Recording:
    """One stream, within one transaction."""

    batch: Batch
    id: int
    source: str
    started_ms: int

    @classmethod
    def begin(cls, batch: Batch, stream: Stream) -> Self:
        started_ms = to_ms(stream.started_at)
        row = {
            "id": batch.ids.take("stream"),
            "source": stream.source,
            "file": stream.file,
            "content": stream.content,
            "started_ms": started_ms,
            "ended_ms": started_ms + to_ms(stream.duration_s),
            "time_basis": stream.time_basis,
            "open": True,
            "stored_s": batch.clock.reading_s,
            **asdict(stream.provenance),
        }
        batch.db.execute(insert(streams), row)
        return cls(batch, row["id"], stream.source, started_ms)

    @classmethod
    def resume(cls, batch: Batch, stream_id: int) -> Self:
        columns = streams.c["id", "source", "started_ms"]
        return cls(batch, *batch.db.execute(select(columns).where(streams.c.id == stream_id)).one())

    def apply(self, record: Record) -> None:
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
                if event := self.find(events, record.event):
                    self.batch.remove_events(events.c.id == event.id, "retract")

    def reach(self, time_s: float) -> None:
        """Note how far the stream has been analysed."""
        ended_ms = self.started_ms + to_ms(time_s)
        further = (streams.c.id == self.id) & (streams.c.ended_ms < ended_ms)
        self.batch.db.execute(update(streams).where(further).values(ended_ms=ended_ms))

    def end(self) -> None:
        """Close the stream. What is still open ends at the last moment seen, and says so."""
        db = self.batch.db
        last_ms = db.execute(select(streams.c.ended_ms).where(streams.c.id == self.id)).scalar_one()
        unended = (events.c.stream == self.id) & events.c.ended_ms.is_(None)
        for event in db.execute(select(events).where(unended)).all():
            end_s = max((last_ms - self.started_ms) / 1000, event.start_s)
            details = {**event.details, "interrupted": True}
            values = {**self._span(event.start_s, end_s), "details": details}
            self.batch.change(events, event.id, values, "close")
        present = (passages.c.stream == self.id) & passages.c.open
        for passage_id in db.scalars(select(passages.c.id).where(present)).all():
            self.batch.change(passages, passage_id, {"open": False}, "close")
        db.execute(update(streams).where(streams.c.id == self.id).values(open=False))

    def find(self, table: Table, number: int) -> Row[Any] | None:
        query = select(table).where(table.c.stream == self.id, table.c.number == number)
        return self.batch.db.execute(query).first()

    def _passage(self, record: PassageRecord) -> None:
        values = {
            **self._span(record.start_s, record.end_s),
            "person": self._person(record.person),
            "person_number": record.person,
            "open": record.open,
            "verdict": record.verdict,
            "score": record.score,
            "reasons": list(record.reasons),
            "gait": record.gait,
            "speed_mps": record.speed_mps,
            "best_shot": record.best_shot and asdict(record.best_shot),
            "readings": {name: dict(values) for name, values in record.readings.items()},
        }
        self._put(passages, record.number, values, record.open)

    def _person(self, number: int) -> int:
        same = (passages.c.stream == self.id) & (passages.c.person_number == number)
        known = self.batch.db.scalar(select(passages.c.person).where(same).limit(1))
        return known or self.batch.ids.take("person")

    def _event(self, record: EventRecord) -> None:
        passage = None if record.passage is None else self.find(passages, record.passage)
        if record.passage is not None and passage is None:
            return  # Its passage was erased.
        values = {
            **self._span(record.start_s, record.end_s),
            "kind": record.kind,
            "passage": passage.id if passage else None,
            "reasons": list(record.reasons),
            "details": dict(record.details),
        }
        self._put(events, record.number, values, record.end_s is None)

    def _merge(self, merge: Merge) -> None:
        db = self.batch.db
        absorbed, kept = self.find(passages, merge.absorbed), self.find(passages, merge.kept)
        if absorbed is None:
            return
        if kept is not None:
            theirs = select(events.c.id).where(events.c.passage == absorbed.id)
            for event_id in db.scalars(theirs).all():
                self.batch.change(events, event_id, {"passage": kept.id}, "update")
            if crop := db.execute(select(crops).where(crops.c.passage == absorbed.id)).first():
                self._keep_better_crop({**crop._asdict(), "passage": kept.id})
        self.batch.remove_passages(passages.c.id == absorbed.id, "retract")

    def _shot(self, offer: ShotOffer) -> None:
        passage = self.find(passages, offer.passage)
        if passage is None:
            return
        shot = asdict(offer.shot)
        if offer.jpeg_base64:
            jpeg, stored_s = base64.b64decode(offer.jpeg_base64), self.batch.clock.reading_s
            self._keep_better_crop(
                {"passage": passage.id, "shot": shot, "jpeg": jpeg, "stored_s": stored_s}
            )
        if offer.first and passage.open:
            self.batch.change(passages, passage.id, {"best_shot": shot}, "shot")

    def _keep_better_crop(self, crop: dict[str, Any]) -> None:
        same = crops.c.passage == crop["passage"]
        rival = self.batch.db.scalar(select(crops.c.shot).where(same))
        if rival is None or crop["shot"]["score"] >= rival["score"]:
            self.batch.db.execute(delete(crops).where(same))
            self.batch.db.execute(insert(crops), crop)

    def _put(self, table: Table, number: int, values: dict[str, Any], is_open: bool) -> None:
        old = self.find(table, number)
        if old is None:
            identity = {"stream": self.id, "number": number, "source": self.source}
            self.batch.add(table, identity | values, "open" if is_open else "close")
        else:
            was_open = old.open if table is passages else old.end_s is None
            self.batch.change(table, old.id, values, "close" if was_open > is_open else "update")

    def _span(self, start_s: float, end_s: float | None) -> dict[str, float | None]:
        return {
            "start_s": round(start_s, 3),
            "end_s": None if end_s is None else round(end_s, 3),
            "started_ms": self.started_ms + to_ms(start_s),
            "ended_ms": None if end_s is None else self.started_ms + to_ms(end_s),
        }
