"""Validates what a plugin asks to have stored, while an error can still be traced to it."""

import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from coopd.api import Shot
from coopd.records import MAX_CROSSINGS, Crossing, ShotRecord

_KIND = re.compile(r"[a-z][a-z0-9_]{0,39}")


def plain(value: Any, what: str, limit_bytes: int) -> Any:
    """A copy made of JSON's own types, with NumPy's numbers turned into Python's."""
    text = json.dumps(value, default=_number, allow_nan=False, separators=(",", ":"))
    if len(text) > limit_bytes:
        raise ValueError(f"{what} take {len(text)} bytes of JSON, and the limit is {limit_bytes}")
    return json.loads(text)


def check_kind(kind: str) -> None:
    """Raise `ValueError` unless this is a valid name for a kind of event."""
    if not _KIND.fullmatch(kind):
        raise ValueError(f"an event kind is up to 40 lower-case letters, digits and _: {kind!r}")


def shot_record(shot: Shot) -> ShotRecord:
    """A shot as it is stored, with its numbers rounded."""
    x1, y1, x2, y2 = (float(round(value)) for value in shot.box.xyxy)
    utility = None if shot.utility is None else round(float(shot.utility), 1)
    return ShotRecord(float(shot.time_s), (x1, y1, x2, y2), round(float(shot.score), 1), utility)


def crossings(given: Sequence[Crossing]) -> list[Crossing]:
    """The crossings, validated, with their times rounded to milliseconds."""
    if len(given) > MAX_CROSSINGS or any(each.direction not in ("in", "out") for each in given):
        raise ValueError(f"a passage can have {MAX_CROSSINGS:,} crossings, each `in` or `out`")
    return [Crossing(str(c.line), c.direction, round(c.time_s * 1000) / 1000) for c in given]


def _number(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"a {type(value).__name__} cannot be stored: use JSON's types")
