"""What a file is, without decoding it: its content, its length and when it was filmed."""

import hashlib
import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import BinaryIO, Literal
from zoneinfo import ZoneInfo

from coopd.config.sources import SourceConfig, name_regex
from coopd.sources.container import (
    MAX_FILE_GAP_S,
    UnusableError,
    interval_s,
    open_video,
    packets,
)
from coopd.sources.timeline import Timeline

Basis = Literal["name", "container", "mtime"]

CHUNK_BYTES = 1 << 20
SAMPLE_AT, SAMPLE_BYTES = 256 << 10, 4096
"""Past any header, which a recorder rewrites when it closes the file."""
PADDING_VALUES = 64
"""A sample with fewer different bytes is padding, which unrelated files share."""
FIRST_TRUE_YEAR = 1990
"""Muxers that do not know the time write their epoch: 1904 or 1970."""


@dataclass(frozen=True)
class Footage:
    fingerprint: str
    duration_s: float
    frames: int
    """As stored; a few may not decode."""
    started_at: datetime
    time_basis: Basis


def describe(
    path: Path, source: SourceConfig | None = None, tick: Callable[[], None] = lambda: None
) -> Footage:
    """Reads the file through, so a bad one raises `BadVideoError` before any analysis.

    `tick` is called all along, as a sign of life.
    """
    with open_video(path) as stream:
        timeline = Timeline(interval_s(stream), MAX_FILE_GAP_S)
        frames, last_s = 0, 0.0
        for packet in packets(stream):
            tick()
            if packet.size and not packet.is_discard:
                stamp_s = None if packet.dts is None else float(packet.dts * packet.time_base)
                frames, last_s = frames + 1, timeline.place(stamp_s)
        if frames == 0:
            raise UnusableError("the video track is empty")
        duration_s = last_s + interval_s(stream)
        created = stream.container.metadata.get("creation_time", "")
        when = _started_at(path, source, created, duration_s)
        return Footage(fingerprint(path, tick), duration_s, frames, *when)


def fingerprint(path: Path, tick: Callable[[], None] = lambda: None) -> str:
    """The file's SHA-256, then the place and hash of a sample for `grew_from`."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            digest.update(chunk)
            tick()
        offset = min(file.tell() // 2, SAMPLE_AT)
        return f"{digest.hexdigest()}:{offset}:{_sample(file, offset)}"


def grew_from(path: Path, earlier: str) -> bool:
    """Whether an earlier fingerprint was of this same recording, while it was being written."""
    _, offset, sample = earlier.split(":")
    with path.open("rb") as file:
        return sample != "" and sample == _sample(file, int(offset))


def _sample(file: BinaryIO, offset: int) -> str:
    data = os.pread(file.fileno(), min(SAMPLE_BYTES, offset), offset)
    return hashlib.sha256(data).hexdigest()[:12] if len(set(data)) >= PADDING_VALUES else ""


def time_in_name(path: Path, source: SourceConfig | None) -> datetime | None:
    """The first time in the file's name that fits the source's pattern, which may span folders."""
    if not (source and source.name_pattern and source.time_zone):
        return None
    pattern, time_zone = source.name_pattern, source.time_zone
    tail = "/".join(path.parts[-1 - pattern.count("/") :])
    for match in re.finditer(f"(?=({name_regex(pattern)}))", tail):
        with suppress(ValueError, OverflowError):
            local = datetime.strptime(match[1], pattern).replace(tzinfo=ZoneInfo(time_zone))
            if local.year >= FIRST_TRUE_YEAR:
                return local.astimezone(UTC)
    return None


def _started_at(
    path: Path, source: SourceConfig | None, created: str, duration_s: float
) -> tuple[datetime, Basis]:
    if named := time_in_name(path, source):
        return named, "name"
    with suppress(ValueError, OverflowError):
        stated = datetime.fromisoformat(created)
        if stated.year >= FIRST_TRUE_YEAR:
            return stated.replace(tzinfo=stated.tzinfo or UTC).astimezone(UTC), "container"
    modified = datetime.fromtimestamp(path.stat().st_mtime, UTC)
    return modified - timedelta(seconds=duration_s), "mtime"
