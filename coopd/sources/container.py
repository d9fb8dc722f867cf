"""Opens a video file and nothing else: no playlists, no outside references, no huge pictures."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from coopd.errors import CoopdError
from coopd.sources.timeline import DEFAULT_INTERVAL_S

MAX_PIXELS = 4096 * 4096
"""Above a 12-megapixel fisheye camera. A picture of this size takes 50 MB as RGB."""
MAX_SIDE_PX = 8192
MAX_FILE_GAP_S = 24 * 3600
"""A recorder that keeps only motion leaves true gaps this long. A longer one is a clock step."""
FILE_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,nut,ivf,dhav,dv,gif,"
    "h264,hevc,m4v,mpegvideo,mjpeg,mpjpeg,obu,yuv4mpegpipe,mp3,wav,flac,aac"
)
"""FFmpeg's demuxers that read one file. The audio ones are here to give the right complaint."""
DECODER_THREADS = 2
ONE_THREAD_PIXELS = 1920 * 1088
SHORTFALL_SHARE, SHORTFALL_S = 0.05, 1.0
"""A file that ends earlier than its header says by both of these was cut short."""


class BadVideoError(CoopdError):
    """A file that cannot be analysed as it is."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path}: {cause}")
        self.path, self.cause = path, cause


class UnusableError(Exception):
    """A fault of a stream, raised where its name is not known. The message is the cause."""


@contextmanager
def open_video(path: Path) -> Iterator[av.VideoStream]:
    """The file's video track. Whatever goes wrong while it is read becomes `BadVideoError`."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise UnusableError("not a regular file")
        if status.st_size == 0:
            raise UnusableError("the file is empty")
        with av.open(
            f"file:{path.absolute()}",
            container_options={"format_whitelist": FILE_FORMATS, "protocol_whitelist": "file"},
            # For FFmpeg's probe, which would otherwise decode seven pictures to no purpose.
            options={"max_pixels": str(4 * MAX_PIXELS), "skip_frame": "nokey"},
            metadata_errors="replace",
        ) as container:
            stream = video_track(container)
            _check_index(stream, status.st_size)
            yield stream
    except UnusableError as error:
        raise BadVideoError(path, str(error)) from None
    except OSError as error:
        raise BadVideoError(path, f"cannot be read: {error.strerror}") from None
    except av.FFmpegError:
        cause = "not a video that can be read: damaged, cut short, a playlist or another format"
        raise BadVideoError(path, cause) from None


def video_track(container: InputContainer, *, live: bool = False) -> av.VideoStream:
    """The first track that is not cover art, with its decoder set up."""
    stills = Disposition.attached_pic | Disposition.timed_thumbnails
    stream = next((s for s in container.streams.video if not s.disposition & stills), None)
    if stream is None:
        raise UnusableError("there is no video track")
    decoder = stream.codec_context
    if not decoder:
        raise UnusableError("the video is in a codec that FFmpeg cannot decode")
    check_size(decoder.width, decoder.height)
    # Decoders count their padding, so the exact limit is `check_size`.
    decoder.options = {"max_pixels": str(2 * MAX_PIXELS)}
    # A second thread holds each picture back by a frame, so a camera gets one only if it must.
    alone = live and decoder.width * decoder.height <= ONE_THREAD_PIXELS
    decoder.thread_type, decoder.thread_count = "AUTO", 1 if alone else DECODER_THREADS
    return stream


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE_PX:
        raise UnusableError(
            f"the picture is {width}x{height}; the limit is {MAX_PIXELS / 1e6:.1f} megapixels "
            f"and {MAX_SIDE_PX} a side, so use a smaller stream"
        )


def interval_s(stream: av.VideoStream) -> float:
    """The usual time between frames, for where the stamps do not say."""
    rate = stream.guessed_rate or stream.average_rate
    return float(1 / rate) if rate and 0.1 <= rate <= 240 else DEFAULT_INTERVAL_S


def packets(stream: av.VideoStream) -> Iterator["av.Packet[av.VideoStream]"]:
    """The track's packets, ending with the empty one that flushes a decoder."""
    container = stream.container
    assert isinstance(container, InputContainer)
    end_s = 0.0
    for packet in container.demux():
        stamp = packet.dts if packet.pts is None else packet.pts
        if stamp is not None:
            end_s = max(end_s, float((stamp + (packet.duration or 0)) * packet.time_base))
        if packet.stream.index == stream.index:
            yield packet  # type: ignore[misc]
    declared_s = _declared_length_s(container, stream)
    if declared_s - end_s > max(SHORTFALL_S, SHORTFALL_SHARE * declared_s):
        raise UnusableError(f"cut short: it ends after {end_s:.0f} of its {declared_s:.0f} seconds")


def _declared_length_s(container: InputContainer, stream: av.VideoStream) -> float:
    """What the header promises; 0 for formats whose length FFmpeg only estimates."""
    match container.format.name:
        case "avi" if stream.time_base:
            return float(stream.frames * stream.time_base)
        case "matroska,webm" | "flv":
            return (container.duration or 0) / av.time_base
        case _:
            return 0.0


def _check_index(stream: av.VideoStream, size_bytes: int) -> None:
    if (count := len(stream.index_entries)) == 0:
        return
    last = stream.index_entries[count - 1]
    if last.pos + last.size > size_bytes:
        raise UnusableError(f"cut short: it has {size_bytes} of {last.pos + last.size} bytes")
