import math
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coopd.api import Box, Line, Schedule, View, Zone
from coopd.config.load import from_table
from coopd.errors import CoopdError
from coopd.testing import Actor, play
from coopd_plugins.counting import Counting, Fix, LineProgress
from coopd_plugins.tailgating import Tailgating
from coopd_plugins.zones import Zones

DOOR = Line("door", (0.5, 0.0), (0.5, 1.0))
THRESHOLD = Line("threshold", (0.0, 0.5), (1.0, 0.5))
TOKYO = ZoneInfo("Asia/Tokyo")
NIGHTS = Schedule.parse(["Mon-Fri 18:00-07:00"])


def walker(x, y=lambda t: 600, **more):
    return Actor(lambda t: Box(x(t) - 40, y(t) - 200, x(t) + 40, y(t)), **more)


def ways(*actors, lines=(DOOR,), **more):
    outcome = play(Counting, *actors, view=View(lines=lines, time_zone="Asia/Tokyo"), **more)
    return [each.direction for passage in outcome.passages for each in passage.crossings]


def test_left_to_right_is_in_across_a_line_drawn_top_to_bottom():
    assert ways(walker(lambda t: 200 + 90 * t)) == ["in"]
    assert ways(walker(lambda t: 1100 - 90 * t)) == ["out"]
    assert ways(walker(lambda t: 900 - 120 * abs(t - 5))) == ["in", "out"]


def test_the_swaying_head_of_someone_near_crosses_nothing():
    assert ways(Actor(lambda t: Box.around((640 + 8 * math.sin(3 * t), 400), 100, 400))) == []


def test_someone_who_sways_on_the_line_crosses_once():
    assert ways(walker(lambda t: min(400 + 120 * t, 640 + 6 * math.sin(9 * t)) + 99 * (t > 9))) == [
        "in"
    ]


def test_walking_round_the_end_of_a_line_is_no_crossing():
    assert ways(walker(lambda t: 200 + 90 * t), lines=(Line("short", (0.5, 0), (0.5, 0.5)),)) == []


def test_those_whose_feet_never_show_are_counted_by_their_heads_and_once():
    assert ways(Actor(lambda t: Box(500, 100 + 40 * t, 700, 720)), lines=(THRESHOLD,)) == ["out"]
    leaving = Actor(lambda t: Box(500, 500 - 48 * t, 700 - 10 * t, min(1000 - 70 * t, 720)))
    assert ways(leaving, lines=(THRESHOLD,)) == ["in"]


def test_a_near_head_does_not_cross_a_line_that_is_known_to_be_on_the_floor():
    far = walker(lambda t: 200, lambda t: 250 + 30 * t)
    near = Actor(lambda t: Box(500, 40 * t - 300, 700, 720), start_s=10, end_s=20)
    assert ways(far, near, lines=(THRESHOLD,)) == ["out"]


@given(st.lists(st.integers(0, 1280).filter(lambda x: x != 640), min_size=2), st.data())
def test_a_passage_that_was_split_counts_as_the_whole_does(xs, data):
    def walked(fixes):
        progress = LineProgress()
        for fix in fixes:
            progress.move(fix)
        return progress

    fixes = [Fix(DOOR, "feet", (x, 300), x > 640, t, True, (1280, 720)) for t, x in enumerate(xs)]
    cut = data.draw(st.integers(1, len(xs) - 1))
    (earlier := walked(fixes[:cut])).absorb(walked(fixes[cut:]))
    assert earlier.crossings == walked(fixes).crossings
    net = sum(1 if each.direction == "in" else -1 for each in earlier.crossings)
    assert net == (xs[-1] > 640) - (xs[0] > 640)


@pytest.mark.parametrize(
    ("day", "hour", "is_armed"), [(2, 12, False), (2, 23, True), (7, 3, True), (8, 3, False)]
)
def test_lines_and_zones_are_in_force_only_while_armed(day, hour, is_armed):
    date, crossing = datetime(2026, 3, day, hour, tzinfo=TOKYO), walker(lambda t: 200 + 90 * t)
    assert (
        ways(crossing, lines=(Line("door", DOOR.start, DOOR.end, NIGHTS),), date=date)
        == ["in"] * is_armed
    )

    def kinds(*zones):
        return play(
            Zones, crossing, view=View(zones=zones, time_zone="Asia/Tokyo"), date=date
        ).kinds

    corner, everywhere = ((0, 0), (0.1, 0), (0, 0.1)), ((0, 0), (1, 0), (1, 1), (0, 1))
    assert kinds(Zone("yard", "authorised", corner, armed=NIGHTS)) == ["out_of_zone"] * is_armed
    quiet = Zone("quiet", "ignore", everywhere, frozenset({"out_of_zone"}), NIGHTS)
    assert kinds(Zone("yard", "authorised", corner), quiet) == ["out_of_zone"] * (not is_armed)


def test_the_configuration_names_a_schedule_that_it_cannot_use():
    def load(**zone):
        table = {"role": "authorised", "polygon": [[0, 0], [1, 0], [1, 1]], **zone}
        source = {"camera": "rtsp://127.0.0.1/", "time_zone": "Asia/Tokyo", "zones": {"z": table}}
        return from_table({"sources": {"gate": source}})

    assert load(armed=["Mon-Fri 18:00-07:00"]).view("gate").zones[0].armed == NIGHTS
    with pytest.raises(CoopdError, match=r"zones\.z\.armed: no day is called 'fry'"):
        load(armed=["Mon-Fry"])
    with pytest.raises(CoopdError, match="always in force"):
        load(role="privacy", armed=["Sat"])


def test_only_someone_close_behind_and_going_in_is_tailgating():
    def behind(gap_s, speed=90):
        return walker(lambda t: 640 + speed * (t - gap_s - 4), start_s=gap_s, end_s=gap_s + 8)

    actors = behind(0), behind(1), behind(6), behind(6.5, -90), behind(7, -90)
    [event] = play([Counting, Tailgating], *actors, view=View(lines=(DOOR,))).events
    assert (event.kind, event.passage) == ("tailgating", 2)
    assert event.details == {"line": "door", "direction": "in", "gap_s": 1.0, "leader": 1}
