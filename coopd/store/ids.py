"""Ids that are never given twice.

The highest id of each series is also kept in a file beside the database, and reaches the disk
before the rows do. A database that is restored, or replaced by an empty one, carries on from there.
"""

import os
import struct
import threading
from pathlib import Path
from typing import Self

from sqlalchemy import Connection, func, select

from coopd.store import tables
from coopd.store.lock import open_private

SERIES = {
    "stream": tables.streams.c.id,
    "passage": tables.passages.c.id,
    "person": tables.passages.c.person,
    "event": tables.events.c.id,
    "change": tables.changes.c.id,
}
UNKNOWN_GAP = 1_000_000_000
"""Skipped when a database arrives without the file: more ids than a box gives in its life."""

_LAYOUT = struct.Struct(f"<{len(SERIES)}q")


class Ids:
    """Allocates rising ids in each of `SERIES`. Any thread may use it."""

    def __init__(self, state_dir: Path) -> None:
        self._file = state_dir / "ids"
        self._mutex, self._saving = threading.Lock(), threading.Lock()
        self._highest = dict.fromkeys(SERIES, 0)
        self._saved = b""

    def catch_up(self, db: Connection, *, restored: bool = False) -> Self:
        """Carry on from a database and the file, if they are further on."""
        stored = [db.scalar(select(func.max(column))) or 0 for column in SERIES.values()]
        self._saved = self._file.read_bytes() if self._file.exists() else b""
        if len(self._saved) == _LAYOUT.size:
            highest = list(map(max, stored, _LAYOUT.unpack(self._saved), strict=True))
        else:
            highest = [last + UNKNOWN_GAP * (restored or any(stored)) for last in stored]
        with self._mutex:
            self._highest = dict(
                zip(SERIES, map(max, highest, self._highest.values(), strict=True), strict=True)
            )
        return self

    def take(self, series: str) -> int:
        """The next id of a series."""
        with self._mutex:
            self._highest[series] += 1
            return self._highest[series]

    def save(self) -> None:
        """Write the highest ids to the file. Call it before committing.

        It writes in place, within one sector, so it cannot be torn.
        """
        with self._saving:
            packed = _LAYOUT.pack(*self._highest.values())
            if packed != self._saved:
                with os.fdopen(open_private(self._file), "wb", buffering=0) as file:
                    file.write(packed)
                    os.fdatasync(file)
                self._saved = packed
