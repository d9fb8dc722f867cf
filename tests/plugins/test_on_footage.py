"""The plugins together, with real models, on real clips and on clips composed from them."""

import cv2
import numpy as np
import pytest

from coopd.api import Frame
from coopd.api.readings import FACE_QUALITY
from coopd.config.load import from_table
from coopd.engine.pipeline import Pipeline
from coopd.engine.stills import Inspector
from coopd.records import Results
from coopd.sources.decode import read_frames

FPS = 10


@pytest.fixture(scope="module")
def analysed(models):
    pipeline = Pipeline(from_table({}), threads=1)
    return lambda frames: Results.of(pipeline.run(frames))


@pytest.fixture(scope="module")
def clip(videos):
    return lambda name: read_frames(videos / "face/intel" / f"{name}.from-gif.mp4")


@pytest.fixture(scope="module")
def man(clip):
    """Pictures of a man who faces the camera."""
    return [frame.rgb() for frame in clip("head-pose-face-detection-male")]


def played(pictures):
    return (Frame.of(np.ascontiguousarray(p), i, i / FPS) for i, p in enumerate(pictures))


def test_the_woman_who_looks_aside_gives_one_event(analysed, clip):
    results = analysed(clip("head-pose-face-detection-female-and-male"))
    [event] = [event for event in results.events.values() if "head_turned" in event.reasons]
    assert results.passages[event.passage].readings["head_pose"]["yaw_deg"] == pytest.approx(
        32, abs=5
    )


def test_small_faces_are_the_installations_fault(analysed, clip):
    results = analysed(clip("face-demographics-walking"))
    assert not results.events
    assert [passage.reasons for passage in results.passages.values()] == [("face_too_small",)] * 2


def test_a_poster_gives_no_verdict(analysed, man):
    noise = np.random.default_rng(0).normal(0, 2, (40, *man[0].shape))
    results = analysed(played(np.clip(man[0] + noise, 0, 255).astype(np.uint8)))
    assert (results.passages, results.events) == ({}, {})


@pytest.mark.parametrize("clean_second", [0, 2, 3])
def test_the_best_shot_is_the_clean_frontal_frame(analysed, man, models, clean_second):
    [person] = Inspector(models).inspect(Frame.of(man[0]))
    face = person.box.grown(0.5)

    def masked(picture):
        corners = np.int32([face.x1, face.centre[1]]), np.int32([face.x2, face.y2])
        return cv2.rectangle(picture.copy(), *corners, (120, 170, 220), cv2.FILLED)

    def tilted(picture):
        turn = cv2.getRotationMatrix2D(face.centre, 35, 1)
        return cv2.warpAffine(picture, turn, picture.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)

    spoilers = [lambda picture: cv2.GaussianBlur(picture, (0, 0), 1.5), tilted, masked]
    spoilers.insert(clean_second, lambda picture: picture)
    results = analysed(played(spoilers[i // FPS](man[i]) for i in range(4 * FPS)))
    [passage] = results.passages.values()
    assert int(passage.best_shot.time_s) == clean_second


def test_bad_light_and_focus_are_told_apart(man, models):
    inspector, picture = Inspector(models), man[0]
    [person] = inspector.inspect(Frame.of(picture))
    x1, y1, x2, y2 = np.int32(person.box.grown(0.65).xyxy)
    backlit = np.full_like(picture, 250)
    backlit[y1:y2, x1:x2] = picture[y1:y2, x1:x2] * 0.35
    spoiled = {
        (): picture,
        ("too_dark",): np.uint8(picture * 0.2),
        ("backlit",): backlit,
        ("blurred",): cv2.GaussianBlur(picture, (0, 0), 4),
    }
    for faults, image in spoiled.items():
        assert inspector.inspect(Frame.of(image))[0].get(FACE_QUALITY).faults == faults


def test_someone_too_dark_to_read_is_still_a_passage(analysed, videos):
    rng = np.random.default_rng(0)

    def dimmed(frame):
        picture = frame.rgb(frame.fit(480)) * 0.12
        noisy = np.clip(picture + rng.normal(0, 1.5, picture.shape), 0, 255)
        return Frame.of(np.uint8(noisy), frame.index, frame.time_s)

    results = analysed(map(dimmed, read_frames(videos / "gate/intel-pause-man.mp4", rate_hz=7.5)))
    assert [(p.verdict, p.reasons) for p in results.passages.values()] == [
        ("not_assessable", ("too_dark",))
    ]
