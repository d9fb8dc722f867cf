"""Alerts go out, and nothing is lost, while the store is full, locked or gone."""

import resource
import shutil
import signal
import sqlite3
import time
from contextlib import closing, contextmanager

import pytest

from coopd.daemon import news
from coopd.daemon.folders.early_events import FileNews, early_news
from coopd.daemon.ipc import control
from coopd.delivery.early import EarlyChange
from coopd.store.database import reading
from coopd.store.entries import Erasure, Piece, Reserved, SourceFault, Stretch
from testbed.rig import excerpt, write_clip
from tests.sinks.feeding import Listener, drain, feeding
from tests.sinks.servers import SECRET
from tests.sinks.test_unbroken import fall, lying
from tests.store.scenes import NOON, camera, clip, event, passage, save_file, visits

__all__ = ["fall", "lying"]


@contextmanager
def full_disk(daemon):
    """As the daemon's own process meets it."""
    usual = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (4096, usual[1]))
    yield
    if daemon.process.poll() is None:
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, usual)


@contextmanager
def locked_database(daemon):
    with closing(sqlite3.connect(daemon.state_dir / "coopd.db", timeout=60)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


@pytest.fixture
def alerts(daemon, receiver, certificates):
    """Configures the daemon. Gives the distinct messages of a kind, as their type and data."""

    def configure(source):
        hook = {"url": receiver.url, "secret": SECRET, "ca_file": certificates.ca}
        plugins = {"enable": ["webhook"], "webhook": hook | {"kinds": ["person_down"]}}
        daemon.configure({"sources": {"hall": source}, "plugins": plugins})
        return heard

    def heard(kind):
        unique = {each["id"]: each for each in receiver.messages()}.values()
        return [(each["type"], each["data"]) for each in unique if each["data"]["kind"] == kind]

    return configure


@pytest.mark.parametrize(
    "blockage", [full_disk, pytest.param(locked_database, marks=pytest.mark.slow)]
)
def test_a_camera_goes_on_and_its_fall_outlives_a_reload(daemon, alerts, lying, blockage):
    lying.stop()
    heard = alerts({"camera": lying.url("hall")})
    daemon.start().until(lambda: heard("source_offline"))
    with blockage(daemon):
        lying.start()
        [(_, told)] = daemon.until(lambda: heard("person_down"))
        assert daemon.until(lambda: heard("source_degraded"))[0][1]["reasons"] == ["not_stored"]
        assert "held back" in daemon.source("hall", "degraded").problem
        alerts({"camera": lying.url("hall"), "rotate_deg": 180})
        daemon.signal(signal.SIGHUP)
        daemon.until(lambda: len(heard("person_down")) > 1)
        assert daemon.events("person_down") == []
    daemon.until(lambda: control.snapshot(daemon.state_dir).store_error is None)
    stored = daemon.until(lambda: [e for e in daemon.events("person_down") if e["ended_at"]])[0]
    assert (stored["id"], stored["passage"]) == (told["id"], told["passage"])
    daemon.until(lambda: heard("source_degraded")[-1][0] == "event_closed")
    about_it = [kind for kind, data in heard("person_down") if data["id"] == told["id"]]
    assert about_it == ["event_opened", "event_closed"]


@pytest.mark.slow
def test_a_fall_in_a_file_is_sent_once_from_a_full_disk(daemon, alerts, inbox, fall, tmp_path):
    heard = alerts({"folder": str(inbox)})
    file = write_clip(tmp_path / "fall.mp4", list(excerpt(fall, 0, 11))[::3], rate=10)
    daemon.start().source("hall", "idle")
    daemon.until(lambda: control.snapshot(daemon.state_dir).sinks[0].state == "online")
    with full_disk(daemon):
        file.rename(inbox / "fall.mp4")
        (_, told), *_ = daemon.until(lambda: heard("person_down"))
    daemon.until(lambda: "fall.mp4: 1 passage and 1 event" in daemon.log)
    assert [each["id"] for each in daemon.events("person_down")] == [told["id"]]
    daemon.until(lambda: heard("source_degraded")[-1][0] == "event_closed")
    assert [kind for kind, _ in heard("person_down")] == ["event_opened", "event_closed"]


@pytest.mark.parametrize(
    "loss", ["folder", *(pytest.param(each, marks=pytest.mark.slow) for each in ("file", "backup"))]
)
def test_a_store_that_vanishes_is_reported_and_made_again(
    daemon, alerts, lying, coopd, tmp_path, loss
):
    heard = alerts({"camera": lying.url("hall")})
    [(_, told)] = daemon.start().until(lambda: heard("person_down"))
    if loss == "folder":
        daemon.state_dir.rename(tmp_path / "gone")
        shutil.rmtree(tmp_path / "gone")
    elif loss == "file":
        (daemon.state_dir / "coopd.db").unlink()
    else:
        coopd("db", "backup", tmp_path / "backup.db")
        (tmp_path / "backup.db").replace(daemon.state_dir / "coopd.db")
    daemon.until(lambda: "deleted or replaced" in daemon.source("hall", "degraded").problem)
    assert daemon.until(lambda: heard("source_degraded"))[0][1]["reasons"] == ["store_replaced"]
    [event] = daemon.until(lambda: [e for e in daemon.events("person_down") if not e["ended_at"]])
    assert event["id"] >= told["id"]
    assert "in use by" in coopd("run", status=1).stderr


def test_an_early_change_is_not_repeated_by_the_log(writer, state_dir):
    stream, sink = writer.open_stream(camera()), Listener()
    story = event(1, 1, 1.0, None), event(1, 1, 1.0, 2.0)
    with feeding(state_dir, sink) as driver:
        for serial, (action, record) in enumerate(zip(["open", "close"], story, strict=True), 1):
            early = EarlyChange(serial, action, news.of_record(7, record, 1, camera()))
            driver._host.early.append(early)
        drain(driver)
        assert sink.heard() == [("opened", 7), ("closed", 7)]
        for record in story:
            writer.apply(stream, [passage(1), record], 2.0, reserved=Reserved(events={1: 7}))
            drain(driver)
    assert sink.heard() == [("opened", 7), ("closed", 7)]


@pytest.mark.parametrize(
    ("settings", "hears"),
    [
        ({"kinds": ["person_down", "source_offline"]}, True),
        ({"kinds": ["person_down"], "sources": ["gate"]}, True),
        ({"kinds": ["person_down"], "sources": ["yard"]}, False),
        ({"kinds": ["person_down"], "health": False}, False),
        ({"kinds": ["shot_ready"]}, False),
    ],
)
def test_whoever_takes_a_sources_events_hears_that_it_is_blind(writer, state_dir, settings, hears):
    with feeding(state_dir, sink := Listener(**settings)):
        writer.open_fault(SourceFault("gate", "source_degraded", "", ("covered",)))
    assert bool(sink.messages) == hears


def test_retry_after_is_heeded(daemon, alerts, inbox, receiver):
    receiver.retry_after, posts = "4", []
    receiver.answer = lambda message: posts.append(time.monotonic()) or 429
    alerts({"folder": str(inbox / "missing")})
    daemon.start().until(lambda: len(posts) == 2)
    assert posts[1] - posts[0] >= 4


def test_nothing_goes_early_that_is_stored_already_or_erased(writer, state_dir):
    save_file(writer, clip(), visits(1))
    writer.erase(Erasure(since=NOON + 18, until=NOON + 28))
    stretch, ids = Stretch([Piece(clip("grown"))], visits(3)), FileNews(writer.ids)
    with reading(state_dir) as db:
        assert [each.start_s for _, each in early_news(db, stretch, ids.reserve(stretch))] == [31]
        assert list(early_news(db, stretch, ids.reserve(stretch))) == []
