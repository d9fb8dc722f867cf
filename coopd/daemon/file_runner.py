"""The daemon's side of the watched folders: one queue, one worker, and each file exactly once."""

import logging
import time
from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from coopd.daemon.keeper import Keeper, StoppedError
from coopd.daemon.ledger import reckon
from coopd.daemon.messages import Analyse, Analysed, Known, Reading, SetAside, TurnOver
from coopd.daemon.process import WorkerProcess
from coopd.daemon.runner import FIRST_RESTART_S, Runner
from coopd.daemon.settings import RunSettings
from coopd.daemon.snapshot import Figures, SourceStatus, State
from coopd.sources.folder import Listing, Watcher
from coopd.store.entries import Fault, FileEntry, Stretch
from coopd.text import counted

log = logging.getLogger(__name__)

NICENESS = 10
"""Cameras come before a backlog."""
MAX_CRASHES = 3
MAX_ORDER = 2000
"""The files that a worker is offered at once."""
MAX_STARTS = 100
"""A power cut is not a file's fault, so these are many. They stop one that takes the box down."""


@dataclass
class Folder:
    path: Path
    watcher: Watcher
    ready: dict[str, FileEntry] = field(default_factory=dict)
    """By path, until each is done or set aside."""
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
        self._order: dict[str, FileEntry] = {}
        self._begun: set[str] = set()
        """Those of the order that the ledger has as `running`."""
        self._began_s = 0.0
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
            files_waiting=len(folder.ready.keys() - {file}) + folder.changing,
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
                if entries := self._next():
                    self._take_turn(worker, entries)
                else:
                    worker.idle()
        finally:
            self._put_back(self._begun - {self._current.file if self._current else ""})

    def _on_loss(self, cause: str, *, by_plugin: bool) -> None:
        entry, self._current = self._current, None
        if entry is None:
            return
        self._restart_s = FIRST_RESTART_S  # The file's own count bounds the restarts.
        self._crashes[entry.file] += not by_plugin
        self._order[entry.file] = replace(entry, attempts=entry.attempts + 1)
        if self._crashes[entry.file] >= MAX_CRASHES:
            del self._crashes[entry.file]
            self._fail(entry.file, f"the worker {cause} on each of {MAX_CRASHES} tries")
        else:
            self._put_back([entry.file])

    def _next(self) -> list[FileEntry]:
        """Folders take turns, so that one's backlog does not hold up the others."""
        for _ in self.sources:
            self._turns.rotate(-1)
            if ready := self._folders[self._turns[-1]].ready:
                return list(islice(ready.values(), MAX_ORDER))
        return []

    def _take_turn(self, worker: WorkerProcess, entries: list[FileEntry]) -> None:
        self._order, self._began_s = {entry.file: entry for entry in entries}, time.monotonic()
        for entry in entries:
            if entry.attempts >= MAX_STARTS:
                return self._fail(
                    entry.file, f"the daemon was cut off on each of {MAX_STARTS} tries"
                )
        worker.send(Analyse(entries))
        try:
            while not isinstance(report := self._receive(worker), TurnOver):
                self._handle(worker, report)
                self._tick()
        except StoppedError:
            self._current = None
            raise
        self._current = None
        return self._put_back(self._begun)

    def _handle(self, worker: WorkerProcess, report: object) -> None:
        match report:
            case Reading(file, analysing):
                self._current = self._order[file]
                if analysing:
                    self._begun.add(file)
                    self._note(self._tried(file, state="running"))
            case Known(file, content):
                done = self._tried(file, state="done", content=content)
                if self._store(lambda writer: writer.adopt_file(done)):
                    log.info("%s: %s was analysed before", done.source, file)
                    self._finish(file)
            case SetAside(file, None):
                self._put_back([file])
                self._folders[self._finish(file).source].watcher.rescan()
            case SetAside(file, str(cause)):
                self._order[file] = self._tried(file)
                self._fail(file, cause)
            case Analysed(stretch):
                self._save(stretch)
                worker.send(None)

    def _save(self, stretch: Stretch) -> None:
        files = [piece.file for piece in stretch.pieces if piece.role == "new"]
        done = [self._tried(str(f.file), state="done", content=f.content) for f in files]
        stored = self._store(lambda writer: writer.save(stretch, done))
        share_s, self._began_s = (time.monotonic() - self._began_s) / len(files), time.monotonic()
        for file in files:
            self._finish(str(file.file))
            found = stored[str(file.content)]
            log.info(
                "%s: %s: %s and %s in %.0f s of video (took %.1f s)",
                *(file.source, file.file),
                *(counted(found.passages, "passage"), counted(found.events, "event")),
                *(file.duration_s, share_s),
            )

    def _tried(self, file: str, **changes: Any) -> FileEntry:
        """Its line of the ledger, with this attempt counted."""
        entry = self._order[file]
        return replace(entry, attempts=entry.attempts + 1, **changes)

    def _finish(self, file: str) -> FileEntry:
        """Take it out of the queue."""
        entry = self._order[file]
        self._folders[entry.source].ready.pop(file, None)
        self._begun.discard(file)
        self._crashes.pop(file, None)
        if self._current and self._current.file == file:
            self._current = None
        return entry

    def _put_back(self, files: Iterable[str]) -> None:
        for entry in [replace(self._order[file], state="waiting") for file in files]:
            self._begun.discard(entry.file)
            self._folders[entry.source].ready[entry.file] = entry
            self._note(entry)

    def _fail(self, file: str, cause: str) -> None:
        entry = self._finish(file)
        log.warning("%s: %s failed: %s", entry.source, file, cause)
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
            folder.ready, folder.changing = {}, 0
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
        folder.ready, folder.changing = {e.file: e for e in result.ready}, result.unsettled
