"""A worker's loop for one camera: read a frame, check it, process it, and connect again."""

import base64
import signal
import time
import tomllib
from contextlib import suppress

from coopd.api import Frame
from coopd.config.load import from_table
from coopd.daemon.camera.live_stream import LiveStream
from coopd.daemon.ipc.snapshot import LiveJpeg
from coopd.daemon.workers.channel import Channel
from coopd.daemon.workers.heartbeat import Heartbeat
from coopd.daemon.workers.messages import CameraHealth, Reconfigure, Reconfigured, SendPictures
from coopd.engine.budget import Budget
from coopd.engine.pipeline import Pipeline
from coopd.pictures import jpeg_bytes
from coopd.resilience import Backoff
from coopd.sources.address import Address
from coopd.sources.camera import CameraConnection, OfflineError
from coopd.sources.connect import REFUSED_LOGIN
from coopd.sources.stabiliser import Stabiliser
from coopd.sources.tamper import TROUBLES, TamperDetector
from coopd.store.entries import SourceFault

POLL_S = 0.2
STEADY_S = 10.0
"""A connection that lasted this long starts the back-off afresh."""
READER_GRACE_S = 3.0
PASSING_TROUBLES = "covered", "grey_frames"
"""After these the view is the same again, so the stream waits for it."""
NOTABLE_SHIFT = 0.03
NO_KEY_FRAME = "no key frame has come yet; set the camera to send one every 2 s"
SHIFTED = "the view has shifted, and the zones follow it; aim the camera back, or redraw them"
ELSEWHERE = "the view has changed, so the zones rest; aim the camera back, or check them and reload"


