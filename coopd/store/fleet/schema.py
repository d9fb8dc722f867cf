"""The fleet's tables: the store's own, each row with its site's name.

A row's id is its site's number times `FLEET_ID_SPAN`, plus its id on the box. Its source is
`site/source`. So ids and sources of different boxes never meet, and no query needs to change.
"""

from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    ForeignKey,
    Identity,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    func,
    insert,
    inspect,
    select,
    union,
)

from coopd.errors import CoopdError
from coopd.store import tables

LAYOUT = 1
"""Raise it when the copied tables change."""
LOCK = 0x636F6F7064
"""The advisory lock on the schema and the change log: "coopd" in ASCII."""

metadata = MetaData()

layout = Table("coopd_layout", metadata, Column("version", Integer, nullable=False))

sites = Table(
    "sites",
    metadata,
    Column("name", Text, primary_key=True),
    Column("number", Integer, Identity(), nullable=False),
    Column("box", Text, nullable=False),
    Column("cursor", BigInteger, nullable=False),
)

changes = Table(
    "changes",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    Column("subject", Text, nullable=False),
    Column("subject_id", BigInteger, nullable=False),
    Column("action", Text, nullable=False),
)


def _with_site(table: Table) -> Table:
    """The fleet's copy of a table. No foreign keys: an event may arrive before its passage."""
    columns = (
        Column(c.name, c.type, primary_key=c.primary_key, nullable=c.nullable, autoincrement=False)
        for c in table.c
    )
    indexes = (
        Index(
            index.name,
            *index.columns.keys(),
            postgresql_where=index.dialect_options["sqlite"]["where"],
        )
        for index in table.indexes
    )
    site = Column("site", Text, ForeignKey(sites.c.name, ondelete="CASCADE"), nullable=False)
    return Table(table.name, metadata, site, *columns, *indexes)


COPIES = {table: _with_site(table) for table in (tables.streams, tables.passages, tables.events)}
_streams = COPIES[tables.streams].c
Index("streams_open", _streams.id, postgresql_where=_streams.open)

ATTACHED = {
    tables.passages: (tables.crossings, _with_site(tables.crossings), "passage"),
    tables.events: (tables.responses, _with_site(tables.responses), "event"),
}
"""The table whose rows go wherever another's do, its copy, and the column with their owner's id.

A fleet that lacks these is given them, and a box that does not know them works on.
"""

# Queries look in these, so they exist. They stay empty.
for _table in tables.files, tables.crops:
    _with_site(_table)


def is_present(db: Connection) -> bool:
    """Whether the database has the fleet's tables. Those of another layout are refused."""
    if not inspect(db).has_table(layout.name):
        return False
    found = db.execute(select(layout.c.version)).scalar_one()
    if found != LAYOUT:
        raise CoopdError(
            f"the database has layout {found}, and this coopd uses {LAYOUT}; "
            "run the same release as the rest of the fleet"
        )
    return True


def sources_of(db: Connection, site: str) -> list[str]:
    """A site's sources, including a camera that was never reached and has only health events."""
    streams, events = COPIES[tables.streams].c, COPIES[tables.events].c
    query = union(
        select(streams.source).where(streams.site == site),
        select(events.source).where(events.site == site, events.passage.is_(None)),
    )
    return sorted(db.scalars(query))


def lock(db: Connection) -> None:
    """Take the fleet's advisory lock until the transaction ends."""
    db.execute(select(func.pg_advisory_xact_lock(LOCK)))


def create(db: Connection) -> None:
    """Make the tables unless another box has. One of the same name that is not coopd's fails it."""
    lock(db)
    if not is_present(db):
        metadata.create_all(db, checkfirst=False)
        db.execute(insert(layout), {"version": LAYOUT})
    for _, copy, _ in ATTACHED.values():
        copy.create(db, checkfirst=True)
