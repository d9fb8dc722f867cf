"""When the detector runs, and on how many pixels."""

from tests.tracking.stage import BLUE, Figure, Stage, standing


def walking(speed, seconds=3):
    stage = Stage()
    stage.play(1, lambda t: [Figure(standing(40 + speed * t))])
    return stage, stage.play(seconds, lambda t: [Figure(standing(40 + speed * (t + 1)))])


def test_an_empty_scene_is_searched_once_and_motion_calls_the_next_pass_at_once():
    stage = Stage()
    stage.play(2)
    assert stage.play(30) == 0
    assert stage.play(0.5, lambda t: [Figure(standing(100 + 80 * t))]) > 0


def test_the_faster_someone_goes_the_more_often_they_are_detected():
    stroll, walk, run = walking(15)[1], walking(90)[1], walking(220, seconds=0.75)[1]
    assert stroll < walk <= Stage.passes_per_s < run


def test_someone_motionless_is_seldom_detected():
    stage, _ = walking(50)
    stage.play(3, lambda t: [Figure(standing(240))])
    assert stage.play(20, lambda t: [Figure(standing(240))]) <= 0.25
    assert stage.states == ["confirmed"]


def test_motion_that_is_nobody_earns_ever_fewer_passes():
    def flag(t):
        return [Figure(standing(60 + t * 97 % 360), BLUE, score=0)]

    stage = Stage()
    assert stage.play(3, flag) > 1.5 * stage.play(20, flag) > 0


def test_small_people_get_a_larger_picture():
    def side_px(height):
        stage = Stage()
        stage.play(4, lambda t: [Figure(standing(40 + height * t / 2, height=height))])
        return stage.searches[-1][1].side_px

    assert side_px(200) == 320 < side_px(70) == 512
