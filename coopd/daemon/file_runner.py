"""The daemon's side of the watched folders: one queue, one worker, and each file exactly once."""

import logging
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from coopd.daemon.file_news import FileNews, early_news
from coopd.daemon.linking import Linking
from coopd.daemon.messages import Analyse, Analysed, FilesSetup, Known, Reading, SetAside, TurnOver
from coopd.daemon.process import TICK_S, WorkerProcess
from coopd.daemon.redo import Redo
from coopd.daemon.runner import Runner, StoppedError
from coopd.daemon.settings import RunSettings
from coopd.daemon.snapshot import Figures, SourceStatus, State
from coopd.daemon.watched_folder import WatchedFolder
from coopd.daemon.write_queue import WriteQueue
from coopd.errors import CoopdError
from coopd.linking.tracklet import Tracklet, by_id
from coopd.records import EventRecord
from coopd.store import caveats
from coopd.store.database import reading
from coopd.store.entries import FileEntry, Stored, Stretch
from coopd.store.writer import Writer
from coopd.text import counted

log = logging.getLogger(__name__)

NICENESS = 10
"""Cameras come before a backlog."""
MAX_CRASHES = 3
MAX_ORDER = 2000
"""The files that a worker is offered at once."""
MAX_STARTS = 100
"""A power cut is not a file's fault, so these are many. They stop one that takes the box down."""
MAX_UNSAVED = 5000
"""With so many files' results held back, the rest wait on the disk."""


