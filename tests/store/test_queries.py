import itertools
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coopd.records import Retraction
from coopd.schedule import Schedule
from coopd.store import coverage, dates, follow, queries, stats, tables
from coopd.store.database import reading
from coopd.store.entries import Erasure, SourceFault
from coopd.store.queries import Filter
from testbed.filled_store import fill
from tests.store.scenes import NOON, camera, clip, event, line, passage, save_file, stored, visits

HOUR = 3600
SPANS = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), max_size=6)


def test_filters_limits_and_pages_agree_with_plain_python(writer, state_dir, monkeypatch):
    monkeypatch.setattr(queries, "PAGE_ROWS", 4)
    for source in "abc":
        tied = [event(n, n % 2 + 1, n * 7 % 5, 9, "xyz"[n % 3]) for n in range(1, 12)]
        save_file(writer, clip(source=source), [passage(1), passage(2), *tied])
    everything = stored(state_dir)
    assert len({row["id"] for row in everything}) == 33
    second = st.none() | st.integers(0, 5)

    @given(
        st.sets(st.sampled_from("abc")),
        st.sets(st.sampled_from("xyz")),
        second,
        second,
        second,
        st.none() | st.integers(0, 40),
        st.booleans(),
    )
    def check(sources, kinds, since, until, passage_id, limit, as_stored):
        wanted = [
            row
            for row in everything
            if row["source"] in (sources or "abc")
            and row["kind"] in (kinds or "xyz")
            and (since or 0) <= row["start_s"] < (9 if until is None else until)
            and passage_id in (None, row["passage"])
        ]
        wanted.sort(key=lambda row: (0 if as_stored else row["start_s"], row["id"]))
        since, until = (None if s is None else NOON + s for s in (since, until))
        names = {"sources": tuple(sources), "kinds": tuple(kinds), "passage": passage_id}
        found = stored(
            state_dir, since=since, until=until, limit=limit, as_stored=as_stored, **names
        )
        assert found == wanted[::-1][:limit][::-1]

    check()


def test_the_latest_page_takes_the_same_work_on_a_large_database(state_dir):
    """Work is counted in SQLite's own instructions: reading every row would take 100,000."""
    fill(state_dir, 30_000)
    choices = {
        "sources": [(), ("gate",), ("gate", "dock"), ("nowhere",)],
        "kinds": [(), ("person_down",), ("running", "non_cooperation")],
        "since": [None, 0.0],
        "until": [None, 9e9],
        "passage": [None, 7],
    }
    with reading(state_dir) as db:
        for values in itertools.product(*choices.values()):
            which, steps = Filter(**dict(zip(choices, values, strict=True)), limit=30), []
            db.connection.set_progress_handler(lambda steps=steps: steps.append(1), 100)
            list(queries.events(db, which))
            assert len(steps) * 100 < 20_000, which


def test_a_follower_sees_events_open_close_and_go(writer, state_dir):
    stream = writer.open_stream(camera())
    writer.apply(stream, visits(1), 15)
    changes = follow.follow(lambda: reading(state_dir), Filter(kinds=("running",)))
    assert next(changes)["id"] == 1
    for records, expected in [
        ([event(2, 1, kind="other"), event(3, 1, end_s=None)], (3, "open", None)),
        ([event(3, 1, end_s=4)], (3, "close", 4)),
        ([Retraction(2), Retraction(3)], (3, "retract", None)),
    ]:
        writer.apply(stream, records, 20)
        row = next(changes)
        assert (row["id"], row["change"], row["end_s"]) == expected


@given(SPANS, st.integers(0, 15), st.integers(15, 30))
def test_spans_and_their_gaps_divide_a_period(spans, start, end):
    def moments(parts):
        return [moment for a, b in parts for moment in range(a, b)]

    period = set(range(start, end))
    assert moments(coverage.merged(spans, (start, end))) == sorted(period & set(moments(spans)))
    assert moments(coverage.gaps(spans, (start, end))) == sorted(period - set(moments(spans)))


def blind_hours(state_dir, now_h, cameras=(), **which):
    with reading(state_dir) as db:
        found = coverage.coverage(db, Filter(**which), cameras, NOON + now_h * HOUR)
    return {missed.source: missed.blind_s / HOUR for missed in found}


