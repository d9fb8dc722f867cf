"""The daemon's main process: it holds the writer and the runners, and answers to signals.

It loads no plugin and no model. The main thread never waits for the store, so that SIGTERM and the
watchdog work whatever else is stuck.
"""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing, suppress
from typing import Any

from coopd.api import Zone
from coopd.daemon import systemd
from coopd.daemon.camera.runner import CameraRunner
from coopd.daemon.folders.team import LeadRunner
from coopd.daemon.ipc.server import Service
from coopd.daemon.ipc.snapshot import LiveJpeg, Snapshot
from coopd.daemon.linking import Linking
from coopd.daemon.settings import RunSettings
from coopd.daemon.sinks.dispatch import Dispatch
from coopd.daemon.workers.messages import FilesSetup
from coopd.daemon.workers.process import TICK_S, WorkerProcess
from coopd.daemon.workers.runner import Runner, StoppedError, load, retire
from coopd.daemon.write_queue import WriteQueue
from coopd.errors import CoopdError
from coopd.models.cpus import available_cpus
from coopd.store.writer import Writer

log = logging.getLogger(__name__)

STOP_S = 7.0
"""After this the process just exits. The next start closes whatever was left open."""
UPKEEP_S = 60.0
STUCK_S = 900.0
"""If one change of the store takes this long, the daemon itself is hung."""
DRAIN_S = 2.0


