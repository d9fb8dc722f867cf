"""A real daemon and a real RTSP server on loopback, for the soak and for the tests."""

import base64
import hashlib
import itertools
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import av
import tomlkit

from coopd.api import Image
from coopd.daemon.ipc import control
from coopd.daemon.ipc.snapshot import SourceStatus
from coopd.sources.decode import read_frames
from coopd.store import queries
from coopd.store.database import reading

PATIENCE_S = 180.0
"""Far above any honest wait, so that a busy machine fails nothing."""


def until[T](condition: Callable[[], T | None]) -> T:
    """The condition's first true value."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still false after {PATIENCE_S:g} s")
        time.sleep(0.2)
    return value


def excerpt(video: Path, start_s: float, end_s: float, side_px: int = 640) -> Iterator[Image]:
    for frame in itertools.takewhile(lambda f: f.time_s < end_s, read_frames(video)):
        if frame.time_s >= start_s:
            yield frame.rgb(frame.fit(side_px))


def write_clip(
    path: Path, pictures: Iterable[Image], rate: int = 7, key_s: int = 1, **options: str
) -> Path:
    """H.264 as a camera makes it: key frames at even steps, and none out of order."""
    with av.open(str(path), "w", container_options=options) as clip:
        settings = {"preset": "ultrafast", "g": str(rate * key_s), "threads": "1"}
        stream = clip.add_stream("h264", rate=rate, options=settings)
        for index, rgb in enumerate(pictures):
            if index == 0:
                stream.cctx.height, stream.cctx.width = rgb.shape[:2]
            clip.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, format="rgb24")))
        clip.mux(stream.encode(None))
    return path


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class RtspServer:
    """mediamtx, with each clip looping on its own path. Readers log in as `viewer` if asked to."""

    def __init__(
        self,
        folder: Path,
        clips: Mapping[str, Path],
        password: str = "",
        transport: str = "tcp",
        certificate: Path | None = None,
    ) -> None:
        """With a `certificate`, which holds its key too, it also speaks RTSPS on `tls_host`."""
        self.host, self.tls_host = (f"127.0.0.1:{free_port()}" for _ in range(2))
        self._transport, rtp_port = transport, free_port() // 2 * 2
        self._config, self._closed = folder / "mediamtx.yml", threading.Event()
        digest = base64.b64encode(hashlib.sha256(password.encode()).digest()).decode()
        reader = {"user": "viewer", "pass": f"sha256:{digest}"} if password else {"user": "any"}
        settings = {
            **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
            "logLevel": "error",
            "rtspAddress": self.host,
            "rtspTransports": [transport],
            "rtpAddress": f"127.0.0.1:{rtp_port}",
            "rtcpAddress": f"127.0.0.1:{rtp_port + 1}",
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {**reader, "permissions": [{"action": "read"}]},
            ],
            "paths": {name: {} for name in clips},
        }
        if certificate:
            settings |= dict.fromkeys(["rtspServerKey", "rtspServerCert"], str(certificate))
            settings |= {"rtspEncryption": "optional", "rtspsAddress": self.tls_host}
        self._config.write_text(json.dumps(settings))
        self.start()
        for name, clip in clips.items():
            threading.Thread(target=self._publish, args=[name, clip], daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._closed.set()
        self.stop()

    def url(self, name: str, login: str = "") -> str:
        return f"rtsp://{login}{self.host}/{name}"

    def is_up(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", int(self.host.partition(":")[2]))) == 0

    def start(self) -> None:
        self._process = subprocess.Popen(["mediamtx", self._config], cwd=self._config.parent)

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()

    def stall(self) -> None:
        """Connections stay open and new ones are accepted, but nothing is sent."""
        self._process.send_signal(signal.SIGSTOP)

    def resume(self) -> None:
        self._process.send_signal(signal.SIGCONT)

    def _publish(self, name: str, clip: Path) -> None:
        options = {"rtsp_transport": self._transport}
        while not self._closed.wait(0.2):
            with (
                suppress(av.FFmpegError, OSError),
                av.open(str(clip)) as source,
                av.open(self.url(name), "w", "rtsp", container_options=options) as out,
            ):
                video = source.streams.video[0]
                copy = out.add_stream_from_template(video)
                assert video.average_rate
                assert video.time_base
                began, sent = time.monotonic(), 0
                while not self._closed.is_set():
                    source.seek(0)
                    for packet in filter(lambda each: each.size, source.demux(video)):
                        time_s = sent / video.average_rate
                        packet.pts = packet.dts = round(time_s / video.time_base)
                        packet.stream, sent = copy, sent + 1
                        time.sleep(max(began + time_s - time.monotonic(), 0))
                        out.mux(packet)


class Daemon:
    """`coopd run` in a process of its own, with its configuration, state and log in a folder."""

    def __init__(self, folder: Path, config: Mapping[str, Any]) -> None:
        self.state_dir = folder / "state"
        self.config_file, self.log_file = folder / "coopd.toml", folder / "daemon.log"
        self.environment = dict(os.environ, COOPD_STATE_DIR=str(self.state_dir))
        self.environment["COOPD_CONFIG"] = str(self.config_file)
        self.process: subprocess.Popen[bytes] | None = None
        self.log_file.touch()
        self.configure(config)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.process and self.process.poll() is None:
            self.stop(signal.SIGKILL)

    @property
    def log(self) -> str:
        return self.log_file.read_text()

    def configure(self, config: Mapping[str, Any]) -> None:
        self.config_file.write_text(tomlkit.dumps(config))

    def start(self, *arguments: object, under: Sequence[str] = ()) -> Self:
        command = [*under, sys.executable, "-m", "coopd", "run", *map(str, arguments)]
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen(command, env=self.environment, stdout=log, stderr=log)
        return self

    def signal(self, number: int) -> None:
        assert self.process
        self.process.send_signal(number)

    def stop(self, number: int = 15) -> int:
        """Its exit status. SIGTERM is the default."""
        assert self.process
        self.signal(number)
        return self.process.wait(PATIENCE_S)

    def until[T](self, condition: Callable[[], T | None]) -> T:
        def while_alive() -> T | None:
            assert self.process
            assert self.process.poll() is None, self.log
            return condition()

        return until(while_alive)

    def source(self, name: str, *states: str) -> SourceStatus:
        """Waits until the source is in one of the states, or in any if none is given."""

        def status() -> SourceStatus | None:
            snapshot = control.snapshot(self.state_dir)
            found = (each for each in (snapshot.sources if snapshot else ()) if each.name == name)
            return next((each for each in found if not states or each.state in states), None)

        return self.until(status)

    def events(self, *kinds: str) -> list[dict[str, Any]]:
        with reading(self.state_dir) as db:
            return list(queries.events(db, queries.Filter(kinds=kinds)))

    def passages(self) -> list[dict[str, Any]]:
        with reading(self.state_dir) as db:
            return list(queries.passages(db, queries.Filter()))

    def files(self) -> dict[str, dict[str, Any]]:
        """The ledger, by bare name."""
        with reading(self.state_dir) as db:
            return {Path(row["file"]).name: row for row in queries.files(db)}

    def finished(self, *names: str) -> dict[str, dict[str, Any]]:
        """Waits until the files are done or failed, and gives the ledger."""

        def ledger() -> dict[str, dict[str, Any]] | None:
            files = self.files()
            ended = {name for name, row in files.items() if row["state"] in {"done", "failed"}}
            return files if ended.issuperset(names) else None

        return self.until(ledger)


def footprint(pids: Iterable[int]) -> tuple[float, int]:
    """Resident megabytes and open descriptors."""
    megabytes, descriptors = 0.0, 0
    for pid in pids:
        status = Path(f"/proc/{pid}/status").read_text()
        megabytes += int(status.partition("VmRSS:")[2].split()[0]) / 1024
        descriptors += len(list(Path(f"/proc/{pid}/fd").iterdir()))
    return megabytes, descriptors
