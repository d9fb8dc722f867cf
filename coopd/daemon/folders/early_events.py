"""Picks out the events of analysed files that are new, for sinks that cannot wait for the store."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from coopd.daemon import news
from coopd.daemon.write_queue import News
from coopd.records import INTERRUPTED, Results
from coopd.store import feed
from coopd.store.database import Connection
from coopd.store.entries import Reserved, Stretch, piece_at
from coopd.store.ids import Ids

MAX_REMEMBERED = 1000


class FileNews:
    """Reserves ids for files' events before they are stored.

    Only storing a file tells for sure what is new in it, so an id may be left unused.
    """

    def __init__(self, ids: Ids) -> None:
        self._ids = ids
        self._seen: deque[object] = deque(maxlen=MAX_REMEMBERED)

    def reserve(self, stretch: Stretch) -> Reserved:
        """Ids for those of its events that no earlier stretch of the same analysis had."""
        # Keyed by start, not number: `Run.as_if_ended` numbers events in a copy of the stream.
        events = Results.of(stretch.records).events.values()
        keys = {each.number: (stretch.origin, each.kind, each.start_s) for each in events}
        fresh = {number: key for number, key in keys.items() if key not in self._seen}
        self._seen.extend(fresh.values())
        return Reserved(events={number: self._ids.take("event") for number in fresh})


def early_news(db: Connection, stretch: Stretch, reserved: Reserved) -> Iterator[News]:
    """The stretch's events that sinks may be sent ahead of the store.

    Where there is doubt, an event waits for the store.
    """
    for record in Results.of(stretch.records).events.values():
        piece = piece_at(stretch.pieces, record.start_s)
        start_s, end_s = (
            each - piece.offset_s for each in (record.start_s, record.end_s or stretch.until_s)
        )
        event_id = reserved.events.get(record.number)
        if event_id and feed.may_be_new(db, piece.file, record.kind, start_s, end_s):
            cut = {INTERRUPTED: True} if record.end_s is None else {}
            ended = replace(record, start_s=start_s, end_s=end_s, details={**record.details, **cut})
            yield (
                "close",
                news.of_record(event_id, ended.with_ids(lambda _: None), None, piece.file),
            )
