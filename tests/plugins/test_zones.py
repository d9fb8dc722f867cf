import pytest

from coopd.api import Box, View, Zone
from coopd.testing import Actor, play
from coopd_plugins.zones import Zones

LEFT_HALF = View(zones=(Zone("path", "authorised", ((0, 0), (0.5, 0), (0.5, 1), (0, 1))),))
INSIDE, OUTSIDE = Box(100, 200, 200, 500), Box(900, 200, 1000, 500)


def stray(from_s, to_s, end_s):
    return Actor(lambda t: OUTSIDE if from_s <= t < to_s else INSIDE, end_s=end_s)


@pytest.mark.parametrize("fps", [5, 10, 25])
@pytest.mark.parametrize(
    ("actor", "events"),
    [(stray(0, 1, 10), 0), (stray(2, 4, 10), 0), (stray(2, 4, 5), 1), (stray(5, 11, 60), 1)],
    ids=["first step", "a fifth", "two fifths", "six seconds running"],
)
def test_time_outside_decides(actor, events, fps):
    assert play(Zones, actor, view=LEFT_HALF, fps=fps).kinds == ["out_of_zone"] * events


def test_a_passage_gives_one_event_dated_from_the_first_step_outside():
    actor = Actor(lambda t: OUTSIDE if t % 20 >= 10 else INSIDE, end_s=60)
    [event] = play(Zones, actor, view=LEFT_HALF).events
    assert event.start_s == pytest.approx(10, abs=0.2)


def test_with_no_authorised_zone_there_is_no_event():
    assert play(Zones, Actor(OUTSIDE)).events == []


def test_hidden_feet_are_not_a_position():
    cut_by_the_edge = Actor(Box(900, 300, 1100, 720))
    assert play(Zones, cut_by_the_edge, view=LEFT_HALF).events == []
    in_front = Actor(Box(880, 250, 1030, 680))
    assert [e.passage for e in play(Zones, Actor(OUTSIDE), in_front, view=LEFT_HALF).events] == [2]
