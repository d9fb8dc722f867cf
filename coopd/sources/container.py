"""Opens a video file and nothing else: no playlists, no outside references, no huge pictures."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from coopd.errors import CoopdError
from coopd.sources import fragments
from coopd.sources.timeline import DEFAULT_INTERVAL_S, Timeline

MAX_PIXELS = 4096 * 4096
"""Above a 12-megapixel fisheye camera. A picture of this size takes 50 MB as RGB."""
MAX_SIDE_PX = 8192
MAX_FILE_GAP_S = 24 * 3600
"""A recorder that keeps only motion leaves true gaps this long. A longer one is a clock step."""
FILE_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,nut,ivf,dhav,hxvs,dv,gif,"
    "h264,hevc,m4v,mpegvideo,mjpeg,mpjpeg,obu,yuv4mpegpipe,mp3,wav,flac,aac"
)
"""FFmpeg's demuxers that read one file. The audio ones are here to give the right error."""
DECODER_THREADS = 2
ONE_THREAD_PIXELS = 1920 * 1088
INDEXED_FORMATS = "mov", "matroska"
"""Formats in which a timestamp names one place, so that seeking is exact."""
RAW_FORMATS = "h264", "hevc", "m4v", "mpegvideo", "mjpeg", "mpjpeg", "obu"
"""Formats without timestamps."""
SET_FPS = "set `fps` to the true rate in its [sources.NAME] table"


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
        header = fragments.header_of(path)
        with av.open(
            fragments.joined(header, path) if header else f"file:{path.absolute()}",
            "r",
            container_options={"format_whitelist": FILE_FORMATS, "protocol_whitelist": "file"},
            # For FFmpeg's probe, which would otherwise decode seven pictures to no purpose.
            options={"max_pixels": str(4 * MAX_PIXELS), "skip_frame": "nokey"},
        ) as container:
            yield video_track(container)
    except UnusableError as error:
        raise BadVideoError(path, str(error)) from None
    except OSError as error:
        raise BadVideoError(path, f"cannot be read: {error.strerror}") from None
    except av.FFmpegError:
        cause = "not a video that can be read: damaged, cut short, a playlist or another format"
        if path.suffix.lower() == fragments.SUFFIX:
            cause += "; a fragment needs its header, such as init.mp4, beside it"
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
    """Raise `UnusableError` if a picture is over the size limits."""
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE_PX:
        raise UnusableError(
            f"the picture is {width}x{height}; the limit is {MAX_PIXELS / 1e6:.1f} megapixels "
            f"and {MAX_SIDE_PX} a side, so use a smaller stream"
        )


def interval_s(stream: av.VideoStream) -> float:
    """The usual time between frames, for where the stamps do not say."""
    rate = stream.guessed_rate or stream.average_rate
    return float(1 / rate) if rate and 0.1 <= rate <= 240 else DEFAULT_INTERVAL_S


def file_timeline(stream: av.VideoStream, fps: float | None) -> Timeline:
    """A file's `Timeline`, at a fixed rate if `fps` is given.

    Raises `UnusableError` rather than guess a rate, which would make walkers run.
    """
    is_raw = stream.container.format.name in RAW_FORMATS
    if fps is None and is_raw and not stream.codec_context.framerate:
        raise UnusableError(f"it is a raw stream that states no frame rate; {SET_FPS}")
    return Timeline(1 / fps if fps else interval_s(stream), MAX_FILE_GAP_S, by_stamps=not fps)
