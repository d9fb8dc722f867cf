"""Process supervision: a thread that keeps one worker alive, with exponential backoff.

A circuit breaker for each plugin quarantines one that keeps crashing or hanging the worker.
"""

import logging
import threading
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

from coopd.daemon.health import OFFLINE, Health
from coopd.daemon.ipc.snapshot import SourceStatus, WorkerStats
from coopd.daemon.settings import RunSettings
from coopd.daemon.workers.messages import Loaded, Refused, Setup, StatsReport
from coopd.daemon.workers.process import TICK_S, WorkerLostError, WorkerProcess
from coopd.daemon.write_queue import WriteQueue
from coopd.errors import CoopdError
from coopd.resilience import Backoff, CircuitBreaker
from coopd.store.entries import SourceFault

log = logging.getLogger(__name__)

LOAD_S = 120.0


class SetupError(CoopdError):
    """The configuration or the models are at fault, so starting again would not help."""


class StoppedError(Exception):
    """The thread was asked to stop while it waited."""


def load(worker: WorkerProcess, setup: Setup, tick: Callable[[], None]) -> Loaded:
    """Have a new worker load its plugins and models. Raises `CoopdError` if it cannot."""
    try:
        worker.send(setup)
        while (report := worker.receive(LOAD_S)) is None:
            tick()
    except WorkerLostError as error:
        raise CoopdError(f"a worker {error} while it loaded the plugins and models") from None
    if isinstance(report, Refused):
        raise SetupError(report.cause)
    assert isinstance(report, Loaded)
    return report


class Runner[S: Setup](ABC):
    """Supervises one worker. Its thread alone changes its fields; other threads only read them."""

    def __init__(
        self, label: str, sources: Sequence[str], setup: S, settings: RunSettings, queue: WriteQueue
    ) -> None:
        self.label, self.sources, self.setup, self.settings = label, sources, setup, settings
        self.thread = threading.Thread(target=self._run, name=label, daemon=True)
        self.stopping = threading.Event()
        self.has_loaded = False
        self.load_error: CoopdError | None = None
        self.restarts = 0
        self.figures = WorkerStats()
        self._queue, self._health = queue, Health(sources, queue)
        self._worker: WorkerProcess | None = None
        self._restart = Backoff(0.5, 60.0)
        self._breakers = defaultdict[str, CircuitBreaker](lambda: CircuitBreaker(tolerated=1))
        """A signal from outside can find any plugin running, so one loss is not enough."""
        self._quarantined: dict[str, str] = {}
        """The plugins that took a worker down, each with how."""

    @property
    def pid(self) -> int | None:
        return worker.pid if (worker := self._worker) else None

    @property
    def is_stalled(self) -> bool:
        """Whether the worker has been silent for half the time after which it is killed."""
        worker = self._worker
        return worker is not None and worker.silent_s >= self._patience_s / 2

    def stands_in_for(self, successor: Runner[Any]) -> bool:
        """Whether this runner can stay in place of the one that a reload made.

        One with failing plugins cannot, so that a reload gives them a new chance.
        """
        is_failing = self._quarantined or any(self._health.plugin_faults.values())
        return self.setup == successor.setup and not is_failing

    def status(self) -> list[SourceStatus]:
        """The state of each of its sources."""
        return []

    @abstractmethod
    def _serve(self, worker: WorkerProcess) -> None:
        """Use a loaded worker until it is lost, `_is_due` says so, or the runner is stopped."""

    @abstractmethod
    def _handle(self, worker: WorkerProcess, report: object) -> None:
        """Act on one report."""

    @abstractmethod
    def _on_loss(self, cause: str, silent_s: float, *, by_plugin: bool) -> None:
        """React to a worker that crashed or hung, before it is replaced."""

    @property
    def _patience_s(self) -> float:
        return self.settings.config.daemon.hang_s

    def _tick(self) -> None:
        """Called several times a second while waiting."""
        if self.stopping.is_set():
            raise StoppedError
        self._health.review_store()

    def _run(self) -> None:
        with suppress(StoppedError):
            try:
                while True:
                    self._one_worker()
                    for _ in range(round(self._restart.next_s() / TICK_S)):
                        self.stopping.wait(TICK_S)
                        self._tick()
                    self.restarts += 1
            finally:
                self._health.close_all()

    def _one_worker(self) -> None:
        now = time.monotonic()
        self._quarantined = {
            name: why
            for name, why in self._quarantined.items()
            if self._breakers[name].is_open(now)
        }
        with closing(
            WorkerProcess(self.label, self.settings.forks, self.settings.masked)
        ) as worker:
            try:
                loaded = load(
                    worker, replace(self.setup, quarantined=self._quarantined), self._tick
                )
            except CoopdError as error:
                self._tick()
                self._on_load_error(error)
            else:
                self._use(worker, loaded)

    def _use(self, worker: WorkerProcess, loaded: Loaded) -> None:
        self.has_loaded, self.load_error, self._worker = True, None, worker
        began = time.monotonic()
        for source in self.sources:
            self._health.close(source, OFFLINE, "worker")
        try:
            self._serve(worker)
            self._restart.reset()
        except WorkerLostError as error:
            # systemd signals the workers too, a moment before or after the daemon.
            self.stopping.wait(TICK_S)
            self._tick()
            log.warning("%s: the worker %s, and is replaced", self.label, error)
            culprit = worker.culprit(loaded.main_thread)
            if by_plugin := culprit in loaded.analyzers:
                self._breakers[culprit].fail(time.monotonic())
            if by_plugin and self._breakers[culprit].is_open(time.monotonic()):
                self._quarantined[culprit] = f"the worker {error} in it, so it is left out for now"
            self._on_loss(str(error), worker.silent_s, by_plugin=by_plugin)
        finally:
            self._worker, self.figures = None, WorkerStats()
        if time.monotonic() - began > self._restart.longest_s:
            self._restart.reset()

    def _on_load_error(self, error: CoopdError) -> None:
        self.load_error, message = error, self.settings.masked(str(error))
        if self.restarts:  # Before that, a daemon that is starting reports it and exits.
            for source in self.sources:
                self._health.open(SourceFault(source, OFFLINE, "worker", ("no_worker",), message))

    def _step(self, worker: WorkerProcess) -> object:
        """Handle the worker's next report, if one comes within a tick."""
        report = worker.receive(self._patience_s)
        if isinstance(report, StatsReport):
            self.figures = report.figures
        elif isinstance(report, Refused):
            raise WorkerLostError(f"gave up ({self.settings.masked(report.cause)})")
        elif report is not None:
            self._handle(worker, report)
        return report

    def _wind_down(self, worker: WorkerProcess, wait_s: float) -> None:
        """Ask the worker to end, and take its last reports."""
        worker.terminate()
        deadline = time.monotonic() + wait_s
        with suppress(WorkerLostError):
            while time.monotonic() < deadline:
                self._step(worker)

    def _is_due(self) -> bool:
        """A quarantine is over, and it takes a new worker to bring the plugin back."""
        now = time.monotonic()
        return not all(self._breakers[name].is_open(now) for name in self._quarantined)


def retire(runners: Sequence[Runner[Any]]) -> None:
    """Stop runners, and wait for their threads."""
    for runner in runners:
        runner.stopping.set()
    for runner in runners:
        runner.thread.join()
