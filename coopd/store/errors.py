"""The store's failures, worded for the person who has to put them right."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from coopd.errors import CoopdError


class StoreInUseError(CoopdError):
    """Another process is the writer."""


class StoreUnavailableError(CoopdError):
    """Nothing was changed, and the same call may work later."""


class ReleaseError(CoopdError):
    """The database's tables are those of another release."""


class StoreDamagedError(CoopdError):
    """The file is corrupt, or is not coopd's database."""

    def __init__(self, file: Path, cause: object) -> None:
        super().__init__(
            f"{file} is damaged ({cause}) and was left as it is. Put back a backup with "
            "`coopd db restore`, or move the file away to start an empty database."
        )
        self.cause = cause


@contextmanager
def explained(file: Path, written: Path | None = None) -> Iterator[None]:
    """Turn SQLite's failures on a file into messages. A mistake in coopd's SQL passes through.

    `written` is the place to blame for a full disk, where that is not the file.
    """
    try:
        yield
    except (DBAPIError, sqlite3.Error) as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        match getattr(cause, "sqlite_errorcode", 0) & 0xFF:  # The low byte is the primary code.
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                raise StoreDamagedError(file, cause) from error
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                file = written or file
                advice = "check that its disk is sound and has free space"
            case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_PROTOCOL:
                advice = "close the other program that has it open"
            case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
                advice = "check your rights to it, and that its -wal and -shm files are beside it"
            case _:
                raise error from None
        raise StoreUnavailableError(f"cannot use {file}: {cause}; {advice}") from error


class NoSuchEventError(CoopdError):
    """An id names no event."""

    def __init__(self, event_id: int) -> None:
        super().__init__(f"there is no event {event_id}; `coopd events` lists them")
