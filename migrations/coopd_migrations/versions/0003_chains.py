"""Where each file lies among those that are one stream. Stored files start as chains of one."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "parts",
        sa.Column("stream", ID, autoincrement=False, nullable=False),
        sa.Column("chain", ID, nullable=False),
        sa.Column("offset_s", sa.Double(), nullable=False),
        sa.Column("reach_s", sa.Double(), nullable=False),
        sa.Column("lineage", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["stream"], ["streams.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("stream"),
    )
    op.create_index("parts_by_offset", "parts", ["chain", "offset_s"])
    op.create_index("parts_by_reach", "parts", ["chain", "reach_s"])
    op.create_index("streams_by_end", "streams", ["source", "ended_ms"])
    op.execute(
        "INSERT INTO parts SELECT id, id, 0, duration_s, NULL FROM streams WHERE content NOT NULL"
    )
