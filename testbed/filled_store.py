"""A database that holds a made-up year at four cameras."""

import random
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from sqlite3 import connect
from typing import Any

from coopd.store.database import DATABASE
from coopd.store.writer import Writer

YEAR_MS = 365 * 86_400_000
SOURCES = "gate", "dock", "lobby", "yard"
KINDS = {
    "non_cooperation": 700,
    "running": 200,
    "out_of_zone": 98,
    "person_down": 1,
    "source_offline": 1,
}
REASONS = "head_turned", "face_covered", "gaze_averted", "eyes_closed", "backlit", "face_too_small"
STREAMS_PER_SOURCE = 365


def fill(state_dir: Path, count: int) -> None:
    """Rows go in directly, which is a hundred times as fast as through the writer."""
    Writer(state_dir, "benchmark").close()
    first_ms = int(time.time() * 1000) - YEAR_MS
    with closing(connect(state_dir / DATABASE)) as db:
        db.execute("PRAGMA journal_mode = OFF")
        db.execute("PRAGMA cache_size = -200000")
        for table, row in _rows(first_ms, count):
            names, marks = ", ".join(row), ", ".join("?" * len(row))
            db.execute(f"INSERT INTO {table} ({names}) VALUES ({marks})", tuple(row.values()))
        db.commit()
    Writer(state_dir, "benchmark").close()


def _rows(first_ms: int, count: int) -> Iterator[tuple[str, dict[str, Any]]]:
    rng = random.Random(0)
    stream_ms = YEAR_MS // STREAMS_PER_SOURCE
    origin = {"time_basis": "clock", "version": "0", "config_digest": "0", "models": "[]"}
    for index in range(STREAMS_PER_SOURCE * len(SOURCES)):
        day, camera = divmod(index, len(SOURCES))
        start_ms, length_ms = first_ms + day * stream_ms, stream_ms - rng.choice([0] * 30 + [10**7])
        span = {"started_ms": start_ms, "ended_ms": start_ms + length_ms, "duration_s": 0}
        row = {"id": index + 1, "source": SOURCES[camera], "open": False, "stored_s": 0}
        yield "streams", row | span | origin
    for number in range(1, count + 1):
        at_ms, camera = (number - 1) * YEAR_MS // count, rng.randrange(len(SOURCES))
        kind = rng.choices(list(KINDS), list(KINDS.values()))[0]
        row = {"id": number, "source": SOURCES[camera], "stored_s": 0}
        row |= {"started_ms": first_ms + at_ms, "ended_ms": first_ms + at_ms + 3000}
        row["reasons"] = f'["{rng.choice(REASONS)}"]' if kind == "non_cooperation" else "[]"
        event = {"kind": kind, "details": "{}", "false_alarm": number % 97 == 0}
        if kind != "source_offline":
            start_s = at_ms % stream_ms / 1000
            stream = at_ms // stream_ms * len(SOURCES) + camera + 1
            row |= {"stream": stream, "number": number, "start_s": start_s, "end_s": start_s + 3}
            verdicts = ["cooperative", "cooperative", "not_assessable"]
            verdict = "non_cooperative" if kind == "non_cooperation" else rng.choice(verdicts)
            who = {"person": number, "person_number": number, "verdict": verdict}
            yield "passages", row | who | {"open": False, "readings": "{}"}
            way = {"passage": number, "line": "door", "inward": rng.random() < 0.5}
            yield "crossings", way | {"source": row["source"], "started_ms": row["started_ms"]}
            event["passage"] = number
        yield "events", row | event
