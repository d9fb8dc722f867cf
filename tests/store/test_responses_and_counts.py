import json
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from coopd.config.privacy import PrivacyConfig
from coopd.records import ClipRecord, Crossing
from coopd.store.entries import Erasure, Signature
from tests.store.scenes import NOON, camera, clip, event, passage, rows, save_file, stored, visits

GUARD = Signature("Night guard", "Helped up")


def crossing(number, *times_s, way="in", **more):
    crossings = tuple(Crossing("door", way, each) for each in times_s)
    return passage(number, min(times_s), max(times_s) + 1, crossings=crossings, **more)


def test_an_acknowledgement_has_who_when_and_a_note_and_filters(writer, coopd, console):
    save_file(writer, clip(), visits(3))
    writer.close()
    assert (
        "is acknowledged by Ada" in coopd("events", "ack", 1, "--by", "Ada", "--note", "=ok").stdout
    )
    assert "was acknowledged before" in coopd("events", "ack", 1, "--by", "Bob").stdout
    coopd("events", "mark", 2, "--note", "A cleaner")
    assert "no event 9" in coopd("events", "ack", 9, status=1).stderr

    def ids(*options):
        return [row["id"] for row in rows(console("events", "--format", "json", *options))]

    first, second, third = rows(console("events", "--format", "json"))
    assert (first["acknowledged"]["by"], first["acknowledged"]["note"]) == ("Ada", "=ok")
    assert datetime.fromisoformat(first["acknowledged"]["at"]).tzinfo
    assert (second["marked"]["note"], third["acknowledged"]) == ("A cleaner", None)
    assert [ids("--acknowledged"), ids("--false-alarm")] == [[1], [2]]
    assert ids("--unacknowledged", "--genuine") == [3]


def test_responses_outlive_a_new_analysis_and_one_that_misses_the_event(writer, state_dir):
    save_file(writer, clip(), visits(1))
    writer.acknowledge(1, GUARD)
    for records in visits(1), visits(1)[:1], visits(1):
        save_file(writer, clip(), records)
    [found] = stored(state_dir)
    assert found["id"] != 1
    assert (found["acknowledged"]["by"], found["false_alarm"]) == (GUARD.by, False)


def counts(console, *options):
    found = rows(console("counts", "--format", "json", *options))
    return [(row["in"], row["out"], row["occupancy"]) for row in found]


def test_counts_by_period_with_occupancy_from_midnight(writer, console, time_zone):
    time_zone("UTC")
    day = [crossing(1, 10, 20, 30), crossing(2, 3700, way="out"), crossing(3, 86400)]
    writer.apply(writer.open_stream(camera()), day, 86500)
    assert counts(console) == [(4, 1, 1)]
    assert counts(console, "--by", "hour") == [(3, 0, 3), (0, 1, 2), (1, 0, 1)]
    assert counts(console, "--by", "day", "--hours", "13-14") == [(0, 1, 2)]
    assert counts(console, "--source", "elsewhere") == []
    writer.erase(Erasure(passage=1))
    assert counts(console) == [(1, 1, 1)]


def test_a_file_that_is_analysed_again_is_counted_once(writer, console):
    for _ in range(2):
        save_file(writer, clip(), [crossing(1, 10, 20)])
    assert counts(console) == [(2, 0, 2)]
    save_file(writer, clip(), [passage(1, 10, 21)])
    assert counts(console) == []


def test_hours_of_the_day_follow_summer_time(writer, console, time_zone):
    time_zone("Europe/Paris")
    paris = ZoneInfo("Europe/Paris")
    days = [(3, 28), (3, 29), (10, 24), (10, 25)]
    moments = [
        datetime(2026, *day, *clock, tzinfo=paris) for day in days for clock in ((5, 59), (6, 0))
    ]
    for n, moment in enumerate(moments):
        save_file(writer, clip(f"c{n}", started_at=moment.timestamp() - 11), visits(1))
    found = rows(console("events", "--hours", "22:00-06:00", "--format", "json"))
    assert [row["started_at"][11:16] for row in found] == ["05:59"] * 4
    found = rows(console("events", "--hours", "Sun", "--format", "json"))
    assert {row["started_at"][5:10] for row in found} == {"03-29", "10-25"}


def test_a_period_in_the_future_gets_a_remark(coopd):
    assert "is in the future" in coopd("events", "--since", "2999-01-01").stderr


@pytest.fixture
def clips(box, writer, state_dir):
    """Three events of a camera, a minute apart, each with a clip of 3,000 bytes."""
    stream = writer.open_stream(camera())
    for n in 1, 2, 3:
        writer.apply(stream, [passage(n, 60 * n, 60 * n + 9), event(n, n, 60 * n, 60 * n + 2)], 300)
        writer.keep_clip(
            n, ClipRecord(n, 60 * n - 5, 60 * n + 7, [], [n], "A" * 4000), PrivacyConfig()
        )
        box.wait(3600)
    writer.apply(stream, [passage(4, 125, 130)], 300)
    return lambda: sorted(int(file.stem) for file in (state_dir / "clips").iterdir())


def test_clips_expire_by_age_by_size_and_with_their_events(clips, writer):
    assert clips() == [1, 2, 3]
    writer.maintain(PrivacyConfig(clip_hours=2.5))
    assert clips() == [2, 3]
    writer.maintain(PrivacyConfig(clips_max_mb=0.004))
    assert clips() == [3]
    writer.maintain(PrivacyConfig(retention_days=0.01))
    assert clips() == []


def test_an_erasure_takes_every_clip_that_may_show_the_person(clips, writer, console):
    assert writer.erase(Erasure(passage=4)).clips == 1
    assert clips() == [1, 3]
    writer.keep_clip(2, ClipRecord(2, 115, 127, [], [2, 4], "AAAA"), PrivacyConfig())
    writer.erase(Erasure(source="gate", since=NOON + 50, until=NOON + 57))
    assert clips() == [3]
    assert json.loads(console("status", "--format", "json").stdout)["stored"]["clips"] == 1
