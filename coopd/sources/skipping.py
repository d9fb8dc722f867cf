"""Frame skipping: spares the decoder the H.264 non-reference frames that will not be analysed."""

import heapq
import math
from collections import deque
from collections.abc import Iterable, Iterator

import av

from coopd.api.timing import Cadence

SKIPPING_CODEC = "h264"
"""HEVC's "non-reference" pictures may still be referred to from a higher temporal layer."""
LOOK_AHEAD = 32
"""Packets are not in the order of showing. Encoders move one by at most half as many places."""


class Skipper:
    """Keeps a reader's `Cadence` ahead of the decoder. The packets must carry true times."""

    def __init__(self, stream: av.VideoStream, rate_hz: float, due_s: float) -> None:
        """The reader wants its first frame `due_s` after the stream's start."""
        self._decoder, self._tick_s = stream.codec_context, float(stream.time_base or 1)
        self._rate_hz, self._cadence = rate_hz, Cadence(due_s)
        self._first: int | None = None
        self._unjudged: list[int] = []
        self._wanted: set[int] = set()
        self._shown: deque[int] = deque()
        self._latest = -math.inf

    def marked(
        self, packets: Iterable[av.Packet[av.VideoStream]]
    ) -> Iterator[av.Packet[av.VideoStream]]:
        """The same packets, with the decoder told before each whether it may skip it."""
        waiting: deque[av.Packet[av.VideoStream]] = deque()
        for packet in packets:
            waiting.append(packet)
            if packet.pts is not None and not packet.is_discard:
                heapq.heappush(self._unjudged, packet.pts)
            if len(waiting) > LOOK_AHEAD:
                yield self._mark(waiting.popleft())
        yield from map(self._mark, waiting)

    def numbered(self, pictures: Iterable[av.VideoFrame]) -> Iterator[tuple[int, av.VideoFrame]]:
        """Each picture's position among all the stream's, skipped or not."""
        index = -1
        for picture in pictures:
            passed = 0
            while self._shown and self._shown[0] <= (picture.pts or 0):
                self._wanted.discard(self._shown.popleft())
                passed += 1
            index += max(passed, 1) if index >= 0 else 1
            yield index, picture

    def _mark(self, packet: av.Packet[av.VideoStream]) -> av.Packet[av.VideoStream]:
        """Only a picture that is shown before one already sent may go, so the last never does."""
        is_spare = False
        if packet.pts is not None and not packet.is_discard:
            while self._unjudged and self._unjudged[0] <= packet.pts:
                self._shown.append(stamp := heapq.heappop(self._unjudged))
                self._first = stamp if self._first is None else self._first
                if self._cadence.takes((stamp - self._first) * self._tick_s, self._rate_hz):
                    self._wanted.add(stamp)
            is_spare = packet.pts < self._latest and packet.pts not in self._wanted
            self._latest = max(self._latest, packet.pts)
        self._decoder.skip_frame = "NONREF" if is_spare else "DEFAULT"
        return packet
