import os

import pytest

from coopd.errors import CoopdError
from coopd.store import backups
from coopd.store.errors import StoreInUseError
from coopd.store.restore import restore
from coopd.store.writer import Writer
from tests.store.scenes import (
    camera,
    clip,
    crop,
    event,
    passage,
    save_file,
    stored,
    stored_passages,
    visits,
)


def test_ids_are_not_given_again_after_a_restore(writer, state_dir, tmp_path, console):
    backup = tmp_path / os.fsdecode(b"caf\xe9 ?#%.db")
    save_file(writer, clip(), visits(2))
    console("db", "backup", backup)
    assert "is sound" in console("db", "check", backup).stdout
    save_file(writer, clip("lost"), visits(3))
    writer.close()
    for content, new_id in ("third", 6), ("fourth", 7):
        console("db", "restore", backup)
        with Writer(state_dir, "a test") as restored:
            save_file(restored, clip(content), visits(1))
        assert sorted(row["id"] for row in stored(state_dir)) == [1, 2, new_id]
        assert max(row["person"] for row in stored_passages(state_dir)) == new_id


def test_ids_are_not_given_again_on_a_replacement_box(writer, state_dir, tmp_path):
    backup = backups.back_up(state_dir)
    save_file(writer, clip("sent to a sink, then lost with the box"), visits(3))
    restore(tmp_path / "new", backup)
    with Writer(tmp_path / "new", "a test") as restored:
        save_file(restored, clip(), visits(1))
    assert stored(tmp_path / "new")[0]["id"] > 3


def test_a_restore_keeps_what_it_replaces_and_closes_open_events(writer, state_dir):
    writer.apply(writer.open_stream(camera()), [passage(1), event(1, 1, end_s=None)], 9)
    backup = backups.back_up(state_dir)
    save_file(writer, clip(), visits(2))
    with pytest.raises(StoreInUseError):
        restore(state_dir, backup)
    writer.close()
    replaced = restore(state_dir, backup)
    assert [row["end_s"] for row in stored(state_dir)] == [9]
    restore(state_dir, replaced)
    assert len(stored(state_dir)) == 3


def test_a_backup_holds_no_crops_and_overwrites_nothing(writer, state_dir):
    save_file(writer, clip(), [passage(1), crop(1, b"FACE" * 5000)])
    backup = backups.back_up(state_dir)
    assert b"FACE" not in backup.read_bytes()
    with pytest.raises(CoopdError, match="already exists"):
        backups.back_up(state_dir, backup)
    with pytest.raises(CoopdError, match="cannot write in"):
        backups.back_up(state_dir, state_dir / "absent" / "a.db")


@pytest.mark.parametrize("content", [b"", b"not a database at all" * 100])
def test_a_bad_backup_is_refused(writer, state_dir, tmp_path, content, console):
    save_file(writer, clip(), visits(1))
    writer.close()
    (tmp_path / "bad.db").write_bytes(content)
    for command in "restore", "check":
        with pytest.raises(CoopdError, match=r"bad\.db is not a usable backup[^.]*$"):
            console("db", command, tmp_path / "bad.db")
    assert len(stored(state_dir)) == 1
