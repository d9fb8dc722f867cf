"""Replicates the store to a fleet's PostgreSQL database. The copy is a mirror, not a backup."""

import time
from collections.abc import Iterator
from contextlib import ExitStack

from coopd.delivery.driver import DeliveryStats
from coopd.store import feed
from coopd.store.database import Connection
from coopd.store.fleet.connection import Server
from coopd.store.fleet.mirror import Mirror
from coopd.store.fleet.reconcile import reconcile

HEARTBEAT_S = 10.0
"""How often the copy hears how far each camera has come, which its coverage notes need."""
RECONCILE_S = 3600.0


class CopyDriver:
    """The `SinkDriver` for PostgreSQL: it follows the change log, and reconciles the rest."""

    def __init__(self, server: Server, site: str, db: Connection, box: str) -> None:
        self._server, self._site, self._db, self._box = server, site, db, box
        self._stack = ExitStack()
        self._mirror: Mirror | None = None
        self._repairs: Iterator[int] = iter(())
        self._cursor: int | None = None
        self._delivered = 0
        self._beaten_s = self._reconciled_s = 0.0

    def connect(self) -> None:
        with self._server.explained():
            copy = self._stack.enter_context(self._server.connect())
            self._mirror = Mirror.join(self._db, copy, self._site, self._box)
        self._repairs, self._reconciled_s = reconcile(self._mirror), time.monotonic()

    def step(self) -> bool:
        """Copy the new changes, then do one step of reconciliation.

        They take turns, so that a first copy of years does not hold up today's events.
        """
        mirror, now_s = self._mirror, time.monotonic()
        assert mirror is not None
        with self._server.explained():
            followed = mirror.follow()
            self._cursor = mirror.cursor
            if now_s - self._beaten_s >= HEARTBEAT_S:
                self._beaten_s = now_s
                mirror.copy_live_streams()
            repaired = next(self._repairs, None)
        if repaired is not None:
            self._reconciled_s = now_s
        elif now_s - self._reconciled_s >= RECONCILE_S:
            self._repairs = reconcile(mirror, streams_only=True)
        self._delivered += followed + (repaired or 0)
        return bool(followed) or repaired is not None

    def disconnect(self) -> None:
        self._db.rollback()
        with self._server.explained():
            self._stack.close()

    def stats(self) -> DeliveryStats:
        waiting = 0 if self._cursor is None else feed.unread(self._db, self._cursor)
        return DeliveryStats(waiting, self._delivered)
