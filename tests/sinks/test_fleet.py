import shutil
import time
from itertools import islice

import pytest

from coopd.cli.terminal.selection import MAX_NOTES
from coopd.config.privacy import PrivacyConfig
from coopd.errors import CoopdError
from coopd.records import Crossing, Merge
from coopd.schedule import Schedule
from coopd.store import backups, counts, follow, queries
from coopd.store.columns import FLEET_ID_SPAN
from coopd.store.entries import Erasure, Signature, SourceFault
from coopd.store.fleet.connection import Server, parse
from coopd.store.fleet.mirror import Mirror
from coopd.store.restore import restore
from coopd.store.retention import CHANGE_LOG_S, DAY_S
from coopd.store.writer import Writer
from tests.sinks.feeding import copying, drain
from tests.sinks.servers import PASSWORD
from tests.store.scenes import NOON, camera, clip, event, passage, rows, save_file, stored, visits

ODD = "<b>[red]\x00\x1b[2J'); DROP TABLE events; --%s"


@pytest.fixture
def database(postgres):
    return postgres.new_database()


@pytest.fixture
def url(postgres, database):
    return postgres.url(database)


def assert_same(state_dir, url):
    """The fleet's one site answers as the box does, but for ids and the site's name."""

    def in_fleet(row):
        ids = {key: FLEET_ID_SPAN + row[key] for key in ("id", "passage", "person") if row.get(key)}
        return row | ids | {"source": f"north/{row['source']}"}

    with Server(url).reading() as db:
        for query in queries.events, queries.passages:
            assert list(query(db, queries.Filter())) == list(
                map(in_fleet, stored(state_dir, query))
            )


def test_the_copy_follows_every_kind_of_change(writer, state_dir, url):
    with copying(state_dir, url) as driver:
        drain(driver)
        stream = writer.open_stream(camera(ODD))
        changes = [
            lambda: writer.apply(stream, [passage(1, open=True), passage(2, open=True)], 5.0),
            lambda: writer.apply(stream, [event(1, 2, end_s=None, details={"zone": ODD})], 6.0),
            lambda: writer.apply(stream, [Merge(2, 1)], 7.0),
            lambda: writer.close_stream(stream),
            lambda: writer.mark_false_alarm(1, True, Signature("guard")),
            lambda: writer.acknowledge(1, Signature(ODD, ODD)),
            lambda: writer.open_fault(SourceFault("gate", "source_offline")),
            lambda: save_file(writer, clip(file="/\udcff.mp4"), visits(3)),
            lambda: save_file(writer, clip(file="/\udcff.mp4"), visits(2)),
            lambda: writer.erase(Erasure(passage=1)),
        ]
        for change in changes:
            change()
            drain(driver)
            assert_same(state_dir, url)


def test_a_first_copy_brings_the_past_and_resumes_when_cut(writer, state_dir, url):
    save_file(writer, clip(), visits(1100))
    with pytest.raises(KeyboardInterrupt), copying(state_dir, url) as driver:  # noqa: PT012
        while driver.stats().delivered < 500:
            driver.step()
        raise KeyboardInterrupt
    with copying(state_dir, url) as driver:
        drain(driver)
        assert driver.stats().delivered < 2200
    assert_same(state_dir, url)


def test_a_crash_of_the_server_in_mid_copy_doubles_nothing(
    writer, state_dir, url, postgres, monkeypatch
):
    with (  # noqa: PT012
        monkeypatch.context() as patch,
        pytest.raises(CoopdError, match="cannot use the database"),
        copying(state_dir, url) as driver,
    ):
        drain(driver)
        save_file(writer, clip(), visits(5))
        patch.setattr(Mirror, "_announce", lambda *_: postgres.stop())
    postgres.start()
    with copying(state_dir, url):
        pass
    assert_same(state_dir, url)


@pytest.mark.parametrize("away_s", [0, CHANGE_LOG_S + DAY_S])
def test_erasure_and_retention_reach_the_copy(
    box, writer, state_dir, url, postgres, database, away_s
):
    with copying(state_dir, url):
        save_file(writer, clip("old", file="/old.mp4"), visits(2))
        box.wait(50 * DAY_S)
        save_file(writer, clip("erased", "yard", "/erased.mp4"), visits(2))
        save_file(writer, clip("kept", file="/kept.mp4"), visits(1))
    writer.erase(Erasure(source="yard"))
    writer.maintain(PrivacyConfig(retention_days=40.0))
    box.wait(away_s)
    writer.maintain(PrivacyConfig())
    with copying(state_dir, url):
        pass
    assert_same(state_dir, url)
    assert len(stored(state_dir)) == 1
    assert postgres.query(database, "SELECT file FROM streams") == [(b"/kept.mp4",)]


def test_the_copy_follows_a_restore(state_dir, url):
    with Writer(state_dir, "a test") as writer, copying(state_dir, url):
        save_file(writer, clip("first"), visits(2))
        backup = backups.back_up(state_dir)
        writer.mark_false_alarm(1, True, Signature("guard"))
        save_file(writer, clip("lost"), visits(2))
    restore(state_dir, backup)
    with Writer(state_dir, "a test") as writer, copying(state_dir, url):
        save_file(writer, clip("later"), visits(1))
    assert_same(state_dir, url)


