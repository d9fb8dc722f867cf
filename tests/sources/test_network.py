"""Cameras' TLS, transports and odd framings, against real servers on loopback."""

import itertools
import ssl
import threading
import time
from contextlib import ExitStack, suppress
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import cv2
import pytest
import trustme

from coopd.errors import CoopdError
from testbed.rig import RtspServer, until, write_clip
from tests.sources.recorders import encode
from tests.sources.test_camera import PICTURE, frames_from

JPEG = cv2.imencode(".jpg", PICTURE)[1].tobytes()


class Camera(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.logins.append(self.headers["Authorization"])
        if self.path != "/bare":
            return super().do_GET()
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=x")
        self.end_headers()
        with suppress(OSError):
            while True:  # The boundary follows each part, so the first lacks one.
                self.wfile.write(b"Content-Type: image/jpeg\r\n\r\n" + JPEG + b"\r\n--x\r\n")
                time.sleep(0.02)

    def log_message(self, *args):
        pass


@pytest.fixture
def web(tmp_path):
    """Serves the test's folder, with TLS if given a certificate. Gives the server, with its URL."""

    def start(certificate=None):
        server = ThreadingHTTPServer(("127.0.0.1", 0), lambda *a: Camera(*a, directory=tmp_path))
        server.logins, server.handle_error = [], lambda *_: None
        server.url = f"http{'s' * bool(certificate)}://me:pw@127.0.0.1:{server.server_port}"
        if certificate:
            certificate.configure_cert(context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        stack.callback(server.shutdown)
        return server

    with ExitStack() as stack:
        yield start


@pytest.fixture
def authority(tmp_path):
    made = trustme.CA()
    made.cert_pem.write_to_path(tmp_path / "ca.pem")
    return made


@pytest.fixture
def clip(tmp_path):
    return write_clip(tmp_path / "a.mp4", [PICTURE] * 20, 10, movflags="faststart")


def test_an_impostor_gets_no_request_and_the_refusal_says_how_to_trust(web, authority, tmp_path):
    camera = web(authority.issue_cert("other.example"))
    for keys in {}, {"ca_file": str(tmp_path / "ca.pem")}:
        with pytest.raises(CoopdError, match=r"not trusted.*ca_file"):
            next(frames_from(f"{camera.url}/bare", **keys))
    assert camera.logins == []


@pytest.mark.parametrize("trust", ["system", "authority", "its own", "none"])
def test_each_way_to_trust_a_camera(web, authority, clip, tmp_path, monkeypatch, trust):
    certificate = authority.issue_cert(
        "ipc.example" if trust in ("its own", "none") else "127.0.0.1"
    )
    certificate.cert_chain_pems[0].write_to_path(tmp_path / "camera.pem")
    if trust == "system":
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    keys = {
        "authority": {"ca_file": str(tmp_path / "ca.pem")},
        "its own": {"ca_file": str(tmp_path / "camera.pem")},
        "none": {"tls_verify": False},
    }
    assert next(frames_from(f"{web(certificate).url}/a.mp4", **keys.get(trust, {})))


def test_the_segments_of_a_playlist_are_verified_too(web, authority, tmp_path):
    encode(tmp_path / "a.ts", [PICTURE] * 20)
    camera, impostor = (web(ca.issue_cert("127.0.0.1")) for ca in (authority, trustme.CA()))
    for name, host in ("own", camera), ("foreign", impostor):
        lines = "#EXTM3U", "#EXT-X-TARGETDURATION:2", "#EXTINF:2,", f"{host.url}/a.ts"
        (tmp_path / f"{name}.m3u8").write_text("\n".join([*lines, "#EXT-X-ENDLIST\n"]))
    trusted = {"ca_file": str(tmp_path / "ca.pem")}
    assert next(frames_from(f"{camera.url}/own.m3u8", **trusted))
    with pytest.raises(CoopdError):
        next(frames_from(f"{camera.url}/foreign.m3u8", **trusted))
    assert impostor.logins == []


def first_frame(url, **keys):
    """Once the server's publisher is up."""

    def attempt():
        try:
            return next(frames_from(url, **keys))
        except CoopdError as error:
            assert "no stream at that path" in str(error)  # noqa: PT017

    return until(attempt)


def test_rtsps_is_verified(program, authority, clip, tmp_path):
    program("mediamtx")
    pem = tmp_path / "server.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    with RtspServer(tmp_path, {"gate": clip}, certificate=pem) as server:
        url = f"rtsps://{server.tls_host}/gate"
        until(server.is_up)
        assert first_frame(url, ca_file=str(tmp_path / "ca.pem"))
        with pytest.raises(CoopdError, match="not trusted"):
            next(frames_from(url))


def test_rtsp_falls_back_on_udp(program, clip, tmp_path):
    program("mediamtx")
    with RtspServer(tmp_path, {"gate": clip}, transport="udp") as server:
        until(server.is_up)
        assert first_frame(server.url("gate"))
        assert first_frame(server.url("gate"), transport="UDP")
        with pytest.raises(CoopdError, match="offline"):
            next(frames_from(server.url("gate"), transport="tcp"))


def test_motion_jpeg_without_its_first_boundary_is_read(web):
    frames = list(itertools.islice(frames_from(f"{web().url}/bare"), 5))
    assert frames[-1].size == (64, 48)


def test_a_single_still_is_named_as_the_cause(web, tmp_path):
    (tmp_path / "snapshot.jpg").write_bytes(JPEG)
    with pytest.raises(CoopdError, match="one still picture"):
        next(frames_from(f"{web().url}/snapshot.jpg"))


def test_pacing_starts_afresh_after_a_discontinuity(web, tmp_path):
    lines = ["#EXTM3U", "#EXT-X-TARGETDURATION:2"]
    for name, start_ms in ("a", 0), ("b", 600_000):
        stamps = [start_ms + 100 * n for n in range(10)]
        encode(tmp_path / f"{name}.ts", [PICTURE] * 10, stamps=stamps, options={"bf": "0"})
        lines += ["#EXTINF:1,", f"{name}.ts", "#EXT-X-DISCONTINUITY"]
    (tmp_path / "list.m3u8").write_text("\n".join([*lines[:-1], "#EXT-X-ENDLIST\n"]))
    frames = []
    with pytest.raises(CoopdError, match="ended"):
        frames.extend(frames_from(f"{web().url}/list.m3u8"))
    last, earlier = frames[-1], frames[-3]
    assert last.time_s - earlier.time_s == pytest.approx((last.index - earlier.index) / 10)
    assert last.time_s < 60
