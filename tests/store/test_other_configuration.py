"""Stored results, met by a configuration other than the one that made them."""

import stat
from dataclasses import replace

import numpy as np
import pytest

from coopd.errors import CoopdError
from coopd.export.video import write_video
from coopd.records import ShotRecord
from coopd.sources.footage import fingerprint
from tests.store.scenes import PROVENANCE, clip, event, passage, rows, save_file, stored

GATE = """\
[sources.gate]
folder = "."
zones.window = {role = "privacy", polygon = [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]}
"""


@pytest.fixture
def video(tmp_path):
    pictures = ((n / 10, np.full((96, 128, 3), 100, np.uint8)) for n in range(3))
    write_video(tmp_path / "a.mp4", pictures)
    return tmp_path / "a.mp4"


@pytest.fixture
def save(writer, video, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def with_zones(**zones):
        stream = clip(fingerprint(video), "gate", str(video))
        shot = ShotRecord(0.1, (40, 20, 80, 60), 80)
        records = [passage(1, verdict="cooperative", best_shot=shot), event(1, 1, 0, 0.2)]
        save_file(writer, replace(stream, provenance=replace(PROVENANCE, zones=zones)), records)
        writer.close()

    return with_zones


@pytest.mark.parametrize("config", ["", GATE.replace("gate", "door"), GATE.split("zones")[0]])
def test_no_picture_is_written_without_its_privacy_zones(save, console, coopd, tmp_path, config):
    save(window="privacy")
    (tmp_path / "c.toml").write_text(config)
    with pytest.raises(CoopdError, match="source gate had"):
        console("events", "export", 1, "-c", "c.toml")
    assert "source gate had" in coopd("shots", "export", "-c", "c.toml", status=1).stderr
    assert "source gate had" in coopd("report", "-o", "a.html", "--pictures", "-c", "c.toml").stderr
    assert not list(tmp_path.rglob("*.jpg"))
    assert "image/jpeg" not in (tmp_path / "a.html").read_text()


@pytest.mark.parametrize(("zones", "config"), [({}, ""), ({"window": "privacy"}, GATE)])
def test_pictures_are_written_where_no_zone_is_missing(save, coopd, tmp_path, zones, config):
    save(**zones)
    (tmp_path / "c.toml").write_text(config)
    done = coopd("events", "export", 1, "-c", "c.toml", "--format", "json")
    assert rows(done) == [{"id": 1, "file": "event-1.jpg"}]
    coopd("shots", "export", "-c", "c.toml")
    assert len(list(tmp_path.rglob("*.jpg"))) == 2


def test_reanalysis_keeps_results_whose_zones_it_does_not_know(save, coopd, models, state_dir):
    save(floor="authorised")
    (row,) = rows(coopd("reanalyze", "--format", "json"))
    assert row["outcome"].startswith("kept: its source had zones")
    assert len(stored(state_dir)) == 1


def test_only_records_its_zones(coopd, models, video, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "c.toml").write_text(GATE)
    command = "analyze", video, "--source", "gate", "-c", "c.toml", "--only", "zones"
    coopd(*command)
    assert "kept" in coopd("reanalyze", "--dry-run").stdout


def test_a_video_is_for_its_owner_alone(video):
    assert stat.S_IMODE(video.stat().st_mode) == 0o600
