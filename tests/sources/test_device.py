"""A V4L2 camera, played by a mock of the kernel's interface under the real FFmpeg."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
import pytest

BUFFERS, BUFFER_BYTES = 32, 1 << 18
READER = """
import json, sys
from coopd.config.load import from_table
from coopd.errors import CoopdError
from coopd.sources.glance import camera_frames
frames = []
try:
    frames.extend(camera_frames(from_table({"sources": {"usb": json.loads(sys.argv[1])}}), "usb"))
except CoopdError as error:
    print(error)
print({(frame.size, round(frame.rgb().mean() / 10)) for frame in frames})  # After it was closed.
"""


@pytest.fixture(scope="module")
def driver(program, tmp_path_factory):
    library, source = (
        tmp_path_factory.mktemp("v4l2") / "v4l2.so",
        Path(__file__).with_name("v4l2.c"),
    )
    subprocess.run([program("gcc"), "-shared", "-fPIC", source, "-o", library], check=True)
    return str(library)


def watch(driver, buffer, environment, **keys):
    with tempfile.NamedTemporaryFile(dir="/dev/shm") as device:
        device.write(buffer.ljust(BUFFER_BYTES, buffer[-1:]) * BUFFERS)
        device.flush()
        command = [sys.executable, "-c", READER, json.dumps({"camera": device.name, **keys})]
        environment = os.environ | environment | {"LD_PRELOAD": driver}
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)


def test_raw_frames_outlive_a_device_that_is_unplugged(driver):
    done = watch(driver, b"\x80", {}, size="320x240", fps=15)
    assert "streams YUYV 320x240" in done.stderr
    assert "rate 15" in done.stderr
    assert done.stdout.endswith("No such device\n{((320, 240), 13)}\n")


@pytest.mark.parametrize(("keys", "chosen"), [({}, "MJPG"), ({"format": "YUYV422"}, "YUYV")])
def test_motion_jpeg_is_preferred(driver, keys, chosen):
    jpeg = cv2.imencode(".jpg", np.full((48, 64, 3), 200, np.uint8))[1].tobytes()
    done = watch(driver, jpeg, {"JPEG_BYTES": str(len(jpeg))}, **keys)
    assert f"streams {chosen} 64x48" in done.stderr
    assert "((64, 48), " in done.stdout
