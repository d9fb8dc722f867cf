"""A worker's loop for one sink: connect, deliver, and connect again."""

import logging
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from pydantic import SecretStr

from coopd.api import (
    AlertSettings,
    BaseSink,
    DatabaseSink,
    Settings,
    Sink,
    SinkSettings,
    SourceState,
    read_secret,
)
from coopd.config.schema import Config
from coopd.daemon import control
from coopd.daemon.channel import Channel
from coopd.daemon.messages import CropWanted, Loaded, Sending, Setup, SinkBeat
from coopd.daemon.sink_runner import SOURCE
from coopd.delivery.alerts import AlertCourier
from coopd.delivery.copies import CopyCourier
from coopd.delivery.courier import Courier, describe
from coopd.delivery.progress import ProgressFile
from coopd.engine.plan import Plan
from coopd.errors import CoopdError
from coopd.records import ShotOffer
from coopd.store.database import Connection, reading
from coopd.store.fleet.connection import Server

log = logging.getLogger(__name__)

POLL_S = 0.1
"""A tenth of the time that a hand-off may take."""
BEAT_S = 0.5
FIRST_RETRY_S, LONGEST_RETRY_S = 0.5, 10.0
MAX_PROBLEM_CHARACTERS = 300


def serve_sinks(channel: Channel, config: Config, setup: Setup) -> None:
    """Check the sinks and name them, or else run the one that the order names."""
    with reading(config.places.state_dir) as db:
        db.rollback()
        plan = Plan(config)
        if setup.list_sinks:
            plan.check_sinks_sources()
        works = {kind.name: SinkWork(channel, plan, kind) for kind in plan.sinks}
        if setup.sink is None:
            channel.send(Loaded((), {name: work.check() for name, work in works.items()}))
            return
        courier = works[setup.sink].make_courier(db, setup.suspect)
        channel.send(Loaded(()))
        works[setup.sink].run(courier)


class SinkWork:
    def __init__(self, channel: Channel, plan: Plan, kind: type[BaseSink[Any]]) -> None:
        self._channel, self._kind, self._settings = channel, kind, plan.settings(kind)
        self._config, self._state_dir = plan.config, plan.config.places.state_dir
        self._file = ProgressFile(self._state_dir, kind.name)
        self._secrets = sorted(_secrets(self._settings), key=len, reverse=True)
        self._problem: str | None = None
        self._stopping = False
        self._beaten_s = 0.0

    def check(self) -> str:
        """Its destination. Only a fault in the settings may keep the cameras from starting."""
        try:
            self._kind(self._settings)
        except CoopdError as error:
            raise CoopdError(f"plugin {self._kind.name}: {self.masked(str(error))}") from None
        except Exception:
            pass  # Its own worker will meet the same, and report it.
        with suppress(CoopdError):
            self._file.load()
        if isinstance(self._settings, AlertSettings):
            for name in sorted(set(self._settings.sources) - {*self._config.sources, SOURCE}):
                log.warning(
                    "%s waits for a source %s, which is not configured", self._kind.name, name
                )
        assert isinstance(self._settings, SinkSettings)
        return self._settings.destination

    def make_courier(self, db: Connection, suspect: str | None) -> Courier:
        try:
            sink = self._kind(self._settings)
        except Exception as error:
            raise CoopdError(self.masked(describe(error))) from None
        if isinstance(sink, DatabaseSink):
            server = Server(sink.url, sink.password)
            return CopyCourier(server, sink.settings.site, db, self._file.load().box)
        assert isinstance(sink, Sink)
        return AlertCourier(sink, db, self._file, self, suspect)

    def run(self, courier: Courier) -> None:
        """Returns after SIGTERM."""
        signal.signal(signal.SIGTERM, lambda *_: setattr(self, "_stopping", True))
        retry_s = FIRST_RETRY_S
        while not self._stopping:
            try:
                courier.connect()
                while not self._stopping:
                    is_busy = courier.step()
                    self._problem, retry_s = None, FIRST_RETRY_S
                    self._rest(courier, 0 if is_busy else POLL_S)
            except Exception as error:
                self._problem = describe(error)
            with suppress(Exception):
                courier.disconnect()
            self._rest(courier, retry_s)
            retry_s = min(2 * retry_s, LONGEST_RETRY_S)

    def find_crop(self, stream: int, number: int) -> ShotOffer | None:
        self._channel.send(CropWanted(stream, number))
        offer: ShotOffer | None = self._channel.receive(ShotOffer | None)
        return offer

    def sources(self) -> Sequence[SourceState]:
        live = control.snapshot(self._state_dir)
        return [
            SourceState(source.name, source.state, source.figures.people_in_view, ())
            for source in (live.sources if live else ())
        ]

    def sending(self, key: str | None) -> None:
        self._channel.send(Sending(key))

    def masked(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return text[:MAX_PROBLEM_CHARACTERS]

    def _rest(self, courier: Courier, seconds: float) -> None:
        until_s = time.monotonic() + seconds
        while not self._stopping:
            if time.monotonic() - self._beaten_s >= BEAT_S:
                self._beaten_s = time.monotonic()
                outage = self._problem and self.masked(self._problem)
                self._channel.send(SinkBeat(courier.standing(), outage))
            if time.monotonic() >= until_s:
                return
            time.sleep(POLL_S)


def _secrets(settings: Settings) -> Iterator[str]:
    """What a library's error might quote."""
    for name, value in settings:
        if isinstance(value, SecretStr):
            yield from filter(None, [value.get_secret_value()])
        elif name.endswith("_credential") and isinstance(value, str):
            yield from filter(None, [read_secret(None, value)])
