"""The real daemon, with every sink on."""

import base64
import json
import shutil
import signal
import urllib.error
import urllib.request
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from coopd.config.privacy import PrivacyConfig
from coopd.daemon.ipc import control
from coopd.daemon.ipc.snapshot import SinkStatus
from coopd.daemon.sinks.dispatch import Dispatch
from testbed.rig import excerpt, free_port, write_clip
from tests.sinks.servers import PASSWORD, SECRET, answers
from tests.store.scenes import clip, files_holding, save_file, visits

ODD = '<b>[red]"\\ {x="1"}'


def store(daemon, content, count=3, source="inbox"):
    with control.writing(daemon.state_dir, "a test") as writer:
        save_file(writer, clip(content, source), visits(count))


def sinks(daemon, state, count=1):
    def all_in_state():
        now = control.snapshot(daemon.state_dir)
        return now and sum(sink.state == state for sink in now.sinks) == count and now.sinks

    return daemon.until(all_in_state)


def fetch(port, path):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(f"http://127.0.0.1:{port}{path}") as reply:
            return reply.status, reply.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def metrics(port):
    families = text_string_to_metric_families(fetch(port, "/metrics")[1])
    return {(s.name, *sorted(s.labels.values())): s.value for f in families for s in f.samples}


@pytest.fixture
def hooked(receiver, certificates):
    return {"url": receiver.url, "secret": SECRET, "ca_file": certificates.ca, "site": "north"}


@pytest.mark.slow
def test_every_event_arrives_though_each_server_and_the_daemon_stop(
    daemon, watched, mosquitto, receiver, postgres, certificates, hooked, tmp_path, coopd
):
    broker, database, port = mosquitto(), postgres.new_database(), free_port()
    (tmp_path / "login").write_text(PASSWORD + "\n")
    daemon.environment["CREDENTIALS_DIRECTORY"] = str(tmp_path)
    mqtt = {"host": "127.0.0.1", "port": broker.port, "tls": True, "ca_file": certificates.ca}
    url = f"{postgres.url(database)}?sslmode=verify-full&sslrootcert={certificates.ca}"
    watched["daemon"]["offline_s"] = 1
    watched["metrics"] = {"enabled": True, "port": port}
    watched["plugins"] = {
        "enable": ["mqtt", "webhook", "postgresql"],
        "mqtt": {**mqtt, "username": "box", "password_credential": "login"},
        "webhook": hooked,
        "postgresql": {"url": url, "site": "north"},
    }
    daemon.configure(watched)
    daemon.start().source("inbox", "idle")
    sinks(daemon, "online", 3)
    assert fetch(port, "/health")[0] == 200
    assert metrics(port)["coopd_events_total", "inbox", "person_down"] == 0

    store(daemon, "before", 60, ODD)
    daemon.until(lambda: broker.messages() and receiver.messages())
    assert metrics(port)["coopd_events_total", ODD, "running"] == 60
    for server in broker, receiver, postgres:
        server.stop()
    try:
        store(daemon, "during")
        sinks(daemon, "failing", 3)
        daemon.until(lambda: len(daemon.events("plugin_fault")) == 3)
        status, body = fetch(port, "/health")
        assert (status, len(json.loads(body)["problems"])) == (503, 3)
        assert metrics(port)["coopd_sink_up", "mqtt"] == 0
        shown = [coopd(command).stdout for command in ("status", "top", "privacy")]
        shown.append(coopd("plugins", "--format", "json").stdout)
        assert all("webhook" in text for text in shown)
        daemon.stop(signal.SIGKILL)
        daemon.start().source("inbox")
        store(daemon, "after a crash")
    finally:
        for server in broker, receiver, postgres:
            server.start()
    sinks(daemon, "online", 3)
    store(daemon, "after")

    def has_all(server):
        arrived = {(m["type"], m["data"]["id"]) for m in server.messages()}
        steps = "event_opened", "event_closed"
        return arrived == {(step, e["id"]) for e in daemon.events() for step in steps}

    for server in broker, receiver:
        daemon.until(lambda server=server: has_all(server))
        assert len({message["id"] for message in server.messages()}) == 2 * len(daemon.events())
    copied = "SELECT id % 1000000, site FROM events WHERE ended_ms IS NOT NULL ORDER BY id"
    expected = sorted((event["id"], "north") for event in daemon.events())
    daemon.until(lambda: postgres.query(database, copied) == expected)
    assert len(daemon.events("running")) == 69
    assert daemon.stop() == 0
    assert not any("hunter2" in text or SECRET[6:] in text for text in [*shown, daemon.log])
    assert not files_holding(daemon.state_dir, b"hunter2")


