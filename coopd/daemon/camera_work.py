"""A worker's loop for one camera: connect, analyse what is fit to analyse, and connect again."""

import signal
import time
from collections.abc import Iterator

from coopd.api import AlertSettings, Frame
from coopd.config.schema import Config
from coopd.daemon.channel import Channel
from coopd.daemon.hindsight import Hindsight
from coopd.daemon.messages import Found, Health, Opened
from coopd.daemon.pace import Pace
from coopd.daemon.pulse import Pulse
from coopd.engine.pipeline import Pipeline
from coopd.engine.plan import Plan
from coopd.records import Record
from coopd.sources.address import Address
from coopd.sources.camera import Connection, OfflineError
from coopd.sources.watchman import TROUBLES, Watchman
from coopd.store.entries import Fault, Stream

POLL_S = 0.2
FIRST_RETRY_S, LONGEST_RETRY_S = 0.5, 10.0
STEADY_S = 10.0
"""A connection that lasted this long starts the back-off afresh."""
READER_GRACE_S = 3.0
REPORT_S = 5.0
"""How often the store hears how far the stream has come: what a crash can leave uncertain."""
MAX_GAP_S = 20.0
"""A longer gap in the frames ends the stream, so that it does not count as covered."""
MAX_DRIFT_S = 1.0
"""Cameras drift and the box's date steps. Past this, new rows are dated afresh."""
MAX_EARLY_S = 0.05
"""A frame cannot arrive before it is taken, so an early one shows that the first was held up."""


class CameraWork:
    def __init__(
        self, channel: Channel, pulse: Pulse, pipeline: Pipeline, config: Config, source: str
    ) -> None:
        self._channel, self._pulse, self._pipeline = channel, pulse, pipeline
        self._config, self._source = config, source
        self._zones = config.view(source).zones
        self._watchman = Watchman(self._zones)
        self._pace = Pace()
        self._crops = _is_crop_wanted(pipeline.plan, source)
        self._health: tuple[str, ...] | None = None
        self._last_arrival = time.monotonic()
        self._stopping = False
        self._records: list[Record] = []
        self._time_s = self._origin = 0.0

    def run(self) -> None:
        """Returns after SIGTERM, or when only a new process will free the reader."""
        signal.signal(signal.SIGTERM, lambda *_: setattr(self, "_stopping", True))
        address = Address.of(self._config.sources[self._source])
        retry_s = FIRST_RETRY_S
        while not self._stopping:
            began = time.monotonic()
            connection = Connection(address, self._zones, self._config.daemon.offline_s)
            frames = self._fit_frames(connection)
            for first in frames:
                if first:
                    self._analyse(first, frames)
            if self._stopping or not self._close(connection):
                return
            if self._last_arrival - began > STEADY_S:
                retry_s = FIRST_RETRY_S
            self._rest(retry_s)
            retry_s = min(2 * retry_s, LONGEST_RETRY_S)

    def _fit_frames(self, connection: Connection) -> Iterator[Frame | None]:
        """Frames fit for analysis until the connection ends, with `None` while it is degraded."""
        pulse, dropped, waited_s = self._pulse, 0, 0.0
        while not self._stopping:
            pulse.beat()
            asked = time.monotonic()
            try:
                frame = connection.take(POLL_S)
            except OfflineError as error:
                self._tell("source_offline", "disconnected", str(error), self._last_arrival)
                return
            taken = time.monotonic()
            waited_s += taken - asked
            if frame is None:
                continue
            self._last_arrival = connection.arrived
            is_fit = self._watchman.admits(frame, connection.arrived)
            if trouble := self._watchman.trouble:
                self._tell("source_degraded", trouble, TROUBLES[trouble], self._watchman.since)
                yield None
            else:
                self._tell_well()
                if is_fit:
                    yield frame
            now, newly = time.monotonic(), connection.dropped - dropped
            self._pace.note(now - taken, waited_s, newly)
            dropped, waited_s = dropped + newly, 0.0
            pulse.frames += 1
            pulse.dropped_frames += newly
            pulse.lag_s = max(pulse.lag_s, now - connection.arrived)
            pulse.pace = self._pace.value

    def _analyse(self, first: Frame, rest: Iterator[Frame | None]) -> None:
        """One stream: an unbroken run of fit frames."""
        self._time_s, self._origin = 0.0, self._arrival_date()
        provenance = self._pipeline.provenance(self._source)
        self._channel.send(Opened(Stream(self._source, self._origin, "clock", provenance)))
        frames = self._stream(first, rest)
        run, hindsight = self._pipeline.run, Hindsight()
        for record in run(frames, self._source, pace=lambda: self._pace.value, crops=self._crops):
            self._records.append(record)
            hindsight.note(record, self._last_arrival)
        if self._watchman.trouble == "frozen":
            self._records += hindsight.retractions(self._watchman.still_since)
        self._send_records(last=True)
        self._pipeline.meter.people_in_view = 0

    def _stream(self, first: Frame, rest: Iterator[Frame | None]) -> Iterator[Frame]:
        frame: Frame | None = first
        reported_s = 0.0
        while frame and (time_s := frame.time_s - first.time_s) - self._time_s <= MAX_GAP_S:
            self._time_s = time_s
            origin = self._arrival_date() - time_s
            if not -MAX_EARLY_S < origin - self._origin < MAX_DRIFT_S:
                self._origin = origin
            yield _at(frame, frame.index - first.index, time_s)
            if self._records or time_s - reported_s >= REPORT_S:
                self._send_records()
                reported_s = time_s
            frame = next(rest, None)

    def _send_records(self, *, last: bool = False) -> None:
        self._channel.send(Found(self._records, self._time_s, last, self._origin))
        self._records.clear()

    def _arrival_date(self) -> float:
        return time.time() - (time.monotonic() - self._last_arrival)

    def _tell(self, kind: str, reason: str, message: str, since: float) -> None:
        if self._health != (kind, reason, message):
            self._health = kind, reason, message
            since_s = time.monotonic() - since
            self._channel.send(Health(Fault(self._source, kind, "", (reason,), message, since_s)))

    def _tell_well(self) -> None:
        if self._health != ():
            self._health = ()
            self._channel.send(Health(None))

    def _close(self, connection: Connection) -> bool:
        for _ in range(round(READER_GRACE_S / POLL_S)):
            self._pulse.beat()
            if connection.close(POLL_S):
                return True
        return False

    def _rest(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while not self._stopping and time.monotonic() < until:
            self._pulse.beat()
            time.sleep(POLL_S)


def _is_crop_wanted(plan: Plan, source: str) -> bool:
    alerts = (each for each in map(plan.settings, plan.sinks) if isinstance(each, AlertSettings))
    return any(each.crops and each.wants("shot_ready", source) for each in alerts)


def _at(frame: Frame, index: int, time_s: float) -> Frame:
    return Frame(
        index, time_s, frame.size, lambda size, grey: (frame.grey if grey else frame.rgb)(size)
    )
