"""A freeze is known only some time after it began. What was concluded from it is taken back."""

from collections import deque

from coopd.records import EventRecord, Record, Retraction

MAX_REMEMBERED = 256
DELAY_S = 1.5
"""An event that comes this soon after a freeze rests on the frames before it."""
NEVER_RETRACTED = "person_down"
"""Someone lying very still, under an encoder that sends only changes, looks like a freeze."""


class Hindsight:
    """Remembers when a stream's latest events were opened."""

    def __init__(self) -> None:
        self._opened: deque[tuple[float, int]] = deque(maxlen=MAX_REMEMBERED)
        self._latest = 0

    def note(self, record: Record, now_s: float) -> None:
        if isinstance(record, EventRecord) and record.number > self._latest:
            self._latest = record.number
            if record.passage is not None and record.kind != NEVER_RETRACTED:
                self._opened.append((now_s, record.number))

    def retractions(self, frozen_since_s: float) -> list[Retraction]:
        return [Retraction(n) for at_s, n in self._opened if at_s > frozen_since_s + DELAY_S]
