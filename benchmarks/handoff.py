"""Times `shot_ready` through the real daemon: `python -m benchmarks.handoff [VISITS]`.

A man who faces the camera is pasted into an empty scene, and taken out again. The camera sends
Motion JPEG, whose frames are dated by their arrival, and a webhook takes the messages.
"""

import argparse
import base64
import itertools
import json
import os
import statistics
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import cv2
import numpy as np

from coopd.pictures import jpeg_bytes
from testbed import data
from testbed.rig import Daemon, excerpt

CLIP = data.VIDEO / "face/intel/head-pose-face-detection-male.from-gif.mp4"
RATE_HZ = 12
AWAY_S, PRESENT_S = 8, 3
"""Away for long enough that each visit is a new passage."""


def visit() -> Iterator[tuple[bool, bytes]]:
    """Each frame, and whether he is in it."""
    rng = np.random.default_rng(0)
    wall = cv2.resize(rng.uniform(120, 200, (12, 20, 3)), (640, 360))
    for man in [*[None] * (AWAY_S * RATE_HZ), *excerpt(CLIP, 0, PRESENT_S)]:
        picture = wall + rng.normal(0, 2, (360, 640, 1))  # A camera with no noise is frozen.
        if man is not None:
            picture[90:, 200:440] = man[:, 120:360]
        yield man is not None, jpeg_bytes(picture.astype(np.uint8))


class Stage(ThreadingHTTPServer):
    """The camera and the receiver."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.frames = list(visit())
        self.entered = 0.0
        self.passages: set[int] = set()
        self.delays_s: list[tuple[float, float]] = []
        """From the frame that the message names, and from the first frame that he is in."""


class Handler(BaseHTTPRequestHandler):
    server: Stage

    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        began, was_present = time.time(), False
        with suppress(OSError):
            for index, (is_present, jpeg) in enumerate(itertools.cycle(self.server.frames)):
                time.sleep(max(began + index / RATE_HZ - time.time(), 0))
                if is_present and not was_present:
                    self.server.entered = time.time()
                was_present = is_present
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                self.wfile.write(head.encode() + jpeg + b"\r\n")

    def do_POST(self) -> None:
        message = json.loads(self.rfile.read(int(self.headers["content-length"])))
        assert message["data"]["jpeg_base64"]
        seen = datetime.fromisoformat(message["timestamp"]).timestamp()
        if message["data"]["passage"] not in self.server.passages:
            self.server.passages.add(message["data"]["passage"])
            self.server.delays_s.append((time.time() - seen, time.time() - self.server.entered))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *arguments: object, **more: object) -> None:
        pass


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("visits", nargs="?", type=int, default=10)
    visits = parser.parse_args().visits
    stage = Stage()
    threading.Thread(target=stage.serve_forever, daemon=True).start()
    url, secret = f"http://127.0.0.1:{stage.server_port}", base64.b64encode(os.urandom(32)).decode()
    webhook = {"url": url, "secret": secret, "kinds": ["shot_ready"], "crops": True}
    config = {
        "sources": {"door": {"camera": url}},
        "plugins": {"enable": ["webhook"], "webhook": webhook},
    }
    with tempfile.TemporaryDirectory() as folder, Daemon(Path(folder), config) as daemon:
        daemon.start()
        for count in range(visits):
            daemon.until(partial(_has_more_than, stage, count))
    starts = "the usable face's frame", "his first frame"
    for start, delays_s in zip(starts, zip(*stage.delays_s, strict=True), strict=True):
        print(
            f"from {start}: median {statistics.median(delays_s):.2f} s, most {max(delays_s):.2f} s"
        )


def _has_more_than(stage: Stage, count: int) -> bool:
    return len(stage.delays_s) > count


if __name__ == "__main__":
    main()
