"""coopd's own graphs, decoders and tracker against the libraries that they replace."""

import os
import subprocess
from collections import Counter
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pytest
from huggingface_hub import hf_hub_download

from coopd.api import Box, Frame
from coopd.api.backends import Detection, Search
from coopd.cli.setup.models import ensure_models
from coopd.config.load import from_table
from coopd.models import catalogue, embedder_export, yolo_export
from coopd.models.detr.inputs import inputs
from coopd.models.folder import model_file
from coopd.models.onnx_runtime import OnnxModel
from coopd.models.pixels import SIGNED
from coopd.perception import alignment
from coopd.perception.embedders import Network
from coopd.perception.face import FaceReader
from coopd.perception.people import create_detector
from coopd.perception.yolo.network import YoloNetwork
from coopd.pictures import read_picture
from coopd.sources.decode import frame_at, read_frames
from coopd.tracking.baselines.botsort import BotSort
from testbed.clips import PETS09, TUD_CAMPUS
from testbed.labels import read_truth
from testbed.weights import SFACE, YOLO11N_POSE, wheel_file
from tests.models.networks import untrained_embedder
from training import calibrate_detr

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("shared")]


@pytest.fixture
def python():
    if "COOPD_ORACLE_PYTHON" not in os.environ:
        pytest.skip("set COOPD_ORACLE_PYTHON to a Python that has tests/models/oracle.txt")
    return os.environ["COOPD_ORACLE_PYTHON"]


@pytest.fixture
def oracle(python, tmp_path):
    def ask(job, **question):
        np.savez(tmp_path / "question.npz", **question)
        subprocess.run(
            [python, "-P", Path(__file__).with_name("oracle.py"), job, tmp_path], check=True
        )
        return dict(np.load(tmp_path / "answer.npz"))

    return ask


@pytest.fixture
def export(python, tmp_path):
    def run(checkpoint=tmp_path / "checkpoint.pt"):
        output = tmp_path / "export.onnx"
        subprocess.run([python, "-P", yolo_export.__file__, checkpoint, output], check=True)
        return output

    return run


def test_detr_matches_transformers(oracle, models, monkeypatch):
    pictures = np.stack([frame_at(clip, 2).rgb((512, 384)) for clip in (PETS09, TUD_CAMPUS)])
    expected = oracle("detr", pictures=pictures)
    weights = hf_hub_download(catalogue.DETR.release.hub_repo, catalogue.DETR.weights_name)
    exact = calibrate_detr.load(calibrate_detr.float_graph(Path(weights)))
    quantised = OnnxModel(model_file(models, catalogue.DETR), 1)
    for picture, scores, boxes in zip(pictures, *expected.values(), strict=True):
        sure = scores > 0.98
        assert sure.sum() >= 3
        # The float graph differs only in padding the picture with grey.
        our_scores, our_boxes, _ = exact.run(*inputs(picture))
        assert np.abs(our_scores[0] - scores)[sure].max() < 0.01
        assert np.abs(our_boxes[0] - boxes)[sure].max() < 0.005
        # Rounding can hand a person to another query, so compare boxes and not rows.
        our_scores, our_boxes, _ = quantised.run(*inputs(picture))
        ours = [Box.around(row[:2], *row[2:]) for row in our_boxes[our_scores > 0.9]]
        overlaps = [max(map(Box.around(row[:2], *row[2:]).iou, ours)) for row in boxes[sure]]
        assert min(overlaps) > 0.7
        assert np.mean(overlaps) > 0.88


@pytest.mark.parametrize("task", ["pose", "detect", "segment"])
def test_yolo_decoding_matches_ultralytics(oracle, export, task):
    picture, weights = frame_at(TUD_CAMPUS, 1).rgb(), str(wheel_file(YOLO11N_POSE))
    expected = oracle("yolo", weights=weights, task=task, picture=picture, min_score=0.15)
    found = YoloNetwork(export(), 1).find(picture, 0.15)
    assert len(found) == len(expected["boxes"]) >= 4
    for at, each in enumerate(found):
        assert each.box.clipped((640, 480)).xyxy == pytest.approx(
            expected["boxes"][at, :4], abs=0.05
        )
        assert each.score == pytest.approx(expected["boxes"][at, 4], abs=1e-3)
        assert (each.skeleton is not None, each.mask is not None) == (
            task == "pose",
            task == "segment",
        )
        if each.skeleton:
            points, confidence = np.split(expected["keypoints"][at], [2], axis=1)
            assert each.skeleton.points.clip(0, (640, 480)) == pytest.approx(points, abs=0.05)
            assert each.skeleton.confidence == pytest.approx(confidence.ravel(), abs=1e-3)
    if task == "segment":
        pairs = [
            (sampled(mask, each), each.mask)
            for each, mask in zip(found, expected["masks"], strict=True)
        ]
        theirs, ours = (
            np.concatenate([part.ravel() for part in side]) for side in zip(*pairs, strict=True)
        )
        assert 0.1 < theirs.mean() < 0.9
        assert (theirs == ours).mean() > 0.95


