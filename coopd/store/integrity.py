"""Checks a database, and clears what deleted rows leave behind in it."""

from pathlib import Path

from sqlalchemy import Connection

from coopd.errors import CoopdError
from coopd.store.database import BUSY_TIMEOUT_S, connect, driver, revision
from coopd.store.errors import StoreDamagedError, explained

QUICK_BYTES = 128 << 20
"""Up to this size, reading or rewriting the whole database takes seconds."""


def check(file: Path, *, quick: bool = False) -> str | None:
    """Check a database without writing to it, and return its revision. Raises if it is damaged.

    With `quick`, only the revision is checked in a file over `QUICK_BYTES`.
    """
    with explained(file), connect(file) as db:
        found = revision(db, file)
        if quick and file.stat().st_size > QUICK_BYTES:
            return found
        pragma = "quick_check" if quick else "integrity_check"
        if (verdict := db.exec_driver_sql(f"PRAGMA {pragma}(1)").scalar_one()) != "ok":
            raise StoreDamagedError(file, verdict.splitlines()[-1])
        if not quick and (orphan := db.exec_driver_sql("PRAGMA foreign_key_check").first()):
            raise StoreDamagedError(file, f"a row of {orphan[0]} refers to a missing one")
        return found


def check_backup(file: Path) -> None:
    """Raise unless the file can be restored. A user may have named any file at all."""
    try:
        if file.is_file() and check(file):
            return
        cause: object = "it is empty" if file.is_file() else "no such file"
    except StoreDamagedError as error:
        cause = error.cause
    raise CoopdError(f"{file} is not a usable backup of coopd's database ({cause})")


def empty_journal(db: Connection, wait_s: float) -> bool:
    """Checkpoint and truncate the write-ahead log. Returns false if a reader prevents that."""
    raw = driver(db)
    raw.execute(f"PRAGMA busy_timeout = {wait_s * 1000:.0f}")
    try:
        return not raw.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    finally:
        raw.execute(f"PRAGMA busy_timeout = {BUSY_TIMEOUT_S * 1000:.0f}")


def rewrite(db: Connection) -> None:
    """Vacuum the database.

    Deleted rows are zeroed, but a row that once moved between pages can leave a stray copy.
    """
    driver(db).execute("VACUUM")
