"""Local time: its hours, days and months, where clocks change too."""

import bisect
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise

WEEK_S = 7 * 86400

Period = Callable[[datetime], tuple[datetime, datetime]]
"""Gives the start and end of the hour, day or month that holds a local moment."""


def local(moment: float) -> datetime:
    """A Unix time as a local date."""
    return datetime.fromtimestamp(moment, UTC).astimezone()


def iso(moment_ms: int) -> str:
    """Unix milliseconds as local ISO 8601 text."""
    return local(moment_ms / 1000).isoformat(timespec="milliseconds")


def offsets(since: float, until: float) -> list[tuple[int, int]]:
    """The local clock's lead over UTC at the start of a period and after each change, in seconds.

    Each comes with the Unix time from which it holds.
    """

    def lead_s(moment: int) -> int:
        return round((local(moment).utcoffset() or timedelta()).total_seconds())

    found = [(int(since), lead_s(int(since)))]
    for start, stop in pairwise(range(int(since), int(until) + WEEK_S, WEEK_S)):
        if lead_s(stop) != found[-1][1]:
            seconds = range(start, stop)
            step = bisect.bisect_left(seconds, True, key=lambda s: lead_s(s) != found[-1][1])
            found.append((start + step, lead_s(stop)))
    return found


def meanings(naive: datetime) -> list[datetime]:
    """The earliest and the latest moment that a local time can stand for. They mostly agree."""
    return sorted(local(naive.replace(fold=fold).timestamp()) for fold in (0, 1))


def midnight(day: date) -> datetime:
    """A day's first moment, even where the clocks skip or repeat midnight."""
    earlier, later = meanings(datetime.combine(day, time()))
    return earlier if earlier.date() == day else later


def hour(moment: datetime) -> tuple[datetime, datetime]:
    """The start and end of the hour that holds a moment."""
    start = moment.replace(minute=0, second=0, microsecond=0)
    return start, start + timedelta(hours=1)


def day(moment: datetime) -> tuple[datetime, datetime]:
    """The start and end of the day that holds a moment."""
    return midnight(moment.date()), midnight(moment.date() + timedelta(days=1))


def month(moment: datetime) -> tuple[datetime, datetime]:
    """The start and end of the month that holds a moment."""
    first = moment.date().replace(day=1)
    return midnight(first), midnight((first + timedelta(days=31)).replace(day=1))


PERIODS: dict[str, tuple[Period, str]] = {
    "hour": (hour, "%Y-%m-%d %H:%M"),
    "day": (day, "%Y-%m-%d"),
    "month": (month, "%Y-%m"),
}
"""How to find each, and how to write it."""
