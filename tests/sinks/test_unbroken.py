"""One fall is one alert, across files, bursts, drops, reloads and restarts of the real daemon."""

import signal
from collections import deque

import numpy as np
import pytest

from coopd.daemon.ipc import control
from testbed.recorder import DATED, cut
from testbed.rig import excerpt, write_clip
from tests.sinks.servers import SECRET


@pytest.fixture
def fall(videos):
    return videos / "falls/urfall/fall-01-cam0.mp4"


@pytest.fixture
def alerts(daemon, receiver, certificates):
    """Configures the daemon, and gives the falls' messages: their type, and if `interrupted`."""

    def configure(source, **plugins):
        hook = {"url": receiver.url, "secret": SECRET, "ca_file": certificates.ca}
        plugins |= {
            "enable": ["webhook"],
            "webhook": hook | {"kinds": ["person_down"], "health": False},
        }
        timing = {"settle_s": 0.3, "scan_s": 2}
        daemon.configure({"sources": {"hall": source}, "plugins": plugins, "daemon": timing})

    def heard():
        unique = {each["id"]: each for each in receiver.messages()}.values()
        return [each["type"].removeprefix("event_") for each in unique]

    configure.heard = heard
    return configure


def test_files_that_come_one_by_one_with_a_kill_between(daemon, alerts, inbox, fall, tmp_path):
    alerts(DATED | {"folder": str(inbox)})
    daemon.start()
    for number, file in enumerate(cut(fall, tmp_path / "cut", 2)):
        daemon.finished(file.rename(inbox / file.name).name)
        if number == 3:
            daemon.until(alerts.heard)  # The alert does not wait for the next file.
            daemon.stop(signal.SIGKILL)
            daemon.start()
    [event], [passage] = daemon.events(), daemon.passages()
    assert (event["id"], passage["id"], passage["end_s"] > 10) == (1, 1, True)
    assert alerts.heard() == ["opened", "closed"]


@pytest.mark.slow
def test_a_file_that_is_written_in_bursts(daemon, alerts, inbox, fall, tmp_path):
    alerts({"folder": str(inbox)})
    data = write_clip(tmp_path / "whole.ts", excerpt(fall, 0, 11), rate=30).read_bytes()
    daemon.start().source("hall", "idle")
    for share in 0.3, 0.8, 0.9, 1.0:
        size = round(share * len(data) / 188) * 188
        (inbox / "hall.ts").write_bytes(data[:size])
        with control.writing(daemon.state_dir, "a test") as writer:
            daemon.until(
                lambda n=size: [(e.size, e.state) for e in writer.files()] == [(n, "done")]
            )
    [event] = daemon.events()
    assert (event["id"], event["end_s"] > 10, len(daemon.passages())) == (1, True, 1)
    assert daemon.until(lambda: alerts.heard()[1:]) == ["closed"]


@pytest.fixture
def lying(fall, rtsp, tmp_path):
    """A camera on a man who is on the floor throughout, and barely moves."""
    [picture], rng = deque(excerpt(fall, 9, 10), maxlen=1), np.random.default_rng(0)
    noisy = (np.clip(picture + rng.normal(0, 3, picture.shape), 0, 255) for _ in range(400))
    return rtsp({"hall": write_clip(tmp_path / "lying.mp4", map(np.uint8, noisy), rate=8)})


@pytest.mark.slow
def test_a_drop_and_a_reload_leave_the_event_open_and_a_restart_finds_it_again(
    daemon, alerts, lying, receiver
):
    camera = {"camera": lying.url("hall")}
    alerts(camera)
    daemon.start().until(alerts.heard)
    lying.stop()
    daemon.source("hall", "offline")
    lying.start()
    daemon.source("hall", "online")
    alerts(camera | {"fov_deg": 70}, gait={"running_speed_mps": 3})
    [before] = daemon.events("person_down")
    daemon.signal(signal.SIGHUP)
    daemon.until(
        lambda: daemon.events("person_down")[0]["config_digest"] != before["config_digest"]
    )
    frames = daemon.source("hall").figures.analysed_frames
    daemon.until(lambda: daemon.source("hall").figures.analysed_frames > frames + 20)
    assert daemon.source("hall").worker_restarts == 0
    assert (alerts.heard(), len(daemon.passages())) == (["opened"], 1)
    assert [each["ended_at"] for each in daemon.events("person_down")] == [None]

    assert daemon.stop() == 0
    daemon.start().until(lambda: len(alerts.heard()) == 3)
    assert alerts.heard() == ["opened", "closed", "opened"]
    closed = next(each for each in receiver.messages() if each["type"] == "event_closed")
    assert closed["data"]["details"]["interrupted"]
