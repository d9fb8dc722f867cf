"""The watched folders' ledger, and the row that stands for each analysed file."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace

from sqlalchemy import Connection, delete, insert, select, true, update

from coopd.store import chains, recording, tombstones
from coopd.store.batch import Batch
from coopd.store.chains import Chain
from coopd.store.entries import FileEntry, Piece
from coopd.store.tables import events, files, passages, streams


def entries(db: Connection, source: str | None) -> list[FileEntry]:
    which = true() if source is None else files.c.source == source
    return [FileEntry(*row) for row in db.execute(select(files).where(which))]


def note(db: Connection, lines: Iterable[FileEntry]) -> None:
    if rows := [asdict(line) for line in lines]:
        db.execute(insert(files).prefix_with("OR REPLACE"), rows)


def forget(db: Connection, source: str, names: Iterable[str]) -> None:
    for name in names:
        gone = delete(files).filter_by(source=source, file=name).returning(files.c.content)
        if content := db.scalar(gone):
            _repoint(db, source, content)


def adopt(db: Connection, entry: FileEntry) -> bool:
    same = select(streams.c.id).filter_by(source=entry.source, content=entry.content)
    if entry.content is None or db.scalar(same) is None:
        return False
    note(db, [replace(entry, state="done", error=None)])
    _repoint(db, entry.source, entry.content)
    return True


def _repoint(db: Connection, source: str, content: str) -> None:
    """Have results name a file that, by the ledger, still holds their footage."""
    same = {"source": source, "content": content}
    holders = select(files.c.file).filter_by(**same, state="done")
    held = holders.where(files.c.file == streams.c.file).exists()
    first = holders.order_by(files.c.file).limit(1).scalar_subquery()
    db.execute(update(streams).filter_by(**same).where(~held, holders.exists()).values(file=first))


def place(batch: Batch, pieces: Sequence[Piece]) -> tuple[Chain, dict[str, int], set[int]]:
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
        if same and piece.role == "new":
            renewed.add(same.id)
        stream_id = ids[file.content] = _describe(batch, piece, same.id if same else None)
        chain = chain or Chain.around(batch.db, stream_id, piece.offset_s)
        chain.add(stream_id, piece.offset_s)
        chain.extend(stream_id, piece.end_s)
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
