"""Opens a camera with FFmpeg, and words why that failed."""

import io
import warnings
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction

import av
from av.container import InputContainer

from coopd.config.sources import SourceConfig
from coopd.sources import tls
from coopd.sources.address import Address
from coopd.sources.container import FILE_FORMATS, UnusableError

PROBE_US = 500_000
"""FFmpeg's default spends 5 s on finding the frame rate."""
PLAYLIST = b"#EXTM3U"
MAX_SEGMENT_BYTES = 128 << 20
NO_PICTURES = "the camera sends no pictures"
REFUSED_LOGIN = (
    "the camera refuses the user or password; if they are right, set its digest algorithm to MD5, "
    "as FFmpeg lacks SHA-256 for RTSP"
)
MALFORMED = "its address is malformed; write it like rtsp://USER:PASSWORD@HOST:554/PATH"

# Options are given for every protocol that an address may lead to, so some go unused.
warnings.simplefilter("ignore", av.error.UnusedOptionWarning)

Fetch = Callable[[str, int, dict[str, str]], io.BytesIO]


def open_camera(address: Address, source: SourceConfig, wait_s: float) -> InputContainer:
    """Open a V4L2 device, or an RTSP or HTTP stream, which may be HLS or Motion JPEG."""
    options = {"analyzeduration": str(PROBE_US)}
    if address.is_malformed:
        raise UnusableError(MALFORMED)
    if address.is_device:
        return _open_device(address.url, source, options, wait_s)
    options |= tls.options(address.url, source)
    options["protocol_whitelist"] = "http,https,tcp,tls,rtp,udp"

    def attempt(form: str | None = None, fetch: Fetch | None = None, **more: str) -> InputContainer:
        return av.open(
            *(address.url, "r", form, None, options | more),
            timeout=wait_s,
            io_open=fetch,
        )

    if address.url.startswith("rtsp"):
        transport = source.transport or "tcp+udp"
        first = {"rtsp_flags": "prefer_tcp"} if "tcp" in transport else {}
        return attempt(None, None, rtsp_transport=transport, allowed_media_types="video", **first)
    is_verified = address.url.startswith("https") and source.tls_verify
    with suppress(ValueError):
        return attempt(format_whitelist=FILE_FORMATS if is_verified else f"{FILE_FORMATS},hls")
    if is_verified and _fetch(address.url, options, wait_s, 1).read(len(PLAYLIST)) == PLAYLIST:

        def fetch(url: str, flags: int, asked: dict[str, str]) -> io.BytesIO:
            span = {name: asked[name] for name in ("offset", "end_offset") if name in asked}
            return _fetch(url, options | span, wait_s, MAX_SEGMENT_BYTES)

        # FFmpeg does not pass its TLS options on to a playlist's segments, so we fetch those.
        return attempt("hls", fetch, format_whitelist=f"{FILE_FORMATS},hls", http_persistent="0")
    # Motion JPEG with unusual framing, or one still: the bare parser finds the pictures.
    return attempt("mjpeg")


def cause(
    error: av.FFmpegError | OSError | UnusableError, address: Address, source: SourceConfig
) -> str:
    """Why a connection failed, in words that never quote the address."""
    match error:
        case av.HTTPUnauthorizedError() | av.HTTPForbiddenError():
            return REFUSED_LOGIN
        case av.HTTPNotFoundError():
            return "the camera has no stream at that path"
        case UnusableError():
            return str(error)
        case av.ExitError():
            return NO_PICTURES
        case _ if refusal := not address.is_device and tls.refusal(address.url, source):
            return refusal
        case av.InvalidDataError():  # That is how RTSP reports a timeout.
            return NO_PICTURES
        case _:
            # The whole message would quote the URL.
            return error.strerror or type(error).__name__


def _open_device(
    path: str, source: SourceConfig, options: dict[str, str], wait_s: float
) -> InputContainer:
    """The path is looked up on every try, so a link in /dev/v4l/by-id follows its camera."""
    rate = source.fps and str(Fraction(source.fps).limit_denominator(1001))
    asked = {"video_size": source.size, "framerate": rate, "input_format": source.format}
    options = options | {name: value for name, value in asked.items() if value}
    with suppress(ValueError):  # Raw pictures fill USB 2 at a few frames a second.
        preferred = {"input_format": "mjpeg"} | options
        return av.open(path, "r", "v4l2", None, preferred, timeout=wait_s)
    return av.open(path, "r", "v4l2", None, options, timeout=wait_s)


def _fetch(url: str, options: dict[str, str], wait_s: float, enough_bytes: int) -> io.BytesIO:
    content = bytearray()
    with av.open(url, "r", "data", None, options, timeout=wait_s) as raw:
        for packet in raw.demux():
            content += bytes(packet) if packet.size else b""
            if len(content) >= enough_bytes:
                break
    return io.BytesIO(content)
