"""Connections to the SQLite file."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

from sqlalchemy import Connection, Engine, NullPool, Table, create_engine, event, inspect, text

from coopd.errors import CoopdError
from coopd.store import tables
from coopd.store.errors import ReleaseError, StoreDamagedError, explained

__all__ = [
    "DATABASE",
    "JOURNAL_SUFFIXES",
    "Connection",
    "Opener",
    "connect",
    "driver",
    "exists",
    "holds",
    "identity",
    "reading",
    "revision",
]

DATABASE = "coopd.db"
JOURNAL_SUFFIXES = "-wal", "-shm"
BUSY_TIMEOUT_S = 30.0
"""How long to wait out another program's lock."""
JOURNAL_LIMIT_BYTES = 8 << 20
"""What the journal shrinks back to after a large transaction: twice its usual size."""

Opener = Callable[[], AbstractContextManager[Connection]]
"""Opens a box's store, or a fleet's database, for queries."""

_WRITER_PRAGMAS = (
    "PRAGMA foreign_keys = ON",
    "PRAGMA secure_delete = ON",
    "PRAGMA synchronous = FULL",
    f"PRAGMA journal_size_limit = {JOURNAL_LIMIT_BYTES}",
)


def connect(file: Path, *, write: bool = False) -> Connection:
    """A connection on which each transaction, changes of schema included, is all or nothing."""
    return _engine(file.absolute(), write).connect()


@lru_cache(maxsize=8)
def _engine(file: Path, write: bool) -> Engine:
    """It holds no connection open, only the statements that it has compiled."""

    def open_file() -> sqlite3.Connection:
        raw = sqlite3.connect(
            f"file:{quote(bytes(file))}?mode={'rw' if write else 'ro'}",
            uri=True,
            timeout=BUSY_TIMEOUT_S,
            isolation_level=None,
            check_same_thread=False,
        )
        for pragma in _WRITER_PRAGMAS if write else ():
            raw.execute(pragma)
        return raw

    engine = create_engine("sqlite://", creator=open_file, poolclass=NullPool)
    begin = "BEGIN IMMEDIATE" if write else "BEGIN"
    event.listen(engine, "begin", lambda db: db.exec_driver_sql(begin))
    return engine


def driver(db: Connection) -> sqlite3.Connection:
    """The connection underneath, for what SQLite only does outside a transaction."""
    raw = db.connection.driver_connection
    assert isinstance(raw, sqlite3.Connection)
    return raw


def revision(db: Connection, file: Path) -> str | None:
    """The last migration applied, or `None` for an empty database. A newer one is refused."""
    names = set(db.scalars(text("SELECT name FROM sqlite_master")))
    if not names:
        return None
    if "alembic_version" not in names:
        raise StoreDamagedError(file, "it has none of coopd's tables")
    found = str(db.scalar(text("SELECT version_num FROM alembic_version")))
    if found > tables.REVISION:
        raise ReleaseError(
            f"{file} comes from a newer release of coopd and was left as it is. Install that "
            "release again, or put back an older backup with `coopd db restore`."
        )
    return found


@contextmanager
def reading(state_dir: Path) -> Iterator[Connection]:
    """The store, for queries. Before anything is stored, it reads as empty."""
    file = state_dir / DATABASE
    if exists(file):
        with explained(file), connect(file) as db:
            found = revision(db, file)
            if found in tables.READABLE:
                yield db
                return
        if found is not None:
            raise ReleaseError(f"{file} is from an older release; `coopd run` will upgrade it")
    with create_engine("sqlite://", poolclass=NullPool).connect() as db:
        tables.metadata.create_all(db)
        db.commit()
        yield db


def holds(db: Connection, table: Table) -> bool:
    """Whether the database has a table.

    A fleet's database lacks the newer tables, and so does a box's until it is next written.
    """
    return inspect(db).has_table(table.name)


def exists(file: Path) -> bool:
    """Whether a file exists. Unlike `Path.exists`, it raises if the folder may not be read."""
    try:
        return bool(file.stat())
    except FileNotFoundError, NotADirectoryError:
        return False
    except PermissionError as error:
        raise CoopdError(
            f"you may not read {file.parent}; join the group that owns it, then log in again"
        ) from error


def identity(file: Path) -> tuple[int, int] | None:
    """A file's device and inode, or `None` if it is missing.

    They change when the file is replaced, provided that someone holds it open.
    """
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
