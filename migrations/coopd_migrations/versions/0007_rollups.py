"""Counts by day and by hour, with the triggers that keep them; and the urgent kinds of event."""

from collections.abc import Sequence

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

HOUR_MS, DAY_MS = 3_600_000, 86_400_000
ROLLUPS = {
    "passage_days": ("passages", DAY_MS, "started_ms reasons source verdict"),
    "event_days": ("events", DAY_MS, "started_ms reasons source kind false_alarm"),
    "passage_hours": ("passages", HOUR_MS, "started_ms source verdict"),
    "event_hours": ("events", HOUR_MS, "started_ms source"),
    "crossing_hours": ("crossings", HOUR_MS, "source line inward started_ms"),
}
TYPES = {"started_ms": sa.BigInteger, "false_alarm": sa.Boolean, "inward": sa.Boolean}


def upgrade() -> None:
    op.create_table("urgent_kinds", sa.Column("kind", sa.Text, primary_key=True))
    for name, (table, slot_ms, key) in ROLLUPS.items():
        _create(name, table, slot_ms, key.split())


def _create(name: str, table: str, slot_ms: int, key: Sequence[str]) -> None:
    def key_of(row: str) -> str:
        start = f"{row}.started_ms"
        special = {
            "started_ms": f"{start} - ({start} % {slot_ms} + {slot_ms}) % {slot_ms}",
            "verdict": f"coalesce({row}.verdict, '')",
        }
        return ", ".join(special.get(column, f"{row}.{column}") for column in key)

    columns = (sa.Column[object](each, TYPES.get(each, sa.Text), primary_key=True) for each in key)
    number = sa.Column("number", sa.BigInteger, nullable=False)
    op.create_table(name, *columns, number, sqlite_with_rowid=False)
    own = key_of(table)
    op.execute(f"INSERT INTO {name} SELECT {own}, count(*) FROM {table} GROUP BY {own}")

    names, old, new = ", ".join(key), key_of("old"), key_of("new")
    add = f"INSERT INTO {name} VALUES ({new}, 1) ON CONFLICT DO UPDATE SET number = number + 1;"
    # A count of none goes, so that nothing is left of what was erased.
    take = (
        f"DELETE FROM {name} WHERE ({names}) = ({old}) AND number = 1;"
        f"UPDATE {name} SET number = number - 1 WHERE ({names}) = ({old});"
    )
    op.execute(f"CREATE TRIGGER {name}_insert AFTER INSERT ON {table} BEGIN {add} END")
    op.execute(f"CREATE TRIGGER {name}_delete AFTER DELETE ON {table} BEGIN {take} END")
    op.execute(
        f"CREATE TRIGGER {name}_update AFTER UPDATE OF {names} ON {table} "
        f"WHEN ({old}) != ({new}) BEGIN {take} {add} END"
    )
