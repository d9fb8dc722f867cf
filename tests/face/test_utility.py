"""`utility` and the verdict, against a real recogniser and at real doors."""

import json

import cv2
import numpy as np
import pytest

from benchmarks import doors, utility
from coopd.api import Frame
from coopd.api.readings import UTILITY
from coopd.engine.stills import Inspector
from coopd.testing import replay
from testbed import mated
from testbed.clips import DOORS, QUEUE
from testbed.copies import ORIGINAL, Copy


@pytest.fixture(scope="module")
def inspector(models, shared):
    return Inspector(models)


@pytest.mark.slow
def test_it_foretells_the_recogniser_better_than_the_mix(inspector):
    found = utility.figures([utility.judge(inspector, probe) for probe in mated.cfp(people=15)])
    assert found["AUC of utility"] > max(0.86, found["AUC of the mix"] + 0.04)
    assert found["Cooperative, that match"] > 0.92
    assert found["Matched frontal, that are cooperative"] > 0.62


@pytest.mark.parametrize(
    "spoil",
    [
        lambda image, n: cv2.GaussianBlur(image, (0, 0), 3 * n),
        lambda image, n: cv2.blur(image, (16 * n, 1)),
        lambda image, n: cv2.resize(image, None, fx=0.25 / n, fy=0.25 / n, interpolation=3),
        lambda image, n: np.uint8(
            image * 0.06 / n + np.random.default_rng(0).random(image.shape) * 9
        ),
    ],
    ids=["blur", "motion", "size", "darkness"],
)
def test_it_falls_as_a_picture_gets_worse(inspector, portrait, spoil):
    pictures = portrait, spoil(portrait, 1), spoil(portrait, 2)
    clean, poor, worse = (inspector.inspect(Frame.of(p))[0].get(UTILITY).score for p in pictures)
    assert clean > max(poor, 90)
    assert poor > worse


def test_inspect_gives_it(coopd, models, faces):
    done = coopd("inspect", faces / "groups/london/004_03.jpg", "--format", "json")
    [face] = json.loads(done.stdout)["faces"]
    assert (face["utility"] > 90, face["verdict"]) == (True, "cooperative")


@pytest.mark.slow
def test_the_queue_is_served(models, shared):
    counts = doors.verdicts(Copy(QUEUE, ORIGINAL))
    assert counts["served"] >= 11
    assert counts["non_cooperative"] <= 1
    assert counts["phantom"] == 0


@pytest.mark.parametrize(
    "clip", [clip for clip in DOORS if "intel" in clip.name], ids=lambda c: c.stem
)
def test_those_who_face_the_door_are_cooperative(models, shared, clip):
    outcome = replay(clip)
    assert [each.verdict for each in outcome.passages] == ["cooperative"] * DOORS[clip]
    assert outcome.events == []


@pytest.mark.parametrize("name", ["h264-low", "hevc-fast"])
def test_coarse_compression_blames_nobody(models, shared, name):
    outcome = replay(shared / f"data/field/compression-blames-person/{name}.mp4")
    assert (len(outcome.passages), outcome.events) == (3, [])
    assert all(each.verdict == "cooperative" or each.reasons for each in outcome.passages)
