"""Head pose, eyes and covers: floors on parts of the labelled sets, and the plugins on footage."""

import json
from functools import partial

import cv2
import pytest
from sklearn.metrics import roc_auc_score

from benchmarks import faces as figures
from coopd.api import Frame
from coopd.api.readings import EYES, HEAD_POSE, OCCLUSION
from coopd.api.toolkit import Classifier
from coopd.config.load import from_table
from coopd.engine.stills import Inspector
from coopd.pictures import read_picture
from coopd.sources.decode import read_frames
from coopd.testing import replay
from coopd_plugins.occlusion.zones import PROBES
from testbed.face_sets import Method, backlit, dark, grey
from training import network
from training.faces import classifiers
from training.faces.studio import Studio


@pytest.fixture(scope="module")
def method(models, faces):
    return Method({})


@pytest.fixture(scope="module")
def inspector(models):
    return Inspector(models)


@pytest.mark.slow
def test_head_pose(method):
    found, yaw_error, pitch_error, decision = figures.head_pose(method, every=3).values()
    assert found >= 94
    assert yaw_error <= 4.6
    assert pitch_error <= 5.3
    assert decision >= 88


@pytest.mark.slow
def test_eyes(method):
    closed, opened, gaze = figures.eyes(method).values()
    assert closed >= 95
    assert opened >= 98
    assert gaze >= 85


@pytest.mark.slow
def test_covers(method):
    masks, bare, sunglasses, things = figures.covers(method).values()
    assert min(masks, sunglasses) >= 95
    assert bare <= 8
    assert things >= 70


@pytest.mark.slow
def test_no_group_is_often_accused(method):
    assert max(figures.false_alarms(method).values()) <= 4


@pytest.mark.slow
@pytest.mark.parametrize("spoil", [grey, dark, backlit])
def test_poor_light_accuses_few(method, spoil):
    alarms = figures.false_alarms(method, every=3, spoil=spoil)
    assert max(value for name, value in alarms.items() if "male" in name) < 8


def test_small_hazy_faces_are_clear_frontal_and_looking(inspector, videos):
    frames = read_frames(videos / "face/intel/face-demographics-walking-and-pause.from-gif.mp4")
    people = [p for f in frames if f.index >= 24 and f.index % 4 == 0 for p in inspector.inspect(f)]
    assert len(people) >= 12
    assert all(abs(person.get(HEAD_POSE).yaw_deg) < 15 for person in people)
    assert not any(person.get(OCCLUSION).covered for person in people)
    assert figures.percent(person.get(EYES).gaze_on_camera for person in people) >= 85


def test_a_tiny_face_has_a_pose_but_no_other_reading(inspector, portrait):
    [person] = inspector.inspect(
        Frame.of(cv2.resize(portrait, (70, 70), interpolation=cv2.INTER_AREA))
    )
    assert abs(person.get(HEAD_POSE).yaw_deg) < 10
    assert (person.get(EYES), person.get(OCCLUSION)) == (None, None)


def test_eyes_behind_sunglasses_are_unknown(inspector, faces):
    [person] = inspector.inspect(Frame.of(read_picture(faces / "occlusion/sunglasses/sun_001.jpg")))
    assert "eyes" in person.get(OCCLUSION).covered
    assert person.get(EYES) is None


def test_a_beard_in_profile_is_not_a_cover(models, videos):
    [passage] = replay(videos / "falls/gmdcsa24/s1_adl_16.mp4").passages
    faults = passage.readings["cooperation"]["person"]
    assert "head_turned" in faults
    assert "face_covered" not in faults


def test_the_skin_method_needs_colour(models, portrait):
    inspector = Inspector(from_table({"plugins": {"occlusion": {"method": "skin"}}}))
    masked = cv2.rectangle(portrait.copy(), (160, 235), (290, 325), (120, 180, 230), -1)
    bare, covered, infrared = (
        inspector.inspect(Frame.of(image))[0].get(OCCLUSION)
        for image in (portrait, masked, grey(masked))
    )
    assert "nose" not in bare.covered
    assert {"nose", "mouth"} <= set(covered.covered)
    assert infrared is None


@pytest.mark.parametrize(
    ("plugin", "reading", "value"),
    [("head_pose", "yaw_deg", 0), ("gaze", "open_share", 0.9), ("occlusion", "score", 0)],
)
def test_each_plugin_runs_alone(coopd, models, videos, plugin, reading, value):
    """He blinks once, which one of six samples may catch."""
    coopd(
        "analyze",
        videos / "face/intel/head-pose-face-detection-male.from-gif.mp4",
        "--only",
        plugin,
    )
    passage = json.loads(coopd("passages", "--format", "json").stdout)
    margin = {"head_pose": 5, "gaze": 0.1}.get(plugin, 0)
    assert passage["readings"][plugin][reading] == pytest.approx(value, abs=margin)


@pytest.mark.slow
def test_training_learns_from_its_drawings(models, shared):
    features, labels = classifiers.collect(partial(classifiers.covered_face, Studio()), 400)
    assert labels.shape[1] == len(PROBES)
    fitted = Classifier(**network.fit(features[100:], labels[100:], 32, 600))
    assert roc_auc_score(labels[:100].ravel() > 0.5, fitted.logits(features[:100]).ravel()) > 0.8
