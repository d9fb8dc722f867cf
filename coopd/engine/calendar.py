"""Turns a stream's seconds into dates."""

from collections import deque
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

MAX_MARKS = 64
"""Reading runs ahead of analysis by far fewer files than this."""


class Calendar:
    """Maps a stream's seconds to dates, piece by piece.

    Each file has a date of its own, and a camera's clock drifts, so the origin can change.
    One thread may mark while another asks.
    """

    def __init__(self) -> None:
        self._marks: deque[tuple[float, float]] = deque(maxlen=MAX_MARKS)

    def mark(self, since_s: float, origin: float) -> None:
        """From this second of the stream on, its second 0 counts as this Unix time."""
        if not self._marks or self._marks[-1][1] != origin:
            self._marks.append((since_s, origin))

    def date(self, time_s: float, time_zone: str | None) -> datetime:
        """The date of a second of the stream, in a time zone or else the local one.

        A stream with no mark began at Unix time 0.
        """
        marks = self._marks.copy() or [(0.0, 0.0)]
        origin = next((each for since_s, each in reversed(marks) if since_s <= time_s), marks[0][1])
        moment = datetime.fromtimestamp(origin + time_s, UTC)
        return moment.astimezone(ZoneInfo(time_zone) if time_zone else None)
