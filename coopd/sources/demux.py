"""Demuxing: a track's packets as far as the file plays, and whether it was cut short."""

from collections.abc import Iterator
from contextlib import suppress
from typing import cast

import av
from av.container import InputContainer

SHORTFALL_SHARE, SHORTFALL_S = 0.05, 1.0
"""A file that ends earlier than its header says by both of these was cut short."""
UNKNOWN_FRAMES = 1 << 30
"""What an AVI's header says when it was written to a pipe."""
ENDS_BADLY = "hxvs"
"""A whole CamHi file ends with an index, which FFmpeg takes for a damaged packet."""


def packet_of(stream: av.VideoStream, content: bytes = b"") -> av.Packet[av.VideoStream]:
    """A new packet for a stream. An empty one flushes its decoder."""
    packet = av.Packet(content or None)
    packet.stream = stream
    return cast("av.Packet[av.VideoStream]", packet)


class Demuxer:
    """A track's packets, to iterate over once. The last is the empty one that flushes a decoder."""

    def __init__(self, stream: av.VideoStream) -> None:
        assert isinstance(stream.container, InputContainer)
        self._stream, self._container = stream, stream.container
        self.shortfall: str | None = None
        """After the last packet: how it shows that there should have been more."""

    def __iter__(self) -> Iterator[av.Packet[av.VideoStream]]:
        end_s = 0.0
        try:
            # PyAV fails to flush a track that began after the probe, but flushes the others first.
            with suppress(IndexError):
                for packet in self._container.demux():
                    stamp = packet.dts if packet.pts is None else packet.pts
                    if stamp is not None:
                        stamp += packet.duration or 0
                        end_s = max(end_s, float(stamp * packet.time_base))
                    if packet.stream is self._stream:
                        yield packet  # type: ignore[misc]
        except av.InvalidDataError, av.error.BlockingIOError:
            if self._container.format.name != ENDS_BADLY:
                self.shortfall = "its end is not video"
            yield packet_of(self._stream)
        self.shortfall = self.shortfall or self._missing(end_s)

    def _missing(self, end_s: float) -> str | None:
        declared_s, entries = self._declared_s(), self._stream.index_entries
        if declared_s - end_s > max(SHORTFALL_S, SHORTFALL_SHARE * declared_s):
            return f"it ends after {end_s:.0f} of its {declared_s:.0f} seconds"
        if count := len(entries):
            last, size_bytes = entries[count - 1], self._container.size
            if size_bytes and last.pos + last.size > size_bytes > 0:
                return f"it has {size_bytes:,} of {last.pos + last.size:,} bytes"
        return None

    def _declared_s(self) -> float:
        """What the header promises; 0 for formats whose length FFmpeg only estimates."""
        stream = self._stream
        match self._container.format.name:
            case "avi" if stream.time_base and stream.frames < UNKNOWN_FRAMES:
                return float(stream.frames * stream.time_base)
            case "matroska,webm" | "flv":
                return (self._container.duration or 0) / av.time_base
            case _:
                return 0.0
