import shutil

import cv2
import numpy as np
import pytest

from coopd.api import Box, Frame
from coopd.api.backends import Detection
from coopd.cli.setup.models import ensure_models
from coopd.config.load import from_table
from coopd.config.models import ModelsConfig
from coopd.errors import CoopdError
from coopd.models.choice import needed_models
from coopd.models.folder import model_file
from coopd.perception.alignment import TEMPLATE, misfit_px
from coopd.perception.embedders import create_embedders
from coopd.pictures import read_picture
from testbed.data import read_csv
from testbed.weights import SFACE, wheel_file
from tests.models.networks import untrained_embedder


@pytest.fixture(scope="module")
def embedder_from(models, tmp_path_factory):
    """Pulls into a copy of the default models."""
    folder = tmp_path_factory.mktemp("models")
    for model in needed_models(models):
        pulled = model_file(models, model).parent
        shutil.copytree(pulled, folder / pulled.name)

    def create(key, file):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("COOPD_MODELS_DIR", str(folder))
            config = from_table({"models": {key: str(file)}})
        ensure_models(config)
        [embedder] = create_embedders(config, 1)
        return embedder

    return create


@pytest.fixture(scope="module")
def sface(embedder_from):
    return embedder_from("face_embedder", wheel_file(SFACE))


def bust(embedder, picture, side_px=200):
    frame = Frame.of(cv2.resize(picture, (side_px, side_px), interpolation=cv2.INTER_AREA))
    return embedder.embed(frame, Detection(Box(0, 0.08 * side_px, side_px, side_px), 1))


def test_faces_separate_people_in_the_same_white_shirt(sface, faces):
    rows = read_csv(faces / "groups/london/labels.csv")[:12]
    vectors = np.array(
        [bust(sface, read_picture(faces / "groups/london" / r["file"])) for r in rows]
    )
    subjects = np.array([row["subject"] for row in rows])
    assert (
        (vectors @ vectors.T > ModelsConfig().face_same_above) == (subjects[:, None] == subjects)
    ).all()


def test_small_absent_and_neighbours_faces_give_no_vector(sface, faces):
    picture = read_picture(faces / "groups/london/001_03.jpg")
    assert bust(sface, picture) is not None
    assert bust(sface, picture, side_px=90) is None
    assert bust(sface, cv2.blur(picture, (150, 150))) is None
    frame = Frame.of(np.hstack([picture, np.zeros_like(picture)]))
    assert sface.embed(frame, Detection(Box(100, 30, 800, 448), 1)) is None


def test_profiles_give_no_vector(sface, faces):
    rows = read_csv(faces / "pose/aflw2000/labels.csv")

    def share_embedded(low_deg, high_deg):
        chosen = [row for row in rows if low_deg <= abs(float(row["yaw_deg"])) < high_deg][:12]
        pictures = (read_picture(faces / "pose/aflw2000" / row["file"])[90:] for row in chosen)
        return np.mean([bust(sface, picture) is not None for picture in pictures])

    assert share_embedded(0, 20) > 0.7
    assert share_embedded(65, 100) < 0.3


def test_misfit_ignores_turn_size_and_place_but_not_mirroring():
    moved = TEMPLATE @ cv2.getRotationMatrix2D((0, 0), 70, 3)[:, :2] + 500
    assert misfit_px(moved) == pytest.approx(0, abs=1e-4)
    assert misfit_px(moved * (-1, 1)) > 15


def test_a_bodys_vector_ignores_what_is_off_its_mask(embedder_from, tmp_path):
    body = embedder_from("body_embedder", untrained_embedder(tmp_path / "body.onnx"))
    mask = np.pad(np.ones((8, 4), np.uint8), [(0, 0), (2, 2)])

    def vector(scene, mask):
        picture = np.full((112, 112, 3), scene, np.uint8)
        picture[:, 28:84] = 200, 30, 30
        return body.embed(Frame.of(picture), Detection(Box(0, 0, 112, 112), 1, mask=mask))

    assert vector(0, mask) @ vector(255, mask) == pytest.approx(1, abs=1e-5)
    assert vector(0, None) @ vector(255, None) < 0.5
    assert (
        body.embed(Frame.of(np.zeros((9, 9, 3), np.uint8)), Detection(Box(20, 20, 90, 90), 1))
        is None
    )


def test_a_network_that_takes_something_else_is_refused(embedder_from, tmp_path):
    with pytest.raises(CoopdError, match=r"an embedder takes|not an ONNX model that can be run"):
        embedder_from("body_embedder", untrained_embedder(tmp_path / "x.onnx", (4, 3, 112, 112)))
