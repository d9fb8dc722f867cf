import json
import os
import pwd
import socket
import tempfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pytest

from coopd.config.load import from_table
from coopd.config.locate import SYSTEM_FILE
from coopd.service.doctor import permissions
from coopd.service.doctor.box import MB, judge_clock, judge_space
from coopd.store.writer import Writer
from testbed.rig import write_clip

NOW_S = 1_800_000_000


@pytest.fixture
def doctor(coopd, tmp_path):
    def examine(toml, *options, status=0):
        (tmp_path / "coopd.toml").write_text(toml)
        options = "--config", tmp_path / "coopd.toml", "--format", "json", *options
        done = coopd("doctor", *options, status=status)
        assert "w0rd" not in done.stdout + done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    return examine


def failures(rows):
    return {(row["check"], row["subject"]): row["detail"] for row in rows if is_failure(row)}


def is_failure(row):
    return row["result"] == "failure"


def test_a_sound_box_passes_and_nothing_is_made(doctor, models, state_dir):
    rows = doctor('[sources.inbox]\nfolder = "."\n')
    assert {row["check"] for row in rows} > {"permissions", "models", "disk", "clock", "database"}
    assert not state_dir.exists()


def test_every_fault_is_reported_in_one_run(doctor, tmp_path, state_dir, monkeypatch):
    monkeypatch.setenv("COOPD_MODELS_DIR", str(tmp_path / "models"))
    Writer(state_dir, "test").close()
    (state_dir / "coopd.db").write_bytes(b"not a database" * 100)

    found = failures(doctor('[sources.inbox]\nfolder = "absent"\n', status=1))

    assert "coopd models pull" in found["models", "detr-resnet-50"]
    assert "no such folder" in found["permissions", str(tmp_path / "absent")]
    assert "coopd db restore" in found["database", ""]
    assert {check for check, _ in found} == {"models", "permissions", "database"}


def test_a_bad_configuration_is_a_finding(doctor):
    [row] = doctor("[sourcs.inbox]\n", status=1)
    assert "sources" in row["detail"]


def test_an_unknown_check_is_refused(coopd):
    assert "clock" in coopd("doctor", "--only", "clok", status=1).stderr


def test_cameras_are_tried_and_no_password_shows(doctor, tmp_path):
    write_clip(tmp_path / "live.mkv", [np.zeros((120, 160, 3), np.uint8)] * 20)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server, socket.socket() as closed:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        closed.bind(("127.0.0.1", 0))
        toml = f"""
            [sources]
            up.camera = "http://viewer:p@ss/w0rd@127.0.0.1:{server.server_port}/live.mkv"
            down.camera = "rtsp://viewer:p@ss/w0rd@127.0.0.1:{closed.getsockname()[1]}/s?pw=w0rd"
            usb.camera = "/dev/v4l/by-id/unplugged"
            locked.camera = "rtsp://viewer@127.0.0.1:{closed.getsockname()[1]}/s"
            locked.password_credential = "gate"
        """
        rows = doctor(toml, "--only", "cameras", status=1)
        server.shutdown()
    results = {row["subject"]: row["result"] for row in rows}
    assert results == {"up": "ok", "down": "failure", "usb": "failure", "locked": "warning"}
    assert any("160x120" in row["detail"] for row in rows)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_root_tries_the_services_paths_as_its_user(monkeypatch):
    monkeypatch.setattr(permissions, "USER", "nobody")
    with tempfile.TemporaryDirectory() as name:  # Only its owner can enter `tmp_path`.
        folder = Path(name)
        folder.chmod(0o755)
        for subfolder, mode in ("state", 0o750), ("inbox", 0o755), ("inbox/shut", 0o700):
            (folder / subfolder).mkdir(mode)
        os.chown(folder / "state", pwd.getpwnam("nobody").pw_uid, -1)
        for file in "state/coopd.db", "inbox/private.mp4", "inbox/notes.txt":
            (folder / file).touch(0o600)
        monkeypatch.setenv("COOPD_STATE_DIR", str(folder / "state"))
        config = from_table({"sources": {"inbox": {"folder": f"{name}/inbox"}}}, SYSTEM_FILE)
        said = "\n".join(finding.detail for finding in permissions.permissions(config))

    assert f"cannot write {name}/state/coopd.db;" in said
    assert f"cannot read {name}/inbox/private.mp4 and 1 more;" in said
    assert os.geteuid() == 0


@pytest.mark.parametrize(
    ("free_mb", "stored_mb", "result"),
    [(10, 0, "failure"), (500, 0, "warning"), (2000, 1500, "warning"), (2000, 10, "ok")],
)
def test_space(free_mb, stored_mb, result):
    assert judge_space(Path("state"), free_mb * MB, stored_mb * MB).result == result


@pytest.mark.parametrize(
    ("step_s", "is_synchronised", "result"),
    [(60, True, "ok"), (60, False, "warning"), (-3600, False, "failure"), (-3600, True, "ok")],
)
def test_clock(step_s, is_synchronised, result):
    assert judge_clock(NOW_S + step_s, NOW_S, is_synchronised=is_synchronised).result == result