def test_a_second_box_cannot_take_a_site(writer, state_dir, url, tmp_path):
    with copying(state_dir, url):
        save_file(writer, clip(), visits(1))
    with (
        Writer(tmp_path / "other", "a test"),
        pytest.raises(CoopdError, match="belongs to another box"),
        copying(tmp_path / "other", url),
    ):
        pass
    assert_same(state_dir, url)


def test_tables_that_are_not_coopds_are_left_alone(writer, state_dir, url, postgres, database):
    postgres.query(database, "CREATE TABLE events AS SELECT 7 AS id")
    with pytest.raises(CoopdError, match="already exists"), copying(state_dir, url):
        pass
    assert postgres.query(database, "SELECT * FROM events") == [(7,)]


def test_following_the_fleet(writer, state_dir, url):
    with copying(state_dir, url) as driver:
        save_file(writer, clip("first"), visits(1))
        drain(driver)
        changes = follow.follow(Server(url).reading, queries.Filter())
        assert next(changes)["id"] == FLEET_ID_SPAN + 1
        save_file(writer, clip("first"), visits(1))
    assert [(row["change"], row["id"] % FLEET_ID_SPAN) for row in islice(changes, 2)] == [
        ("retract", 1),
        ("close", 2),
    ]


@pytest.mark.slow
def test_the_console_on_a_hundred_sites(state_dir, url, console, tmp_path):
    with Writer(state_dir, "a test") as writer:
        stream = writer.open_stream(camera())
        good = passage(1, verdict="cooperative")
        bad = passage(2, verdict="non_cooperative", reasons=("head_turned",))
        writer.apply(stream, [good, bad, event(1, 2, kind="non_cooperation")], 60.0)
        writer.close_stream(stream)
        save_file(writer, clip(started_at=NOON + 3600), visits(1))
    for number in range(100):
        with copying(state_dir, url, f"site{number}"):
            pass
    shutil.rmtree(state_dir)

    def ask(*arguments):
        return rows(console(*arguments, "--database", url, "--format", "json"))

    everything = ask("events")
    assert len({row["id"] for row in everything}) == len(everything) == 200
    assert {row["source"] for row in ask("events", "--source", "site1")} == {
        "site1/gate",
        "site1/inbox",
    }
    (found,) = ask("events", "--source", "site7/gate", "--kind", "non_cooperation")
    assert ask("events", "--passage", found["passage"], "--source", "site7") == [found]
    assert len(ask("events", "show", found["id"])[0]["timeline"]) == 4
    assert len({row["person"] for row in ask("passages", "--verdict", "cooperative")}) == 100
    assert len(ask("stats")) == 200
    assert [hour["passages"] for hour in ask("stats", "--by", "hour")] == [200, 100]
    assert ask("stats", "--by", "reason")[0]["passages"] == 100
    assert len(ask("top")[0]["events"]) == 10
    table = console(
        "events", "--database", url, "--source", "site9", "--since", "2026-03-01"
    ).stdout
    assert "site9/a.mp4" in table
    counts = console("stats", "--database", url, "--since", "2026-03-01").stdout
    assert counts.count("Not covered") == MAX_NOTES + 1
    console("report", "--database", url, "--output", tmp_path / "fleet.html")
    assert "site42/gate" in (tmp_path / "fleet.html").read_text()


def test_a_cameras_heartbeat_keeps_the_fleet_covered(writer, state_dir, url, console):
    stream = writer.open_stream(camera(started_at=time.time() - 600))
    with copying(state_dir, url):
        pass
    assert "north/gate was blind" in console("events", "--database", url).stdout
    writer.apply(stream, [], 600.0)
    with copying(state_dir, url):
        pass
    assert "blind" not in console("events", "--database", url).stdout


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://box:hunter2@127.0.0.1:{port}/postgres",
        "postgresql://box:a@hunter2/?#@127.0.0.1:{port}/postgres",
        f"postgresql://box:{PASSWORD}@127.0.0.1:{{port}}/postgres",
        f"postgresql://box:{PASSWORD}@127.0.0.1:{{port}}/missing",
        f"postgresql://box:{PASSWORD}@127.0.0.1:{{port}}/postgres?nonsense=1",
        "postgresql://127.0.0.1:hunter2/postgres",
        "postgresql://127.0.0.1:{port}/postgres?password=a@127.0.0.1/hunter2",
        "mysql://box:hunter2@127.0.0.1/postgres",
    ],
)
def test_no_message_holds_the_password(postgres, console, form):
    with pytest.raises(CoopdError) as refusal:
        console("events", "--database", form.format(port=postgres.port))
    assert "hunter2" not in str(refusal.value)


def test_a_password_may_be_percent_encoded_or_given_apart():
    assert parse("postgres://box:a%40b@[::1]/fleet").password == "a@b"
    assert parse("postgres://box@[::1]/fleet", "a%40b").password == "a%40b"


def test_counts_reach_a_fleet_that_lacked_their_table(writer, state_dir, url):
    with copying(state_dir, url):
        save_file(writer, clip("old"), visits(1))
    with Server(url).connect() as db, db.begin():
        db.exec_driver_sql("DROP TABLE crossings, responses")
    with copying(state_dir, url):
        save_file(writer, clip(), [passage(1, crossings=(Crossing("door", "in", 1.0),))])
    with Server(url).reading() as db:
        [found] = counts.counts(db, queries.Filter(hours=Schedule.parse(["Sat-Mon"])))
    assert (found.source, found.line, found.inward, found.outward) == ("north/inbox", "door", 1, 0)
