"""The rules on drawn scenes, then the whole pipeline on clips composed from real people."""

import json
import math
from functools import cache

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.garments import TOLERANCE, error, interest
from coopd.api import Box, View, Zone
from coopd.api.readings import SKELETON, Skeleton
from coopd.errors import CoopdError
from coopd.testing import Actor, play
from coopd_plugins.garments.analyzer import Garments
from coopd_plugins.garments.colours import COLOURS, colour_numbers
from coopd_plugins.garments.garment import confidence
from testbed import garment_scenes as scenes

WALL, NAVY, RED, GREEN = (200, 190, 170), (30, 40, 90), (190, 30, 40), (40, 150, 60)
POSE = np.array(
    [
        *[(0, 52), (2, 50), (-2, 50), (5, 51), (-5, 51), (13, 68), (-13, 68), (17, 88), (-17, 88)],
        *[(20, 100), (-20, 100), (8, 110), (-8, 110), (8, 145), (-8, 145), (8, 178), (-8, 178)],
    ],
    np.float32,
)
LEFT_HALF = ((0, 0), (0.5, 0), (0.5, 1), (0, 1))
RIGHT_HALF = ((0.5, 0), (1, 0), (1, 1), (0.5, 1))


def hand(x, time_s):
    """The right of the picture's hand, which sways."""
    return x + 28 + 5 * math.sin(4 * time_s), 100


def shop(shirt, people=((120, NAVY), (190, NAVY)), light=lambda time_s: 1, **options):
    """People arrive at second 1. `shirt` gives the shirt's place and colour, or nothing."""

    def actor(x):
        def skeleton(time_s):
            joints = POSE + np.float32([x, 0])
            joints[9] = hand(x, time_s)
            return Skeleton(joints, np.ones(17, np.float32))

        return Actor(Box(x - 22, 42, x + 22, 182), 1, 12, {SKELETON: skeleton})

    def picture(time_s):
        rgb = np.full((216, 384, 3), WALL, np.uint8)
        for x, clothes in people if time_s >= 1 else ():
            sway = round(2 * math.sin(3 * time_s))
            cv2.rectangle(rgb, (x - 15 + sway, 45), (x + 15 + sway, 180), clothes, -1)
        if shown := shirt(time_s):
            (x, y), colour = shown
            cv2.rectangle(rgb, (round(x) - 14, y), (round(x) + 14, y + 38), colour, -1)
        return (rgb * light(time_s)).astype(np.uint8)

    return play(Garments, *(actor(x) for x, _ in people), picture=picture, **options)


def held(time_s, x=120):
    return (hand(x, time_s), RED) if 3 <= time_s <= 8 else None


def spells(outcome):
    return [(e.passage, e.details["colour"], e.start_s, e.end_s) for e in outcome.events]


def about(time_s):
    return pytest.approx(time_s, abs=0.4)


@pytest.mark.parametrize("fps", [4, 15])
def test_the_holder_gets_it_and_the_neighbour_does_not(fps):
    outcome = shop(held, fps=fps)
    assert spells(outcome) == [(1, "red", about(3), about(8))]
    assert outcome.events[0].details.keys() == {"colour", "zone", "duration_s", "confidence"}
    assert outcome.events[0].details["duration_s"] == about(5)


def test_interest_ends_when_the_garment_is_put_down_by_the_hand():
    outcome = shop(lambda t: (hand(120, min(t, 6.2)), RED) if t >= 3 else None)
    assert spells(outcome) == [(1, "red", about(3), about(6.2))]


def test_holding_it_still_for_a_while_is_one_interest():
    outcome = shop(lambda t: held(5 if 5 < t < 7 else t))
    assert spells(outcome) == [(1, "red", about(3), about(8))]


def test_two_garments_in_turn_are_two_events():
    outcome = shop(lambda t: (hand(120, t), RED if t < 6 else GREEN) if t % 5 >= 2 else None)
    assert spells(outcome) == [(1, "red", about(2), about(5)), (1, "green", about(7), about(10))]


def test_a_garment_that_lay_by_the_other_hand_does_not_start_the_clock():
    def shirt(time_s):
        return ((92, 100), GREEN) if 2 < time_s < 5 else held(time_s) if time_s >= 5 else None

    assert spells(shop(shirt)) == [(1, "red", about(5), about(8))]


@pytest.mark.parametrize(
    "shirt",
    [
        pytest.param(lambda t: ((148, 100), RED), id="always lying there"),
        pytest.param(lambda t: ((148, 100), RED) if 3 < t < 9 else None, id="lying for a while"),
        pytest.param(lambda t: (hand(120, t), RED) if t >= 1 else None, id="a bag brought in"),
        pytest.param(lambda t: held(t) if t < 4 else None, id="touched briefly"),
        pytest.param(lambda t: held(t, 300), id="at nobody's hand"),
    ],
)
def test_no_interest(shirt):
    assert shop(shirt).kinds == []


def test_a_change_of_exposure_is_no_garment_and_hides_none():
    outcome = shop(held, light=lambda time_s: 1 if time_s < 5 else 0.75)
    assert spells(outcome) == [(1, "red", about(3), about(8))]


