"""Formats stored values for people to read."""

import time
from pathlib import PurePath

from coopd.cli.terminal.output import Row
from coopd.store.caveats import PLUGIN, WORDING
from coopd.store.columns import FLEET_ID_SPAN
from coopd.store.coverage import Coverage
from coopd.store.dates import iso
from coopd.text import counted

BASES = {
    "name": "the file's name",
    "container": "the file's creation time",
    "mtime": "the file's modification time",
    "clock": "the system's clock",
}
"""Where a row's date came from."""


def share(part: int, whole: int) -> str | None:
    """A rate with its counts, since 100% of two says little."""
    return f"{part / whole:.0%} ({part:,}/{whole:,})" if whole else None


def lasting(seconds: float) -> str:
    """A duration, in the largest unit that leaves it above one and a half."""
    units = ("d", 86400), ("h", 3600), ("min", 60)
    unit, size_s = next(((u, size) for u, size in units if seconds >= 1.5 * size), ("s", 1))
    amount = seconds / size_s
    return f"{round(amount, 1 if amount < 10 else 0):g} {unit}"


def clock_time(iso_time: str) -> str:
    """An ISO 8601 time as `YYYY-MM-DD HH:MM:SS`."""
    return iso_time[:19].replace("T", " ")


def brief_time(iso_time: str) -> str:
    """The time if it is of today, and else the date."""
    day, _, clock = clock_time(iso_time).partition(" ")
    return clock if day == time.strftime("%Y-%m-%d") else day


def position(time_s: float) -> str:
    """A position in a video, as `M:SS`."""
    minutes, seconds = divmod(int(time_s), 60)
    return f"{minutes}:{seconds:02}"


def where(row: Row) -> str:
    """The file and the place in it, or the camera."""
    if row["file"] is None:
        return str(row["source"])
    site = f"{row['source'].partition('/')[0]}/" if (row["id"] or 0) > FLEET_ID_SPAN else ""
    return f"{site}{PurePath(row['file']).name} {position(row['start_s'])}"


def responses(event: Row) -> list[str]:
    """Which of "acknowledged" and "false alarm" apply to an event."""
    said = {"acknowledged": event["acknowledged"], "false alarm": event["false_alarm"]}
    return [word for word, holds in said.items() if holds]


def signature(signed: Row | None) -> str | None:
    """Who responded to an event, when, and their note."""
    if signed is None:
        return None
    note = f": {signed['note']}" if signed["note"] else ""
    return f"by {signed['by']} at {clock_time(signed['at'])}{note}"


def shortfall(missed: Coverage) -> str:
    """A sentence on what one source missed, without a full stop."""
    parts = []
    if missed.blind:
        last = clock_time(iso(missed.blind[-1][0]))
        times = f"{len(missed.blind):,} times, last " if len(missed.blind) > 1 else ""
        parts.append(f"was blind for {lasting(missed.blind_s)} ({times}from {last})")
    files = {"still to analyse": missed.pending_files, "that failed": missed.failed_files}
    files |= {WORDING[kind]: count for kind, count in missed.caveats.items() if kind != PLUGIN}
    if unread := [f"{counted(count, 'file')} {state}" for state, count in files.items() if count]:
        parts.append(f"has {' and '.join(unread)}")
    if missed.lost_files:
        parts.append("lost files before they were analysed")
    if missed.failed_plugins or PLUGIN in missed.caveats:
        parts.append(f"went without {', '.join(missed.failed_plugins) or 'a plugin'} at times")
    return f"{missed.source} {' and '.join(parts)}"


def footage_end(source: str, end_ms: int | None) -> str:
    """A sentence on when a folder's footage ends, without a full stop."""
    if end_ms is None:
        return f"{source} has no footage yet"
    return f"The footage of {source} ends at {clock_time(iso(end_ms))}"
