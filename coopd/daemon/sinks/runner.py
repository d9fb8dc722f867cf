"""The daemon's side of one sink: it watches over the worker, and reports its troubles."""

import time
from dataclasses import replace

from coopd.daemon.ipc.snapshot import SinkStatus
from coopd.daemon.picture_cache import PictureCaches
from coopd.daemon.settings import RunSettings
from coopd.daemon.workers.messages import (
    CropWanted,
    EarlyWanted,
    Sending,
    SinkSetup,
    SinkStatsReport,
    StillWanted,
)
from coopd.daemon.workers.process import WorkerProcess
from coopd.daemon.workers.runner import Runner
from coopd.daemon.write_queue import WriteQueue
from coopd.errors import CoopdError
from coopd.store.entries import SourceFault

SOURCE = "coopd"
"""The source of a sink's health events."""
WIND_DOWN_S = 2.0
PATIENCE = 2
"""A sink waits on other machines, so it may be silent for this many times `hang_s`."""
MISSED = "it was away for longer than the change log is kept, so some events were never sent"


class SinkRunner(Runner[SinkSetup]):
    """Supervises a sink's worker, and answers its requests for pictures and early events."""

    def __init__(
        self,
        name: str,
        destination: str,
        settings: RunSettings,
        queue: WriteQueue,
        caches: PictureCaches,
    ) -> None:
        super().__init__(name, [], SinkSetup(*settings.of([]), name=name), settings, queue)
        self.sink = SinkStatus(name, destination)
        self._caches = caches
        self._failing_since_s: float | None = None
        self._has_missed = False

    @property
    def _patience_s(self) -> float:
        return PATIENCE * self.settings.config.daemon.hang_s

    def _serve(self, worker: WorkerProcess) -> None:
        self.setup = replace(self.setup, suspect=None)
        while not self.stopping.is_set():
            self._health.review_store()
            self._step(worker)
        self._wind_down(worker, WIND_DOWN_S)

    def _on_loss(self, cause: str, silent_s: float, *, by_plugin: bool) -> None:
        self._fail("crashed", f"its worker {cause}", at_once=True)

    def _on_load_error(self, error: CoopdError) -> None:
        self._fail("not_loaded", str(error), at_once=True)

    def _handle(self, worker: WorkerProcess, report: object) -> None:
        match report:
            case CropWanted(passage):
                worker.send(self._caches.crops.find(passage))
            case StillWanted(event):
                worker.send(self._caches.still(event))
            case EarlyWanted(after):
                worker.send(self._queue.early_changes(after))
            case Sending(key):
                self.setup = replace(self.setup, suspect=key)
            case SinkStatsReport():
                self._review(report)

    def _review(self, beat: SinkStatsReport) -> None:
        now = beat.stats
        self.sink = replace(
            self.sink, waiting=now.waiting, delivered=now.delivered, given_up=now.given_up
        )
        if now.missed and not self._has_missed:
            self._health.mark(
                SourceFault(SOURCE, "plugin_fault", f"{self.label} log", ("missed",), MISSED)
            )
        self._has_missed = now.missed
        if beat.outage:
            self._fail("unreachable", beat.outage)
        elif now.refusal:
            self._fail("refused", now.refusal)
        else:
            self.sink = replace(self.sink, state="online", problem=None)
            self._failing_since_s = None
            self._health.close(SOURCE, "plugin_fault", self.label)

    def _fail(self, reason: str, problem: str, *, at_once: bool = False) -> None:
        """Show a failure in the status, and open an event if it lasts for `offline_s`."""
        self.sink = replace(self.sink, state="failing", problem=problem)
        self._failing_since_s = self._failing_since_s or time.monotonic()
        since_s = time.monotonic() - self._failing_since_s
        if at_once or since_s >= self.settings.config.daemon.offline_s:
            message = f"sink {self.label}: {problem}"
            self._health.open(
                SourceFault(SOURCE, "plugin_fault", self.label, (reason,), message, since_s)
            )
