"""The daemon as a process: systemd, signals, the socket, plugins' faults and limits."""

import json
import os
import resource
import shutil
import signal
import socket
import threading
import time
from pathlib import Path

import cv2
import numpy as np
import pytest

from coopd.daemon.ipc import control
from coopd.errors import CoopdError
from coopd.store.entries import Signature
from testbed.rig import Daemon, write_clip


@pytest.fixture
def notices(daemon, tmp_path_factory):
    """What arrives on a real notify socket, line by line."""
    lines, path = [], str(tmp_path_factory.mktemp("n") / "s")

    def listen():
        while data := listener.recv(4096):
            lines.extend(data.decode().split("\n"))

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(path)
        daemon.environment |= {"NOTIFY_SOCKET": path, "WATCHDOG_USEC": "600000"}
        thread = threading.Thread(target=listen, daemon=True)
        thread.start()
        yield lines
        listener.sendto(b"", path)
        thread.join()


def pings_go_on(daemon, notices):
    before = notices.count("WATCHDOG=1")
    return daemon.until(lambda: notices.count("WATCHDOG=1") >= before + 5)


def test_life_under_systemd_from_ready_through_reloads_to_stop(
    daemon, notices, watched, tmp_path, coopd
):
    daemon.log_file.touch()
    log = daemon.log_file.stat()
    daemon.environment["JOURNAL_STREAM"] = f"{log.st_dev}:{log.st_ino}"
    daemon.start().until(lambda: "READY=1" in notices)
    assert pings_go_on(daemon, notices)
    worker = daemon.source("inbox").worker_pid
    assert f"process {daemon.process.pid}" in coopd("run", status=1).stderr

    daemon.configure(watched | {"plugins": {"zones": {"outside_shar": 0.5}}})
    daemon.signal(signal.SIGHUP)
    daemon.until(lambda: notices.count("READY=1") == 2)
    assert "outside_share" in control.snapshot(daemon.state_dir).reload_error
    assert "<3>the old configuration stays in force" in daemon.log

    watched["sources"]["usb"] = {"camera": "/dev/v4l/by-id/unplugged"}
    daemon.configure(watched)
    assert daemon.source("inbox").worker_pid == worker
    daemon.signal(signal.SIGHUP)
    assert "No such file" in daemon.source("usb", "offline").problem
    assert control.snapshot(daemon.state_dir).reload_error is None
    assert os.getpriority(os.PRIO_PROCESS, daemon.source("inbox", "idle").worker_pid) >= 10
    assert pings_go_on(daemon, notices)

    assert daemon.stop() == 0
    assert notices.count("RELOADING=1") == 2
    assert "STOPPING=1" in notices
    assert not json.loads(coopd("status", "--format", "json").stdout)["running"]


@pytest.mark.slow
@pytest.mark.usefixtures("mischief")
def test_pings_stop_while_the_pipeline_hangs_but_not_while_it_is_busy(
    daemon, notices, watched, inbox, clip
):
    watched["daemon"]["hang_s"] = 12
    daemon.configure(
        watched | {"plugins": {"enable": ["mischief"], "mischief": {"does": "dawdle"}}}
    )
    shutil.copy(clip, inbox)
    worker = daemon.start().source("inbox", "analysing").worker_pid
    assert pings_go_on(daemon, notices)
    os.kill(worker, signal.SIGSTOP)
    daemon.source("inbox", "stalled")
    time.sleep(0.5)
    before = len(notices)
    time.sleep(2)
    assert len(notices) == before
    assert daemon.finished(clip.name)[clip.name]["state"] == "done"
    assert pings_go_on(daemon, notices)


@pytest.mark.usefixtures("mischief")
@pytest.mark.parametrize(
    "does", ["crash", *(pytest.param(each, marks=pytest.mark.slow) for each in ("raise", "hang"))]
)
def test_a_bad_plugin_is_a_fault_and_the_others_keep_working(daemon, watched, inbox, street, does):
    watched["daemon"]["hang_s"] = 8
    plugins = {"enable": ["mischief", "broken"], "mischief": {"does": does}}
    daemon.configure(watched | {"plugins": plugins})
    write_clip(inbox / "a.mp4", street[:21])
    assert daemon.start().finished("a.mp4")["a.mp4"]["state"] == "done"
    assert daemon.source("inbox", "degraded").problem
    faults = json.dumps([event["details"] for event in daemon.events("plugin_fault")])
    assert "mischief" in faults
    assert "broken" in faults
    assert daemon.events("out_of_zone")


