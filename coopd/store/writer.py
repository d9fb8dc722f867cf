"""The store's single writer, through which every change goes."""

import os
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

from sqlalchemy import delete, select, true

from coopd.config.privacy import PrivacyConfig
from coopd.errors import CoopdError
from coopd.records import ClipRecord, Link, Provenance, Record
from coopd.resilience import Backoff
from coopd.scoring import ScoreModel
from coopd.store import (
    backups,
    clips,
    erasure,
    health,
    integrity,
    ledger,
    links,
    outcomes,
    responses,
    retention,
    schema,
    score_file,
    stretches,
    tables,
)
from coopd.store.batch import Batch
from coopd.store.clock import Clock
from coopd.store.database import DATABASE, JOURNAL_SUFFIXES, Connection, connect, driver, identity
from coopd.store.entries import (
    Erased,
    Erasure,
    FileEntry,
    Reserved,
    Signature,
    SourceFault,
    Stored,
    StreamInfo,
    Stretch,
)
from coopd.store.errors import StoreUnavailableError, explained
from coopd.store.ids import Ids
from coopd.store.lock import LOCK, locked, open_private
from coopd.store.recording import Recording

MAX_UPKEEP_STEPS = 20
"""Bounds one call of `maintain`. A larger backlog takes several."""
ERASE_WAIT_S = 10.0
"""How long an erasure waits for readers to leave the journal."""


