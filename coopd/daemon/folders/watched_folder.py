"""One watched folder in the daemon: its copy of the ledger, its queue of files, and its health."""

import logging
import time
from collections.abc import Collection, Iterable
from itertools import islice
from pathlib import Path

from coopd.config.daemon import DaemonConfig
from coopd.daemon.folders.ledger import reconcile
from coopd.daemon.health import DEGRADED, OFFLINE, Health
from coopd.daemon.write_queue import WriteQueue
from coopd.sources.folder import Listing, Watcher
from coopd.sources.scan import UNMOUNTED
from coopd.store.entries import FileEntry, SourceFault
from coopd.text import counted

log = logging.getLogger(__name__)


class WatchedFolder:
    """The daemon's state of one folder. It is changed only under the backlog's lock."""

    def __init__(
        self,
        source: str,
        path: Path,
        expect_every_s: float | None,
        health: Health,
        queue: WriteQueue,
    ) -> None:
        self.source, self.path = source, path
        self.ledger: dict[str, FileEntry] | None = None
        """By path. It runs ahead of the store while that is held up."""
        self.ready: dict[str, FileEntry] = {}
        """By path, until each is done or set aside."""
        self.changing = 0
        self.listing = Listing()
        self._expect_every_s, self._health, self._queue = expect_every_s, health, queue
        self._watcher: Watcher | None = None
        self._device: int | None = None
        """The file system on which it last held videos."""
        self._newest_at: float | None = None
        self._fed: float | None = None
        """When footage last came, on the monotonic clock."""

    def start(self, others: Collection[str], timing: DaemonConfig) -> None:
        """Start scanning. Subfolders among `others` are sources of their own, and are skipped."""
        self._watcher = Watcher(self.path, others, timing)

    def stop(self) -> None:
        """Stop scanning."""
        if self._watcher:
            self._watcher.stop()

    def rescan(self) -> None:
        """Bring the next scan forward."""
        if self._watcher:
            self._watcher.rescan()

    def take_listing(self) -> Listing | None:
        """Update the folder's health, and return its listing if there is a new, usable one.

        A mount that was already absent at the start looks like an empty folder.
        """
        if self._expect_every_s and self._fed is not None:
            quiet_s, limit_s = time.monotonic() - self._fed, self._expect_every_s
            message = f"no new footage in {self.path} for over {limit_s:g} s"
            fault = SourceFault(self.source, OFFLINE, "quiet", ("no_footage",), message, quiet_s)
            self._health.set(fault, quiet_s > limit_s)
        listing = self._watcher.take() if self._watcher else None
        if listing is None:
            return None
        error = listing.error
        if listing.settled or listing.changing:
            self._device = listing.device
        elif not error and self._device not in {None, listing.device}:
            error = f"it is {UNMOUNTED}"
        message = f"cannot watch {self.path}: {error}"
        self._health.set(
            SourceFault(self.source, OFFLINE, "", ("unreachable",), message), bool(error)
        )
        if error:
            self.ready, self.changing = {}, 0
            return None
        self._note_health(listing)
        return listing

    def catch_up(self, listing: Listing, busy: Collection[str]) -> None:
        """Bring the ledger and the queue into line with the folder."""
        if self.ledger is None:
            return
        source, result = self.source, reconcile(self.source, self.ledger.values(), listing, busy)
        if result.lost:
            message = f"{len(result.lost)} deleted before analysis, such as {result.lost[0]}"
            self._health.mark(SourceFault(source, OFFLINE, "lost", ("file_deleted",), message))
        for entry in result.noted:
            if entry.error:
                log.warning("%s: %s failed: %s", source, entry.file, entry.error)
        if result.noted:
            self.note(result.noted)
        for file in result.forgotten:
            del self.ledger[file]
        if forgotten := result.forgotten:
            self._queue.submit(lambda writer: writer.forget_files(source, forgotten))
        still_due = {file: self.ready[file] for file in busy if file in self.ready}
        self.ready, self.changing = still_due | {e.file: e for e in result.ready}, result.unsettled

    def note(self, entries: list[FileEntry]) -> None:
        """Put entries in the ledger, here and in the store."""
        self.remember(entries)
        self._queue.submit(lambda writer: writer.note_files(entries))

    def remember(self, entries: Iterable[FileEntry]) -> None:
        """Put entries in this copy of the ledger only. The caller stores them."""
        if self.ledger is not None:
            self.ledger |= {entry.file: entry for entry in entries}

    def remark(self) -> str | None:
        """What is left out, for `status`."""
        listing, notes = self.listing, []
        if listing.skipped:
            files = counted(listing.skipped, "file")
            notes.append(f"{files} skipped as not video, such as {listing.skipped_example}")
        notes += [f"{Path(p).name}: {why}" for p, why in islice(listing.unreadable.items(), 1)]
        return "; ".join(notes) or None

    def _note_health(self, listing: Listing) -> None:
        self.listing = listing
        if self._fed is None:  # Only at the start must the file server's clock be trusted.
            self._fed = time.monotonic() - max(time.time() - (listing.newest_at or time.time()), 0)
        elif (listing.newest_at or 0) > (self._newest_at or 0):
            self._fed = time.monotonic()
        self._newest_at = listing.newest_at
        gone = [path for path, why in listing.unreadable.items() if why == UNMOUNTED]
        message = f"{', '.join(gone)} is {UNMOUNTED}"
        self._health.set(
            SourceFault(self.source, DEGRADED, "", ("unmounted",), message), bool(gone)
        )
