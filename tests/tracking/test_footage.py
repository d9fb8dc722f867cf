"""The default detector and tracker on real clips, and on clips composed from them."""

import itertools

import cv2
import numpy as np
import pytest

from coopd.api import Frame
from coopd.cli.setup.models import ensure_models
from coopd.config.load import from_table
from coopd.sources.decode import read_frames
from testbed.body_scenes import WALKER, lying_then_rising, staged
from testbed.clips import CAVIAR_CORRIDOR, ETH_SUNNYDAY, ONE_BY_ONE, PETS09, QUEUE, TUD_CAMPUS
from testbed.copies import with_masks
from testbed.labels import read_truth
from testbed.rig import excerpt
from testbed.tracking_metrics import count
from testbed.tracking_runs import own_tracks
from testbed.weights import SFACE, wheel_file

LOOKALIKES = "017_03.jpg", "033_03.jpg", "017_08.jpg"
"""The likest skin among thirty people. Each face is given the first one's hair and shirt."""

pytestmark = pytest.mark.usefixtures("videos")


def played(pictures, fps=10):
    return (Frame.of(np.ascontiguousarray(p), i, i / fps) for i, p in enumerate(pictures))


def boxes_of(outcome):
    frames = outcome.trails.by_frame({seen[-1][1].passage for seen in outcome.alive})
    return {index + 1: boxes for index, boxes in frames.items()}


@pytest.mark.parametrize(
    ("clip", "floor"),
    [
        pytest.param(PETS09, 78, marks=pytest.mark.slow),
        (TUD_CAMPUS, 70),
        pytest.param(ETH_SUNNYDAY, 74, marks=pytest.mark.slow),
        (CAVIAR_CORRIDOR, 74),
    ],
)
def test_accuracy_does_not_fall(followed, clip, floor):
    """One run is one draw, as int8 differs between CPUs: the floors lie under the copies' range."""
    outcome = followed(read_frames(clip))
    assert count(read_truth(clip), boxes_of(outcome)).idf1 >= floor
    assert len(outcome.passes_s) < 4 * outcome.times_s[-1] + 2


@pytest.fixture(scope="module")
def queue(videos):
    return list(read_frames(QUEUE, rate_hz=7.5))


def test_a_queue_gets_a_passage_each_and_its_reflections_none(followed, queue):
    outcome = followed(queue)
    assert own_tracks(read_truth(QUEUE), boxes_of(outcome), 30) >= 11
    assert len(outcome.alive) <= 19
    in_the_glass = [seen for seen in outcome.alive if all(s.box.x2 < 200 for _, s in seen)]
    assert not in_the_glass


@pytest.mark.slow
def test_a_queue_is_told_apart_without_faces(followed, queue):
    outcome = followed(queue, config=from_table({"privacy": {"body_only": True}}))
    assert own_tracks(read_truth(QUEUE), boxes_of(outcome), 30) >= 9
    assert not any(seen.face for passage in outcome.alive for _, seen in passage)


@pytest.mark.slow
def test_a_masked_queue_is_told_apart(followed, queue):
    labels = read_truth(QUEUE)
    masked = (with_masks(frame, labels.get(frame.index + 1, {}).values()) for frame in queue)
    assert own_tracks(labels, boxes_of(followed(masked)), 30) >= 9


@pytest.mark.slow
def test_an_office_chair_is_nobody(followed, videos):
    passages = followed(read_frames(videos / "views/montreal-fall.mp4")).alive
    lengths_s = sorted(seen[-1][0] - seen[0][0] for seen in passages)
    assert 0.5 < lengths_s[0] <= lengths_s[-2] < 8 < 20 < lengths_s[-1]  # The man who falls.


@pytest.mark.parametrize(
    ("clip", "people"),
    [
        ("face/intel/classroom", 4),
        ("face/intel/face-demographics-walking", 2),
        ("face/intel/face-demographics-walking-and-pause", 3),
        ("face/intel/head-pose-face-detection-female", 1),
        ("face/intel/head-pose-face-detection-male", 1),
        ("retail/intel/store-aisle-detection", 3),
        ("zone/intel/worker-zone-detection", 1),
    ],
)
def test_each_person_is_one_passage(followed, videos, clip, people):
    assert len(followed(read_frames(videos / f"{clip}.from-gif.mp4")).alive) == people


def test_a_runner_is_seen_for_the_whole_of_each_crossing(followed, videos):
    passages = followed(read_frames(videos / "gait/kth/person15_running_d1_uncomp.avi")).alive
    assert [seen[-1][0] - seen[0][0] > 0.7 for seen in passages] == [True] * 4


def test_a_walker_hidden_for_two_seconds_keeps_their_passage(followed):
    def behind_a_wall(frame):
        return cv2.rectangle(frame.rgb().copy(), (205, 0), (435, 480), (90, 60, 40), cv2.FILLED)

    walk = staged(WALKER, (-3.5, 6), (3.5, 6), 0.95)
    [passage] = followed(played(map(behind_a_wall, walk), 25)).alive
    assert np.diff([time_s for time_s, _ in passage]).max() >= 2
    assert passage[-1][1].box.x1 > 500


