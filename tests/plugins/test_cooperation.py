from dataclasses import replace

import numpy as np
import pytest

from coopd.api import Box, View, Zone
from coopd.api.readings import (
    EYES,
    FACE,
    FACE_QUALITY,
    GAIT,
    HEAD_POSE,
    OCCLUSION,
    UTILITY,
    Eyes,
    Face,
    FaceQuality,
    Gait,
    HeadPose,
    Occlusion,
    Utility,
)
from coopd.testing import Actor, play
from coopd_plugins.best_shot import BestShot
from coopd_plugins.cooperation import Cooperation

FRONTAL, TURNED = HeadPose(0, 0, 0), HeadPose(40, 0, 0)
CLEAR = {
    FACE: Face(Box(600, 180, 680, 270), 1.0, np.zeros((468, 3), np.float32), 35),
    FACE_QUALITY: FaceQuality(35, (), 150, 1, 0.9),
    HEAD_POSE: FRONTAL,
    EYES: Eyes(open=True, gaze_on_camera=True),
    OCCLUSION: Occlusion((), 0),
    UTILITY: Utility(90),
}
NO_FACE = {FACE: None, HEAD_POSE: None, UTILITY: None}


def visitor(readings=None, **options):
    return Actor(readings=CLEAR | (readings or {}), **{"end_s": 4, **options})


def judged(*actors, **options):
    return play([Cooperation, BestShot], *actors, **options)


@pytest.mark.parametrize(
    ("readings", "reason"),
    [
        ({HEAD_POSE: TURNED}, "head_turned"),
        ({FACE: None, HEAD_POSE: HeadPose(90, None, None)}, "head_turned"),
        ({HEAD_POSE: HeadPose(0, -30, 0)}, "head_tilted"),
        ({HEAD_POSE: HeadPose(0, 0, 30)}, "head_tilted"),
        ({EYES: Eyes(False, None)}, "eyes_closed"),
        ({OCCLUSION: Occlusion(("nose", "mouth"), 50)}, "face_covered"),
        ({**NO_FACE, GAIT: Gait("walking", 1.2, 1.2)}, "face_covered"),
        ({GAIT: Gait("running", 3, 3)}, "running"),
    ],
)
def test_each_reason_of_the_persons_gives_one_event(readings, reason):
    outcome = judged(visitor(readings))
    [passage], [event] = outcome.passages, outcome.events
    assert (passage.verdict, passage.reasons, passage.best_shot) == (
        "non_cooperative",
        (reason,),
        None,
    )
    assert (event.kind, event.reasons, event.start_s) == ("non_cooperation", (reason,), 0)


@pytest.mark.parametrize(
    ("readings", "reason"),
    [
        ({FACE_QUALITY: FaceQuality(9, ("face_too_small",)), HEAD_POSE: TURNED}, "face_too_small"),
        ({FACE_QUALITY: FaceQuality(35, ("backlit",)), EYES: Eyes(False, None)}, "backlit"),
        ({**NO_FACE, GAIT: Gait("walking", 1.2, -1.2)}, "facing_away"),
        ({FACE: None, HEAD_POSE: HeadPose(180, None, None)}, "facing_away"),
        ({UTILITY: Utility(1, 1)}, "blurred"),
        ({UTILITY: Utility(5, 5), OCCLUSION: Occlusion(("mouth",), 20)}, "blurred"),
        ({UTILITY: Utility(1, 1), FACE_QUALITY: FaceQuality(35, (), 45, 1, 0.9)}, "too_dark"),
        ({FACE_QUALITY: None}, "head_out_of_view"),
        ({GAIT: Gait("lying", None, None)}, "on_floor"),
    ],
)
def test_the_installations_reasons_blame_nobody(readings, reason):
    outcome = judged(visitor(readings))
    [passage] = outcome.passages
    assert (passage.verdict, passage.reasons, outcome.events) == ("not_assessable", (reason,), [])


@pytest.mark.parametrize("fps", [5, 10, 25])
@pytest.mark.parametrize(
    "readings",
    [
        {EYES: lambda t: Eyes(not 0.2 <= t % 2 < 0.4, True)},
        {EYES: Eyes(None, None)},
        {EYES: Eyes(True, False, gaze_is_clear=False)},
        {EYES: lambda t: Eyes(True, t % 2 > 1.5)},
        {OCCLUSION: Occlusion(("forehead",), 10)},
        {HEAD_POSE: lambda t: FRONTAL if t < 1 else HeadPose(0, -45, 0)},
        {GAIT: Gait("abnormal_walk", 1, 1)},
    ],
    ids=[
        "blinks",
        "eyes unknown",
        "looks ahead",
        "glances aside",
        "a cap",
        "then a phone",
        "a limp",
    ],
)
def test_these_are_cooperative(readings, fps):
    outcome = judged(visitor(readings), fps=fps)
    assert (outcome.passages[0].verdict, outcome.events) == ("cooperative", [])


def test_unusual_posture_lowers_the_score():
    limping, upright = (
        judged(visitor({GAIT: Gait(k, 1, 1)})) for k in ("abnormal_walk", "walking")
    )
    assert 50 < limping.passages[0].score < upright.passages[0].score


