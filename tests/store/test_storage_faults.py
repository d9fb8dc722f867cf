"""Readers without rights, stuck readers, second writers, full disks, damage and upgrades."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

import coopd_migrations
from coopd.errors import CoopdError
from coopd.store import backups, database, integrity, schema, tables
from coopd.store.database import DATABASE, JOURNAL_LIMIT_BYTES
from coopd.store.errors import StoreInUseError, StoreUnavailableError
from coopd.store.restore import restore
from coopd.store.writer import Writer
from tests.store.scenes import camera, clip, event, line, passage, save_file, stored, visits

ROOT = Path(__file__).parents[2]
NOBODY, SHARED_GROUP = 65534, 65533

WRITER = """
import sys, pathlib
from coopd.store.writer import Writer
from tests.store.scenes import *
with Writer(pathlib.Path(sys.argv[1]), "coopd run") as writer:
    save_file(writer, clip(sys.argv[2]), visits(1))
    print("up", flush=True)
    sys.stdin.read()
"""

READER = """
import os, sys, pathlib
from coopd.store.database import reading
from tests.store.scenes import stored
stored(pathlib.Path(sys.argv[1]) / "absent")  # Loads all that is needed while it can be read.
os.setgroups([]), os.setgid(int(sys.argv[2])), os.setuid(int(sys.argv[3]))
try:
    print(len(stored(pathlib.Path(sys.argv[1]))))
except Exception as error:
    print(error)
"""

FULL_DISK = """
import sys, pathlib, pytest
from coopd.store import integrity
from coopd.store.errors import StoreUnavailableError
from coopd.store.writer import Writer
from tests.store.scenes import *
disk = pathlib.Path(sys.argv[1])
state_dir = disk / "state"
with Writer(state_dir, "a test") as writer:
    save_file(writer, clip(), visits(1), line())
    with pytest.raises(OSError, match="No space"):
        (disk / "ballast").write_bytes(bytes(8 << 20))
    second = clip("second"), visits(50), line("/videos/b.mp4")
    with pytest.raises(StoreUnavailableError, match="free space"):
        save_file(writer, *second)
    assert len(stored(state_dir)) == len(writer.files()) == 1
    (disk / "ballast").unlink()
    save_file(writer, *second)
