"""Ids that are never given twice.

The highest id of each series is also kept in a file beside the database, and reaches the disk
before the rows do. A database that is restored, or replaced by an empty one, carries on from there.
"""

import os
import struct
from pathlib import Path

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
    def __init__(self, state_dir: Path, db: Connection, *, restored: bool = False) -> None:
        self._file = state_dir / "ids"
        stored = [db.scalar(select(func.max(column))) or 0 for column in SERIES.values()]
        self._saved = self._file.read_bytes() if self._file.exists() else b""
        if len(self._saved) == _LAYOUT.size:
            highest = list(map(max, stored, _LAYOUT.unpack(self._saved)))
        else:
            highest = [last + UNKNOWN_GAP * (restored or any(stored)) for last in stored]
        self._highest = dict(zip(SERIES, highest, strict=True))

    def take(self, series: str) -> int:
        self._highest[series] += 1
        return self._highest[series]

    def save(self) -> None:
        """Call before committing. It writes in place, within one sector, so it cannot be torn."""
        packed = _LAYOUT.pack(*self._highest.values())
        if packed != self._saved:
            with os.fdopen(open_private(self._file), "wb", buffering=0) as file:
                file.write(packed)
                os.fdatasync(file)
            self._saved = packed
