"""A track's life, step by step, with a few boxes."""

from dataclasses import replace

import pytest

from coopd.api import Box
from coopd.tracking.parameters import FITTED
from tests.tracking.stage import BLUE, GREEN, RED, SIZE, STEP_S, Figure, Stage, standing


def walk(start_x, speed, **rest):
    return lambda t: [Figure(standing(start_x + speed * t), **rest)]


def together(*scripts):
    return lambda t: [figure for script in scripts for figure in script(t)]


def test_a_track_is_tentative_then_confirmed_then_lost_then_confirmed_again():
    stage = Stage()
    while not stage.states:
        stage.step(Figure(standing(60 + 10 * stage.index)))
    assert stage.states == ["tentative"]
    stage.play(1.5, walk(60 + 10 * stage.index, 80))
    assert stage.states == ["confirmed"]
    stage.play(1)
    assert stage.states == ["lost"]
    stage.play(1, walk(60 + 10 * stage.index, 80))
    assert stage.states == ["confirmed"]
    assert len(stage.passages()) == 1


@pytest.mark.parametrize(("hidden_s", "passages"), [(1.5, 1), (3, 2)])
def test_someone_hidden_keeps_their_passage_for_lost_s(hidden_s, passages):
    stage = Stage(lost_s=2.5)
    stage.play(2, walk(40, 50))
    stage.play(hidden_s)
    stage.play(2, walk(140 + 50 * hidden_s, 50))
    assert len(stage.passages()) == passages


def test_one_detection_is_no_passage():
    stage = Stage()
    while not stage.states:
        stage.step(Figure(standing(200), score=0.9999))
    stage.play(3)
    assert stage.states == []
    assert stage.passages() == stage.passages(scenery=True) == []


def test_a_newcomer_is_reported_from_before_their_first_detection():
    stage = Stage()
    stage.play(1)
    stage.play(0.25, walk(100, 80, score=0))
    stage.play(2, walk(120, 80))
    [passage] = stage.passages()
    assert not passage[0].detected
    assert passage[0].box.centre[0] < 135


def test_frames_come_out_in_order_and_only_a_little_late():
    stage = Stage()
    stage.play(3, walk(40, 80))
    assert stage.index - len(stage.results) <= FITTED.lag_s / STEP_S + 1
    stage.passages()
    assert [result.frame.index for result in stage.results] == list(range(stage.index))


def test_weak_detections_continue_a_track_but_start_none():
    stage = Stage()
    stage.play(2, walk(40, 60, score=0.5))
    assert stage.states == []
    stage.play(1.5, walk(160, 60))
    stage.play(2, walk(250, 60, score=0.6))
    [passage] = stage.passages()
    assert passage[-1].box.centre[0] > 350


@pytest.mark.parametrize("colours", [(RED, BLUE), (RED, RED)])
def test_two_who_cross_keep_their_passages_even_if_dressed_alike(colours):
    stage = Stage()
    stage.play(5, together(walk(440, -80, colour=colours[0]), walk(40, 80, colour=colours[1])))
    travels = [seen[-1].box.centre[0] - seen[0].box.centre[0] for seen in stage.passages()]
    assert sorted(travels) == pytest.approx([-380, 380], abs=40)


def test_two_who_meet_and_turn_back_are_told_apart_by_their_looks():
    def meet(t):
        apart = 80 * abs(t - 2.5)
        return [Figure(standing(240 + apart), BLUE), Figure(standing(240 - apart, 182), RED)]

    stage = Stage()
    stage.play(5, meet)
    sides = [(seen[0].box.x1 > 240, seen[-1].box.x1 > 240) for seen in stage.passages()]
    assert sorted(sides) == [(False, False), (True, True)]


def test_legs_that_pass_behind_something_keep_their_place():
    def legless(t):
        box = standing(200 + 80 * t)
        return [Figure(box, detected=replace(box, y2=box.centre[1]))]

    stage = Stage()
    stage.play(2, walk(40, 80))
    stage.play(1, legless)
    [passage] = stage.passages()
    assert min(seen.box.height for seen in passage) > 105


def test_someone_who_drops_to_the_floor_keeps_their_passage_though_the_detector_loses_them():
    stage, lying = Stage(), Box(160, 205, 280, 245)
    stage.play(2, walk(40, 80))
    stage.play(20, lambda t: [Figure(lying, score=0, close_up=True)])
    assert stage.states == ["confirmed"]
    [passage] = stage.passages()
    assert passage[-1].box.iou(lying) > 0.8


def test_foreground_that_no_close_up_shows_to_be_a_person_does_not_keep_a_passage():
    stage = Stage()
    stage.play(2, walk(40, 80))
    stage.play(20, lambda t: [Figure(Box(160, 205, 280, 245), score=0)])
    assert stage.states == []


