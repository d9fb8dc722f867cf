"""What people recorded, erased or ran earlier holds through whatever analysis comes next."""

import stat
from dataclasses import replace
from pathlib import Path

import pytest

from coopd.config.privacy import PrivacyConfig
from coopd.errors import CoopdError
from coopd.store import backups, database, integrity
from coopd.store.entries import Erasure, Only, Piece, Signature, Stretch
from coopd.store.errors import StoreUnavailableError
from tests.store.scenes import (
    NOON,
    camera,
    clip,
    event,
    files_holding,
    passage,
    save_file,
    stored,
    stored_passages,
    visits,
)


def test_running_some_plugins_keeps_the_others_results(writer, state_dir):
    whole = passage(1, verdict="cooperative", gait="lying", readings={"gait": {"a": 1}})
    save_file(
        writer, clip(), [whole, event(1, 1, kind="person_down"), event(2, 1, kind="out_of_zone")]
    )
    [down], digest = stored(state_dir, kinds=("person_down",)), clip().provenance.config_digest
    again = replace(clip(), provenance=replace(clip().provenance, config_digest="other"))
    records = [passage(1, readings={"zones": {"b": 2}})]
    writer.save(Stretch([Piece(again)], records, only=Only(["zones"], ["out_of_zone"])))
    [kept] = stored_passages(state_dir)
    assert stored(state_dir) == [down]
    assert (kept["verdict"], kept["gait"], kept["config_digest"]) == (
        "cooperative",
        "lying",
        digest,
    )
    assert kept["readings"] == {"gait": {"a": 1}, "zones": {"b": 2}}


def test_marks_and_outcomes_outlive_an_analysis_that_finds_nothing(writer, state_dir):
    save_file(writer, clip(), visits(2))
    writer.mark_false_alarm(2, True, Signature("guard"))
    writer.record_outcomes({1: False})
    for between in [], visits(2)[:2]:
        save_file(writer, clip(), between)
        save_file(writer, clip(), visits(2))
        assert [each["false_alarm"] for each in stored(state_dir)] == [False, True]
        assert [each["accepted"] for each in stored_passages(state_dir)] == [False, None]


@pytest.mark.parametrize(
    ("erasure", "arrived_at", "left"),
    [
        (Erasure(since=NOON + 18, until=NOON + 28), NOON + 1e9, [10, 30]),
        (Erasure(source="inbox", since=NOON + 18), NOON, [10]),
        (Erasure(source="inbox"), NOON, []),
        (Erasure(source="inbox"), NOON + 1e9, [10, 20, 30]),
        (Erasure(source="yard"), NOON, [10, 20, 30]),
    ],
)
def test_an_erased_period_holds_for_a_file_under_analysis(
    writer, state_dir, erasure, arrived_at, left
):
    assert writer.erase(erasure).passages == 0
    writer.save(Stretch([Piece(clip(), arrived_at=arrived_at)], visits(3)))
    assert [each["start_s"] for each in stored_passages(state_dir)] == left


def test_it_holds_for_a_cameras_results_that_were_on_their_way(writer, state_dir):
    stream = writer.open_stream(camera())
    writer.erase(Erasure(since=NOON + 18, until=NOON + 28))
    writer.apply(stream, visits(3), 40)
    assert [each["start_s"] for each in stored(state_dir)] == [11, 31]


def test_a_period_goes_from_every_source_that_analysed_its_footage(writer, state_dir):
    save_file(writer, clip(), visits(3))
    save_file(writer, clip(source="analyze", started_at=NOON + 86400), visits(3))
    assert writer.erase(Erasure(source="inbox", since=NOON + 18, until=NOON + 28)).passages == 2
    assert [each["start_s"] for each in stored_passages(state_dir)] == [10, 30] * 2


def test_an_erasure_that_the_disk_cuts_short_finishes_by_itself(writer, state_dir, monkeypatch):
    def full(db):
        raise StoreUnavailableError("the disk is full")

    save_file(writer, clip(), [passage(1, readings={"a": {"b": "SECRET"}})])
    backups.back_up(state_dir)
    with monkeypatch.context() as patch:
        patch.setattr(integrity, "rewrite", full)
        patch.setattr(backups.erasure, "carry_over", lambda current, copy: full(current))
        erased = writer.erase(Erasure(passage=1))
    assert (erased.passages, stored_passages(state_dir)) == (1, [])
    assert "disk is full" in " ".join(erased.out_of_reach)
    assert files_holding(state_dir, b"SECRET")
    writer.maintain(PrivacyConfig())
    assert not files_holding(state_dir, b"SECRET")


def test_a_closed_state_folder_is_an_error(state_dir, monkeypatch):
    def closed(path, **options):
        raise PermissionError

    with monkeypatch.context() as patch:
        patch.setattr(Path, "stat", closed)
        with pytest.raises(CoopdError, match="you may not read"), database.reading(state_dir):
            pass


def test_no_statement_needs_a_newer_sqlite_than_debian_11s(writer):
    statements = []
    database.driver(writer._db).set_trace_callback(statements.append)
    save_file(writer, clip(), visits(1))
    writer.forget_files("inbox", ["/videos/a.mp4"])
    writer.erase(Erasure(passage=1))
    assert statements
    assert not any("RETURNING" in each for each in statements)


def test_a_report_with_pictures_is_private_even_over_an_old_one(writer, console, tmp_path):
    (report := tmp_path / "report.html").touch()
    report.chmod(0o644)
    console("report", "--pictures", "-o", report)
    assert stat.S_IMODE(report.stat().st_mode) == 0o600
