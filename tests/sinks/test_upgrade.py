"""What the first release stored opens whole: on a box, in its backups and in a fleet."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from coopd.records import ShotRecord
from coopd.store import backups, integrity, queries, tables
from coopd.store.entries import Erasure, Piece, Stretch
from coopd.store.fleet.connection import Server
from coopd.store.writer import Writer
from tests.sinks.feeding import Listener, copying, feeding
from tests.sinks.test_fleet import assert_same
from tests.store.scenes import (
    NOON,
    clip,
    event,
    passage,
    save_file,
    stored,
    stored_passages,
    visits,
)

RELEASED = Path(__file__).parent.parent / "store" / "released"


@pytest.fixture(autouse=True)
def released(state_dir):
    """Three visits in a file, with a mark, a crop and an erasure, and a camera's open fall."""
    shutil.copytree(RELEASED, state_dir, ignore=shutil.ignore_patterns("*.sql"))
    with closing(sqlite3.connect(state_dir / "coopd.db")) as db:
        db.executescript((RELEASED / "box.sql").read_text())


def everything(state_dir):
    ways = queries.events, queries.passages, queries.best_shots
    return [stored(state_dir, query, sources=("inbox",)) for query in ways]


def test_it_is_read_before_it_is_migrated_and_the_same_after(state_dir, console, tmp_path):
    events, passages, [shot] = before = everything(state_dir)
    assert [(row["id"], row["false_alarm"]) for row in events] == [(1, True), (3, False)]
    assert (len(passages), shot.jpeg, passages[0]["best_shot"]["utility"]) == (2, b"a face", None)
    for command in ["stats"], ["privacy"], ["report", "--output", tmp_path / "page.html"]:
        console(*command)
    Writer(state_dir, "a test").close()
    assert integrity.check(state_dir / "coopd.db") == tables.REVISION
    assert everything(state_dir) == before
    assert stored(state_dir, kinds=("person_down",))[0]["details"] == {"interrupted": True}


def test_its_tombstones_and_marks_hold_through_a_new_analysis(state_dir):
    with Writer(state_dir, "a test") as writer:
        save_file(writer, clip(), visits(3))
    assert [row["start_s"] for row in stored_passages(state_dir, sources=("inbox",))] == [10, 30]
    assert [row["false_alarm"] for row in stored(state_dir, sources=("inbox",))] == [True, False]


def test_its_sinks_carry_on_where_they_were(state_dir):
    Writer(state_dir, "a test").close()
    with feeding(state_dir, listener := Listener()):
        pass
    assert listener.heard() == [("closed", 4)]


def test_an_erasure_edits_the_backup_from_before_the_upgrade(state_dir):
    with Writer(state_dir, "a test") as writer:
        erased = writer.erase(Erasure(passage=3))
    [backup] = backups.own(state_dir)
    assert erased.backups == (f"{backup} (edited)",)
    with closing(sqlite3.connect(backup)) as db:
        assert db.execute("SELECT id FROM passages ORDER BY id").fetchall() == [(1,), (4,)]


def test_its_fleet_takes_a_passage_that_spans_files(state_dir, postgres):
    database = postgres.new_database()
    postgres.query(database, (RELEASED / "fleet.sql").read_text())
    url = postgres.url(database)
    assert_same(state_dir, url)
    later = Piece(clip("second", file="/videos/b.mp4", started_at=NOON + 60), 60.0)
    shot = stored(state_dir, queries.best_shots)[0]
    spanning = passage(9, 55.0, 70.0, best_shot=ShotRecord(65.0, shot.box, 80.0, 80.0))
    with Writer(state_dir, "a test") as writer, copying(state_dir, url):
        pieces = [Piece(clip(), role="context"), later]
        writer.save(Stretch(pieces, [spanning, event(9, 9, 58.0, 62.0)], since_s=55.0))
    assert_same(state_dir, url)
    with Server(url).reading() as db:
        last = list(queries.passages(db, queries.Filter(sources=("north/inbox",))))[-1]
    assert (last["file"], last["best_shot"]["file"]) == ("/videos/a.mp4", "/videos/b.mp4")
