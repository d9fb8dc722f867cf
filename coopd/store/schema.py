"""Brings a database up to this release's tables."""

from sqlalchemy import Connection

from coopd.store import tables

SCRIPTS = "coopd_migrations:."


def upgrade(db: Connection) -> None:
    """Apply the missing migrations, within the caller's transaction."""
    # Alembic is slow to import, and is needed once per release.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", SCRIPTS)
    command.upgrade(config, tables.REVISION)
