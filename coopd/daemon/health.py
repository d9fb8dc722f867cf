"""A runner's open faults. Status, `/health`, sinks and the coverage note all derive from them.

A source is healthy only while its frames go through every analysis, and the results are stored.
"""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from coopd.api.sinks import Event
from coopd.daemon import news
from coopd.daemon.ipc.snapshot import State
from coopd.daemon.write_queue import WriteQueue
from coopd.store.columns import to_ms
from coopd.store.dates import iso
from coopd.store.entries import NOT_BLIND, SourceFault

log = logging.getLogger(__name__)

OFFLINE, DEGRADED = "source_offline", "source_degraded"
REPLACED = "the database was deleted or replaced, so earlier results may be gone"
REPLACED_FOR_S = 20.0
"""Long enough for a monitor to see it."""


@dataclass(frozen=True)
class SourceHealth:
    """A source's state and its worst problem."""

    state: State | None = None
    """`None` for a healthy source."""
    problem: str | None = None
    is_blind: bool = False


@dataclass(frozen=True)
class _Open:
    fault: SourceFault
    event: Event
    began: float


class Health:
    """Opens and closes faults, and stores each as an event.

    The runner's thread alone changes it.
    """

    def __init__(self, sources: Sequence[str], queue: WriteQueue) -> None:
        self.plugin_faults: dict[str, list[str]] = {}
        """By source, a message for each failing plugin. The pipeline makes their events itself."""
        self._sources, self._queue = sources, queue
        self._open: dict[tuple[str, str, str], _Open] = {}
        self._reopenings, self._replaced_until = queue.reopenings, 0.0

    def verdict(self, source: str) -> SourceHealth:
        """Sum up a source's open faults."""
        faults = [each.fault for each in list(self._open.values()) if each.fault.source == source]
        blinding = [each for each in faults if not set(each.reasons) & set(NOT_BLIND)]
        faults.sort(key=lambda each: (each.kind != OFFLINE, each not in blinding))
        problems = [*(str(each.message) for each in faults), *self.plugin_faults.get(source, ())]
        if not problems:
            return SourceHealth()
        is_offline = any(each.kind == OFFLINE for each in faults)
        return SourceHealth("offline" if is_offline else "degraded", problems[0], bool(blinding))

    def get(self, source: str, kind: str, subject: str = "") -> SourceFault | None:
        """The open fault of this kind and subject, if any."""
        known = self._open.get((source, kind, subject))
        return known.fault if known else None

    def open(self, fault: SourceFault) -> None:
        """Open a fault. One that is open already only takes the new message."""
        key = fault.source, fault.kind, fault.subject
        if known := self._open.get(key):
            self._open[key] = replace(known, fault=fault)
            return
        log.warning("%s: %s: %s", fault.source, fault.kind, fault.message)
        event_id = self._queue.writer.ids.take("event")
        event = news.of_fault(event_id, fault, time.time() - fault.since_s)
        self._open[key] = _Open(fault, event, time.monotonic() - fault.since_s)
        self._store(self._open[key])

    def close(self, source: str, kind: str, subject: str = "") -> None:
        """End a fault, if it is open."""
        if known := self._open.pop((source, kind, subject), None):
            now, ended = time.monotonic(), replace(known.event, ended_at=iso(to_ms(time.time())))
            self._queue.submit(
                lambda writer: writer.close_fault(source, kind, subject, time.monotonic() - now),
                [("close", ended)],
            )
            log.info("%s: %s is over", source, kind)

    def set(self, fault: SourceFault, is_on: bool) -> None:
        """Open or close a fault, as `is_on` says."""
        if is_on:
            self.open(fault)
        else:
            self.close(fault.source, fault.kind, fault.subject)

    def mark(self, fault: SourceFault) -> None:
        """Record a fault that has no duration, such as a lost file."""
        self.open(fault)
        self.close(fault.source, fault.kind, fault.subject)

    def close_all(self) -> None:
        for key in list(self._open):
            self.close(*key)

    def review_store(self) -> None:
        """Open or close the faults of a store that is held up or replaced. Call it often."""
        if self._reopenings != self._queue.reopenings:
            self._reopenings = self._queue.reopenings
            self._replaced_until = time.monotonic() + REPLACED_FOR_S
            for known in self._open.values():
                self._store(known)
        error, is_replaced = self._queue.error, time.monotonic() < self._replaced_until
        for source in self._sources:
            held = f"results are held back: {error}"
            self.set(
                SourceFault(source, DEGRADED, "store", ("not_stored",), held), error is not None
            )
            self.set(
                SourceFault(source, DEGRADED, "database", ("store_replaced",), REPLACED),
                is_replaced,
            )

    def _store(self, known: _Open) -> None:
        def dated() -> SourceFault:
            return replace(known.fault, since_s=time.monotonic() - known.began)

        event = known.event
        self._queue.submit(lambda writer: writer.open_fault(dated(), event.id), [("open", event)])