class FileRunner(Runner[FilesSetup]):
    def __init__(
        self, threads: int, settings: RunSettings, queue: WriteQueue, linking: Linking
    ) -> None:
        sources, config = list(settings.folders), settings.config
        niceness = NICENESS if settings.cameras else 0
        setup = FilesSetup(*settings.of(sources), threads=threads, niceness=niceness)
        super().__init__("files", sources, setup, settings, queue)
        self._folders = {
            name: WatchedFolder(
                name, path, config.sources[name].expect_every_s, self._health, queue
            )
            for name, path in settings.folders.items()
        }
        self._linking = linking
        self._redos = {source: Redo() for source in sources}
        self._news = FileNews(queue.writer.ids)
        self._turns = deque(sources)
        self._current: FileEntry | None = None
        self._order: dict[str, FileEntry] = {}
        self._begun: set[str] = set()
        """Those of the order that the ledger has as `running`."""
        self._again: dict[str, set[str]] = {source: set() for source in sources}
        """Those that have results, and are to be analysed all the same."""
        self._unsaved: dict[str, tuple[str, Future[Any]]] = {}
        """Those whose results the store is holding back, with their sources."""
        self._began_s = 0.0
        self._crashes: Counter[str] = Counter()
        self._reopenings = queue.reopenings

    def rescan(self) -> None:
        for folder in self._folders.values():
            folder.rescan()

    def status(self) -> list[SourceStatus]:
        return list(map(self._status, self._folders.values()))

    def _status(self, folder: WatchedFolder) -> SourceStatus:
        verdict, current = self._health.verdict(folder.source), self._current
        file = current.file if current and current.source == folder.source else None
        state: State = verdict.state or ("analysing" if file else "idle")
        if not verdict.is_blind and (self.pid is None or (file and self.is_stalled)):
            state = "stalled" if self.pid else "starting"
        return SourceStatus(
            folder.source,
            "folder",
            str(folder.path),
            state,
            "; ".join(filter(None, [verdict.problem, folder.remark()])) or None,
            self.pid,
            self.restarts,
            self.figures if file else Figures(plugins=self.figures.plugins),
            blind=verdict.is_blind,
            file=file,
            files_waiting=len(folder.ready.keys() - {file}) + folder.changing,
            files_skipped=folder.listing.skipped,
        )

    def _run(self) -> None:
        paths = {source: str(path) for source, path in self.settings.folders.items()}
        renamed = self._ask(lambda writer: writer.follow_renames(paths, self.settings.cameras))
        for new, old in (renamed or {}).items():
            log.info("%s: it has the folder of %s, and takes over its results", new, old)
        for folder in self._folders.values():
            folder.start(set(paths.values()), self.settings.config.daemon)
        super()._run()
        for folder in self._folders.values():
            folder.stop()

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

    def _on_loss(self, cause: str, silent_s: float, *, by_plugin: bool) -> None:
        entry, self._current = self._current, None
        if entry is None:
            return
        self._restart.reset()  # The file's own count bounds the restarts.
        self._crashes[entry.file] += not by_plugin
        self._order[entry.file] = replace(entry, attempts=entry.attempts + 1)
        if self._crashes[entry.file] >= MAX_CRASHES:
            self._fail(entry.file, f"the worker {cause} on each of {MAX_CRASHES} tries")
        else:
            self._put_back([entry.file])

    def _next(self) -> list[FileEntry]:
        """Folders take turns, so that one's backlog does not hold up the others."""
        for _ in self.sources if len(self._unsaved) < MAX_UNSAVED else ():
            self._turns.rotate(-1)
            folder = self._folders[self._turns[-1]]
            if self._linking.holds_back(folder.source):
                continue
            # One that has grown is continued from what the store holds of it.
            ready = (entry for entry in folder.ready.values() if entry.file not in self._unsaved)
            if entries := list(islice(ready, MAX_ORDER)) or self._to_redo(folder):
                return entries
        return []

    def _to_redo(self, folder: WatchedFolder) -> list[FileEntry]:
        if folder.ledger is None or self._queue.is_late:
            return []
        redo, again = self._redos[folder.source], self._again[folder.source]
        if redo.is_due:
            with suppress(CoopdError), reading(self._queue.writer.state_dir) as db:
                uncovered = caveats.by_content(db, caveats.PLUGIN)
                lines = (e for e in folder.ledger.values() if (e.source, e.content) in uncovered)
                again.update(redo.choose([e.file for e in sorted(lines, key=lambda e: e.mtime_ns)]))
        again -= {f for f in again if f not in folder.ledger or folder.ledger[f].state != "done"}
        return [replace(folder.ledger[file], attempts=0) for file in sorted(again)[:MAX_ORDER]]

    def _take_turn(self, worker: WorkerProcess, entries: list[FileEntry]) -> None:
        self._order, self._began_s = {entry.file: entry for entry in entries}, time.monotonic()
        for entry in entries:
            if entry.attempts >= MAX_STARTS:
                cause = f"the daemon was cut off on each of {MAX_STARTS} tries"
                return self._fail(entry.file, cause)
        worker.send(Analyse(entries, sorted(self._again[entries[0].source] & self._order.keys())))
        try:
            while not isinstance(self._step(worker), TurnOver):
                self._tick()
        except StoppedError:
            self._current = None
            raise
        self._current = None
        self._ask(lambda writer: None)  # The next turn must see the names that this one stored.
        return self._put_back(self._begun)

    def _handle(self, worker: WorkerProcess, report: object) -> None:
        match report:
            case Reading(file, analysing):
                self._current = entry = self._order[file]
                if analysing:
                    self._begun.add(file)
                    self._folders[entry.source].note([self._tried(file, state="running")])
            case Known(file, content):
                done = self._tried(file, state="done", content=content, error=None)
                self._folders[self._finish(file).source].remember([done])
                self._queue.submit(lambda writer: writer.adopt_file(done))
                log.info("%s: %s was analysed before", done.source, file)
            case SetAside(file, None):
                self._put_back([file])
                self._folders[self._finish(file).source].rescan()
            case SetAside(file, str(cause)):
                self._order[file] = self._tried(file)
                self._fail(file, cause)
            case Analysed(stretch, tracklets):
                self._save(stretch, tracklets)
                worker.send(None)

    def _save(self, stretch: Stretch, tracklets: list[Tracklet]) -> None:
        files = [piece.file for piece in stretch.pieces if piece.role == "new"]
        source = files[0].source
        done = [self._tried(str(f.file), state="done", content=f.content) for f in files]
        reserved = self._news.reserve(stretch)
        future = self._queue.submit(lambda writer: writer.save(stretch, done, reserved))
        self._folders[source].remember(done)
        if not (is_stored := self._await(future)):
            with suppress(CoopdError), reading(self._queue.writer.state_dir) as db:
                self._queue.submit(lambda writer: None, list(early_news(db, stretch, reserved)))
        elif not future.exception():
            ids = future.result()[str(files[0].content)].ids
            self._linking.hear(source, by_id(tracklets, ids.get), files[-1].ended_at)
        share_s, self._began_s = (time.monotonic() - self._began_s) / len(files), time.monotonic()
        for file in files:
            name = self._finish(str(file.file)).file
            if not is_stored:
                self._unsaved[name] = source, future
            elif error := future.exception():
                self._fail(name, f"its results could not be stored ({type(error).__name__})")
            else:
                _log_done(
                    file.source, name, future.result()[str(file.content)], file.duration_s, share_s
                )
        events = (record for record in stretch.records if isinstance(record, EventRecord))
        failed = caveats.failed_plugins(events, stretch.pieces[-1])
        self._health.plugin_faults[source] = [f"plugin {n} failed on the last file" for n in failed]
        self._redos[source].note(failed=bool(failed))

    def _tried(self, file: str, **changes: Any) -> FileEntry:
        """Its line of the ledger, with this attempt counted."""
        entry = self._order[file]
        return replace(entry, attempts=entry.attempts + 1, **changes)

    def _finish(self, file: str) -> FileEntry:
        """Take it out of the queue."""
        entry = self._order[file]
        self._folders[entry.source].ready.pop(file, None)
        self._again[entry.source].discard(file)
        self._begun.discard(file)
        self._crashes.pop(file, None)
        if self._current and self._current.file == file:
            self._current = None
        return entry

    def _put_back(self, files: Iterable[str]) -> None:
        for entry in [replace(self._order[file], state="waiting") for file in files]:
            self._begun.discard(entry.file)
            self._folders[entry.source].ready[entry.file] = entry
            self._folders[entry.source].note([entry])

    def _fail(self, file: str, cause: str) -> None:
        entry = self._finish(file)
        log.warning("%s: %s failed: %s", entry.source, file, cause)
        self._folders[entry.source].note([replace(entry, state="failed", error=cause)])

    def _tick(self) -> None:
        super()._tick()
        if self._reopenings != self._queue.reopenings:
            self._reopenings = self._queue.reopenings
            self.rescan()
        while self._unsaved and next(iter(self._unsaved.values()))[1].done():
            # It was analysed without sight of its stored neighbours, so it may not be joined yet.
            file = next(iter(self._unsaved))
            self._again[self._unsaved.pop(file)[0]].add(file)
        for source, folder in self._folders.items():
            if listing := folder.take_listing():
                self._read_ledger(folder)
                is_busy = self._current and self._current.source == source
                folder.catch_up(listing, self._current.file if self._current and is_busy else None)
        self._linking.backlogs = {name: bool(each.ready) for name, each in self._folders.items()}

    def _read_ledger(self, folder: WatchedFolder) -> None:
        """Commands change it too. While the store is held up, our own copy is the newer."""
        lines = None if self._queue.is_late else self._ask(lambda w: w.files(folder.source))
        if lines is not None:
            folder.ledger = {line.file: line for line in lines}

    def _ask[T](self, question: Callable[[Writer], T]) -> T | None:
        """The answer, unless the store is held up."""
        future = self._queue.submit(question)
        return future.result() if self._await(future) and not future.exception() else None

    def _await(self, future: Future[Any]) -> bool:
        while not (future.done() or self._queue.error):
            wait([future], TICK_S)
        return future.done()


def _log_done(source: str, file: str, found: Stored, duration_s: float, took_s: float) -> None:
    counts = f"{counted(found.passages, 'passage')} and {counted(found.events, 'event')}"
    log.info(
        "%s: %s: %s in %.0f s of video (took %.1f s)", source, file, counts, duration_s, took_s
    )
