"""Small made-up results, and short ways to read them back."""

import base64
import json
import subprocess

from coopd.records import EventRecord, PassageRecord, Provenance, ShotOffer, ShotRecord
from coopd.store import queries
from coopd.store.database import reading
from coopd.store.entries import FileEntry, Piece, StreamInfo, Stretch

NOON = 1_772_366_400.0
"""2026-03-01 12:00 UTC."""
PROVENANCE = Provenance("1.0", "c0ffee", ("detr-resnet-50",))


def clip(content="first", source="inbox", file="/videos/a.mp4", started_at=NOON):
    return StreamInfo(source, started_at, "container", PROVENANCE, file, content, 60.0)


def save_file(writer, file, records, entry=None, supersedes=None):
    stretch = Stretch([Piece(file, supersedes=supersedes)], list(records))
    return (writer.save(stretch, [entry]) if entry else writer.save(stretch))[file.content]


def camera(source="gate", started_at=NOON):
    return StreamInfo(source, started_at, "clock", PROVENANCE)


def line(file="/videos/a.mp4", state="done", content="first"):
    return FileEntry("inbox", file, state, 10, int(NOON * 1e9), content)


def passage(number, start_s=0.0, end_s=5.0, *, person=None, open=False, **fields):
    return PassageRecord(number, person or number, start_s, end_s, open, **fields)


def event(number, passage, start_s=1.0, end_s=2.0, kind="running", **fields):
    return EventRecord(number, kind, passage, start_s, end_s, **fields)


def crop(number, pixels, score=50.0):
    shot = ShotRecord(1.0, (1.0, 2.0, 3.0, 4.0), score)
    return ShotOffer(number, shot, False, base64.b64encode(pixels).decode())


def visits(count):
    """Passages one after another, each with an event."""
    numbers = range(1, count + 1)
    return [
        *(passage(n, 10.0 * n, 10.0 * n + 5) for n in numbers),
        *(event(n, n, 10.0 * n + 1, 10.0 * n + 2) for n in numbers),
    ]


def stored(state_dir, query=queries.events, **which):
    with reading(state_dir) as db:
        return list(query(db, queries.Filter(**which)))


def stored_passages(state_dir, **which):
    return stored(state_dir, queries.passages, **which)


def rows(done):
    return [json.loads(text) for text in done.stdout.splitlines()]


def files_holding(folder, marker):
    return [path.name for path in folder.rglob("*") if path.is_file() and marker in _bytes(path)]


def _bytes(path):
    # Closing a database's file in this process would drop the writer's locks on it.
    return subprocess.run(["cat", path], capture_output=True, check=True).stdout
