"""Reconciles the ledger, which holds each file's state, with a folder's listing. It is pure."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace

from coopd.sources.folder import Listing
from coopd.sources.scan import OBSTACLES, Stamp
from coopd.store.entries import FileEntry

UNFINISHED = "waiting", "running"


@dataclass
class Reconciliation:
    """What must change for the ledger to match the folder."""

    noted: list[FileEntry] = field(default_factory=list)
    """Entries to add or change."""
    forgotten: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)
    """Those of the forgotten that were deleted before their turn."""
    ready: list[FileEntry] = field(default_factory=list)
    """What may be analysed now, oldest footage first."""
    unsettled: int = 0
    """How many more will be, once they stop changing."""


def stamp(entry: FileEntry) -> Stamp:
    """The size and modification time that the ledger has for a file."""
    return Stamp(entry.size, entry.mtime_ns)


def afresh(entry: FileEntry) -> FileEntry:
    """The entry reset to `waiting`. It keeps `content`, whose results a grown file replaces."""
    return replace(entry, state="waiting", attempts=0, error=None)


def reconcile(
    source: str, ledger: Iterable[FileEntry], listing: Listing, busy: Collection[str] = ()
) -> Reconciliation:
    """Compare the ledger with a listing.

    The `busy` files are being analysed, and are left alone.
    """
    result = Reconciliation()
    known = {entry.file: entry for entry in ledger if entry.file not in busy}
    present = {**listing.changing, **listing.settled}
    for file, now in present.items():
        if file in busy:
            continue
        old = known.pop(file, None)
        if file in listing.settled:
            entry = _settled(source, file, old, now, listing.unreadable.get(file))
            if entry != old:
                result.noted.append(entry)
            if entry.state in UNFINISHED:
                result.ready.append(entry)
        elif old is None or old.state in UNFINISHED:
            result.unsettled += 1
        elif stamp(old) != now:
            result.noted.append(afresh(old))
    result.ready.sort(key=lambda entry: (entry.mtime_ns, entry.file))

    stamps = set(present.values())
    unfinished = [entry for entry in known.values() if entry.state in UNFINISHED]
    result.lost = [entry.file for entry in unfinished if stamp(entry) not in stamps]
    # An empty folder may be a bare mount point: its finished files would all be read again.
    unread = (e for e in known.values() if e.state in UNFINISHED or e.error in OBSTACLES)
    result.forgotten = list(known) if present else [entry.file for entry in unread]
    return result


def _settled(
    source: str, file: str, old: FileEntry | None, now: Stamp, obstacle: str | None
) -> FileEntry:
    entry = old or FileEntry(source, file, "waiting", *now)
    if stamp(entry) != now or entry.error in OBSTACLES:
        entry = replace(afresh(entry), size=now.size, mtime_ns=now.mtime_ns)
    if entry.state in UNFINISHED and obstacle:
        return replace(entry, state="failed", error=obstacle)
    return entry
