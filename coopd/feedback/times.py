"""The ways in which a gate's log spells its times."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, tzinfo

from dateutil import parser

MAX_LENGTH = 64
FIRST_S, LAST_S = 1e9, 1e10
"""Unix seconds from 2001 to 2286."""
MONTHS = 12
UNLIKELY = datetime(1904, 1, 1, tzinfo=UTC).replace(tzinfo=None)
"""Fills in what a text leaves out, so that a missing date shows."""

_NUMBER = re.compile(r"\d+([.,]\d+)?")
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)?", re.IGNORECASE)
_WITH_SECONDS = re.compile(r"\d:\d\d:\d\d|\d{8}[T_ ]?\d{6}")
_YEAR_LAST = re.compile(r"(\d\d?)([/.-])(\d\d?)\2\d\d")


def is_time_of_day(text: str) -> bool:
    """Whether the text is a time with no date."""
    return bool(_TIME_OF_DAY.fullmatch(text))


def has_day_first(texts: Iterable[str]) -> bool:
    """Whether 03/04/2026 is in April, by the whole log. Raises `ValueError` if it cannot tell."""
    doubtful = None
    for date in filter(None, map(_YEAR_LAST.match, texts)):
        first, second = int(date[1]), int(date[3])
        if max(first, second) > MONTHS or date[2] == ".":
            return second <= MONTHS
        if first != second:
            doubtful = f"{date[1]}{date[2]}{date[3]}"
    if doubtful:
        raise ValueError(f"{doubtful} could be two dates; give --day-first or --month-first")
    return False


def moment(text: str, zone: tzinfo | None, *, day_first: bool) -> float:
    """Parse a time into Unix seconds. Raises `ValueError`, with the cause."""
    if len(text) <= MAX_LENGTH and _NUMBER.fullmatch(text):
        for per_s in (1, 1e3, 1e6):
            if FIRST_S < (seconds := float(text.replace(",", ".")) / per_s) < LAST_S:
                return seconds
    written = _parsed(text, day_first) if len(text) <= MAX_LENGTH else None
    if written is None or not 2000 < written.year < 2200:
        raise ValueError("its time is not a date with a time of day")
    if not _WITH_SECONDS.search(text):
        raise ValueError("its time has no seconds; a spreadsheet may have dropped them")
    return written.replace(tzinfo=written.tzinfo or zone).timestamp()


def _parsed(text: str, day_first: bool) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    day_first = day_first and bool(_YEAR_LAST.match(text))
    with suppress(ValueError, ArithmeticError):
        return parser.parse(text, default=UNLIKELY, dayfirst=day_first, tzinfos=_named_zone)
    return None


def _named_zone(name: str | None, offset_s: int | None) -> int | None:
    """A name such as CST means several zones, so it is left to the search for the clock's error."""
    return offset_s
