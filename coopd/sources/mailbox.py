"""A bounded drop-oldest queue between a camera's threads, which sheds load to bound the lag."""

import threading
import time
from collections import deque
from collections.abc import Callable

MAX_AGE_S = 0.5
"""Older items are skipped. With the time to analyse a frame, lag stays under a second."""


class Mailbox[T]:
    """Items with their times of arrival, on the monotonic clock."""

    def __init__(
        self,
        capacity: int,
        is_entry: Callable[[T], bool] = lambda item: True,
        max_backlog_s: float = MAX_AGE_S,
    ) -> None:
        """A reader can skip only to an item that `is_entry`, as a decoder can to a key frame.

        With none waiting, it works through a backlog of up to `max_backlog_s`.
        """
        self.lost = 0
        self.closed = False
        self._capacity, self._is_entry, self._max_backlog_s = capacity, is_entry, max_backlog_s
        self._items: deque[tuple[float, T]] = deque()
        self._changed = threading.Condition()
        self._awaits_entry = False

    def put(self, arrived: float, item: T) -> None:
        """Add an item without blocking. If the queue is too long or too old, items are dropped."""
        with self._changed:
            items = self._items
            if items and (
                len(items) >= self._capacity or arrived - items[0][0] > self._max_backlog_s
            ):
                self._awaits_entry = not self._skip()
                if self._awaits_entry:
                    self.lost += len(items)
                    items.clear()
            if self._awaits_entry and not self._is_entry(item):
                self.lost += 1
                return
            self._awaits_entry = False
            items.append((arrived, item))
            self._changed.notify()

    def close(self) -> None:
        """Wake the reader. It can still take what is queued."""
        with self._changed:
            self.closed = True
            self._changed.notify()

    def take(self, wait_s: float | None) -> tuple[float, T] | None:
        """The oldest item that is still fresh, or that a fresher one depends on."""
        with self._changed:
            self._changed.wait_for(lambda: self._items or self.closed, wait_s)
            while self._items and time.monotonic() - self._items[0][0] > MAX_AGE_S and self._skip():
                pass
            return self._items.popleft() if self._items else None

    def _skip(self) -> bool:
        """Drop all before the next entry, if one is waiting."""
        entries = (n for n, (_, item) in enumerate(self._items) if n and self._is_entry(item))
        count = next(entries, 0)
        for _ in range(count):
            self._items.popleft()
        self.lost += count
        return count > 0
