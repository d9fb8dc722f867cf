"""A watched folder says what it has not seen, and keeps what it has."""

import json
import os
import signal

import pytest

from testbed.rig import write_clip
from tests.sources.recorders import fragments


def said(done):
    return " ".join((done.stdout + done.stderr).split())


def test_odd_dates_and_names_are_analysed_and_named(daemon, watched, inbox, street, coopd):
    watched["sources"]["inbox"] |= {"name_pattern": "%s"}
    daemon.configure(watched)
    for number, stamp_s in enumerate([-11_644_473_600, 10_413_792_000]):
        os.utime(write_clip(inbox / f"{number}.mp4", street[7 * number :][:7]), (stamp_s,) * 2)
    (inbox / "still.jpg").touch()
    files = daemon.start().finished("0.mp4", "1.mp4")
    assert {(row["state"], "name_pattern" in row["note"]) for row in files.values()} == {
        ("done", True)
    }
    for command in "status", "events":
        assert "2 files not dated by name_pattern" in said(coopd(command))
    assert "1 file skipped" in daemon.source("inbox", "idle").problem


def test_fragments_are_one_stream(daemon, inbox, street):
    names = [each.name for each in fragments(inbox, street[:21], rate=7)]
    assert list(daemon.start().finished(*names)) == sorted(names)
    assert max(each["end_s"] - each["start_s"] for each in daemon.passages()) > 2.5


def test_a_recorder_that_stops_is_offline_and_queries_say_where_it_ends(
    daemon, watched, inbox, street, coopd
):
    watched["sources"]["inbox"] |= {"expect_every_s": 4, "name_pattern": "%s"}
    daemon.configure(watched)
    assert "no new footage" in daemon.start().source("inbox", "offline").problem
    assert "inbox has no footage yet" in said(coopd("events"))
    write_clip(inbox / "1772366400.mp4", street[:7])
    daemon.until(lambda: daemon.events("source_offline")[0]["ended_at"])
    daemon.finished("1772366400.mp4")
    assert "The footage of inbox ends at 2026-03-0" in said(coopd("events"))


@pytest.mark.slow
def test_results_follow_a_renamed_source(daemon, watched, inbox, street):
    write_clip(inbox / "a.mp4", street[:21])
    daemon.start().finished("a.mp4")
    before = daemon.events()
    daemon.configure(watched | {"sources": {"yard": watched["sources"]["inbox"]}})
    daemon.signal(signal.SIGHUP)
    daemon.source("yard", "idle")
    write_clip(inbox / "b.mp4", [each * 0 for each in street[:2]])
    assert daemon.finished("b.mp4")["a.mp4"]["source"] == "yard"
    assert daemon.events() == [each | {"source": "yard"} for each in before] != []


def test_other_footage_that_begins_alike_replaces_no_result(daemon, inbox, street):
    still = [street[0]] * 14
    write_clip(inbox / "a.ts", [*still, *street[:14]])
    daemon.start().finished("a.ts")
    before = {each["id"] for each in daemon.events()}
    write_clip(inbox.parent / "a.ts", [*still, *[street[0] * 0] * 21]).rename(inbox / "a.ts")
    daemon.until(lambda: daemon.log.count("a.ts: ") == 2)
    assert {each["id"] for each in daemon.events()} >= before != set()


@pytest.mark.slow
def test_what_has_expired_stays_so_under_another_name(daemon, watched, inbox, street, coopd):
    daemon.configure(watched | {"privacy": {"retention_days": 1e-6}})
    (inbox / "old").mkdir()
    write_clip(inbox / "old/a.mp4", street[:21])
    daemon.start().finished("a.mp4")
    assert daemon.stop() == 0
    daemon.start().until(lambda: not daemon.passages())
    (inbox / "old").rename(inbox / "new")
    daemon.until(lambda: "new/a.mp4 was analysed before" in daemon.log)
    assert json.loads(coopd("status", "--format", "json").stdout)["stored"]["passages"] == 0
