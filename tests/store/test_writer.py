import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from hypothesis import given
from hypothesis import strategies as st

import coopd_migrations
from coopd.records import Merge, Results, Retraction
from coopd.store import backups, follow, queries, tables
from coopd.store.database import reading
from coopd.store.entries import Signature, SourceFault, Stored
from coopd.store.writer import Writer
from tests.store.scenes import (
    NOON,
    camera,
    clip,
    crop,
    event,
    line,
    passage,
    save_file,
    stored,
    stored_passages,
    visits,
)


def log(state_dir):
    with reading(state_dir) as db:
        return [(c.subject, c.subject_id, c.action) for c in follow.changes_after(db, 0)]


def test_the_migrations_build_the_declared_tables(writer, state_dir):
    with reading(state_dir) as db:
        assert compare_metadata(MigrationContext.configure(db), tables.metadata) == []
    assert ScriptDirectory(coopd_migrations.__path__[0]).get_current_head() == tables.REVISION


def test_a_file_replaces_its_own_results_and_no_others(writer, state_dir):
    save_file(writer, clip(), visits(2))
    save_file(writer, clip(source="other"), visits(1))
    save_file(writer, clip(content="new content, same name"), visits(1))
    assert save_file(writer, clip(), visits(1)) == Stored(passages=1, events=1)
    assert [row["id"] for row in stored(state_dir)] == [3, 4, 5]
    assert {("event", 1, "retract"), ("passage", 2, "retract")} <= set(log(state_dir))


def test_a_grown_file_replaces_the_results_of_its_beginning(writer, state_dir):
    save_file(writer, clip("half"), visits(1))
    save_file(writer, clip("whole"), visits(3), supersedes="half")
    assert [row["content"] for row in stored(state_dir)] == ["whole"] * 3


def test_results_and_ledger_line_commit_together_or_not_at_all(writer, state_dir):
    save_file(writer, clip(), visits(2), line(state="running"))
    before = stored(state_dir), log(state_dir)
    with pytest.raises(Exception, match="JSON"):
        save_file(writer, clip(), [*visits(1), event(2, 1, details={"bad": object()})], line())
    assert (stored(state_dir), log(state_dir)) == before
    assert writer.files() == [line(state="running")]


def test_results_follow_a_rename_but_not_a_copy(writer, state_dir):
    first, copy = "/videos/a.mp4", os.fsdecode(b"/videos/caf\xe9.mp4")
    save_file(writer, clip(), visits(1), line())
    writer.adopt_file(line(copy, "waiting"))
    assert stored(state_dir, queries.stored_files) == [clip(file=first)]
    writer.forget_files("inbox", [first])
    assert stored(state_dir)[0]["file"] == copy
    assert writer.files("inbox") == [line(copy, "done")]

    writer.note_files([line(copy, "waiting", content=None)])  # A recorder rotates its names.
    writer.adopt_file(line("/videos/rotated.mp4", "waiting"))
    assert stored(state_dir)[0]["file"] == "/videos/rotated.mp4"


def test_a_false_alarm_stays_marked_through_reanalysis(writer, state_dir):
    save_file(writer, clip(), visits(2))
    writer.mark_false_alarm(2, True, Signature("guard"))
    save_file(writer, clip(), [*visits(2), event(2, 2, 21.4, 23.0)])
    assert [row["false_alarm"] for row in stored(state_dir)] == [False, True]


def test_every_step_of_a_live_stream_is_logged_under_one_id(writer, state_dir):
    stream = writer.open_stream(camera())
    writer.apply(stream, [passage(1, open=True), event(1, 1, end_s=None), crop(1, b"x")], 5)
    writer.apply(stream, [event(1, 1, end_s=None, reasons=("a",)), event(1, 1), passage(1)], 6)
    writer.apply(stream, [Retraction(1)], 7)
    of_event = [action for subject, _, action in log(state_dir) if subject == "event"]
    of_passage = [action for subject, _, action in log(state_dir) if subject == "passage"]
    assert of_event == ["open", "update", "close", "retract"]
    assert of_passage == ["open", "shot", "close"]
    assert {row_id for _, row_id, _ in log(state_dir)} == {1}