class Supervisor:
    """Starts, reloads and stops the daemon.

    The main thread takes signals and pings the watchdog. A manager thread does the rest.
    """

    def __init__(self, settings: RunSettings, reread: Callable[[], RunSettings]) -> None:
        self._settings, self._reread = settings, reread
        self._runners: list[Runner[Any]] = []
        self._stopping = threading.Event()
        self._stop_asked = self._reload_asked = False
        self._reloads = 0
        self._reload_error: str | None = None
        self._failure: BaseException | None = None
        self._started = self._last_upkeep = time.monotonic()
        self._last_step: Future[bool] | None = None

    def run(self) -> None:
        """Run until SIGTERM or SIGINT. Raises `CoopdError` if it cannot start or go on."""
        # Handlers set plain flags: one that took a lock could deadlock the thread it interrupts.
        for number in signal.SIGTERM, signal.SIGINT:
            signal.signal(number, lambda *_: setattr(self, "_stop_asked", True))
        signal.signal(signal.SIGHUP, lambda *_: setattr(self, "_reload_asked", True))
        threading.excepthook = lambda failure: setattr(self, "_failure", failure.exc_value)

        state_dir = self._settings.config.places.state_dir
        with Writer(state_dir, "coopd run", recover=False) as writer:
            self._queue = WriteQueue(writer)
            self._queue.submit(
                Writer.recover
            )  # A full disk must not keep the cameras from starting.
            self._linking = Linking(self._queue)
            self._dispatch = Dispatch(self._queue, self._snapshot)
            self._service = Service(
                writer, self._dispatch.caches, self._snapshot, self._rescan, self._pictures
            )
            with closing(self._queue), closing(self._service):
                manager = threading.Thread(target=self._manage, name="manager", daemon=True)
                manager.start()
                self._keep_watch()
                self._stop(manager)
        if self._failure:
            raise self._failure

    def _keep_watch(self) -> None:
        """Ping systemd's watchdog, except while the store is stuck or a source's worker stalls."""
        while not (self._stop_asked or self._failure):
            is_stuck = self._queue.busy_s > STUCK_S
            if not is_stuck and not any(runner.is_stalled for runner in self._runners):
                systemd.notify("WATCHDOG=1")
            time.sleep(systemd.ping_interval_s())

    def _stop(self, manager: threading.Thread) -> None:
        systemd.notify("STOPPING=1")
        log.info("stopping")
        signal.signal(signal.SIGALRM, lambda *_: os._exit(1 if self._failure else 0))
        signal.setitimer(signal.ITIMER_REAL, STOP_S)
        self._stopping.set()
        for runner in self._runners:
            runner.stopping.set()
        manager.join()

    def _manage(self) -> None:
        try:
            with suppress(StoppedError):
                self._start()
                while True:
                    self._upkeep()
                    self._pause()
                    if self._reload_asked:
                        self._reload()
        finally:
            retire(self._runners)
            self._linking.close()
            self._queue.drain(DRAIN_S)
            self._dispatch.close()

    def _start(self) -> None:
        self._dispatch.adopt(self._settings, self._pause)
        self._adopt(self._settings)
        while not all(runner.has_loaded for runner in self._runners):
            self._pause()
            for runner in self._runners:
                if runner.load_error and not runner.has_loaded:
                    raise runner.load_error
        for source in self._snapshot().sources:
            log.info("%s: watching %s", source.name, source.address)
        log.info("ready")
        self._announce()

    def _upkeep(self) -> None:
        """Retention goes a step at a time, so that it holds up no live event."""
        self._service.keep_listening()
        last = self._last_step
        if last and not last.done():
            return
        has_more = last and not last.exception() and last.result()
        if has_more or last is None or time.monotonic() - self._last_upkeep >= UPKEEP_S:
            privacy = self._dispatch.with_grace(self._settings.config.privacy)
            self._last_step = self._queue.submit(lambda writer: writer.maintain(privacy, steps=1))
            self._last_upkeep = time.monotonic()

    def _reload(self) -> None:
        """Nothing changes unless a worker can load the whole new configuration."""
        self._reload_asked = False
        systemd.notify_reloading()
        try:
            settings = self._reread()
            if settings.config.places.state_dir != self._settings.config.places.state_dir:
                raise CoopdError("a new state_dir takes a restart")
            with closing(WorkerProcess("reload", settings.forks, settings.masked)) as trial:
                setup = FilesSetup(*settings.of(list(settings.config.sources)), threads=1)
                load(trial, setup, self._pause)
            self._dispatch.adopt(settings, self._pause)
        except CoopdError as error:
            self._reload_error = str(error)
            log.error("the old configuration stays in force: %s", error)
        else:
            if _hidden(settings) != _hidden(self._settings):
                self._dispatch.caches.clear()
            self._adopt(settings)
            self._reload_error = None
            log.info("configuration reloaded")
        self._reloads += 1
        self._announce()

    def _adopt(self, settings: RunSettings) -> None:
        """Start the runners that the settings call for, keeping those that they do not change."""
        cpus, cameras, caches = available_cpus(), len(settings.cameras), self._dispatch.caches
        linking = self._linking
        linking.adopt(settings.config)
        wanted: list[Runner[Any]] = [
            CameraRunner(source, max(1, cpus // cameras), settings, self._queue, caches, linking)
            for source in settings.cameras
        ]
        if settings.folders:
            wanted.append(LeadRunner(max(1, cpus - cameras), settings, self._queue, linking))
        old = self._runners
        runners = [next((each for each in old if each.stands_in_for(new)), new) for new in wanted]
        retire([runner for runner in old if runner not in runners])
        for runner in runners:
            if runner not in old:
                runner.thread.start()
        self._settings, self._runners = settings, runners

    def _pause(self) -> None:
        for cache in self._dispatch.caches:
            cache.expire()
        if self._stopping.wait(TICK_S):
            raise StoppedError

    def _announce(self) -> None:
        refusal = f"; reload refused: {self._reload_error}" if self._reload_error else ""
        names = ", ".join(self._settings.config.sources)
        systemd.notify("READY=1", f"STATUS=Watching {names}{refusal}")

    def _rescan(self) -> None:
        for runner in self._runners:
            if isinstance(runner, LeadRunner):
                runner.backlog.rescan()

    def _pictures(self, source: str, after: float, every_s: float) -> list[LiveJpeg]:
        cameras = (r for r in self._runners if isinstance(r, CameraRunner) and r.label == source)
        return [picture for camera in cameras for picture in camera.pictures(after, every_s)]

    def _snapshot(self) -> Snapshot:
        file = self._settings.config.places.config_file
        return Snapshot(
            pid=os.getpid(),
            uptime_s=round(time.monotonic() - self._started, 1),
            config_file=str(file) if file else None,
            reloads=self._reloads,
            reload_error=self._reload_error,
            store_error=self._queue.error,
            sources=[source for runner in self._runners for source in runner.status()],
            sinks=self._dispatch.status(),
        )


def _hidden(settings: RunSettings) -> list[Zone]:
    """The cameras' privacy zones. A picture that is older than one shows what it hides."""
    return [z for name in settings.cameras for z in settings.config.view(name).zones_of("privacy")]
