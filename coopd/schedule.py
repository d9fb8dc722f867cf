"""Weekly schedules, such as `Mon-Fri 18:00-07:00`. They go by the wall clock, summer time too."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

DAYS = "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"
DAY_MINUTES = 24 * 60
WEEK_MINUTES = 7 * DAY_MINUTES
SPELLINGS = 'write days, hours or both, like "Mon-Fri 18:00-07:00", "Sat,Sun" or "22-06"'

_CLOCK = r"(\d\d?)(?:[:.]([0-5]\d))?"
_WINDOW = re.compile(rf"(?P<days>[a-z, -]*)(?:{_CLOCK}-{_CLOCK})?")
_DASH = re.compile(r" *[-\u2013\u2014] *")


@dataclass(frozen=True)
class Schedule:
    """A set of times that repeats weekly. By default, the whole week."""

    spans: tuple[tuple[int, int], ...] = ((0, WEEK_MINUTES),)
    """Each from one minute up to another, counted from the start of Monday."""

    @classmethod
    def parse(cls, windows: Iterable[str]) -> Self:
        """Parse windows such as `Mon-Fri 18:00-07:00`, or raise `ValueError`.

        Hours that pass midnight belong to the day on which they start.
        """
        return cls(tuple(sorted({span for window in windows for span in _spans(window)})))

    def contains(self, moment: datetime) -> bool:
        """Whether a time, as its own zone's clock shows it, is in the schedule."""
        minute = moment.weekday() * DAY_MINUTES + moment.hour * 60 + moment.minute
        return any(start <= minute < stop for start, stop in self.spans)


ALWAYS = Schedule()


def _spans(window: str) -> Iterator[tuple[int, int]]:
    match = _WINDOW.fullmatch(_DASH.sub("-", window.strip().lower()))
    if not match or not match[0]:
        raise ValueError(f"cannot read {window!r}; {SPELLINGS}")
    start, stop = 0, DAY_MINUTES
    if match[2]:
        start, stop = (int(match[n]) * 60 + int(match[n + 1] or 0) for n in (2, 4))
    if start >= DAY_MINUTES or stop > DAY_MINUTES or start == stop:
        raise ValueError(f"{window!r} should have two different times from 00:00 to 24:00")
    length = (stop - start) % DAY_MINUTES or DAY_MINUTES
    for day in _days(match["days"].replace(",", " ").split() or ["mon-sun"]):
        first = day * DAY_MINUTES + start
        yield first, min(first + length, WEEK_MINUTES)
        if first + length > WEEK_MINUTES:  # Sunday night runs into Monday.
            yield 0, first + length - WEEK_MINUTES


def _days(ranges: Iterable[str]) -> Iterator[int]:
    for each in ranges:
        name, dash, other = each.partition("-")
        first, last = _day(name), _day(other if dash else name)
        yield from ((first + step) % 7 for step in range((last - first) % 7 + 1))


def _day(name: str) -> int:
    for number, day in enumerate(DAYS):
        if len(name) >= 2 and day.startswith(name):
            return number
    raise ValueError(f"no day is called {name!r}; {SPELLINGS}")


def time_zone(name: str) -> ZoneInfo:
    """The zone of that name. Raises `ValueError` if there is none."""
    try:
        return ZoneInfo(name)
    except ZoneInfoNotFoundError, ValueError, OSError:
        raise ValueError(f"unknown time zone {name}; write it like Europe/Paris, or UTC") from None
