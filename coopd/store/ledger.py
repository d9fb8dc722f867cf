"""The watched folders' ledger, and the results that belong to a file's content."""

from collections.abc import Iterable
from dataclasses import asdict, replace

from sqlalchemy import ColumnElement, Connection, delete, insert, select, true, update

from coopd.records import Results
from coopd.store import tombstones
from coopd.store.batch import Batch
from coopd.store.entries import FileEntry, Stored, Stream
from coopd.store.recording import Recording
from coopd.store.tables import events, files, outcomes, passages, streams
from coopd.store.tombstones import Visit

SAME_EVENT_S = 1.0
"""A re-analysed event of the same kind that starts this near keeps its false-alarm mark."""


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


def save(batch: Batch, stream: Stream, results: Results, supersedes: str | None) -> Stored:
    if stream.content is None:
        raise ValueError("a file's stream needs its fingerprint")
    contents = [stream.content, *filter(None, [supersedes])]
    if supersedes:
        tombstones.inherit(batch.db, supersedes, stream.content)
    results = tombstones.Screen.of(batch.db, contents).sift(results)
    earlier = streams.c.content.in_(contents) & (streams.c.source == stream.source)
    marked = events.c.stream.in_(select(streams.c.id).where(earlier)) & events.c.false_alarm
    false_alarms = batch.db.execute(select(*events.c["kind", "start_s"]).where(marked)).all()
    judged = select(*passages.c[Visit._fields], outcomes.c.accepted).join(outcomes).join(streams)
    decisions = {Visit(*visit): yes for *visit, yes in batch.db.execute(judged.where(earlier))}
    _retract(batch, earlier)

    recording = Recording.begin(batch, stream)
    for record in results.records():
        recording.apply(record)
    recording.end()
    for kind, start_s in false_alarms:
        near = events.c.start_s.between(start_s - SAME_EVENT_S, start_s + SAME_EVENT_S)
        query = select(*events.c["id", "start_s"]).filter_by(stream=recording.id, kind=kind)
        if found := batch.db.execute(query.where(near)).all():
            nearest = min((abs(event.start_s - start_s), event.id) for event in found)[1]
            batch.change(events, nearest, {"false_alarm": True}, "update")
    new = select(passages.c.id, *passages.c[Visit._fields]).filter_by(stream=recording.id)
    visits = {Visit(*visit): row_id for row_id, *visit in batch.db.execute(new)}
    for old, accepted in decisions.items():
        if same := max(filter(old.meets, visits), key=old.likeness, default=None):
            batch.db.execute(insert(outcomes), {"passage": visits.pop(same), "accepted": accepted})
    return Stored(len(results.passages), len(results.events))


def _retract(batch: Batch, which: ColumnElement[bool]) -> None:
    chosen = select(streams.c.id).where(which)
    batch.remove_events(events.c.stream.in_(chosen), "retract")
    batch.remove_passages(passages.c.stream.in_(chosen), "retract")
    batch.db.execute(delete(streams).where(which))
