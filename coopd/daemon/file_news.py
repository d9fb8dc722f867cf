"""Picks out the events of analysed files that are new, for sinks that cannot wait for the store."""

from collections import defaultdict, deque
from dataclasses import replace

from coopd.daemon import news
from coopd.daemon.write_queue import News
from coopd.records import INTERRUPTED, EventRecord, Results
from coopd.store.entries import Reserved, Stretch
from coopd.store.ids import Ids

MAX_REMEMBERED = 1000


class FileNews:
    """Only the store can tell for sure what is new, and it may leave an id unused."""

    def __init__(self, ids: Ids) -> None:
        self._ids = ids
        self._seen: defaultdict[str, deque[object]] = defaultdict(
            lambda: deque(maxlen=MAX_REMEMBERED)
        )

    def of(self, stretch: Stretch) -> tuple[Reserved, list[News]]:
        reserved, told = Reserved(), list[News]()
        fresh_s = min(piece.offset_s for piece in stretch.pieces if piece.role == "new")
        for record in Results.of(stretch.records).events.values():
            begun = [piece for piece in stretch.pieces if piece.offset_s <= record.start_s]
            piece, end_s = (begun or stretch.pieces[:1])[-1], record.end_s or stretch.until_s
            # A stream that waits for its next file sends its events again with each.
            key = stretch.origin, record.kind, record.number, record.start_s
            seen = self._seen[piece.file.source]
            if end_s >= fresh_s and key not in seen:
                seen.append(key)
                event_id = reserved.events[record.number] = self._ids.take("event")
                in_file = _shifted(record, end_s, -piece.offset_s)
                told.append(("close", news.of_record(event_id, in_file, None, piece.file)))
        return reserved, told


def _shifted(record: EventRecord, end_s: float, by_s: float) -> EventRecord:
    details = {**record.details, INTERRUPTED: True} if record.end_s is None else record.details
    return replace(record, start_s=record.start_s + by_s, end_s=end_s + by_s, details=details)
