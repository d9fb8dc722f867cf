"""The watched folders' ledger, and the row that stands for each analysed file.

Erasure leaves file names in the ledger, or the files would be analysed again.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, replace

from sqlalchemy import Connection, delete, insert, select, true, update

from coopd.store import chains, recording, tombstones
from coopd.store.batch import Batch
from coopd.store.chains import Chain
from coopd.store.entries import FileEntry, Piece
from coopd.store.retention import DIGEST_CHARACTERS
from coopd.store.tables import (
    crossings,
    erased_periods,
    events,
    expired,
    files,
    parts,
    passages,
    streams,
)
from coopd.text import printable


def entries(db: Connection, source: str | None) -> list[FileEntry]:
    """The ledger's lines for one source, or for all."""
    which = true() if source is None else files.c.source == source
    return [FileEntry(*row) for row in db.execute(select(files).where(which))]


def note(db: Connection, lines: Iterable[FileEntry]) -> None:
    """Add lines, or replace those with the same source and file."""
    if rows := [asdict(line) for line in lines]:
        db.execute(insert(files).prefix_with("OR REPLACE"), rows)


def forget(db: Connection, source: str, names: Iterable[str]) -> None:
    """Drop these files' lines. Their results stay."""
    for name in names:
        content = db.scalar(select(files.c.content).filter_by(source=source, file=name))
        db.execute(delete(files).filter_by(source=source, file=name))
        if content:
            _repoint(db, source, content)


def is_known(db: Connection, source: str, content: str) -> bool:
    """Whether footage has been analysed, though its results may have expired since."""
    gone = select(expired).filter_by(digest=content[:DIGEST_CHARACTERS])
    return bool(chains.stored_file(db, source, content) or db.scalar(gone))


def adopt(db: Connection, entry: FileEntry) -> None:
    """Mark as done a file whose content was analysed before, and follow a rename."""
    note(db, [replace(entry, state="done", error=None)])
    _repoint(db, entry.source, str(entry.content))


def follow_renames(
    batch: Batch, folders: Mapping[str, str], others: Collection[str]
) -> dict[str, str]:
    """A new source takes over from one that is gone and had its folder. Returns the old names.

    `folders` are the watched ones by source, and `others` are the other sources in use.
    """
    db, renamed = batch.db, {}
    known = set(db.scalars(select(files.c.source).distinct()))
    inner_first = sorted(folders, key=lambda name: -len(folders[name]))
    for old in sorted(known - {*map(printable, (*folders, *others))}):
        paths = db.scalars(select(files.c.file).filter_by(source=old))
        heirs = {
            next((n for n in inner_first if p.startswith(f"{folders[n]}/")), "") for p in paths
        }
        if len(heirs) == 1 and (new := heirs.pop()) and printable(new) not in known:
            known.add(printable(new))
            renamed[new] = old
            for table in passages, events:
                batch.log(
                    table, db.scalars(select(table.c.id).filter_by(source=old)).all(), "update"
                )
            for table in files, streams, passages, events, crossings, erased_periods:
                db.execute(update(table).filter_by(source=old).values(source=new))
    return renamed


def _repoint(db: Connection, source: str, content: str) -> None:
    """Have results name a file that, by the ledger, still holds their footage."""
    same = {"source": source, "content": content}
    holders = select(files.c.file).filter_by(**same, state="done")
    held = holders.where(files.c.file == streams.c.file).exists()
    first = holders.order_by(files.c.file).limit(1).scalar_subquery()
    db.execute(update(streams).filter_by(**same).where(~held, holders.exists()).values(file=first))


def place(
    batch: Batch, pieces: Sequence[Piece], *, is_partial: bool
) -> tuple[Chain, dict[str, int], set[int]]:
    """Make the pieces one chain.

    Returns it, the analysed files' ids by content, and the ids of those that were asked for again.
    """
    chain, ids, renewed = None, {}, set()
    for piece in pieces:
        file = piece.file
        if file.content is None:
            raise ValueError("a file's stream needs its fingerprint")
        same = chains.stored_file(batch.db, file.source, file.content)
        if piece.role == "context":
            chain = Chain.of(batch.db, same.id, piece.offset_s) if same else None
            continue
        if same and is_partial:  # Most of its results are still those of the earlier settings.
            piece = replace(piece, file=replace(file, provenance=same.file.provenance))
        elif same and piece.role == "new" and not piece.keeps_ids:
            renewed.add(same.id)
        stream_id = ids[file.content] = _describe(batch, piece, same.id if same else None)
        chain = chain or Chain.around(batch.db, stream_id, piece.offset_s)
        chain.add(stream_id, piece.offset_s)
        chain.extend(stream_id, piece.end_s)
        if piece.lineage:
            batch.db.execute(
                update(parts).filter_by(stream=stream_id).values(lineage=piece.lineage)
            )
    assert chain is not None
    return chain, ids, renewed


def _describe(batch: Batch, piece: Piece, stream_id: int | None) -> int:
    """Write a file's row. One that has grown takes over the row of its shorter self."""
    file = piece.file
    if piece.supersedes and file.content:
        tombstones.inherit(batch.db, piece.supersedes, file.content)
    if shorter := chains.stored_file(batch.db, file.source, piece.supersedes):
        if stream_id:
            _retract(batch, shorter.id)  # It has grown into a file that is stored already.
        stream_id = stream_id or shorter.id
    values = recording.stream_values(file) | {"open": False, "stored_s": batch.clock.reading_s}
    if stream_id:
        batch.db.execute(update(streams).filter_by(id=stream_id), values)
        return stream_id
    stream_id = batch.ids.take("stream")
    batch.db.execute(insert(streams), {"id": stream_id, **values})
    return stream_id


def _retract(batch: Batch, stream_id: int) -> None:
    batch.remove_events(events.c.stream == stream_id, "retract")
    batch.remove_passages(passages.c.stream == stream_id, "retract")
    batch.db.execute(delete(streams).filter_by(id=stream_id))
