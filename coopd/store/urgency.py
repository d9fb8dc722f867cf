"""Which kinds of event are urgent. A rule says so, and the store remembers it for queries."""

from sqlalchemy import Connection, insert, select

from coopd.records import EventRecord
from coopd.store.database import holds
from coopd.store.tables import urgent_kinds
from coopd.vocabulary import URGENT_KINDS


def note(db: Connection, event: EventRecord) -> None:
    """Remember an event's kind, if its rule is urgent."""
    if event.urgent:
        db.execute(insert(urgent_kinds).prefix_with("OR IGNORE"), {"kind": event.kind})


def kinds(db: Connection) -> frozenset[str]:
    """Every kind that is known to be urgent."""
    return URGENT_KINDS.union(db.scalars(select(urgent_kinds)) if holds(db, urgent_kinds) else ())
