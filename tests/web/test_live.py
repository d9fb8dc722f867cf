"""A camera on loopback, the daemon, a sink and the site, together."""

import base64
import hashlib
import json

import numpy as np
import pytest
from playwright.sync_api import expect

from coopd.daemon.ipc import control
from coopd.export.drawing import RED
from coopd.pictures import decoded, read_picture
from coopd.sources.decode import read_frames
from testbed.rig import excerpt, write_clip
from tests.sinks.servers import SECRET
from tests.store.scenes import files_holding
from tests.web.test_editor import TRIANGLE, at, saved, shade

PATIENCE = {"timeout": 120_000}
CORNER = {"role": "privacy", "polygon": [[0.0, 0.7], [0.15, 0.7], [0.15, 1.0], [0.0, 1.0]]}


@pytest.fixture
def fall(videos, rtsp, tmp_path):
    pictures = list(excerpt(videos / "falls/urfall/fall-01-cam0.mp4", 0, 11))[::3]
    # The pause lets the background model lose a body that was there when the stream was joined.
    pictures[:0] = pictures[:1] * 30
    return rtsp({"room": write_clip(tmp_path / "fall.mp4", pictures, 10)}).url("room")


def box_pixels(rgb):
    return int((np.abs(rgb.astype(int) - RED).max(axis=2) < 50).sum())


def test_a_fall_is_seen_answered_and_edited_and_no_pixel_is_stored(
    daemon, fall, start, page, receiver, certificates, coopd, tmp_path
):
    hook = {"url": receiver.url, "secret": SECRET, "ca_file": certificates.ca, "pictures": True}
    hook |= {"kinds": ["person_down"], "remind_s": 1.0, "reminders": 1}
    plugins = {"enable": ["webhook"], "webhook": hook}
    daemon.configure({"sources": {"campus": {"camera": fall}}, "plugins": plugins})
    daemon.start()
    page.goto(start("web", "--port", 0))
    card = page.locator("#waiting .urgent").last
    expect(card.locator("img")).to_be_visible(**PATIENCE)
    expect(page.locator("#sources")).to_contain_text("campus")
    page.screenshot(path=tmp_path / "site.png")
    event_id = int(card.get_attribute("data-id"))

    def heard(kind):
        def find():
            theirs = (m for m in receiver.messages() if m["data"]["id"] == event_id)
            return next((m["data"] for m in theirs if m["type"] == kind), None)

        return daemon.until(find)

    assert box_pixels(decoded(base64.b64decode(heard("event_opened")["jpeg_base64"]))) > 200
    assert heard("event_reminder")["acknowledged"] is None
    card = page.locator(f"[data-id='{event_id}']")
    card.locator("[name=view]").click()
    expect(page.locator("#viewer img")).to_be_visible(**PATIENCE)
    page.click("#viewer button")
    card.locator("[name=ack]").click()
    assert heard("event_acknowledged")["acknowledged"]["by"] == "web"
    coopd("events", "export", event_id, "-o", tmp_path / "still.jpg")
    assert box_pixels(read_picture(tmp_path / "still.jpg")) > 200

    page.click("text=Zones and lines")
    page.wait_for_function("() => document.getElementById('picture').naturalWidth")
    assert shade(page, 0.3, 0.75) > 15
    for corner in *TRIANGLE, TRIANGLE[0]:
        page.mouse.click(*at(page, *corner))
    page.select_option("[name=role]", "privacy")
    saved(page, daemon.config_file)
    expect(page.locator("#message")).to_contain_text("it is in force")
    assert shade(page, 0.3, 0.75) < 5
    assert control.snapshot(daemon.state_dir).reloads == 1
    assert control.still(daemon.state_dir, event_id) is None  # It showed what the zone now hides.
    for marker in b"JFIF", b"/9j/", b"ftyp":
        assert files_holding(daemon.state_dir, marker) == []


@pytest.mark.slow
def test_a_kept_clip_is_blanked_exported_as_evidence_and_erased(daemon, fall, coopd, tmp_path):
    privacy = {
        "keep_clips": True,
        "clip_before_s": 2.0,
        "clip_after_s": 1.0,
        "pixelate_faces": True,
    }
    privacy |= {"clip_kinds": ["person_down"], "body_only": True}
    daemon.configure(
        {"sources": {"room": {"camera": fall, "zones": {"z": CORNER}}}, "privacy": privacy}
    )
    [file] = daemon.start().until(lambda: sorted(daemon.state_dir.glob("clips/*.mp4"))[:1])
    daemon.stop()
    assert all(frame.rgb()[-40:, :30].max() < 12 for frame in read_frames(file))

    coopd("events", "export", file.stem, "--evidence", "-o", folder := tmp_path / "evidence")
    manifest = json.loads((folder / "manifest.json").read_text())
    for each in manifest["files"]:
        assert each["sha256"] == hashlib.sha256((folder / each["name"]).read_bytes()).hexdigest()
    assert [each["name"] for each in manifest["files"]] == ["clip.mp4", "still.jpg"]
    assert box_pixels(read_picture(folder / "still.jpg")) > 200
    assert list(read_frames(folder / "clip.mp4"))[-1].time_s > 3
    coopd("erase", "--passage", manifest["event"]["passage"])
    assert not file.exists()
