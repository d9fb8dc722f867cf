"""Compares a folder's listing with the ledger. Pure, so that each case can be checked by eye."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from coopd.sources.folder import Listing, Stamp
from coopd.store.entries import FileEntry


@dataclass
class Reckoning:
    noted: list[FileEntry] = field(default_factory=list)
    """Lines to add or change."""
    forgotten: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)
    """Those of the forgotten that were deleted before their turn."""
    ready: list[FileEntry] = field(default_factory=list)
    """What may be analysed now, oldest footage first."""
    unsettled: int = 0
    """How many more will be, once they stop changing."""


def stamp(entry: FileEntry) -> Stamp:
    return Stamp(entry.size, entry.mtime_ns)


def afresh(entry: FileEntry) -> FileEntry:
    """It keeps `content`, which names the results that a grown file has to replace."""
    return replace(entry, state="waiting", attempts=0, error=None)


def reckon(
    source: str, ledger: Iterable[FileEntry], listing: Listing, busy: str | None = None
) -> Reckoning:
    """The `busy` file is being analysed, and is left alone."""
    result = Reckoning()
    known = {entry.file: entry for entry in ledger if entry.file != busy}
    present = {**listing.changing, **listing.settled}
    for file, now in present.items():
        if file == busy:
            continue
        entry, is_settled = known.pop(file, None), file in listing.settled
        if entry is None and is_settled:
            entry = FileEntry(source, file, "waiting", *now)
            result.noted.append(entry)
        elif entry and stamp(entry) != now and (is_settled or entry.state != "waiting"):
            entry = replace(afresh(entry), size=now.size, mtime_ns=now.mtime_ns)
            result.noted.append(entry)
        if entry and is_settled and entry.state in {"waiting", "running"}:
            result.ready.append(entry)
        result.unsettled += not is_settled and (entry is None or entry.state == "waiting")
    result.ready.sort(key=lambda entry: (entry.mtime_ns, entry.file))

    stamps = set(present.values())
    for file, entry in known.items():
        is_unfinished = entry.state in {"waiting", "running"}
        # An empty folder may be a bare mount point: its finished files would all be read again.
        if present or is_unfinished:
            result.forgotten.append(file)
        if is_unfinished and stamp(entry) not in stamps:
            result.lost.append(file)
    return result
