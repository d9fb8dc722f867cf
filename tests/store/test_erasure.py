import sqlite3
from contextlib import closing

import pytest

from coopd.errors import CoopdError
from coopd.records import Merge
from coopd.store import backups, integrity
from coopd.store import writer as writer_module
from coopd.store.database import DATABASE
from coopd.store.entries import Erasure, SourceFault
from coopd.store.restore import restore
from tests.store.scenes import (
    NOON,
    camera,
    clip,
    crop,
    event,
    files_holding,
    passage,
    rows,
    save_file,
    stored,
    stored_passages,
    visits,
)


def spans(state_dir):
    return [(row["start_s"], row["end_s"]) for row in stored_passages(state_dir)]


def marked(number, marker):
    return [
        passage(number, 10.0 * number, 10.0 * number + 5, readings={"note": {"text": marker}}),
        event(number, number, reasons=(marker,)),
        crop(number, marker.encode() * 2000),
    ]


@pytest.mark.parametrize(
    ("erasure", "left"),
    [
        (Erasure(passage=2), [1, 3, 4]),
        (Erasure(person=1), [2, 4]),
        (Erasure(source="inbox"), [4]),
        (Erasure(since=NOON + 24, until=NOON + 31), [1, 4]),
        (Erasure(source="other", until=NOON + 31), [1, 2, 3]),
        (Erasure(passage=2, source="other"), [1, 2, 3, 4]),
    ],
)
def test_only_what_matches_goes_and_reanalysis_does_not_bring_it_back(
    writer, state_dir, erasure, left
):
    files = {
        clip(): [*visits(3), passage(3, 30, 35, person=1)],
        clip("second", source="other"): visits(1),
    }
    for stream, records in files.items():
        save_file(writer, stream, records)
    erased = writer.erase(erasure)
    assert erased.passages == erased.events == 4 - len(left)
    assert sorted(row["passage"] for row in stored(state_dir)) == left
    before = spans(state_dir)
    for stream, records in files.items():
        save_file(writer, stream, records)
    assert spans(state_dir) == before
    assert len(stored(state_dir)) == len(left)


def test_a_companion_survives_reanalysis_with_other_settings(writer, state_dir):
    save_file(writer, clip(), [passage(1, 0, 10), passage(2, 3, 14), passage(3, 30, 35)])
    writer.erase(Erasure(passage=1))
    in_two_parts = [passage(2, 0.2, 4), passage(3, 5, 10)]
    save_file(writer, clip(), [passage(1, 3.2, 14.1), *in_two_parts, passage(4, 28, 40)])
    assert spans(state_dir) == [(3.2, 14.1), (28, 40)]


def test_two_people_present_throughout_are_told_apart(writer, state_dir):
    both = [passage(1, gait="still"), passage(2, gait="running")]
    save_file(writer, clip(), both)
    writer.erase(Erasure(passage=2))
    save_file(writer, clip(), both)
    assert [row["gait"] for row in stored_passages(state_dir)] == ["still"]


def test_erasure_follows_the_footage_as_it_grows_or_changes_source(writer, state_dir):
    save_file(writer, clip("half"), visits(1))
    writer.erase(Erasure(passage=1))
    save_file(writer, clip("whole"), visits(2), supersedes="half")
    save_file(writer, clip("whole", source="other"), visits(2))
    assert spans(state_dir) == [(20, 25)] * 2


def test_a_visit_goes_from_every_source_that_analysed_its_file(writer, state_dir):
    for source in "inbox", "other":
        save_file(writer, clip(source=source), visits(2))
    assert writer.erase(Erasure(passage=1)).passages == 2
    assert spans(state_dir) == [(20, 25)] * 2


def test_an_erased_period_stays_empty_of_people_found_only_later(writer, state_dir):
    save_file(writer, clip(), [])
    writer.erase(Erasure(since=NOON + 15.5, until=NOON + 28))
    save_file(writer, clip(), [*visits(3), event(9, None, 20, 21, "garment")])
    assert spans(state_dir) == [(10, 15), (30, 35)]
    assert len(stored(state_dir)) == 2