def test_a_merge_passes_on_events_and_the_better_crop(writer, state_dir):
    stream = writer.open_stream(camera())
    offers = crop(1, b"poor", 10), crop(2, b"good", 90)
    writer.apply(stream, [*visits(2), *offers, Merge(absorbed=2, kept=1)], 30)
    assert [row["passage"] for row in stored(state_dir)] == [1, 1]
    assert [shot.jpeg for shot in stored(state_dir, queries.best_shots)] == [b"good"]


def test_a_person_links_passages_within_one_stream_only(writer, state_dir):
    returning = [passage(1), passage(2, 6, 9), passage(3, 20, 25, person=1)]
    save_file(writer, clip(), returning)
    save_file(writer, clip("second", started_at=NOON + 100), returning)
    assert [row["person"] for row in stored_passages(state_dir)] == [1, 2, 1, 3, 4, 3]


def test_what_a_crash_left_open_ends_when_it_was_last_seen(box, state_dir):
    with Writer(state_dir, "crashes") as writer:
        stream = writer.open_stream(camera())
        writer.apply(stream, [passage(1, open=True), event(1, 1, end_s=None)], 5)
        writer.open_fault(SourceFault("dock", "source_offline"))
        box.wait(12)
        writer.apply(stream, [], 12)
    box.wait(3600)
    Writer(state_dir, "restarts").close()
    for row in stored(state_dir):
        assert row["ended_at"] == "2026-03-01T12:00:12.000+00:00"
        assert row["details"] == {"interrupted": True}
    assert [(row["open"], row["end_s"]) for row in stored_passages(state_dir)] == [(False, 5.0)]


def test_a_fault_is_one_event_however_often_it_is_reported(box, writer, state_dir):
    for _ in range(3):
        writer.open_fault(SourceFault("gate", "source_offline", reasons=("silent",), since_s=10))
        box.wait(5)
    writer.close_fault("gate", "source_offline")
    writer.close_fault("gate", "source_offline")
    (row,) = stored(state_dir)
    assert (row["started_at"][11:19], row["ended_at"][11:19]) == ("11:59:50", "12:00:15")


def test_threads_share_the_writer(writer, state_dir):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: save_file(writer, clip(str(n)), visits(3)), range(12)))
    assert sorted(row["id"] for row in stored(state_dir)) == list(range(1, 37))


def test_the_state_is_closed_to_other_users_whatever_the_umask(state_dir):
    umask = os.umask(0)
    try:
        with Writer(state_dir, "a test") as writer:
            save_file(writer, clip(), visits(1))
            backups.back_up(state_dir)
    finally:
        os.umask(umask)
    modes = {stat.S_IMODE(path.stat().st_mode) for path in [state_dir, *state_dir.rglob("*")]}
    assert modes == {0o750, 0o640}


def test_live_and_file_streams_reach_the_same_rows(writer, state_dir):
    @given(
        st.lists(
            st.tuples(st.sampled_from("pemr"), st.integers(1, 4), st.integers(1, 4)), max_size=15
        )
    )
    def check(steps):
        records, so_far = [], Results()
        for step, (what, a, b) in enumerate(steps):
            record = {
                "p": passage(a, a, step + 5, person=b),
                "e": event(a, b, a, step + 5) if b in so_far.passages else None,
                "m": Merge(a, b) if a != b and {a, b} <= set(so_far.passages) else None,
                "r": Retraction(a) if a in so_far.events else None,
            }[what]
            if record:
                records.append(record)
                so_far.apply(record)
        name = str(next(names))
        save_file(writer, clip(source=f"file {name}"), records)
        writer.apply(writer.open_stream(camera(f"live {name}")), records, 60)
        assert shape(f"file {name}") == shape(f"live {name}")

    def shape(source):
        spans = {
            p["id"]: (p["start_s"], p["end_s"])
            for p in stored_passages(state_dir, sources=(source,))
        }
        events = stored(state_dir, sources=(source,))
        return list(spans.values()), [
            (e["start_s"], e["end_s"], spans[e["passage"]]) for e in events
        ]

    names = iter(range(10**6))
    check()
