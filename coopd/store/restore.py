"""Puts a backup in the database's place."""

from contextlib import suppress
from pathlib import Path

from coopd.errors import CoopdError
from coopd.store import backups, erasure, integrity, schema
from coopd.store.batch import Batch
from coopd.store.clock import Clock
from coopd.store.database import DATABASE, JOURNAL_SUFFIXES, connect, reading
from coopd.store.errors import ReleaseError, StoreDamagedError, StoreUnavailableError, explained
from coopd.store.ids import Ids
from coopd.store.lock import locked, match_folder_owner
from coopd.store.writer import Writer

HOLDER = "coopd db restore"


def restore(state_dir: Path, backup: Path) -> Path | None:
    """Replace the database with a backup, and return where the old one was kept.

    Erasures since the backup are repeated on it. Until the last step, nothing has changed.
    """
    integrity.check_backup(backup)
    file = state_dir / DATABASE
    with locked(state_dir, HOLDER), backups.copied(backup, state_dir) as draft:
        with explained(draft), connect(draft, write=True) as db:
            with db.begin():
                schema.upgrade(db)
                batch = Batch(db, Ids(state_dir).catch_up(db, restored=True), Clock.load(db))
                # A damaged database cannot say what was erased, but coopd's own backups know.
                with suppress(StoreDamagedError, ReleaseError), reading(state_dir) as current:
                    erasure.carry_over(current, batch)
                batch.ids.save()
            integrity.rewrite(db)
        match_folder_owner(draft)
        kept = _set_aside(file) if file.exists() else None
        for suffix in JOURNAL_SUFFIXES:
            Path(f"{file}{suffix}").unlink(missing_ok=True)
        draft.replace(file)
    Writer(state_dir, HOLDER).close()  # Closes what was open in the backup, and makes the journal.
    return kept


def _set_aside(file: Path) -> Path:
    try:
        return backups.back_up(file.parent, occasion="before-restore")
    except StoreUnavailableError:
        raise
    except CoopdError:
        kept = backups.new_name(file.parent, backups.UNREADABLE)
        for suffix in "", "-wal":
            with suppress(FileNotFoundError):
                Path(f"{kept}{suffix}").hardlink_to(f"{file}{suffix}")
        return kept
