import json
import pickle
import shutil

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.cascade import DATA, TRAINING_DATA
from coopd.api import Box, CoopdError
from coopd.api.backends import Detection
from coopd.pictures import read_picture
from coopd_plugins.cascade import model_file
from coopd_plugins.cascade.datasets import read_labels
from coopd_plugins.cascade.features import DESCRIPTORS, Features
from coopd_plugins.cascade.precision import Curve, judge
from coopd_plugins.cascade.windows import pyramid
from testbed.data import read_csv

FACE = Box(10, 10, 50, 50)


def rows(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.mark.parametrize("features", Features)
def test_a_window_of_a_picture_is_described_and_scored_like_its_crop(features):
    random, descriptor = np.random.default_rng(0), DESCRIPTORS[features]
    rgb = cv2.blur(random.integers(0, 256, (70, 90, 3), np.uint8), (3, 3))
    level = next(pyramid(rgb, descriptor))
    windows = np.arange(level.count)
    vectors = level.vectors(windows)
    weights = random.normal(size=vectors.shape[1]).astype(np.float32)
    assert level.correlate(weights) == pytest.approx(vectors @ weights, abs=1e-3)

    x1, y1, x2, y2 = level.boxes(windows)[50].astype(int)
    crop = descriptor.describe(cv2.cvtColor(rgb[y1:y2, x1:x2], cv2.COLOR_RGB2GRAY)).ravel()
    distances = np.linalg.norm(vectors - crop, axis=1)
    assert distances[50] < 0.25 * np.delete(distances, 50).min()


def test_average_precision_by_hand():
    found = [Detection(FACE, 0.9), Detection(FACE, 0.8), Detection(Box(100, 0, 140, 40), 0.7)]
    outcomes = judge(found, [FACE, Box(110, 0, 150, 40), Box(200, 0, 240, 40)], overlap=0.3)
    assert [is_face for _, is_face in outcomes] == [True, False, True]
    assert Curve.of(outcomes, 3).average_precision == pytest.approx((1 + 2 / 3) / 3)
    assert Curve.of([], 3).average_precision == 0


@given(st.lists(st.tuples(st.floats(-1, 1), st.booleans())), st.floats(-1, 1))
def test_a_false_positive_never_raises_average_precision(outcomes, score):
    before, after = (
        Curve.of(each, len(outcomes) + 1).average_precision
        for each in (outcomes, [*outcomes, (score, False)])
    )
    assert 0 <= after <= before + 1e-9 <= 1


@pytest.fixture(scope="module")
def small(faces, tmp_path_factory):
    """A tenth of the training data."""
    folder = tmp_path_factory.mktemp("cascade")
    np.save(folder / "faces.npy", np.load(TRAINING_DATA[1])[:300])
    (folder / "scenes").mkdir()
    for scene in sorted(TRAINING_DATA[3].glob("*.jpg"))[::10]:
        shutil.copy(scene, folder / "scenes")
    return folder


@pytest.fixture(scope="module")
def train(coopd, small):
    def run(model, *options, faces=small / "faces.npy", status=0):
        data = "--faces", faces, "--scenes", small / "scenes", "--model", model
        quick = "--features", "hog", "--negatives", 1000, "--stages", 2, "--format", "json"
        return coopd("cascade", "train", *data, *quick, *options, status=status)

    return run


@pytest.fixture(scope="module")
def trained(train, small):
    return rows(train(small / "model.json"))


@pytest.fixture
def model(trained, small):
    return small / "model.json"


def test_mining_cuts_false_positives_faster_than_random_windows(train, trained, tmp_path):
    unmined = rows(train(tmp_path / "model.json", "--no-mining"))
    assert [row["stage"] for row in trained] == [1, 2]
    assert unmined[0] == trained[0]
    assert trained[1]["false_positive_rate"] < unmined[1]["false_positive_rate"]
    assert trained[1]["recall"] > 0.98


def test_a_folder_of_faces_and_stopping_by_rate(train, small, tmp_path):
    for index, face in enumerate(np.load(small / "faces.npy")[:60]):
        cv2.imwrite(str(tmp_path / f"{index}.png"), cv2.resize(face, (72, 80)))
    options = "--features", "sift", "--false-positive-rate", 0.5
    done = train(tmp_path / "model.json", *options, faces=tmp_path)
    assert len(rows(done)) == 1
    assert "false positive rate was reached" in done.stderr
    assert model_file.load(tmp_path / "model.json").features == "sift"


def test_training_refuses_pickles_and_keeps_an_existing_model(train, model, tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{}] * 30))
    refused = train(tmp_path / "model.json", faces=tmp_path / "objects.npy", status=1)
    assert "nor a whole .npy file of numbers" in refused.stderr
    assert "--force" in train(model, status=1).stderr


