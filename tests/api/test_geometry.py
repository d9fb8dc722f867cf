import cv2
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from coopd.api import Box, Frame, Zone

coordinates, sides = st.floats(-200, 1200), st.floats(1, 600)
boxes = st.builds(Box.around, st.tuples(coordinates, coordinates), sides, sides)
fractions = st.integers(0, 100).map(lambda n: n / 100)


@given(boxes, boxes)
def test_overlap_is_symmetric_and_bounded(a, b):
    assert a.iou(b) == pytest.approx(b.iou(a))
    assert 0 <= a.iou(b) <= a.covered_by(b) + 1e-9 <= 1 + 2e-9
    assert a.iou(a) == pytest.approx(1)


@given(boxes)
def test_clipping_keeps_exactly_the_part_in_the_picture(box):
    assert box.clipped((640, 480)).area == pytest.approx(box.shared_area(Box(0, 0, 640, 480)))


@given(st.lists(st.tuples(fractions, fractions), min_size=3, max_size=9), fractions, fractions)
def test_zones_agree_with_opencv(polygon, x, y):
    zone, size = Zone("z", "authorised", tuple(polygon)), (1000, 500)
    point = x * 990 + 3.3, y * 490 + 3.3
    distance = cv2.pointPolygonTest(np.int32(zone.corners_px(size)), point, measureDist=True)
    assume(abs(distance) > 0.01)
    assert zone.contains(point, size) == (distance > 0)


def test_a_zone_drawn_to_the_edge_holds_those_at_the_edge():
    zone = Zone("all", "authorised", ((0, 0), (1, 0), (1, 1), (0, 1)))
    assert all(zone.contains(point, (640, 480)) for point in [(0, 0), (640, 480), (650, 500)])


def test_a_plugin_cannot_draw_on_the_picture_that_others_see():
    frame = Frame.of(np.zeros((48, 64, 3), np.uint8))
    assert frame.grey(frame.fit(32)).shape == (24, 32)
    assert frame.crop(Box(-10, -10, 8, 4)).shape == (4, 8, 3)
    with pytest.raises(ValueError, match="read-only"):
        frame.rgb()[0, 0] = 1
