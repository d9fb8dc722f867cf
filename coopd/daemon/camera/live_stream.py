"""A camera's stream, which carries on over a short loss of sight, and its reports to the daemon."""

import base64
import time
from contextlib import suppress

from coopd.api import Box, Frame
from coopd.daemon.camera.clip_recorder import ClipRecorder
from coopd.daemon.camera.freeze_retraction import FreezeRetraction
from coopd.daemon.camera.still_chooser import StillChooser
from coopd.daemon.workers.channel import Channel
from coopd.daemon.workers.messages import Found, Opened
from coopd.engine.budget import Budget
from coopd.engine.pipeline import Pipeline
from coopd.errors import CoopdError
from coopd.export.stills import STILL_SIDE_PX, stamped
from coopd.pictures import jpeg_bytes
from coopd.records import Record
from coopd.store import feed
from coopd.store.database import reading
from coopd.store.entries import StreamInfo
from coopd.tracking.results import TrackedFrame

REPORT_S = 5.0
"""How often the store hears how far the stream has come: what a crash can leave uncertain."""
TRACKLETS_S = 2.0
"""Replaces `REPORT_S` for a source that is linked to others."""
MAX_GAP_S = 20.0
"""Open events are unknown for this long without a frame, and then `interrupted`."""
MAX_DRIFT_S = 1.0
"""Cameras drift and the box's date steps. Past this, new rows are dated afresh."""
MAX_EARLY_S = 0.05
"""A frame cannot arrive before it is taken, so an early one shows that the first was held up."""


class LiveStream:
    """Runs the pipeline on one timeline across reconnections.

    Times of arrival are on the monotonic clock.
    """

    def __init__(
        self,
        channel: Channel,
        pipeline: Pipeline,
        source: str,
        budget: Budget,
        arrived: float,
        *,
        zones_suspended: bool,
    ) -> None:
        self._channel, self._arrived, self._origin = channel, arrived, _date_of(arrived)
        places: list[Box] = []
        # A camera is watched whatever ails the store.
        with suppress(CoopdError), reading(pipeline.config.places.state_dir) as db:
            places = feed.places_to_look_again(db, source)
        self.stream = pipeline.open(
            source, live=budget, look_at=places, zones_suspended=zones_suspended
        )
        self.stream.watch = self._see
        self._pipeline, self._source = pipeline, source
        self._freeze_retraction, self._stills, self._clips = (
            FreezeRetraction(),
            StillChooser(),
            ClipRecorder(),
        )
        self._last: Frame | None = None
        self._shift: tuple[int, float] | None = None
        """From the present connection's indexes and times to the stream's."""
        self._reported_s = 0.0
        channel.send(Opened(StreamInfo(source, self._origin, "clock", pipeline.provenance(source))))

    @property
    def is_overdue(self) -> bool:
        """Whether no frame has come for so long that the stream must end."""
        return time.monotonic() - self._arrived > MAX_GAP_S

    def lose_connection(self) -> None:
        """Note that the connection ended.

        The next frame has another clock, so its time of arrival places it.
        """
        self._shift = None

    def takes(self, frame: Frame) -> bool:
        """Whether a frame can carry this stream on."""
        last, shift = self._last, self._shift
        leaps = last and shift and frame.time_s + shift[1] - last.time_s > MAX_GAP_S
        return not leaps and (last is None or last.size == frame.size)

    def process(self, frame: Frame, arrived: float) -> None:
        """Analyse a frame, and send the daemon its records, stills and clips."""
        if self._shift is None:
            last = self._last
            index, time_s = (
                (last.index + 1, last.time_s + arrived - self._arrived) if last else (0, 0)
            )
            self._shift = index - frame.index, time_s - frame.time_s
        frame = frame.at(frame.index + self._shift[0], frame.time_s + self._shift[1])
        self._last, self._arrived = frame, arrived
        origin = _date_of(arrived) - frame.time_s
        if not -MAX_EARLY_S < origin - self._origin < MAX_DRIFT_S:
            self._origin = origin
        self.stream.analysis.calendar.mark(frame.time_s, self._origin)
        records = self.stream.process(frame)
        stills = self._draw_stills(records)
        every_s = TRACKLETS_S if self.stream.tracklets else REPORT_S
        if records or frame.time_s - self._reported_s >= every_s:
            self._report(records, stills)
        self._send_clips(records)

    def close(self, frozen_since: float | None = None) -> None:
        """End the stream. With `frozen_since`, events from the freeze are retracted."""
        records = self.stream.close()
        self._report(records, self._draw_stills(records))
        taken_back = (
            [] if frozen_since is None else self._freeze_retraction.retractions(frozen_since)
        )
        self._send_clips([*records, *taken_back], last=True)
        self._report([*taken_back], {}, last=True)

    def _see(self, tracked: TrackedFrame) -> None:
        privacy = self._pipeline.config.privacy
        if privacy.still_minutes:
            self._stills.see(tracked)
        if privacy.keep_clips:
            self._clips.see(tracked, privacy)

    def _draw_stills(self, records: list[Record]) -> dict[int, str]:
        time_zone, stills = self._pipeline.config.sources[self._source].time_zone, {}
        for event, frame, box in self._stills.choose(records):
            date = self.stream.analysis.calendar.date(frame.time_s, time_zone)
            still = stamped(frame, [box], self._source, date, STILL_SIDE_PX)
            stills[event.number] = base64.b64encode(jpeg_bytes(still)).decode()
        return stills

    def _send_clips(self, records: list[Record], *, last: bool = False) -> None:
        if (privacy := self._pipeline.config.privacy).keep_clips:
            self._clips.note(records, privacy)
            for clip in self._clips.finished(privacy, last=last):
                self._channel.send(clip)

    def _report(self, records: list[Record], stills: dict[int, str], *, last: bool = False) -> None:
        for record in records:
            self._freeze_retraction.note(record, self._arrived)
        self._reported_s = self._last.time_s if self._last else 0.0
        tracklets = self.stream.tracklets.take(self._origin) if self.stream.tracklets else []
        self._channel.send(Found(records, self._reported_s, last, self._origin, stills, tracklets))


def _date_of(arrived: float) -> float:
    return time.time() - (time.monotonic() - arrived)
