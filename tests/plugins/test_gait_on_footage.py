"""Gait with the real detector, tracker and skeleton. `benchmarks.body` runs every clip."""

from itertools import takewhile

import pytest

from benchmarks.body import STATED, Bench, pets09_speed_error
from coopd.sources.decode import read_frames
from testbed.body_scenes import SCENES, at_rate, walker_through
from testbed.clips import PETS09
from testbed.copies import Copy


@pytest.fixture(scope="module")
def bench(models, videos):
    return Bench()


@pytest.mark.parametrize(
    "fps", [5, pytest.param(10, marks=pytest.mark.slow), pytest.param(25, marks=pytest.mark.slow)]
)
@pytest.mark.parametrize(
    ("clip", "kinds"),
    [
        ("falls/urfall/fall-17-cam0.mp4", {"person_down"}),
        ("falls/gmdcsa24/s1_fall_15.mp4", {"person_down"}),
        ("falls/urfall/adl-01-cam0.mp4", set()),
        ("gait/weizmann/daria_run.mp4", {"running"}),
        ("gait/kth/person09_running_d1_uncomp.avi", {"running"}),
        ("gait/kth/person07_walking_d2_uncomp.avi", set()),
    ],
)
def test_a_clip_gives_its_events_at_any_rate(bench, videos, clip, kinds, fps):
    assert set(bench.ours(at_rate(read_frames(videos / clip), fps)).kinds) == kinds


@pytest.mark.parametrize("name", SCENES)
def test_composed_scenes(bench, name):
    frames, kinds = SCENES[name]
    assert bench.ours(frames(), STATED if STATED in name else None).kinds == kinds


@pytest.mark.parametrize("fov_deg", [40, 110])
def test_a_brisk_walker_is_no_runner_through_any_lens(bench, fov_deg):
    assert bench.ours(walker_through(fov_deg, "toward", 1.7)).kinds == []


@pytest.mark.parametrize(
    ("clip", "kinds"),
    [
        ("montreal-fall", {"person_down"}),
        ("umn-plaza-running", {"running"}),
        ("umn-lawn-running", {"running"}),
        ("cdnet-pedestrians", set()),
    ],
)
def test_unfamiliar_views(bench, videos, clip, kinds):
    assert set(bench.ours(read_frames(videos / f"views/{clip}.mp4")).kinds) == kinds


def test_legs_that_are_guessed_from_overhead_show_no_run(bench, videos):
    frames = read_frames(Copy(videos / "views/overhead-hall.mp4", "later").file())
    assert bench.ours(takewhile(lambda frame: frame.time_s < 5, frames)).kinds == []


@pytest.mark.slow
def test_speeds_on_pets09_without_its_calibration(bench):
    answer = bench.ours(read_frames(PETS09))
    assert pets09_speed_error(answer) <= 0.15
    assert answer.kinds == []
