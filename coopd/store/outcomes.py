"""What the gate made of each passage. Nothing else of its log is stored."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Boolean, Connection, Row, bindparam, func, insert, select

from coopd.scoring import predictors_in
from coopd.store.columns import to_ms
from coopd.store.database import holds
from coopd.store.queries import Filter
from coopd.store.tables import outcomes, passages

MAX_EXAMPLES = 20_000
"""Learning takes the latest. More would not move a dozen weights."""


@dataclass(frozen=True)
class Stay:
    """When a passage was in view, and gave its best shot, in Unix seconds."""

    passage: int
    start: float
    end: float
    shot: float | None


@dataclass(frozen=True)
class Example:
    """One passage, as training data for the score."""

    person: int
    score: float | None
    predictors: dict[str, float]
    accepted: bool


@dataclass(frozen=True)
class Refusals:
    """How many passages with one verdict and main reason there were, and how many were refused."""

    verdict: str | None
    reason: str | None
    passages: int
    refused: int


def record(db: Connection, accepted: Mapping[int, bool]) -> None:
    """Replace these passages' outcomes. One that has gone meanwhile is passed over."""
    present = select(passages.c.id, bindparam("accepted", type_=Boolean)).filter_by(
        id=bindparam("passage")
    )
    put = insert(outcomes).prefix_with("OR REPLACE").from_select(outcomes.c.keys(), present)
    if accepted:
        db.execute(put, [{"passage": p, "accepted": value} for p, value in accepted.items()])


def sources(db: Connection) -> list[str]:
    """The sources that have passages."""
    return list(db.scalars(select(passages.c.source).distinct()))


def stays(db: Connection, source: str, since: float, until: float) -> list[Stay]:
    """The times of a source's passages that started in a period."""
    c = passages.c
    query = select(c.id, c.started_ms, c.ended_ms, c.start_s, c.best_shot).filter_by(source=source)
    rows = db.execute(query.where(c.started_ms.between(to_ms(since), to_ms(until)))).all()
    db.rollback()
    return [_stay(row) for row in rows]


def _stay(row: Row[*tuple[Any, ...]]) -> Stay:
    start, shot = row.started_ms / 1000, row.best_shot
    shot_at = start + shot["time_s"] + shot.get("offset_s", 0) - row.start_s if shot else None
    return Stay(row.id, start, row.ended_ms / 1000, shot_at)


def examples(db: Connection, which: Filter) -> list[Example]:
    """The passages that have both an outcome and predictors."""
    if not holds(db, outcomes):
        return []
    query = select(*passages.c["person", "score", "readings"], outcomes.c.accepted).join(outcomes)
    latest = query.where(*which.on(passages)).order_by(outcomes.c.passage.desc())
    return [
        Example(row.person, row.score, predictors, row.accepted)
        for row in db.execute(latest.limit(MAX_EXAMPLES))
        if (predictors := predictors_in(row.readings))
    ]


def refusals(db: Connection, which: Filter) -> list[Refusals]:
    """The gate's refusals by verdict and main reason, the most first."""
    if not holds(db, outcomes):
        return []
    key = passages.c.verdict, passages.c.reasons, outcomes.c.accepted
    # This makes SQLite start from the outcomes, which are far fewer than the passages.
    judged = passages.c.id.in_(select(outcomes.c.passage))
    query = select(*key, func.count()).join(outcomes).where(judged, *which.on(passages))
    total, refused = Counter[tuple[str | None, str | None]](), Counter[object]()
    for verdict, reasons, accepted, count in db.execute(query.group_by(*key)):
        cause = verdict, reasons[0] if reasons and verdict != "cooperative" else None
        total[cause] += count
        refused[cause] += 0 if accepted else count
    db.rollback()
    rows = (Refusals(*cause, count, refused[cause]) for cause, count in total.items())
    return sorted(rows, key=lambda row: (-row.refused, -row.passages, row.reason or ""))
