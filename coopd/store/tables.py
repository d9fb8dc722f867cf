"""The store's tables, in SQLAlchemy Core.

`*_ms` is a moment, in milliseconds of Unix time. `start_s` and `end_s` are seconds into a stream.
`stored_s` is a reading of the store's own clock, by which rows age.

The `tally` indexes answer the counts that no rollup can. They lead with a column that no filter
names, or SQLite would also choose them for listings, whose order they do not have.

To change them, add an Alembic script to `migrations/coopd_migrations/versions` and set `REVISION`
to it. If it only adds tables, the older revision stays in `READABLE`.
"""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    text,
)

from coopd.store.columns import FilePath, Id, Json, UserText

REVISION = "0007"
"""The migration that leads to these tables. Queries check it without loading Alembic."""
READABLE = "0001", "0002", "0003", "0004", "0005", "0006", REVISION
"""Queries work on these as they are, since later migrations only add tables: see `holds`."""

metadata = MetaData()


def _owner(name: str, target: str) -> Column[int]:
    """A primary key that names another table's row, and is deleted with it."""
    owner = ForeignKey(target, ondelete="CASCADE")
    return Column(name, Id, owner, primary_key=True, autoincrement=False)


streams = Table(
    "streams",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("source", UserText, nullable=False),
    Column("file", FilePath),
    Column("content", Text),
    Column("started_ms", BigInteger, nullable=False),
    Column("ended_ms", BigInteger, nullable=False),
    Column("duration_s", Double, nullable=False),
    Column("time_basis", Text, nullable=False),
    Column("open", Boolean, nullable=False),
    Column("version", Text, nullable=False),
    Column("config_digest", Text, nullable=False),
    Column("models", Json, nullable=False),
    Column("zones", Json, nullable=False, server_default="{}"),
    Column("stored_s", Double, nullable=False),
    Index("streams_by_content", "content", "source", "ended_ms"),
    Index("streams_by_end", "source", "ended_ms"),
)

# Each file's place in its chain. `reach_s` is the end of the file, or of what starts in it.
parts = Table(
    "parts",
    metadata,
    _owner("stream", "streams.id"),
    Column("chain", Id, nullable=False),
    Column("offset_s", Double, nullable=False),
    Column("reach_s", Double, nullable=False),
    Column("lineage", Text),
    Index("parts_by_offset", "chain", "offset_s"),
    Index("parts_by_reach", "chain", "reach_s"),
)

# Why a file's results may be incomplete.
caveats = Table(
    "caveats",
    metadata,
    _owner("stream", "streams.id"),
    Column("kind", Text, primary_key=True),
    Column("text", UserText, nullable=False),
)

passages = Table(
    "passages",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("stream", Id, ForeignKey("streams.id"), nullable=False),
    Column("number", Integer, nullable=False),
    Column("person", Id, nullable=False),
    Column("person_number", Integer, nullable=False),
    Column("source", UserText, nullable=False),
    Column("started_ms", BigInteger, nullable=False),
    Column("ended_ms", BigInteger, nullable=False),
    Column("start_s", Double, nullable=False),
    Column("end_s", Double, nullable=False),
    Column("open", Boolean, nullable=False),
    Column("verdict", UserText),
    Column("score", Double),
    Column("reasons", Json, nullable=False),
    Column("gait", UserText),
    Column("speed_mps", Double),
    Column("best_shot", Json),
    Column("readings", Json, nullable=False),
    Column("stored_s", Double, nullable=False),
    Index("passages_by_number", "stream", "number", unique=True),
    Index("passages_by_person_number", "stream", "person_number"),
    Index("passages_by_person", "person"),
    Index("passages_by_time", "started_ms"),
    Index("passages_by_verdict", "verdict", "started_ms"),
    Index("passages_by_source", "source", "started_ms"),
    Index("passages_by_source_verdict", "source", "verdict", "started_ms"),
    Index("passages_tally", "reasons", "source", "verdict", "started_ms"),
)

events = Table(
    "events",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("stream", Id, ForeignKey("streams.id")),
    Column("number", Integer),
    Column("passage", Id, ForeignKey("passages.id")),
    Column("kind", UserText, nullable=False),
    Column("source", UserText, nullable=False),
    Column("started_ms", BigInteger, nullable=False),
    Column("ended_ms", BigInteger),
    Column("start_s", Double),
    Column("end_s", Double),
    Column("reasons", Json, nullable=False),
    Column("details", Json, nullable=False),
    Column("false_alarm", Boolean, nullable=False, default=False),
    Column("stored_s", Double, nullable=False),
    Index("events_by_number", "stream", "number", unique=True),
    Index("events_by_passage", "passage", "started_ms"),
    Index("events_by_time", "started_ms"),
    Index("events_by_kind", "kind", "started_ms"),
    Index("events_by_source", "source", "started_ms"),
    Index("events_by_source_kind", "source", "kind", "started_ms"),
    Index("events_tally", "reasons", "source", "kind", "false_alarm", "started_ms"),
    Index("events_health", "passage", "kind", "ended_ms", sqlite_where=text("passage IS NULL")),
)

crops = Table(
    "crops",
    metadata,
    Column("passage", Id, ForeignKey("passages.id"), primary_key=True, autoincrement=False),
    Column("stored_s", Double, nullable=False),
    Column("shot", Json, nullable=False),
    Column("jpeg", LargeBinary, nullable=False),
    Index("crops_by_age", "stored_s"),
)

