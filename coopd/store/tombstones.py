"""What stays of an erased passage, so that it does not come back: which footage, and when in it.

Nothing says who it was. So when footage is analysed again, a passage that shares time with an
erased one is kept only if it is plainly one of those that were kept before.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from sqlalchemy import ColumnElement, Connection, Text, cast, func, insert, literal, select

from coopd.records import Results
from coopd.store.columns import to_ms
from coopd.store.tables import erasures, passages, streams

SAME_PASSAGE_OVERLAP = 0.8
"""The share of their time that two analyses of one passage are expected to have in common."""

FOOTAGE = func.coalesce(streams.c.content, "stream " + cast(streams.c.id, Text))
"""Names a file by its content, and a camera's connection by its id."""

COLUMNS = "footage", "number", "start_s", "end_s"


class Visit(NamedTuple):
    number: int | None
    """The passage's number in its stream. `None` stands for everyone in this stretch."""
    start_s: float
    end_s: float

    def meets(self, other: "Visit") -> bool:
        return self.start_s <= other.end_s and other.start_s <= self.end_s

    def likeness(self, other: "Visit") -> tuple[float, bool]:
        """Shared time over total time. Equal numbers settle a tie."""
        shared_s = min(self.end_s, other.end_s) - max(self.start_s, other.start_s)
        total_s = max(self.end_s, other.end_s) - min(self.start_s, other.start_s)
        return (shared_s / total_s if total_s else 1.0), self.number == other.number


@dataclass(frozen=True)
class Screen:
    erased: Sequence[Visit]
    kept: Sequence[Visit]

    @classmethod
    def of(cls, db: Connection, contents: Collection[str]) -> Self:
        gone = select(*erasures.c[Visit._fields]).where(erasures.c.footage.in_(contents))
        erased = [Visit(*row) for row in db.execute(gone)]
        stored = select(*passages.c[Visit._fields]).join(streams)
        kept = db.execute(stored.where(streams.c.content.in_(contents))) if erased else ()
        return cls(erased, [Visit(*row) for row in kept])

    def stops(self, visit: Visit) -> bool:
        met = [gone for gone in self.erased if gone.meets(visit)]
        if not met:
            return False
        if any(gone.number is None for gone in met):
            return True
        like_kept = max(map(visit.likeness, self.kept), default=(0.0, False))
        return like_kept[0] < SAME_PASSAGE_OVERLAP or like_kept <= max(map(visit.likeness, met))

    def sift(self, results: Results) -> Results:
        """The results without what was erased."""
        kept = Results.of(
            passage
            for passage in results.passages.values()
            if not self.stops(Visit(passage.number, *_as_stored(passage.start_s, passage.end_s)))
        )
        stretches = [gone for gone in self.erased if gone.number is None]
        for event in results.events.values():
            if event.passage is None:
                during = Visit(None, event.start_s, event.end_s or event.start_s)
                if not any(map(during.meets, stretches)):
                    kept.apply(event)
            elif event.passage in kept.passages:
                kept.apply(event)
        kept.shots = {number: s for number, s in results.shots.items() if number in kept.passages}
        return kept


def bury(db: Connection, which: ColumnElement[bool]) -> None:
    """Leave a tombstone for each of these passages."""
    visits = select(FOOTAGE, *passages.c[Visit._fields]).join_from(passages, streams).where(which)
    db.execute(insert(erasures).from_select(COLUMNS, visits))


def is_buried(db: Connection, stream_id: int, number: int) -> bool:
    """Whether a passage of a camera's stream was erased."""
    footage = select(FOOTAGE).where(streams.c.id == stream_id, streams.c.content.is_(None))
    query = select(erasures.c.id).filter_by(footage=footage.scalar_subquery(), number=number)
    return db.execute(query).first() is not None


def inherit(db: Connection, old_content: str, new_content: str) -> None:
    """A file has grown: what was erased from its beginning stays erased."""
    visits = select(literal(new_content), *erasures.c[Visit._fields])
    inherited = visits.where(erasures.c.footage == old_content)
    db.execute(insert(erasures).from_select(COLUMNS, inherited))


def _as_stored(start_s: float, end_s: float) -> tuple[float, float]:
    return to_ms(start_s) / 1000, to_ms(end_s) / 1000
