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


@pytest.mark.parametrize(
    ("left", "kinds", "share"),
    [(900, ["out_of_zone"], 1), (100, [], 0), (540, [], None)],
    ids=["far outside", "well inside", "at the zone's edge"],
)
def test_someone_seen_from_the_waist_up_is_placed_only_where_that_is_clear(left, kinds, share):
    outcome = play(Zones, Actor(Box(left, 300, left + 200, 720)), view=LEFT_HALF)
    readings = outcome.passages[0].readings["zones"]
    assert (outcome.kinds, readings["outside_share"]) == (kinds, share)
    assert readings["unknown_s"] == (10 if share is None else 0)


def test_a_zone_drawn_nearly_to_the_lower_border_may_go_on_below_it():
    path = Zone("path", "authorised", ((0.2, 0.3), (0.8, 0.3), (0.8, 0.95), (0.2, 0.95)))
    assert play(Zones, Actor(Box(540, 300, 740, 720)), view=View(zones=(path,))).events == []


def test_feet_behind_someone_may_be_over_the_zones_edge():
    near = View(zones=(Zone("near", "authorised", ((0, 0.72), (1, 0.72), (1, 1), (0, 1))),))
    assert play(Zones, Actor(OUTSIDE), view=near).kinds == ["out_of_zone"]
    assert play(Zones, Actor(OUTSIDE), Actor(Box(880, 250, 1030, 680)), view=near).events == []
