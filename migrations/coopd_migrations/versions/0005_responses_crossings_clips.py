"""What people did about events, where passages crossed lines, and the clips that are kept."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "responses",
        sa.Column("event", ID, autoincrement=False, nullable=False),
        sa.Column("acknowledged", sa.Text(), nullable=True),
        sa.Column("marked", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["event"], ["events.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("event"),
    )
    op.add_column("marks", sa.Column("response", sa.Text(), nullable=True))
    op.create_table(
        "crossings",
        sa.Column("passage", ID, nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("line", sa.Text(), nullable=False),
        sa.Column("inward", sa.Boolean(), nullable=False),
        sa.Column("started_ms", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["passage"], ["passages.id"], ondelete="CASCADE"),
    )
    op.create_index("crossings_by_passage", "crossings", ["passage"])
    op.create_index("crossings_tally", "crossings", ["source", "line", "inward", "started_ms"])
    op.create_table(
        "clips",
        sa.Column("event", ID, autoincrement=False, nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("started_ms", sa.BigInteger(), nullable=False),
        sa.Column("ended_ms", sa.BigInteger(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("stored_s", sa.Double(), nullable=False),
        sa.Column("boxes", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["event"], ["events.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("event"),
    )
