"""Chooses the frame that shows each of a camera's events, in the camera's worker."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from coopd.api import Box, Frame
from coopd.api.toolkit import cut_edges
from coopd.records import EventRecord, Record
from coopd.tracking.results import TrackedFrame


@dataclass
class StillChooser:
    """Keeps the current and the best frame of each person in view."""

    _now: dict[int, tuple[Frame, Box]] = field(default_factory=dict)
    _best: dict[int, tuple[Frame, Box]] = field(default_factory=dict)
    """By passage, for an event that comes once its person has gone."""
    _ended: list[int] = field(default_factory=list)
    _latest_event: int = 0

    def see(self, tracked: TrackedFrame) -> None:
        """Take in a tracked frame."""
        self._now = {seen.passage: (tracked.frame, seen.box) for seen in tracked.sightings}
        for passage, view in self._now.items():
            self._best[passage] = max(view, self._best.get(passage, view), key=_merit)
        self._ended += [*tracked.ended, *(absorbed for absorbed, _ in tracked.merged)]

    def choose(self, records: Iterable[Record]) -> Iterator[tuple[EventRecord, Frame, Box]]:
        """The events that are new, each with its picture. Call it after every frame."""
        known, events = self._latest_event, (r for r in records if isinstance(r, EventRecord))
        for event in {event.number: event for event in events if event.number > known}.values():
            self._latest_event = max(self._latest_event, event.number)
            passage = event.passage or 0
            if view := self._now.get(passage) or self._best.get(passage):
                yield event, *view
        while self._ended:
            self._best.pop(self._ended.pop(), None)


def _merit(view: tuple[Frame, Box]) -> tuple[int, float]:
    """A view's rank: whole people before those cut by the frame's edge, then large before small."""
    frame, box = view
    return -sum(cut_edges(box, frame.size)), box.area