assert len(stored(state_dir)) == 51
assert integrity.check(state_dir / "coopd.db")
"""


@contextmanager
def writer_process(state_dir, content="first"):
    command = [sys.executable, "-c", WRITER, state_dir, content]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=ROOT, text=True, **pipes) as process:
        assert process.stdout.readline() == "up\n"
        yield process


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to become another user")
def test_a_read_only_user_queries_while_the_writer_is_up_stopped_and_killed():
    def query(group):
        command = [sys.executable, "-c", READER, state_dir, str(group), str(NOBODY)]
        return subprocess.check_output(command, cwd=ROOT, text=True).strip()

    with tempfile.TemporaryDirectory() as name:  # pytest's own folders are closed to other users.
        state_dir = Path(name)
        os.chown(state_dir, -1, SHARED_GROUP)
        state_dir.chmod(0o2750)
        with writer_process(state_dir):
            assert query(SHARED_GROUP) == "1"
        assert query(SHARED_GROUP) == "1"
        with writer_process(state_dir, "second") as process:
            process.kill()
        assert query(SHARED_GROUP) == "2"
        assert "join the group" in query(NOBODY)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_what_root_makes_belongs_to_the_folders_owner(state_dir):
    state_dir.mkdir()
    os.chown(state_dir, NOBODY, SHARED_GROUP)
    Writer(state_dir, "sudo coopd").close()
    restore(state_dir, backups.back_up(state_dir))
    owners = {(path.stat().st_uid, path.stat().st_gid) for path in state_dir.rglob("*")}
    assert owners == {(NOBODY, SHARED_GROUP)}


def test_a_second_writer_is_refused_naming_the_first(state_dir):
    with writer_process(state_dir) as first:
        with pytest.raises(StoreInUseError, match=rf"`coopd run` \(process {first.pid}\)"):
            Writer(state_dir, "second")
        first.kill()
    Writer(state_dir, "second").close()


def test_a_follower_stuck_on_a_pipe_loses_nothing_and_pins_no_journal(writer, state_dir):
    stream = writer.open_stream(camera())
    writer.apply(stream, visits(1), 1)
    command = [sys.executable, "-m", "coopd", "events", "--follow", "--format", "json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as follower:
        try:
            assert json.loads(follower.stdout.readline())["id"] == 1
            for number in range(2, 601):  # 600 KB of lines, against a pipe of 64 KB.
                writer.apply(
                    stream, [event(number, 1, number, number + 1, details={"x": "y" * 600})], number
                )
            assert (state_dir / f"{DATABASE}-wal").stat().st_size <= JOURNAL_LIMIT_BYTES
            assert integrity.empty_journal(writer._db, wait_s=5)
            seen = [json.loads(follower.stdout.readline())["id"] for _ in range(599)]
            assert seen == list(range(2, 601))
        finally:
            follower.terminate()


@pytest.mark.slow
def test_another_programs_lock_for_ten_seconds_only_delays_an_event(writer, state_dir):
    stream = writer.open_stream(camera())
    with closing(sqlite3.connect(state_dir / DATABASE, check_same_thread=False)) as other:
        other.execute("BEGIN EXCLUSIVE")
        threading.Timer(10, other.rollback).start()
        assert stored(state_dir) == []
        writer.apply(stream, visits(1), 20)
    assert len(stored(state_dir)) == 1


def test_a_longer_lock_is_reported_and_the_same_call_works_later(state_dir, monkeypatch):
    monkeypatch.setattr(database, "BUSY_TIMEOUT_S", 0.05)
    with (
        Writer(state_dir, "a test") as writer,
        closing(sqlite3.connect(state_dir / DATABASE)) as other,
    ):
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(StoreUnavailableError, match="other program"):
            save_file(writer, clip(), visits(1))
        other.rollback()
        save_file(writer, clip(), visits(1))
    assert len(stored(state_dir)) == 1


def test_the_journal_shrinks_again_after_another_program_has_read(writer, state_dir):
    journal, stream = state_dir / f"{DATABASE}-wal", writer.open_stream(camera())
    with closing(sqlite3.connect(state_dir / DATABASE)) as other:
        other.execute("BEGIN")
        other.execute("SELECT * FROM events").fetchall()
        while journal.stat().st_size <= 1.2 * JOURNAL_LIMIT_BYTES:
            writer.apply(stream, [passage(1, 0, time.monotonic())], 1)
    for _ in range(3):
        writer.apply(stream, visits(1), 2)
    assert journal.stat().st_size <= JOURNAL_LIMIT_BYTES


def test_a_full_disk_is_reported_and_work_resumes_when_it_is_freed(tmp_path):
    in_own_mounts = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*in_own_mounts, "true"], capture_output=True, check=False).returncode:
        pytest.skip("needs a mount namespace, for a small disk")
    script = 'mount -t tmpfs -o size=4m small "$1" && exec "$2" -c "$3" "$1"'
    command = [*in_own_mounts, "sh", "-c", script, "sh", tmp_path, sys.executable, FULL_DISK]
    subprocess.run(command, cwd=ROOT, check=True)


def scribble(offset, length):
    def damage(file):
        with file.open("r+b") as opened:
            opened.seek(offset)
            opened.write(b"\xa5" * length)

    return damage


def run_sql(statement):
    def change(file):
        with closing(sqlite3.connect(file)) as db, db:
            db.execute(statement)

    return change


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (scribble(0, 100), "damaged"),
        (scribble(40_000, 20_000), "damaged"),
        (lambda file: os.truncate(file, 50_000), "damaged"),
        (run_sql("DROP TABLE alembic_version"), "damaged"),
        (run_sql("UPDATE alembic_version SET version_num = '9999'"), "newer release"),
    ],
    ids=["header", "middle", "cut short", "not coopd's", "newer"],
)
def test_a_damaged_or_newer_database_is_never_overwritten(state_dir, harm, message):
    file = state_dir / DATABASE
    with Writer(state_dir, "a test") as writer:
        save_file(writer, clip(), visits(20))
        backup = backups.back_up(state_dir)
        save_file(writer, clip("second"), visits(5))
    harm(file)
    harmed = file.read_bytes()
    for use in lambda: Writer(state_dir, "a test"), lambda: backups.back_up(state_dir):
        with pytest.raises(CoopdError, match=f"{message}.*coopd db restore"):
            use()
    assert file.read_bytes() == harmed

    assert restore(state_dir, backup).read_bytes() == harmed
    with Writer(state_dir, "a test") as writer:
        save_file(writer, clip("third"), visits(1))
    assert sorted(row["id"] for row in stored(state_dir)) == [*range(1, 21), 26]


@pytest.fixture
def next_release(tmp_path, monkeypatch):
    """Makes this coopd a later one, with one more migration."""

    def release(*statements):
        scripts = shutil.copytree(coopd_migrations.__path__[0], tmp_path / "migrations")
        head = f"from alembic import op\nrevision, down_revision = '9000', {tables.REVISION!r}\n"
        body = "".join(f"    op.execute({statement!r})\n" for statement in statements)
        (scripts / "versions" / "9000_next.py").write_text(f"{head}def upgrade():\n{body}")
        monkeypatch.setattr(schema, "SCRIPTS", str(scripts))
        monkeypatch.setattr(tables, "REVISION", "9000")
        monkeypatch.setattr(tables, "READABLE", ("9000",))

    return release


def test_a_migration_backs_up_first_and_keeps_every_row(writer, state_dir, next_release):
    save_file(writer, clip(), visits(5), line())
    writer.close()
    before, old = stored(state_dir), tables.REVISION
    next_release("ALTER TABLE events ADD COLUMN extra TEXT")
    with pytest.raises(CoopdError, match="older release"):
        stored(state_dir)
    with Writer(state_dir, "a test") as upgraded:
        assert upgraded.files() == [line()]
    assert stored(state_dir) == before
    (backup,) = backups.own(state_dir)
    assert integrity.check(backup) == old
    restore(state_dir, backup)
    assert stored(state_dir) == before


def test_a_failed_migration_changes_nothing(writer, state_dir, next_release, monkeypatch):
    save_file(writer, clip(), visits(5))
    writer.close()
    before, old = stored(state_dir), tables.REVISION
    next_release("ALTER TABLE events DROP COLUMN details", "NOT SQL")
    with pytest.raises(Exception, match="syntax error"):
        Writer(state_dir, "a test")
    monkeypatch.setattr(tables, "REVISION", old)
    monkeypatch.setattr(tables, "READABLE", (old,))
    assert stored(state_dir) == before
