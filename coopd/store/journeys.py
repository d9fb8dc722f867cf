"""Journeys: all the passages of one `person`, at one camera or several."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from coopd.store.database import holds
from coopd.store.queries import VERDICTS, Fields, Filter
from coopd.store.tables import links, passages

USABLE = VERDICTS[0]


@dataclass(frozen=True)
class Rescue:
    """How often one camera got a usable face of people of whom another got none."""

    source: str
    rescued_by: str
    journeys: int
    """Those with no usable face at the first camera, and one at the second."""


def merit(passage: Fields) -> tuple[int, float]:
    """A key that ranks one person's judgements: by the verdict, then by the best shot."""
    verdict, shot = passage["verdict"], passage["best_shot"]
    return -VERDICTS.index(verdict or VERDICTS[-1]), shot["score"] if shot else 0


def summary(journey: Sequence[Fields]) -> Fields:
    """A journey's route, and the verdict and the shot of whichever passage did best."""
    best = max(journey, key=lambda passage: (merit(passage), bool(passage["best_shot"])))
    return {
        "sources": list(dict.fromkeys(passage["source"] for passage in journey)),
        "verdict": best["verdict"],
        "best_shot": best["best_shot"] and {"passage": best["id"], **best["best_shot"]},
    }


def rescues(db: Connection, which: Filter) -> list[Rescue]:
    """The rescues for each pair of sources, the most frequent first.

    The filter chooses the passages that gave no usable face.
    """
    if not holds(db, links):
        return []
    linked, good, again = passages.alias(), passages.alias(), passages.alias()
    person, source = passages.c["person", "source"]
    # `+ ""` hides the other columns' indexes, so that SQLite uses that of persons.
    here = again.c.person == person, again.c.source + "" == source, again.c.verdict + "" == USABLE
    count = func.count(person.distinct())
    query = (
        select(source, good.c.source, count)
        .join_from(passages, good, (good.c.person == person) & (good.c.verdict + "" == USABLE))
        .where(person.in_(select(linked.c.person).join_from(links, linked)), *which.on(passages))
        .where(~select(again.c.id).where(*here).exists())
        .group_by(source, good.c.source)
        .order_by(count.desc(), source, good.c.source)
    )
    rows = db.execute(query).all()
    db.rollback()
    return [Rescue(*row) for row in rows]