class CameraWork:
    """Feeds one camera's frames through stabilisation and tamper detection to the pipeline."""

    def __init__(
        self, channel: Channel, heartbeat: Heartbeat, pipeline: Pipeline, source: str
    ) -> None:
        self._channel, self._heartbeat, self._pipeline, self._source = (
            channel,
            heartbeat,
            pipeline,
            source,
        )
        self._budget = Budget(pipeline.config.tracking.rate_hz)
        self._live: LiveStream | None = None
        self._told: object = None
        self._last_arrival = time.monotonic()
        self._stopping = False
        self._picture_every_s: float | None = None
        self._pictured = 0.0
        self._learn_view()

    def run(self) -> None:
        """Watch until SIGTERM, or until a reader is stuck and only a new process will free it."""
        signal.signal(signal.SIGTERM, lambda *_: setattr(self, "_stopping", True))
        config = self._pipeline.config
        source = config.sources[self._source]
        # Many cameras lock a user out for half an hour after five wrong logins.
        address, retry, login = Address.of(source), Backoff(0.5, 10.0), Backoff(300.0, 1800.0)
        while not self._stopping:
            began, cause = time.monotonic(), None
            connection = CameraConnection(address, source, config.daemon.offline_s)
            try:
                self._watch(connection)
            except OfflineError as error:
                cause = str(error)
                self._tell("source_offline", ("disconnected",), cause, self._last_arrival)
            if self._live:
                self._live.lose_connection()
            if self._stopping or not self._close(connection):
                break
            if self._last_arrival - began > STEADY_S:
                retry.reset()
                login.reset()
            self._rest((login if cause == REFUSED_LOGIN else retry).next_s())
        self._end_stream()

    def _learn_view(self) -> None:
        """Take the next frames as the view that the zones were drawn on."""
        self._zones = self._pipeline.config.view(self._source).zones
        self._tamper, self._stabiliser = TamperDetector(self._zones), Stabiliser(self._zones)
        self._zones_suspended, self._views = False, 0

    def _watch(self, connection: CameraConnection) -> None:
        heartbeat, dropped, waited_s = self._heartbeat, 0, 0.0
        while not self._stopping:
            self._upkeep()
            asked = time.monotonic()
            frame = connection.take(POLL_S)
            taken = time.monotonic()
            waited_s += taken - asked
            heartbeat.key_interval_s = connection.key_interval_s
            if frame is None:
                if connection.awaits_key_frame:
                    self._tell(
                        "source_degraded", ("no_key_frame",), NO_KEY_FRAME, self._last_arrival
                    )
                continue
            self._last_arrival = connection.arrived
            frame = self._stabiliser.apply(frame, connection.arrived)
            if self._is_fit(frame, connection.key_frames):
                self._process(frame)
            self._send_picture(frame)
            now, newly = time.monotonic(), connection.dropped - dropped
            self._budget.note(now - taken, waited_s, newly)
            dropped, waited_s = dropped + newly, 0.0
            heartbeat.frames += 1
            heartbeat.dropped_frames += newly
            heartbeat.lag_s = max(heartbeat.lag_s, now - connection.arrived)
            heartbeat.pace = self._budget.pace

    def _send_picture(self, frame: Frame) -> None:
        every_s, arrived = self._picture_every_s, self._last_arrival
        if every_s is not None and arrived - self._pictured >= every_s:
            self._pictured = arrived
            self._channel.send(
                LiveJpeg(arrived, base64.b64encode(jpeg_bytes(frame.rgb())).decode())
            )

    def _is_fit(self, frame: Frame, key_frames: int) -> bool:
        """Whether to analyse a frame. It reports tampering, and suspends zones on a new view."""
        tamper, now = self._tamper, self._last_arrival
        is_fit = tamper.admits(frame, now, key_frames)
        is_new_view, self._views = tamper.views != self._views, tamper.views
        rests = (self._zones_suspended or is_new_view) and not self._stabiliser.recognises
        if rests != self._zones_suspended:
            self._zones_suspended = rests
            self._end_stream()
        if trouble := tamper.trouble:
            self._tell("source_degraded", (trouble,), TROUBLES[trouble], tamper.since)
            if trouble not in PASSING_TROUBLES:
                self._end_stream()
        elif rests or max(map(abs, self._stabiliser.shift)) >= NOTABLE_SHIFT:
            message = ELSEWHERE if rests else SHIFTED
            self._tell("source_degraded", ("moved", "still_analysed"), message, now)
        elif self._told != ():
            self._told = ()
            self._channel.send(CameraHealth(None))
        return is_fit

    def _process(self, frame: Frame) -> None:
        if self._live and not self._live.takes(frame):
            self._end_stream()
        if self._live is None:
            self._budget = Budget(self._budget.rate_hz, self._budget.pace)
            parts = self._channel, self._pipeline, self._source, self._budget
            self._live = LiveStream(
                *parts, self._last_arrival, zones_suspended=self._zones_suspended
            )
        self._live.process(frame, self._last_arrival)

    def _end_stream(self) -> None:
        if self._live:
            is_frozen = self._tamper.trouble == "frozen"
            self._live.close(self._tamper.still_since if is_frozen else None)
            self._live = None

    def _upkeep(self) -> None:
        """What is due whether or not frames come."""
        self._heartbeat.beat()
        if self._live and self._live.is_overdue:
            self._end_stream()
        with suppress(TimeoutError):
            match self._channel.receive(Reconfigure | SendPictures, 0):
                case Reconfigure(toml):
                    self._reconfigure(toml)
                case SendPictures(every_s):
                    self._picture_every_s = every_s

    def _reconfigure(self, toml: str) -> None:
        config = from_table(tomllib.loads(toml), self._pipeline.config.places.config_file)
        self._pipeline.reconfigure(config, self._source, self._live.stream if self._live else None)
        if config.view(self._source).zones != self._zones:
            self._learn_view()
        self._channel.send(Reconfigured(self._pipeline.provenance(self._source)))

    def _tell(self, kind: str, reasons: tuple[str, ...], message: str, since: float) -> None:
        """Report a fault to the daemon, unless it is the one last reported."""
        if self._told != (kind, reasons, message):
            self._told = kind, reasons, message
            since_s = time.monotonic() - since
            self._channel.send(
                CameraHealth(SourceFault(self._source, kind, "", reasons, message, since_s))
            )

    def _close(self, connection: CameraConnection) -> bool:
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
