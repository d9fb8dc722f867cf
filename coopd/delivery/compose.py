"""Makes a message from what the store holds at the moment of sending."""

import time
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Protocol

from coopd.api.sinks import AlertSettings, Event, Message, ReadyShot, RetractedEvent
from coopd.delivery.outbox import Note
from coopd.records import ShotOffer
from coopd.store import feed, queries
from coopd.store.columns import to_ms
from coopd.store.database import Connection
from coopd.store.dates import iso


class Pictures(Protocol):
    """What the daemon still holds in memory, by id."""

    def find_crop(self, passage: int) -> ShotOffer | None:
        """A passage's latest shot with its crop."""

    def find_still(self, event: int) -> str | None:
        """An event's JPEG in base64."""


def events_by_id(db: Connection, ids: Collection[int]) -> dict[int, Event]:
    """The stored events among these ids."""
    rows = queries.events(db, queries.Filter(events=tuple(ids))) if ids else ()
    return {row["id"]: Event.of(row) for row in rows}


@dataclass(frozen=True)
class Composer:
    """Fills in a `Note` from the store and the daemon's pictures."""

    db: Connection
    settings: AlertSettings
    pictures: Pictures
    early: Mapping[int, Event]
    """Events that are ahead of the store, by id. They are used in place of its rows."""

    def message(self, note: Note) -> Message | None:
        """A note's message; `None` if it no longer applies, as after an erasure or retraction."""
        match note.type:
            case "event_retracted":
                gone = RetractedEvent(note.subject, note.kind, note.source)
                return self._wrap(note, time.time(), gone)
            case "shot_ready":
                return self._shot(note)
            case _:
                return self._event(note)

    def _event(self, note: Note) -> Message | None:
        event = self.early.get(note.subject) or events_by_id(self.db, [note.subject]).get(
            note.subject
        )
        if event is None:
            return None
        if note.type == "event_reminder" and (event.acknowledged or event.false_alarm):
            return None
        # An event that has opened again will close again.
        if (when := _when(note, event)) is None:
            return None
        if self.settings.pictures and note.type in ("event_opened", "event_reminder"):
            event = replace(event, jpeg_base64=self.pictures.find_still(event.id))
        moment = datetime.fromisoformat(when).timestamp() + note.repeat * self.settings.remind_s
        return self._wrap(note, moment, event)

    def _shot(self, note: Note) -> Message | None:
        live = feed.live_shot(self.db, note.subject)
        if live is None:
            return None
        offer = self.pictures.find_crop(note.subject) if self.settings.crops else None
        shot, jpeg = (offer.shot, offer.jpeg_base64) if offer else (live.shot, None)
        ready = ReadyShot(
            note.subject, live.source, **asdict(shot), jpeg_base64=jpeg, final=note.final
        )
        return self._wrap(note, live.origin + shot.time_s, ready)

    def _wrap(self, note: Note, moment: float, data: Event | RetractedEvent | ReadyShot) -> Message:
        site, is_late = self.settings.site, time.time() - moment > self.settings.late_s
        return Message(f"{site}-{note.key}", note.type, site, iso(to_ms(moment)), is_late, data)


def _when(note: Note, event: Event) -> str | None:
    match note.type:
        case "event_closed":
            return event.ended_at
        case "event_acknowledged":
            return (event.acknowledged or {}).get("at")
        case "event_marked":
            return (event.marked or {}).get("at")
        case _:
            return event.started_at
