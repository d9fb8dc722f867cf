"""Cameras, through the real daemon and a real RTSP server."""

import json
import shutil
import signal
import socket
import time
from datetime import datetime
from functools import partial
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pytest

from testbed.rig import write_clip

PASSWORD = "p@ss%!/w0rd"
UP = "online", "overloaded"


def lasted_s(event):
    start, end = (datetime.fromisoformat(event[key]) for key in ("started_at", "ended_at"))
    return (end - start).total_seconds()


@pytest.fixture
def quiet(tmp_path):
    """An empty scene with a sensor's noise, which costs next to nothing to watch."""
    noise = np.random.default_rng(1)
    scene = noise.integers(40, 200, (12, 16, 3)).repeat(10, 0).repeat(10, 1)
    pictures = [(scene + noise.integers(0, 6, scene.shape)).astype(np.uint8) for _ in range(350)]
    return write_clip(tmp_path / "quiet.mp4", pictures)


@pytest.mark.usefixtures("mischief")
def test_a_camera_gives_events_as_it_plays_and_its_password_shows_nowhere(
    daemon, rtsp, clip, zones, coopd, tmp_path
):
    server = rtsp({"gate": clip}, PASSWORD)
    (tmp_path / "gate-password").write_text(f"{PASSWORD}\n")
    daemon.environment["CREDENTIALS_DIRECTORY"] = str(tmp_path)
    gate = {"camera": server.url("gate", "viewer@"), "password_credential": "gate-password"}
    daemon.configure(
        {"sources": {"gate": gate | {"zones": zones}}, "plugins": {"enable": ["mischief"]}}
    )
    daemon.start("--camera", server.url("nothing", f"viewer:{PASSWORD}@"))

    [event, *_] = daemon.until(lambda: daemon.events("out_of_zone"))
    assert (event["source"], event["file"]) == ("gate", None)
    daemon.source("camera", "offline")
    status = coopd("status", "--format", "json").stdout
    pids = [daemon.process.pid, *(each["worker_pid"] for each in json.loads(status)["sources"])]
    seen = [Path(f"/proc/{pid}/cmdline").read_bytes() for pid in pids]
    assert daemon.stop() == 0

    assert "native noise about rtsp://viewer:***@" in daemon.log
    seen += [status.encode(), daemon.log.encode()]
    seen += [path.read_bytes() for path in daemon.state_dir.rglob("*") if path.is_file()]
    for spelling in PASSWORD, quote(PASSWORD, safe=""), "w0rd":
        assert not any(spelling.encode() in text for text in seen)
    assert all(event["ended_at"] for event in daemon.events())
    assert not any(passage["open"] for passage in daemon.passages())


@pytest.mark.slow
@pytest.mark.usefixtures("mischief")
def test_silent_and_stuck_cameras_go_offline_and_hold_up_nothing(daemon, watched, inbox, clip):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        host = f"127.0.0.1:{silent.getsockname()[1]}"
        watched["sources"] |= {
            name: {"camera": f"rtsp://{host}/{name}"} for name in ("mute", "hangs")
        }
        daemon.configure(watched | {"plugins": {"enable": ["mischief"]}})
        shutil.copy(clip, inbox)
        began = time.monotonic()
        assert daemon.start().finished(clip.name)[clip.name]["state"] == "done"
        for name in "mute", "hangs":
            assert daemon.source(name, "offline").problem == "the camera sends no pictures"
        print(f"both offline {time.monotonic() - began:.0f} s after the start")
        daemon.until(lambda: daemon.source("hangs").worker_restarts)
        began = time.monotonic()
        assert daemon.stop() == 0
        print(f"stopped in {time.monotonic() - began:.1f} s")
    assert sorted(event["source"] for event in daemon.events("source_offline")) == ["hangs", "mute"]


@pytest.mark.parametrize("rounds", [2, pytest.param(20, marks=pytest.mark.slow)])
def test_it_recovers_each_time_the_server_stops_or_stalls(daemon, rtsp, quiet, rounds):
    server = rtsp({"gate": quiet})
    daemon.configure(
        {"sources": {"gate": {"camera": server.url("gate")}}, "daemon": {"offline_s": 3}}
    )
    before = daemon.start().source("gate", *UP).reconnects
    for number in range(rounds):
        fail, mend = [(server.stop, server.start), (server.stall, server.resume)][number % 2]
        fail()
        daemon.source("gate", "offline")
        mend()
        daemon.source("gate", *UP)
    assert daemon.source("gate").reconnects >= before + rounds
    assert daemon.stop() == 0
    events = daemon.events()
    assert len(events) >= rounds
    assert {(event["kind"], bool(event["ended_at"])) for event in events} == {
        ("source_offline", True)
    }


