"""What the writer takes and gives. All of it survives a trip through JSON.

Moments are Unix seconds. Paths are absolute, as `os.fsdecode` gives them.
"""

import bisect
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from coopd.records import Provenance, Record

TimeBasis = Literal["name", "container", "mtime", "clock"]
FileState = Literal["waiting", "running", "done", "failed"]
Role = Literal["context", "new", "again"]

NOT_BLIND = "not_stored", "store_replaced", "still_analysed"
"""Reasons of health events during which the source is still analysed."""
MARGIN_S = 10.0
"""Two analyses may end one passage this far apart."""


@dataclass(frozen=True)
class StreamInfo:
    """One video file, or an unbroken watch of a camera."""

    source: str
    started_at: float
    time_basis: TimeBasis
    provenance: Provenance
    file: str | None = None
    content: str | None = None
    """The file's fingerprint."""
    duration_s: float = 0.0

    @classmethod
    def of(cls, row: Any) -> Self:
        """From a row of the table `streams`."""
        made = Provenance(row.version, row.config_digest, tuple(row.models), row.zones)
        when = row.started_ms / 1000, row.time_basis
        return cls(row.source, *when, made, row.file, row.content, row.duration_s)

    @property
    def ended_at(self) -> float:
        return self.started_at + self.duration_s


@dataclass(frozen=True)
class StoredFile:
    """A stored file, with its start on some timeline."""

    file: StreamInfo
    offset_s: float
    id: int

    @property
    def end_s(self) -> float:
        return self.offset_s + self.file.duration_s


@dataclass(frozen=True)
class Piece:
    """A file in an analysis, with its start on that analysis's timeline."""

    file: StreamInfo
    offset_s: float = 0.0
    role: Role = "new"
    """`new` was asked for, and replaces any results of its own. `again` is a stored neighbour
    whose results are brought up to date. `context` only leads up to the others."""
    supersedes: str | None = None
    """The content of the shorter file that it grew from."""
    frames: int = 0
    lineage: str | None = None
    caveats: dict[str, str] = field(default_factory=dict, hash=False)
    arrived_at: float = 0.0
    """When it was handed to coopd."""
    keeps_ids: bool = False
    """Results of its own that are found again are not announced again."""

    @property
    def end_s(self) -> float:
        return self.offset_s + self.file.duration_s


@dataclass(frozen=True)
class Only:
    """The analyzers that a partial re-analysis ran. The others' results must stay."""

    analyzers: list[str]
    kinds: list[str]
    """Of the events that those can report."""


@dataclass(frozen=True)
class Stretch:
    """What an analysis has found in some consecutive files, as one transaction stores it.

    The analysis began at second 0 of its timeline, and has seen nothing earlier.
    """

    pieces: list[Piece]
    records: list[Record]
    """Those of the passages that end `MARGIN_S` before `since_s`, or later."""
    since_s: float = 0.0
    """What ends before this is settled."""
    persons: dict[int, tuple[float, float]] = field(default_factory=dict)
    """The start and end of each returning person's last passage that is not in `records`."""
    only: Only | None = None
    origin: str = ""
    """The same in all the stretches of one analysis."""

    @property
    def until_s(self) -> float:
        return max(piece.end_s for piece in self.pieces)


@dataclass(frozen=True)
class Stored:
    """What was kept of a file's results, which leaves out anything erased before."""

    passages: int
    events: int
    ids: dict[int, int] = field(default_factory=dict, compare=False)
    """Of the passages that were saved with it, in any file, by their records' numbers."""


@dataclass(frozen=True)
class Reserved:
    """Ids that were given out before their rows were stored, by the records' numbers."""

    passages: dict[int, int] = field(default_factory=dict)
    events: dict[int, int] = field(default_factory=dict)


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
class SourceFault:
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
class Signature:
    """Who responds to an event, and what they have to say."""

    by: str
    note: str | None = None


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
    """What an erasure removed, or would remove, and what it cannot reach."""

    passages: int
    events: int
    crops: int
    backups: tuple[str, ...]
    """coopd's own backups that held some of it."""
    out_of_reach: tuple[str, ...]
    """The copies that remain, each as a sentence."""
    clips: int = 0


def piece_at(pieces: Sequence[Piece], time_s: float) -> Piece:
    """The last of a stream's pieces to have begun by a time, or else its first."""
    return pieces[max(bisect.bisect(pieces, time_s, key=lambda piece: piece.offset_s) - 1, 0)]
