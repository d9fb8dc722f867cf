"""Sends a camera stream's records to the write queue, with their ids given out beforehand."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from coopd.config.privacy import PrivacyConfig
from coopd.daemon import news
from coopd.daemon.write_queue import News, WriteQueue
from coopd.records import (
    INTERRUPTED,
    ClipRecord,
    EventRecord,
    Merge,
    PassageRecord,
    Provenance,
    Record,
    Retraction,
)
from coopd.store.entries import Reserved, StreamInfo
from coopd.store.writer import Writer

MAX_REMEMBERED = 2000
"""Of passages, and of events. One that is older and closed never changes again."""


class LiveRecording:
    """One camera stream on its way to the store. It maps the stream's numbers to stored ids."""

    def __init__(self, stream: StreamInfo, queue: WriteQueue) -> None:
        self._stream, self._queue = stream, queue
        self._passages: dict[int, tuple[int, PassageRecord]] = {}
        self._events: dict[int, tuple[int, EventRecord]] = {}
        """Each one's id and latest record, by its number."""
        self._time_s = 0.0
        self._has_skipped = False
        self._id: int | None = None
        """The stream's row. Only the queue's thread uses it."""
        queue.submit(lambda writer: self._row(writer, stream))

    @property
    def plugin_faults(self) -> list[str]:
        faults = (e.details for e in self._open_events() if e.kind == "plugin_fault")
        return [f"plugin {each.get('plugin')}: {each.get('error')}" for each in faults]

    def passage_id(self, number: int | None) -> int | None:
        """The stored id of a passage, by its number in the stream."""
        return self._passages[number][0] if number in self._passages else None

    def event(self, number: int) -> tuple[int, EventRecord] | None:
        """An event's stored id and latest record, by its number in the stream."""
        return self._events.get(number)

    def keep_clip(self, clip: ClipRecord, privacy: PrivacyConfig) -> None:
        """Queue a clip for storing.

        While the store is held up, clips are dropped, or they would fill the memory.
        """
        if (event := self.event(clip.event)) and not self._queue.error:
            self._queue.submit(lambda writer: writer.keep_clip(event[0], clip, privacy))

    def add(self, records: Sequence[Record], time_s: float, origin: float | None) -> None:
        """Queue records for storing. `origin` is the latest estimate of the date of second 0.

        While the queue is full, a batch that changes no event is dropped.
        """
        standing: list[Record] = [p for _, p in self._passages.values() if p.open]
        standing += self._open_events()
        self._time_s = time_s
        self._stream = stream = replace(self._stream, started_at=origin or self._stream.started_at)
        told = [each for record in records for each in self._note(record)]
        if self._queue.is_full and not told:
            self._has_skipped = True
            return
        reserved, has_skipped = self._reserved([*standing, *records]), self._has_skipped
        self._has_skipped = False

        def change(writer: Writer) -> None:
            # A database that has taken the old one's place must first learn what is open.
            old_id, stream_id = self._id, self._row(writer, stream)
            everything = [*standing, *records] if has_skipped or stream_id != old_id else records
            writer.apply(stream_id, everything, time_s, origin, reserved)

        self._queue.submit(change, told)

    def continue_under(self, provenance: Provenance) -> None:
        """Go on with the stream under other settings."""
        old = self._stream
        self._stream = replace(old, provenance=provenance)

        def change(writer: Writer) -> None:
            self._id = writer.continue_stream(self._row(writer, old), provenance)

        self._queue.submit(change)

    def close(self) -> None:
        """End the stream. What is still open ends at the last moment seen."""
        unended = [
            replace(e, end_s=max(self._time_s, e.start_s), details={**e.details, INTERRUPTED: True})
            for e in self._open_events()
        ]
        told = [each for record in unended for each in self._note(record)]
        self._queue.submit(
            lambda writer: writer.close_stream(self._row(writer, self._stream)), told
        )

    def _row(self, writer: Writer, stream: StreamInfo) -> int:
        if self._id is None or not writer.is_open(self._id):
            self._id = writer.open_stream(stream)
        return self._id

    def _open_events(self) -> list[EventRecord]:
        return [event for _, event in self._events.values() if event.end_s is None]

    def _note(self, record: Record) -> Iterator[News]:
        take = self._queue.writer.ids.take
        match record:
            case PassageRecord(number):
                self._passages[number] = self.passage_id(number) or take("passage"), record
                if len(self._passages) > MAX_REMEMBERED:
                    del self._passages[
                        next(n for n, (_, p) in self._passages.items() if not p.open)
                    ]
            case Merge(absorbed):
                self._passages.pop(absorbed, None)
            case EventRecord(number):
                event_id, old = self._events.get(number) or (take("event"), None)
                self._events[number] = event_id, record
                event = news.of_record(
                    event_id,
                    record.with_ids(self.passage_id),
                    self.passage_id(record.passage),
                    self._stream,
                )
                if record.end_s is None:
                    yield "update" if old else "open", event
                else:
                    yield "update" if old and old.end_s is not None else "close", event
                if len(self._events) > MAX_REMEMBERED:
                    del self._events[next(n for n, (_, e) in self._events.items() if e.end_s)]
            case Retraction(number) if number in self._events:
                yield "retract", news.of_record(*self._events.pop(number), None, self._stream)

    def _reserved(self, records: Sequence[Record]) -> Reserved:
        passages = {r.number for r in records if isinstance(r, PassageRecord)}
        events = {r.number for r in records if isinstance(r, EventRecord)}
        return Reserved(
            {n: self._passages[n][0] for n in passages if n in self._passages},
            {n: self._events[n][0] for n in events if n in self._events},
        )