# Whether the gate accepted a passage, from `coopd feedback import`.
outcomes = Table(
    "outcomes",
    metadata,
    Column("passage", Id, ForeignKey("passages.id"), primary_key=True, autoincrement=False),
    Column("accepted", Boolean, nullable=False),
)

# Who acknowledged an event, and who last marked it as false or genuine: `by`, `at_ms`, `note`.
responses = Table(
    "responses",
    metadata,
    _owner("event", "events.id"),
    Column("acknowledged", Json),
    Column("marked", Json),
)

crossings = Table(
    "crossings",
    metadata,
    Column("passage", Id, ForeignKey("passages.id", ondelete="CASCADE"), nullable=False),
    Column("source", UserText, nullable=False),
    Column("line", UserText, nullable=False),
    Column("inward", Boolean, nullable=False),
    Column("started_ms", BigInteger, nullable=False),
    Index("crossings_by_passage", "passage"),
    Index("crossings_tally", "source", "line", "inward", "started_ms"),
)


def _rollup(name: str, of: Table, *key: str) -> Table:
    """How many rows of a table have each key. Triggers keep it, and `started_ms` starts a slot."""
    columns = (Column(each, of.c[each].type, primary_key=True) for each in key)
    number = Column("number", BigInteger, nullable=False)
    return Table(name, metadata, *columns, number, sqlite_with_rowid=False)


# Days and hours are UTC's. A missing verdict is "" here.
passage_days = _rollup("passage_days", passages, "started_ms", "reasons", "source", "verdict")
event_days = _rollup("event_days", events, "started_ms", "reasons", "source", "kind", "false_alarm")
passage_hours = _rollup("passage_hours", passages, "started_ms", "source", "verdict")
event_hours = _rollup("event_hours", events, "started_ms", "source")
crossing_hours = _rollup("crossing_hours", crossings, "source", "line", "inward", "started_ms")

# The passages that took another's `person`, with the probability that this is right.
links = Table(
    "links",
    metadata,
    _owner("passage", "passages.id"),
    Column("confidence", Double, nullable=False),
)

clips = Table(
    "clips",
    metadata,
    _owner("event", "events.id"),
    Column("source", UserText, nullable=False),
    Column("started_ms", BigInteger, nullable=False),
    Column("ended_ms", BigInteger, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("stored_s", Double, nullable=False),
    Column("boxes", Json, nullable=False),
)

# False alarms, responses and outcomes whose rows a later analysis did not find.
marks = Table(
    "marks",
    metadata,
    Column("id", Id, primary_key=True),
    Column("stream", Id, ForeignKey("streams.id", ondelete="CASCADE"), nullable=False),
    Column("kind", UserText),
    Column("start_s", Double, nullable=False),
    Column("end_s", Double, nullable=False),
    Column("value", Boolean, nullable=False),
    Column("response", Json),
    Index("marks_by_stream", "stream"),
)

# It holds ids and nothing else, so that erasure never has to rewrite it.
changes = Table(
    "changes",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("subject", Text, nullable=False),
    Column("subject_id", Id, nullable=False),
    Column("action", Text, nullable=False),
    Column("stored_s", Double, nullable=False),
)

files = Table(
    "files",
    metadata,
    Column("source", UserText, primary_key=True),
    Column("file", FilePath, primary_key=True),
    Column("state", Text, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("mtime_ns", BigInteger, nullable=False),
    Column("content", Text),
    Column("attempts", Integer, nullable=False),
    Column("error", UserText),
    Index("files_by_state", "state", "source", "mtime_ns"),
    Index("files_by_content", "content", "source", "state"),
)

# The kinds of event whose rules have said that they are urgent.
urgent_kinds = Table("urgent_kinds", metadata, Column("kind", UserText, primary_key=True))

# The health events that are open now.
faults = Table(
    "faults",
    metadata,
    Column("source", UserText, primary_key=True),
    Column("kind", UserText, primary_key=True),
    Column("subject", UserText, primary_key=True),
    Column("event", Id, ForeignKey("events.id"), nullable=False),
    Column("began_s", Double, nullable=False),
)

# Tombstones: spans of footage whose results were erased, and must not come back.
erasures = Table(
    "erasures",
    metadata,
    Column("id", Id, primary_key=True),
    Column("footage", Text, nullable=False),
    Column("number", Integer),
    Column("start_s", Double, nullable=False),
    Column("end_s", Double, nullable=False),
    Index("erasures_by_footage", "footage"),
)

erased_periods = Table(
    "erased_periods",
    metadata,
    Column("id", Id, primary_key=True),
    Column("source", UserText),
    Column("since_ms", BigInteger),
    Column("until_ms", BigInteger),
    Column("made_ms", BigInteger, nullable=False),
)

# Erasures whose rows are gone, but which backups or free space may still hold.
unfinished_erasures = Table(
    "unfinished_erasures",
    metadata,
    Column("id", Id, primary_key=True),
    Column("erasure", Json, nullable=False),
)

# The start of the fingerprint of each file whose results have expired.
expired = Table(
    "expired", metadata, Column("digest", Text, primary_key=True), sqlite_with_rowid=False
)

# One row: the last reading of the store's clock, and what the system's clocks said then.
clock = Table(
    "clock",
    metadata,
    Column("reading_s", Double, nullable=False),
    Column("boot", Text, nullable=False),
    Column("uptime_s", Double, nullable=False),
    Column("wall_s", Double, nullable=False),
)