def test_commands_write_through_the_socket_however_deep_the_state_folder(
    tmp_path, models, inbox, street, coopd, monkeypatch
):
    (deep := tmp_path / ("d" * 150)).mkdir()
    with Daemon(deep, {}).start("--watch", inbox) as daemon:
        daemon.source("inbox", "idle")
        monkeypatch.setenv("COOPD_STATE_DIR", str(daemon.state_dir))
        video = write_clip(tmp_path / "a.mp4", street[:14]).rename(
            tmp_path / os.fsdecode(b"\xe9.mp4")
        )
        row = json.loads(coopd("analyze", video, "--format", "json").stdout)
        assert row["passages"] == len(daemon.passages()) > 0
        with control.writing(daemon.state_dir, "test") as writer:
            with pytest.raises(CoopdError, match="no event 999"):
                writer.mark_false_alarm(999, True, Signature("guard"))
            with pytest.raises(CoopdError, match="does not understand"):
                writer.note_files(["not an entry"])
        assert daemon.stop(signal.SIGINT) == 0


def test_a_full_disk_is_reported_and_work_resumes(daemon, inbox, street):
    daemon.start().source("inbox", "idle")
    unlimited = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (4096, unlimited[1]))
    write_clip(inbox / "a.mp4", street[:14])
    assert "free space" in daemon.until(lambda: control.snapshot(daemon.state_dir).store_error)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, unlimited)
    assert daemon.finished("a.mp4")["a.mp4"]["state"] == "done"
    assert daemon.passages()
    daemon.until(lambda: control.snapshot(daemon.state_dir).store_error is None)


def test_it_refuses_to_start_with_one_clear_message(coopd, tmp_path):
    assert "nothing to watch" in coopd("run", status=os.EX_CONFIG).stderr
    assert "is not a folder" in coopd("run", "--watch", tmp_path / "no", status=1).stderr
    refusal = coopd("run", "--camera", "ftp://me:secret@camera", status=os.EX_CONFIG).stderr
    assert "rtsp://" in refusal
    assert "secret" not in refusal


@pytest.mark.slow
def test_under_systemd_missing_models_are_an_error_and_not_a_download(daemon, notices, tmp_path):
    daemon.environment["COOPD_MODELS_DIR"] = str(tmp_path / "none")
    assert daemon.start().process.wait(120) == os.EX_CONFIG
    assert "coopd models pull" in daemon.log
    assert "READY=1" not in notices


@pytest.mark.slow
def test_a_default_run_opens_no_connection_and_leaves_no_id_file(
    daemon, inbox, videos, tmp_path, program
):
    (home := tmp_path / "home").mkdir()
    quietening = ("CI", "PYTEST", "GITHUB", "XDG_", "ORT_", "HF_")
    daemon.environment = {
        name: value for name, value in daemon.environment.items() if not name.startswith(quietening)
    } | {"HOME": str(home), "TMPDIR": str(home)}
    shutil.copy(
        videos / "face/intel/face-demographics-walking-and-pause.from-gif.mp4", inbox / "a.mp4"
    )
    trace = tmp_path / "trace"
    daemon.start(
        under=[program("strace"), "-f", "--seccomp-bpf", "-e", "trace=%network", "-o", trace]
    )
    daemon.finished("a.mp4")
    time.sleep(15)  # Telemetry is sent from a timer.
    os.kill(control.snapshot(daemon.state_dir).pid, signal.SIGTERM)
    assert daemon.process.wait(60) == 0
    assert any(passage["best_shot"] for passage in daemon.passages())
    assert "AF_UNIX" in trace.read_text()
    assert "AF_INET" not in trace.read_text()
    assert not list(home.rglob("*"))


@pytest.mark.slow
def test_the_largest_picture_fits_under_a_memory_cap_and_a_larger_one_fails(daemon, inbox, street):
    write_clip(inbox / "largest.mp4", (cv2.resize(each, (4096, 4096)) for each in street[:28]))
    write_clip(inbox / "larger.mp4", [np.zeros((4320, 7680, 3), np.uint8)])
    daemon.start(under=["prlimit", f"--data={1500 << 20}"])
    files = daemon.finished("largest.mp4", "larger.mp4")
    worker = daemon.source("inbox", "idle")
    print(Path(f"/proc/{worker.worker_pid}/status").read_text().partition("VmHWM:")[2].split()[0])
    assert files["largest.mp4"]["state"] == "done"
    assert "7680x4320; the limit is" in files["larger.mp4"]["error"]
    assert worker.worker_restarts == 0
    assert daemon.passages()