@pytest.fixture(scope="module")
def visits(videos):
    """A woman visits, then another, and the first comes back in frames not shown before."""
    film = list(excerpt(ONE_BY_ONE, 0, 54, side_px=384))
    empty, arrives, leaves, other = film[:20], film[55:90], film[170:205], film[498:535]
    return [
        *empty,
        *arrives,
        *arrives[::-1],
        *empty,
        *other,
        *other[::-1],
        *empty,
        *leaves[::-1],
        *leaves,
    ]


def test_someone_who_returns_keeps_their_person_and_a_stranger_does_not_get_it(followed, visits):
    outcome = followed(played(visits))
    assert outcome.persons == [1, 2, 1]
    assert outcome.alive[2][0][0] - outcome.alive[0][-1][0] > 10


def test_nobody_is_linked_under_infrared(followed, visits):
    tinted = (np.uint8(picture.mean(axis=2, keepdims=True) * (1, 0.85, 1)) for picture in visits)
    assert followed(played(tinted)).persons == [1, 2, 3]


@pytest.mark.slow
def test_faces_separate_two_people_whom_clothes_cannot(followed, faces):
    def portrait(name):
        return cv2.resize(cv2.imread(str(faces / "groups/london" / name))[..., ::-1], (270, 270))

    def visit(name):
        face = cv2.ellipse(np.zeros((270, 270), np.float32), ((135, 150), (105, 135), 0), 1, -1)
        face = cv2.blur(face, (9, 9))
        bust = cv2.blendLinear(portrait(name), portrait(LOOKALIKES[0]), face, 1 - face)
        for x in [*range(-270, 100, 37), *[100] * 12, *range(100, 2500, 37)]:
            shift = np.float32([[1, 0, x], [0, 1, 0]])
            yield cv2.warpAffine(bust, shift, (480, 270), borderValue=bust[5, 5].tolist())

    film = [picture for name in LOOKALIKES for picture in visit(name)]
    assert followed(played(film)).persons == [1, 1, 1]
    config = from_table({"models": {"face_embedder": str(wheel_file(SFACE))}})
    ensure_models(config)
    assert followed(played(film), config=config).persons == [1, 2, 1]


@pytest.mark.parametrize(
    "clip",
    ["urfall/fall-01-cam0", "urfall/fall-21-cam0", "urfall/fall-27-cam0", "gmdcsa24/s3_fall_16"],
)
def test_someone_who_falls_stays_in_view_lying(followed, videos, clip):
    outcome = followed(read_frames(videos / "falls" / f"{clip}.mp4"))
    [passage] = outcome.alive
    last_s = [time_s for time_s in outcome.times_s if time_s > outcome.times_s[-1] - 3]
    assert [time_s for time_s, _ in passage[-len(last_s) :]] == last_s
    assert passage[-1][1].box.width > passage[-1][1].box.height < 0.6 * passage[0][1].box.height


def test_lying_for_a_minute_and_getting_up_is_one_passage(followed, videos):
    [passage] = followed(
        lying_then_rising(videos / "falls/urfall/fall-27-cam0.mp4", 3.2, 60, 30)
    ).alive
    assert np.diff([time_s for time_s, _ in passage]).max() < 1.5
    assert passage[-1][1].box.height > passage[-1][1].box.width


@pytest.mark.parametrize("minutes", [2, pytest.param(60, marks=pytest.mark.slow)])
def test_sitting_still_is_one_passage(followed, videos, minutes):
    arrival = list(excerpt(videos / "falls/urfall/adl-07-cam0.mp4", 0, 7))[::6]
    grain = np.random.default_rng(0).normal(0, 2, (7, *arrival[0].shape))
    seated = itertools.cycle(np.uint8(np.clip(arrival[-1] + grain, 0, 255)))
    outcome = followed(played([*arrival, *itertools.islice(seated, 300 * minutes)], 5))
    [passage] = outcome.alive
    assert passage[-1][0] == outcome.times_s[-1]
    assert len(outcome.passes_s) < 20 + 15 * minutes


def test_a_poster_stays_scenery_through_a_change_of_light(followed, videos):
    [poster] = excerpt(videos / "face/intel/head-pose-face-detection-male.from-gif.mp4", 0, 0.01)
    outcome = followed(played(np.uint8(poster * (1 if i < 30 else 0.6)) for i in range(80)))
    assert (len(outcome.passages), outcome.alive) == (1, [])


@pytest.mark.parametrize("trouble", ["lights", "rain", "pan"])
def test_a_restless_empty_scene_gives_nobody_and_few_passes(followed, trouble):
    [room] = excerpt(ONE_BY_ONE, 0, 0.05, side_px=384)
    chance = np.random.default_rng(0)

    def troubled(index):
        if trouble == "lights":
            return np.uint8(room * (0.3 if index // 20 % 2 else 1))
        if trouble == "pan":
            return np.roll(room, 3 * index, axis=1)
        picture = room.copy()
        for x, y in chance.integers(0, 384, (60, 2)).tolist():
            cv2.line(picture, (x, y), (x + 3, y + 25), (220, 220, 220), 3)
        return picture

    outcome = followed(played(map(troubled, range(300))))
    assert not outcome.alive
    assert len(set(outcome.passes_s)) < 20  # The one search of the floor takes several.
