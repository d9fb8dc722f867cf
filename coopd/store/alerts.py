"""The events that a guard is shown: those that wait for someone, and the latest of the rest."""

import time
from dataclasses import dataclass

from sqlalchemy import Connection

from coopd.records import URGENT_KINDS, gravity
from coopd.store import queries
from coopd.store.queries import Fields, Filter

LATEST = 100
URGENT_FOR_S = 7 * 86400
"""An urgent event waits for this long, however many others follow it."""


@dataclass(frozen=True)
class Alerts:
    waiting: list[Fields]
    """Urgent or still going on, and neither acknowledged nor marked false. The gravest first."""
    recent: list[Fields]
    """The others, newest first."""


def alerts(db: Connection, *, as_stored: bool = True) -> Alerts:
    since = time.time() - URGENT_FOR_S
    urgent = Filter(
        kinds=URGENT_KINDS, since=since, acknowledged=False, false_alarm=False, limit=LATEST
    )
    rows = (
        *queries.events(db, urgent),
        *queries.events(db, Filter(limit=LATEST, as_stored=as_stored)),
    )
    newest_first = list({row["id"]: row for row in reversed(rows)}.values())
    waiting = sorted(filter(is_waiting, newest_first), key=lambda row: gravity(row["kind"]))
    return Alerts(waiting, [row for row in newest_first if not is_waiting(row)])


def is_waiting(event: Fields) -> bool:
    is_answered = event["acknowledged"] or event["false_alarm"]
    return not is_answered and (event["kind"] in URGENT_KINDS or event["ended_at"] is None)
