"""One walk through a watched folder: its videos, and what it had to leave out."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from coopd.config.schema import Config
from coopd.sources import fragments

VIDEO_NAME = re.compile(
    r"[^.~].*\.(h?26[45]|3g[2p]|asf|avi|dav|dv|flv|hevc|ivf|m2?ts|m4[sv]|mjpe?g|mkv|mov|mp4|mpe?g"
    r"|mxf|ogv|ts|vob|webm|wmv|y4m)",
    re.IGNORECASE | re.DOTALL,
)
TEMPORARY_NAME = re.compile(r"\.(part|partial|te?mp)\.\w+$", re.IGNORECASE)
"""As in `clip.part.mp4`. Most tools use a leading dot or a suffix of their own instead."""
SYSTEM_FOLDERS = "lost+found", "System Volume Information"
MAX_DEPTH = 16
MAX_FILES = 200_000

DENIED = "permission denied; give the daemon's group read access (chmod g+rX), and it will run"
LINKED = "a link to a folder, which is not followed; make that folder a source of its own"
TOO_DEEP = f"over {MAX_DEPTH} folders deep, so not watched; make it a source of its own"
UNMOUNTED = "no longer mounted"
OBSTACLES = DENIED, LINKED, TOO_DEEP, UNMOUNTED
"""Why something cannot be tried. Each may pass without the thing itself changing."""


class Stamp(NamedTuple):
    """Changes when a file's content does."""

    size: int
    mtime_ns: int


def is_video_name(name: str) -> bool:
    """Whether a name is a video's, and neither hidden nor temporary."""
    return bool(VIDEO_NAME.fullmatch(name)) and not TEMPORARY_NAME.search(name)


def stamp_of(status: os.stat_result) -> Stamp:
    """A file's `Stamp`. A time that the ledger cannot hold, such as 1601 or 2300, wraps round."""
    return Stamp(status.st_size, (status.st_mtime_ns + 2**63) % 2**64 - 2**63)


@dataclass
class Scan:
    """A recursive listing of a folder's videos.

    Links are not followed, nor are the `others`, which have sources of their own.
    """

    root: Path
    others: Collection[str]
    videos: dict[str, Stamp] = field(default_factory=dict)
    """By path. The walk stops at one over `MAX_FILES`."""
    unwatched: dict[str, str] = field(default_factory=dict)
    """Subfolders that may hold videos, each with one of `OBSTACLES`."""
    mounts: dict[str, bool] = field(default_factory=dict)
    """For each subfolder, whether it is on another file system than its parent."""
    skipped: int = 0
    skipped_example: str | None = None
    newest_at: float | None = None

    def run(self) -> Scan:
        """Walk the folder. Raises `OSError` if the folder itself cannot be listed."""
        self._walk(str(self.root), self.root.stat().st_dev, 0)
        return self

    def _walk(self, folder: str, device: int, depth: int) -> None:
        with os.scandir(folder) as entries:
            for entry in entries:
                if len(self.videos) > MAX_FILES:
                    return
                with suppress(FileNotFoundError, NotADirectoryError):  # It may be gone already.
                    if entry.is_dir(follow_symlinks=False):
                        self._subfolder(entry, device, depth)
                    elif entry.is_symlink() and os.path.isdir(entry):  # noqa: PTH112
                        self._link(entry)
                    else:
                        self._file(entry)

    def _file(self, entry: os.DirEntry[str]) -> None:
        if is_video_name(entry.name):
            status = entry.stat(follow_symlinks=False)
            if not fragments.is_header(entry.name, status.st_size):
                self.videos[entry.path] = stamp_of(status)
                self.newest_at = max(self.newest_at or 0, status.st_ctime)
        elif not entry.name.startswith("."):
            self.skipped += 1
            self.skipped_example = min(self.skipped_example or entry.name, entry.name)

    def _subfolder(self, entry: os.DirEntry[str], device: int, depth: int) -> None:
        if entry.path in self.others or _is_system(entry.name):
            return
        if depth >= MAX_DEPTH:
            self.unwatched[entry.path] = TOO_DEEP
            return
        try:
            own = entry.stat(follow_symlinks=False).st_dev
            self.mounts[entry.path] = own != device
            self._walk(entry.path, own, depth + 1)
        except FileNotFoundError, NotADirectoryError:
            raise
        except OSError as error:  # A dead share must not hide the rest of the folder.
            self.unwatched[entry.path] = DENIED if isinstance(error, PermissionError) else UNMOUNTED

    def _link(self, entry: os.DirEntry[str]) -> None:
        target, watched = Path(os.path.realpath(entry)), (str(self.root), *self.others)
        is_seen = any(target.is_relative_to(os.path.realpath(each)) for each in watched)
        if not (is_seen or _is_system(entry.name)):
            self.unwatched[entry.path] = LINKED


def newest_videos(config: Config, folder: Path) -> list[Path]:
    """A folder's videos, newest first."""
    others = [str(other.folder) for other in config.sources.values() if other.folder]
    videos = Scan(folder, others).run().videos
    return [Path(name) for name in sorted(videos, key=lambda name: -videos[name].mtime_ns)]


def _is_system(folder_name: str) -> bool:
    """Hidden folders, and the bins and thumbnails of file systems and NAS boxes."""
    return folder_name.startswith((".", "@", "#", "$")) or folder_name in SYSTEM_FOLDERS
