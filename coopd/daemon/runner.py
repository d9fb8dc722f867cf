"""A thread of the daemon that keeps one worker process alive."""

import logging
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any, TypeVar

from coopd.daemon.keeper import Keeper, StoppedError
from coopd.daemon.messages import Beat, Loaded, Refused, Setup
from coopd.daemon.process import TICK_S, WorkerLostError, WorkerProcess
from coopd.daemon.settings import RunSettings
from coopd.daemon.snapshot import Figures, SourceStatus
from coopd.errors import CoopdError
from coopd.store.entries import Fault
from coopd.store.writer import Writer

T = TypeVar("T")

log = logging.getLogger(__name__)

LOAD_S = 120.0
FIRST_RESTART_S, LONGEST_RESTART_S = 0.5, 60.0
BENCH_S = 3600.0
"""How long a plugin that took a worker down is left out before it gets another chance."""


class SetupError(CoopdError):
    """The configuration or the models are at fault, so starting again would not help."""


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


class Runner(ABC):
    """Its thread alone changes its fields; other threads only read them."""

    def __init__(
        self,
        label: str,
        sources: Sequence[str],
        setup: Setup,
        settings: RunSettings,
        keeper: Keeper,
    ) -> None:
        self.label, self.sources, self.setup, self.settings = label, sources, setup, settings
        self.thread = threading.Thread(target=self._run, name=label, daemon=True)
        self.stopping = threading.Event()
        self.has_loaded = False
        self.load_error: CoopdError | None = None
        self.restarts = 0
        self.figures = Figures()
        self.faults: dict[tuple[str, str, str], Fault] = {}
        """The open health events, by source, kind and subject."""
        self._keeper = keeper
        self._worker: WorkerProcess | None = None
        self._benched_until: dict[str, float] = {}
        self._last_suspect = ""
        self._restart_s = FIRST_RESTART_S

    @property
    def pid(self) -> int | None:
        return worker.pid if (worker := self._worker) else None

    @property
    def is_stalled(self) -> bool:
        """The pipeline owes an answer, and is halfway to being killed."""
        worker = self._worker
        return worker is not None and worker.silent_s >= self.settings.config.daemon.hang_s / 2

    def stands_in_for(self, successor: "Runner") -> bool:
        """Take a reload's new runner's place, if this one can. Benched plugins get a new chance."""
        return self.setup == successor.setup and not self._benched_until

    @abstractmethod
    def status(self) -> list[SourceStatus]: ...

    @abstractmethod
    def _serve(self, worker: WorkerProcess) -> None:
        """Use a loaded worker until it is lost, `_is_due` says so, or the runner is stopped."""

    @abstractmethod
    def _on_loss(self, cause: str, *, by_plugin: bool) -> None: ...

    def _tick(self) -> None:
        """Called several times a second while waiting."""
        if self.stopping.is_set():
            raise StoppedError

    def _run(self) -> None:
        with suppress(StoppedError):
            try:
                while True:
                    self._one_worker()
                    self._tick()
                    self.restarts += 1
            finally:
                for key in list(self.faults):
                    self._close_fault(*key)

    def _one_worker(self) -> None:
        with closing(WorkerProcess(self.label, self.settings.masked)) as worker:
            try:
                setup = replace(self.setup, benched=self._review_bench())
                analyzers = load(worker, setup, self._tick).analyzers
            except CoopdError as error:
                self._tick()
                self._on_load_error(error)
            else:
                self._use(worker, analyzers)
        for _ in range(round(self._restart_s / TICK_S)):
            self.stopping.wait(TICK_S)
            self._tick()
        self._restart_s = min(2 * self._restart_s, LONGEST_RESTART_S)

    def _use(self, worker: WorkerProcess, analyzers: Sequence[str]) -> None:
        self.has_loaded, self.load_error, self._worker = True, None, worker
        began = time.monotonic()
        for source in self.sources:
            self._close_fault(source, "source_offline", "worker")
        try:
            self._serve(worker)
        except WorkerLostError as error:
            # systemd signals the workers too, a moment before or after the daemon.
            self.stopping.wait(TICK_S)
            self._tick()
            log.warning("%s: the worker %s, and is replaced", self.label, error)
            suspect, earlier = worker.suspect(), self._last_suspect
            self._last_suspect = suspect
            # A kill may find any plugin running, so that takes the same one twice in a row.
            by_plugin = suspect in analyzers and (suspect == earlier or not worker.was_killed)
            if by_plugin:
                self._bench(suspect, str(error))
            self._on_loss(str(error), by_plugin=by_plugin)
        finally:
            self._worker, self.figures = None, Figures()
        if time.monotonic() - began > LONGEST_RESTART_S:
            self._restart_s = FIRST_RESTART_S

    def _on_load_error(self, error: CoopdError) -> None:
        self.load_error, message = error, self.settings.masked(str(error))
        if self.restarts:  # Before that, a daemon that is starting reports it and exits.
            for source in self.sources:
                self._open_fault(Fault(source, "source_offline", "worker", ("no_worker",), message))

    def _receive(self, worker: WorkerProcess) -> Any:
        """The next report other than a beat, or `None` if there is none yet."""
        report = worker.receive(self.settings.config.daemon.hang_s)
        if not isinstance(report, Beat):
            return report
        self.figures = report.figures
        return None

    def _bench(self, plugin: str, cause: str) -> None:
        self._benched_until[plugin] = time.monotonic() + BENCH_S
        message = f"the worker {cause} in plugin {plugin}, which is left out for an hour"
        for source in self.sources:
            self._open_fault(Fault(source, "plugin_fault", plugin, ("crashed",), message))

    def _is_due(self) -> bool:
        """A benched plugin's time is up, and it takes a new worker to bring it back."""
        return any(until < time.monotonic() for until in self._benched_until.values())

    def _review_bench(self) -> tuple[str, ...]:
        for plugin, until in list(self._benched_until.items()):
            if until < time.monotonic():
                del self._benched_until[plugin]
                for source in self.sources:
                    self._close_fault(source, "plugin_fault", plugin)
        return tuple(self._benched_until)

    def _store(self, change: Callable[[Writer], T]) -> T:
        return self._keeper.persist(change, self.stopping)

    def _open_fault(self, fault: Fault) -> None:
        key = fault.source, fault.kind, fault.subject
        known, self.faults[key] = self.faults.get(key), fault
        if known is None:
            log.warning("%s: %s: %s", fault.source, fault.kind, fault.message)
            self._store(lambda writer: writer.open_fault(fault))

    def _close_fault(self, source: str, kind: str, subject: str = "") -> None:
        if self.faults.pop((source, kind, subject), None):
            self._store(lambda writer: writer.close_fault(source, kind, subject))
            if not self.stopping.is_set():
                log.info("%s: %s is over", source, kind)

    def _fault_of(self, source: str) -> Fault | None:
        """The open fault that matters most: offline, then degraded, then a plugin's."""
        faults = [fault for fault in list(self.faults.values()) if fault.source == source]
        return max(faults, key=lambda fault: fault.kind, default=None)


def retire(runners: Sequence[Runner]) -> None:
    for runner in runners:
        runner.stopping.set()
    for runner in runners:
        runner.thread.join()
