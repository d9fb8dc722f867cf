"""Tombstones, which keep an erased passage from coming back: which footage, and when in it.

Nothing says who it was. So when footage is analysed again, a passage that shares time with an
erased one is kept only if it is plainly one of those that were kept before.

Doubt goes to erasing. Two people who came and left together are told apart only by their numbers,
which other settings can change. A re-encoded copy counts as different footage.
"""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from sqlalchemy import ColumnElement, Connection, Select, Text, cast, func, insert, literal, select

from coopd.records import Results
from coopd.store.chains import ROUNDING_S, Chain
from coopd.store.entries import Piece
from coopd.store.tables import erasures, parts, passages, streams

SAME_PASSAGE_OVERLAP = 0.8
"""The share of their time that two analyses of one passage are expected to have in common."""

FOOTAGE = func.coalesce(streams.c.content, "stream " + cast(streams.c.id, Text))
"""Names a file by its content, and a camera's stream by its id."""

LONGEST_OVERLAP_S = 600.0
"""How much earlier than a passage's own file another that shows it is sought."""

Span = tuple[float, float]

COLUMNS = "footage", "number", "start_s", "end_s"


class PassageSpan(NamedTuple):
    """A passage's number and its time in some footage."""

    number: int | None
    """The passage's number in its stream. `None` stands for everyone in this stretch."""
    start_s: float
    end_s: float

    def meets(self, other: PassageSpan) -> bool:
        """Whether the two spans overlap or touch."""
        return max(self.start_s, other.start_s) <= min(self.end_s, other.end_s) + ROUNDING_S

    def shifted(self, by_s: float) -> PassageSpan:
        """The span moved later by some seconds."""
        return PassageSpan(self.number, self.start_s + by_s, self.end_s + by_s)

    def clipped(self, since_s: float, until_s: float) -> PassageSpan:
        """The span cut to these bounds."""
        return PassageSpan(self.number, max(self.start_s, since_s), min(self.end_s, until_s))

    def likeness(self, other: PassageSpan) -> tuple[float, bool]:
        """Temporal IoU, then whether the numbers are equal, which settles a tie."""
        shared_s = min(self.end_s, other.end_s) - max(self.start_s, other.start_s)
        total_s = max(self.end_s, other.end_s) - min(self.start_s, other.start_s)
        return (
            round(shared_s / total_s, 3) if total_s > ROUNDING_S else 1.0
        ), self.number == other.number


@dataclass(frozen=True)
class Screen:
    """Filters a new analysis by the tombstones on its footage."""

    erased: Sequence[PassageSpan]
    kept: Sequence[PassageSpan]
    known: Span = (-math.inf, math.inf)
    """What had been analysed. A passage that goes on past it is compared by its part within."""

    @classmethod
    def of(cls, db: Connection, content: str) -> Self:
        """The screen for one file, in its own time."""
        gone = select(*erasures.c[PassageSpan._fields]).filter_by(footage=content)
        erased = [PassageSpan(*row) for row in db.execute(gone)]
        stored = (
            select(*passages.c[PassageSpan._fields])
            .join(streams)
            .where(streams.c.content == content)
        )
        return cls(erased, [PassageSpan(*row) for row in db.execute(stored)] if erased else [])

    @classmethod
    def over(cls, chain: Chain, pieces: Sequence[Piece], known: Span) -> Self:
        """The screen for the files of an analysis, on its timeline."""
        screens = [(cls.of(chain.db, str(each.file.content)), each.offset_s) for each in pieces]
        erased = [visit.shifted(by_s) for screen, by_s in screens for visit in screen.erased]
        kept = [visit.shifted(by_s) for screen, by_s in screens for visit in screen.kept]
        rows = chain.rows(passages, pieces[0].offset_s, pieces[-1].end_s) if erased else []
        return cls(erased, kept + [PassageSpan(row.number, *span) for row, *span in rows], known)

    def stops(self, visit: PassageSpan) -> bool:
        """Whether to drop a passage: it meets a tombstone, and is not plainly a kept one."""
        met = [gone for gone in self.erased if gone.meets(visit)]
        if not met:
            return False
        if any(gone.number is None for gone in met):
            return True
        seen = visit.clipped(*self.known)
        like_kept, like_gone = (
            max((seen.likeness(each.clipped(*self.known)) for each in group), default=(0.0, False))
            for group in (self.kept, met)
        )
        return like_kept[0] < SAME_PASSAGE_OVERLAP or like_kept <= like_gone

    def sift(self, results: Results) -> Results:
        """The results without what was erased."""
        kept = Results.of(
            passage
            for passage in results.passages.values()
            if not self.stops(PassageSpan(passage.number, passage.start_s, passage.end_s))
        )
        stretches = [gone for gone in self.erased if gone.number is None]
        for event in results.events.values():
            if event.passage is None:
                during = PassageSpan(None, event.start_s, event.end_s or event.start_s)
                if not any(map(during.meets, stretches)):
                    kept.apply(event)
            elif event.passage in kept.passages:
                kept.apply(event)
        kept.shots = {number: s for number, s in results.shots.items() if number in kept.passages}
        return kept


