"""Backups. Those in the state folder are coopd's own, which erasure and retention reach."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import Connection, delete

from coopd.errors import CoopdError
from coopd.store import erasure, integrity, schema, tables
from coopd.store.batch import Batch
from coopd.store.clock import Clock
from coopd.store.database import DATABASE, connect, driver, exists, holds, revision
from coopd.store.entries import Erasure
from coopd.store.errors import ReleaseError, StoreDamagedError, StoreUnavailableError, explained
from coopd.store.lock import FILE_MODE, FOLDER_MODE, match_folder_owner

FOLDER = "backups"
UNREADABLE = "unreadable"
"""Ends the name of a database that a restore set aside as it was."""


def own(state_dir: Path) -> list[Path]:
    """Every file in the backups folder, since half-written and damaged copies hold data too."""
    return sorted(path for path in (state_dir / FOLDER).glob("*") if path.is_file())


def new_name(state_dir: Path, occasion: str) -> Path:
    """A dated path for a new backup. The folder is made if need be."""
    (state_dir / FOLDER).mkdir(FOLDER_MODE, exist_ok=True)
    match_folder_owner(state_dir / FOLDER)
    return state_dir / FOLDER / f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}Z-{occasion}.db"


def back_up(state_dir: Path, target: Path | None = None, occasion: str = "manual") -> Path:
    """Copy the database, which may be in use. Crops and clips are left out: they have to expire."""
    file = state_dir / DATABASE
    if not exists(file) or integrity.check(file, quick=True) is None:
        raise CoopdError(f"nothing is stored in {state_dir} yet")
    if target is not None and os.path.lexists(target):
        raise CoopdError(f"{target} already exists; name a new file")
    target = target or new_name(state_dir, occasion)
    with copied(file, target.parent) as draft:
        with explained(target), connect(draft, write=True) as db, db.begin():
            for table in filter(lambda each: holds(db, each), (tables.crops, tables.clips)):
                db.execute(delete(table))
        if target.parent == state_dir / FOLDER:
            match_folder_owner(draft)
        draft.replace(target)
    return target


@contextmanager
def copied(file: Path, folder: Path) -> Iterator[Path]:
    """A consistent copy under a temporary name. It is removed unless it has been renamed."""
    try:
        descriptor, name = tempfile.mkstemp(".partial", "coopd-", folder)
    except OSError as error:
        raise CoopdError(f"cannot write in {folder}: {error.strerror}") from error
    os.close(descriptor)
    draft = Path(name).absolute()
    try:
        draft.chmod(FILE_MODE)
        with explained(file, written=folder), connect(file) as db:
            driver(db).execute("VACUUM INTO CAST(? AS TEXT)", [os.fsencode(draft)])
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def scrub(state_dir: Path, what: Erasure, current: Batch) -> tuple[list[str], list[str]]:
    """Repeat an erasure on coopd's own backups. Returns those changed, and those missed."""
    changed, missed = [], []
    for file in own(state_dir):
        try:
            if _edit(file, what, current):
                changed.append(f"{file} (edited)")
        except StoreUnavailableError as error:
            missed.append(f"a backup, until coopd can edit it: {error}")
        except StoreDamagedError, ReleaseError:
            if not what.dry_run:
                file.unlink(missing_ok=True)
            changed.append(f"{file} (deleted whole, as this release cannot edit it)")
    return changed, missed


def _edit(file: Path, what: Erasure, current: Batch) -> bool:
    if file.suffix != ".db" or file.stem.endswith(UNREADABLE):
        raise StoreDamagedError(file, "it is not a whole backup")
    with explained(file), connect(file, write=True) as db:
        with db.begin() as transaction:
            if revision(db, file) != tables.REVISION:
                schema.upgrade(db)
            copy = Batch(db, current.ids, current.clock)
            count = erasure.carry_over(current.db, copy) + erasure.erase(copy, what)
            if what.dry_run:
                transaction.rollback()
        if count and not what.dry_run:
            integrity.rewrite(db)
    return count > 0


def expire(state_dir: Path, before_s: float) -> None:
    """Delete the backups that were made before a reading of the store's clock."""
    for file in (state_dir / FOLDER).glob("*.db"):
        if file.stem.endswith(UNREADABLE):
            continue
        with suppress(CoopdError), explained(file), connect(file) as db:
            if _made_s(db, file) < before_s:
                file.unlink()


def _made_s(db: Connection, file: Path) -> float:
    return Clock.load(db).reading_s if revision(db, file) else 0.0
