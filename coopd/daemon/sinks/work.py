"""A worker's loop for one sink: connect, deliver, and connect again."""

import logging
import math
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import SecretStr

from coopd.api import Settings
from coopd.api.sink import SinkSettings
from coopd.api.sinks import AlertSettings, Sink, SourceState, UnreachableError, read_secret
from coopd.daemon.ipc import control
from coopd.daemon.sinks.runner import SOURCE
from coopd.daemon.workers.channel import Channel
from coopd.daemon.workers.heartbeat import BEAT_S
from coopd.daemon.workers.messages import (
    CropWanted,
    EarlyWanted,
    Loaded,
    Sending,
    SinkStatsReport,
    StillWanted,
)
from coopd.delivery.alerts import AlertDriver
from coopd.delivery.copies import CopyDriver
from coopd.delivery.driver import SinkDriver, describe
from coopd.delivery.early import EarlyChange
from coopd.delivery.postgresql import Postgresql
from coopd.delivery.progress import ProgressFile
from coopd.engine.plan import Plan
from coopd.errors import CoopdError
from coopd.records import ShotOffer
from coopd.resilience import Backoff
from coopd.store.database import DATABASE, identity, reading
from coopd.store.fleet.connection import Server
from coopd.text import masked

log = logging.getLogger(__name__)

POLL_S = 0.1
"""How often the change log is read. It adds to the delay of every message."""
MAX_RETRY_AFTER_S = 3600.0
MAX_PROBLEM_CHARACTERS = 300
COPY_KEPT = (
    "the box's database was replaced, and the copy is left as it is; a reload makes it lose what "
    "the box lost, unless the box is given a new `site` first"
)


def check_sinks(channel: Channel, plan: Plan) -> dict[str, str]:
    """Check the enabled sinks' settings, and return where each sends."""
    plan.check_sinks_sources()
    return {kind.name: SinkWork(channel, plan, kind.name).check() for kind in plan.sinks}


class SinkWork:
    """Runs one sink's `SinkDriver`, with backoff. It is also the driver's `SinkHost`."""

    def __init__(self, channel: Channel, plan: Plan, name: str) -> None:
        kind = next(each for each in plan.sinks if each.name == name)
        self._channel, self._kind, self._settings = channel, kind, plan.settings(kind)
        self._config, self._state_dir = plan.config, plan.config.places.state_dir
        self._file = ProgressFile(self._state_dir, kind.name)
        self._secrets = sorted(_secrets(self._settings), key=len, reverse=True)
        self._problem: str | None = None
        self._stopping = False
        self._beaten_s = 0.0
        self._opened: dict[Path, tuple[int, int] | None] = {}
        """The identity of each file whose replacement ends the present connection."""

    def check(self) -> str:
        """Check the sink's settings, and return its destination.

        Only a fault in the settings raises, as that keeps the cameras from starting.
        """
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

    def run(self, suspect: str | None) -> None:
        """Deliver until SIGTERM. `suspect` is the message that the last worker was lost on."""
        signal.signal(signal.SIGTERM, lambda *_: setattr(self, "_stopping", True))
        try:
            sink = self._kind(self._settings)
        except Exception as error:
            raise CoopdError(self.masked(describe(error))) from None
        progress = self._file.load()
        self._channel.send(Loaded())
        # A new database that is opened beside the old one's journal stays locked against the
        # writer, so an alert sink lets go of it when the writer deletes that journal.
        names = [DATABASE] if isinstance(sink, Postgresql) else [DATABASE, f"{DATABASE}-wal"]
        while not self._stopping:  # Once for each database that the state folder holds in turn.
            self._opened = {file: identity(file) for file in map(self._state_dir.joinpath, names)}
            with reading(self._state_dir) as db:
                db.rollback()
                if isinstance(sink, Postgresql):
                    server = Server(sink.url, sink.password)
                    self._deliver(copy := CopyDriver(server, sink.settings.site, db, progress.box))
                    self._problem = COPY_KEPT
                    self._rest(copy, math.inf)
                else:
                    assert isinstance(sink, Sink)
                    self._deliver(AlertDriver(sink, db, self._file, progress, self, suspect))

    def find_crop(self, passage: int) -> ShotOffer | None:
        self._channel.send(CropWanted(passage))
        offer: ShotOffer | None = self._channel.receive(ShotOffer | None)
        return offer

    def find_still(self, event: int) -> str | None:
        self._channel.send(StillWanted(event))
        jpeg: str | None = self._channel.receive(str | None)
        return jpeg

    def early_changes(self, after: int) -> list[EarlyChange]:
        self._channel.send(EarlyWanted(after))
        changes: list[EarlyChange] = self._channel.receive(list[EarlyChange])
        return changes

    def sources(self) -> Sequence[SourceState]:
        live = control.snapshot(self._state_dir)
        return [
            SourceState(source.name, source.state, source.figures.people_in_view, (), source.blind)
            for source in (live.sources if live else ())
        ]

    def sending(self, key: str | None) -> None:
        self._channel.send(Sending(key))

    def masked(self, text: str) -> str:
        return masked(text, self._secrets)[:MAX_PROBLEM_CHARACTERS]

    def _deliver(self, driver: SinkDriver) -> None:
        retry = Backoff(0.5, 10.0)
        while self._goes_on():
            asked_s = 0.0
            try:
                driver.connect()
                while self._goes_on():
                    is_busy = driver.step()
                    self._problem = None
                    retry.reset()
                    self._rest(driver, 0 if is_busy else POLL_S)
            except Exception as error:
                self._problem = describe(error)
                asked_s = error.retry_after_s if isinstance(error, UnreachableError) else 0.0
            with suppress(Exception):
                driver.disconnect()
            self._rest(driver, max(retry.next_s(), min(asked_s, MAX_RETRY_AFTER_S)))

    def _goes_on(self) -> bool:
        is_same = all(identity(file) == held for file, held in self._opened.items())
        return is_same and not self._stopping

    def _rest(self, driver: SinkDriver, seconds: float) -> None:
        until_s = time.monotonic() + seconds
        while not self._stopping:
            if time.monotonic() - self._beaten_s >= BEAT_S:
                self._beaten_s = time.monotonic()
                outage = self._problem and self.masked(self._problem)
                self._channel.send(SinkStatsReport(driver.stats(), outage))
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
