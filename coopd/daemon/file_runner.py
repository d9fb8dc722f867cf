"""The daemon's side of the watched folders: one queue, one worker, and each file exactly once."""

import logging
import time
from collections import Counter, deque
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from coopd.daemon.keeper import Keeper, StoppedError
from coopd.daemon.ledger import reckon, stamp
from coopd.daemon.messages import Analyse, Changed, Describe, Described, Found, Refused
from coopd.daemon.process import WorkerProcess
from coopd.daemon.runner import FIRST_RESTART_S, Runner
from coopd.daemon.settings import RunSettings
from coopd.daemon.snapshot import Figures, SourceStatus, State
from coopd.sources.folder import Listing, Watcher
from coopd.store.entries import Fault, FileEntry
from coopd.text import counted

log = logging.getLogger(__name__)

NICENESS = 10
"""Cameras come before a backlog."""
MAX_CRASHES = 3
MAX_STARTS = 100
"""A power cut is not a file's fault, so these are many. They stop one that takes the box down."""


@dataclass
class Folder:
    path: Path
    watcher: Watcher
    ready: deque[FileEntry] = field(default_factory=deque)
    changing: int = 0
    device: int | None = None
    """The file system on which it last held videos."""


class FileRunner(Runner):
    def __init__(self, threads: int, settings: RunSettings, keeper: Keeper) -> None:
        sources = list(settings.folders)
        niceness = NICENESS if settings.cameras else 0
        setup = settings.setup(sources, threads=threads, niceness=niceness)
        super().__init__("files", sources, setup, settings, keeper)
        self._folders: dict[str, Folder] = {}
        self._turns = deque(sources)
        self._current: FileEntry | None = None
        self._crashes: Counter[str] = Counter()

    def rescan(self) -> None:
        for folder in list(self._folders.values()):
            folder.watcher.rescan()

    def status(self) -> list[SourceStatus]:
        return [self._status(source, folder) for source, folder in self._folders.items()]

    def _status(self, source: str, folder: Folder) -> SourceStatus:
        fault, current = self._fault_of(source), self._current
        file = current.file if current and current.source == source else None
        state: State = "idle" if self.pid else "starting"
        if fault and fault.kind == "source_offline":
            state = "offline"
        elif file:
            state = "stalled" if self.is_stalled else "analysing"
        return SourceStatus(
            source,
            "folder",
            str(folder.path),
            state,
            fault.message if fault else None,
            self.pid,
            self.restarts,
            self.figures if file else Figures(plugins=self.figures.plugins),
            file=file,
            files_waiting=len(folder.ready) + folder.changing,
        )

    def _run(self) -> None:
        paths, timing = self.settings.folders, self.settings.config.daemon
        every = set(map(str, paths.values()))
        self._folders = {
            source: Folder(path, Watcher(path, every, timing)) for source, path in paths.items()
        }
        super()._run()
        for folder in self._folders.values():
            folder.watcher.stop()

    def _serve(self, worker: WorkerProcess) -> None:
        try:
            while not self._is_due():
                self._tick()
                if entry := self._next():
                    self._current = entry
                    self._process(worker, entry)
                    self._crashes.pop(entry.file, None)
                    self._current = None
                else:
                    worker.idle()
        except StoppedError:
            if self._current:
                self._note(replace(self._current, state="waiting"))
            raise

    def _on_loss(self, cause: str, *, by_plugin: bool) -> None:
        entry, self._current = self._current, None
        if entry is None:
            return
        self._restart_s = FIRST_RESTART_S  # The file's own count bounds the restarts.
        self._crashes[entry.file] += not by_plugin
        entry = replace(entry, state="waiting", attempts=entry.attempts + 1)
        if self._crashes[entry.file] >= MAX_CRASHES:
            del self._crashes[entry.file]
            self._fail(entry, f"the worker {cause} on each of {MAX_CRASHES} tries")
        else:
            self._note(entry)
            self._folders[entry.source].ready.append(entry)

    def _next(self) -> FileEntry | None:
        """Folders take turns, so that one's backlog does not hold up the others."""
        for _ in self.sources:
            self._turns.rotate(-1)
            if ready := self._folders[self._turns[-1]].ready:
                return ready.popleft()
        return None

    def _process(self, worker: WorkerProcess, entry: FileEntry) -> None:
        if entry.attempts >= MAX_STARTS:
            return self._fail(entry, f"the daemon was cut off on each of {MAX_STARTS} tries")
        began = time.monotonic()
        entry = replace(entry, state="running", attempts=entry.attempts + 1)
        self._note(entry)
        order = Describe(entry.source, entry.file, stamp(entry), entry.content)
        described = self._ask(worker, order)
        if not isinstance(described, Described):
            return self._set_aside(entry, described)
        stream = described.stream
        done = replace(entry, state="done", content=stream.content)
        # A file that has grown into a known one still has its own partial results to replace.
        grew = described.supersedes not in {None, stream.content}
        if not grew and self._store(lambda writer: writer.adopt_file(done)):
            log.info("%s: %s was analysed before", entry.source, entry.file)
            return None
        found = self._ask(worker, Analyse(stream, stamp(entry)))
        if not isinstance(found, Found):
            return self._set_aside(entry, found)
        stored = self._store(
            lambda writer: writer.save_file(stream, found.records, done, described.supersedes)
        )
        log.info(
            "%s: %s: %s and %s in %.0f s of video (took %.1f s)",
            *(entry.source, entry.file),
            *(counted(stored.passages, "passage"), counted(stored.events, "event")),
            *(stream.duration_s, time.monotonic() - began),
        )
        return None

    def _ask(self, worker: WorkerProcess, order: object) -> Any:
        worker.send(order)
        while (report := self._receive(worker)) is None:
            self._tick()
        return report

    def _set_aside(self, entry: FileEntry, report: Refused | Changed) -> None:
        if isinstance(report, Refused):
            self._fail(entry, report.cause)
        else:
            self._note(replace(entry, state="waiting"))
            self._folders[entry.source].watcher.rescan()

    def _fail(self, entry: FileEntry, cause: str) -> None:
        log.warning("%s: %s failed: %s", entry.source, entry.file, cause)
        self._note(replace(entry, state="failed", error=cause))

    def _note(self, entry: FileEntry) -> None:
        self._store(lambda writer: writer.note_files([entry]))

    def _tick(self) -> None:
        super()._tick()
        for source, folder in self._folders.items():
            if listing := folder.watcher.take():
                self._catch_up(source, folder, listing)

    def _catch_up(self, source: str, folder: Folder, listing: Listing) -> None:
        error = listing.error
        if listing.settled or listing.changing:
            folder.device = listing.device
        elif not error and folder.device not in {None, listing.device}:
            error = "it is no longer mounted"
        if error:
            folder.ready, folder.changing = deque(), 0
            message = f"cannot watch {folder.path}: {error}"
            self._open_fault(Fault(source, "source_offline", "", ("unreachable",), message))
            return
        self._close_fault(source, "source_offline")

        busy = self._current.file if self._current and self._current.source == source else None
        result = reckon(source, self._store(lambda writer: writer.files(source)), listing, busy)
        if result.lost:
            message = f"{len(result.lost)} deleted before analysis, such as {result.lost[0]}"
            self._open_fault(Fault(source, "source_offline", "lost", ("file_deleted",), message))
            self._close_fault(source, "source_offline", "lost")
        for entry in result.noted:
            if entry.error:
                log.warning("%s: %s failed: %s", source, entry.file, entry.error)
        if result.noted:
            self._store(lambda writer: writer.note_files(result.noted))
        if result.forgotten:
            self._store(lambda writer: writer.forget_files(source, result.forgotten))
        folder.ready, folder.changing = deque(result.ready), result.unsettled
