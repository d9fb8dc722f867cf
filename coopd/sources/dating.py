"""When a file's first frame was filmed, by the best evidence that it has."""

import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal
from zoneinfo import ZoneInfo

import av

from coopd.config.name_pattern import FIRST_TRUE_YEAR, time_in
from coopd.config.sources import SourceConfig
from coopd.sources import fragments

Basis = Literal["name", "container", "mtime"]

EARLIEST_S = datetime(FIRST_TRUE_YEAR, 1, 1, tzinfo=UTC).timestamp()
LAST_YEAR = 2200
FRAGMENT_SLACK_S = 3600.0
"""A fragment that was written this far from its place in the recording has a newer header."""


def time_in_name(path: Path, source: SourceConfig | None) -> datetime | None:
    """The time in a file's name, if the source has a `name_pattern` that it fits."""
    if source and source.name_pattern:
        return time_in(path, source.name_pattern, source.time_zone)
    return None


def started_at(
    path: Path, source: SourceConfig | None, stream: av.VideoStream, first_s: float, length_s: float
) -> tuple[datetime, Basis]:
    """A file's start and its basis: the name, else the container, else the modification time.

    `first_s` is the first frame's timestamp. A container's time may be that of an export.
    """
    if named := time_in_name(path, source):
        return named, "name"
    by_writing = datetime.fromtimestamp(_written_s(path), UTC) - timedelta(seconds=length_s)
    with suppress(ValueError, OverflowError, OSError):
        if header := fragments.header_of(path):
            # Fragments count from the recording's start, which is when the header was written.
            stated = datetime.fromtimestamp(_written_s(header) + first_s, UTC)
            if abs(stated - by_writing).total_seconds() < FRAGMENT_SLACK_S:
                return stated, "container"
        elif FIRST_TRUE_YEAR <= (stated := _stated(stream, source, first_s)).year <= LAST_YEAR:
            return stated, "container"
    return by_writing, "mtime"


def _stated(stream: av.VideoStream, source: SourceConfig | None, first_s: float) -> datetime:
    """Raises `ValueError` if the container states no time."""
    if stream.container.format.name == "dhav":
        # Its stamps are the recorder's local time. With no zone given, that is taken to be ours.
        zone = ZoneInfo(source.time_zone) if source and source.time_zone else None
        return datetime.fromtimestamp(first_s, UTC).replace(tzinfo=zone).astimezone(UTC)
    stated = datetime.fromisoformat(stream.container.metadata.get("creation_time", ""))
    return stated.replace(tzinfo=stated.tzinfo or UTC).astimezone(UTC)


def _written_s(path: Path) -> float:
    """The modification time or, where that cannot be true, when the file came here."""
    status = path.stat()
    is_plausible = EARLIEST_S <= status.st_mtime <= time.time() + 366 * 86400
    return status.st_mtime if is_plausible else status.st_ctime
