"""What a file is, without decoding it: its content, its length and when it was filmed."""

import hashlib
import heapq
import os
import statistics
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import av

from coopd.config.sources import SourceConfig
from coopd.sources.container import (
    INDEXED_FORMATS,
    SET_FPS,
    UnusableError,
    file_timeline,
    open_video,
)
from coopd.sources.dating import Basis, started_at
from coopd.sources.demux import Demuxer
from coopd.sources.timeline import MAX_FPS

CHUNK_BYTES = 1 << 20
SAMPLE_AT, SAMPLE_BYTES, PADDING_VALUES = 256 << 10, 4096, 64
REORDERED_FRAMES = 16
"""Encoders store a frame at most this many places from where it is shown."""
UNSETTLED_PACKETS = 2
"""The last of a file that is being written may be incomplete."""
JUDGED_FRAMES, MIN_JUDGED_FRAMES = 500, 5
MAX_STEP_S, MAX_SLOWING = 10.0, 50
"""Stamps are in the wrong unit if frames are usually further apart than this, or than so many
times what their encoder states."""


@dataclass(frozen=True)
class Footage:
    """A video file's identity, length and date."""

    fingerprint: str
    duration_s: float
    frames: int
    """As stored; a few may not decode."""
    started_at: datetime
    time_basis: Basis
    lineage: str
    """Its packets' count and checksum, by which a longer file is known to have grown from it."""
    has_grown: bool = False
    caveats: dict[str, str] = field(default_factory=dict)
    """What its results cannot vouch for: `cut_short` and `undated`, each with a sentence."""


def describe(
    path: Path,
    source: SourceConfig | None = None,
    tick: Callable[[], None] = lambda: None,
    ancestor: str | None = None,
) -> Footage:
    """Read a file's packets through, so that a bad one raises `BadVideoError` before analysis.

    `tick` is called all along, as a sign of life. `ancestor` is a lineage that it may carry on.
    """
    fps = source.fps if source else None
    with open_video(path) as stream:
        timeline, demuxer, packets = file_timeline(stream, fps), Demuxer(stream), _Packets(ancestor)
        stamps_s = packets.stamps_s(stream, demuxer, tick)
        if stream.container.format.name.startswith(INDEXED_FORMATS):
            stamps_s = _in_order(stamps_s)
        first_s, early_s, last_s = 0.0, list[float](), 0.0
        for stamp_s in stamps_s:
            first_s = first_s if early_s else stamp_s or 0.0
            last_s = timeline.place(stamp_s)
            if len(early_s) < JUDGED_FRAMES:
                early_s.append(last_s)
        if not early_s:
            cause = demuxer.shortfall
            raise UnusableError(f"cut short: {cause}" if cause else "the video track is empty")
        if fps is None:
            _check_rate(stream, early_s)
        duration_s = last_s + timeline.interval_s
        when, basis = started_at(path, source, stream, first_s, duration_s)
        caveats = {"cut_short": f"cut short: {demuxer.shortfall}"} if demuxer.shortfall else {}
        if source and source.name_pattern and basis != "name":
            caveats["undated"] = "its name does not fit name_pattern, so its date may be wrong"
        origin = packets.lineage, packets.has_ancestor
        return Footage(
            fingerprint(path, tick), duration_s, packets.count, when, basis, *origin, caveats
        )


def fingerprint(path: Path, tick: Callable[[], None] = lambda: None) -> str:
    """The file's SHA-256, then the place and hash of a sample. The store knows files by it."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            digest.update(chunk)
            tick()
        offset = min(file.tell() // 2, SAMPLE_AT)
        data = os.pread(file.fileno(), min(SAMPLE_BYTES, offset), offset)
    sample = hashlib.sha256(data).hexdigest()[:12] if len(set(data)) >= PADDING_VALUES else ""
    return f"{digest.hexdigest()}:{offset}:{sample}"


class _Packets:
    """Counts and checksums packets. A recorder rewrites a file's header, but never those."""

    def __init__(self, ancestor: str | None) -> None:
        self.count, self.has_ancestor = 0, False
        self._ancestor = ancestor
        self._latest = deque([(0, 0)], UNSETTLED_PACKETS + 1)

    @property
    def lineage(self) -> str:
        return "{}:{}".format(*self._latest[0])

    def stamps_s(
        self, stream: av.VideoStream, demuxer: Demuxer, tick: Callable[[], None]
    ) -> Iterator[float | None]:
        by_showing = stream.container.format.name.startswith(INDEXED_FORMATS)
        for packet in demuxer:
            tick()
            if packet.size and not packet.is_discard:
                self.count += 1
                checksum = zlib.crc32(packet, self._latest[-1][1])
                self._latest.append((self.count, checksum))
                self.has_ancestor |= f"{self.count}:{checksum}" == self._ancestor
                stamp = packet.pts if by_showing else packet.dts
                yield None if stamp is None else float(stamp * packet.time_base)


def _in_order(stamps_s: Iterable[float | None]) -> Iterator[float | None]:
    """Reorder timestamps from decoding order to presentation order."""
    waiting: list[float] = []
    for stamp_s in stamps_s:
        if stamp_s is None:
            yield None
        elif len(waiting) < REORDERED_FRAMES:
            heapq.heappush(waiting, stamp_s)
        else:
            yield heapq.heappushpop(waiting, stamp_s)
    yield from sorted(waiting)


def _check_rate(stream: av.VideoStream, times_s: list[float]) -> None:
    if len(times_s) < MIN_JUDGED_FRAMES:
        return
    step_s = statistics.median(later - earlier for earlier, later in pairwise(times_s))
    stated = stream.codec_context.framerate
    is_slow = step_s > MAX_STEP_S or (stated and step_s > max(MAX_SLOWING / float(stated), 2))
    if is_slow or step_s < 1 / MAX_FPS:
        rate = f"{1 / step_s:.2g}" if is_slow else f"over {MAX_FPS}"
        raise UnusableError(f"its timestamps give {rate} frames a second; {SET_FPS}")
