"""Records clips of a camera's events from a ring buffer of its analysed frames, if opted in."""

import base64
import io
import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from coopd.api import Box
from coopd.config.privacy import PrivacyConfig
from coopd.export.stills import pixelated
from coopd.export.video import encode_video
from coopd.pictures import decoded, jpeg_bytes
from coopd.records import ClipRecord, EventRecord, Record, Retraction, TimedBox
from coopd.tracking.results import TrackedFrame

SIDE_PX = 960
LONGEST_EVENT_S = 60.0
"""A clip shows this much of an event at most. The buffer holds as much, as some are raised late."""
MAX_WAITING = 32
"""Events whose clips are still to be recorded or encoded. Further ones get none."""


@dataclass(frozen=True)
class _Picture:
    time_s: float
    jpeg: bytes
    boxes: dict[int, Box]
    """By passage, in fractions of the picture."""


class ClipRecorder:
    """One stream's clips. Encoding has a thread of its own, so that it holds up no frame."""

    def __init__(self) -> None:
        self._buffer: deque[_Picture] = deque()
        self._events: dict[int, EventRecord] = {}
        self._latest_event = 0
        self._encoder = ThreadPoolExecutor(1, "clips")
        self._encoding: deque[Future[ClipRecord]] = deque()

    def see(self, tracked: TrackedFrame, privacy: PrivacyConfig) -> None:
        """Add a frame to the ring buffer, with faces pixelated if that is set."""
        frame, buffer = tracked.frame, self._buffer
        for absorbed, kept in tracked.merged:
            for boxes in (each.boxes for each in buffer if absorbed in each.boxes):
                boxes[kept] = boxes[absorbed]
        size = frame.fit(SIDE_PX)
        boxes = {
            s.passage: s.box.scaled(1 / frame.size[0], 1 / frame.size[1]) for s in tracked.sightings
        }
        rgb = frame.rgb(size)
        if privacy.pixelate_faces:
            rgb = pixelated(rgb, (box.scaled(*size) for box in boxes.values()))
        buffer.append(_Picture(frame.time_s, jpeg_bytes(rgb), boxes))
        held_s = privacy.clip_before_s + LONGEST_EVENT_S + privacy.clip_after_s
        while frame.time_s - buffer[0].time_s > held_s:
            buffer.popleft()

    def note(self, records: Iterable[Record], privacy: PrivacyConfig) -> None:
        """Follow the events that are to get a clip."""
        for record in records:
            if isinstance(record, Retraction):
                self._events.pop(record.event, None)
            elif isinstance(record, EventRecord) and record.passage:
                is_new = record.number > self._latest_event
                is_wanted = record.kind in (privacy.clip_kinds or [record.kind])
                has_room = len(self._events) + len(self._encoding) < MAX_WAITING
                if record.number in self._events or (is_new and is_wanted and has_room):
                    self._events[record.number] = record
                self._latest_event = max(self._latest_event, record.number)

    def finished(self, privacy: PrivacyConfig, *, last: bool = False) -> Iterator[ClipRecord]:
        """The clips that are ready. The `last` call cuts the others short, and waits for them."""
        for event in list(self._events.values()) if self._buffer else ():
            # An event that is raised very late starts with the oldest frame in the buffer.
            start_s = max(event.start_s - privacy.clip_before_s, self._buffer[0].time_s)
            longest_s = start_s + privacy.clip_before_s + LONGEST_EVENT_S
            end_s = min(math.inf if event.end_s is None else event.end_s, longest_s)
            end_s += privacy.clip_after_s
            if last or self._buffer[-1].time_s >= end_s:
                del self._events[event.number]
                if pictures := [each for each in self._buffer if start_s <= each.time_s <= end_s]:
                    self._encoding.append(self._encoder.submit(_encoded, event, pictures))
        while self._encoding and (last or self._encoding[0].done()):
            yield self._encoding.popleft().result()


def _encoded(event: EventRecord, pictures: Sequence[_Picture]) -> ClipRecord:
    start_s, video = pictures[0].time_s, io.BytesIO()
    encode_video(video, ((each.time_s, decoded(each.jpeg)) for each in pictures))
    boxes: list[TimedBox] = []
    for each in pictures:
        if box := each.boxes.get(event.passage or 0):
            x1, y1, x2, y2 = (round(edge, 3) for edge in box.xyxy)
            boxes.append((round(each.time_s - start_s, 3), x1, y1, x2, y2))
    shown = sorted({passage for each in pictures for passage in each.boxes})
    mp4 = base64.b64encode(video.getvalue()).decode()
    return ClipRecord(event.number, start_s, pictures[-1].time_s, boxes, shown, mp4)
