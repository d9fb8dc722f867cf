"""Crops, angles and zones, without a network."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from coopd.api import Box
from coopd.api.readings import Eye, HeadPose, Joint, Skeleton
from coopd.api.toolkit import Means
from coopd.perception.face.finder import tiles
from coopd.perception.face.reader import owns
from coopd.perception.region import Region
from coopd_plugins.gaze import geometry as gaze
from coopd_plugins.gaze.lids import UsualOpening
from coopd_plugins.head_pose import geometry
from coopd_plugins.occlusion import Weights, hands, weighted_score, zones

SIZE = 1920, 1080


def turned(yaw_deg=0.0, pitch_deg=0.0, roll_deg=0.0):
    rotation = Rotation.from_euler("XYZ", [-pitch_deg, yaw_deg, roll_deg], degrees=True)
    return rotation.apply(geometry.mean_face())


def angles(pose):
    return pose.yaw_deg, pose.pitch_deg, pose.roll_deg


@given(st.floats(60, 400), st.floats(-3, 3), st.booleans())
def test_a_cut_shows_a_spot_where_its_coordinates_say(side, angle_rad, mirrored):
    image = np.zeros((300, 300), np.uint8)
    image[150:162, 130:142] = 255
    region = Region((145, 150), side, angle_rad, mirrored)
    cut = region.cut(image, 64)
    y, x = (np.average(axis, weights=cut) + 0.5 for axis in np.indices(cut.shape))
    spot = np.float32([x, y])
    assert region.to_picture(spot, 64) == pytest.approx([136, 156], abs=1)
    assert region.to_cut(region.to_picture(spot, 64), 64) == pytest.approx(spot, abs=0.01)


@given(st.integers(1, 9000), st.integers(1, 9000))
def test_the_work_on_a_picture_is_bounded(width, height):
    assert 1 <= len(list(tiles(width, height))) < 600


@given(st.floats(-70, 70), st.floats(-50, 50), st.floats(-80, 80), st.floats(0.2, 5))
def test_the_rigid_fit_recovers_a_turn(yaw, pitch, roll, scale):
    pose = geometry.rigid_fit(turned(yaw, pitch, roll) * scale + 300)
    assert angles(pose) == pytest.approx((yaw, pitch, roll), abs=0.1)


def test_pnp_recovers_a_turn():
    assert angles(geometry.pnp(turned(25, -15, 10) + 300)) == pytest.approx((25, -15, 10), abs=4)


def test_the_signs_of_the_angles():
    nose, chin = 1, 152
    assert turned(yaw_deg=20)[nose, 0] < 0
    assert turned(pitch_deg=20)[nose, 1] < turned()[nose, 1]
    assert turned(roll_deg=20)[chin, 0] < 0


@pytest.mark.parametrize("yaw_deg", [0, 30])
def test_a_face_in_the_corner_of_a_wide_lens_reads_as_in_the_middle(yaw_deg):
    focal_px, distance_mm = SIZE[0] / 2 / math.tan(math.radians(50)), 3000
    aside = Rotation.from_euler("YX", [45, 18], degrees=True)
    points = aside.apply(np.add(turned(yaw_deg), (0, 0, distance_mm)))
    flat = focal_px * points[:, :2] / points[:, 2:] + np.divide(SIZE, 2)
    crop_scale = focal_px / distance_mm / aside.as_matrix()[2, 2] ** 1.5
    mesh = np.column_stack([flat, turned(yaw_deg)[:, 2] * crop_scale])
    corrected = geometry.rigid_fit(geometry.seen_head_on(mesh, SIZE, 100))
    assert angles(corrected) == pytest.approx((yaw_deg, 0, 0), abs=1.5)
    assert angles(geometry.rigid_fit(mesh)) != pytest.approx((yaw_deg, 0, 0), abs=3)


@pytest.mark.parametrize(
    ("places", "yaw_deg"),
    [
        ({"NOSE": 0, "LEFT_EAR": 15, "RIGHT_EAR": -15}, None),
        ({"NOSE": -22, "LEFT_EAR": 0, "RIGHT_EAR": 0}, 90),
        ({"NOSE": 22, "RIGHT_EAR": 0}, -90),
        ({"NOSE": 0, "LEFT_EAR": -15, "RIGHT_EAR": 15}, 180),
        ({"LEFT_SHOULDER": -40, "RIGHT_SHOULDER": 40}, 180),
        ({"LEFT_SHOULDER": 40, "RIGHT_SHOULDER": -40}, None),
    ],
)
def test_a_skeleton_shows_a_profile_or_the_back_of_a_head(places, yaw_deg):
    points, confidence = np.zeros((17, 2)), np.zeros(17)
    for name, x in places.items():
        points[Joint[name], 0], confidence[Joint[name]] = x, 1
    pose = geometry.from_skeleton(Skeleton(points, confidence))
    assert pose == (yaw_deg and HeadPose(yaw_deg, None, None))


def test_a_turned_head_looks_at_the_camera_only_if_the_eyes_turn_back():
    def across_deg(iris_shift_px):
        lids = [np.linspace((x - 15, 0), (x + 15, 0), 9) for x in (0, 63)]
        eyes = [Eye(lid, lid[1:-1], np.add(lid[4], (iris_shift_px, -2)), None) for lid in lids]
        return gaze.gaze_deg(eyes, HeadPose(20, 0, 0), 63)[0]

    assert across_deg(2.2) == pytest.approx(0, abs=1)
    assert across_deg(-2) == pytest.approx(-20, abs=2)


def test_narrow_eyes_are_measured_against_their_own_usual_opening():
    usual = UsualOpening()
    assert not usual.says_open(0.16)
    usual.learn(0.19)
    assert usual.says_open(0.16)
    assert not usual.says_open(0.08)


def test_what_the_camera_cannot_see_is_not_a_cover():
    left_side = (zones.SIDE_OF_PROBE < 0).astype(float)
    assert zones.shares(left_side, turned(0) + 200, SIZE)["cheeks"] == 0.5
    assert zones.shares(left_side, turned(50) + 200, SIZE)["cheeks"] == 0
    assert zones.shares(left_side, turned(-50) + 200, SIZE)["cheeks"] == 1
    assert "forehead" not in zones.shares(left_side, turned(0) + np.array([200, 30, 0]), SIZE)


def test_a_finger_hides_the_points_along_it():
    hand = np.linspace((100, 300), (100, 100), 21)
    points = np.array([(105, 150), (140, 150), (100, 60)])
    assert hands.under([hand], points, 63).tolist() == [1, 0, 0]


def test_the_eyes_weigh_three_times_the_forehead():
    eyes, forehead = (weighted_score((zone,), Weights()) for zone in ("eyes", "forehead"))
    assert eyes == 3 * forehead
    assert weighted_score(tuple(zones.PARTS), Weights()) == 100


def test_a_face_in_two_boxes_goes_to_the_body_that_it_crowns():
    tall, short, face = Box(0, 0, 200, 600), Box(80, 130, 260, 620), Box(145, 145, 195, 210)
    assert owns(short, face, [tall])
    assert not owns(tall, face, [short])


def test_means_skip_unknowns_and_survive_a_merge():
    earlier, later = Means(), Means()
    earlier.add(yaw=10, open=None)
    assert later.takes_turn(5)
    later.add(yaw=-20, open=True)
    earlier.absorb(later)
    assert earlier.rounded(1) == {"yaw": -5, "open": 1}
    assert not earlier.takes_turn(5.5)
