import numpy as np
import pytest

from coopd.api import Box, Frame
from coopd.api.backends import Detection
from coopd.colours.assignment import TorsoFrame
from coopd.colours.study import study_of
from coopd.colours.torso import Torso, read_torsos
from coopd.errors import CoopdError

RED, BLUE, BETWEEN = (55, 60, 40), (35, 10, -50), (45, 35, -5)
LEFT, RIGHT = Box(0, 0, 40, 100), Box(300, 0, 340, 100)


def scene(colours):
    """Two people who stand still, with a pair of colours for each tenth of a second."""
    return [
        TorsoFrame(at + 1, at / 10, [Torso(LEFT, left, False), Torso(RIGHT, right, False)])
        for at, (left, right) in enumerate(colours)
    ]


def summary(study):
    return [(s.first_frame, s.last_frame, s.person, s.other, s.reasons) for s in study.stretches]


def test_clear_colours_are_counted_and_numbered_lightest_first():
    study = study_of(scene([(BLUE, RED)] * 20), people=None)
    assert [moment.people for moment in study.moments] == [{1: RIGHT, 2: LEFT}] * 20
    assert study.stretches == []


def test_two_who_both_look_red_still_get_a_number_each():
    study = study_of(scene([(RED, BLUE)] * 40 + [(RED, (50, 45, 20))]), people=2)
    assert study.moments[-1].people == {1: LEFT, 2: RIGHT}


def test_a_toss_up_is_one_stretch_that_names_both():
    study = study_of(scene([(RED, BLUE)] * 40 + [(BETWEEN, BETWEEN)] * 3 + [(RED, BLUE)] * 40), 2)
    assert (41, 43, 1, 2, ("similar_colours",)) in summary(study)


def test_numbers_that_trade_places_are_a_jump():
    study = study_of(scene([(RED, BLUE)] * 20 + [(BLUE, RED)] * 2 + [(RED, BLUE)] * 20), 2)
    assert summary(study) == [(21, 23, 1, 2, ("jump",))]


def test_too_few_colours_are_refused():
    with pytest.raises(CoopdError, match="only 2 torso colours for 3 people"):
        study_of(scene([(RED, BLUE)] * 5), people=3)
    with pytest.raises(CoopdError, match="nobody"):
        study_of([TorsoFrame(1, 0, [])], people=None)


def test_the_colour_comes_from_the_mask_and_not_from_what_is_behind():
    picture = np.full((200, 200, 3), (0, 255, 0), np.uint8)
    picture[:, :10] = 255, 0, 0
    mask = np.array([[1, 0, 0, 0]], np.uint8)
    behind, in_front = Detection(LEFT, 1, mask=mask), Detection(Box(15, 10, 55, 120), 1)
    red, green = read_torsos(Frame.of(picture), [behind, in_front])
    assert red.colour == pytest.approx((53, 80, 67), abs=1)
    assert (red.hidden, green.hidden) == (True, False)


def test_the_torso_of_someone_cut_at_the_waist_is_not_their_face():
    picture = np.full((100, 100, 3), 255, np.uint8)
    picture[50:] = 0
    [torso] = read_torsos(Frame.of(picture), [Detection(Box(0, 0, 85, 100), 1)])
    assert torso.colour[0] == 0
