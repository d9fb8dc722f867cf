"""Video to frames, by presentation timestamps."""

import queue
import sys
import threading
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

import av
from av.container import InputContainer

from coopd.api import Frame, Zone
from coopd.sources.blanking import blanked
from coopd.sources.container import (
    MAX_FILE_GAP_S,
    BadVideoError,
    UnusableError,
    check_size,
    interval_s,
    open_video,
    packets,
)
from coopd.sources.pictures import Layout
from coopd.sources.timeline import Timeline

AHEAD_PIXELS = 16_000_000
"""Decoding runs this far ahead: 17 frames of 720p, enough to fill a detector pass, in 24 MB."""
SAME_FRAME_S = 0.0009
"""Times are stored to the millisecond."""
INDEXED_FORMATS = "mov", "matroska"
"""Formats in which a timestamp names one place, so that seeking is exact."""


def read_frames(path: Path, zones: Sequence[Zone] = ()) -> Generator[Frame, None, None]:
    """Every frame of a file, decoded ahead in another thread, with `privacy` zones blanked.

    Raises `BadVideoError`, possibly after some frames.
    """
    with closing(_ahead(_frames(path))) as frames:
        for frame in frames:
            yield blanked(frame, zones)


def frame_at(path: Path, time_s: float, zones: Sequence[Zone] = ()) -> Frame:
    """The frame that `read_frames` gives at that time, or the next. Its index is an estimate."""
    frame = _sought(path, time_s)
    if frame is None:
        with closing(_frames(path)) as frames:
            frame = next((f for f in frames if f.time_s > time_s - SAME_FRAME_S), None)
    if frame is None:
        raise BadVideoError(path, f"there is no frame at {time_s:.2f} s")
    return blanked(frame, zones)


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
    stream: av.VideoStream, pictures: Iterable[av.VideoFrame], max_gap_s: float
) -> Iterator[Frame]:
    timeline = Timeline(interval_s(stream), max_gap_s)
    layout = None
    for index, picture in enumerate(pictures):
        layout = layout or Layout.of(stream, picture)
        yield layout.frame(picture, index, timeline.place(_stamp_s(stream, picture)))
    if layout is None:
        raise UnusableError("no picture could be decoded")


def _stamp_s(stream: av.VideoStream, picture: av.VideoFrame) -> float | None:
    stamp = picture.best_effort_timestamp
    return None if stamp is None or not stream.time_base else float(stamp * stream.time_base)


def _frames(path: Path) -> Generator[Frame, None, None]:
    with open_video(path) as stream:
        yield from frames_of(stream, decoded(packets(stream)), MAX_FILE_GAP_S)


def _sought(path: Path, time_s: float) -> Frame | None:
    """The frame at exactly that time, if the file's index leads to it."""
    with open_video(path) as stream:
        container = stream.container
        assert isinstance(container, InputContainer)
        if not container.format.name.startswith(INDEXED_FORMATS) or not stream.time_base:
            return None
        first = next(decoded(container.demux(stream)), None)
        if first is None or (first_s := _stamp_s(stream, first)) is None:
            return None
        container.seek(round((first_s + time_s) / stream.time_base), stream=stream)
        for picture in decoded(container.demux(stream)):
            found_s = (_stamp_s(stream, picture) or 0.0) - first_s
            if found_s > time_s + SAME_FRAME_S:
                break
            if found_s > time_s - SAME_FRAME_S:
                index = round(found_s / interval_s(stream))
                return Layout.of(stream, first).frame(picture, index, found_s)
    return None


def _ahead(frames: Generator[Frame, None, None]) -> Generator[Frame, None, None]:
    """Runs the generator in a thread. FFmpeg releases the GIL, so this overlaps with analysis."""
    with closing(frames):
        first = next(frames)
        depth = min(max(AHEAD_PIXELS // (first.size[0] * first.size[1]), 1), 32)
        ready: queue.Queue[Frame | Exception | None] = queue.Queue(depth)
        wanted = True

        def fill() -> None:
            try:
                for frame in frames:
                    ready.put(frame)
                    if not wanted:
                        return
                ready.put(None)
            except Exception as error:
                ready.put(error)

        thread = threading.Thread(target=fill, name="decode", daemon=True)
        thread.start()
        try:
            item: Frame | Exception | None = first
            while isinstance(item, Frame):
                yield item
                item = ready.get()
            if item is not None:
                raise item
        finally:
            wanted = False
            while thread.is_alive() and not sys.is_finalizing():
                with suppress(queue.Empty):
                    ready.get_nowait()
                thread.join(0.005)
