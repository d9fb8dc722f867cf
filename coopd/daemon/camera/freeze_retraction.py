"""Retracts the events that were raised on a frozen picture, since a freeze is detected late."""

from collections import deque

from coopd.records import EventRecord, Record, Retraction

MAX_REMEMBERED = 256
DELAY_S = 1.5
"""An event that comes this soon after a freeze rests on the frames before it."""


class FreezeRetraction:
    """Remembers when a stream's latest events were opened."""

    def __init__(self) -> None:
        self._opened: deque[tuple[float, int]] = deque(maxlen=MAX_REMEMBERED)
        self._latest = 0

    def note(self, record: Record, now_s: float) -> None:
        """Remember a record, if it opens an event that could be retracted."""
        if isinstance(record, EventRecord) and record.number > self._latest:
            self._latest = record.number
            # An urgent one stands, since someone who lies very still can look like a freeze.
            if record.passage is not None and not record.urgent:
                self._opened.append((now_s, record.number))

    def retractions(self, frozen_since_s: float) -> list[Retraction]:
        """The retractions of the events opened since the picture froze."""
        return [Retraction(n) for at_s, n in self._opened if at_s > frozen_since_s + DELAY_S]
