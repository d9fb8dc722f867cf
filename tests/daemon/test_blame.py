"""Whose fault it is when a worker fails, and what becomes of the footage that a plugin missed."""

import json
import os
import signal
import threading

import pytest

from coopd.daemon.folders.redo import Redo
from coopd.daemon.workers.forks import Forks
from coopd.daemon.workers.messages import Setup
from coopd.daemon.workers.process import WorkerProcess
from coopd.engine.guard import Meter
from coopd.resilience import Backoff, CircuitBreaker
from testbed.rig import write_clip

pytestmark = pytest.mark.usefixtures("mischief")


@pytest.fixture
def misbehaving(daemon, watched, inbox, street, tmp_path):
    """Starts the daemon on one file. The plugin does as it is told while the flag exists."""

    def start(does):
        (flag := tmp_path / "flag").touch()
        orders = {"does": does, "while_exists": str(flag)}
        daemon.configure(watched | {"plugins": {"enable": ["mischief"], "mischief": orders}})
        write_clip(inbox / "a.mp4", street[:21])
        assert daemon.start().finished("a.mp4")["a.mp4"]["state"] == "done"
        return flag

    return start


def test_a_crash_in_another_thread_switches_off_no_plugin(daemon, misbehaving):
    misbehaving("wait for a crash elsewhere")
    assert daemon.source("inbox", "idle").worker_restarts == 1
    assert (daemon.events("plugin_fault"), daemon.files()["a.mp4"]["note"]) == ([], None)


@pytest.mark.parametrize("does", ["raise", pytest.param("crash", marks=pytest.mark.slow)])
def test_a_file_that_a_plugin_failed_on_is_not_covered_until_it_is_redone(
    daemon, misbehaving, coopd, does, mischief, monkeypatch
):
    monkeypatch.setenv("PYTHONPATH", str(mischief))
    flag, before = misbehaving(does), daemon.events("out_of_zone")
    assert "mischief" in daemon.files()["a.mp4"]["note"]
    assert "went without mischief" in " ".join(coopd("events").stdout.split())
    assert (
        json.loads(coopd("reanalyze", "--dry-run", "--format", "json").stdout)["outcome"] == "due"
    )
    flag.unlink()
    daemon.signal(signal.SIGHUP)
    daemon.until(lambda: not daemon.events("plugin_fault"))
    assert daemon.finished("a.mp4")["a.mp4"]["note"] is None
    assert daemon.events("out_of_zone") == before != []
    daemon.source("inbox", "idle")


def test_a_plugins_detector_that_raises_is_a_fault_and_fails_no_file(
    daemon, watched, inbox, street
):
    daemon.configure(
        watched | {"plugins": {"enable": ["mischief"]}, "models": {"people": "raising"}}
    )
    write_clip(inbox / "a.mp4", street[:14])
    file = daemon.start().finished("a.mp4")["a.mp4"]
    assert (file["state"], "raising" in file["note"]) == ("done", True)
    assert "as ordered" in daemon.events("plugin_fault")[0]["details"]["error"]


def test_a_worker_starts_on_a_python_without_memfd(monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    worker = WorkerProcess("test", Forks(Setup("", None)), str)
    assert worker.culprit(0) == ""
    worker.close()


def test_a_meter_can_be_read_while_another_thread_adds_to_it():
    meter = Meter()
    meter.of("first"), meter.of("second")
    for name in meter.usage:
        (thread := threading.Thread(target=meter.of, args=[f"after {name}"])).start()
        thread.join()
    assert len(meter.usage) == 4


def test_one_file_is_tried_until_a_plugin_works_and_then_each_once():
    redo = Redo()
    assert (redo.is_due, redo.choose(["a", "b", "c"])) == (True, ["c"])
    redo.note(failed=True)
    assert not redo.is_due
    redo.note(failed=False)
    assert (redo.is_due, redo.choose(["a", "b"])) == (True, ["a", "b"])
    redo.note(failed=True)
    redo.note(failed=False)
    assert redo.choose(["a"]) == []


def test_waits_double_up_to_a_limit_and_a_breaker_forgives_in_time():
    backoff, breaker = Backoff(1, 5), CircuitBreaker(tolerated=1)
    assert [backoff.next_s() for _ in range(2000)][:5] == [1, 2, 4, 5, 5]
    for now_s, rest_s in (0, 60), (100, 120), (10_000, 60):
        breaker.fail(now_s)
        assert not breaker.is_open(now_s)
        breaker.fail(now_s)
        assert (breaker.is_open(now_s + rest_s - 1), breaker.is_open(now_s + rest_s)) == (
            True,
            False,
        )
