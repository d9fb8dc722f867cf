"""The work queue of the watched folders: which files wait, and which worker has claimed which.

A turn has two phases. The worker is sent an order of waiting files, reads their times and claims
some; then it analyses those. Only one worker is in the first phase at a time.
"""

import logging
import threading
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from coopd.daemon.folders.early_events import FileNews
from coopd.daemon.folders.redo import Redo
from coopd.daemon.folders.watched_folder import WatchedFolder
from coopd.daemon.health import Health
from coopd.daemon.linking import Linking
from coopd.daemon.settings import RunSettings
from coopd.daemon.workers.messages import Analyse, Claimed, Claims
from coopd.daemon.workers.process import TICK_S
from coopd.daemon.write_queue import WriteQueue
from coopd.errors import CoopdError
from coopd.store import caveats
from coopd.store.database import reading
from coopd.store.entries import FileEntry, StreamInfo
from coopd.store.writer import Writer

log = logging.getLogger(__name__)

MAX_ORDER = 2000
"""The files that a worker is offered at once."""
MAX_UNSAVED = 5000
"""With so many files' results held back, the rest wait on the disk."""


@dataclass(eq=False)
class Share:
    """One worker's part of the backlog."""

    source: str | None = None
    """The folder that it is taking a turn on, if any."""
    claimed: list[StreamInfo] | None = None
    """Its files for this turn. `None` between turns, and until the worker has chosen them."""
    current: FileEntry | None = None
    last: dict[str, StreamInfo] = field(default_factory=dict)
    """By source, the file that it read last."""
    refused: set[str] = field(default_factory=set)
    has_stale_order: bool = False
    """Another worker has let go of files since its order was made."""


