"""The events that a guard is shown: those that wait for someone, and the latest of the rest."""

import time
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from coopd.store import queries, urgency
from coopd.store.queries import Fields, Filter
from coopd.vocabulary import gravity

LATEST = 100
URGENT_FOR_S = 7 * 86400
"""An urgent event waits for this long, however many others follow it."""


@dataclass(frozen=True)
class Alerts:
    """The two lists of events that a guard sees."""

    waiting: list[Fields]
    """Urgent or still going on, and neither acknowledged nor marked false. The gravest first."""
    recent: list[Fields]
    """The others, newest first."""


def alerts(db: Connection, *, as_stored: bool = True) -> Alerts:
    """The waiting and the recent events. Each row has the further field `urgent`."""
    since, kinds = time.time() - URGENT_FOR_S, urgency.kinds(db)
    unanswered = Filter(since=since, acknowledged=False, false_alarm=False, limit=LATEST)
    rows = (
        *queries.events(db, replace(unanswered, kinds=tuple(kinds))),
        *queries.events(db, Filter(limit=LATEST, as_stored=as_stored)),
    )
    by_id = {row["id"]: row | {"urgent": row["kind"] in kinds} for row in reversed(rows)}
    waiting = sorted(filter(_is_waiting, by_id.values()), key=lambda r: gravity(r["kind"], kinds))
    return Alerts(waiting, [row for row in by_id.values() if not _is_waiting(row)])


def _is_waiting(event: Fields) -> bool:
    is_answered = event["acknowledged"] or event["false_alarm"]
    return not is_answered and (event["urgent"] or event["ended_at"] is None)
