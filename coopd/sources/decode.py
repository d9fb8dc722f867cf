"""Decodes video into frames, timed by their presentation timestamps."""

import math
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path

import av
from av.container import InputContainer

from coopd.ahead import ahead
from coopd.api import Frame
from coopd.config.intake import PLAIN, Intake
from coopd.sources.blanking import blanked
from coopd.sources.container import (
    INDEXED_FORMATS,
    MAX_FILE_GAP_S,
    UnusableError,
    check_size,
    file_timeline,
    interval_s,
    open_video,
)
from coopd.sources.demux import Demuxer
from coopd.sources.pictures import Layout
from coopd.sources.skipping import SKIPPING_CODEC, Skipper
from coopd.sources.timeline import MAX_FIRST_STEP_S

AHEAD_PIXELS = 16_000_000
"""Decoding runs this far ahead: 17 frames of 720p, enough to fill a detector pass, in 24 MB."""
MAX_AHEAD = 32
SAME_FRAME_S = 0.0009
"""Times are stored to the millisecond."""
MIN_SEEK_S = 1.0


def read_frames(
    path: Path,
    intake: Intake = PLAIN,
    start_s: float = 0.0,
    *,
    rate_hz: float = math.inf,
    due_s: float = -math.inf,
) -> Generator[Frame]:
    """A file's frames, decoded ahead in another thread, with `privacy` zones blanked.

    With `start_s`, times stay as they are but indexes do not count what was skipped. Frames
    that a reader at `rate_hz`, whose next is `due_s`, has no use for may be left out, and indexes
    do count those. Raises `BadVideoError`, possibly after some frames.
    """
    with closing(_frames(path, intake, start_s, rate_hz, due_s)) as frames:
        first = next(frames)
        depth = min(max(AHEAD_PIXELS // (first.size[0] * first.size[1]), 1), MAX_AHEAD)
        with closing(ahead(chain([first], frames), depth)) as early:
            for frame in early:
                yield blanked(frame, intake.zones)


def first_frame(path: Path, intake: Intake) -> Frame:
    """A file's first frame, blanked, with no decoding ahead."""
    with open_video(path) as stream:
        stream.codec_context.thread_count = 1
        frames = frames_of(stream, enumerate(decoded(Demuxer(stream))), intake, lambda _: 0.0)
        return blanked(next(frames), intake.zones)


def frame_at(path: Path, time_s: float, intake: Intake = PLAIN) -> Frame:
    """The frame at that time, or the next."""
    with closing(read_frames(path, intake, time_s)) as frames:
        return next(frames)


def decoded(source: Iterable[av.Packet[av.VideoStream]]) -> Iterator[av.VideoFrame]:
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
    stream: av.VideoStream,
    pictures: Iterable[tuple[int, av.VideoFrame]],
    intake: Intake,
    place: Callable[[float | None], float],
) -> Iterator[Frame]:
    """Numbered pictures as frames, not yet blanked. `place` turns a timestamp into a time."""
    layout = None
    for index, picture in pictures:
        layout = layout or Layout.of(stream, picture, intake)
        yield layout.frame(picture, index, place(_stamp_s(stream, picture)))
    if layout is None:
        raise UnusableError("no picture could be decoded")


def _stamp_s(stream: av.VideoStream, picture: av.VideoFrame) -> float | None:
    stamp = picture.best_effort_timestamp
    return None if stamp is None or not stream.time_base else float(stamp * stream.time_base)


def _frames(
    path: Path, intake: Intake, start_s: float, rate_hz: float, due_s: float
) -> Generator[Frame]:
    with open_video(path) as stream:
        timeline = file_timeline(stream, intake.fps)
        can_skip = intake.fps is None and stream.container.format.name.startswith(INDEXED_FORMATS)
        pictures = _pictures(stream, *((start_s, rate_hz) if can_skip else (0.0, math.inf)), due_s)
        for frame in frames_of(stream, _without_torn_end(pictures), intake, timeline.place):
            if frame.time_s > start_s - SAME_FRAME_S:
                start_s = -math.inf
                yield frame
        if start_s > 0:
            raise UnusableError(f"there is no frame at {start_s:.2f} s")


def _without_torn_end(
    pictures: Iterable[tuple[int, av.VideoFrame]],
) -> Iterator[tuple[int, av.VideoFrame]]:
    """A growing file ends in the middle of a picture, which is left until it is whole."""
    held = None
    for index, picture in pictures:
        if held:
            yield held
        held = (index, picture) if picture.is_corrupt else None
        if not held:
            yield index, picture


def _pictures(
    stream: av.VideoStream, start_s: float, rate_hz: float, due_s: float
) -> Iterator[tuple[int, av.VideoFrame]]:
    if MIN_SEEK_S < start_s < MAX_FILE_GAP_S:
        return enumerate(_from(stream, start_s))
    if stream.codec_context.name == SKIPPING_CODEC and rate_hz * interval_s(stream) < 1:
        skipper = Skipper(stream, rate_hz, due_s)
        return skipper.numbered(decoded(skipper.marked(Demuxer(stream))))
    return enumerate(decoded(Demuxer(stream)))


def _from(stream: av.VideoStream, start_s: float) -> Iterator[av.VideoFrame]:
    """The first two pictures, which set the clock, then those from about `start_s`."""
    container = stream.container
    assert isinstance(container, InputContainer)
    leading = list(islice(decoded(Demuxer(stream)), 2))
    yield from leading
    if len(leading) == 2:
        first_s, second_s = (_stamp_s(stream, each) or 0.0 for each in leading)
        if second_s - first_s > MAX_FIRST_STEP_S:
            first_s = second_s - interval_s(stream)
        container.seek(round((first_s + start_s) / (stream.time_base or 1)), stream=stream)
        yield from (p for p in decoded(Demuxer(stream)) if (_stamp_s(stream, p) or 0) > second_s)