class Backlog:
    """The state that all file runners share.

    The runners' threads take `lock` to use it. The first share is the lead worker's.
    """

    def __init__(
        self,
        workers: int,
        settings: RunSettings,
        health: Health,
        queue: WriteQueue,
        linking: Linking,
    ) -> None:
        self.lock = threading.RLock()
        self.shares = [Share() for _ in range(workers)]
        self.health, self.linking, self.news = health, linking, FileNews(queue.writer.ids)
        self.folders = {
            name: WatchedFolder(
                name, path, settings.config.sources[name].expect_every_s, health, queue
            )
            for name, path in settings.folders.items()
        }
        self.redos = {source: Redo() for source in self.folders}
        self.again: dict[str, set[str]] = {source: set() for source in self.folders}
        """By source, the files to analyse again although they have results."""
        self.unsaved: dict[str, tuple[str, Future[Any]]] = {}
        """The files whose results are still in the write queue, with their sources."""
        self.crashes: Counter[str] = Counter()
        self._settings, self._queue, self._reopenings = settings, queue, queue.reopenings
        self._turns = deque(self.folders)

    def start(self) -> None:
        """Move the results of renamed sources to their new names, and start the folder scans."""
        paths = {source: str(folder.path) for source, folder in self.folders.items()}
        renamed = self.ask(lambda writer: writer.follow_renames(paths, self._settings.cameras))
        for new, old in (renamed or {}).items():
            log.info("%s: it has the folder of %s, and takes over its results", new, old)
        for folder in self.folders.values():
            folder.start(set(paths.values()), self._settings.config.daemon)

    def stop(self) -> None:
        """Stop the folder scans."""
        for folder in self.folders.values():
            folder.stop()

    def rescan(self) -> None:
        """Ask for a new scan of every folder. It needs no lock."""
        for folder in self.folders.values():
            folder.rescan()

    def upkeep(self) -> None:
        """Take in what has changed in the folders and the store."""
        if self._reopenings != self._queue.reopenings:
            self._reopenings = self._queue.reopenings
            self.rescan()
        while self.unsaved and next(iter(self.unsaved.values()))[1].done():
            # It was analysed without sight of its stored neighbours, so it may not be joined yet.
            file = next(iter(self.unsaved))
            self.again[self.unsaved.pop(file)[0]].add(file)
        for source, folder in self.folders.items():
            if listing := folder.take_listing():
                self._read_ledger(folder)
                current = (share.current for share in self.shares)
                folder.catch_up(listing, {e.file for e in current if e and e.source == source})
        self.linking.backlogs = {name: bool(each.ready) for name, each in self.folders.items()}

    def has_work_for(self, share: Share) -> bool:
        """Whether any waiting file would be offered to this worker."""
        return any(self._offered(share, folder) for folder in self.folders.values())

    def begin_turn(self, share: Share) -> Analyse | None:
        """The worker's next order, if any. Folders go round robin, so that none starves."""
        is_taken = any(each.source and each.claimed is None for each in self.shares)
        for _ in () if is_taken or len(self.unsaved) >= MAX_UNSAVED else self.folders:
            self._turns.rotate(-1)
            folder = self.folders[self._turns[-1]]
            if self.linking.holds_back(folder.source):
                continue
            entries = self._offered(share, folder) or self._to_redo(share, folder)
            if entries:
                share.source, share.claimed, share.has_stale_order = folder.source, None, False
                again = self.again[folder.source].intersection(e.file for e in entries)
                return Analyse(entries, sorted(again), self._claims(share, folder.source))
        return None

    def claim(self, share: Share, claimed: Claimed) -> None:
        """Record which files of its order the worker took, and which it refused."""
        share.claimed = claimed.own
        share.refused.update(() if share.has_stale_order else claimed.refused)

    def end_turn(self, share: Share) -> None:
        """Free the worker's claim. What the others had to refuse may be free now."""
        if share.claimed:
            self._forget_refusals()
        share.source = share.claimed = None

    def release(self, share: Share) -> None:
        """Forget a worker that has gone, and with it the streams that it kept open."""
        share.last.clear()
        self._forget_refusals()
        share.source = share.claimed = None

    def ask[T](self, question: Callable[[Writer], T]) -> T | None:
        """Run a call on the writer and return its result; `None` if it fails or is held up."""
        future = self._queue.submit(question)
        return future.result() if self.is_done(future) and not future.exception() else None

    def is_done(self, future: Future[Any]) -> bool:
        """Wait for a queued write. Returns false, without waiting on, if the store is held up."""
        while not (future.done() or self._queue.error):
            wait([future], TICK_S)
        return future.done()

    def _forget_refusals(self) -> None:
        for share in self.shares:
            share.refused.clear()
            share.has_stale_order = True

    def _may_serve(self, share: Share, source: str) -> bool:
        """The linker needs a source's passages in order, so a linked one is the lead's alone."""
        return share is self.shares[0] or source not in self._settings.config.tracking.linked

    def _offered(self, share: Share, folder: WatchedFolder) -> list[FileEntry]:
        """The waiting files that a worker may choose from.

        The lead has every core, so others get only what it is too busy for, or has refused.
        """
        lead = self.shares[0]
        if not self._may_serve(share, folder.source):
            return []
        # Unsaved files wait: one that has grown is continued from what the store holds of it.
        withheld = {*self.unsaved, *share.refused}
        withheld.update(str(f.file) for other in self.shares for f in other.claimed or ())
        ready = (entry for entry in folder.ready.values() if entry.file not in withheld)
        if share is not lead and lead.claimed is None:
            ready = (entry for entry in ready if entry.file in lead.refused)
        return list(islice(ready, MAX_ORDER))

    def _claims(self, share: Share, source: str) -> Claims:
        if source in self._settings.config.tracking.linked:
            return Claims()
        others = [each for each in self.shares if each is not share]
        return Claims(
            len(self.shares),
            own=[share.last[source]] if source in share.last else [],
            others=[each.last[source] for each in others if source in each.last],
            busy=[file for each in others if each.source == source for file in each.claimed or ()],
        )

    def _to_redo(self, share: Share, folder: WatchedFolder) -> list[FileEntry]:
        """The finished files to analyse again, unless a worker is busy in this folder."""
        if (
            folder.ledger is None
            or self._queue.is_late
            or not self._may_serve(share, folder.source)
        ):
            return []
        redo, again = self.redos[folder.source], self.again[folder.source]
        if redo.is_due:
            with suppress(CoopdError), reading(self._queue.writer.state_dir) as db:
                uncovered = caveats.by_content(db, caveats.PLUGIN)
                lines = (e for e in folder.ledger.values() if (e.source, e.content) in uncovered)
                again.update(redo.choose([e.file for e in sorted(lines, key=lambda e: e.mtime_ns)]))
        again -= {f for f in again if f not in folder.ledger or folder.ledger[f].state != "done"}
        is_alone = all(each.source != folder.source for each in self.shares)
        files = sorted(again - share.refused)[:MAX_ORDER] if is_alone else []
        return [replace(folder.ledger[file], attempts=0) for file in files]

    def _read_ledger(self, folder: WatchedFolder) -> None:
        """Reload the ledger, which commands change too, unless writes to it are still queued."""
        lines = None if self._queue.is_late else self.ask(lambda w: w.files(folder.source))
        if lines is not None:
            folder.ledger = {line.file: line for line in lines}
