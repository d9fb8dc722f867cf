"""Events as the store will show them, for sinks that cannot wait for it."""

from coopd.api.sinks import Event
from coopd.records import EventRecord
from coopd.store import health, recording
from coopd.store.columns import to_ms
from coopd.store.dates import iso
from coopd.store.entries import SourceFault, StreamInfo


def of_record(
    event_id: int, record: EventRecord, passage_id: int | None, stream: StreamInfo
) -> Event:
    """The `Event` for an analysis's record."""
    times = recording.times(to_ms(stream.started_at), record.start_s, record.end_s)
    ended_at = times["ended_ms"] and iso(times["ended_ms"])
    when = iso(times["started_ms"]), ended_at, times["start_s"], times["end_s"]
    what = list(record.reasons), dict(record.details)
    return Event(event_id, record.kind, stream.source, stream.file, passage_id, *when, *what)


def of_fault(event_id: int, fault: SourceFault, started_at: float) -> Event:
    """The open `Event` for a source's fault."""
    when = iso(to_ms(started_at)), None, None, None
    what = list(fault.reasons), health.details_of(fault)
    return Event(event_id, fault.kind, fault.source, None, None, *when, *what)
