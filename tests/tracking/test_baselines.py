import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coopd.api import Box, Frame
from coopd.api.backends import Detection
from coopd.tracking.baselines.botsort import BotSort
from coopd.tracking.baselines.centroid import CentroidTracker

BLANK = np.zeros((48, 64, 3), np.uint8)
both = pytest.mark.parametrize("kind", [BotSort, CentroidTracker])


def at(x, score=0.9):
    return Detection(Box.around((x, 100), 40, 100), score)


def follow(kind, scenes, rate_hz=10):
    tracker = kind(confident_score=0.5, lost_s=1.0)
    return [tracker.update(Frame.of(BLANK, i, i / rate_hz), each) for i, each in enumerate(scenes)]


def ids(results):
    return {track for result in results for track in result.matched}


@both
@pytest.mark.parametrize("rate_hz", [5, 25])
@pytest.mark.parametrize(("hidden_s", "expected"), [(0.6, {1}), (1.4, {1, 2})])
def test_a_track_outlives_only_a_short_absence(kind, rate_hz, hidden_s, expected):
    results = follow(
        kind, [[at(50)]] * 3 + [[]] * round(hidden_s * rate_hz) + [[at(55)]] * 3, rate_hz
    )
    assert ids(results) == expected
    assert [track for result in results for track in result.ended] == sorted(expected)[:-1]


@pytest.mark.parametrize(("kind", "ends_right"), [(BotSort, 1), (CentroidTracker, 2)])
def test_only_botsort_keeps_two_people_apart_through_a_crossing(kind, ends_right):
    scenes = [[at(10 * step), at(290 - 10 * step)] for step in range(30)]
    assert follow(kind, scenes)[-1].matched[ends_right] is scenes[-1][0]


def test_a_weak_detection_continues_a_track_and_a_lone_one_starts_none():
    results = follow(BotSort, [[at(50)], [at(52, 0.2), at(200, 0.2), at(300)], [at(54)]])
    assert [list(result.matched) for result in results] == [[1], [1], [1]]


def test_botsort_takes_out_a_pan_of_the_camera():
    noise = np.random.default_rng(0).integers(0, 256, (30, 50, 3), np.uint8)
    scene = cv2.resize(noise, (800, 480), interpolation=cv2.INTER_CUBIC)
    tracker = BotSort(confident_score=0.5, lost_s=1.0)
    results = [
        tracker.update(Frame.of(scene[:, pan : pan + 640].copy(), i, i / 10), [at(300 - pan)])
        for i, pan in enumerate([0, 0, 36, 36])
    ]
    assert [list(result.matched) for result in results] == [[1]] * 4


@both
@given(
    scenes=st.lists(
        st.lists(st.builds(at, st.floats(0, 300), st.floats(0.1, 1)), max_size=4), max_size=25
    )
)
def test_no_detection_has_two_tracks_and_no_id_returns(kind, scenes):
    ended = set()
    for result in follow(kind, scenes, rate_hz=4):
        assert len(set(result.matched.values())) == len(result.matched)
        assert ended.isdisjoint(result.ended)
        ended.update(result.ended)
        assert ended.isdisjoint(result.matched)
