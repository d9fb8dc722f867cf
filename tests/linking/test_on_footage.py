"""One man, seen by two of Terrace's cameras: through `analyze`, watched folders and live."""

import json
import re
import shutil

import numpy as np
import pytest

from benchmarks import linking
from coopd.store.database import reading
from coopd.store.tables import metadata
from testbed.clips import TERRACE
from testbed.copies import ORIGINAL, Copy
from testbed.recorder import DATED
from testbed.rig import excerpt, write_clip
from tests.sinks.servers import SECRET
from tests.store.scenes import stored_passages

CAMERAS = "gate", "lobby"
LINKED = {"linked_sources": [list(CAMERAS)]}
DESCRIPTOR = re.compile(rb"[A-Za-z0-9+/]{200}|(-?\d+\.\d+,\s*){16}")
"""Vectors, as workers send them or as numbers."""


@pytest.fixture(scope="module")
def clips(videos, tmp_path_factory):
    folder = tmp_path_factory.mktemp("terrace")
    return {
        name: write_clip(folder / f"{name}.mp4", list(excerpt(video, 4, 13.5))[::2], 12)
        for name, video in zip(CAMERAS, TERRACE, strict=True)
    }


def journey(passages):
    """Those of a person who was at both cameras."""
    theirs = ([p for p in passages if p["person"] == each["person"]] for each in passages)
    return next((each for each in theirs if {p["source"] for p in each} == set(CAMERAS)), None)


@pytest.mark.slow
def test_analyze_links_only_when_asked(coopd, models, clips, tmp_path, state_dir):
    def numbers(*options):
        coopd(
            "analyze",
            *clips.values(),
            "--only",
            "zones",
            "--tracks-dir",
            tmp_path,
            "--tracks-id",
            "person",
            *options,
        )
        return [set(np.loadtxt(tmp_path / f"{name}.txt", delimiter=",")[:, 1]) for name in CAMERAS]

    gate, lobby = numbers("--linked")
    first, second = journey(stored_passages(state_dir))
    assert gate == lobby == {first["person"]}
    assert (first["link_confidence"], second["link_confidence"] >= 0.75) == (None, True)
    assert set.isdisjoint(*numbers())


@pytest.mark.slow
def test_folders_are_linked_by_the_footages_time(daemon, clips, tmp_path):
    folders = {name: tmp_path / name for name in CAMERAS}
    sources = {n: DATED | {"folder": str(f)} for n, f in folders.items()}
    for folder in folders.values():
        folder.mkdir()
    daemon.configure({"sources": sources, "tracking": LINKED, "daemon": {"settle_s": 0.3}})
    daemon.start()
    for name, file in ("lobby", "20260301_120040.mp4"), ("gate", "20260301_120000.mp4"):
        shutil.copy(clips[name], folders[name] / file)
        daemon.finished(file)
    first, second = daemon.until(lambda: journey(daemon.passages()))
    assert (first["source"], second["link_confidence"] >= 0.75) == ("gate", True)


def test_cameras_link_live_and_no_descriptor_reaches_the_disk_or_a_sink(
    daemon, clips, rtsp, receiver, certificates, coopd, state_dir
):
    server = rtsp(clips)
    corner = {"role": "authorised", "polygon": [[0, 0], [0.1, 0], [0, 0.1]]}
    sources = {n: {"camera": server.url(n), "zones": {"yard": corner}} for n in CAMERAS}
    hook = {"url": receiver.url, "secret": SECRET, "ca_file": certificates.ca}
    plugins = {"enable": ["webhook"], "webhook": hook}
    daemon.configure({"sources": sources, "tracking": LINKED, "plugins": plugins})
    daemon.start()
    daemon.until(lambda: journey(daemon.passages()) and receiver.messages())
    assert "gate + lobby" in coopd("privacy", "--format", "json").stdout
    assert daemon.stop() == 0
    written = [path.read_bytes() for path in state_dir.rglob("*") if path.is_file()]
    said = json.dumps(receiver.messages()), daemon.log
    assert not any(map(DESCRIPTOR.search, [*written, *map(str.encode, said)]))
    with reading(state_dir) as db:
        cells = [
            cell for t in metadata.tables.values() for row in db.execute(t.select()) for cell in row
        ]
    assert not any(isinstance(cell, bytes) or len(repr(cell)) > 2000 for cell in cells)


@pytest.mark.slow
def test_terrace_is_linked_in_step_and_in_turn(models, videos):
    cameras = [linking.watched(Copy(clip, ORIGINAL)) for clip in TERRACE]
    assert linking.idf1(cameras, linking.linked(cameras)) >= 68
    assert all(linking.verdicts(cameras, in_turn=True))