class Writer:
    """Changes the store, and holds its lock until it is closed. Any thread may call it.

    Opening it migrates the database, and closes whatever a crash left open. Each call is all or
    nothing: after `StoreUnavailableError`, make the same call again.
    """

    def __init__(self, state_dir: Path, holder: str, *, recover: bool = True) -> None:
        """Without `recover`, the caller must call `recover` before any other change."""
        self.state_dir, self._holder = state_dir, holder
        self.ids = Ids(state_dir)
        self._file = state_dir / DATABASE
        self._mutex = threading.RLock()
        self._journal_holds_erased = False
        self._finishing, self._finish_at_s = Backoff(60.0, 86400.0), 0.0
        """Each try at unfinished erasures rewrites the database, so they grow rare."""
        self._held: dict[Path, tuple[int, int] | None] = {}
        """The identity of each file that it has open."""
        self._open(recover)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the database, and release the lock."""
        with self._mutex:
            self._stack.close()

    @property
    def is_displaced(self) -> bool:
        """Whether any of its files has been deleted or replaced, so that changes would vanish."""
        return any(identity(file) != held for file, held in self._held.items())

    def reopen(self) -> None:
        """Carry on with whatever is in the state folder now. Ids go on rising."""
        with self._mutex:
            is_other = identity(self._file) != self._held[self._file]
            self._stack.close()
            for file in (Path(f"{self._file}{suffix}") for suffix in JOURNAL_SUFFIXES):
                if is_other and identity(file) == self._held[file]:
                    with self._writing_files():  # It would be replayed into the other database.
                        file.unlink(missing_ok=True)
            self._held = dict.fromkeys(self._held, (0, 0))
            self._open(recover=is_other)

    def recover(self) -> None:
        """Close whatever the last writer left open."""
        last_alive_s = self._clock.reading_s
        with self._batch() as batch:
            health.close_faults(batch, true(), last_alive_s, interrupted=True)
            unended = select(tables.streams.c.id).where(tables.streams.c.open)
            for stream_id in batch.db.scalars(unended).all():
                Recording.resume(batch, stream_id).end()

    def save(
        self, stretch: Stretch, entries: Iterable[FileEntry] = (), reserved: Reserved | None = None
    ) -> dict[str, Stored]:
        """Store some files' results with their ledger lines. Returns each one's, by its content."""
        with self._batch() as batch:
            ledger.note(batch.db, entries)
            return stretches.save(batch, stretch, reserved or Reserved())

    def open_stream(self, stream: StreamInfo) -> int:
        """Start a camera's stream, and return its id."""
        with self._batch() as batch:
            return Recording.begin(batch, stream).id

    def is_open(self, stream_id: int) -> bool:
        """Whether a stream is stored and still open."""
        with self._mutex, explained(self._file), self._reader.begin():
            return bool(self._reader.scalar(select(tables.streams.c.open).filter_by(id=stream_id)))

    def apply(
        self,
        stream_id: int,
        records: Iterable[Record],
        time_s: float,
        origin: float | None = None,
        reserved: Reserved | None = None,
    ) -> None:
        """Store a camera's records. Call it every 10 s at least: silence counts as an outage.

        `origin` is the moment of the stream's second 0 as estimated now, for cameras drift and
        dates step. It dates new rows; a row keeps its first date, and so its true duration.
        """
        with self._batch() as batch:
            recording = Recording.resume(batch, stream_id, origin)
            recording = replace(recording, reserved=reserved or Reserved())
            for record in records:
                recording.apply(record)
            recording.reach(time_s)

    def continue_stream(self, stream_id: int, provenance: Provenance) -> int:
        """Continue a camera's stream under new settings. Returns the id to go on with."""
        with self._batch() as batch:
            return Recording.resume(batch, stream_id).hand_over(provenance)

    def close_stream(self, stream_id: int) -> None:
        """End a camera's stream, and whatever is still open in it."""
        with self._batch() as batch:
            Recording.resume(batch, stream_id).end()

    def link(self, changes: Iterable[Link]) -> None:
        """Apply links, which give passages the same person."""
        with self._batch() as batch:
            for link in changes:
                links.put(batch, link)

    def persons(self, passage_ids: Iterable[int]) -> dict[int, int]:
        """The person of each of these passages that is stored."""
        with self._mutex, explained(self._file), self._checked(self._reader).begin():
            return links.persons(self._reader, passage_ids)

    def files(self, source: str | None = None) -> list[FileEntry]:
        """The ledger's lines for one source, or for all."""
        with self._mutex, explained(self._file), self._checked(self._reader).begin():
            return ledger.entries(self._reader, source)

    def note_files(self, entries: Iterable[FileEntry]) -> None:
        """Add these ledger lines, or replace those with the same source and file."""
        with self._batch() as batch:
            ledger.note(batch.db, entries)

    def forget_files(self, source: str, names: Iterable[str]) -> None:
        """Drop ledger lines. The files' results stay."""
        with self._batch() as batch:
            ledger.forget(batch.db, source, names)

    def adopt_file(self, entry: FileEntry) -> None:
        """Note as done a file whose content was analysed before, and follow a rename."""
        with self._batch() as batch:
            ledger.adopt(batch.db, entry)

    def follow_renames(self, folders: Mapping[str, str], others: Collection[str]) -> dict[str, str]:
        """Move the results of renamed folder sources. Returns each one's old name."""
        with self._batch() as batch:
            return ledger.follow_renames(batch, folders, others)

    def open_fault(self, fault: SourceFault, reserved: int | None = None) -> None:
        """Open a health event, unless it is open already."""
        with self._batch() as batch:
            health.open_fault(batch, fault, reserved)

    def close_fault(self, source: str, kind: str, subject: str = "", ago_s: float = 0.0) -> None:
        """Close a health event, if it is open."""
        with self._batch() as batch:
            which = health.named(source, kind, subject)
            health.close_faults(batch, which, batch.clock.reading_s - ago_s)

    def acknowledge(self, event_id: int, signature: Signature) -> bool:
        """Acknowledge an event. Returns whether this is the first to do so."""
        with self._batch() as batch:
            return responses.acknowledge(batch, event_id, signature)

    def mark_false_alarm(self, event_id: int, false_alarm: bool, signature: Signature) -> None:
        """Mark an event as a false alarm, or as genuine."""
        with self._batch() as batch:
            responses.mark(batch, event_id, false_alarm, signature)

    def keep_clip(self, event_id: int, clip: ClipRecord, privacy: PrivacyConfig) -> None:
        """Store an event's clip, and delete the clips that are too old or no longer fit."""
        with self._batch() as batch:
            clips.keep(batch, self.state_dir, event_id, clip)
            clips.expire(batch, privacy)
        self._sweep_clips()

    def record_outcomes(self, accepted: dict[int, bool]) -> None:
        """Note whether the gate accepted each of these passages."""
        with self._batch() as batch:
            outcomes.record(batch.db, accepted)

    def adopt_score(self, model: ScoreModel | None) -> None:
        """Score new passages by this model, or with `None` by the shipped one."""
        with self._mutex, self._writing_files():
            score_file.save(self.state_dir, model)

    def erase(self, what: Erasure) -> Erased:
        """Erase from the database, its journal and coopd's own backups. It is safe to repeat.

        If it raises, nothing has changed. What a full disk puts off, `maintain` finishes.
        """
        with self._mutex:
            with self._batch() as batch:
                found = erasure.survey(batch.db, what)
                if what.dry_run:
                    changed, missed = backups.scrub(self.state_dir, what, batch)
                else:
                    erasure.begin(batch, what)
            if not what.dry_run:
                changed, missed = self._finish_erasures(what)
                missed += self._sweep_clips()
        return replace(found, backups=tuple(changed), out_of_reach=(*found.out_of_reach, *missed))

    def maintain(self, privacy: PrivacyConfig, steps: int = MAX_UPKEEP_STEPS) -> bool:
        """Remove what has expired. Call it about once a minute, and sooner if it returns true."""
        expired = self._in_steps(lambda batch: retention.expire(batch, privacy), steps)
        self._journal_holds_erased |= expired > 0
        self._sweep_clips()
        trimmed = self._in_steps(retention.trim_log, steps)
        with self._mutex, explained(self._file):
            if self._clock.reading_s >= self._finish_at_s and self._finish_erasures()[1]:
                self._finish_at_s = self._clock.reading_s + self._finishing.next_s()
            if privacy.retention_days is not None:
                kept_s = privacy.retention_days * retention.DAY_S
                backups.expire(self.state_dir, self._clock.reading_s - kept_s)
            if self._journal_holds_erased:
                self._journal_holds_erased = not integrity.empty_journal(self._db, wait_s=0)
        return steps in (expired, trimmed)

    def _open(self, recover: bool) -> None:
        with ExitStack() as stack, explained(self._file):
            stack.enter_context(locked(self.state_dir, self._holder))
            self._connect(stack)
            if recover:
                self.recover()
            self._stack = stack.pop_all()
        journals = (Path(f"{self._file}{suffix}") for suffix in JOURNAL_SUFFIXES)
        self._held = {f: identity(f) for f in (self._file, *journals, self.state_dir / LOCK)}

    def _connect(self, stack: ExitStack) -> None:
        if not self._file.exists():
            os.close(open_private(self._file))  # The journal's files inherit its mode.
        found = integrity.check(self._file, quick=True)
        if found not in (None, tables.REVISION):
            backups.back_up(self.state_dir, occasion="before-upgrade")
        # The last connection to close deletes the journal's files, and without them a user who may
        # not write here cannot read. One that only reads leaves them, so the reader closes last.
        self._reader = stack.enter_context(connect(self._file))
        self._db = stack.enter_context(connect(self._file, write=True))
        driver(self._db).execute("PRAGMA journal_mode = WAL")
        if found != tables.REVISION:
            with self._db.begin():
                schema.upgrade(self._db)
        with self._reader.begin():
            self.ids.catch_up(self._reader)
            self._clock = Clock.load(self._reader)
        stack.callback(self._settle)

    def _settle(self) -> None:
        """Leave everything in the main file, if the disk and the readers allow."""
        with suppress(CoopdError), explained(self._file):
            integrity.empty_journal(self._db, wait_s=0)

    def _finish_erasures(self, *latest: Erasure) -> tuple[list[str], list[str]]:
        """Clear erased rows from backups and free space. Says what was edited, and what remains."""
        changed, missed, remains = list[str](), list[str](), list[str]()
        try:
            with explained(self._file), self._reader.begin():
                owed = erasure.unfinished(self._reader)
                copy = Batch(self._reader, self.ids, self._clock)
                for each in [*owed[: len(owed) - len(latest)], *latest]:
                    edited, refused = backups.scrub(self.state_dir, each, copy)
                    changed, missed = changed + edited, missed + refused
            if owed:
                remains += self._clear_remains()
            if owed and not missed:
                with self._batch() as batch:
                    batch.db.execute(delete(tables.unfinished_erasures))
                self._settle()
                self._finishing.reset()
        except StoreUnavailableError as error:
            remains.append(f"stray bytes in the database, until coopd can clear them: {error}")
        return changed, missed + remains

    def _sweep_clips(self) -> list[str]:
        """Delete the files of clips that are no longer kept. Says what remains."""
        with self._mutex, explained(self._file), self._checked(self._reader).begin():
            try:
                clips.sweep(self._reader, self.state_dir)
            except OSError as error:
                return [f"the clip {error.filename}: {error.strerror}"]
        return []

    def _clear_remains(self) -> Iterator[str]:
        """Clear free space and the journal, and name what could not be."""
        with explained(self._file):
            if self._file.stat().st_size <= integrity.QUICK_BYTES:
                integrity.rewrite(self._db)
            else:
                yield (
                    "stray bytes in a database too large to rewrite while in use; "
                    "`coopd db backup`, then `coopd db restore`, clears them"
                )
            self._journal_holds_erased = not integrity.empty_journal(self._db, ERASE_WAIT_S)
        if self._journal_holds_erased:
            yield "the database's journal, which another program is reading; erase again later"

    def _in_steps(self, step: Callable[[Batch], int], most: int) -> int:
        """Repeat a step, each time in its own transaction. Returns how many did anything."""
        for done in range(most):
            with self._batch() as batch:
                if not step(batch):
                    return done
        return most

    @contextmanager
    def _batch(self) -> Iterator[Batch]:
        with self._mutex, explained(self._file), self._checked(self._db).begin():
            self._clock = self._clock.now()
            yield Batch(self._db, self.ids, self._clock)
            self._clock.save(self._db)
            with self._writing_files():
                self.ids.save()

    def _checked(self, db: Connection) -> Connection:
        if db.closed:
            raise StoreUnavailableError(f"{self._file} was replaced, and cannot be opened")
        return db

    @contextmanager
    def _writing_files(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            message = f"cannot write in {self.state_dir}: {error.strerror}"
            raise StoreUnavailableError(message) from error
