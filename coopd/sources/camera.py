"""One connection to a camera, read so that analysis always gets recent frames.

One thread receives and another decodes, so each packet's age is known however slow the box is.
"""

import math
import threading
import time
from collections.abc import Iterator

import av
from av.container import InputContainer

from coopd.api import Frame
from coopd.config.sources import SourceConfig
from coopd.sources import connect
from coopd.sources.address import Address
from coopd.sources.container import UnusableError, video_track
from coopd.sources.decode import decoded, frames_of
from coopd.sources.demux import Demuxer, packet_of
from coopd.sources.mailbox import Mailbox
from coopd.sources.timeline import LiveTimeline

type Packet = av.Packet[av.VideoStream]

MAX_FRAMES_WAITING = 16
MAX_PACKETS_WAITING, MAX_BACKLOG_S = 600, 10.0
"""The most that is decoded to catch up after a stall, when there is no key frame to skip to."""
MAX_KEY_INTERVAL_S = 130.0
"""Twice what "smart" codecs use in a still scene."""
UNTIMED_FORMATS = "mpjpeg", "mjpeg", "h264", "hevc"
"""They carry no timestamps, and FFmpeg would invent 25 a second. Arrival time is used instead."""
MAX_PACED_STEP_S = 2.0
ONE_STILL = "the address gives one still picture; name the camera's video stream instead"


class OfflineError(Exception):
    """The connection is over. The message is the cause, and never holds the address."""


class CameraConnection:
    """A camera's frames, until the first failure. It connects at once, in the background."""

    def __init__(self, address: Address, source: SourceConfig, offline_s: float) -> None:
        self._address, self._source, self._offline_s = address, source, offline_s
        self._packets = Mailbox[Packet](MAX_PACKETS_WAITING, _is_key, MAX_BACKLOG_S)
        self._frames = Mailbox[Frame](MAX_FRAMES_WAITING)
        self._packet_arrived = 0.0
        self._cause = "the stream ended"
        self._heard = self._shown = time.monotonic() + offline_s
        self._last_key: float | None = None
        self.arrived = 0.0
        """When the frame last taken reached the box, on the monotonic clock."""
        self.key_frames = 0
        self.key_interval_s = 0.0
        """Between the last two key frames, or since the last if that is longer."""
        self._thread = threading.Thread(target=self._receive, name="receive", daemon=True)
        self._thread.start()

    @property
    def dropped(self) -> int:
        return self._packets.lost + self._frames.lost

    @property
    def awaits_key_frame(self) -> bool:
        """Packets are coming, but for long none could be decoded."""
        return time.monotonic() - self._offline_s > self._shown < self._heard - self._offline_s / 2

    def take(self, wait_s: float) -> Frame | None:
        """The next recent frame, not yet blanked, or `None` so far. Raises `OfflineError`."""
        if taken := self._frames.take(wait_s):
            self.arrived, frame = taken
            self._heard = self._shown = time.monotonic()
            return frame
        if self._frames.closed:
            raise OfflineError(self._cause)
        now = time.monotonic()
        if now - self._heard > self._offline_s or now - self._shown > MAX_KEY_INTERVAL_S:
            raise OfflineError(connect.NO_PICTURES)
        return None

    def close(self, wait_s: float) -> bool:
        """Stop reading. False if the reader is still in FFmpeg, where it may be stuck for good."""
        self._packets.close()
        self._thread.join(wait_s)
        return not self._thread.is_alive()

    def _receive(self) -> None:
        try:
            with connect.open_camera(self._address, self._source, self._offline_s) as container:
                stream = video_track(container, live=True)
                decoder = threading.Thread(target=self._decode, args=[stream], daemon=True)
                decoder.start()
                try:
                    self._demux(container, stream)
                finally:
                    self._packets.close()
                    decoder.join()
        except (av.FFmpegError, OSError, UnusableError) as error:
            self._cause = connect.cause(error, self._address, self._source)
        finally:
            self._frames.close()

    def _demux(self, container: InputContainer, stream: av.VideoStream) -> None:
        is_device, form = self._address.is_device, container.format.name
        is_recorded = container.duration is not None or form == "hls"
        pacer, fps, count = _Pacer(), None if is_device else self._source.fps, 0
        for packet in (demuxer := Demuxer(stream)):
            if self._packets.closed:
                return
            if packet.size:
                if fps or form in UNTIMED_FORMATS:
                    stamp_s = count / fps if fps else time.monotonic()
                    packet.pts = packet.dts = round(stamp_s / packet.time_base)
                if is_recorded and form not in UNTIMED_FORMATS and packet.dts is not None:
                    pacer.wait(float(packet.dts * packet.time_base))
                count += 1
                self._note(packet)
            # A lone still must not count as a camera that came up.
            if form == "mjpeg" and count == 1:
                self._cause = ONE_STILL
            else:
                self._cause = "the stream ended"
                self._packets.put(time.monotonic(), _copied(packet) if is_device else packet)
        if demuxer.shortfall and count > 1:  # That is how RTSP reports a timeout.
            self._cause = connect.NO_PICTURES

    def _note(self, packet: Packet) -> None:
        self._heard = now = time.monotonic()
        since_key_s = now - (self._last_key or now)
        if packet.is_keyframe:
            self.key_frames += 1
            self.key_interval_s = since_key_s
        self.key_interval_s = max(self.key_interval_s, since_key_s)
        self._last_key = now if packet.is_keyframe else self._last_key or now

    def _decode(self, stream: av.VideoStream) -> None:
        timeline = LiveTimeline()

        def place(stamp_s: float | None) -> float:
            return timeline.place(stamp_s, self._packet_arrived)

        try:
            pictures = enumerate(decoded(self._waiting_packets()))
            for frame in frames_of(stream, pictures, self._source.intake(), place):
                self._frames.put(self._packet_arrived, frame)
        except UnusableError as error:
            self._cause = self._cause if self._cause == ONE_STILL else str(error)
        finally:
            self._packets.close()

    def _waiting_packets(self) -> Iterator[Packet]:
        while taken := self._packets.take(None):
            self._packet_arrived, packet = taken
            yield packet


class _Pacer:
    """Plays at its own speed what a server sends as fast as it can."""

    def __init__(self) -> None:
        self._stamp_s, self._due = math.nan, 0.0

    def wait(self, stamp_s: float) -> None:
        step_s, self._stamp_s = stamp_s - self._stamp_s, stamp_s
        is_continuous = 0 <= step_s <= MAX_PACED_STEP_S
        self._due = self._due + step_s if is_continuous else time.monotonic()
        time.sleep(max(self._due - time.monotonic(), 0))


def _is_key(packet: Packet) -> bool:
    return packet.is_keyframe


def _copied(packet: Packet) -> Packet:
    """A copy of a device's packet. The original lies in a buffer that closing unmaps."""
    assert packet.stream
    copy = packet_of(packet.stream, bytes(packet) if packet.size else b"")
    copy.time_base = packet.time_base
    copy.pts, copy.dts, copy.is_keyframe = packet.pts, packet.dts, packet.is_keyframe
    return copy
