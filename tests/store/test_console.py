import csv
import io
import os
import re
import subprocess
import sys

import av
import cv2
import numpy as np
import pytest

from coopd.errors import CoopdError
from coopd.export.video import write_video
from coopd.records import ShotRecord
from coopd.sources.footage import fingerprint
from tests.store.scenes import NOON, camera, clip, crop, event, passage, rows, save_file, visits

AWKWARD = os.fsdecode(b"=1+1 [bold]x[/red] \x1b[2J<b>\n caf\xe9")


@pytest.fixture
def day(writer):
    """A file with a cooperative passage, one that was not, and one too far away."""
    shot, readings = ShotRecord(12.0, (1, 2, 3, 4), 80), {"head_pose": {"yaw_deg": 3.25}}
    records = [
        passage(1, 10, 15, verdict="cooperative", score=80, best_shot=shot, readings=readings),
        passage(2, 20, 25, verdict="non_cooperative", score=9, reasons=("head_turned",)),
        passage(3, 4000, 4005, verdict="not_assessable", reasons=("face_too_small",)),
        event(1, 1, 11, 13),
        event(2, 2, 21, 25, "non_cooperation", reasons=("head_turned", "gaze_averted")),
    ]
    save_file(writer, clip(file="/videos/face-demographics-walking-and-pause.mp4"), records)
    writer.close()


@pytest.mark.parametrize("command", ["events", "passages", "stats"])
def test_before_anything_is_stored_a_query_is_empty_and_makes_no_folder(
    console, state_dir, command
):
    assert console(command, "--format", "json").stdout == ""
    assert console(command).stdout.startswith("No")
    assert f"Nothing has been stored in {state_dir} yet" in console(command).stderr
    assert not state_dir.exists()


def test_a_state_folder_that_is_a_file_is_named(console, state_dir):
    state_dir.touch()
    with pytest.raises(CoopdError, match="not a folder"):
        console("events")


@pytest.mark.parametrize("command", ["events", "passages"])
def test_an_empty_csv_has_the_header_of_a_full_one(day, console, command):
    header = console(command, "--passage", 99, "--format", "csv").stdout
    assert header.strip().split(",") == list(rows(console(command, "--format", "json"))[0])


def test_commands_that_act_print_one_object(day, console, tmp_path):
    def said(*args):
        (row,) = rows(console(*args, "--format", "json"))
        return row

    copy, page = tmp_path / "copy.db", str(tmp_path / "a.html")
    assert said("db", "backup", copy) == {"file": str(copy)}
    assert said("db", "check", copy) == {
        "ok": True,
        "file": str(copy),
        "bytes": copy.stat().st_size,
    }
    assert said("events", "mark", 1) == {"id": 1, "false_alarm": True}
    assert said("report", "-o", page) == {"file": page}


@pytest.mark.parametrize("which", [("--source", "nope"), ("--passage", 999)])
def test_an_erasure_that_matches_nothing_says_so(day, console, which):
    assert console("erase", *which).stdout.startswith("Nothing matched")
    assert rows(console("erase", *which, "--format", "json"))[0]["passages"] == 0


def test_a_long_file_name_gives_way_to_the_longest_reason(writer, coopd, monkeypatch):
    records = [
        passage(1, verdict="non_cooperative", reasons=("head_turned", "gaze_averted")),
        event(1, 1, kind="out_of_zone", reasons=("outside_authorised_zone",)),
        event(2, 1, kind="non_cooperation", reasons=("head_turned",)),
    ]
    save_file(writer, clip(file=f"/videos/gate-{'x' * 60}-07.mp4"), records)
    monkeypatch.setenv("COLUMNS", "200")
    assert "x" * 60 in coopd("events").stdout
    monkeypatch.setenv("COLUMNS", "80")
    for command in "events", "top":
        assert "outside_authorised_zone" in coopd(command).stdout
    _header, _rule, *lines = coopd("passages").stdout.splitlines()
    assert len(lines) == 2
    assert re.search(r"gate-x*…x*-07\.mp4", lines[0])


def test_json_rows(day, console, time_zone):
    time_zone("Europe/Paris")
    (running,) = rows(
        console("events", "--kind", "running", "--source", "inbox", "--format", "json")
    )
    assert (
        running.items()
        >= {
            "id": 1,
            "passage": 1,
            "started_at": "2026-03-01T13:00:11.000+01:00",
            "ended_at": "2026-03-01T13:00:13.000+01:00",
            "start_s": 11,
            "end_s": 13,
            "reasons": [],
            "details": {},
            "time_basis": "container",
            "config_digest": "c0ffee",
            "models": ["detr-resnet-50"],
        }.items()
    )
    (first,) = rows(console("passages", "--verdict", "cooperative", "--format", "json"))
    assert first["best_shot"] == {
        "file": first["file"],
        "time_s": 12,
        "box": [1, 2, 3, 4],
        "score": 80,
        "utility": None,
    }
    assert (first["gait"], first["readings"]) == (None, {"head_pose": {"yaw_deg": 3.25}})


def test_only_a_table_has_a_limit_by_default(writer, console):
    save_file(writer, clip(), visits(40))
    table = console("events")
    assert (len(table.stdout.splitlines()), "latest 30" in table.stderr) == (31, True)
    assert len(rows(console("events", "--format", "json"))) == 40
    assert [row["id"] for row in rows(console("events", "--format", "json", "--limit", 2))] == [
        39,
        40,
    ]


