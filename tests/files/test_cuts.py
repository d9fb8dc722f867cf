"""Real footage in a recorder's short files gives what the whole clip gives."""

import json
import os
import shutil
import time
from itertools import permutations

import av
import pytest

from coopd.config.load import from_table
from coopd.engine.pipeline import Pipeline
from coopd.sources.decode import read_frames
from coopd.store import follow
from coopd.store.database import reading
from testbed.recorder import SOURCE, analysed, cut
from testbed.rig import excerpt, write_clip
from tests.store.scenes import rows, stored, stored_passages

ONE_FALL = {"passages": 1, "person_down": 1}


@pytest.mark.parametrize(("every_s", "overlap_s"), [(2, 0), (2, 1.5), (5, 0)])
def test_a_fall_across_files_is_one_event(pipeline, fall, tmp_path, state_dir, every_s, overlap_s):
    files = cut(fall, tmp_path / "in", every_s, overlap_s)
    assert analysed(pipeline, [files[::-1]]) == ONE_FALL
    [event] = stored(state_dir)
    assert "2026-03-01T14:30:03" < event["started_at"] < "2026-03-01T14:30:04.5"
    assert event["end_s"] - event["start_s"] > 6
    assert event["details"]["interrupted"]


@pytest.mark.parametrize(
    "order",
    [o if o[0] == 2 else pytest.param(o, marks=pytest.mark.slow) for o in permutations(range(3))],
)
def test_any_order_of_arrival_gives_the_same(pipeline, fall, tmp_path, state_dir, order):
    files = cut(fall, tmp_path / "in", 4)
    assert analysed(pipeline, [[files[n]] for n in order]) == ONE_FALL
    [passage] = stored_passages(state_dir)
    assert (passage["file"], passage["start_s"]) == (str(files[0]), 0)
    assert passage["end_s"] > 10


@pytest.mark.parametrize(
    ("every_s", "overlap_s", "order"), [(2, 0, (0, 5, 4, 1, 3, 2)), (5, 1.5, (2, 1, 0))]
)
def test_a_late_file_joins_its_nearest_neighbours(
    pipeline, fall, tmp_path, every_s, overlap_s, order
):
    files = cut(fall, tmp_path / "in", every_s, overlap_s)
    assert analysed(pipeline, [[files[n]] for n in order]) == ONE_FALL


@pytest.mark.slow
def test_an_event_keeps_its_id_and_its_mark_as_files_extend_it(
    pipeline, fall, tmp_path, coopd, state_dir
):
    *early, last = cut(fall, tmp_path / "in", 4)
    analysed(pipeline, [early])
    coopd("events", "mark", 1)
    analysed(pipeline, [[last]])
    assert [(row["id"], row["false_alarm"]) for row in stored(state_dir)] == [(1, True)]
    with reading(state_dir) as db:
        assert "retract" not in {change.action for change in follow.changes_after(db, 0)}
    assert len(rows(coopd("reanalyze", "--force", "--format", "json"))) == 3
    assert [(row["id"], row["false_alarm"]) for row in stored(state_dir)] == [(2, True)]


def test_overlapping_motion_clips_count_nothing_twice(pipeline, shared):
    clips = sorted((shared / "data/field/overlapping-clips/in").glob("run/*.mp4"))
    assert analysed(pipeline, [clips])["running"] == 2


def test_unrelated_clips_that_are_copied_together_lose_nothing(coopd, models, videos, tmp_path):
    clips = [shutil.copy(videos / f"falls/urfall/fall-0{n}-cam0.mp4", tmp_path) for n in (1, 3, 5)]
    assert [row["file"] for row in rows(coopd("analyze", *clips, "--format", "json"))] == clips
    falls = rows(coopd("events", "--kind", "person_down", "--format", "json"))
    assert sorted(row["file"] for row in falls) == clips


def test_a_second_undated_clip_that_seems_to_follow_takes_nothing_from_the_first(
    coopd, models, fall, tmp_path
):
    pictures, now = list(excerpt(fall, 0, 10)), time.time()
    start, rest = pictures[:30], pictures[30:]
    clips = {"start": (start, 0), "fall": (rest, 9), "still": (rest[:1] * len(rest), 9.2)}
    for name, (frames, written_s) in clips.items():
        clip = write_clip(tmp_path / f"{name}.mp4", frames, 30)
        os.utime(clip, (now, now - 60 + written_s))
        coopd("analyze", clip)
    [event] = rows(coopd("events", "--kind", "person_down", "--format", "json"))
    assert event["file"].endswith("fall.mp4")


def test_a_bad_file_in_the_middle_costs_only_itself(config, coopd, fall, tmp_path):
    files = cut(fall, tmp_path / "in", 2)
    files[3].write_bytes(b"not a video")
    done = coopd("analyze", "--source", SOURCE, *files, "--format", "json", status=1)
    assert len(rows(done)) == len(files) - 1
    assert [row["kind"] for row in rows(coopd("events", "--format", "json"))] == ["person_down"]


def test_exports_and_tracks_run_across_the_files(config, coopd, fall, tmp_path):
    files = cut(fall, tmp_path / "in", 3, overlap_s=1)
    coopd("analyze", "--source", SOURCE, *files, "--tracks-dir", tmp_path / "tracks")
    coopd("events", "export", 1, "--margin", 60, "--output", tmp_path / "fall.mp4")
    with av.open(tmp_path / "fall.mp4") as whole, av.open(fall) as original:
        assert whole.streams.video[0].frames == original.streams.video[0].frames
    for track in (tmp_path / "tracks").iterdir():
        lines = [line.split(",") for line in track.read_text().split()]
        assert {line[1] for line in lines} == {"1"}
        assert int(lines[-1][0]) <= 4 * 30


def test_the_best_shot_names_the_file_that_shows_it(config, coopd, videos, tmp_path):
    files = cut(videos / "gate/intel-walk-man.mp4", tmp_path / "in", 2)
    coopd("analyze", "--source", SOURCE, *files)
    [passage] = rows(coopd("passages", "--verdict", "cooperative", "--format", "json"))
    assert passage["best_shot"]["file"] > passage["file"]
    assert passage["best_shot"]["time_s"] < 2
    [shot] = rows(coopd("shots", "export", tmp_path / "shots", "--format", "json"))
    assert (
        len(json.loads(coopd("inspect", shot["picture"], "--format", "json").stdout)["faces"]) == 1
    )


def test_an_erasure_takes_the_whole_visit_and_what_follows_of_it(pipeline, coopd, fall, tmp_path):
    *early, last = cut(fall, tmp_path / "in", 4)
    analysed(pipeline, [early])
    [erased] = rows(coopd("erase", "--person", 1, "--format", "json"))
    assert erased["out_of_reach"][:2] == [f"the video {file}" for file in early]
    assert analysed(pipeline, [[last]]) == {}
    for file in early:
        file.unlink()
    assert analysed(pipeline, [[last]]) == {}


def test_a_stream_can_be_forked_with_every_built_in_plugin(models, videos):
    pipeline = Pipeline(from_table({"plugins": {"enable": ["garments"]}}), threads=1)
    frames = list(read_frames(videos / "face/intel/head-pose-face-detection-male.from-gif.mp4"))
    plain, forked = pipeline.open(None), pipeline.open(None)
    for frame in frames[:20]:
        assert forked.process(frame) == plain.process(frame)
    assert forked.fork().close()[0].open is False
    rest = [[*stream.process_all(frames[20:]), *stream.close()] for stream in (plain, forked)]
    assert rest[0] == rest[1]
