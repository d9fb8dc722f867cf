"""Decides which messages a change calls for: filters, cooldowns, and what was said before."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from coopd.api.messages import MessageType
from coopd.api.sinks import AlertSettings, Event
from coopd.delivery.outbox import Note
from coopd.delivery.progress import SentEvent, SinkProgress
from coopd.delivery.reminders import Reminder
from coopd.store.follow import Change

MAX_REMEMBERED = 1000
"""A retraction is sent for this many of the latest events."""


@dataclass(frozen=True)
class Chooser:
    """Turns changes into the `Note`s that one sink wants, and updates its progress."""

    settings: AlertSettings
    progress: SinkProgress
    urgent_kinds: set[str]

    def for_shot(self, change: Change, source: str) -> Iterator[Note]:
        """The note for a new face shot.

        A message carries the best shot at its sending, so only a final one joins one that waits.
        """
        passage, final = change.subject_id, change.action == "final_shot"
        waits = any(n.type == "shot_ready" and n.subject == passage for n in self.progress.pending)
        if self.settings.wants("shot_ready", source) and (final or not waits):
            yield Note(change.id, "shot_ready", passage, "shot_ready", source, final=final)

    def for_removal(self, change: Change) -> Iterator[Note]:
        """The note for a retracted or erased event.

        An erasure is news only to a receiver that is waiting for the event to close.
        """
        self.progress.reminders.pop(change.subject_id, None)
        seen = self.progress.events.pop(change.subject_id, None)
        if seen and seen.announced and (change.action == "retract" or seen.open):
            yield Note(change.id, "event_retracted", change.subject_id, seen.kind, seen.source)

    def for_response(self, change: Change, event: Event) -> Iterator[Note]:
        """The note for an acknowledgement or a false-alarm mark. Either ends the reminders."""
        if event.acknowledged or event.false_alarm:
            self.progress.reminders.pop(event.id, None)
        if self.settings.wants(event.kind, event.source):
            said: MessageType = "event_marked" if change.action == "mark" else "event_acknowledged"
            yield Note(change.id, said, event.id, event.kind, event.source)

    def for_event(self, change: Change, event: Event) -> Iterator[Note]:
        """The notes for an event that opens or closes.

        A file's events are stored closed, and are announced as opening all the same. One that was
        `interrupted` by its file's end closes again when a later file shows its end.
        """
        if not self.settings.wants(event.kind, event.source):
            return
        seen = self.progress.events.get(event.id)
        was_open = seen is not None and seen.open
        is_reopened = seen is not None and not was_open and event.ended_at is None
        if change.action == "update" and not is_reopened:
            return
        announced = seen.announced if seen else self._passes_cooldown(event)
        self._remember(
            event.id, SentEvent(event.kind, event.source, announced, change.action != "close")
        )
        if announced and (seen is None or is_reopened):
            note = Note(change.id, "event_opened", event.id, event.kind, event.source)
            if event.kind in self.urgent_kinds:
                self.progress.reminders[event.id] = Reminder(note, time.time())
            yield note
        if announced and change.action == "close":
            yield Note(change.id, "event_closed", event.id, event.kind, event.source)

    def _passes_cooldown(self, event: Event) -> bool:
        """Whether to announce an event. By footage time, so a backlog behaves like a live run."""
        # A health event that was skipped could last for good, and never be heard of.
        if event.kind in self.urgent_kinds or event.passage is None or not self.settings.cooldown_s:
            return True
        started = datetime.fromisoformat(event.started_at).timestamp()
        last = self.progress.last_announced.setdefault(event.source, {})
        if event.kind in last and abs(started - last[event.kind]) < self.settings.cooldown_s:
            return False
        last[event.kind] = started
        return True

    def _remember(self, event_id: int, seen: SentEvent) -> None:
        events = self.progress.events
        events[event_id] = seen
        if len(events) > MAX_REMEMBERED:
            closed = (old_id for old_id, old in events.items() if not old.open)
            del events[next(closed, next(iter(events)))]
