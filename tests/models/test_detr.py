from itertools import islice

import numpy as np
import onnx
import pytest

from coopd.api import Box, Frame
from coopd.api.backends import Search
from coopd.config.load import from_table
from coopd.errors import CoopdError
from coopd.models.catalogue import DETR
from coopd.models.detr.inputs import partial_inputs
from coopd.models.folder import model_file
from coopd.perception.detr import changed_patches, picture_size
from coopd.perception.people import create_detector
from coopd.sources.decode import read_frames
from testbed.clips import PETS09
from testbed.labels import measure, read_truth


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


@pytest.mark.usefixtures("videos")
def test_reused_features_find_whom_a_whole_pass_finds_and_leave_no_ghost(detector):
    def sure(found):
        return [each.box for each in found if each.score > 0.99]

    frames = list(islice(read_frames(PETS09), 0, 20, 4))
    search = Search(regions=[Box(0, 0, *frames[0].size)])
    for frame in frames:
        reusing = detector.detect(frame, search)
    whole = detector.detect(frames[-1], Search())
    assert len(sure(whole)) >= 2
    for ones, others in (whole, reusing), (reusing, whole):
        assert all(max(box.iou(each.box) for each in others) > 0.6 for box in sure(ones))
    assert detector.detect(frames[-1], search) == reusing


def test_when_the_backbone_is_shown_everything_no_old_feature_is_kept(detector):
    first = next(read_frames(PETS09))
    search = Search(512, [Box(0, 0, *first.size)])
    detector.detect(first, search)
    # Too faint to count as change, but for the top and left edges, which span the picture.
    picture = first.rgb() - np.minimum(first.rgb(), 10)
    picture[:16] = picture[:, :16] = (255, 0, 255)
    later = Frame.of(picture, 1, 1.0)
    reusing, whole = (detector.detect(later, each) for each in (search, Search(512)))
    assert whole
    assert [each.box for each in reusing] == [each.box for each in whole]


def test_the_backbone_is_shown_only_the_rows_and_columns_that_changed():
    picture = np.random.default_rng(0).integers(256, size=(64, 96, 3), dtype=np.uint8)
    moved = picture.copy()
    moved[16:32, 48:64] = moved[48:64, 0:16] = 0
    stale = changed_patches(moved, picture)
    assert np.argwhere(stale).tolist() == [[1, 3], [3, 0]]
    part, _, [places], _ = partial_inputs(moved, np.zeros((24, 1024), np.uint8), stale, stale)
    assert part.shape == (1, 32, 32, 3)
    assert (places[1, 3], places[3, 0], places[0, 0], places[3, 5]) == (1, 2, 4, 27)