def test_eval_reports_each_stage_and_plots(coopd, model, tmp_path):
    labels = [row for row in read_csv(DATA / "cmu_mit/labels.csv") if row["file"] == "voyager.jpg"]
    shutil.copy(DATA / "cmu_mit/voyager.jpg", tmp_path)
    lines = [labels[0].keys(), *(row.values() for row in labels)]
    (tmp_path / "labels.csv").write_text("\n".join(map(",".join, lines)))
    options = "--model", model, "--plot", tmp_path / "curve.png", "--format", "json"
    first, second = rows(coopd("cascade", "eval", tmp_path, *options))
    assert second["faces"] == len(labels)
    assert second["average_precision"] > 0.75
    assert second["false_positives"] < first["false_positives"]
    assert read_picture(tmp_path / "curve.png").std() > 0


def test_detect_carries_on_past_a_bad_picture(coopd, model, tmp_path):
    bad, tiny = tmp_path / "bad.jpg", tmp_path / "tiny.png"
    bad.write_text("no picture")
    cv2.imwrite(str(tiny), np.zeros((1, 500), np.uint8))
    options = "--model", model, "--format", "json"
    done = coopd("cascade", "detect", bad, tiny, DATA / "cmu_mit/voyager.jpg", *options, status=1)
    nothing, *found = rows(done)
    assert "bad.jpg: not a picture" in done.stderr
    assert nothing == {"file": str(tiny), "box": None, "score": None}
    assert any(Box(*row["box"]).iou(Box(106, 22, 152, 80)) > 0.3 for row in found)


def test_inspect_uses_it_as_the_face_detector(coopd, models, faces, model, tmp_path):
    config = tmp_path / "coopd.toml"
    portrait = min((faces / "groups/london").rglob("*.jpg"))

    def inspect(*settings, status=0):
        chosen = 'models.face_detector = "cascade"', 'plugins.enable = ["cascade"]'
        config.write_text("\n".join([*chosen, *settings]))
        return coopd("inspect", portrait, "--config", config, "--format", "json", status=status)

    assert "coopd cascade train" in inspect(status=1).stderr
    with_model = f'plugins.cascade.model = "{model}"'
    [face] = rows(inspect(with_model))[0]["faces"]
    [usual] = rows(coopd("inspect", portrait, "--format", "json"))[0]["faces"]
    assert Box(*face["box"]).iou(Box(*usual["box"])) > 0.9
    assert rows(inspect(with_model, "plugins.cascade.min_score = 99.0"))[0]["faces"] == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b"0.0", b"0.1", 1),
        lambda data: data.replace(b'"hog"', b'"sift"'),
        lambda data: data.replace(b"cascade-1", b"cascade-2"),
        lambda data: pickle.dumps(json.loads(data)),
        lambda data: b"[" * 100_000,
    ],
)
def test_a_damaged_model_is_refused(model, damage, tmp_path):
    (tmp_path / "damaged.json").write_bytes(damage(model.read_bytes()))
    with pytest.raises(CoopdError, match=r"damaged\.json: damaged"):
        model_file.load(tmp_path / "damaged.json")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffFile, X1, Y1, X2, Y2\r\n\r\na.jpg, 10, 10, 50.0, 50\r\n,,,,\r\n",
        "file;x1;y1;x2;y2\na.jpg;10;10;50;50",
        "note,y2,x2,y1,x1,file\nhat,50,50,10,10,C:\\photos\\a.jpg\n,,,,,b.jpg",
    ],
)
def test_labels_as_people_save_them(text, tmp_path):
    (tmp_path / "labels.csv").write_text(text)
    assert read_labels(tmp_path / "labels.csv", ["a.jpg", "b.jpg"]) == {
        "a.jpg": [FACE],
        "b.jpg": [],
    }


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("c.jpg,1,1,9,9", "no picture 'c.jpg'"),
        ("a.jpg,1,1,9", "not four plain numbers"),
        ("a.jpg,9,9,1,1", "not left, top, right and bottom"),
        ("a.jpg,1,1,nan,9", "not left, top, right and bottom"),
        ("a.jpg,1,5,1,5,9,9", "more cells"),
        ("a.jpg,10,10,50,50", "listed twice"),
    ],
)
def test_a_bad_label_is_refused_by_line(row, message, tmp_path):
    (tmp_path / "labels.csv").write_text(f"file,x1,y1,x2,y2\na.jpg,10,10,50,50\n{row}\n")
    with pytest.raises(CoopdError, match=f"line 3: .*{message}"):
        read_labels(tmp_path / "labels.csv", ["a.jpg"])


@pytest.mark.slow
@pytest.mark.parametrize(("features", "least"), [("sift", 0.89), ("hog", 0.9)])
def test_average_precision_on_cmu_mit(coopd, faces, features, least, tmp_path):
    model = "--model", tmp_path / "model.json"
    coopd("cascade", "train", *TRAINING_DATA, *model, "--features", features)
    *_, whole = rows(coopd("cascade", "eval", DATA / "cmu_mit", *model, "--format", "json"))
    assert whole["average_precision"] >= least
