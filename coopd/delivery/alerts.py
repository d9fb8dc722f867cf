"""Takes messages to a `Sink`, each at least once."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Protocol

from coopd.api import Event, Sink, SourceState, UnreachableError
from coopd.delivery.choice import Chooser
from coopd.delivery.compose import Composer, events_by_id
from coopd.delivery.courier import Standing, describe
from coopd.delivery.outbox import Note, Outbox
from coopd.delivery.progress import ProgressFile
from coopd.records import ShotOffer
from coopd.store import feed, follow
from coopd.store.database import Connection

log = logging.getLogger(__name__)

REFRESH_S = 1.0
SAVE_S = 10.0
"""Saving more often would wear a flash disk. A crash repeats what was sent since."""


class Host(Protocol):
    """The daemon, as a sink's process sees it."""

    def find_crop(self, stream: int, number: int) -> ShotOffer | None: ...

    def sources(self) -> Sequence[SourceState]: ...

    def sending(self, key: str | None) -> None:
        """If the process dies, the next is told which message it was sending."""

    def masked(self, text: str) -> str:
        """Without the sink's secrets."""


class AlertCourier:
    def __init__(
        self, sink: Sink[Any], db: Connection, file: ProgressFile, host: Host, suspect: str | None
    ) -> None:
        self._sink, self._db, self._file, self._host = sink, db, file, host
        self._progress = file.load()
        self._outbox = Outbox(self._progress.pending)
        self._chooser = Chooser(sink.settings, self._progress)
        self._composer = Composer(db, sink.settings, host.find_crop)
        self._suspect = suspect
        self._refusal = "a message was refused"
        self._missed = self._is_dirty = False
        self._saved_s = self._refreshed_s = -SAVE_S

    def connect(self) -> None:
        self._read_log()
        self._sink.open()

    def step(self) -> bool:
        has_read = self._read_log()
        note = self._outbox.next(time.monotonic())
        if note:
            self._send(note)
        if time.monotonic() - self._refreshed_s >= REFRESH_S:
            self._refreshed_s = time.monotonic()
            self._sink.refresh(self._source_states())
        if time.monotonic() - self._saved_s >= SAVE_S:
            self._save()
        return has_read or note is not None

    def disconnect(self) -> None:
        self._save()
        self._sink.close()

    def standing(self) -> Standing:
        outbox = self._outbox
        refusal = self._refusal if outbox.has_refusals else None
        return Standing(len(outbox.notes), outbox.delivered, outbox.given_up, refusal, self._missed)

    def _read_log(self) -> bool:
        db, progress = self._db, self._progress
        page = [] if self._outbox.is_full else follow.changes_after(db, progress.cursor)
        if page and feed.is_outrun(db, progress.cursor):
            log.warning("some events were never sent: the change log no longer holds them")
            self._missed = True
        events = events_by_id(db, {each.subject_id for each in page if each.subject == "event"})
        db.rollback()
        for change in page:
            progress.pending.extend(self._notes(change, events))
            progress.cursor, self._is_dirty = change.id, True
        return bool(page)

    def _notes(self, change: follow.Change, events: dict[int, Event]) -> Iterator[Note]:
        if change.action in ("shot", "final_shot"):
            if live := feed.live_shot(self._db, change.subject_id):
                yield from self._chooser.for_shot(change, live.source)
        elif change.subject == "event":
            if change.action in ("retract", "erase"):
                yield from self._chooser.for_removal(change)
            elif change.subject_id in events:
                yield from self._chooser.for_event(change, events[change.subject_id])

    def _send(self, note: Note) -> None:
        if note.key == self._suspect:
            self._suspect = None
            self._refuse(note, "the sink hung or crashed")
            self._save()
            return
        message = self._composer.message(note)
        if message is None:
            self._outbox.drop(note)
            return
        if note.refusals:
            self._save()  # It may take the process down again, and undo what was sent meanwhile.
        self._host.sending(note.key)
        try:
            self._sink.send(message)
        except UnreachableError:
            raise
        except Exception as error:
            self._refuse(note, self._host.masked(describe(error)))
        else:
            self._outbox.deliver(note)
            self._is_dirty = True
        finally:
            self._host.sending(None)

    def _refuse(self, note: Note, cause: str) -> None:
        self._is_dirty = True
        self._refusal = f"message {note.key} was not taken: {cause}"
        if self._outbox.refuse(note, time.monotonic()):
            log.warning("given up after %d tries: %s", note.refusals, self._refusal)

    def _source_states(self) -> list[SourceState]:
        announced = [i for i, seen in self._progress.events.items() if seen.announced and seen.open]
        still_open = [e for e in events_by_id(self._db, announced).values() if e.ended_at is None]
        wanted = self._sink.settings.sources
        return [
            replace(each, open_kinds=sorted({e.kind for e in still_open if e.source == each.name}))
            for each in self._host.sources()
            if not wanted or each.name in wanted
        ]

    def _save(self) -> None:
        if self._is_dirty:
            self._saved_s = time.monotonic()
            with suppress(OSError):  # The store reports a full disk, and alerts must go on.
                self._file.save(self._progress)
                self._is_dirty = False
