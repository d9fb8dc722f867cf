import base64
import itertools
import os
import threading
import time
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coopd.config.load import from_table
from coopd.config.sources import SourceConfig
from coopd.engine.pipeline import Pipeline
from coopd.errors import CoopdError
from coopd.sources.address import Address
from coopd.sources.camera import CameraConnection, OfflineError
from coopd.sources.glance import camera_frames
from testbed.rig import footprint, until, write_clip

PASSWORD = "p@ss%!/+"
PICTURE = np.random.default_rng(0).integers(0, 255, (48, 64, 3), np.uint8)


class Camera(BaseHTTPRequestHandler):
    """`/N` sends Motion JPEG at N frames a second. Any other path is a file to send."""

    def do_GET(self):
        login = base64.b64encode(f"me:{PASSWORD}".encode()).decode()
        if self.headers["Authorization"] != f"Basic {login}":
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.end_headers()
            return
        self.send_response(200)
        self.end_headers()
        if not self.path[1:].isdigit():
            self.wfile.write(Path(self.path).read_bytes())
            return
        jpeg = cv2.imencode(".jpg", PICTURE)[1].tobytes()
        head = f"--x\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
        with suppress(ConnectionError):
            while True:
                self.wfile.write(head.encode() + jpeg + b"\r\n")
                time.sleep(1 / int(self.path[1:]))

    def log_message(self, *args):
        pass


@pytest.fixture
def url():
    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield (
            lambda path, password=PASSWORD: (
                f"http://me:{password}@127.0.0.1:{server.server_port}{path}"
            )
        )
        server.shutdown()


def frames_from(address, **keys):
    return camera_frames(from_table({"sources": {"gate": {"camera": address, **keys}}}), "gate")


def connected(address, offline_s=60):
    return CameraConnection(Address.parse(address), SourceConfig(camera="/dev/any"), offline_s)


def test_motion_jpeg_is_timed_by_its_arrival(url):
    frames = list(itertools.islice(frames_from(url("/5")), 12))
    assert frames[-1].size == (64, 48)
    assert frames[-1].time_s > 2 * frames[-1].index / 25


def test_a_recording_on_a_web_server_is_played_not_skipped_through(url, tmp_path):
    clip = write_clip(tmp_path / "a.mp4", [PICTURE] * 60, 30, movflags="faststart")
    frames = []
    with pytest.raises(CoopdError, match="offline"):
        frames.extend(frames_from(url(str(clip))))
    assert len(frames) > 30


def test_a_wrong_password_is_named_as_the_cause_and_not_shown(url):
    with pytest.raises(CoopdError, match="refuses the user or password") as caught:
        next(frames_from(url("/5", "wr0ng")))
    assert "wr0ng" not in str(caught.value)


def test_a_slow_reader_gets_recent_frames_and_the_rest_are_counted(url):
    connection = connected(url("/50"))
    first = until(lambda: connection.take(1))
    until(lambda: connection.dropped > 40)
    assert connection.take(1).index > first.index + 1
    assert connection.close(60)


def test_a_device_is_looked_up_again_on_each_try(tmp_path):
    link = tmp_path / "by-id"
    with pytest.raises(OfflineError, match="No such file"):
        connected(str(link)).take(60)
    link.symlink_to("/dev/null")
    with pytest.raises(OfflineError, match="ioctl"):
        connected(str(link)).take(60)


@given(st.text(st.characters(min_codepoint=33, max_codepoint=0x17F, exclude_categories=["C", "Z"])))
def test_any_password_reaches_the_camera_whole_typed_or_encoded(ending):
    password = f"Zq@%!/{ending}"
    for typed in password, quote(password, safe=""):
        address = Address.parse(f"rtsp://me:{typed}@host:554/a?b")
        assert unquote(urlsplit(address.url).password) == password
        assert address.shown == ("rtsp://***" if "=" in typed else "rtsp://host:554")
        assert "Zq" not in address.masked(f"{address.url} {password} {typed}") + repr(address)


@pytest.mark.parametrize(
    ("typed", "host"),
    [
        ("http://host/flv?user=admin&password=hunter2", "host"),
        ("http://host:81/flv?user=admin&password=p@hunter2", "host"),
        ("http://me:pw@host/flv?password=p@hunter2", "host"),
        ("http://host/flv?p=p@hunter2", None),
        ("rtsp://admin:hunter2:10.0.0.5/stream", None),
        ("rtsp://admin:hunter2#10.0.0.5/stream", None),
        ("rtsp://admin:hunter2.camera.example/stream", None),
    ],
)
def test_a_password_is_never_shown_however_malformed_the_address(typed, host, coopd, tmp_path):
    address = Address.parse(typed)
    assert host is None or urlsplit(address.url).hostname == host
    (tmp_path / "c.toml").write_text(f'[sources.gate]\ncamera = "{typed}"')
    assert "hunter2" not in address.shown + coopd("privacy", "-c", tmp_path / "c.toml").stdout


@pytest.mark.slow
def test_five_hundred_reconnects_leak_nothing(url, models):
    pipeline, samples = Pipeline(models, threads=1), []
    for _ in range(500):
        with closing(frames_from(url("/200"))) as frames:
            list(pipeline.run(itertools.islice(frames, 2)))
        samples.append(footprint([os.getpid()]))
    (early_mb, early_open), (late_mb, late_open) = np.median([samples[100:150], samples[-50:]], 1)
    print(f"{early_mb:.0f} to {late_mb:.0f} MB, {early_open:.0f} to {late_open:.0f} descriptors")
    assert late_mb < 1.05 * early_mb
    assert late_open <= early_open
