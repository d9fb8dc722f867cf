from itertools import islice

import numpy as np
import onnx
import pytest

from benchmarks.models import PETS09, measure, read_truth
from coopd.api import Frame, Search
from coopd.config.load import from_table
from coopd.errors import CoopdError
from coopd.models.catalogue import DETR
from coopd.models.folder import model_file
from coopd.perception.detr import picture_size
from coopd.perception.people import create_detector
from coopd.sources.decode import read_frames


@pytest.fixture(scope="module")
def detector(models):
    return create_detector(models, threads=1)


@pytest.mark.usefixtures("videos")
def test_it_finds_small_people(detector):
    frames = list(islice(read_frames(PETS09), 0, None, 50))
    recall, precision, _ = measure(detector, frames, read_truth(PETS09), lambda frame: Search())
    assert recall > 0.75
    assert precision > 0.85


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (333, 77)])
def test_a_blank_picture_of_any_shape_holds_nobody(detector, shape):
    found = detector.detect(Frame.of(np.zeros((*shape, 3), np.uint8)), Search(321))
    assert all(each.score < detector.confident_score for each in found)


def test_no_weight_can_saturate_a_cpu_without_vnni(models):
    tensors = onnx.load(model_file(models, DETR)).graph.initializer
    weights = [onnx.numpy_helper.to_array(t) for t in tensors if t.data_type == t.INT8]
    assert 2 * 255 * max(np.abs(each.astype(int)).max() for each in weights) < 2**15


def test_an_unknown_detector_is_named():
    with pytest.raises(CoopdError, match=r"no detector yolo11n-poes.*yolo11n-pose"):
        create_detector(from_table({"models": {"people": "yolo11n-poes"}}))


@pytest.mark.parametrize(
    ("least_px", "rows"), [(0, 384), (60, 384), (100, 320), (400, 256)], ids=str
)
def test_only_a_picture_of_tall_people_is_squashed(least_px, rows):
    assert picture_size((640, 480), Search(512, least_px=least_px)) == (512, rows)
