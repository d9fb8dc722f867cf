import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coopd.api import Box
from coopd.tracking.geometry import hidden_edges
from coopd.tracking.kalman import BoxFilter, Measurement, Part, surprise
from coopd.tracking.parameters import FITTED

FOCAL_PX = 640
boxes = st.builds(
    Box.around, st.tuples(*[st.floats(0, 640)] * 2), st.floats(2, 600), st.floats(2, 600)
)


def measured(box, known=(True,) * 4, part=Part.BODY):
    return Measurement(part, np.array(box.xyxy), np.array(known), np.ones(4))


def started(box):
    box_filter = BoxFilter(box, FOCAL_PX, FITTED)
    box_filter.update(measured(box))
    return box_filter


def approaching(time_s):
    px_per_m = FOCAL_PX / (8 - 1.4 * time_s)
    return Box(*(metres * px_per_m + 100 for metres in (0.2, 0.5, 0.7, 2.2)))


def test_an_approach_is_predicted_in_perspective():
    box_filter = started(approaching(0))
    for step in range(1, 25):
        box_filter.predict(0.125)
        box_filter.update(measured(approaching(step / 8)))
    for _ in range(4):
        box_filter.predict(0.125)
    assert (
        box_filter.box().iou(approaching(3.5)) > 0.88 > 0.6 > approaching(3).iou(approaching(3.5))
    )


def test_an_edge_that_is_not_seen_moves_with_those_that_are():
    box_filter = started(approaching(0))
    for step in range(1, 25):
        box_filter.predict(0.125)
        cut = approaching(step / 8).clipped((999, 330))
        box_filter.update(measured(cut, (True, True, True, cut.y2 < 330)))
    assert box_filter.box().y2 == pytest.approx(approaching(3).y2, rel=0.1)


def test_a_face_moves_its_body():
    box_filter = started(Box(100, 100, 160, 280))
    box_filter.attach(Part.FACE, Box(120, 105, 140, 125))
    for step in range(1, 9):
        box_filter.predict(0.125)
        box_filter.update(measured(Box(120 + 9 * step, 105, 140 + 9 * step, 125), part=Part.FACE))
    assert box_filter.box().centre[0] == pytest.approx(130 + 72, abs=5)


def test_a_later_measurement_corrects_the_frames_that_are_held():
    box_filter = started(Box(100, 100, 140, 220))
    for index in range(4):
        box_filter.hold(index)
        box_filter.predict(0.125)
    box_filter.update(measured(Box(140, 100, 180, 220)))
    assert box_filter.release(1) is None
    lefts = [box_filter.release(index).x1 for index in range(4)]
    assert lefts == pytest.approx([100, 110, 120, 130], abs=2)


@given(st.lists(st.tuples(st.floats(0.01, 5), boxes, st.tuples(*[st.booleans()] * 4)), max_size=30))
def test_whatever_is_measured_the_filter_stays_finite_and_its_covariance_positive(steps):
    box_filter = started(Box(100, 100, 140, 220))
    for step_s, box, known in steps:
        box_filter.predict(step_s)
        box_filter.update(measured(box, known))
        variances = np.linalg.eigvalsh(box_filter.covariance())
        assert np.isfinite(box_filter.box().xyxy).all()
        assert variances.min() > -1e-9 * variances.max()


@given(st.floats(-100, 100), st.integers(0, 3))
def test_a_missing_edge_has_no_say(error, edge):
    known, innovation = np.arange(4) != edge, np.full(4, 0.5)
    usual = surprise(innovation, np.eye(4) + 0.3, known, 8)
    innovation[edge] = error
    assert surprise(innovation, np.eye(4) + 0.3, known, 8) == usual


def test_an_edge_is_hidden_at_the_border_and_behind_someone():
    box, neighbour = Box(2, 50, 60, 200), Box(55, 60, 120, 260)
    assert hidden_edges(box, (640, 480), [], 0.01) == [True, False, False, False]
    assert hidden_edges(box, (640, 202), [neighbour], 0.01) == [True, False, True, True]
