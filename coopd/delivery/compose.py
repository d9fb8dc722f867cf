"""Makes a message from what the store holds at the moment of sending."""

import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import asdict, dataclass, fields
from datetime import datetime

from coopd.api import AlertSettings, Event, Message, ReadyShot, RetractedEvent
from coopd.delivery.outbox import Note
from coopd.records import ShotOffer
from coopd.store import feed, queries
from coopd.store.columns import to_ms
from coopd.store.database import Connection
from coopd.store.dates import iso

FindCrop = Callable[[int], ShotOffer | None]
"""The offer that is still in memory for a passage's id."""


def events_by_id(db: Connection, ids: Collection[int]) -> dict[int, Event]:
    rows = queries.events(db, queries.Filter(events=tuple(ids))) if ids else ()
    return {row["id"]: Event(**{f.name: row[f.name] for f in fields(Event)}) for row in rows}


@dataclass(frozen=True)
class Composer:
    db: Connection
    settings: AlertSettings
    find_crop: FindCrop
    early: Mapping[int, Event]
    """Those that the store has yet to show as they are."""

    def message(self, note: Note) -> Message | None:
        """`None` if what it was about has since been erased or retracted."""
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
        when = event.started_at if note.type == "event_opened" else event.ended_at
        # An event that has opened again will close again.
        return self._wrap(note, datetime.fromisoformat(when).timestamp(), event) if when else None

    def _shot(self, note: Note) -> Message | None:
        live = feed.live_shot(self.db, note.subject)
        if live is None:
            return None
        offer = self.find_crop(note.subject) if self.settings.crops else None
        shot, jpeg = (offer.shot, offer.jpeg_base64) if offer else (live.shot, None)
        ready = ReadyShot(
            note.subject, live.source, **asdict(shot), jpeg_base64=jpeg, final=note.final
        )
        return self._wrap(note, live.origin + shot.time_s, ready)

    def _wrap(self, note: Note, moment: float, data: Event | RetractedEvent | ReadyShot) -> Message:
        site, is_late = self.settings.site, time.time() - moment > self.settings.late_s
        return Message(f"{site}-{note.key}", note.type, site, iso(to_ms(moment)), is_late, data)
