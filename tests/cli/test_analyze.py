import json
import shutil

import av
import cv2
import numpy as np
import pytest

from coopd.pictures import read_picture

PAUSE = "face/intel/face-demographics-walking-and-pause.from-gif.mp4"


@pytest.fixture
def rows(coopd, models):
    def run(*args, status=0):
        done = coopd(*args, "--format", "json", status=status)
        return [json.loads(line) for line in done.stdout.splitlines()]

    return run


def test_a_clip_gives_passages_tracks_a_video_and_shots(rows, coopd, videos, tmp_path):
    clip = shutil.copy(videos / PAUSE, tmp_path / "[red]clip.mp4")
    [summary] = rows("analyze", clip, "--tracks-dir", tmp_path, "--annotate", tmp_path)
    assert (summary["passages"], summary["events"]) == (3, 0)
    passages = rows("passages")
    assert [passage["verdict"] for passage in passages] == ["cooperative"] * 3

    tracks = np.loadtxt(tmp_path / "[red]clip.txt", delimiter=",")
    assert set(tracks[:, 0]) == set(range(1, summary["frames"] + 1))
    assert len(set(tracks[:, 1])) == 3
    with av.open(tmp_path / "[red]clip.annotated.mp4") as video:
        assert sum(1 for _ in video.decode(video=0)) == summary["frames"]

    pictures = [shot["picture"] for shot in rows("shots", "export", tmp_path / "shots")]
    faces = [picture["faces"] for picture in rows("inspect", *pictures)]
    assert [abs(found[0]["yaw_deg"]) < 25 for found in faces] == [True] * 3
    assert read_picture(tmp_path / "shots" / f"passage-{passages[0]['id']}.jpg").shape[0] < 200

    shutil.copy(videos / "gait/weizmann/daria_run.mp4", clip)
    assert "has changed" in coopd("shots", "export", tmp_path / "later", status=1).stderr


def test_a_bad_video_is_one_message_and_the_next_still_runs(rows, coopd, videos, tmp_path):
    (tmp_path / "bad.mp4").write_text("not a video")
    good = videos / "gait/weizmann/daria_run.mp4"
    done = coopd("analyze", tmp_path / "bad.mp4", tmp_path / "gone.mp4", good, good, status=1)
    errors = [line for line in done.stderr.splitlines() if line.startswith("error")]
    assert ["bad.mp4" in errors[0], "gone.mp4" in errors[1], len(errors)] == [True, True, 2]
    assert [event["kind"] for event in rows("events")] == ["running"]


@pytest.mark.parametrize(
    ("option", "message"),
    [("--source", "has no source gat"), ("--only", "nearest valid one is gait")],
)
def test_an_unknown_name_is_refused_before_any_work(coopd, option, message):
    assert message in coopd("analyze", "any.mp4", option, "gat", status=1).stderr


def test_an_unwritable_folder_is_refused_before_any_work(coopd):
    done = coopd("analyze", "any.mp4", "--tracks-dir", "/proc", status=1)
    assert "cannot write in the folder /proc" in done.stderr


def test_inspect_names_each_bad_picture_and_stores_nothing(coopd, models, tmp_path, state_dir):
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "text.png").write_text("not a picture")
    done = coopd("inspect", tmp_path / "empty.jpg", tmp_path / "text.png", tmp_path, status=1)
    assert len(done.stderr.splitlines()) == 3
    assert "nope: No such file" in coopd("inspect", tmp_path / "nope", status=1).stderr
    assert not state_dir.exists()


def test_inspect_gives_many_pictures_the_readings_of_each_alone(coopd, models, shared, tmp_path):
    pictures = sorted(shared.glob("data/faces/pose/aflw2000/*.jpg"))[:20]
    done = coopd("inspect", *pictures[:7], tmp_path, *pictures[7:], "--format", "json", status=1)
    rows = done.stdout.splitlines()
    assert [json.loads(row)["file"] for row in rows] == list(map(str, pictures))
    assert rows[7:10] == coopd("inspect", *pictures[7:10], "--format", "json").stdout.splitlines()


def test_walktest_says_what_to_change(rows, videos):
    found = rows("walktest", videos / "face/intel/face-demographics-walking.from-gif.mp4")
    by_check = {row["check"]: row for row in found}
    assert 8 <= by_check["eye_distance"]["value"] <= 12
    assert "Zoom in" in by_check["eye_distance"]["advice"]
    assert by_check["exposure"]["ok"]
    assert {"camera_pitch", "backlight", "sharpness", "analysis_rate"} <= by_check.keys()
    assert not by_check["assessed"]["ok"]
    assert "face_too_small" in by_check["assessed"]["advice"]


def test_walktest_passes_a_door_at_which_people_are_assessed(rows, videos):
    found = {row["check"]: row for row in rows("walktest", videos / "gate/intel-pause-three.mp4")}
    assert (found["assessed"]["value"], found["assessed"]["ok"]) == (3, True)


def test_a_file_in_a_sources_folder_belongs_to_it_and_only_keeps_the_rest(
    coopd, models, videos, tmp_path, monkeypatch
):
    (tmp_path / "in").mkdir()
    video = shutil.copy(videos / "falls/urfall/fall-01-cam0.mp4", tmp_path / "in")
    zone = 'zones.top = {role = "privacy", polygon = [[0, 0], [0.2, 0], [0.2, 0.2], [0, 0.2]]}'
    (tmp_path / "c.toml").write_text(f'[sources.hall]\nfolder = "in"\n{zone}')
    monkeypatch.setenv("COOPD_CONFIG", str(tmp_path / "c.toml"))
    coopd("analyze", video)
    before = coopd("events", "--format", "json").stdout
    event = json.loads(before)
    assert (event["source"], event["kind"]) == ("hall", "person_down")
    coopd("events", "export", event["id"], "-o", tmp_path / "still.jpg")
    assert cv2.imread(str(tmp_path / "still.jpg"))[:20, :20].max() < 8
    coopd("analyze", video, "--only", "head_pose")
    assert coopd("events", "--format", "json").stdout == before
