"""Sends urgent events again until someone responds."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from coopd.api.sinks import AlertSettings
from coopd.delivery.outbox import Note


@dataclass
class Reminder:
    """An urgent event that awaits a response."""

    note: Note
    """The last that was sent of its event."""
    sent_at: float


def due(waiting: dict[int, Reminder], settings: AlertSettings) -> Iterator[Note]:
    """The reminders to send now, of those that wait under their events' ids."""
    now = time.time()
    for event_id, each in list(waiting.items()):
        if each.note.repeat >= settings.reminders:
            del waiting[event_id]
        elif not 0 <= now - each.sent_at < settings.remind_s:  # The date may have stepped back.
            repeat = each.note.repeat + 1
            note = replace(each.note, type="event_reminder", repeat=repeat, refusals=0, strikes=0)
            waiting[event_id] = Reminder(note, now)
            yield note