def test_the_score_follows_utility_within_the_verdicts_half():
    def score(utility, pose=FRONTAL):
        return judged(visitor({UTILITY: Utility(utility), HEAD_POSE: pose})).passages[0].score

    assert 0 < score(30, TURNED) < score(95, TURNED) < 50 < score(30) < score(95) < 100


def test_a_gaze_that_is_clearly_elsewhere_decides_only_if_it_lasts():
    walker, stayer = (judged(visitor({EYES: Eyes(True, False)}, end_s=s)) for s in (1.9, 5))
    assert (walker.passages[0].verdict, walker.events) == ("cooperative", [])
    assert stayer.passages[0].reasons == stayer.events[0].reasons == ("gaze_averted",)


def test_the_strict_rule_wants_a_look_into_the_camera_and_asks_nothing_of_utility():
    def verdict(readings):
        outcome = play(Cooperation, visitor(readings, end_s=1.5), settings={"rule": "strict"})
        return outcome.passages[0].verdict

    assert verdict({EYES: Eyes(True, False, gaze_is_clear=False)}) == "non_cooperative"
    assert verdict({UTILITY: Utility(1, 1)}) == "cooperative"


def test_an_unassessed_passage_is_explained_by_its_nearest_moments():
    def quality(t):
        return FaceQuality(9, ("face_too_small",)) if t < 9 else FaceQuality(30, ("too_dark",), 20)

    assert judged(visitor({FACE_QUALITY: quality}, end_s=10)).passages[0].reasons == ("too_dark",)


def test_a_usable_face_closes_the_event_and_says_so():
    outcome = judged(visitor({HEAD_POSE: lambda t: FRONTAL if 2 <= t < 3 else TURNED}, end_s=9))
    [event] = outcome.events
    assert (outcome.passages[0].verdict, event.details["outcome"]) == ("cooperative", "cooperated")
    assert event.end_s < 2


def test_stray_good_frames_never_add_up():
    outcome = judged(visitor({HEAD_POSE: lambda t: FRONTAL if t % 2 < 0.15 else TURNED}, end_s=60))
    assert outcome.passages[0].verdict == "non_cooperative"


def test_a_fall_takes_the_blame_back():
    gait = {GAIT: lambda t: Gait("lying", None, None) if t > 2 else Gait("still", 0, 0)}
    outcome = judged(visitor({HEAD_POSE: TURNED, **gait}))
    assert (outcome.passages[0].reasons, outcome.events) == (("on_floor",), [])


def test_a_glimpse_is_too_brief():
    [passage] = judged(visitor({HEAD_POSE: TURNED}, end_s=0.7)).passages
    assert (passage.verdict, passage.reasons) == ("not_assessable", ("too_brief",))


def test_a_queue_outside_the_checkpoint_gives_no_event():
    view = View(zones=(Zone("gate", "checkpoint", ((0, 0.8), (1, 0.8), (1, 1), (0, 1))),))
    waiting = visitor({HEAD_POSE: TURNED}, box=Box(100, 100, 240, 500))
    outcome = judged(waiting, visitor({HEAD_POSE: TURNED}), view=view)
    assert [event.passage for event in outcome.events] == [2]
    assert outcome.passages[0].reasons == ("outside_checkpoint",)


def test_someone_hidden_by_another_is_not_judged():
    in_front = visitor(box=Box(500, 120, 800, 700))
    outcome = judged(visitor({OCCLUSION: Occlusion(("mouth",), 30)}), in_front)
    assert [passage.verdict for passage in outcome.passages] == ["not_assessable", "cooperative"]


def test_a_high_camera_is_the_installations_whether_stated_or_learned():
    from_above = {HEAD_POSE: HeadPose(0, -30, 0), UTILITY: Utility(1)}
    stated = judged(visitor(from_above), view=View(camera_pitch_deg=30))
    assert (stated.passages[0].reasons, stated.events) == (("camera_angle",), [])
    many = [visitor(from_above, start_s=3 * i, end_s=3 * i + 2) for i in range(9)]
    assert judged(*many).passages[-1].reasons == ("camera_angle",)
    still_of_use = judged(
        visitor(from_above | {UTILITY: Utility(60)}), view=View(camera_pitch_deg=30)
    )
    assert still_of_use.passages[0].verdict == "cooperative"


def test_a_poster_is_no_passage():
    assert judged(visitor(scenery=True)).passages == []


def test_the_best_shot_is_the_usable_face_of_most_utility():
    script = {
        UTILITY: lambda t: Utility(50 + 10 * t),
        HEAD_POSE: lambda t: TURNED if t > 3 else FRONTAL,
    }
    shot = judged(visitor(script)).passages[0].best_shot
    assert (shot.time_s, shot.utility) == (3, 80)


@pytest.mark.parametrize("settings", [{"method": "mix"}, {"quality_weight": 0.5}])
def test_the_mix_prefers_sharp_frontal_and_clear(settings):
    def quality(t):
        return replace(CLEAR[FACE_QUALITY], sharpness=0.4 if t < 1 else 0.9)

    script = {
        FACE_QUALITY: quality,
        HEAD_POSE: lambda t: HeadPose(20, 0, 0) if 1 <= t < 2 else FRONTAL,
        OCCLUSION: lambda t: Occlusion(("cheeks",), 20) if 2 <= t < 3 else Occlusion((), 0),
    }
    assert judged(visitor(script), settings=settings).passages[0].best_shot.time_s == 3
