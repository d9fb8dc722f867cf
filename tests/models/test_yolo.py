"""The decoder and the mosaic. `test_parity.py` runs them on real weights."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coopd.api import Box, Frame
from coopd.api.backends import Detection, Search
from coopd.errors import CoopdError
from coopd.perception.yolo.detector import PERSON_PX, YoloDetector, windows
from coopd.perception.yolo.mosaic import arrange, draw
from coopd.perception.yolo.network import YoloNetwork
from tests.models.networks import fixed_yolo

SIZE = 1280, 720
BLANK = np.zeros((64, 64, 3), np.uint8)

centres = st.tuples(st.floats(-50, 1330), st.floats(-50, 770))
regions = st.lists(
    st.builds(Box.around, centres, st.floats(0, 300), st.floats(0, 500)), max_size=12
)


@given(regions)
def test_tiles_fit_the_mosaic_and_map_back_to_their_windows(boxes):
    tiles, size = arrange(windows(Search(regions=boxes), SIZE), 32)
    assert size[0] % 32 == size[1] % 32 == 0
    assert not any(a.place.shared_area(b.place) for a, b in combinations(tiles, 2))
    assert Box(0, 0, *SIZE) in [tile.window for tile in tiles]
    for tile in tiles:
        assert tile.place.covered_by(Box(0, 0, *size)) == 1
        back = tile.to_picture(Detection(tile.place, 1)).box
        assert back.xyxy == pytest.approx(tile.window.xyxy, abs=1e-6)


def test_an_expected_person_is_drawn_at_the_networks_size():
    picture = np.zeros((*SIZE[::-1], 3), np.uint8)
    picture[300:340, 600:616] = 255
    tiles, size = arrange(windows(Search(regions=[Box(600, 300, 616, 340)]), SIZE), 32)
    white = draw(picture, tiles, size)[..., 0] > 128
    assert white.sum(axis=0).max() == pytest.approx(PERSON_PX, abs=2)
    assert size[0] * size[1] < SIZE[0] * SIZE[1] / 8


def test_someone_whom_a_tile_cuts_is_dropped_but_not_someone_at_the_pictures_edge(tmp_path):
    search = Search(regions=[Box(0, 300, 16, 340)])
    tiles, _ = arrange(windows(search, SIZE), 32)
    place = next(tile.place for tile in tiles if tile.window.area < 10_000)
    y = place.centre[1]
    rows = [[place.x1 + 10, y, 20, 90, 0.8], [place.x2 - 10, y, 20, 90, 0.9]]
    detector = YoloDetector(fixed_yolo(tmp_path / "yolo.onnx", rows), 1)
    [found] = detector.detect(Frame.of(np.zeros((*SIZE[::-1], 3), np.uint8)), search)
    assert (found.box.x1, found.box.centre[1], found.score) == pytest.approx(
        (0, 320, 0.8), abs=0.01
    )


def test_other_classes_and_duplicates_are_left_out(tmp_path):
    rows = [
        [20, 30, 10, 40, 0.1, 0.8],
        [20, 31, 10, 40, 0.1, 0.9],
        [50, 30, 10, 40, 0.7, 0.6],
    ]
    file = fixed_yolo(tmp_path / "yolo.onnx", rows, names={0: "dog", 1: "person"})
    assert [each.box for each in YoloNetwork(file, 1).find(BLANK, 0.5)] == [Box(15, 11, 25, 51)]


def test_a_mask_spans_its_box(tmp_path):
    prototypes = np.ones((1, 16, 16))
    prototypes[:, :, 8:] = -1
    file = fixed_yolo(
        tmp_path / "yolo.onnx", [[40, 32, 32, 40, 0.9, 1]], prototypes, task="segment"
    )
    [found] = YoloNetwork(file, 1).find(BLANK, 0.5)
    assert found.mask.tolist() == [[1] * 8 + [0] * 24] * 40


@pytest.mark.parametrize(
    ("about", "message"),
    [
        ({"task": "classify"}, "not an Ultralytics detect"),
        ({"end2end": True}, "suppression built in"),
        ({"shape": (1, 3, 640, 640)}, "dynamic=True"),
        ({"names": {0: "cat", 1: "dog"}}, "named person"),
    ],
)
def test_an_export_that_would_be_misread_is_refused(tmp_path, about, message):
    with pytest.raises(CoopdError, match=message):
        YoloNetwork(fixed_yolo(tmp_path / "yolo.onnx", [[0] * 6], **about), 1)


def test_a_near_crowd_is_shown_in_one_small_view():
    crowd = [Box.around((x, 400), 120, 300) for x in range(100, 1200, 150)]
    [view] = windows(Search(regions=crowd), SIZE)
    assert (view.box, view.scale) == (Box(0, 0, *SIZE), pytest.approx(PERSON_PX / 300))
