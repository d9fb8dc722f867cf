"""An installer with a real camera: logins, odd pictures, and the advice that they get."""

import json
import socket
import threading
from contextlib import suppress

import cv2
import numpy as np
import pytest

from testbed.rig import excerpt, write_clip
from tests.sources.recorders import encode
from tests.sources.test_tamper import shifted

PASSWORD = "p@ss"


def advice(done):
    rows = map(json.loads, done.stdout.splitlines())
    return " ".join(row.get("advice") or row.get("detail") or "" for row in rows)


def test_commands_take_pictures_from_the_daemon_that_has_the_password(
    daemon, rtsp, clip, coopd, tmp_path
):
    (tmp_path / "gate").write_text(PASSWORD)
    daemon.environment["CREDENTIALS_DIRECTORY"] = str(tmp_path)
    window = {"role": "privacy", "polygon": [[0.0, 0.0], [0.5, 0.0], [0.5, 0.5], [0.0, 0.5]]}
    gate = {"camera": rtsp({"gate": clip}, PASSWORD).url("gate", "viewer@")}
    gate |= {"password_credential": "gate", "zones": {"window": window}}
    daemon.configure({"sources": {"gate": gate}})
    preview = "zones", "preview", "gate", "-o", tmp_path / "zones.png"
    assert "systemctl" in coopd(*preview, status=1).stderr
    daemon.start().source("gate", "online", "overloaded")
    coopd(*preview)
    picture = cv2.imread(str(tmp_path / "zones.png"))
    assert picture[60:200, 40:280].std(axis=(0, 1)).max() < 1 < picture[300:].std()
    assert "face" in coopd("walktest", "gate", "--seconds", 2).stdout


def test_a_refused_login_is_not_tried_again_soon(daemon, watched, inbox, clip):
    logins = []

    def refuse(connection):
        for line in connection.makefile("rb"):
            logins.extend([line] * line.startswith(b"Authorization"))
            if line.startswith(b"CSeq"):
                sequence = line
            elif line == b"\r\n":
                challenge = b'WWW-Authenticate: Basic realm="camera"\r\n\r\n'
                connection.sendall(b"RTSP/1.0 401 Unauthorized\r\n" + sequence + challenge)

    def serve():
        while True:
            with suppress(ConnectionError), server.accept()[0] as connection:
                refuse(connection)

    server = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=serve, daemon=True).start()
    watched["sources"]["gate"] = {"camera": f"rtsp://me:pw@127.0.0.1:{server.getsockname()[1]}/"}
    daemon.configure(watched)
    assert "SHA-256" in daemon.start().source("gate", "offline").problem
    (inbox / "a.mp4").write_bytes(clip.read_bytes())
    daemon.finished("a.mp4")  # Which takes long enough for several quick retries.
    assert len(logins) == 1


@pytest.mark.parametrize(
    ("spoil", "line"),
    [
        (lambda picture: np.rot90(picture), "rotate_deg = 90"),
        pytest.param(
            lambda picture: np.rot90(picture, 2), "rotate_deg = 180", marks=pytest.mark.slow
        ),
        pytest.param(
            lambda picture: cv2.resize(picture, (340, 360)),
            'aspect = "16:9"',
            marks=pytest.mark.slow,
        ),
    ],
)
def test_doctor_and_walktest_print_the_line_that_mends_a_picture(
    daemon, inbox, videos, coopd, spoil, line
):
    walkers = list(excerpt(videos / "views/avenue-walking.mp4", 0, 2))[::4]
    file = encode(inbox / "a.mp4", map(spoil, walkers), options={"preset": "ultrafast"})
    assert line in advice(coopd("doctor", "--only", "pictures", "--format", "json"))
    assert line in advice(coopd("walktest", file, "--format", "json"))


def test_doctor_names_a_missing_rate_and_passes_a_good_picture(daemon, inbox, street, coopd):
    check = "doctor", "--only", "pictures", "--format", "json"
    encode(inbox / "a.mjpeg", street[:7], codec="mjpeg")
    assert "`fps`" in advice(coopd(*check, status=1))
    write_clip(inbox / "b.mp4", street[:14])
    assert json.loads(coopd(*check).stdout)["result"] == "ok"


@pytest.mark.slow
def test_a_camera_with_rare_key_frames_is_waited_for_and_named(
    daemon, rtsp, street, coopd, tmp_path
):
    clip = write_clip(tmp_path / "smart.mp4", (street + street[::-1]) * 2, key_s=60)
    gate = {"camera": rtsp({"gate": clip}).url("gate")}
    daemon.configure({"sources": {"gate": gate}, "daemon": {"offline_s": 3}})
    daemon.start().until(lambda: daemon.source("gate").figures.analysed_frames)
    assert [each["reasons"] for each in daemon.events("source_degraded")] == [["no_key_frame"]]
    assert daemon.events("source_offline") == []
    assert "I-frame" in advice(coopd("doctor", "--only", "pictures", "--format", "json"))


@pytest.mark.slow
def test_a_fall_after_a_nudge_is_found(daemon, rtsp, videos, zones, tmp_path):
    fall = list(excerpt(videos / "falls/urfall/fall-01-cam0.mp4", 0, 11))[::3]
    noise = np.random.default_rng(0)
    before = [
        np.uint8((fall[0] + noise.normal(0, 2, fall[0].shape)).clip(0, 255)) for _ in range(150)
    ]
    clip = write_clip(tmp_path / "a.mp4", [*before, *(shifted(each, 0.05) for each in fall)], 10)
    daemon.configure(
        {"sources": {"hall": {"camera": rtsp({"hall": clip}).url("hall"), "zones": zones}}}
    )
    daemon.start().until(lambda: daemon.events("person_down"))
    assert daemon.events("source_degraded")[0]["reasons"] == ["moved", "still_analysed"]


@pytest.mark.slow
def test_a_folders_camera_is_learnt_and_shown(daemon, inbox, videos, coopd, tmp_path):
    walkers = excerpt(videos / "tracking/pets09/PETS09-S2L1.mp4", 0, 12)
    file = write_clip(inbox / "a.mp4", walkers)
    preview = "zones", "preview", "inbox", "-o", tmp_path / "zones.png"
    assert "Camera tilt" not in coopd(*preview).stderr
    daemon.start().finished("a.mp4")
    assert "Camera tilt" in coopd(*preview).stderr
    rows = map(json.loads, coopd("walktest", file, "--format", "json").stdout.splitlines())
    assert 4 < {row["check"]: row["value"] for row in rows}["camera_height"] < 10  # It is 7.1 m.
