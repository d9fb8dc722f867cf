"""The gait rules on built scenes: true perspective, drawn skeletons, no models."""

import ast
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coopd.api import Analyzer, Box, CoopdError, View, Zone
from coopd.api.readings import GAIT, SKELETON, Joint, Skeleton
from coopd.testing import Actor, play
from coopd_plugins.gait import parameters
from coopd_plugins.gait.analyzer import GaitAnalyzer

WIDTH, HEIGHT = 1280, 720
FOCAL_PX = 640 / math.tan(math.radians(30))
STATED = View(fov_stated=True)
STANDING = Box(580, 200, 700, 600)
LYING = Box(500, 510, 900, 620)


def walking(start, velocity, stature_m=1.7, focal_px=FOCAL_PX, camera_m=1.5, horizon=250):
    """Boxes of someone who starts at (across, range) in metres."""

    def box(time_s):
        across_m, range_m = np.add(start, np.multiply(velocity, time_s))
        scale = focal_px / range_m
        x, foot = WIDTH / 2 + across_m * scale, horizon + camera_m * scale
        half = 0.18 * stature_m * scale
        return Box(x - half, foot - stature_m * scale, x + half, foot)

    return box


def through(*stages):
    """Boxes that glide between (time, box) stages."""
    times, boxes = zip(*stages, strict=True)
    edges = np.array([box.xyxy for box in boxes]).T
    return lambda time_s: Box(*(float(np.interp(time_s, times, edge)) for edge in edges))


def figure(lean=0, thighs=(0, 0), shins=(0, 0), arms=(0, 0), reach=1.0, turn=0):
    """A skeleton from the side. Angles are in degrees from hanging straight down."""

    def bone(degrees, length):
        return length * 1j * np.exp(1j * math.radians(degrees))

    points = np.full(17, -bone(lean, 130))
    for side in (0, 1):
        shoulder = points[Joint.LEFT_SHOULDER + side] = -bone(lean, 100)
        points[Joint.LEFT_WRIST + side] = shoulder + bone(arms[side], 100 * reach)
        points[Joint.LEFT_HIP + side] = 0
        knee = points[Joint.LEFT_KNEE + side] = bone(thighs[side], 80)
        points[Joint.LEFT_ANKLE + side] = knee + bone(shins[side], 80)
    points *= np.exp(1j * math.radians(turn))
    return Skeleton(np.column_stack([points.real, points.imag]).astype(np.float32), np.ones(17))


def walk(time_s, lean=0, arm_swings=(25, 25)):
    swing = math.sin(2 * math.pi * 0.9 * time_s)
    legs = 20 * swing, -20 * swing
    arms = -arm_swings[0] * swing, arm_swings[1] * swing
    return figure(lean, legs, (legs[0] + 15, legs[1] + 15), arms)


RUN = figure(8, (-25, 15), (-10, 85), reach=0.6)


def gait(box, end_s, skeleton=None, **options):
    return play(GaitAnalyzer, Actor(box, end_s=end_s, readings={SKELETON: skeleton}), **options)


def after_walkers(box, end_s, skeleton=None):
    """Actors. The first comes at 6 s, once the others have taught the stream its camera."""
    routes = [((-2, 6), (1.2, 0)), ((0, 12), (0, -1.2)), ((3, 11), (-1.2, 0)), ((1, 5), (0, 1.2))]
    late = Actor(lambda time_s: box(time_s - 6), 6, 6 + end_s, {SKELETON: skeleton})
    return [late, *(Actor(walking(*route), end_s=5) for route in routes * 2)]


def readings(*actors, **options):
    seen = []

    class Listener(Analyzer):
        name = "listener"
        needs = (GAIT,)

        def analyze(self, scene):
            seen.extend(person.get(GAIT) for person in scene.people)

    play([GaitAnalyzer, Listener], *actors, **options)
    return seen


@pytest.mark.slow
@given(st.floats(0, 2 * math.pi), st.floats(0.5, 1.8), st.sampled_from([5, 10, 25]))
def test_speed_is_right_in_any_direction_at_any_rate(heading, speed_mps, fps):
    velocity = speed_mps * math.cos(heading), speed_mps * math.sin(heading)
    actors = after_walkers(walking((0, 9), velocity), 2)
    passage = play(GaitAnalyzer, *actors, fps=fps, view=STATED).passages[0]
    assert passage.gait == "walking"
    assert passage.speed_mps == pytest.approx(speed_mps, rel=0.15)


@pytest.mark.parametrize("approach_mps", [1.2, -1.2])
def test_approach_has_a_sign(approach_mps):
    last = readings(*after_walkers(walking((0, 8), (0, -approach_mps)), 2), view=STATED)[-1]
    assert last.approach_mps == pytest.approx(approach_mps, rel=0.15)