@pytest.mark.slow
def test_a_sink_that_hangs_or_crashes_on_an_event_delivers_the_others(daemon, watched, tmp_path):
    info = tmp_path / "site/fragile-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: fragile\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[coopd.plugins]\nfragile=fragile\n")
    shutil.copy(Path(__file__).with_name("fragile.py"), info.parent)
    daemon.environment["PYTHONPATH"] = str(info.parent)
    heard = tmp_path / "heard"
    heard.touch()
    watched["daemon"]["hang_s"] = 2
    table = {"file": str(heard), "token": "hunter2", "kinds": ["running"]}
    daemon.configure(watched | {"plugins": {"enable": ["fragile"], "fragile": table}})
    daemon.start().source("inbox", "idle")
    store(daemon, "first", 4)
    daemon.until(lambda: "event_closed 4" in heard.read_text())
    assert daemon.events("plugin_fault")[0]["reasons"] == ["crashed"]
    assert daemon.source("inbox").worker_restarts == 0
    assert "hunter2" not in str(sinks(daemon, "failing")) + daemon.log


def test_a_reload_starts_sinks_and_metrics_or_changes_nothing(daemon, watched, receiver, hooked):
    def reload(**more):
        before = control.snapshot(daemon.state_dir).reloads
        daemon.configure(watched | more)
        daemon.signal(signal.SIGHUP)
        daemon.until(lambda: control.snapshot(daemon.state_dir).reloads > before)
        return control.snapshot(daemon.state_dir)

    daemon.start().source("inbox", "idle")
    store(daemon, "too early")
    plugins, port = {"enable": ["webhook"], "webhook": hooked}, free_port()
    assert not reload(plugins=plugins, metrics={"enabled": True, "port": port}).reload_error
    refused = reload(metrics={"enabled": True, "port": receiver.port})
    assert "Address already in use" in refused.reload_error
    assert answers(port)
    store(daemon, "in time", 1)
    daemon.until(lambda: len(receiver.messages()) == 2)
    assert {message["data"]["id"] for message in receiver.messages()} == {4}


def test_retention_waits_a_day_for_a_sink_that_is_behind(monkeypatch):
    dispatch, week = Dispatch(None, None), PrivacyConfig(retention_days=7.0)
    for state, days in ("online", 7), ("failing", 8):
        monkeypatch.setattr(dispatch, "status", lambda s=state: [SinkStatus("mqtt", "", s)])
        assert dispatch.with_grace(week).retention_days == days
        assert dispatch.with_grace(PrivacyConfig()).retention_days is None


def test_a_crop_goes_from_the_camera_to_the_receiver_and_not_to_the_disk(
    daemon, rtsp, receiver, hooked, videos, tmp_path
):
    face = excerpt(videos / "face/intel/head-pose-face-detection-male.from-gif.mp4", 0, 2)
    server = rtsp({"door": write_clip(tmp_path / "face.mp4", face, rate=12)})
    table = hooked | {"kinds": ["shot_ready"], "crops": True}
    plugins = {"enable": ["webhook"], "webhook": table}
    daemon.configure({"sources": {"door": {"camera": server.url("door")}}, "plugins": plugins})
    message = daemon.start().until(receiver.messages)[0]
    server.stop()
    daemon.until(lambda: receiver.messages()[-1]["data"]["final"])
    assert daemon.stop() == 0
    *early, final = (each["data"] for each in receiver.messages())
    assert [each["final"] for each in early] == [False] * len(early)
    assert final["utility"] == daemon.passages()[0]["best_shot"]["utility"] >= early[0]["utility"]
    assert final["jpeg_base64"]
    shot = message["data"]
    assert (message["type"], shot["source"], message["late"]) == ("shot_ready", "door", False)
    assert shot["passage"] == daemon.passages()[0]["id"]
    assert 0 < shot["score"] <= 100
    assert base64.b64decode(shot["jpeg_base64"]).startswith(b"\xff\xd8")
    assert not files_holding(daemon.state_dir, b"JFIF")
    assert not files_holding(daemon.state_dir, shot["jpeg_base64"][:40].encode())
