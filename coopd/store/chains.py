"""Chains: the files that are one stream, each at its offset on a common timeline.

A passage or an event belongs to the file in which it starts. Its `start_s` and `end_s` count from
that file's start, so `end_s` may lie past the file's end.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from sqlalchemy import ColumnElement, Connection, Row, Select, Table, func, insert, select, update

from coopd.store.columns import to_ms
from coopd.store.database import holds
from coopd.store.entries import Stored, StoredFile, StreamInfo
from coopd.store.tables import events, parts, passages, streams

ROUNDING_S = 0.0015
MAX_OVERLAPPING = 8
"""Of one chain's files, those that may show the same moment."""

AnyRow = Row[*tuple[Any, ...]]


@dataclass(frozen=True)
class Chain:
    """Consecutive files of one source. Its methods take and give seconds from `origin_s`."""

    db: Connection
    id: int
    origin_s: float
    """The place on the stored timeline that its callers count from."""

    @classmethod
    def of(cls, db: Connection, stream_id: int, offset_s: float = 0.0) -> Self:
        """The chain of a file, on a timeline where that file starts at `offset_s`."""
        row = db.execute(select(parts).filter_by(stream=stream_id)).one()
        return cls(db, row.chain, row.offset_s - offset_s)

    @classmethod
    def around(cls, db: Connection, stream_id: int, offset_s: float) -> Self:
        """Like `of`, but it starts a new chain if the file is in none yet."""
        is_placed = db.scalar(select(parts.c.stream).filter_by(stream=stream_id))
        return cls.of(db, stream_id, offset_s) if is_placed else cls(db, stream_id, -offset_s)

    def add(self, stream_id: int, offset_s: float) -> None:
        """Place a file at an offset. One that was in another chain brings its later files along."""
        wanted_s = self.origin_s + offset_s
        old = self.db.execute(select(parts).filter_by(stream=stream_id)).first()
        if old is None:
            place = {"chain": self.id, "offset_s": wanted_s, "reach_s": wanted_s}
            self.db.execute(insert(parts), {"stream": stream_id, **place})
        elif old.chain != self.id or abs(old.offset_s - wanted_s) > ROUNDING_S:
            onward = (
                update(parts).filter_by(chain=old.chain).where(parts.c.offset_s >= old.offset_s)
            )
            moved = {c: c + wanted_s - old.offset_s for c in (parts.c.offset_s, parts.c.reach_s)}
            self.db.execute(onward.values({parts.c.chain: self.id, **moved}))

    def extend(self, stream_id: int, time_s: float) -> None:
        """Note that a file, or something that starts in it, lasts until this time."""
        reach_s = func.max(parts.c.reach_s, self.origin_s + time_s)
        self.db.execute(update(parts).filter_by(stream=stream_id).values(reach_s=reach_s))

    def between(self, since_s: float, until_s: float) -> list[StoredFile]:
        """The files that show any of a span, in order."""
        rows = self.db.execute(self._parts().where(self._reaches(since_s, until_s)))
        found = (part for part in map(self._part, rows) if part.end_s > since_s)
        return sorted(found, key=lambda part: part.offset_s)

    def at(self, time_s: float) -> StoredFile:
        """The first file that shows a moment, else the nearest."""
        begun = self._parts().where(parts.c.offset_s <= self.origin_s + time_s + ROUNDING_S)
        latest = begun.order_by(parts.c.offset_s.desc()).limit(MAX_OVERLAPPING)
        found = [self._part(row) for row in self.db.execute(latest)]
        showing = [part for part in found if part.end_s > time_s + ROUNDING_S]
        first = self._parts().order_by(parts.c.offset_s).limit(1)
        return (
            showing[-1]
            if showing
            else found[0]
            if found
            else self._part(self.db.execute(first).one())
        )

    def extent(self) -> tuple[float, float]:
        """The chain's first and last second."""
        edges = func.min(parts.c.offset_s), func.max(parts.c.reach_s)
        start, end = (self.db.scalar(select(e).where(parts.c.chain == self.id)) for e in edges)
        return start - self.origin_s, end - self.origin_s

    def rows(
        self, table: Table, since_s: float, until_s: float
    ) -> list[tuple[AnyRow, float, float]]:
        """The passages or events that touch a span, each with its start and end."""
        offset_s = parts.c.offset_s - self.origin_s
        start_s, end_s = offset_s + table.c.start_s, offset_s + table.c.end_s
        query = select(table, start_s, end_s).join(parts, parts.c.stream == table.c.stream)
        near = query.where(self._reaches(since_s, until_s), end_s >= since_s, start_s <= until_s)
        return [(row, row[-2], row[-1]) for row in self.db.execute(near)]

    def quiet_moment(self, latest_s: float, earliest_s: float, after_s: float) -> float:
        """The latest moment at which nobody had been in view for `after_s`, else `earliest_s`."""
        found = self.rows(passages, earliest_s - after_s, latest_s)
        for _, start_s, end_s in sorted(found, key=lambda each: -each[1]):
            if end_s + after_s >= latest_s:
                latest_s = min(latest_s, start_s - after_s)
        return max(latest_s, earliest_s)

    def _reaches(self, since_s: float, until_s: float) -> ColumnElement[bool]:
        since_s, until_s = self.origin_s + since_s, self.origin_s + until_s
        # `+ 0` hides an index that would walk the chain from its start.
        begun = parts.c.offset_s + 0 <= until_s
        return (parts.c.chain == self.id) & (parts.c.reach_s >= since_s) & begun

    def _parts(self) -> Select[*tuple[Any, ...]]:
        return select(streams, parts.c.offset_s).join(parts).where(parts.c.chain == self.id)

    def _part(self, row: AnyRow) -> StoredFile:
        return StoredFile(StreamInfo.of(row), row.offset_s - self.origin_s, row.id)


