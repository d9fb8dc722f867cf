"""A write-behind queue in front of the store's writer, so that analysis never waits for it.

One thread makes the changes in order. A full disk or a lock delays them, and loses none.
"""

import itertools
import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from coopd.api.sinks import Event
from coopd.delivery.early import EarlyChange
from coopd.errors import CoopdError
from coopd.store.writer import Writer

News = tuple[Literal["open", "update", "close", "retract"], Event]

log = logging.getLogger(__name__)

RETRY_S = 1.0
LATE_S = 1.0
"""Once a change has waited this long, sinks get its events without waiting for the store."""
BUSY_S = 5.0
MAX_WAITING = 100_000
"""Half a day of a busy camera, in about 200 MB. Past it, only what bears on an event is kept."""


@dataclass
class _Job:
    change: Callable[[Writer], Any]
    news: list[EarlyChange]
    submitted: float = field(default_factory=time.monotonic)
    future: Future[Any] = field(default_factory=Future)


class WriteQueue:
    """Applies changes to the store in order, and retries while it fails. Any thread may use it."""

    def __init__(self, writer: Writer) -> None:
        self.writer = writer
        self.reopenings = 0
        """How many times the database was found deleted or replaced."""
        self._jobs: deque[_Job] = deque()
        self._news: deque[EarlyChange] = deque()
        self._serials = itertools.count(time.time_ns() // 1000)
        self._changed = threading.Condition()
        self._error: str | None = None
        self._trying_since: float | None = None
        self._is_closed = False
        self._thread = threading.Thread(target=self._run, name="writer", daemon=True)
        self._thread.start()

    @property
    def busy_s(self) -> float:
        """How long the present try has lasted."""
        since = self._trying_since
        return 0.0 if since is None else time.monotonic() - since

    @property
    def error(self) -> str | None:
        """Why results cannot be stored at present."""
        if self._error is None and self.busy_s > BUSY_S:
            return "the database is locked, or very slow; close any other program that has it open"
        return self._error

    @property
    def is_late(self) -> bool:
        """Whether the oldest change has waited for over `LATE_S`."""
        with self._changed:
            return bool(self._jobs) and time.monotonic() - self._jobs[0].submitted > LATE_S

    @property
    def is_full(self) -> bool:
        return len(self._jobs) >= MAX_WAITING

    def submit[T](self, change: Callable[[Writer], T], news: Iterable[News] = ()) -> Future[T]:
        """Queue a change.

        `news` is what the change does to events, whose ids must have been reserved.
        """
        with self._changed:
            job = _Job(change, [EarlyChange(next(self._serials), *each) for each in news])
            self._jobs.append(job)
            self._news.extend(job.news)
            self._changed.notify_all()
        return job.future

    def early_changes(self, after: int) -> list[EarlyChange]:
        """The events' unstored changes past a serial, if the queue is late."""
        with self._changed:
            newer = itertools.takewhile(lambda each: each.serial > after, reversed(self._news))
            found = list(newer)[::-1] if self.is_late else []
        if found:
            with suppress(OSError):  # It writes in place, so a full disk usually allows it.
                self.writer.ids.save()
        return found

    def drain(self, wait_s: float) -> None:
        """Wait until the queue is empty, or the time is up."""
        with self._changed:
            self._changed.wait_for(lambda: not self._jobs, wait_s)

    def close(self) -> None:
        """Stop the thread. What cannot be stored within `RETRY_S` is lost."""
        self.drain(RETRY_S)
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
            if self._news:
                log.error("%d changes of events could not be stored, and are lost", len(self._news))
        self._thread.join()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._jobs or self._is_closed, RETRY_S)
                if self._is_closed:
                    return
                job = self._jobs[0] if self._jobs else None
            self._trying_since = time.monotonic()
            try:
                self._try(job)
            except CoopdError as error:
                if self._error is None:
                    log.error("results are held back: %s", error)
                self._error, self._trying_since = str(error), None
                time.sleep(RETRY_S)
            else:
                if self._error:
                    log.info("results are being stored again")
                self._error = self._trying_since = None

    def _try(self, job: _Job | None) -> None:
        if self.writer.is_displaced:
            self.writer.reopen()
            log.error("%s was deleted or replaced; carrying on in it", self.writer.state_dir)
            self.reopenings += 1
        if job is None:
            return
        try:
            job.future.set_result(job.change(self.writer))
        except CoopdError:
            raise
        except Exception as error:  # One odd result must not stop all the others.
            log.exception("a result could not be stored")
            job.future.set_exception(error)
        with self._changed:
            self._jobs.popleft()
            for _ in job.news:
                self._news.popleft()
            self._changed.notify_all()
