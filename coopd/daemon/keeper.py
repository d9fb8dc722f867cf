"""The daemon's way to the writer: a full disk or a lock delays a change, and never loses it."""

import logging
import threading
from collections.abc import Callable
from typing import TypeVar

from coopd.store.errors import StoreUnavailableError
from coopd.store.writer import Writer

T = TypeVar("T")

log = logging.getLogger(__name__)

RETRY_S = 2.0


class StoppedError(Exception):
    """The thread was asked to stop while it waited."""


class Keeper:
    def __init__(self, writer: Writer) -> None:
        self.writer = writer
        self.error: str | None = None

    def persist(self, change: Callable[[Writer], T], stopping: threading.Event) -> T:
        """Repeat a change until it is stored. Raises `StoppedError` if told to stop first."""
        failed = False
        while True:
            try:
                result = change(self.writer)
            except StoreUnavailableError as error:
                if self.error is None:
                    log.error("results are held back: %s", error)
                self.error, failed = str(error), True
                if stopping.wait(RETRY_S):
                    raise StoppedError from error
            else:
                if failed and self.error:
                    log.info("results are being stored again")
                    self.error = None
                return result