def stored_file(db: Connection, source: str, content: str | None) -> StoredFile | None:
    """A source's stored file with this fingerprint, if there is one."""
    row = db.execute(select(streams).filter_by(source=source, content=content)).first()
    return StoredFile(StreamInfo.of(row), 0.0, row.id) if row and content else None


def lineage_of(db: Connection, stream_id: int) -> str | None:
    """A stored file's lineage, by which a longer version of it is recognised."""
    known = holds(db, parts)
    return db.scalar(select(parts.c.lineage).filter_by(stream=stream_id)) if known else None


def touching(db: Connection, source: str, since: float, until: float) -> list[StoredFile]:
    """A source's stored files that show any of a period, in the order of their starts."""
    c, until_ms = streams.c, to_ms(until)
    files = select(streams).filter_by(source=source)
    ending = db.execute(files.where(c.ended_ms.between(to_ms(since), until_ms))).all()
    onward = files.where(c.ended_ms > until_ms).order_by(c.ended_ms).limit(MAX_OVERLAPPING)
    rows = sorted([*ending, *db.execute(onward)], key=lambda row: row.started_ms)
    return [
        StoredFile(StreamInfo.of(r), 0.0, r.id)
        for r in rows
        if r.content and r.started_ms <= until_ms
    ]


def footage_of(
    db: Connection, stream_id: int, since_s: float, until_s: float
) -> Sequence[StoredFile]:
    """The files that show a span of a file's own time, which may pass either of its ends."""
    if holds(db, parts):
        chain = Chain.of(db, stream_id)
        return chain.between(since_s, until_s) or [chain.at(since_s)]
    row = db.execute(select(streams).filter_by(id=stream_id)).one()
    return [StoredFile(StreamInfo.of(row), 0.0, row.id)]


def stored_in(db: Connection, stream_id: int) -> Stored:
    """How many passages and events start in a file."""
    counts = (
        select(func.count()).where(table.c.stream == stream_id) for table in (passages, events)
    )
    passage_count, event_count = (db.execute(count).scalar_one() for count in counts)
    return Stored(passage_count, event_count)
