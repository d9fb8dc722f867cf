"""Reads the change log. A cursor is the id of the last change that its reader has dealt with."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from sqlalchemy import Connection, func, select

from coopd.store import queries, tables
from coopd.store.batch import RESPONSES, Action
from coopd.store.database import Opener
from coopd.store.queries import PAGE_ROWS, Fields, Filter

POLL_S = 0.25
MAX_REMEMBERED = 10_000
"""A follower reports the removal of only this many of the latest events that it has shown."""


@dataclass(frozen=True)
class Change:
    """One entry of the change log."""

    id: int
    subject: str
    """`event` or `passage`."""
    subject_id: int
    action: Action


def latest(db: Connection) -> int:
    """The cursor of a reader that starts from now."""
    return db.scalar(select(func.max(tables.changes.c.id))) or 0


def changes_after(db: Connection, cursor: int) -> list[Change]:
    """The next page of changes, oldest first."""
    c = tables.changes.c
    query = select(c.id, c.subject, c.subject_id, c.action).where(c.id > cursor)
    return [Change(*row) for row in db.execute(query.order_by(c.id).limit(PAGE_ROWS))]


def follow(opener: Opener, which: Filter) -> Iterator[Fields]:
    """The stored events, then each one again whenever it changes, with the `change` named."""
    shown: dict[int, Fields] = {}
    for event_id, action, row in _watch(opener, which):
        known = shown.pop(event_id, None)
        if row is not None:
            shown[event_id] = dict.fromkeys(row) | {
                key: row[key] for key in ("id", "kind", "source")
            }
            if len(shown) > MAX_REMEMBERED:
                del shown[next(iter(shown))]
            yield {**row, "change": "update" if action in RESPONSES else action}
        elif known and action in ("retract", "erase"):
            yield {**known, "change": action}
        elif known:
            shown[event_id] = known  # It is gone, and a later page of the log says why.


def _watch(opener: Opener, which: Filter) -> Iterator[tuple[int, Action, Fields | None]]:
    with opener() as db:
        cursor = latest(db)
        for row in queries.events(db, which):
            yield row["id"], "close" if row["ended_at"] else "open", row
    while True:
        # Opened anew each time: the database may not exist yet, or may have been restored.
        with opener() as db:
            page = changes_after(db, cursor)
            actions = {c.subject_id: c.action for c in page if c.subject == "event"}
            changed = replace(which, events=tuple(actions), limit=None)
            rows = {row["id"]: row for row in queries.events(db, changed)} if actions else {}
        for event_id, action in actions.items():
            yield event_id, action, rows.get(event_id)
        if page:
            cursor = page[-1].id
        else:
            time.sleep(POLL_S)
