"""A worker's loop for one camera: read a frame, check it, process it, and connect again."""

import signal
import time
import tomllib
from contextlib import suppress

from coopd.api import Frame
from coopd.config.load import from_table
from coopd.daemon.channel import Channel
from coopd.daemon.live_stream import LiveStream
from coopd.daemon.messages import Health, Reconfigure, Reconfigured
from coopd.daemon.pulse import Pulse
from coopd.engine.budget import Budget
from coopd.engine.pipeline import Pipeline
from coopd.sources.address import Address
from coopd.sources.camera import Connection, OfflineError
from coopd.sources.watchman import TROUBLES, Watchman
from coopd.store.entries import Fault

POLL_S = 0.2
FIRST_RETRY_S, LONGEST_RETRY_S = 0.5, 10.0
STEADY_S = 10.0
"""A connection that lasted this long starts the back-off afresh."""
READER_GRACE_S = 3.0
PASSING_TROUBLES = "covered", "grey_frames"
"""After these the view is the same again, so the stream waits for it."""


class CameraWork:
    def __init__(self, channel: Channel, pulse: Pulse, pipeline: Pipeline, source: str) -> None:
        self._channel, self._pulse, self._pipeline, self._source = channel, pulse, pipeline, source
        self._zones = pipeline.config.view(source).zones
        self._watchman = Watchman(self._zones)
        self._budget = Budget(pipeline.config.tracking.rate_hz)
        self._live: LiveStream | None = None
        self._health: tuple[str, ...] | None = None
        self._last_arrival = time.monotonic()
        self._stopping = False

    def run(self) -> None:
        """Returns after SIGTERM, or when only a new process will free the reader."""
        signal.signal(signal.SIGTERM, lambda *_: setattr(self, "_stopping", True))
        config, retry_s = self._pipeline.config, FIRST_RETRY_S
        address = Address.of(config.sources[self._source])
        while not self._stopping:
            began, connection = time.monotonic(), Connection(address, config.daemon.offline_s)
            try:
                self._watch(connection)
            except OfflineError as error:
                self._tell("source_offline", "disconnected", str(error), self._last_arrival)
            if self._live:
                self._live.lose_connection()
            if self._stopping or not self._close(connection):
                break
            if self._last_arrival - began > STEADY_S:
                retry_s = FIRST_RETRY_S
            self._rest(retry_s)
            retry_s = min(2 * retry_s, LONGEST_RETRY_S)
        self._end_stream()

    def _watch(self, connection: Connection) -> None:
        pulse, dropped, waited_s = self._pulse, 0, 0.0
        while not self._stopping:
            self._upkeep()
            asked = time.monotonic()
            frame = connection.take(POLL_S, self._zones)
            taken = time.monotonic()
            waited_s += taken - asked
            if frame is None:
                continue
            self._last_arrival = connection.arrived
            if self._is_fit(frame):
                self._process(frame)
            now, newly = time.monotonic(), connection.dropped - dropped
            self._budget.note(now - taken, waited_s, newly)
            dropped, waited_s = dropped + newly, 0.0
            pulse.frames += 1
            pulse.dropped_frames += newly
            pulse.lag_s = max(pulse.lag_s, now - connection.arrived)
            pulse.pace = self._budget.pace

    def _is_fit(self, frame: Frame) -> bool:
        is_fit = self._watchman.admits(frame, self._last_arrival)
        if trouble := self._watchman.trouble:
            self._tell("source_degraded", trouble, TROUBLES[trouble], self._watchman.since)
            if trouble not in PASSING_TROUBLES:
                self._end_stream()
        elif self._health != ():
            self._health = ()
            self._channel.send(Health(None))
        return is_fit

    def _process(self, frame: Frame) -> None:
        if self._live and not self._live.takes(frame):
            self._end_stream()
        if self._live is None:
            self._budget = Budget(self._budget.rate_hz, self._budget.pace)
            parts = self._channel, self._pipeline, self._source, self._budget
            self._live = LiveStream(*parts, self._last_arrival)
        self._live.process(frame, self._last_arrival)

    def _end_stream(self) -> None:
        if self._live:
            is_frozen = self._watchman.trouble == "frozen"
            self._live.close(self._watchman.still_since if is_frozen else None)
            self._live = None

    def _upkeep(self) -> None:
        """What is due whether or not frames come."""
        self._pulse.beat()
        if self._live and self._live.is_overdue:
            self._end_stream()
        with suppress(TimeoutError):
            self._reconfigure(self._channel.receive(Reconfigure, 0))

    def _reconfigure(self, order: Reconfigure) -> None:
        config = from_table(tomllib.loads(order.toml), self._pipeline.config.places.config_file)
        self._pipeline.reconfigure(config, self._source, self._live.stream if self._live else None)
        if (zones := config.view(self._source).zones) != self._zones:
            self._zones, self._watchman = zones, Watchman(zones)
        self._channel.send(Reconfigured(self._pipeline.provenance(self._source)))

    def _tell(self, kind: str, reason: str, message: str, since: float) -> None:
        if self._health != (kind, reason, message):
            self._health = kind, reason, message
            since_s = time.monotonic() - since
            self._channel.send(Health(Fault(self._source, kind, "", (reason,), message, since_s)))

    def _close(self, connection: Connection) -> bool:
        for _ in range(round(READER_GRACE_S / POLL_S)):
            self._upkeep()
            if connection.close(POLL_S):
                return True
        return False

    def _rest(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while not self._stopping and time.monotonic() < until:
            self._upkeep()
            time.sleep(POLL_S)