def test_someone_erased_while_in_view_stays_erased(writer, state_dir):
    stream = writer.open_stream(camera())
    writer.apply(stream, [passage(1, open=True), passage(2, open=True)], 5)
    writer.erase(Erasure(passage=1))
    writer.apply(stream, [passage(1, 0, 9), event(1, 1), crop(1, b"x"), passage(2, 0, 8)], 9)
    assert (spans(state_dir), stored(state_dir)) == ([(0, 8)], [])
    writer.apply(stream, [Merge(absorbed=1, kept=2), passage(2, 0, 10)], 10)
    assert spans(state_dir) == []


def test_no_byte_remains_in_the_database_its_journal_or_its_backups(writer, state_dir):
    records = [r for n in range(1, 80) for r in marked(n, "SECRET" if n == 40 else "public")]
    save_file(writer, clip(), records)
    backup = backups.back_up(state_dir)
    save_file(writer, clip(), records)  # The backup now knows the passage under another id.
    (state_dir / "backups" / "torn.db").write_bytes(b"SECRET" * 1000)
    assert len(files_holding(state_dir, b"SECRET")) >= 3
    erased = writer.erase(Erasure(passage=79 + 40))
    assert files_holding(state_dir, b"SECRET") == []
    assert (erased.passages, erased.events, erased.crops, len(erased.backups)) == (1, 1, 1, 2)
    writer.close()
    restore(state_dir, backup)
    assert len(spans(state_dir)) == 78


def test_restoring_a_backup_from_elsewhere_erases_again(writer, state_dir, tmp_path):
    save_file(writer, clip(), marked(1, "SECRET") + marked(2, "public"))
    writer.apply(writer.open_stream(camera()), marked(1, "SECRET") + marked(2, "public"), 30)
    backup = backups.back_up(state_dir, tmp_path / "elsewhere.db")
    writer.erase(Erasure(passage=1))
    writer.erase(Erasure(person=3))
    writer.close()
    restore(state_dir, backup)
    assert len(spans(state_dir)) == 2
    assert files_holding(state_dir, b"SECRET") == []


def test_what_cannot_be_cleared_is_named(writer, state_dir, monkeypatch):
    monkeypatch.setattr(writer_module, "ERASE_WAIT_S", 0.05)
    monkeypatch.setattr(integrity, "QUICK_BYTES", 1)
    save_file(writer, clip(), marked(1, "SECRET"))
    with closing(sqlite3.connect(state_dir / DATABASE)) as other:
        other.execute("BEGIN")
        other.execute("SELECT * FROM events").fetchall()
        video, stray, journal = writer.erase(Erasure(passage=1)).out_of_reach
    assert (video, stray[:11], journal[:22]) == (
        "the video /videos/a.mp4",
        "stray bytes",
        "the database's journal",
    )
    writer.erase(Erasure(passage=1))
    assert files_holding(state_dir, b"SECRET") == []


def test_a_source_keeps_only_its_open_fault(writer, state_dir):
    writer.open_fault(SourceFault("gate", "source_degraded"))
    writer.close_fault("gate", "source_degraded")
    writer.open_fault(SourceFault("gate", "source_offline"))
    assert writer.erase(Erasure(source="gate")).events == 1
    assert [row["kind"] for row in stored(state_dir)] == ["source_offline"]


def test_the_command_needs_a_target_and_has_a_dry_run(writer, state_dir, console):
    save_file(writer, clip(), marked(1, "SECRET"))
    backup = backups.back_up(state_dir)
    writer.close()
    with pytest.raises(CoopdError, match="say what to erase"):
        console("erase")
    untouched = backup.read_bytes()
    (planned,) = rows(console("erase", "--person", 1, "--dry-run", "--format", "json"))
    assert (planned["passages"], planned["backups"]) == (1, [f"{backup} (edited)"])
    assert (len(stored(state_dir)), backup.read_bytes()) == (1, untouched)
    said = console("erase", "--person", 1).stdout
    assert "Erased 1 passage, 1 event and 1 crop." in said
    assert "/videos/a.mp4" in said
    assert files_holding(state_dir, b"SECRET") == []