def test_a_camera_is_blind_between_streams_and_while_degraded(box, writer, state_dir):
    first = writer.open_stream(camera())
    writer.apply(first, [], HOUR)
    writer.close_stream(first)
    box.wait(HOUR)
    writer.open_fault(SourceFault("gate", "source_offline"))  # The same time, which counts once.
    box.wait(3 * HOUR)
    writer.close_fault("gate", "source_offline")
    covered_lens = event(1, None, HOUR, 1.5 * HOUR, "source_degraded")
    writer.apply(writer.open_stream(camera(started_at=NOON + 4 * HOUR)), [covered_lens], 2 * HOUR)
    assert blind_hours(state_dir, 6.001) == {"gate": 3.5}
    assert blind_hours(state_dir, 6, since=NOON + 2 * HOUR, until=NOON + 5 * HOUR) == {"gate": 2}
    assert blind_hours(state_dir, 6, until=NOON + HOUR) == {}
    assert blind_hours(state_dir, 6, sources=("dock",)) == {}
    assert blind_hours(state_dir, 8, since=NOON + 6 * HOUR) == {"gate": 2}, "the daemon has died"


def test_only_a_configured_camera_is_missed_for_ever(writer, state_dir):
    writer.apply(writer.open_stream(camera()), [], HOUR)
    assert blind_hours(state_dir, 1001) == {}
    assert blind_hours(state_dir, 1001, ["gate", "new"], since=NOON) == {"gate": 1000, "new": 1001}


def test_a_query_says_what_it_could_not_see(box, writer, console):
    writer.note_files([line("/a", "failed"), line("/b", "waiting"), line("/c", "done")])
    writer.open_fault(SourceFault("nas", "source_offline", reasons=("file_deleted",)))
    writer.close_fault("nas", "source_offline")
    writer.open_fault(SourceFault("gate", "source_offline"))
    box.wait(3 * HOUR)
    writer.close_fault("gate", "source_offline")
    assert console("events", "--kind", "person_down").stdout.splitlines() == [
        "No events.",
        "Not covered: gate was blind for 3 h (from 2026-03-01 12:00:00).",
        "Not covered: inbox has 1 file still to analyse and 1 file that failed.",
        "Not covered: nas lost files before they were analysed.",
    ]
    for command, form in itertools.product(["events", "passages", "stats"], ["json", "csv"]):
        done = console(command, "--format", form)
        assert "blind for 3 h" in done.stderr
        assert "blind" not in done.stdout
    assert "covered" not in console("events", "--since", "2026-03-02").output


@pytest.mark.parametrize(
    "zone", ["UTC", "Asia/Kathmandu", "Europe/Paris", "America/Havana", "Australia/Lord_Howe"]
)
def test_each_event_is_counted_once_in_its_local_hour_day_and_month(
    writer, state_dir, time_zone, zone
):
    time_zone(zone)
    changes_of_clock = [7, 28, 34, 216, 238, 245]  # Days after 1 March 2026.
    times = [(day * 24 + step * 0.83 - 24) * HOUR for day in changes_of_clock for step in range(45)]
    save_file(writer, clip(), [event(n, None, t, t) for n, t in enumerate(times)])
    for find, label in dates.PERIODS.values():
        found = Counter()
        with reading(state_dir) as db:
            for start, tally in stats.series(db, Filter(), find):
                found[start.strftime(label)] += tally.events
        starts = (dates.local(NOON + t).replace(minute=0) for t in times)
        assert found == Counter(start.strftime(label) for start in starts)


@pytest.mark.parametrize("seed", range(3))
def test_rollups_count_as_the_rows_do_through_changes_and_erasures(writer, state_dir, seed):
    chance = random.Random(seed)
    for _ in range(2):  # The second analysis replaces the first.
        times = sorted(chance.uniform(0, 100 * HOUR) for _ in range(60))
        people = [
            passage(n, t, t + 1, verdict=chance.choice([None, *queries.VERDICTS]))
            for n, t in enumerate(times, start=1)
        ]
        alarms = [event(each.number, each.number, each.start_s, each.end_s) for each in people]
        save_file(writer, clip(), [*people, *alarms])
    writer.erase(Erasure(since=NOON + 20 * HOUR, until=NOON + 50 * HOUR))
    with reading(state_dir) as db:
        for _ in range(8):
            since, until = sorted(NOON + chance.uniform(-5, 105) * HOUR for _ in range(2))
            which = Filter(since=since, until=until)
            verdicts = Counter(row["verdict"] for row in queries.passages(db, which))
            events = len(list(queries.events(db, which)))
            total = stats.breakdown(db, which).total
            assert (+total.verdicts, total.events) == (verdicts, events)
            days = [tally for _, tally in stats.series(db, which, dates.day)]
            assert sum(day.passages for day in days) == verdicts.total()
            assert sum(day.events for day in days) == events
    writer.erase(Erasure(since=NOON - HOUR))
    with reading(state_dir) as db:
        assert not db.execute(tables.passage_hours.select()).all()


def test_a_series_takes_hours_without_a_start(writer, state_dir):
    save_file(writer, clip(), [event(1, None, 0, 1)])
    with reading(state_dir) as db:
        [(_, totals)] = stats.series(db, Filter(hours=Schedule.parse(["Mon-Sun"])), dates.day)
    assert totals.events == 1
