"""Video to frames, by presentation timestamps."""

import math
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from pathlib import Path

import av
from av.container import InputContainer

from coopd.ahead import ahead
from coopd.api import Frame, Zone
from coopd.sources.blanking import blanked
from coopd.sources.container import (
    MAX_FILE_GAP_S,
    UnusableError,
    check_size,
    interval_s,
    open_video,
    packets,
)
from coopd.sources.pictures import Layout
from coopd.sources.skipping import SKIPPING_CODEC, Skipper
from coopd.sources.timeline import Timeline

AHEAD_PIXELS = 16_000_000
"""Decoding runs this far ahead: 17 frames of 720p, enough to fill a detector pass, in 24 MB."""
MAX_AHEAD = 32
SAME_FRAME_S = 0.0009
"""Times are stored to the millisecond."""
MIN_SEEK_S = 1.0
INDEXED_FORMATS = "mov", "matroska"
"""Formats in which a timestamp names one place, so that seeking is exact."""


def read_frames(
    path: Path,
    zones: Sequence[Zone] = (),
    start_s: float = 0.0,
    *,
    rate_hz: float = math.inf,
    due_s: float = -math.inf,
) -> Generator[Frame, None, None]:
    """A file's frames, decoded ahead in another thread, with `privacy` zones blanked.

    With `start_s`, times stay as they are but indexes do not count what was skipped. Frames
    that a reader at `rate_hz`, whose next is `due_s`, has no use for may be left out, and indexes
    do count those. Raises `BadVideoError`, possibly after some frames.
    """
    with closing(_frames(path, start_s, rate_hz, due_s)) as frames:
        first = next(frames)
        depth = min(max(AHEAD_PIXELS // (first.size[0] * first.size[1]), 1), MAX_AHEAD)
        with closing(ahead(chain([first], frames), depth)) as early:
            for frame in early:
                yield blanked(frame, zones)


def first_frame(path: Path, zones: Sequence[Zone]) -> Frame:
    """It decodes no more than that takes."""
    with open_video(path) as stream:
        stream.codec_context.thread_count = 1
        frames = frames_of(stream, enumerate(decoded(packets(stream))), MAX_FILE_GAP_S)
        return blanked(next(frames), zones)


def frame_at(path: Path, time_s: float, zones: Sequence[Zone] = ()) -> Frame:
    """The frame at that time, or the next."""
    with closing(read_frames(path, zones, time_s)) as frames:
        return next(frames)


def decoded(source: Iterable["av.Packet[av.VideoStream]"]) -> Iterator[av.VideoFrame]:
    """The pictures in a run of packets. A damaged packet costs only itself."""
    for packet in source:
        try:
            pictures = packet.decode()
        except av.FFmpegError:
            continue
        for picture in pictures:
            check_size(picture.width, picture.height)
            yield picture


def frames_of(
    stream: av.VideoStream, pictures: Iterable[tuple[int, av.VideoFrame]], max_gap_s: float
) -> Iterator[Frame]:
    timeline = Timeline(interval_s(stream), max_gap_s)
    layout = None
    for index, picture in pictures:
        layout = layout or Layout.of(stream, picture)
        yield layout.frame(picture, index, timeline.place(_stamp_s(stream, picture)))
    if layout is None:
        raise UnusableError("no picture could be decoded")


def _stamp_s(stream: av.VideoStream, picture: av.VideoFrame) -> float | None:
    stamp = picture.best_effort_timestamp
    return None if stamp is None or not stream.time_base else float(stamp * stream.time_base)


def _frames(
    path: Path, start_s: float, rate_hz: float, due_s: float
) -> Generator[Frame, None, None]:
    with open_video(path) as stream:
        for frame in frames_of(stream, _pictures(stream, start_s, rate_hz, due_s), MAX_FILE_GAP_S):
            if frame.time_s > start_s - SAME_FRAME_S:
                start_s = -math.inf
                yield frame
        if start_s > 0:
            raise UnusableError(f"there is no frame at {start_s:.2f} s")


def _pictures(
    stream: av.VideoStream, start_s: float, rate_hz: float, due_s: float
) -> Iterator[tuple[int, av.VideoFrame]]:
    if stream.container.format.name.startswith(INDEXED_FORMATS):
        if MIN_SEEK_S < start_s < MAX_FILE_GAP_S:
            return enumerate(_from(stream, start_s))
        if stream.codec_context.name == SKIPPING_CODEC and rate_hz * interval_s(stream) < 1:
            skipper = Skipper(stream, rate_hz, due_s)
            return skipper.numbered(decoded(skipper.marked(packets(stream))))
    return enumerate(decoded(packets(stream)))


def _from(stream: av.VideoStream, start_s: float) -> Iterator[av.VideoFrame]:
    """The first picture, which sets the clock and the layout, then those from about `start_s`."""
    container = stream.container
    assert isinstance(container, InputContainer)
    for first in islice(decoded(container.demux(stream)), 1):
        yield first
        offset = round(start_s / (stream.time_base or 1))
        container.seek((first.best_effort_timestamp or 0) + offset, stream=stream)
    yield from decoded(packets(stream))
