"""One connection to a camera, read so that analysis always gets recent frames.

One thread receives and another decodes, so each packet's age is known however slow the box is.
"""

import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import av
from av.container import InputContainer

from coopd.api import Frame, Zone
from coopd.sources.address import Address
from coopd.sources.blanking import blanked
from coopd.sources.container import FILE_FORMATS, UnusableError, video_track
from coopd.sources.decode import decoded, frames_of

T = TypeVar("T")

MAX_AGE_S = 0.5
"""Older frames are dropped. With the time to analyse one, lag stays under a second."""
MAX_FRAMES_WAITING = 16
MAX_PACKETS_WAITING = 256
UNTIMED_FORMATS = "mpjpeg", "mjpeg"
"""They carry no timestamps, and FFmpeg would invent 25 a second. Arrival time is used instead."""
PROBE_US = 500_000
"""FFmpeg's default spends 5 s on finding the frame rate."""


class OfflineError(Exception):
    """The connection is over. The message is the cause, and never holds the address."""


@dataclass
class _Mailbox(Generic[T]):
    """Items with their times of arrival, from one thread to another. The oldest give way."""

    capacity: int
    lost: int = 0
    closed: bool = False
    _items: deque[tuple[float, T]] = field(default_factory=deque)
    _changed: threading.Condition = field(default_factory=threading.Condition)

    def put(self, arrived: float, item: T) -> None:
        with self._changed:
            if len(self._items) == self.capacity:
                self._items.popleft()
                self.lost += 1
            self._items.append((arrived, item))
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self.closed = True
            self._changed.notify()

    def take(self, wait_s: float | None) -> tuple[float, T] | None:
        """The oldest item that is still fresh, or the only one."""
        with self._changed:
            self._changed.wait_for(lambda: self._items or self.closed, wait_s)
            while len(self._items) > 1 and time.monotonic() - self._items[0][0] > MAX_AGE_S:
                self._items.popleft()
                self.lost += 1
            return self._items.popleft() if self._items else None


class Connection:
    """Connects at once, in the background."""

    def __init__(self, address: Address, offline_s: float) -> None:
        self._address, self._offline_s = address, offline_s
        self._packets = _Mailbox["av.Packet[av.VideoStream]"](MAX_PACKETS_WAITING)
        self._frames = _Mailbox[Frame](MAX_FRAMES_WAITING)
        self._skipped = 0
        self._packet_arrived = 0.0
        self._cause = "the stream ended"
        self._deadline = time.monotonic() + 2 * offline_s
        self.arrived = 0.0
        """When the frame last taken reached the box, on the monotonic clock."""
        self._thread = threading.Thread(target=self._receive, name="receive", daemon=True)
        self._thread.start()

    @property
    def dropped(self) -> int:
        return self._packets.lost + self._skipped + self._frames.lost

    def take(self, wait_s: float, zones: Sequence[Zone]) -> Frame | None:
        """The next recent frame, or `None` if there is none yet. Raises `OfflineError`."""
        if taken := self._frames.take(wait_s):
            self.arrived, frame = taken
            self._deadline = time.monotonic() + self._offline_s
            return blanked(frame, zones)
        if self._frames.closed:
            raise OfflineError(self._cause)
        if time.monotonic() > self._deadline:
            raise OfflineError("the camera sends no pictures")
        return None

    def close(self, wait_s: float) -> bool:
        """False if the reader is stuck in FFmpeg, which only the end of the process will cure."""
        self._packets.close()
        self._thread.join(wait_s)
        return not self._thread.is_alive()

    def _receive(self) -> None:
        try:
            with _open(self._address, self._offline_s) as container:
                stream = video_track(container, live=True)
                decoder = threading.Thread(target=self._decode, args=[stream], daemon=True)
                decoder.start()
                try:
                    self._demux(container, stream)
                finally:
                    self._packets.close()
                    decoder.join()
        except (av.FFmpegError, OSError, UnusableError) as error:
            self._cause = _cause(error)
        finally:
            self._frames.close()

    def _demux(self, container: InputContainer, stream: av.VideoStream) -> None:
        untimed = container.format.name in UNTIMED_FORMATS
        recorded = container.duration is not None or container.format.name == "hls"
        began, first_s = time.monotonic(), None
        for packet in container.demux(stream):
            if self._packets.closed:
                return
            if untimed and packet.size:
                packet.pts = packet.dts = round((time.monotonic() - began) / packet.time_base)
            elif recorded and packet.dts is not None:
                # Such a server sends as fast as it can: play it at its own speed.
                stamp_s = float(packet.dts * packet.time_base)
                first_s = stamp_s if first_s is None else first_s
                time.sleep(min(max(began + stamp_s - first_s - time.monotonic(), 0), 1))
            self._packets.put(time.monotonic(), packet)

    def _decode(self, stream: av.VideoStream) -> None:
        try:
            pictures = enumerate(decoded(self._decodable()))
            for frame in frames_of(stream, pictures, 2 * self._offline_s):
                self._frames.put(self._packet_arrived, frame)
        except UnusableError as error:
            self._cause = str(error)
        finally:
            self._packets.close()

    def _decodable(self) -> Iterator["av.Packet[av.VideoStream]"]:
        """Once a packet is missed, those up to the next key frame would only decode as smears."""
        missed = 0
        broken = False
        while taken := self._packets.take(None):
            self._packet_arrived, packet = taken
            broken = (broken or self._packets.lost > missed) and not packet.is_keyframe
            missed = self._packets.lost
            if broken:
                self._skipped += 1
            else:
                yield packet


def _open(address: Address, offline_s: float) -> InputContainer:
    options = {"analyzeduration": str(PROBE_US)}
    if address.url.startswith("/"):
        # The path is looked up on every try, so a link in /dev/v4l/by-id follows its camera.
        return av.open(address.url, format="v4l2", options=options, timeout=offline_s)
    if address.url.startswith("rtsp"):
        options |= {"rtsp_transport": "tcp", "allowed_media_types": "video"}
    else:
        options |= {"format_whitelist": f"{FILE_FORMATS},hls"}
    options["protocol_whitelist"] = "http,https,tcp,tls,rtp"
    return av.open(
        address.url, container_options=options, timeout=offline_s, metadata_errors="replace"
    )


def _cause(error: av.FFmpegError | OSError | UnusableError) -> str:
    match error:
        case av.ExitError() | av.InvalidDataError():  # RTSP reports a timeout as the latter.
            return "the camera sends no pictures"
        case av.HTTPUnauthorizedError() | av.HTTPForbiddenError():
            return "the camera refuses the user or password"
        case av.HTTPNotFoundError():
            return "the camera has no stream at that path"
        case UnusableError():
            return str(error)
        case _:
            # The whole message would quote the URL.
            return error.strerror or type(error).__name__
