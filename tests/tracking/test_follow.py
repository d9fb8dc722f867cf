"""The tracking stage as a whole, on drawn figures that a stand-in finds by their colour."""

import itertools

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coopd.api import Box, Frame
from coopd.api.backends import Detection
from coopd.engine.budget import sample
from coopd.perception.turned import turn_box
from coopd.tracking.parameters import FITTED

RED, BLUE = (200, 30, 30), (30, 30, 200)
SIZE = 320, 240


class ColourDetector:
    confident_score, passes_per_s = 0.9, 2.0

    def __init__(self, extra=lambda frame: []):
        self._extra = extra

    def detect(self, frame, search):
        found = []
        for colour in (RED, BLUE):
            stats = cv2.connectedComponentsWithStats(cv2.inRange(frame.rgb(), colour, colour))[2]
            found += [
                Detection(Box(x, y, x + w, y + h), 0.99) for x, y, w, h, _ in stats[1:].tolist()
            ]
        return found + self._extra(frame)


def film(figures, seconds, fps=15, size=SIZE):
    """`figures(time_s)` gives colours and boxes, the farthest first."""
    for index in range(round(seconds * fps)):
        picture = np.full((size[1], size[0], 3), 140, np.uint8)
        for colour, box in figures(index / fps):
            x1, y1, x2, y2 = (round(edge) for edge in box.xyxy)
            cv2.rectangle(picture, (x1, y1), (x2, y2), colour, cv2.FILLED)
        yield Frame.of(picture, index, index / fps)


def walker(time_s, start_x=-40, speed=60, y=120):
    return Box.around((start_x + speed * time_s, y), 28, 80)


@given(st.lists(st.floats(0.001, 2), min_size=1, max_size=200), st.floats(2, 30))
def test_sampling_starts_at_once_and_stays_under_the_rate(steps_s, rate_hz):
    times_s = list(itertools.accumulate(steps_s))
    frames = [Frame(index, time_s, SIZE, None) for index, time_s in enumerate(times_s)]
    chosen = list(sample(frames, rate_hz))
    assert chosen[0] == frames[0]
    assert len(chosen) <= 3 + rate_hz * (times_s[-1] - times_s[0])


@given(st.sampled_from([1, -1]), st.integers(0, 200), st.integers(0, 100))
def test_a_box_turns_with_its_pixels(turns, x, y):
    picture = np.zeros(SIZE[::-1], np.uint8)
    picture[y : y + 50, x : x + 20] = 1
    left, top, width, height = cv2.boundingRect(np.rot90(picture, turns).copy())
    assert turn_box(Box(x, y, x + 20, y + 50), SIZE, turns) == Box(
        left, top, left + width, top + height
    )


@pytest.mark.parametrize("fps", [5, 15, 30])
def test_boxes_between_passes_are_true(followed, fps):
    outcome = followed(film(lambda t: [(RED, walker(t))], 8, fps), ColourDetector())
    [passage] = outcome.alive
    inside = [(t, seen) for t, seen in passage if 1.2 < t < 5.5]
    assert sum(seen.detected for _, seen in inside) < len(inside) / 2
    assert min(seen.box.iou(walker(t)) for t, seen in inside) > 0.75


def test_two_who_cross_keep_their_passages(followed):
    def crossing(t):
        return [(BLUE, walker(t, 360, -60, 115)), (RED, walker(t))]

    outcome = followed(film(crossing, 6), ColourDetector())
    travels = [seen[-1][1].box.centre[0] - seen[0][1].box.centre[0] for seen in outcome.alive]
    assert sorted(np.sign(travels)) == [-1, 1]
    assert min(map(abs, travels)) > 250


def test_a_stray_detection_and_a_part_of_a_body_are_no_passages(followed):
    def strays(frame):
        body = walker(frame.time_s)
        trunk = Detection(Box(body.x1, body.y1, body.x2, body.centre[1]), 0.92)
        return [trunk, Detection(Box(10, 180, 40, 235), 0.95)] if 2 < frame.time_s < 2.6 else []

    outcome = followed(film(lambda t: [(RED, walker(t))], 6), ColourDetector(strays))
    assert len(outcome.passages) == 1


def test_an_empty_scene_is_searched_only_at_first_and_still_keeps_time(followed):
    outcome = followed(film(lambda t: [], 30), ColourDetector())
    assert max(outcome.passes_s) < 1
    assert (outcome.times_s[0], outcome.times_s[-1]) == (0, 449 / 15)
    assert 0.5 < np.diff(outcome.times_s)[:-1].min() <= np.diff(outcome.times_s).max() <= 1


def test_overload_lowers_the_rates_and_keeps_the_passage(followed):
    usual, slowed = (
        followed(film(lambda t: [(RED, walker(t))], 6), ColourDetector(), pace=pace)
        for pace in (1, 0.5)
    )
    assert len(slowed.alive) == 1
    assert len(slowed.passes_s) < 0.7 * len(usual.passes_s)
    assert len(slowed.times_s) < 0.7 * len(usual.times_s)


def test_a_crowd_is_capped(followed):
    places = itertools.product(range(15, 630, 30), range(40, 470, 80))
    crowd = [(RED, Box.around(place, 16, 60)) for place in places]
    outcome = followed(film(lambda t: crowd, 1, size=(640, 480)), ColourDetector())
    assert len(outcome.passages) == FITTED.max_tracks < len(crowd)


@pytest.mark.parametrize(("size", "seconds"), [((2, 2), 1), ((640, 8), 1), (SIZE, 0), (SIZE, 0.07)])
def test_tiny_and_empty_streams_pass(followed, size, seconds):
    outcome = followed(film(lambda t: [(RED, walker(t, 0))], seconds, size=size), ColourDetector())
    assert bool(outcome.times_s) == bool(seconds)


@pytest.mark.parametrize(
    ("settings", "persons"),
    [({}, [1, 2, 1]), ({"forget_after_s": 5.0}, [1, 2, 3]), ({"gallery_size": 1}, [1, 2, 3])],
)
def test_the_gallery_is_bounded_and_forgets(followed, settings, persons):
    def visits(t):
        return [([RED, BLUE, RED][int(t // 12)], walker(t % 12))]

    assert followed(film(visits, 36, 8), ColourDetector(), **settings).persons == persons


@pytest.mark.parametrize("tracker", ["botsort", "centroid"])
def test_the_baselines_are_selectable(followed, tracker):
    outcome = followed(film(lambda t: [(RED, walker(t, 20))], 4), ColourDetector(), tracker=tracker)
    assert len(outcome.alive) == 1
    assert outcome.passes_s[-10:] == outcome.times_s[-10:]


def test_someone_who_fills_much_of_the_picture_at_once_is_no_scenery(followed):
    near = Box(90, 40, 240, 239)
    outcome = followed(film(lambda t: [(RED, near)] if t > 2 else [], 4), ColourDetector())
    [passage] = outcome.passages.values()
    assert not any(seen.scenery for _, seen in passage)
