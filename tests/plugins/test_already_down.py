"""Streams that start with someone on the floor, or with someone who sits."""

import math

import pytest

from benchmarks.floor import is_down


@pytest.mark.parametrize(
    "clip", ["urfall/fall-05-cam0", "urfall/fall-17-cam0", "gmdcsa24/s1_fall_14"]
)
def test_someone_on_the_floor_is_found(models, videos, clip):
    assert is_down(videos / f"falls/{clip}.mp4", math.inf)


@pytest.mark.parametrize(
    ("clip", "time_s"),
    [
        ("falls/gmdcsa24/s3_adl_15", 2),
        ("falls/gmdcsa24/s3_adl_20", 4),
        ("falls/urfall/fall-03-cam0", 0),
        ("gate/intel-pause-man", 8),
    ],
    ids=["sits on the floor", "sits on a bed", "office chairs", "head and shoulders"],
)
def test_these_are_not_down(models, videos, clip, time_s):
    assert not is_down(videos / f"{clip}.mp4", time_s)
