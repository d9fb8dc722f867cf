"""BlazePose on real pictures: upright, lying, cut off, and where there is nobody."""

import numpy as np
import pytest

from coopd.api import Box, Frame, View
from coopd.api.readings import SKELETON, Joint
from coopd.engine.analysis import Analysis
from coopd.perception.skeleton import SkeletonReader
from coopd.tracking.results import Sighting
from coopd_plugins.gait import limbs
from testbed.rig import excerpt

MAN = Box(294, 40, 393, 347)
MEDIAPIPE = {
    Joint.NOSE: (343, 64),
    Joint.LEFT_SHOULDER: (376, 97),
    Joint.RIGHT_WRIST: (313, 186),
    Joint.LEFT_HIP: (361, 194),
    Joint.RIGHT_KNEE: (327, 261),
    Joint.LEFT_ANKLE: (361, 323),
}
"""What the `mediapipe` library, 0.10.21, finds in the same picture."""


@pytest.fixture(scope="module")
def picture(videos):
    return next(excerpt(videos / "falls/gmdcsa24/s3_adl_07.mp4", 1.7, 1.8))


@pytest.fixture(scope="module")
def read(models):
    reader = SkeletonReader(models)

    def read(image, box):
        analysis = Analysis([], {SKELETON: reader.read}, View())
        [person] = analysis.people(Frame.of(image.copy()), [Sighting(1, 1, box)])
        return person.get(SKELETON)

    return read


def test_joints_agree_with_mediapipe(read, picture):
    skeleton = read(picture, MAN)
    for joint, place in MEDIAPIPE.items():
        assert skeleton.joint(joint) == pytest.approx(place, abs=0.03 * MAN.height)


@pytest.mark.parametrize("mirrored", [False, True])
def test_someone_lying_either_way_is_found(read, picture, mirrored):
    lying, height = picture.transpose(1, 0, 2), len(picture)
    box = Box(MAN.y1, MAN.x1, MAN.y2, MAN.x2)
    nose = MEDIAPIPE[Joint.NOSE][::-1]
    if mirrored:
        lying, nose = lying[:, ::-1], (height - nose[0], nose[1])
        box = Box(height - box.x2, box.y1, height - box.x1, box.y2)
    skeleton = read(lying, box)
    assert skeleton.joint(Joint.NOSE) == pytest.approx(nose, abs=0.03 * MAN.height)
    assert limbs.tilt_deg(skeleton) == pytest.approx(90, abs=10)


@pytest.mark.parametrize("counter", [False, True])
def test_a_bust_has_shoulders_and_no_legs(read, picture, counter):
    chest = round(MAN.y1 + 0.3 * MAN.height)
    cut = picture[:chest]
    if counter:
        cut = np.vstack([cut, np.full_like(picture[chest:], 90)])
    box = Box(MAN.x1, MAN.y1, MAN.x2, chest)
    skeleton = read(cut, box)
    place = MEDIAPIPE[Joint.LEFT_SHOULDER]
    assert skeleton.joint(Joint.LEFT_SHOULDER) == pytest.approx(place, abs=0.04 * MAN.height)
    assert skeleton.joint(Joint.LEFT_ANKLE) is None
    assert skeleton.points[list(limbs.HIPS), 1].min() > box.y2


@pytest.mark.parametrize(
    "box",
    [
        Box(500, 40, 600, 300),
        Box(20, 290, 260, 355),
        Box(MAN.x2, MAN.y1, MAN.x2 + MAN.width, MAN.y2),
        Box(700, 0, 800, 300),
        Box(10, 10, 20, 30),
    ],
    ids=["wall", "floor", "beside someone", "outside", "tiny"],
)
def test_a_box_without_a_person_has_no_skeleton(read, picture, box):
    assert read(picture, box) is None
