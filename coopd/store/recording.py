"""Turns a stream's records into rows."""

import base64
from dataclasses import asdict, dataclass
from typing import Any, Self

from sqlalchemy import Row, Table, delete, func, insert, select, update

from coopd.records import EventRecord, Merge, PassageRecord, Record, Retraction, ShotOffer
from coopd.store import tombstones
from coopd.store.batch import Action, Batch
from coopd.store.columns import to_ms
from coopd.store.entries import Stream
from coopd.store.tables import crops, events, passages, streams

Values = dict[str, Any]


@dataclass(frozen=True)
class Recording:
    """One stream, within one transaction."""

    batch: Batch
    id: int
    source: str
    origin_ms: int
    """The moment of second 0, for new rows."""
    is_live: bool
    """It is a camera's. Only then can a shot reach the recogniser in time."""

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
            "duration_s": stream.duration_s,
            "time_basis": stream.time_basis,
            "open": True,
            "stored_s": batch.clock.reading_s,
            **asdict(stream.provenance),
        }
        batch.db.execute(insert(streams), row)
        return cls(batch, row["id"], stream.source, started_ms, stream.file is None)

    @classmethod
    def resume(cls, batch: Batch, stream_id: int, origin: float | None = None) -> Self:
        row = batch.db.execute(select(streams).filter_by(id=stream_id)).one()
        origin_ms = row.started_ms if origin is None else to_ms(origin)
        return cls(batch, row.id, row.source, origin_ms, row.file is None)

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
            values = {**span, "details": {**event.details, "interrupted": True}}
            self.batch.change(events, event.id, values, "close")
        present = (passages.c.stream == self.id) & passages.c.open
        for passage_id in db.scalars(select(passages.c.id).where(present)).all():
            self.batch.change(passages, passage_id, {"open": False}, "close")
        db.execute(update(streams).where(streams.c.id == self.id).values(open=False))

    def _find(self, table: Table, number: int) -> Row[Any] | None:
        query = select(table).where(table.c.stream == self.id, table.c.number == number)
        return self.batch.db.execute(query).first()

    def _passage(self, record: PassageRecord) -> None:
        if tombstones.is_buried(self.batch.db, self.id, record.number):
            return
        values = {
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
        self._put(passages, record, values, record.open)

    def _person(self, number: int) -> int:
        same = (passages.c.stream == self.id) & (passages.c.person_number == number)
        known = self.batch.db.scalar(select(passages.c.person).where(same).limit(1))
        return known or self.batch.ids.take("person")

    def _event(self, record: EventRecord) -> None:
        passage = None if record.passage is None else self._find(passages, record.passage)
        if record.passage is not None and passage is None:
            return  # Its passage was erased.
        values = {
            "kind": record.kind,
            "passage": passage.id if passage else None,
            "reasons": list(record.reasons),
            "details": dict(record.details),
        }
        self._put(events, record, values, record.end_s is None)

    def _merge(self, merge: Merge) -> None:
        db = self.batch.db
        absorbed, kept = self._find(passages, merge.absorbed), self._find(passages, merge.kept)
        if absorbed is None:
            if kept is not None and tombstones.is_buried(db, self.id, merge.absorbed):
                tombstones.bury(db, passages.c.id == kept.id)  # It is the erased visit, continued.
                self.batch.remove_passages(passages.c.id == kept.id, "erase")
            return
        if kept is not None:
            theirs = select(events.c.id).where(events.c.passage == absorbed.id)
            for event_id in db.scalars(theirs).all():
                self.batch.change(events, event_id, {"passage": kept.id}, "update")
            if crop := db.execute(select(crops).where(crops.c.passage == absorbed.id)).first():
                self._keep_better_crop({**crop._asdict(), "passage": kept.id})
        self.batch.remove_passages(passages.c.id == absorbed.id, "retract")

    def _shot(self, offer: ShotOffer) -> None:
        passage = self._find(passages, offer.passage)
        if passage is None:
            return
        shot = asdict(offer.shot)
        if offer.jpeg_base64:
            jpeg, stored_s = base64.b64decode(offer.jpeg_base64), self.batch.clock.reading_s
            self._keep_better_crop(
                {"passage": passage.id, "shot": shot, "jpeg": jpeg, "stored_s": stored_s}
            )
        if not self.is_live:
            return
        if offer.final:
            self.batch.log(passages, [passage.id], "final_shot")
        else:
            self.batch.change(passages, passage.id, {"best_shot": shot}, "shot")

    def _keep_better_crop(self, crop: Values) -> None:
        same = crops.c.passage == crop["passage"]
        rival = self.batch.db.scalar(select(crops.c.shot).where(same))
        if rival is None or crop["shot"]["score"] >= rival["score"]:
            self.batch.db.execute(delete(crops).where(same))
            self.batch.db.execute(insert(crops), crop)

    def _put(
        self, table: Table, record: PassageRecord | EventRecord, values: Values, is_open: bool
    ) -> None:
        old = self._find(table, record.number)
        values = values | self._span(record.start_s, record.end_s, old)
        if old is None:
            identity = {"stream": self.id, "number": record.number, "source": self.source}
            self.batch.add(table, identity | values, "open" if is_open else "close")
        else:
            was_open = old.open if table is passages else old.end_s is None
            action: Action = "close" if was_open and not is_open else "update"
            self.batch.change(table, old.id, values, action)

    def _span(self, start_s: float, end_s: float | None, old: Row[Any] | None) -> Values:
        origin_ms = self.origin_ms if old is None else old.started_ms - to_ms(old.start_s)
        return {
            "start_s": to_ms(start_s) / 1000,
            "end_s": None if end_s is None else to_ms(end_s) / 1000,
            "started_ms": origin_ms + to_ms(start_s),
            "ended_ms": None if end_s is None else origin_ms + to_ms(end_s),
        }
