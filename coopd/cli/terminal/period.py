"""Parses `--since`, `--until` and `--hours`."""

import re
from datetime import UTC, datetime, time, timedelta

from coopd.cli.terminal.output import notice
from coopd.errors import CoopdError
from coopd.schedule import Schedule
from coopd.store import dates

UNITS_S = {
    **dict.fromkeys(["s", "sec", "second", "seconds"], 1),
    **dict.fromkeys(["m", "min", "minute", "minutes"], 60),
    **dict.fromkeys(["h", "hour", "hours"], 3600),
    **dict.fromkeys(["d", "day", "days"], 86400),
    **dict.fromkeys(["w", "week", "weeks"], 7 * 86400),
}
FAR_FUTURE_S = 1e11
"""Beyond any footage, and well short of the last date that Python can hold."""
SPELLINGS = "write 30m, 2h, 7d, today, yesterday, 14:30, 2026-03-01 or '2026-03-01 14:30'"

# Units are lower case only: 1M could be a minute or a month.
_AGO = re.compile(r"(\d{1,6}(?:\.\d+)?) ?([a-z]+)(?: ago)?")
_DAY_AND_TIME = re.compile(r"(today|yesterday)? ?(?:(\d\d?):(\d\d)(?::(\d\d))?)?", re.IGNORECASE)
_CLOCK = re.compile(r"[\d:]+")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def period(since: str | None, until: str | None) -> tuple[float | None, float | None]:
    """Parse `--since` and `--until` into Unix seconds. One that is not given stays `None`."""
    now = datetime.now(UTC).astimezone()
    start = None if since is None else moment(since, now)
    end = None if until is None else moment(until, now)
    if start is not None and end is not None and start >= end:
        raise CoopdError(
            f"--since {since} is not before --until {until}; a date stands for the day's start"
        )
    if start is not None and start > now.timestamp():
        hint = "; for yesterday's, write 'yesterday HH:MM'" * bool(_CLOCK.fullmatch(since or ""))
        notice(f"--since {since} is in the future: it is now {now:%Y-%m-%d %H:%M}{hint}.")
    return start, end


def hours_of(windows: list[str] | None) -> Schedule | None:
    """Parse the `--hours` options into a schedule, or `None` if there are none."""
    try:
        return Schedule.parse(windows) if windows else None
    except ValueError as error:
        raise CoopdError(f"--hours: {error}") from None


def moment(text: str, now: datetime) -> float:
    """Parse a time into Unix seconds. Without an offset it is local.

    Whatever is ambiguous is refused: `01/02/2026`, or a time that the clocks repeat or skip.
    """
    try:
        return min(max(_read(text.strip(), now).timestamp(), 0.0), FAR_FUTURE_S)
    except ValueError, OverflowError:
        raise CoopdError(f"cannot tell what time {text!r} is; {SPELLINGS}") from None


def _read(text: str, now: datetime) -> datetime:
    if text.lower() == "now":
        return now
    if (ago := _AGO.fullmatch(text)) and ago[2] in UNITS_S:
        return now - timedelta(seconds=float(ago[1]) * UNITS_S[ago[2]])
    if text and (named := _DAY_AND_TIME.fullmatch(text)):
        day, *clock = named.groups("")
        hour, minute, second = (int(part or 0) for part in clock)
        date = now.date() - timedelta(days=day.lower() == "yesterday")
        return _local(datetime.combine(date, time(hour, minute, second)))
    if not _ISO_DATE.match(text):
        raise ValueError(text)
    written = datetime.fromisoformat(text)
    return written if written.tzinfo else _local(written)


def _local(naive: datetime) -> datetime:
    if naive.time() == time():
        return dates.midnight(naive.date())
    earlier, later = dates.meanings(naive)
    if earlier == later:
        return earlier
    raise CoopdError(
        f"the clocks changed around {naive}, so it is not one moment; "
        f"write {earlier.isoformat()} or {later.isoformat()}"
    )
