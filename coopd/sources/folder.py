"""Watches a folder by polling. inotify only brings a scan forward, so SMB and NFS work too."""

import math
import os
import threading
import time
from collections import Counter, deque
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from watchdog.events import FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer

from coopd.config.daemon import DaemonConfig
from coopd.sources.scan import DENIED, MAX_FILES, UNMOUNTED, Scan, Stamp, stamp_of

OF_A_FOLDER = Stamp(0, 2**63 - 1)
"""A subfolder that cannot be watched is listed as a file that may show any time."""
MAX_PAUSE_S = 600.0
"""A file that stays open without growing for this long is taken as it is."""
MAX_SCAN_S = 60.0
"""A scan that takes longer is stuck on a dead mount."""
SCAN_SHARE = 0.1
"""However busy the folder, scanning it takes at most this share of a core."""


@dataclass(frozen=True)
class Listing:
    """One scan's videos. A settled one is unchanged for `settle_s`, and not being written."""

    settled: Mapping[str, Stamp] = field(default_factory=dict)
    changing: Mapping[str, Stamp] = field(default_factory=dict)
    unreadable: Mapping[str, str] = field(default_factory=dict)
    """Why, for those of the settled that cannot be tried. Some are subfolders."""
    device: int | None = None
    """The file system that the folder is on."""
    error: str | None = None
    """Why the folder could not be listed."""
    skipped: int = 0
    """Files whose names are not a video's."""
    skipped_example: str | None = None
    newest_at: float | None = None
    """When a video last came or changed."""


class _Notifications(FileSystemEventHandler):
    """Wakes the scanner, and knows which files a local program is still writing."""

    def __init__(self, wake: threading.Event) -> None:
        self._wake = wake
        self._open: Counter[str] = Counter()
        self._writing: dict[str, float] = {}

    def on_any_event(self, event: FileSystemEvent) -> None:
        path = os.fsdecode(event.src_path)
        match event.event_type:
            case "opened":
                self._open[path] += 1
                return
            case "closed_no_write":
                self._open[path] -= 1
                if self._open[path] <= 0:  # Any sign of writing was a chmod under a reader.
                    del self._open[path]
                    self._writing.pop(path, None)
                return
            case "modified" if path in self._open:
                self._writing[path] = time.monotonic()
            case "closed" | "deleted" | "moved":
                del self._open[path]
                self._writing.pop(path, None)
        self._wake.set()

    def is_writing(self, path: str) -> bool:
        return time.monotonic() - self._writing.get(path, -math.inf) < MAX_PAUSE_S


class Watcher:
    """Lists a folder from a thread of its own, as a dead network mount blocks for minutes."""

    def __init__(self, folder: Path, others: Collection[str], timing: DaemonConfig) -> None:
        self._folder, self._others, self._timing = folder, others, timing
        self._wake, self._stopped = threading.Event(), threading.Event()
        self._unchanged_since: dict[tuple[str, Stamp], float] = {}
        self._settled: dict[str, Stamp] = {}
        self._mounts: set[str] = set()
        """The subfolders that have been mount points."""
        self._latest: deque[Listing] = deque(maxlen=1)
        self._due = time.monotonic() + MAX_SCAN_S
        threading.Thread(target=self._run, name="scan", daemon=True).start()

    def take(self) -> Listing | None:
        """The latest listing, if there is a new one."""
        if self._latest:
            return self._latest.pop()
        if time.monotonic() > self._due:
            self._due = math.inf
            return Listing(error="it does not answer")
        return None

    def rescan(self) -> None:
        """Bring the next scan forward."""
        self._wake.set()

    def stop(self) -> None:
        """Tell the thread to end, without waiting for it."""
        self._stopped.set()
        self._wake.set()

    def _run(self) -> None:
        while not self._stopped.is_set():
            notifications, observer = _Notifications(self._wake), Observer()
            identity = self._identity()
            # A missing folder, or no inotify watches to spare, leaves it to the scans.
            with suppress(OSError):
                observer.schedule(notifications, str(self._folder), recursive=True)
                observer.start()
            # A watch dies with its folder, so a remounted or recreated one needs another.
            while not self._stopped.is_set() and self._identity() == identity:
                self._round(notifications)
            observer.stop()

    def _identity(self) -> tuple[int, int] | None:
        try:
            status = self._folder.stat()
        except OSError:
            return None
        return status.st_dev, status.st_ino

    def _round(self, notifications: _Notifications) -> None:
        self._wake.clear()
        began_cpu = time.thread_time()
        listing = self._list(notifications)
        self._latest.append(listing)
        rest_s = max(self._timing.settle_s / 4, (time.thread_time() - began_cpu) / SCAN_SHARE)
        self._due = time.monotonic() + rest_s + self._timing.scan_s + MAX_SCAN_S
        self._stopped.wait(rest_s)
        if not (listing.changing or listing.error):
            self._wake.wait(self._timing.scan_s)

    def _list(self, notifications: _Notifications) -> Listing:
        try:
            device, scan = self._folder.stat().st_dev, Scan(self._folder, self._others).run()
        except OSError as error:
            return Listing(error=error.strerror)
        if len(scan.videos) > MAX_FILES:
            return Listing(error=f"it holds over {MAX_FILES} videos; move old ones away")
        # Our own clock decides: a file server's may be hours off.
        now, found = time.monotonic(), scan.videos.items()
        self._unchanged_since = {key: self._unchanged_since.get(key, now) for key in found}
        settled, changing = dict[str, Stamp](), dict[str, Stamp]()
        for (path, stamp), since in self._unchanged_since.items():
            ready = now - since >= self._timing.settle_s and not notifications.is_writing(path)
            ready = ready and (self._settled.get(path) == stamp or _is_current(path, stamp))
            (settled if ready else changing)[path] = stamp
        self._settled = settled
        unreadable = {
            p: DENIED for p in settled if not os.access(p, os.R_OK, follow_symlinks=False)
        }
        self._mounts = {p for p, is_mount in scan.mounts.items() if is_mount or p in self._mounts}
        closed = {
            path: UNMOUNTED for path in self._mounts if not scan.mounts[path]
        } | scan.unwatched
        return Listing(
            settled | dict.fromkeys(closed, OF_A_FOLDER),
            changing,
            unreadable | closed,
            device,
            skipped=scan.skipped,
            skipped_example=scan.skipped_example,
            newest_at=scan.newest_at,
        )


def _is_current(path: str, stamp: Stamp) -> bool:
    """Whether a listed stamp is true. NFS lists from a cache; opening a file asks the server."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
    except OSError:
        return True  # The worker will say why.
    try:
        return stamp_of(os.fstat(descriptor)) == stamp
    except OSError:
        return False
    finally:
        os.close(descriptor)
