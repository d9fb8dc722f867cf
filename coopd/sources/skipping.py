"""Spares the decoder the pictures that nobody will look at and no other picture depends on."""

import heapq
import math
from collections.abc import Iterable, Iterator

import av

from coopd.api.timing import EARLY_SHARE

SKIPPING_CODEC = "h264"
"""HEVC's "non-reference" pictures may still be referred to from a higher temporal layer."""


class Skipper:
    """For a container whose packets carry their pictures' true times."""

    def __init__(self, rate_hz: float, interval_s: float) -> None:
        self._rate_hz, self._interval_s = rate_hz, interval_s
        self._pending: list[int] = []

    def marked(
        self, packets: Iterable["av.Packet[av.VideoStream]"]
    ) -> Iterator["av.Packet[av.VideoStream]"]:
        """The same packets, with the decoder told before each whether it may skip it.

        Only a picture that is shown before one already sent may go, so the last never does.
        """
        first = latest = None
        for packet in packets:
            is_spare = False
            if packet.pts is not None and not packet.is_discard:
                first = packet.pts if first is None else min(first, packet.pts)
                latest = packet.pts if latest is None else max(latest, packet.pts)
                time_s = float((packet.pts - first) * packet.time_base)
                is_spare = packet.pts < latest and not self._opens_a_step(time_s)
                heapq.heappush(self._pending, packet.pts)
            packet.stream.codec_context.skip_frame = "NONREF" if is_spare else "DEFAULT"
            yield packet

    def numbered(self, pictures: Iterable[av.VideoFrame]) -> Iterator[tuple[int, av.VideoFrame]]:
        """Each picture's position among all the stream's, skipped or not."""
        index = -1
        for picture in pictures:
            passed = 0
            while self._pending and self._pending[0] <= (picture.pts or 0):
                heapq.heappop(self._pending)
                passed += 1
            index += max(passed, 1) if index >= 0 else 1
            yield index, picture

    def _opens_a_step(self, time_s: float) -> bool:
        before, now = (
            math.floor(each_s * self._rate_hz + EARLY_SHARE)
            for each_s in (time_s - self._interval_s, time_s)
        )
        return now > before
