"""A file's records, folded to their final state."""

from collections.abc import Iterable
from dataclasses import replace

from coopd.records import EventRecord, Merge, PassageRecord, Record, Retraction, ShotOffer


class Results:
    """Holds one record for each passage, event and crop, however often they were updated."""

    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.passages: dict[int, PassageRecord] = {}
        self.events: dict[int, EventRecord] = {}
        self.crops: dict[int, ShotOffer] = {}
        for record in records:
            self.add(record)

    def add(self, record: Record) -> None:
        match record:
            case PassageRecord():
                self.passages[record.number] = record
            case EventRecord():
                self.events[record.number] = record
            case Retraction():
                self.events.pop(record.event, None)
            case ShotOffer() if record.jpeg_base64:
                self.crops[record.passage] = record
            case Merge():
                self._merge(record.absorbed, record.kept)

    def records(self) -> list[Record]:
        """Passages first, then events in the order that they started, then crops."""
        events = sorted(self.events.values(), key=lambda event: event.start_s)
        return [*self.passages.values(), *events, *self.crops.values()]

    def _merge(self, absorbed: int, kept: int) -> None:
        self.passages.pop(absorbed, None)
        for number, event in self.events.items():
            if event.passage == absorbed:
                self.events[number] = replace(event, passage=kept)
        crop, rival = self.crops.pop(absorbed, None), self.crops.get(kept)
        if crop and (rival is None or crop.shot.score > rival.shot.score):
            self.crops[kept] = replace(crop, passage=kept)
