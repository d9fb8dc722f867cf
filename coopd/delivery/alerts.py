"""At-least-once delivery of messages to a `Sink`, from the store's change log."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Protocol

from coopd.api.sinks import Event, Sink, SourceState, UnreachableError
from coopd.delivery import reminders
from coopd.delivery.choice import Chooser
from coopd.delivery.compose import Composer, Pictures, events_by_id
from coopd.delivery.driver import DeliveryStats, describe
from coopd.delivery.early import EarlyChange
from coopd.delivery.outbox import Note, Outbox
from coopd.delivery.progress import ProgressFile, SinkProgress
from coopd.store import feed, follow, urgency
from coopd.store.batch import RESPONSES
from coopd.store.database import Connection
from coopd.vocabulary import URGENT_KINDS

log = logging.getLogger(__name__)

REFRESH_S, ASK_S = 1.0, 0.5
MAX_EARLY = 10_000
SAVE_S = 10.0
"""Saving more often would wear a flash disk. A crash repeats what was sent since."""


class SinkHost(Pictures, Protocol):
    """The daemon, as a sink's process sees it."""

    def early_changes(self, after: int) -> Sequence[EarlyChange]:
        """The changes past a serial that the store is holding back."""

    def sources(self) -> Sequence[SourceState]:
        """Each source's present state."""

    def sending(self, key: str | None) -> None:
        """Name the message being sent.

        If the process dies, the next is told which message it was sending.
        """

    def masked(self, text: str) -> str:
        """The text without the sink's secrets."""


class AlertDriver:
    """The `SinkDriver` for alerts: it turns changes into notes, and sends one at each step.

    While the store is held up it takes events early from the daemon, and later skips them in the
    log.
    """

    def __init__(
        self,
        sink: Sink[Any],
        db: Connection,
        file: ProgressFile,
        progress: SinkProgress,
        host: SinkHost,
        suspect: str | None,
    ) -> None:
        self._sink, self._db, self._file, self._host = sink, db, file, host
        self._progress = progress
        self._early: dict[int, Event] = {}
        """The events that were taken ahead of the store, until its log has caught up."""
        self._serial = 0
        self._outbox = Outbox(self._progress.pending)
        self._chooser = Chooser(sink.settings, self._progress, set(URGENT_KINDS))
        self._composer = Composer(db, sink.settings, host, self._early)
        self._suspect = suspect
        self._refusal = "a message was refused"
        self._missed = self._is_dirty = False
        self._saved_s = self._refreshed_s = self._asked_s = -SAVE_S

    def connect(self) -> None:
        self._read_log()
        self._sink.open()

    def step(self) -> bool:
        early: Sequence[EarlyChange] = ()
        if time.monotonic() - self._asked_s >= ASK_S:
            self._asked_s, early = time.monotonic(), self._host.early_changes(self._serial)
        has_read = self._read_log()  # After asking: what was stored meanwhile is then known.
        for each in early:
            self._take_early(each)
        for reminder in reminders.due(self._progress.reminders, self._sink.settings):
            self._progress.pending.append(reminder)
            self._is_dirty = True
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

    def stats(self) -> DeliveryStats:
        outbox = self._outbox
        refusal = self._refusal if outbox.has_refusals else None
        return DeliveryStats(
            len(outbox.notes), outbox.delivered, outbox.given_up, refusal, self._missed
        )

    def _read_log(self) -> bool:
        db, progress = self._db, self._progress
        page = [] if self._outbox.is_full else follow.changes_after(db, progress.cursor)
        if page and feed.is_outrun(db, progress.cursor):
            log.warning("some events were never sent: the change log no longer holds them")
            self._missed = True
        events = events_by_id(db, {each.subject_id for each in page if each.subject == "event"})
        if events:
            self._chooser.urgent_kinds.update(urgency.kinds(db))
        db.rollback()
        for change in page:
            if not self._was_early(change):
                progress.pending.extend(self._notes(change, events))
            progress.cursor, self._is_dirty = change.id, True
        return bool(page)

    def _take_early(self, early: EarlyChange) -> None:
        change, progress = early.as_change(), self._progress
        self._serial, seen = early.serial, progress.events.get(change.subject_id)
        key = change.subject_id, change.action
        if key in progress.early:  # An earlier process of this sink took it.
            self._early[change.subject_id] = early.event
        elif not seen or not (
            change.action == "open" or (change.action == "close" and not seen.open)
        ):
            self._early[change.subject_id] = early.event
            progress.early.append(key)
            progress.pending.extend(self._notes(change, self._early))
            self._is_dirty = True
            while len(progress.early) > MAX_EARLY:
                self._early.pop(progress.early.pop(0)[0], None)

    def _was_early(self, change: follow.Change) -> bool:
        """Whether the log is still catching up with what was sent of an event."""
        keys, event_id = self._progress.early, change.subject_id
        if change.subject != "event" or all(each != event_id for each, _ in keys):
            return False
        if change.action in RESPONSES:
            self._early.pop(event_id, None)  # The store has it, or nobody could have responded.
            return False
        is_removal = change.action in ("retract", "erase")
        if was_taken := (event_id, change.action) in keys:
            keys.remove((event_id, change.action))
        if is_removal or all(each != event_id for each, _ in keys):
            self._early.pop(event_id, None)
        return was_taken or not is_removal

    def _notes(self, change: follow.Change, events: dict[int, Event]) -> Iterator[Note]:
        if change.action in ("shot", "final_shot"):
            if live := feed.live_shot(self._db, change.subject_id):
                yield from self._chooser.for_shot(change, live.source)
        elif change.subject == "event":
            if change.action in ("retract", "erase"):
                yield from self._chooser.for_removal(change)
            elif event := events.get(change.subject_id):
                is_response = change.action in RESPONSES
                choose = self._chooser.for_response if is_response else self._chooser.for_event
                yield from choose(change, event)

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
        known = events_by_id(self._db, announced) | self._early
        still_open = [known[i] for i in announced if i in known and known[i].ended_at is None]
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
