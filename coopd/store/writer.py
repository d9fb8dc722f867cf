"""The one writer."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Self

from sqlalchemy import delete, insert, select, true, update

from coopd.config.privacy import PrivacyConfig
from coopd.errors import CoopdError
from coopd.records import Record
from coopd.store import health, schema
from coopd.store.batch import Batch
from coopd.store.clock import Clock
from coopd.store.database import DATABASE, connect, driver, revision
from coopd.store.entries import Fault, FileEntry, Stored, Stream
from coopd.store.errors import StoreUnavailableError, explained
from coopd.store.ids import Ids
from coopd.store.lock import locked, open_private
from coopd.store.recording import Recording
from coopd.store.results import Results
from coopd.store.tables import events, files, passages, streams


class Writer:
    """Holds the state folder's lock until closed. Any thread may call it.

    Each call is one transaction: after `StoreUnavailableError`, make the same call again.
    """

    def __init__(self, state_dir: Path, holder: str) -> None:
        self.state_dir = state_dir
        self._file = state_dir / DATABASE
        self._mutex = threading.RLock()
        with ExitStack() as stack, explained(self._file):
            stack.enter_context(locked(state_dir, holder))
            if not self._file.exists():
                os.close(open_private(self._file))  # The journal's files inherit its mode.
            # The last connection to close deletes the journal's files, and without them a user who
            # may not write here cannot read. One that only reads leaves them: it closes last.
            keeper = stack.enter_context(connect(self._file))
            with keeper.begin():
                revision(keeper, self._file)
            self._db = stack.enter_context(connect(self._file, write=True))
            driver(self._db).execute("PRAGMA journal_mode = WAL")
            schema.upgrade(self._db, self._file)
            with keeper.begin():
                self._ids = Ids(state_dir, keeper)
                self._clock = Clock.load(keeper)
            self._recover()
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        with self._mutex:
            self._stack.close()

    def save_file(
        self,
        stream: Stream,
        records: Iterable[Record],
        entry: FileEntry | None = None,
        supersedes: str | None = None,
    ) -> Stored:
        results = Results(records)
        with self._batch() as batch:
            contents = [content for content in (stream.content, supersedes) if content]
            earlier = streams.c.content.in_(contents) & (streams.c.source == stream.source)
            old = select(streams.c.id).where(earlier)
            batch.remove_events(events.c.stream.in_(old), "retract")
            batch.remove_passages(passages.c.stream.in_(old), "retract")
            batch.db.execute(delete(streams).where(earlier))
            recording = Recording.begin(batch, stream)
            for record in results.records():
                recording.apply(record)
            recording.end()
            self._note(batch, [entry] if entry else [])
        return Stored(len(results.passages), len(results.events))

    def open_stream(self, stream: Stream) -> int:
        with self._batch() as batch:
            return Recording.begin(batch, stream).id

    def apply(self, stream_id: int, records: Iterable[Record], time_s: float) -> None:
        with self._batch() as batch:
            recording = Recording.resume(batch, stream_id)
            for record in records:
                recording.apply(record)
            recording.reach(time_s)

    def close_stream(self, stream_id: int) -> None:
        with self._batch() as batch:
            Recording.resume(batch, stream_id).end()

    def files(self, source: str | None = None) -> list[FileEntry]:
        with self._batch() as batch:
            which = true() if source is None else files.c.source == source
            return [FileEntry(*row) for row in batch.db.execute(select(files).where(which))]

    def note_files(self, entries: Iterable[FileEntry]) -> None:
        with self._batch() as batch:
            self._note(batch, entries)

    def forget_files(self, source: str, names: Iterable[str]) -> None:
        with self._batch() as batch:
            for name in names:
                batch.db.execute(delete(files).filter_by(source=source, file=name))

    def adopt_file(self, entry: FileEntry) -> bool:
        with self._batch() as batch:
            same = select(streams).filter_by(source=entry.source, content=entry.content)
            stream = batch.db.execute(same).first()
            if stream is None or entry.content is None:
                return False
            if not os.path.lexists(stream.file):
                batch.db.execute(update(streams).filter_by(id=stream.id).values(file=entry.file))
            self._note(batch, [replace(entry, state="done", error=None)])
            return True

    def open_fault(self, fault: Fault) -> None:
        with self._batch() as batch:
            health.open_fault(batch, fault)

    def close_fault(self, source: str, kind: str, subject: str = "") -> None:
        with self._batch() as batch:
            health.close_faults(batch, health.named(source, kind, subject), batch.clock.reading_s)

    def mark_false_alarm(self, event_id: int, false_alarm: bool) -> None:
        with self._batch() as batch:
            if not batch.db.scalar(select(events.c.id).filter_by(id=event_id)):
                raise CoopdError(f"there is no event {event_id}")
            batch.change(events, event_id, {"false_alarm": false_alarm}, "update")

    def maintain(self, privacy: PrivacyConfig) -> None:
        with self._batch() as batch:
            batch.clock.save(batch.db)

    def _note(self, batch: Batch, entries: Iterable[FileEntry]) -> None:
        if rows := [asdict(entry) for entry in entries]:
            batch.db.execute(insert(files).prefix_with("OR REPLACE"), rows)

    def _recover(self) -> None:
        last_alive_s = self._clock.reading_s
        with self._batch() as batch:
            health.close_faults(batch, true(), last_alive_s, interrupted=True)
            for stream_id in batch.db.scalars(select(streams.c.id).where(streams.c.open)).all():
                Recording.resume(batch, stream_id).end()

    @contextmanager
    def _batch(self) -> Iterator[Batch]:
        with self._mutex, explained(self._file), self._db.begin():
            self._clock = self._clock.now()
            yield Batch(self._db, self._ids, self._clock)
            self._clock.save(self._db)
            try:
                self._ids.save()
            except OSError as error:
                raise StoreUnavailableError(f"cannot write in {self.state_dir}: {error}") from error
