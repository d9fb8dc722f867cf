"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "changes",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("subject_id", ID, nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("stored_s", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "clock",
        sa.Column("reading_s", sa.Double(), nullable=False),
        sa.Column("boot", sa.Text(), nullable=False),
        sa.Column("uptime_s", sa.Double(), nullable=False),
        sa.Column("wall_s", sa.Double(), nullable=False),
    )
    op.create_table(
        "erasures",
        sa.Column("id", ID, nullable=False),
        sa.Column("footage", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer()),
        sa.Column("start_s", sa.Double(), nullable=False),
        sa.Column("end_s", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("erasures_by_footage", "erasures", ["footage"])
    op.create_table(
        "files",
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("file", sa.LargeBinary(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("mtime_ns", sa.BigInteger(), nullable=False),
        sa.Column("content", sa.Text()),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("error", sa.Text()),
        sa.PrimaryKeyConstraint("source", "file"),
    )
    op.create_index("files_by_content", "files", ["content", "source", "state"])
    op.create_index("files_by_state", "files", ["state", "source", "mtime_ns"])
    op.create_table(
        "streams",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("file", sa.LargeBinary()),
        sa.Column("content", sa.Text()),
        sa.Column("started_ms", sa.BigInteger(), nullable=False),
        sa.Column("ended_ms", sa.BigInteger(), nullable=False),
        sa.Column("duration_s", sa.Double(), nullable=False),
        sa.Column("time_basis", sa.Text(), nullable=False),
        sa.Column("open", sa.Boolean(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("config_digest", sa.Text(), nullable=False),
        sa.Column("models", sa.Text(), nullable=False),
        sa.Column("zones", sa.Text(), nullable=False, server_default="{}"),
        sa.Column("stored_s", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("streams_by_content", "streams", ["content", "source", "ended_ms"])
    op.create_table(
        "passages",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("stream", ID, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("person", ID, nullable=False),
        sa.Column("person_number", sa.Integer(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("started_ms", sa.BigInteger(), nullable=False),
        sa.Column("ended_ms", sa.BigInteger(), nullable=False),
        sa.Column("start_s", sa.Double(), nullable=False),
        sa.Column("end_s", sa.Double(), nullable=False),
        sa.Column("open", sa.Boolean(), nullable=False),
        sa.Column("verdict", sa.Text()),
        sa.Column("score", sa.Double()),
        sa.Column("reasons", sa.Text(), nullable=False),
        sa.Column("gait", sa.Text()),
        sa.Column("speed_mps", sa.Double()),
        sa.Column("best_shot", sa.Text()),
        sa.Column("readings", sa.Text(), nullable=False),
        sa.Column("stored_s", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["stream"], ["streams.id"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("passages_by_number", "passages", ["stream", "number"], unique=True)
    op.create_index("passages_by_person", "passages", ["person"])
    op.create_index("passages_by_person_number", "passages", ["stream", "person_number"])
    op.create_index("passages_by_source", "passages", ["source", "started_ms"])
    op.create_index("passages_by_source_verdict", "passages", ["source", "verdict", "started_ms"])
    op.create_index("passages_by_time", "passages", ["started_ms"])
    op.create_index("passages_by_verdict", "passages", ["verdict", "started_ms"])
    op.create_index("passages_tally", "passages", ["reasons", "source", "verdict", "started_ms"])
    op.create_table(
        "crops",
        sa.Column("passage", ID, autoincrement=False, nullable=False),
        sa.Column("stored_s", sa.Double(), nullable=False),
        sa.Column("shot", sa.Text(), nullable=False),
        sa.Column("jpeg", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["passage"], ["passages.id"]),
        sa.PrimaryKeyConstraint("passage"),
    )
    op.create_index("crops_by_age", "crops", ["stored_s"])
    op.create_table(
        "events",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("stream", ID),
        sa.Column("number", sa.Integer()),
        sa.Column("passage", ID),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("started_ms", sa.BigInteger(), nullable=False),
        sa.Column("ended_ms", sa.BigInteger()),
        sa.Column("start_s", sa.Double()),
        sa.Column("end_s", sa.Double()),
        sa.Column("reasons", sa.Text(), nullable=False),
        sa.Column("details", sa.Text(), nullable=False),
        sa.Column("false_alarm", sa.Boolean(), nullable=False),
        sa.Column("stored_s", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["passage"], ["passages.id"]),
        sa.ForeignKeyConstraint(["stream"], ["streams.id"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("events_by_kind", "events", ["kind", "started_ms"])
    op.create_index("events_by_number", "events", ["stream", "number"], unique=True)
    op.create_index("events_by_passage", "events", ["passage", "started_ms"])
    op.create_index("events_by_source", "events", ["source", "started_ms"])
    op.create_index("events_by_source_kind", "events", ["source", "kind", "started_ms"])
    op.create_index("events_by_time", "events", ["started_ms"])
    op.create_index(
        "events_health",
        "events",
        ["passage", "kind", "ended_ms"],
        sqlite_where=sa.text("passage IS NULL"),
    )
    op.create_index(
        "events_tally", "events", ["reasons", "source", "kind", "false_alarm", "started_ms"]
    )
    op.create_table(
        "faults",
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("event", ID, nullable=False),
        sa.Column("began_s", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["event"], ["events.id"]),
        sa.PrimaryKeyConstraint("source", "kind", "subject"),
    )
