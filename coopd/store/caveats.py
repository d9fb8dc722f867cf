"""Caveats: notes that a file's results may be incomplete. A kind is a key of `WORDING`."""

from collections import Counter
from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, Select, delete, func, insert, select

from coopd.records import EventRecord
from coopd.store import chains
from coopd.store.database import holds
from coopd.store.entries import Piece, Stretch
from coopd.store.tables import caveats, streams

PLUGIN, UNDATED = "plugin", "undated"
WORDING = {
    "cut_short": "cut short",
    UNDATED: "not dated by name_pattern",
    PLUGIN: "that a plugin failed on",
}
"""Each completes "3 files ..."."""


def failed_plugins(events: Iterable[EventRecord], piece: Piece) -> list[str]:
    """The plugins that had a `plugin_fault` during a file."""
    faults = (e for e in events if e.kind == "plugin_fault" and e.start_s < piece.end_s)
    during = (e for e in faults if e.end_s is None or e.end_s >= piece.offset_s)
    return sorted({str(each.details.get("plugin")) for each in during})


def record(db: Connection, stretch: Stretch, events: Sequence[EventRecord]) -> None:
    """Store the caveats of the files that were analysed, in place of their earlier ones."""
    for piece in stretch.pieces:
        part = chains.stored_file(db, piece.file.source, piece.file.content)
        if part is None or piece.role == "context":
            continue
        texts = dict(piece.caveats)
        if plugins := failed_plugins(events, piece):
            texts[PLUGIN] = f"not covered by {', '.join(plugins)}, which failed"
        old = delete(caveats).filter_by(stream=part.id)
        if not stretch.only:  # Of a replayed neighbour, only the plugin caveat is found anew.
            db.execute(old if piece.role == "new" else old.filter_by(kind=PLUGIN))
        for kind, text in texts.items():
            row = {"stream": part.id, "kind": kind, "text": text}
            db.execute(insert(caveats).prefix_with("OR IGNORE"), row)


def by_content(db: Connection, kind: str | None = None) -> dict[tuple[str, str], str]:
    """Each file's caveats in one sentence, by its source and content."""
    if not holds(db, caveats):
        return {}
    c = streams.c
    query = select(c.source, c.content, func.group_concat(caveats.c.text, "; ")).join(caveats)
    chosen = query.where(caveats.c.kind == kind) if kind else query
    return {(source, content): text for source, content, text in db.execute(chosen.group_by(c.id))}


def counts(
    db: Connection, since_ms: int = 0, until_ms: int | None = None
) -> dict[str, Counter[str]]:
    """Counts of caveats by source and kind, over the files that may show a period."""
    found: dict[str, Counter[str]] = {}
    if holds(db, caveats):
        for source, kind, count in db.execute(_counted(since_ms, until_ms)):
            found.setdefault(source, Counter())[kind] = count
    return found


def _counted(since_ms: int, until_ms: int | None) -> Select[str, str, int]:
    c, kind = streams.c, caveats.c.kind
    query = select(c.source, kind, func.count()).join(caveats).where(c.ended_ms >= since_ms)
    if until_ms is not None:  # An undated file may show any time before it was written.
        query = query.where((c.started_ms < until_ms) | (kind == UNDATED))
    return query.group_by(c.source, kind)
