"""The daemon's side of a worker that analyses watched folders' files, each exactly once.

A file's results and its `done` in the ledger are one transaction, so a kill only repeats work.
"""

import logging
import math
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from coopd.daemon.folders.backlog import Backlog, Share
from coopd.daemon.folders.early_events import early_news
from coopd.daemon.workers.messages import (
    Analyse,
    Analysed,
    Claimed,
    FilesSetup,
    Known,
    Reading,
    SetAside,
    TurnOver,
)
from coopd.daemon.workers.process import WorkerProcess
from coopd.daemon.workers.runner import Runner, StoppedError
from coopd.errors import CoopdError
from coopd.linking.tracklet import Tracklet, by_id
from coopd.records import EventRecord
from coopd.store import caveats
from coopd.store.database import reading
from coopd.store.entries import FileEntry, Stored, Stretch
from coopd.text import counted

log = logging.getLogger(__name__)

MAX_CRASHES = 3
MAX_STARTS = 100
"""Stops a file that takes the whole box down. It is high, as a power cut also counts as a try."""


class FileRunner(Runner[FilesSetup]):
    """Gives one worker turns on the backlog, and stores its results and each file's outcome."""

    backlog: Backlog
    share: Share
    idle_limit_s = math.inf
    """The worker is let go after this long without a file."""

    def _serve(self, worker: WorkerProcess) -> None:
        self._order: dict[str, FileEntry] = {}
        self._begun: set[str] = set()
        """The order's files that the ledger has as `running`."""
        backlog, share, worked = self.backlog, self.share, time.monotonic()
        try:
            while not self._is_due() and time.monotonic() - worked < self.idle_limit_s:
                self._tick()
                with backlog.lock:
                    order = backlog.begin_turn(share)
                if order:
                    self._take_turn(worker, order)
                    worked = time.monotonic()
                else:
                    worker.idle()
        finally:
            with backlog.lock:
                self._put_back(self._begun - {share.current.file if share.current else ""})
                if share.current is None:  # Otherwise `_on_loss` releases it.
                    backlog.release(share)

    def _on_loss(self, cause: str, silent_s: float, *, by_plugin: bool) -> None:
        with self.backlog.lock:
            entry, self.share.current = self.share.current, None
            self.backlog.release(self.share)
            if entry is None:
                return
            self._restart.reset()  # The file's own count bounds the restarts.
            self.backlog.crashes[entry.file] += not by_plugin
            self._order[entry.file] = replace(entry, attempts=entry.attempts + 1)
            if self.backlog.crashes[entry.file] >= MAX_CRASHES:
                self._fail(entry.file, f"the worker {cause} on each of {MAX_CRASHES} tries")
            else:
                self._put_back([entry.file])

    def _take_turn(self, worker: WorkerProcess, order: Analyse) -> None:
        self._order, self._began_s = (
            {entry.file: entry for entry in order.entries},
            time.monotonic(),
        )
        hopeless = [entry.file for entry in order.entries if entry.attempts >= MAX_STARTS]
        if not hopeless:
            worker.send(order)
            try:
                while not isinstance(self._step(worker), TurnOver):
                    self._tick()
            except StoppedError:
                self.share.current = None
                raise
        with self.backlog.lock:
            for file in hopeless:
                self._fail(file, f"the daemon was cut off on each of {MAX_STARTS} tries")
            self.share.current = None
            self.backlog.ask(lambda writer: None)  # The next turn must see this one's writes.
            self._put_back(self._begun)
            self.backlog.end_turn(self.share)

    def _handle(self, worker: WorkerProcess, report: object) -> None:
        folders = self.backlog.folders
        with self.backlog.lock:
            match report:
                case Reading(file, analysing):
                    self.share.current = entry = self._order[file]
                    if analysing:
                        self._begun.add(file)
                        folders[entry.source].note([self._tried(file, state="running")])
                case Claimed():
                    self.share.current = None
                    self.backlog.claim(self.share, report)
                case Known(file, content):
                    done = self._tried(file, state="done", content=content, error=None)
                    folders[self._finish(file).source].remember([done])
                    self._queue.submit(lambda writer: writer.adopt_file(done))
                    log.info("%s: %s was analysed before", done.source, file)
                case SetAside(file, None):
                    self._put_back([file])
                    folders[self._finish(file).source].rescan()
                case SetAside(file, str(cause)):
                    self._order[file] = self._tried(file)
                    self._fail(file, cause)
                case Analysed(stretch, tracklets):
                    self._save(stretch, tracklets)
                    worker.send(None)

    def _save(self, stretch: Stretch, tracklets: list[Tracklet]) -> None:
        """Store a stretch and mark its files done. If that is held up, tell sinks early."""
        backlog = self.backlog
        files = [piece.file for piece in stretch.pieces if piece.role == "new"]
        source = files[0].source
        self.share.last[source] = stretch.pieces[-1].file
        done = [self._tried(str(f.file), state="done", content=f.content) for f in files]
        reserved = backlog.news.reserve(stretch)
        future = self._queue.submit(lambda writer: writer.save(stretch, done, reserved))
        backlog.folders[source].remember(done)
        if not (is_stored := backlog.is_done(future)):
            with suppress(CoopdError), reading(self._queue.writer.state_dir) as db:
                self._queue.submit(lambda writer: None, list(early_news(db, stretch, reserved)))
        elif not future.exception():
            ids = future.result()[str(files[0].content)].ids
            backlog.linking.hear(source, by_id(tracklets, ids.get), files[-1].ended_at)
        share_s, self._began_s = (time.monotonic() - self._began_s) / len(files), time.monotonic()
        for file in files:
            name = self._finish(str(file.file)).file
            if not is_stored:
                backlog.unsaved[name] = source, future
            elif error := future.exception():
                self._fail(name, f"its results could not be stored ({type(error).__name__})")
            else:
                _log_done(
                    file.source, name, future.result()[str(file.content)], file.duration_s, share_s
                )
        events = (record for record in stretch.records if isinstance(record, EventRecord))
        failed = caveats.failed_plugins(events, stretch.pieces[-1])
        faults = [f"plugin {name} failed on the last file" for name in failed]
        backlog.health.plugin_faults[source] = faults
        backlog.redos[source].note(failed=bool(failed))

    def _tried(self, file: str, **changes: Any) -> FileEntry:
        """A file's ledger entry, with this attempt counted."""
        entry = self._order[file]
        return replace(entry, attempts=entry.attempts + 1, **changes)

    def _finish(self, file: str) -> FileEntry:
        """Take a file out of the backlog, and return its entry."""
        entry, backlog = self._order[file], self.backlog
        backlog.folders[entry.source].ready.pop(file, None)
        backlog.again[entry.source].discard(file)
        backlog.crashes.pop(file, None)
        self._begun.discard(file)
        if self.share.current and self.share.current.file == file:
            self.share.current = None
        return entry

    def _put_back(self, files: Iterable[str]) -> None:
        for entry in [replace(self._order[file], state="waiting") for file in files]:
            self._begun.discard(entry.file)
            self.backlog.folders[entry.source].ready[entry.file] = entry
            self.backlog.folders[entry.source].note([entry])

    def _fail(self, file: str, cause: str) -> None:
        entry = self._finish(file)
        log.warning("%s: %s failed: %s", entry.source, file, cause)
        self.backlog.folders[entry.source].note([replace(entry, state="failed", error=cause)])


def _log_done(source: str, file: str, found: Stored, duration_s: float, took_s: float) -> None:
    counts = f"{counted(found.passages, 'passage')} and {counted(found.events, 'event')}"
    log.info(
        "%s: %s: %s in %.0f s of video (took %.1f s)", source, file, counts, duration_s, took_s
    )