@pytest.mark.slow
@pytest.mark.usefixtures("mischief")
def test_a_slow_box_drops_old_frames_and_says_so(daemon, rtsp, street, coopd, tmp_path):
    pictures = np.repeat(street + street[::-1], 4, axis=0)[:, ::2, ::2]
    server = rtsp({"gate": write_clip(tmp_path / "fast.mp4", pictures, rate=28)})
    plugins = {"enable": ["mischief"], "mischief": {"does": "dawdle"}}
    daemon.configure({"sources": {"gate": {"camera": server.url("gate")}}, "plugins": plugins})
    assert daemon.start().source("gate", "overloaded").figures.dropped_frames > 0
    assert "overloaded" in coopd("status").stdout
    time.sleep(10)
    lags = [time.sleep(1) or daemon.source("gate").figures.lag_s for _ in range(15)]
    print(f"lag {min(lags)} to {max(lags)} s at pace {daemon.source('gate').figures.pace}")
    assert daemon.source("gate").figures.pace < 1


@pytest.mark.slow
@pytest.mark.parametrize("trouble", ["covered", "grey_frames", "moved", "frozen"])
def test_a_spoilt_picture_is_reported_counts_as_blind_and_gives_no_other_event(
    daemon, rtsp, street, zones, coopd, tmp_path, trouble
):
    good = (street + street[::-1]) * 2
    spoilt = {
        "covered": [np.full_like(street[0], 8)] * 42,
        "grey_frames": [np.vstack([each[:99], np.full_like(each[99:], 128)]) for each in street],
        "moved": [np.roll(each, 90, axis=1) for each in street],
        "frozen": [street[0]] * 35 * 7,
    }
    server = rtsp({"gate": write_clip(tmp_path / "spoilt.mp4", good + spoilt[trouble])})
    gate = {"camera": server.url("gate")}
    if trouble == "frozen":  # Only by standing frozen can anyone be outside for so long.
        gate |= {"zones": zones, "plugins": {"zones": {"min_outside_s": 28, "alert_after_s": 28}}}
    daemon.configure({"sources": {"gate": gate}})
    daemon.start().source("gate", "degraded")
    daemon.source("gate", *UP)
    found = [(e["kind"], *e["reasons"]) for e in daemon.events() if e["kind"] != "source_offline"]
    assert found == [("source_degraded", trouble)]
    shown = coopd("events", "--kind", "running")
    assert "gate was blind" in " ".join((shown.stdout + shown.stderr).split())


@pytest.mark.slow
def test_what_is_open_at_a_crash_is_closed_at_the_last_moment_seen(daemon, rtsp, clip, zones):
    server = rtsp({"gate": clip})
    plugins = {"zones": {"alert_after_s": 0.5}}
    gate = {"camera": server.url("gate"), "zones": zones}
    daemon.configure({"sources": {"gate": gate}, "plugins": plugins})
    daemon.start().until(lambda: any(not e["ended_at"] for e in daemon.events("out_of_zone")))
    worker = daemon.source("gate").worker_pid
    daemon.stop(signal.SIGKILL)
    killed, unended = time.time(), [e["id"] for e in daemon.events() if not e["ended_at"]]
    daemon.start().source("gate", *UP)
    stat = Path(f"/proc/{worker}/stat")
    assert not stat.exists() or ") Z" in stat.read_text()
    closed = [event for event in daemon.events() if event["id"] in unended]
    assert closed
    for event in closed:
        assert event["details"]["interrupted"]
        assert datetime.fromisoformat(event["ended_at"]).timestamp() <= killed + 1


@pytest.mark.slow
def test_steps_of_the_date_change_no_duration_and_purge_nothing(
    daemon, rtsp, clip, zones, mischief
):
    offset = mischief / "offset"
    offset.symlink_to("0")
    (mischief / "sitecustomize.py").write_text(
        f"import os, time\ntime.time = lambda real=time.time: real() + int(os.readlink('{offset}'))"
    )
    gate = {"camera": rtsp({"gate": clip}).url("gate"), "zones": zones}
    daemon.configure({"sources": {"gate": gate}, "privacy": {"retention_days": 30}})
    daemon.start()

    def dated(step_s):
        def is_near(row):
            started = datetime.fromisoformat(row["started_at"]).timestamp()
            return abs(started - time.time() - step_s) < 600

        return [row["id"] for row in daemon.passages() if is_near(row) and not row["open"]]

    ids = []
    for step_s in 0, -3600, 365 * 86400:
        offset.with_name("next").symlink_to(str(step_s))
        offset.with_name("next").replace(offset)
        ids.append(max(daemon.until(partial(dated, step_s))))
    assert daemon.stop() == 0
    daemon.start().source("gate", *UP)  # Retention runs at the start, a year on.
    assert daemon.stop() == 0

    assert ids == sorted(ids)
    assert dated(0)
    for row in daemon.passages() + daemon.events("out_of_zone"):
        assert lasted_s(row) == pytest.approx(row["end_s"] - row["start_s"], abs=0.01)