def test_crouching_is_not_walking_away():
    seen = readings(Actor(through((1, STANDING), (2, Box(570, 380, 710, 600))), end_s=3))
    assert max(reading.speed_mps or 0 for reading in seen if reading) < 0.5


def test_a_box_cut_by_the_edge_gives_no_speed():
    [passage] = gait(Box(400, 100, 900, HEIGHT), 3).passages
    assert (passage.gait, passage.speed_mps) == ("still", None)


@pytest.mark.parametrize(("stated", "speed_mps"), [(False, 1.4), (True, 0.9)])
def test_a_long_lens_is_learned_unless_the_field_of_view_is_stated(stated, speed_mps):
    def passer(number):
        start, velocity = [((-4, 20), (1.4, 0)), ((0, 32), (0, -1.4))][number % 2]
        box = walking(start, velocity, focal_px=1.8 * FOCAL_PX, camera_m=6, horizon=50)
        return Actor(lambda time_s: box(time_s - 7 * number), 7 * number, 7 * number + 6)

    outcome = play(GaitAnalyzer, *map(passer, range(6)), view=View(fov_stated=stated))
    assert outcome.passages[-1].speed_mps == pytest.approx(speed_mps, rel=0.2)


@pytest.mark.parametrize("fps", [5, 10, 25])
@pytest.mark.parametrize(("start", "velocity"), [((-2, 6), (2.6, 0)), ((0, 9), (0, -2.6))])
def test_a_run_counts_from_the_first_detection(start, velocity, fps):
    outcome = gait(walking(start, velocity), 1.4, RUN, fps=fps)
    [event] = outcome.events
    assert (event.kind, event.start_s, outcome.passages[0].gait) == ("running", 0, "running")


def test_running_on_the_spot_is_not_running():
    assert gait(STANDING, 3, RUN).kinds == []


def test_a_walking_child_has_the_speed_but_not_the_stride():
    outcome = gait(walking((-2, 6), (1.6, 0), stature_m=1.0), 3, walk)
    assert outcome.passages[0].speed_mps > 2
    assert outcome.kinds == []


@pytest.mark.parametrize(("start", "velocity"), [((-5, 10), (6, 0)), ((0, 16), (0, -6))])
def test_a_sprint_needs_legs_but_no_particular_stride(start, velocity):
    for skeleton, kinds in (walk, ["running"]), (None, []):
        actors = after_walkers(walking(start, velocity), 1.6, skeleton)
        assert play(GaitAnalyzer, *actors, view=STATED).kinds == kinds


@pytest.mark.parametrize(("speed_mps", "kinds"), [(1.7, []), (4, ["running"]), (8, [])])
def test_someone_too_small_for_a_skeleton_is_judged_by_speed_alone(speed_mps, kinds):
    far = walking((-8, 45), (speed_mps, 0), camera_m=8, horizon=100)
    assert gait(far, 2.5).kinds == kinds


@given(st.floats(40, 110), st.floats(0, 2 * math.pi), st.sampled_from([2, 10]), st.floats(2.2, 6))
def test_a_small_walker_is_no_runner_through_any_lens(fov_deg, heading, fps, camera_m):
    focal_px = 640 / math.tan(math.radians(fov_deg) / 2)
    velocity = 1.6 * math.cos(heading), 1.6 * math.sin(heading)
    box = walking((0, focal_px / 28), velocity, focal_px=focal_px, camera_m=camera_m)
    assert gait(box, 4, fps=fps).kinds == []


def test_a_box_that_jumps_in_size_is_no_sprint():
    assert gait(through((1, Box(600, 200, 680, 420)), (1.3, STANDING)), 4, walk).kinds == []


def test_under_a_high_camera_legs_that_pass_behind_a_sign_are_no_run():
    high = {"camera_m": 6, "horizon": 50}
    passer = walking((-2, 20), (1.2, 0), **high)

    def behind_a_sign(time_s):
        box = passer(time_s - 14)
        hidden = np.interp(time_s, [15, 15.8, 16.2, 17], [0, 0.35, 0.35, 0])
        return Box(box.x1, box.y1, box.x2, box.y2 - hidden * box.height)

    teacher = Actor(walking((0, 30), (0, -1.3), **high), end_s=13)
    outcome = play(GaitAnalyzer, teacher, Actor(behind_a_sign, 14, 18, {SKELETON: RUN}))
    assert outcome.kinds == []
    assert outcome.passages[1].speed_mps < 2