def analysed_span(db: Connection, pieces: Sequence[Piece]) -> Span:
    """The part of an analysis's timeline that had results before it, for any source."""
    spans = [
        (piece.offset_s, piece.offset_s + duration_s)
        for piece in pieces
        for duration_s in db.scalars(
            select(streams.c.duration_s).where(
                streams.c.content.in_([piece.file.content, piece.supersedes])
            )
        )
    ]
    return min(spans, default=(0, 0))[0], max((end_s for _, end_s in spans), default=0)


def bury(db: Connection, which: ColumnElement[bool]) -> None:
    """Leave a tombstone for each of these passages, on each file that shows it."""
    visits = (
        select(FOOTAGE, *passages.c[PassageSpan._fields]).join_from(passages, streams).where(which)
    )
    db.execute(insert(erasures).from_select(COLUMNS, visits))
    later = later_footage(which).subquery()
    db.execute(
        insert(erasures).from_select(COLUMNS, select(*later.c["content", *PassageSpan._fields]))
    )


def later_footage(which: ColumnElement[bool]) -> Select[*tuple[Any, ...]]:
    """For each of these passages, the other files that show it, and its times in them."""
    own, other = parts.alias(), parts.alias()
    shift_s = own.c.offset_s - other.c.offset_s
    start_s, end_s = passages.c.start_s + shift_s, passages.c.end_s + shift_s
    near = other.c.offset_s.between(
        own.c.offset_s - LONGEST_OVERLAP_S, own.c.offset_s + passages.c.end_s
    )
    return (
        select(*streams.c["content", "file"], passages.c.number)
        .add_columns(start_s.label("start_s"), end_s.label("end_s"))
        .join_from(passages, own, own.c.stream == passages.c.stream)
        .join(other, (other.c.chain == own.c.chain) & near & (other.c.stream != own.c.stream))
        .join(streams, streams.c.id == other.c.stream)
        .where(which, start_s < streams.c.duration_s)
    )


def extend(
    db: Connection, pieces: Sequence[Piece], known: Span, stopped: Iterable[PassageSpan]
) -> None:
    """Leave tombstones on the new files that erased passages go on into."""
    fresh = [p for p in pieces if p.offset_s < known[0] or p.end_s > known[1] + ROUNDING_S]
    for visit, piece in itertools.product(stopped, fresh):
        if visit.meets(PassageSpan(None, piece.offset_s, piece.end_s)):
            stone = visit.shifted(-piece.offset_s)._asdict()
            db.execute(insert(erasures), {"footage": piece.file.content, **stone})


def is_buried(db: Connection, stream_id: int, number: int) -> bool:
    """Whether a passage of a camera's stream was erased."""
    footage = select(FOOTAGE).where(streams.c.id == stream_id, streams.c.content.is_(None))
    query = select(erasures.c.id).filter_by(footage=footage.scalar_subquery(), number=number)
    return db.execute(query).first() is not None


def inherit(db: Connection, old_content: str, new_content: str) -> None:
    """Copy tombstones to a file that has grown, or to the successor of a camera's stream."""
    visits = select(literal(new_content), *erasures.c[PassageSpan._fields])
    inherited = visits.where(erasures.c.footage == old_content)
    db.execute(insert(erasures).from_select(COLUMNS, inherited))
