"""A nudged camera's zones stay on the scene."""

import numpy as np
import pytest

from coopd.api import Frame
from coopd.sources.stabiliser import Stabiliser
from coopd.sources.tamper import TamperDetector
from tests.sources.test_tamper import (
    ONSET,
    RATE,
    ZONES,
    headlights,
    infrared,
    rain,
    scene,
    shifted,
    visitor,
)

__all__ = ["scene"]


def with_secret(picture):
    picture, (height, width) = picture.copy(), picture.shape[:2]
    picture[: height * 3 // 10, : width * 3 // 10] = 255, 0, 255
    return picture


def shows_secret(frame):
    red, green, blue = frame.rgb().astype(int).transpose(2, 0, 1)
    return bool(np.any((red - green > 150) & (blue - green > 150)))


@pytest.mark.parametrize("share", [0.015, 0.05, -0.05, 0.15])
def test_a_nudge_costs_no_frame_and_uncovers_nothing_private(scene, share):
    stabiliser, tamper = Stabiliser(ZONES), TamperDetector(ZONES)
    for index, picture in enumerate(map(with_secret, scene)):
        is_nudged = ONSET <= index < len(scene) - RATE
        frame = Frame.of(shifted(picture, share) if is_nudged else picture)
        steady = stabiliser.apply(frame, index / RATE)
        assert tamper.admits(steady, index / RATE, index)
        assert not shows_secret(steady)
        assert stabiliser.shift == pytest.approx(
            (share, share / 2) if is_nudged else (0, 0), abs=0.006
        )


@pytest.mark.parametrize("change", [infrared, headlights, rain, visitor])
def test_light_weather_and_people_are_no_nudge(scene, change):
    stabiliser = Stabiliser(ZONES)
    for index, picture in enumerate(scene):
        stabiliser.apply(Frame.of(change(picture) if index > ONSET else picture), index / RATE)
        assert stabiliser.shift == (0, 0)
