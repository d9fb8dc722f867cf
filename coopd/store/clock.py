"""The store's own monotonic clock, which sums the kernel's uptime across boots.

A box with no hardware clock can wake up years out, so rows age by this one, not by the date.
"""

import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from sqlalchemy import Connection, delete, insert, select

from coopd.store import tables

_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


@dataclass(frozen=True)
class Clock:
    """A reading, with what the system's clocks said at that moment."""

    reading_s: float
    boot: str
    uptime_s: float
    wall_s: float

    @classmethod
    def load(cls, db: Connection) -> Self:
        """The last saved reading, or 0 in a new database."""
        row = db.execute(select(tables.clock)).first()
        return cls(*row) if row else cls(0.0, *_system())

    def save(self, db: Connection) -> None:
        """Replace the saved reading with this one."""
        db.execute(delete(tables.clock))
        db.execute(insert(tables.clock), asdict(self))

    def now(self) -> Clock:
        """The clock advanced to the present."""
        return self.at(*_system())

    def at(self, boot: str, uptime_s: float, wall_s: float) -> Clock:
        """The clock advanced to these readings of the system's clocks."""
        # Only the date could tell how long the box was off, so that time does not count.
        passed_s = max(uptime_s - self.uptime_s, 0.0) if boot == self.boot else uptime_s
        return Clock(self.reading_s + passed_s, boot, uptime_s, wall_s)


def _system() -> tuple[str, float, float]:
    return _BOOT_ID.read_text().strip(), time.clock_gettime(time.CLOCK_BOOTTIME), time.time()