def test_tables_fit_80_columns_without_breaking_a_time_kind_or_reason(day, coopd, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    for command, word in ("events", "non_cooperation"), ("passages", "face_too_small"):
        text = coopd(command).stdout
        assert max(map(len, text.splitlines())) <= 80
        assert all(part in text for part in (word, "2026-03-01 12:00:2", "head_turned"))


def test_names_stay_text(writer, console):
    records = [
        passage(1, readings={AWKWARD: {AWKWARD: AWKWARD}}),
        event(1, 1, kind=AWKWARD, reasons=(AWKWARD,)),
    ]
    save_file(writer, clip(source=AWKWARD, file=AWKWARD), records)
    for command in "events", "events show 1", "passages --readings", "stats":
        text = console(*command.split()).stdout
        assert "\x1b" not in text
        assert "[bold]x[/red]" in text or "red] " in text
    (row,) = csv.DictReader(io.StringIO(console("events", "--format", "csv").stdout))
    assert all(row[field].startswith("'=1+1") for field in ("kind", "source", "file"))
    assert rows(console("events", "--source", AWKWARD, "--format", "json"))[0]["file"] == AWKWARD


def test_a_misspelt_kind_or_source_is_pointed_out(day, console):
    assert "person_down" in console("events", "--kind", "person-down").stderr
    assert "inbx" in console("events", "--source", "inbx").stderr
    assert console("events", "--source", "inbox", "--kind", "person_down").stderr == ""
    with pytest.raises(CoopdError, match="after `show`"):
        console("events", "--format", "json", "show", 1)


def test_show_gives_the_passages_timeline(day, console):
    (shown,) = rows(console("events", "show", 1, "--format", "json"))
    steps = [(step["time_s"], step["what"]) for step in shown["timeline"]]
    assert steps == [
        (10, "arrived"),
        (11, "running began"),
        (12, "best shot"),
        (13, "running ended"),
        (15, "left"),
    ]
    assert "yaw_deg 3.25" in console("events", "show", 1).stdout
    with pytest.raises(CoopdError, match="no event 9"):
        console("events", "show", 9)


def test_stats_count_verdicts_reasons_and_false_alarms(day, console):
    def by(what):
        return rows(console("stats", "--by", what, "--format", "json"))

    console("events", "mark", 1)
    (inbox,) = by("source")
    assert (inbox["passages"], inbox["cooperation_rate"], inbox["false_alarms"]) == (3, 0.5, 1)
    assert [(r["hour"][11:16], r["passages"], r["events"]) for r in by("hour")] == [
        ("12:00", 2, 2),
        ("13:00", 1, 0),
    ]
    assert {r["reason"]: (r["cause"], r["passages"]) for r in by("reason")} == {
        "head_turned": ("person", 1),
        "face_too_small": ("installation", 1),
        "gaze_averted": ("person", 0),
    }
    console("events", "mark", 1, "--genuine")
    assert [row["false_alarms"] for row in by("kind")] == [0, 0]


def test_events_loads_no_heavy_library(day):
    command = [sys.executable, "-X", "importtime", "-m", "coopd", "events"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {text.split("|")[-1].strip() for text in log.splitlines()}
    assert "sqlalchemy" in loaded
    assert not loaded & {"numpy", "cv2", "av", "onnxruntime", "alembic", "coopd.config.schema"}


def test_an_export_shows_the_right_seconds_with_privacy_zones_blanked(
    writer, coopd, console, tmp_path
):
    video, config = tmp_path / "a.mp4", tmp_path / "coopd.toml"
    write_video(video, ((n / 10, np.full((96, 128, 3), 50 + 2 * n, np.uint8)) for n in range(100)))
    config.write_text(
        '[sources.inbox]\nfolder = "."\n[sources.inbox.zones.window]\nrole = "privacy"\n'
        "polygon = [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]"
    )
    save_file(writer, clip(fingerprint(video), file=str(video)), [passage(1), event(1, 1, 4, 6)])
    for name in "still.jpg", "clip.mp4":
        coopd("events", "export", 1, "-o", tmp_path / name, "--margin", 1, "--config", config)
    with av.open(tmp_path / "clip.mp4") as cut:
        frames = [frame.to_ndarray(format="rgb24") for frame in cut.decode(video=0)]
    still = cv2.imread(str(tmp_path / "still.jpg"))
    assert len(frames) == 41
    for picture, level in (frames[0], 110), (still, 150), (frames[-1], 190):
        assert picture[:, :60].max() < 8
        assert picture[:, 80:].mean() == pytest.approx(level, abs=5)
    with pytest.raises(CoopdError, match="already exists"):
        console("events", "export", 1, "-o", video)
    writer.apply(writer.open_stream(camera()), visits(1), 20)
    with pytest.raises(CoopdError, match="came from a camera"):
        console("events", "export", 2)


def test_privacy_lists_what_is_kept_and_hides_a_password(writer, console, tmp_path):
    save_file(writer, clip(started_at=NOON), [*visits(2), crop(1, b"x")])
    config = tmp_path / "coopd.toml"
    config.write_text(
        'privacy.retention_days = 30\nsources.gate.camera = "rtsp://me:s3cret@camera.example/s3cret"'
    )
    listed = console("privacy", "--config", config, "--format", "json")
    details = {row["what"]: row["detail"] for row in rows(listed)}
    assert details["events"].startswith("2, kept for 30 days")
    assert details["face crops"].startswith("1, kept for 72 h")
    assert "rtsp://camera.example" in details["gate"]
    assert "s3cret" not in listed.output