def test_a_runner_is_looked_for_more_often_than_a_walker():
    walker, runner = (Stage().play(1.5, walk(30, speed)) for speed in (80, 230))
    assert runner > walker


def test_no_box_stays_on_the_floor_when_someone_who_stood_there_is_gone():
    stage = Stage()
    stage.play(2, walk(40, 80))
    stage.play(4, walk(200, 0))
    gone = stage.index
    stage.play(8)
    assert stage.states == []
    assert max(r.frame.index for r in stage.results if r.sightings) < gone


def test_someone_who_walks_out_is_outside_and_then_forgotten():
    stage = Stage()
    stage.play(4, walk(300, 80))
    assert stage.states == ["outside"]
    stage.play(5)
    assert stage.states == []
    assert [number for result in stage.results for number in result.ended] == [1]


@pytest.mark.parametrize(
    ("away_s", "colour", "numbers"),
    [(0, RED, [(1, 1)]), (0, BLUE, [(1, 1), (2, 2)]), (8, RED, [(1, 1), (2, 1)])],
)
def test_who_comes_in_where_someone_left(away_s, colour, numbers):
    stage = Stage()
    stage.play(3, walk(300, 80))
    stage.play(away_s + STEP_S)
    stage.play(4, walk(540, -80, colour=colour))
    assert [(seen[-1].passage, seen[-1].person) for seen in stage.passages()] == numbers


def test_someone_who_is_soon_back_by_the_other_side_is_the_same_person():
    stage = Stage()
    stage.play(3, walk(300, 80))
    stage.play(3, walk(-20, 80))
    assert [(seen[-1].passage, seen[-1].person) for seen in stage.passages()] == [(1, 1), (2, 1)]


def test_a_poster_stays_static_and_in_place_while_someone_walks_past_it():
    poster = Figure(standing(240), GREEN)
    stage = Stage([poster])
    stage.play(3, lambda t: [poster])
    assert stage.states == ["static"]
    stage.play(5, lambda t: [poster, Figure(standing(40 + 80 * t, 185), RED)])
    [walker], [still] = stage.passages(), stage.passages(scenery=True)
    assert walker[0].box.x1 < 80
    assert min(seen.box.iou(poster.box) for seen in still) > 0.8


def test_a_figure_that_was_always_there_is_a_person_once_it_moves():
    stage = Stage([Figure(standing(240))])
    stage.play(3, walk(240, 0))
    stage.play(2, walk(240, 60))
    assert stage.states == ["confirmed"]
    assert len(stage.passages()) == 1


@pytest.mark.parametrize(("opacity", "speed", "people"), [(0.3, 0, 1), (0.3, 50, 2), (1, 0, 2)])
def test_a_faint_double_that_goes_nowhere_is_a_reflection(opacity, speed, people):
    stage = Stage()
    stage.play(1.5, walk(440, -40))
    stage.play(3, together(walk(380, -40), walk(60, speed + 5, opacity=opacity)))
    assert len(stage.passages()) == people


def approaching(t, x_m):
    """In perspective, under a camera 2.4 m up. They pass beneath it after 3.6 s."""
    px_per_m = 420 / (5.2 - 1.1 * t)
    x, top = SIZE[0] / 2 + x_m * px_per_m, 20 + 0.7 * px_per_m
    return Box(x - 0.28 * px_per_m, top, x + 0.28 * px_per_m, top + 1.7 * px_per_m)


@pytest.mark.parametrize("face", [True, False])
def test_each_of_a_queue_has_a_passage_of_their_own(face):
    def queue(t):
        members = [(t - 2.4, 0.1, GREEN), (t - 1.2, -0.1, BLUE), (t, 0.1, RED)]
        return [Figure(approaching(age, x), c, face=face) for age, x, c in members if 0 < age < 4]

    stage = Stage()
    stage.play(7, queue)
    passages = stage.passages()
    assert len(passages) == 3
    for seen in passages:
        tops = [each.box.y1 for each in seen]
        assert tops[-1] > tops[0] + 100
        assert any(each.face for each in seen) == face
    for result in stage.results:
        faces = [seen.face for seen in result.sightings if seen.face]
        assert len(set(faces)) == len(faces)


def test_a_face_carries_a_track_that_the_detector_has_lost():
    stage = Stage()
    stage.play(3.7, lambda t: [Figure(approaching(t, 0), face=True, score=0.99 * (t < 2.6))])
    assert stage.states == ["confirmed"]
    [passage] = stage.passages()
    assert passage[-1].box.y1 == pytest.approx(approaching(3.6, 0).y1, abs=20)
