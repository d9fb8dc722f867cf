"""Finding and following faces with the real networks."""

import cv2
import numpy as np
import pytest

from coopd.api import Box, Frame, View
from coopd.api.backends import Detection
from coopd.api.readings import FACE
from coopd.engine.analysis import Analysis
from coopd.perception.face import FaceReader
from coopd.perception.face.finder import FaceFinder
from coopd.pictures import read_picture
from coopd.tracking.results import Sighting

MEDIAPIPE = {1: (219.7, 252.7), 33: (172.5, 211.1), 263: (273.5, 207.4), 152: (226.0, 327.3)}
MEDIAPIPE_IRISES = [(187.5, 210.2), (258.9, 207.1)]
"""What the `mediapipe` library, 0.10.21, finds in the portrait."""


def wall(portrait, size, *places):
    """A picture with the portrait at each x, y and side."""
    image = np.full((size[1], size[0], 3), 210, np.uint8)
    for x, y, side in places:
        small = cv2.resize(portrait, (side, side), interpolation=cv2.INTER_AREA)
        image[y : y + side, x : x + side] = small
    return image


@pytest.fixture
def read(reader):
    analysis = Analysis([], {FACE: reader.read}, View())

    def read(image, time_s, *boxes):
        sightings = [Sighting(n, n, box) for n, box in enumerate(boxes, start=1)]
        people = analysis.people(Frame.of(image, time_s=time_s), sightings)
        return [person.get(FACE) for person in people]

    return read


@pytest.fixture
def searches(monkeypatch):
    """Grows by one with each search for a person's face."""
    heads, at_head = [], FaceFinder.at_head
    monkeypatch.setattr(
        FaceFinder, "at_head", lambda *given: heads.append(given[2]) or at_head(*given)
    )
    return heads


def test_points_agree_with_mediapipe(reader, portrait):
    [face] = reader.find_all(Frame.of(portrait))
    assert face.landmarks[list(MEDIAPIPE), :2] == pytest.approx(
        np.array([*MEDIAPIPE.values()]), abs=3
    )
    irises = np.array([eye.iris for eye in face.detail.eyes])
    assert irises == pytest.approx(np.array(MEDIAPIPE_IRISES), abs=1.5)


def test_a_large_photo_gives_each_face_once_and_largest_first(reader, portrait):
    sides = [900, 448, 250, 160, 110]
    places = zip([0, 950, 1500, 2000, 2700], [0, 1200, 300, 1700, 40], sides, strict=True)
    found = reader.find_all(Frame.of(wall(portrait, (3000, 2000), *places)))
    assert [f.eye_distance_px for f in found] == pytest.approx(
        [s * 71 / 448 for s in sides], rel=0.1
    )


def test_a_tight_crop_is_a_face(reader, portrait):
    assert len(reader.find_all(Frame.of(portrait[180:320, 160:290].copy()))) == 1


def test_eight_pixels_between_the_eyes_are_enough_to_be_found(reader, read, portrait):
    image = wall(portrait, (640, 480), (300, 100, 50))
    [still], [tracked] = reader.find_all(Frame.of(image)), read(image, 0, Box(297, 108, 353, 320))
    assert [still.eye_distance_px, tracked.eye_distance_px] == pytest.approx([8, 8], abs=1)


@pytest.mark.parametrize("shape", [(1, 1), (3, 5000), (480, 640)])
def test_a_blank_picture_has_no_face(reader, shape):
    assert reader.find_all(Frame.of(np.zeros((*shape, 3), np.uint8))) == []


def test_scenes_without_people_seldom_give_a_face(reader, faces):
    scenes = sorted((faces / "detector/non_face_scenes").glob("*.jpg"))[::2]
    assert sum(bool(reader.find_all(Frame.of(read_picture(scene)))) for scene in scenes) <= 3


def test_a_neighbours_face_is_not_taken(read, portrait):
    image = wall(portrait, (640, 480), (250, 60, 180))
    turned_away, neighbour = read(image, 0, Box(150, 50, 360, 480), Box(255, 85, 425, 480))
    assert turned_away is None
    assert neighbour.box.centre == pytest.approx((340, 160), abs=10)


def test_a_moving_face_is_followed_without_the_detector(read, searches, portrait):
    for step in range(10):
        x = 40 + 30 * step
        image = wall(portrait, (640, 480), (x, 60, 180))
        [face] = read(image, step / 10, Box(x + 5, 85, x + 175, 480))
        assert face.box.centre[0] == pytest.approx(x + 90, abs=5)
    assert len(searches) == 1


def test_a_head_without_a_face_is_searched_less_often_until_it_turns(read, searches, portrait):
    body = Box(255, 85, 425, 480)
    assert not any(read(wall(portrait, (640, 480)), n / 25, body)[0] for n in range(50))
    assert len(searches) <= 10
    image = wall(portrait, (640, 480), (250, 60, 180))
    assert any(read(image, 2 + n / 25, body)[0] for n in range(10))


def test_a_far_figure_is_not_searched(read, searches, portrait):
    assert read(portrait, 0, Box(200, 200, 230, 290)) == [None]
    assert not searches


def test_a_plugins_boxes_become_faces_only_where_the_mesh_agrees(models, portrait):
    class Boxes:
        def detect(self, image):
            return [Detection(Box(0, 0, 90, 90), 9), Detection(Box(150, 170, 300, 320), 2)]

    [face] = FaceReader(models, Boxes()).find_all(Frame.of(portrait))
    assert face.landmarks[1, :2] == pytest.approx(MEDIAPIPE[1], abs=3)


def test_a_face_that_the_tracker_follows_is_its_own_passages_and_no_others(reader, portrait):
    frame = Frame.of(wall(portrait, (640, 480), (170, 20, 300)))
    [face] = reader.find_all(frame)
    fitting, loose = Box(200, 70, 440, 480), Box(100, 0, 420, 480)

    def found(loose_ones_face):
        sightings = [Sighting(1, 1, fitting), Sighting(2, 2, loose, face=loose_ones_face)]
        people = Analysis([], {FACE: reader.read}, View()).people(frame, sightings)
        return [person.get(FACE) is not None for person in people]

    assert found(None) == [True, False]
    assert found(face.box) == [False, True]
