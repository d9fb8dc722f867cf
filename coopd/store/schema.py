"""Brings a database up to this release's tables."""

from pathlib import Path

from sqlalchemy import Connection

from coopd.store import tables
from coopd.store.database import revision


def upgrade(db: Connection, file: Path) -> None:
    """Apply the missing migrations in one transaction."""
    with db.begin():
        if revision(db, file) == tables.REVISION:
            return
        # Alembic takes a fifth of a second to import, and is needed once per release.
        from alembic import command
        from alembic.config import Config

        config = Config(attributes={"connection": db})
        config.set_main_option("script_location", "coopd_migrations:.")
        command.upgrade(config, tables.REVISION)
