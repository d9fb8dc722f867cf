"""Health events, which belong to a source rather than a stream."""

from sqlalchemy import ColumnElement, delete, insert, select

from coopd.records import INTERRUPTED
from coopd.store.batch import Batch
from coopd.store.columns import to_ms
from coopd.store.entries import SourceFault
from coopd.store.tables import events, faults

MAX_MESSAGE_CHARACTERS = 300


def named(source: str, kind: str, subject: str) -> ColumnElement[bool]:
    """The condition that selects one open fault."""
    return (faults.c.source == source) & (faults.c.kind == kind) & (faults.c.subject == subject)


def details_of(fault: SourceFault) -> dict[str, str]:
    """The `details` of a fault's event."""
    details = {"subject": fault.subject, "message": (fault.message or "")[:MAX_MESSAGE_CHARACTERS]}
    return {key: value for key, value in details.items() if value}


def open_fault(batch: Batch, fault: SourceFault, reserved: int | None) -> None:
    """Open a fault's health event, unless it is open already."""
    if batch.db.execute(
        select(faults).where(named(fault.source, fault.kind, fault.subject))
    ).first():
        return
    identity = {"source": fault.source, "kind": fault.kind}
    values = {
        **identity,
        "started_ms": to_ms(batch.clock.wall_s - fault.since_s),
        "reasons": list(fault.reasons),
        "details": details_of(fault),
    }
    event_id = batch.add(events, values, "open", reserved)
    began_s = batch.clock.reading_s - fault.since_s
    batch.db.execute(
        insert(faults),
        {**identity, "subject": fault.subject, "event": event_id, "began_s": began_s},
    )


def close_faults(
    batch: Batch, which: ColumnElement[bool], reading_s: float, *, interrupted: bool = False
) -> None:
    """End faults at a reading of the store's clock, so a step of the date changes no duration."""
    query = select(events, faults.c.began_s).join(faults).where(which)
    for event in batch.db.execute(query).all():
        values = {"ended_ms": event.started_ms + to_ms(max(reading_s - event.began_s, 0))}
        if interrupted:
            values["details"] = {**event.details, INTERRUPTED: True}
        batch.change(events, event.id, values, "close")
    batch.db.execute(delete(faults).where(which))