def test_only_garments_from_a_display_zone_count():
    here, there = (View(zones=(Zone("rack", "display", p),)) for p in (LEFT_HALF, RIGHT_HALF))
    assert [event.details["zone"] for event in shop(held, view=here).events] == ["rack"]
    assert shop(held, view=there).kinds == []


@pytest.mark.parametrize("rule", [{"staff_colours": ["green"]}, {"staff_zones": ["till"]}])
def test_staff_give_no_event_and_customers_do(rule):
    options = {
        "people": ((120, GREEN), (260, NAVY)),
        "settings": rule | {"staff_after_s": 1.0},
        "view": View(zones=(Zone("till", "ignore", LEFT_HALF, frozenset({"running"})),)),
    }
    outcome = shop(held, **options)
    assert outcome.kinds == []
    assert [p.readings["garments"]["staff"] for p in outcome.passages] == [True, False]
    assert spells(shop(lambda t: held(t, 260), **options)) == [(2, "red", about(3), about(8))]


def test_a_mistyped_staff_zone_is_named():
    with pytest.raises(CoopdError, match="staff_zones names til, which is no zone"):
        shop(held, settings={"staff_zones": ["til"]})


@given(st.floats(5, 200), st.floats(1, 300), st.floats(0.1, 10))
def test_confidence_is_free_of_scale_and_favours_large_and_near(side, distance, scale):
    def score(side, distance):
        return confidence(Box.around((0, 0), side, side), [(distance, 0), (0, 2 * distance)])

    assert score(side * scale, distance * scale) == pytest.approx(score(side, distance))
    assert 0 < score(side, 2 * distance) < score(side, distance) < score(2 * side, distance) < 1


def test_colour_names():
    samples = scenes.CLOTH | {
        "black": (20, 20, 30),
        "grey": (120, 120, 125),
        "white": (235, 235, 230),
        "orange": (240, 120, 20),
        "brown": (110, 65, 30),
        "pink": (245, 170, 185),
    }
    [numbers] = colour_numbers(np.array([list(samples.values())], np.uint8))
    assert [COLOURS[number] for number in numbers] == list(samples)


@pytest.fixture(scope="module")
def rehearsal(videos, models):
    return cache(lambda name: scenes.rehearse(scenes.STAGES[name]))


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("name", "tracker"),
    [
        ("table", "coopd"),
        *[slow(name, "centroid") for name in ("aisle", "table")],
        *[slow(name, "coopd") for name in ("aisle", "squats", "worker", "bedroom")],
    ],
)
def test_a_real_person_with_a_shirt_at_the_wrist(rehearsal, name, tracker, tmp_path):
    stage = scenes.STAGES[name]
    found = interest(scenes.garments_pipeline(tracker), rehearsal(name).held(tmp_path / "clip.mp4"))
    assert error(found, stage, stage.colour) == pytest.approx(0, abs=TOLERANCE), found


@pytest.mark.parametrize("from_s", [0, 1])
def test_a_shirt_lying_by_a_real_wrist(rehearsal, from_s, tmp_path):
    clip = rehearsal("aisle").lying(tmp_path / "clip.mp4", from_s)
    assert interest(scenes.garments_pipeline(), clip) == []


@pytest.mark.parametrize(
    "clip",
    [scenes.AISLE, scenes.WORKER, slow(scenes.ONE_BY_ONE)],
    ids=lambda clip: clip.stem,
)
def test_real_peoples_own_clothes(videos, models, clip):
    assert interest(scenes.garments_pipeline(), clip) == []


@pytest.mark.slow
def test_from_a_clip_to_the_summary(rehearsal, coopd, tmp_path, monkeypatch):
    config = tmp_path / "shop.toml"
    config.write_text("""
        plugins.enable = ["garments"]
        [sources.shop]
        folder = "inbox"
        name_pattern = "%Y%m%d_%H%M"
        time_zone = "UTC"
        zones.table = {role = "display", polygon = [[0, 0], [0.6, 0], [0.6, 1], [0, 1]]}
    """)
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    assert "No interest is stored" in coopd("garments").stdout
    clips = [
        rehearsal("aisle").held(tmp_path / f"20260301_{clock}.mp4", colour)
        for clock, colour in (("0130", "red"), ("0230", "purple"))
    ]
    coopd("analyze", *clips, "--source", "shop", "--only", "garments", "--config", config)

    def summary(*options):
        lines = coopd("garments", "--format", "json", "--config", config, *options).stdout
        return {row["group"]: row for row in map(json.loads, lines.splitlines())}

    groups = summary()
    counts = {group: row["customers"] for group, row in groups.items()}
    assert counts == {"red": 1, "purple": 1, "shop/table": 2, "10:00": 1, "11:00": 1}
    assert groups["purple"]["total_s"] == pytest.approx(4, rel=TOLERANCE)
    assert groups["shop/table"]["total_s"] == pytest.approx(8, rel=TOLERANCE)
    both_s = groups["red"]["total_s"] + groups["purple"]["total_s"]
    assert groups["shop/table"]["total_s"] == pytest.approx(both_s)
    assert list(summary("--by", "colour", "--since", "2026-03-01 11:00")) == ["purple"]
    assert summary("--source", "gate") == {}