def sampled(mask, detection):
    """A whole picture's mask, at the centres of the cells of a detection's own."""
    box, (rows, columns) = detection.box, detection.mask.shape
    xs = box.x1 + (np.arange(columns) + 0.5) * box.width / columns
    ys = box.y1 + (np.arange(rows) + 0.5) * box.height / rows
    return mask[np.ix_(ys.astype(int).clip(0, 479), xs.astype(int).clip(0, 639))]


@pytest.mark.parametrize("plan", ["yolov8n-seg.yaml", "yolov10n.yaml", "yolo26n-pose.yaml"])
def test_other_generations_export_to_the_same_layout(oracle, export, plan):
    oracle("untrained", plan=plan)
    network = YoloNetwork(export(), 1)
    network.find(np.zeros((64, 96, 3), np.uint8), 0.5)
    [candidates, *_] = network._model.run(np.zeros((1, 3, 64, 96), np.float32))
    assert candidates.shape[2] == 8 * 12 + 4 * 6 + 2 * 3


def test_the_mosaic_finds_small_people(export, tmp_path, monkeypatch):
    monkeypatch.setenv("COOPD_MODELS_DIR", str(tmp_path / "models"))
    monkeypatch.setattr(catalogue, "BODY_MODELS", ())
    table = {"people": str(export(wheel_file(YOLO11N_POSE)))}
    config = from_table({"models": table, "privacy": {"body_only": True}})
    ensure_models(config)
    detector, truth = create_detector(config, 1), read_truth(PETS09)
    hits = []
    for frame in islice(read_frames(PETS09), 1, None, 40):
        found = detector.detect(frame, Search(regions=list(truth[frame.index].values())))
        assert all(
            each.box.grown(1.3).contains(each.skeleton.points.mean(axis=0)) for each in found
        )
        hits += [
            any(box.iou(each.box) > 0.5 for each in found)
            for box in truth[frame.index + 1].values()
        ]
    assert np.mean(hits) > 0.9


@pytest.mark.parametrize("real", [False, True], ids=["untrained", "sface"])
def test_face_embedding_matches_insightface(oracle, models, faces, tmp_path, real):
    picture = read_picture(faces / "groups/london/001_08.jpg")
    turn = cv2.getRotationMatrix2D((len(picture) / 2,) * 2, 15, 1)
    picture = cv2.warpAffine(picture, turn, picture.shape[1::-1])
    points = alignment.five_points(FaceReader(models).find_all(Frame.of(picture))[0])
    file = tmp_path / "embedder.onnx"
    embedder_export.export(wheel_file(SFACE) if real else untrained_embedder(file), file)
    expected = oracle("arcface", weights=str(file), picture=picture, points=points)
    face = alignment.aligned(picture, points, (112, 112))
    assert np.abs(face - expected["aligned"].astype(int)).mean() < 0.5
    # InsightFace looks at eight nodes for a network's own normalisation, and SFace's comes later.
    network = Network(file, 1, (112, 112), SIGNED)
    network._pixels = SIGNED
    assert network.vector(face) @ expected["vector"] / np.linalg.norm(expected["vector"]) > 0.999


def test_botsort_matches_ultralytics(oracle):
    """On PETS09's true boxes, jittered, thinned and scored at random, at 30 frames a second."""
    random = np.random.default_rng(0)
    rows = [
        [frame, *random.normal(box.xyxy, 1.5), random.uniform(0.3, 1)]
        for frame, boxes in sorted(read_truth(PETS09).items())
        for box in boxes.values()
        if random.random() < 0.9
    ]
    expected = oracle("botsort", detections=np.array(rows), confident_score=0.5)["rows"]
    tracker, blank, ours = BotSort(0.5, lost_s=1.02), np.zeros((9, 12, 3), np.uint8), {}
    for frame in sorted({row[0] for row in rows}):
        found = [Detection(Box(*row[1:5]), row[5]) for row in rows if row[0] == frame]
        matched = tracker.update(Frame.of(blank, frame, frame / 30), found).matched
        ours |= {(frame, found.index(each)): track for track, each in matched.items()}
    together = Counter((track, ours.get((frame, at))) for frame, track, at in expected.tolist())
    best = {
        track: max(n for (t, o), n in together.items() if t == track and o) for track, _ in together
    }
    assert sum(best.values()) > 0.99 * max(len(ours), len(expected))
