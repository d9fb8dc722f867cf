"""Faults composed from real footage. Each begins after six good seconds."""

import itertools

import cv2
import numpy as np
import pytest

from coopd.api import Frame, Zone
from coopd.sources.blanking import blanked
from coopd.sources.decode import read_frames
from coopd.sources.tamper import TamperDetector
from testbed.rig import excerpt, write_clip

RATE = 7
ONSET = 6 * RATE
ZONES = (
    Zone("path", "authorised", ((0, 0.3), (1, 0.3), (1, 1))),
    Zone("window", "privacy", ((0, 0), (0.3, 0), (0.3, 0.3), (0, 0.3))),
)
CLIPS = {
    "street": "tracking/pets09/PETS09-S2L1.mp4",
    "room": "zone/intel/one-by-one-person-detection.mp4",
}

noise = np.random.default_rng(0)


@pytest.fixture(scope="module", params=CLIPS)
def scene(request, videos):
    return list(itertools.islice(excerpt(videos / CLIPS[request.param], 0, 20, 256), 14 * RATE))


def lit(picture, gain=1.0, grain=2):
    return (picture * gain + noise.normal(0, grain, picture.shape)).clip(0, 255).astype(np.uint8)


def shifted(picture, share):
    shift = np.float32([[1, 0, share * picture.shape[1]], [0, 1, share * picture.shape[0] / 2]])
    return cv2.warpAffine(picture, shift, picture.shape[1::-1], borderMode=cv2.BORDER_REFLECT)


def half_grey(picture):
    return np.concatenate([picture[:60], np.full_like(picture[60:], 130)])


def infrared(picture):
    return lit(np.repeat(255 * (picture[..., 1:2] / 255) ** 0.6, 3, 2), 0.7, grain=5)


def headlights(picture):
    beam = cv2.circle(np.zeros_like(picture), (int(noise.integers(256)), 90), 50, (220,) * 3, -1)
    return cv2.add(picture, cv2.blur(beam, (31, 31)))


def rain(picture):
    picture = picture.copy()
    for x, y in noise.integers(0, 256, (60, 2)).tolist():
        cv2.line(picture, (x, y), (x + 1, y + 6), (190,) * 3)
    return picture


def visitor(picture):
    return cv2.ellipse(picture.copy(), (128, 130), (70, 110), 0, 0, 360, (60, 50, 70), -1)


def watch(pictures, zones=ZONES):
    """For each picture, whether it was admitted and the trouble. A clock is printed on them all."""
    tamper, seen = TamperDetector(zones), []
    for index, picture in enumerate(pictures):
        stamped = cv2.putText(picture.copy(), "12:00:00", (190, 12), 0, 0.35, (255,) * 3)
        frame = blanked(Frame.of(stamped), zones)
        seen.append((tamper.admits(frame, index / RATE, index), tamper.trouble))
    return seen


@pytest.mark.parametrize(
    ("spoil", "trouble"),
    [
        (lambda picture: lit(picture, 0.01), "covered"),
        (lambda picture: cv2.blur(lit(picture, 0.6), (121, 121)), "covered"),
        (lambda picture: shifted(picture, 0.06), "moved"),
        (lambda picture: shifted(picture, 0.25), "moved"),
        (lambda picture: picture[::-1], "moved"),
        (half_grey, "grey_frames"),
    ],
    ids=["dark", "cloth", "nudged", "knocked", "turned", "grey"],
)
def test_no_bad_frame_is_analysed_and_trouble_ends_with_its_cause(scene, spoil, trouble):
    end = ONSET + 4 * RATE
    seen = watch(spoil(each) if ONSET <= n < end else each for n, each in enumerate(scene))
    assert set(seen[:ONSET]) == {(True, None)}
    assert not any(admitted for admitted, _ in seen[ONSET:end])
    assert seen[end - 1] == (False, trouble)
    assert seen[-1] == (True, None)


@pytest.mark.parametrize(
    "change",
    [lambda p: lit(p, 0.25), lambda p: lit(p, 1.6), infrared, headlights, rain, visitor],
    ids=["dimmed", "brightened", "infrared", "headlights", "rain", "visitor"],
)
def test_light_weather_and_people_are_no_trouble(scene, change):
    assert set(watch([*scene[:ONSET], *map(change, scene[ONSET:])])) == {(True, None)}


def test_without_zones_a_new_view_is_reported_and_then_accepted(scene):
    seen = watch([*scene[:ONSET], *(shifted(each, 0.2) for each in scene[ONSET:])], zones=())
    assert (False, "moved") in seen
    assert seen[-1] == (True, None)


def test_a_frozen_picture_is_told_from_a_still_scene_after_encoding(scene, tmp_path):
    def trouble(pictures, key_s=1):
        tamper = TamperDetector(())
        for frame in read_frames(write_clip(tmp_path / "a.mp4", pictures, key_s=key_s)):
            tamper.admits(frame, frame.time_s, frame.time_s // key_s)
        return tamper.trouble

    assert trouble([*scene[:ONSET], *[scene[ONSET]] * 30 * RATE]) == "frozen"
    assert trouble(lit(scene[0], grain=1) for _ in range(30 * RATE)) is None
    assert trouble([scene[0]] * 50 * RATE, key_s=60) is None  # A "smart" codec repeats itself.