def marks(places):
    return [
        {"picture": [0.5 + x * FOCAL_PX / z / WIDTH, (250 + 1.5 * FOCAL_PX / z) / HEIGHT]}
        | {"floor_m": [x + 100.0, float(z)]}
        for x, z in places
    ]


CORNERS = marks([(-2, 5), (2, 5), (2, 12), (-2, 12)])


@pytest.mark.parametrize(("speed_mps", "kinds"), [(1.4, []), (2.4, ["running"])])
def test_a_calibrated_floor_needs_neither_stature_nor_stride(speed_mps, kinds):
    child = walking((0, 11), (0.6 * speed_mps, -0.8 * speed_mps), stature_m=1.0)
    outcome = gait(child, 2, settings={"ground": CORNERS})
    assert outcome.passages[0].speed_mps == pytest.approx(speed_mps, abs=0.03)
    assert outcome.kinds == kinds


def test_a_sprinter_on_a_calibrated_floor_runs():
    assert gait(walking((-3, 9), (6.0, 0)), 1, settings={"ground": CORNERS}).kinds == ["running"]


SWAPPED = [CORNERS[i] | {"floor_m": CORNERS[j]["floor_m"]} for i, j in enumerate((1, 0, 2, 3))]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ground": CORNERS[:3]}, "at least four"),
        ({"ground": marks([(0, 5), (0, 6), (0, 8), (1, 9)])}, "one line"),
        ({"ground": CORNERS[:1] * 4}, "one line"),
        ({"ground": SWAPPED}, "swapped"),
        ({"ground": [*CORNERS, marks([(0, 8)])[0] | {"floor_m": [100.0, 18.0]}]}, "mistyped"),
        ({"running_speed_mps": 0.2}, "must be above"),
    ],
)
def test_impossible_settings_are_refused(settings, message):
    with pytest.raises(CoopdError, match=message):
        gait(STANDING, 1, settings=settings)


SEATED = Box(560, 290, 740, 600)
FALLS = {
    "sideways": (STANDING, LYING),
    "toward the camera, half out of the picture": (STANDING, Box(540, 590, 740, HEIGHT)),
    "toward a high camera": (STANDING, Box(570, 580, 710, 710)),
    "backwards with the knees up": (STANDING, Box(560, 465, 730, 600)),
    "off a chair": (SEATED, Box(600, 480, 900, 630)),
    "off a chair, with the feet out of view": (
        Box(540, 330, 760, HEIGHT),
        Box(520, 600, 940, HEIGHT),
    ),
    "too near for the feet to show": (Box(500, 0, 760, HEIGHT), Box(480, 520, 790, HEIGHT)),
}


@pytest.mark.parametrize("fps", [5, 25])
@pytest.mark.parametrize("name", FALLS)
def test_a_fall_needs_no_skeleton(name, fps):
    before, after = FALLS[name]
    outcome = gait(through((1, before), (1.8, after)), 5, fps=fps)
    assert (outcome.kinds, outcome.passages[0].gait) == (["person_down"], "lying")


NOT_FALLS = {
    "tying a shoe": [(2, Box(560, 400, 760, 605))],
    "bending over": [(2, Box(560, 380, 820, 600))],
    "sitting down": [(2, SEATED)],
    "sitting on the floor with the legs out": [(2, Box(560, 400, 820, 600))],
    "passing behind a counter": [(2, Box(570, 200, 710, 300))],
    "a stumble": [(1.5, LYING), (2.5, LYING), (3, STANDING)],
    "walking away, then crouching": [(3, Box(610, 230, 670, 430)), (4, Box(590, 330, 690, 430))],
    "coming up under a high camera": [
        (2, Box(570, 300, 710, HEIGHT)),
        (4, Box(520, 560, 760, HEIGHT)),
    ],
}


@pytest.mark.parametrize("name", NOT_FALLS)
def test_other_low_postures_give_no_event(name):
    sitting = Skeleton(
        figure(thighs=(90, 90), shins=(90, 90)).points + np.float32((600, 560)), np.ones(17)
    )
    skeleton = sitting if "on the floor" in name else None
    assert gait(through((1, STANDING), *NOT_FALLS[name]), 9, skeleton).kinds == []


def test_one_event_lasts_through_being_lost_and_sitting_up_until_they_rise():
    sitting_up = Box(560, 400, 820, 600)
    fall = through(
        (1, STANDING), (2, LYING), (50, LYING), (51, sitting_up), (62, sitting_up), (63, STANDING)
    )
    [event] = gait(lambda time_s: None if 20 < time_s < 30 else fall(time_s), 70, fps=5).events
    assert (event.start_s, event.end_s) == pytest.approx((1.8, 62.4), abs=0.6)


