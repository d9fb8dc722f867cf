"""Keeps responses and gate outcomes whose rows a re-analysis removed, until one finds them again.

A mark is what was said of an event, by its kind, or the gate's outcome of a passage, with no kind.
"""

from sqlalchemy import Connection, delete, insert, null, select

from coopd.store import responses
from coopd.store.chains import AnyRow, Chain
from coopd.store.tables import events, marks, outcomes, passages
from coopd.store.tombstones import PassageSpan

SAME_EVENT_S = 1.0
"""Two analyses may put one event this far apart."""
_COLUMNS = "stream", "kind", "start_s", "end_s", "value"


def shelve_event(db: Connection, event_id: int) -> None:
    """Save an event's responses and false-alarm flag as a mark, if it has any."""
    event = db.execute(select(events).filter_by(id=event_id)).one()
    if (response := responses.of(db, event_id)) or event.false_alarm:
        values = event.stream, event.kind, event.start_s, event.end_s, event.false_alarm
        db.execute(insert(marks), dict(zip(_COLUMNS, values, strict=True), response=response))


def shelve_passage(db: Connection, passage_id: int) -> None:
    """Save a passage's gate outcome as a mark, if it has one."""
    c = passages.c
    found = select(c.stream, null(), c.start_s, c.end_s, outcomes.c.accepted).join(outcomes)
    db.execute(insert(marks).from_select(_COLUMNS, found.where(c.id == passage_id)))


def take(chain: Chain, kind: str | None, start_s: float, end_s: float) -> AnyRow | None:
    """Remove and return the mark that best overlaps a new row in time, if any is near."""
    new = PassageSpan(None, start_s, end_s)
    near = chain.rows(marks, start_s - SAME_EVENT_S, end_s + SAME_EVENT_S)
    fits = [
        (new.likeness(PassageSpan(None, *span)), row) for row, *span in near if row.kind == kind
    ]
    if not fits:
        return None
    _, best = max(fits, key=lambda each: each[0])
    chain.db.execute(delete(marks).filter_by(id=best.id))
    return best
