"""A watched folder. Scans are the truth; notifications only make them prompt."""

import math
import os
import re
import threading
import time
from collections import Counter, deque
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from watchdog.events import FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer

from coopd.config.daemon import DaemonConfig

VIDEO_NAME = re.compile(
    r"[^.~].*\.(h?26[45]|3g[2p]|asf|avi|dav|dv|flv|hevc|ivf|m2?ts|m4v|mjpe?g|mkv|mov|mp4|mpe?g"
    r"|mxf|ogv|ts|vob|webm|wmv|y4m)",
    re.IGNORECASE | re.DOTALL,
)
TEMPORARY_NAME = re.compile(r"\.(part|partial|te?mp)\.\w+$", re.IGNORECASE)
"""As in `clip.part.mp4`. Most tools use a leading dot or a suffix of their own instead."""
SYSTEM_FOLDERS = "lost+found", "System Volume Information"
MAX_DEPTH = 16
MAX_FILES = 200_000
MAX_PAUSE_S = 600.0
"""A file that stays open without growing for this long is taken as it is."""
MAX_SCAN_S = 60.0
"""A scan that takes longer is stuck on a dead mount."""
SCAN_SHARE = 0.1
"""However busy the folder, scanning it takes at most this share of a core."""


class Stamp(NamedTuple):
    """Changes when a file's content does."""

    size: int
    mtime_ns: int


@dataclass(frozen=True)
class Listing:
    settled: Mapping[str, Stamp] = field(default_factory=dict)
    changing: Mapping[str, Stamp] = field(default_factory=dict)
    unreadable: Collection[str] = ()
    device: int | None = None
    """The file system that the folder is on."""
    error: str | None = None
    """Why the folder could not be listed."""


def is_video_name(name: str) -> bool:
    return bool(VIDEO_NAME.fullmatch(name)) and not TEMPORARY_NAME.search(name)


def stamp_of(status: os.stat_result) -> Stamp:
    return Stamp(status.st_size, status.st_mtime_ns)


def scan(folder: str, others: Collection[str], depth: int = 0) -> Iterator[tuple[str, Stamp]]:
    """Whatever is named like a video, and subfolders that are closed to us and may hold some.

    Links are not followed, nor are the `others`, which have sources of their own.
    """
    with os.scandir(folder) as entries:
        for entry in entries:
            with suppress(FileNotFoundError, NotADirectoryError):  # It may be gone already.
                if not entry.is_dir(follow_symlinks=False):
                    if is_video_name(entry.name):
                        yield entry.path, stamp_of(entry.stat(follow_symlinks=False))
                elif depth < MAX_DEPTH and entry.path not in others and not _is_system(entry.name):
                    try:
                        yield from scan(entry.path, others, depth + 1)
                    except PermissionError:
                        yield entry.path, Stamp(0, 0)


def _is_system(folder_name: str) -> bool:
    """Hidden folders, and the bins and thumbnails of file systems and NAS boxes."""
    return folder_name.startswith((".", "@", "#", "$")) or folder_name in SYSTEM_FOLDERS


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
        self._wake.set()

    def stop(self) -> None:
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
            device = self._folder.stat().st_dev
            found = list(islice(scan(str(self._folder), self._others), MAX_FILES + 1))
        except OSError as error:
            return Listing(error=error.strerror)
        if len(found) > MAX_FILES:
            return Listing(error=f"it holds over {MAX_FILES} videos; move old ones away")
        # Our own clock decides: a file server's may be hours off.
        now = time.monotonic()
        self._unchanged_since = {key: self._unchanged_since.get(key, now) for key in found}
        settled, changing = dict[str, Stamp](), dict[str, Stamp]()
        for (path, stamp), since in self._unchanged_since.items():
            ready = now - since >= self._timing.settle_s and not notifications.is_writing(path)
            (settled if ready else changing)[path] = stamp
        unreadable = {p for p in settled if not os.access(p, os.R_OK, follow_symlinks=False)}
        return Listing(settled, changing, unreadable, device)
