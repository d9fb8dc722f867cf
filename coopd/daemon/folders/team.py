"""The workers of the watched folders: a lead with every free core, and helpers for a backlog.

One stream cannot keep many cores busy. So while files wait that do not carry on from the lead's,
a helper with one thread is started for each further core.
"""

import logging
from dataclasses import replace

from coopd.daemon.folders.backlog import Backlog, Share
from coopd.daemon.folders.runner import FileRunner
from coopd.daemon.folders.watched_folder import WatchedFolder
from coopd.daemon.ipc.snapshot import SourceStatus, State, WorkerStats
from coopd.daemon.linking import Linking
from coopd.daemon.settings import RunSettings
from coopd.daemon.workers.messages import FilesSetup
from coopd.daemon.workers.process import TICK_S
from coopd.daemon.workers.runner import retire
from coopd.daemon.write_queue import WriteQueue
from coopd.errors import CoopdError

log = logging.getLogger(__name__)

NICENESS = 10
"""Cameras come before a backlog."""


class LeadRunner(FileRunner):
    """Runs the lead worker, watches the folders, and reports health for the whole team."""

    def __init__(
        self, cores: int, settings: RunSettings, queue: WriteQueue, linking: Linking
    ) -> None:
        sources, niceness = list(settings.folders), NICENESS if settings.cameras else 0
        setup = FilesSetup(*settings.of(sources), threads=cores, niceness=niceness)
        super().__init__("files", sources, setup, settings, queue)
        workers = settings.config.daemon.file_workers or cores
        self.backlog = Backlog(workers, settings, self._health, queue, linking)
        self.share, *others = self.backlog.shares
        self._helpers = [HelperRunner(self, share, queue) for share in others]

    def status(self) -> list[SourceStatus]:
        return list(map(self._status, self.backlog.folders.values()))

    def _status(self, folder: WatchedFolder) -> SourceStatus:
        verdict, team = self._health.verdict(folder.source), [self, *self._helpers]
        current = ((runner, runner.share.current) for runner in team)
        busy = {e.file: runner for runner, e in current if e and e.source == folder.source}
        file, runner = next(iter(busy.items()), (None, self))
        state: State = verdict.state or ("analysing" if file else "idle")
        if not verdict.is_blind and (runner.pid is None or (file and runner.is_stalled)):
            state = "stalled" if runner.pid else "starting"
        return SourceStatus(
            folder.source,
            "folder",
            str(folder.path),
            state,
            "; ".join(filter(None, [verdict.problem, folder.remark()])) or None,
            runner.pid,
            self.restarts,
            runner.figures if file else WorkerStats(plugins=self.figures.plugins),
            blind=verdict.is_blind,
            file=file,
            files_waiting=len(folder.ready.keys() - busy.keys()) + folder.changing,
            files_skipped=folder.listing.skipped,
        )

    def _run(self) -> None:
        self.backlog.start()
        for helper in self._helpers:
            helper.thread.start()
        try:
            super()._run()
        finally:
            retire(self._helpers)
            self.backlog.stop()

    def _tick(self) -> None:
        with self.backlog.lock:
            super()._tick()
            self.backlog.upkeep()


class HelperRunner(FileRunner):
    """Runs a single-threaded worker, but only while the backlog has files to spare."""

    idle_limit_s = 60.0

    def __init__(self, lead: LeadRunner, share: Share, queue: WriteQueue) -> None:
        super().__init__("files", (), replace(lead.setup, threads=1), lead.settings, queue)
        self.backlog, self.share = lead.backlog, share

    def _one_worker(self) -> None:
        while not self._is_needed():
            self.stopping.wait(TICK_S)
            self._tick()
        super()._one_worker()

    def _on_load_error(self, error: CoopdError) -> None:
        log.warning("files: a further worker could not start: %s", self.settings.masked(str(error)))

    def _is_needed(self) -> bool:
        """Helpers join one at a time, each once those before it are at work."""
        with self.backlog.lock:
            before = self.backlog.shares[: self.backlog.shares.index(self.share)]
            return all(each.claimed for each in before) and self.backlog.has_work_for(self.share)
