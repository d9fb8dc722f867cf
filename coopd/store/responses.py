"""What people did about events: who acknowledged one or marked it as false, when, and why."""

from typing import Any

from sqlalchemy import Connection, insert, select, update

from coopd.errors import CoopdError
from coopd.store.batch import Batch
from coopd.store.columns import to_ms
from coopd.store.entries import Signature
from coopd.store.errors import NoSuchEventError
from coopd.store.tables import events, responses

MAX_NAME, MAX_NOTE = 100, 1000
"""In characters."""

Response = dict[str, Any]
"""A row's `acknowledged` and `marked`."""


def acknowledge(batch: Batch, event_id: int, signature: Signature) -> bool:
    """Acknowledge an event. Returns false, and changes nothing, if someone already has."""
    stamp = _stamp(batch, event_id, signature)
    if of(batch.db, event_id).get("acknowledged"):
        return False
    put(batch.db, event_id, {"acknowledged": stamp})
    batch.log(events, [event_id], "acknowledge")
    return True


def mark(batch: Batch, event_id: int, false_alarm: bool, signature: Signature) -> None:
    """Mark an event as a false alarm, or as genuine."""
    put(batch.db, event_id, {"marked": _stamp(batch, event_id, signature)})
    batch.change(events, event_id, {"false_alarm": false_alarm}, "mark")


def of(db: Connection, event_id: int) -> Response:
    """An event's response, which is empty if there is none."""
    query = select(*responses.c["acknowledged", "marked"]).where(responses.c.event == event_id)
    row = db.execute(query).first()
    return row._asdict() if row else {}


def put(db: Connection, event_id: int, response: Response) -> None:
    """Set the given fields of an event's response."""
    if response and not db.execute(update(responses).filter_by(event=event_id), response).rowcount:
        db.execute(insert(responses), {"event": event_id, **response})


def _stamp(batch: Batch, event_id: int, signature: Signature) -> dict[str, Any]:
    if not batch.db.scalar(select(events.c.id).filter_by(id=event_id)):
        raise NoSuchEventError(event_id)
    if len(signature.by) > MAX_NAME or len(signature.note or "") > MAX_NOTE:
        raise CoopdError(f"a name may have {MAX_NAME} characters, and a note {MAX_NOTE:,}")
    return {"by": signature.by, "at_ms": to_ms(batch.clock.wall_s), "note": signature.note or None}
