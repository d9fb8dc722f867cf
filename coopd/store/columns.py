"""Column types that hold the same values in SQLite and PostgreSQL."""

import json
import os
from typing import Any

from sqlalchemy import BigInteger, Dialect, Integer, LargeBinary, Text, TypeDecorator

from coopd.text import printable

Id = BigInteger().with_variant(Integer, "sqlite")
"""SQLite's INTEGER has 64 bits, and only that spelling makes a key the row's own address."""

MAX_ID = 2**63 - 1
FLEET_ID_SPAN = 10**12
"""The ids that each site has in a fleet. They stay exact in JavaScript for 9,000 sites."""


class FilePath(TypeDecorator[str]):
    """A path, kept as its bytes, which need not be UTF-8."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> bytes | None:
        return None if value is None else os.fsencode(value)

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> str | None:
        return None if value is None else os.fsdecode(value)


class UserText(TypeDecorator[str]):
    """A user's text, with whatever a database would refuse spelled as escapes."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return None if value is None else printable(value)


class Json(TypeDecorator[Any]):
    """JSON as plain text, since PostgreSQL's own type cannot be indexed or grouped by."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else json.dumps(value, separators=(",", ":"))

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else json.loads(value)


def to_ms(seconds: float) -> int:
    """Seconds as whole milliseconds."""
    return round(seconds * 1000)