@pytest.mark.parametrize(
    ("found", "found_s", "kinds"),
    [(LYING, 2.5, ["person_down"]), (LYING, 9, []), (Box(0, 510, 400, 620), 2.5, [])],
)
def test_a_fall_that_splits_the_passage_is_still_a_fall(found, found_s, kinds):
    actors = Actor(STANDING, end_s=2), Actor(found, found_s, found_s + 4)
    assert play(GaitAnalyzer, *actors).kinds == kinds


def test_sitting_down_behind_a_counter_is_no_fall():
    sitting = through((1, Box(570, 200, 710, 400)), (2, Box(570, 310, 710, 400)))
    points = figure().points + np.float32((640, 480))
    points[[Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER], 0] = 690, 590
    assert gait(sitting, 6, Skeleton(points, np.float32(points[:, 1] < 400))).kinds == []


def test_seen_from_straight_above_neither_walking_nor_standing_is_lying():
    start, stop = Box(600, 100, 700, 190), Box(590, 400, 700, 480)
    assert gait(through((0, start), (4, stop)), 10).kinds == []


def test_a_posture_that_cannot_be_told_is_reported_as_unknown():
    [passage] = gait(LYING, 5).passages
    assert passage.readings["gait"]["posture_unknown_s"] > 4


def test_one_low_box_does_not_turn_a_crouch_into_a_fall():
    crouch = through((1, STANDING), (2, Box(560, 400, 770, 600)))
    assert gait(lambda time_s: LYING if 3 < time_s < 3.5 else crouch(time_s), 9).kinds == []


@pytest.mark.parametrize(
    ("skeleton", "kinds"),
    [(figure(turn=90), ["person_down"]), (figure(), []), (None, [])],
)
def test_someone_never_seen_upright_needs_a_lying_skeleton(skeleton, kinds):
    assert gait(LYING, 5, skeleton).kinds == kinds


def test_an_ignore_zone_silences_a_bed():
    corners = (0.3, 0.6), (0.8, 0.6), (0.8, 0.9), (0.3, 0.9)
    view = View(zones=(Zone("bed", "ignore", corners, frozenset({"person_down"})),))
    assert gait(through((1, STANDING), (2, LYING)), 6, view=view).kinds == []


@pytest.mark.parametrize(
    ("skeleton", "reason"),
    [
        (lambda time_s: walk(time_s, lean=38), "torso_lean"),
        (lambda time_s: walk(time_s, arm_swings=(30, 5)), "arm_asymmetry"),
    ],
)
def test_abnormal_walk_is_a_reading_and_an_event_on_request(skeleton, reason):
    box = walking((-3, 7), (1, 0))
    outcome = gait(box, 6, skeleton)
    assert (outcome.passages[0].gait, outcome.kinds) == ("abnormal_walk", [])
    [event] = gait(box, 6, skeleton, settings={"abnormal_walk_events": True}).events
    assert (event.kind, event.reasons) == ("abnormal_walk", (reason,))


def test_a_crowd_of_walkers_costs_about_one_skeleton_a_second():
    looks = []

    def counted(time_s):
        looks.append(time_s)
        return walk(time_s)

    crowd = [
        Actor(walking((-10 - n, 20), (0.5, 0)), end_s=60, readings={SKELETON: counted})
        for n in range(10)
    ]
    assert {passage.gait for passage in play(GaitAnalyzer, *crowd, fps=5).passages} == {"walking"}
    assert 8 <= len(looks) <= 60 + 17


EDGES = st.lists(st.floats(0, HEIGHT), min_size=2, max_size=2).map(sorted)


@given(st.lists(st.tuples(EDGES, EDGES), min_size=1, max_size=20))
def test_any_boxes_give_a_finite_speed_or_none(edges):
    boxes = [Box(x1, y1, x2, y2) for (x1, x2), (y1, y2) in edges]
    seen = readings(Actor(lambda time_s: boxes[round(time_s * 10) % len(boxes)], end_s=2))
    assert all(math.isfinite(reading.speed_mps or 0) for reading in seen if reading)


def test_there_are_at_most_thirty_parameters_and_no_numbers_elsewhere():
    """Apart from the settings, and those that count, halve, convert or guard a division."""
    folder = Path(parameters.__file__).parent
    assert len([name for name in vars(parameters) if name.isupper()]) <= 30
    for file in set(folder.glob("*.py")) - {folder / "parameters.py", folder / "settings.py"}:
        nodes = ast.walk(ast.parse(file.read_text()))
        values = {node.value for node in nodes if isinstance(node, ast.Constant)}
        numbers = {value for value in values if isinstance(value, int | float)}
        assert numbers <= {0, 1, 2, 3, 4, 100, 1000, 1e-3, 1e-9}, file.name
