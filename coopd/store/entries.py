"""What the writer takes and gives. All of it survives a trip through JSON.

Moments are Unix seconds. Paths are absolute, as `os.fsdecode` gives them.
"""

from dataclasses import dataclass
from typing import Literal

from coopd.records import Provenance

TimeBasis = Literal["name", "container", "mtime", "clock"]
FileState = Literal["waiting", "running", "done", "failed"]


@dataclass(frozen=True)
class Stream:
    """One video file, or one connection to a camera."""

    source: str
    started_at: float
    time_basis: TimeBasis
    provenance: Provenance
    file: str | None = None
    content: str | None = None
    """The file's fingerprint."""
    duration_s: float = 0.0


@dataclass(frozen=True)
class Stored:
    """What was kept of a file's results, which leaves out anything erased before."""

    passages: int
    events: int


@dataclass(frozen=True)
class FileEntry:
    """A line of the watched folders' ledger. Its source and file identify it."""

    source: str
    file: str
    state: FileState
    size: int
    mtime_ns: int
    content: str | None = None
    attempts: int = 0
    error: str | None = None


@dataclass(frozen=True)
class Fault:
    """A health event. At most one is open for each source, kind and subject."""

    source: str
    kind: str
    subject: str = ""
    """What tells faults of one kind apart, such as a plugin's name."""
    reasons: tuple[str, ...] = ()
    message: str | None = None
    since_s: float = 0.0
    """How long it had lasted when it was noticed."""


@dataclass(frozen=True)
class Erasure:
    """What to erase: the passages and events that match every field given."""

    passage: int | None = None
    person: int | None = None
    source: str | None = None
    since: float | None = None
    until: float | None = None
    dry_run: bool = False


@dataclass(frozen=True)
class Erased:
    passages: int
    events: int
    crops: int
    backups: tuple[str, ...]
    """coopd's own backups that held some of it."""
    out_of_reach: tuple[str, ...]
    """The copies that remain, each as a sentence."""
