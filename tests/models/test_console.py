import importlib.util
import json
import shutil
import socket
import subprocess
import sys

import pytest

from coopd.config.load import from_table
from coopd.errors import CoopdError
from coopd.models import catalogue
from coopd.models.choice import needed_models
from coopd.models.folder import model_file
from tests.models.networks import untrained_embedder


@pytest.fixture
def bare_box(models, tmp_path, monkeypatch):
    """An empty models folder, and a hub and a package index that refuse connections."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}"
        for name in ("HF_ENDPOINT", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL"):
            monkeypatch.setenv(name, address)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("PIP_CONFIG_FILE", "/dev/null")
        monkeypatch.delenv("PIP_FIND_LINKS", raising=False)
        monkeypatch.setenv("COOPD_MODELS_DIR", str(tmp_path / "models"))
        yield tmp_path / "models"


def states(coopd, *options):
    rows = map(json.loads, coopd("models", "--format", "json", *options).stdout.splitlines())
    return {row["name"]: row["state"] for row in rows if row["needed"]}


@pytest.mark.parametrize("name", ["detr-resnet-50", "facemesh"])
def test_without_a_network_the_error_says_how_to_use_from(coopd, bare_box, name):
    assert "coopd models pull --from PATH" in coopd("models", "pull", name, status=1).stderr


def test_pull_from_another_boxs_folder(coopd, models, bare_box):
    assert set(states(coopd).values()) == {"missing"}
    done = coopd("models", "pull", "--from", models.places.models_dir, "--format", "json")
    assert set(json.loads(done.stdout)["pulled"]) == set(states(coopd))
    assert set(states(coopd).values()) == {"ready"}
    assert "All that the configuration needs" in coopd("models", "pull").stderr


def test_pull_from_a_makers_file_says_what_is_still_missing(coopd, models, bare_box, tmp_path):
    file = shutil.copy(model_file(models, catalogue.IRIS), tmp_path)
    said = coopd("models", "pull", "--from", file).stderr
    assert "Pulled iris" in said
    assert "still needs detr-resnet-50" in said


def test_wrong_sources_and_names_are_refused(coopd, bare_box, tmp_path):
    def refusal(*args):
        return coopd("models", "pull", *args, status=1).stderr

    assert "no such file or folder" in refusal("--from", tmp_path / "absent")
    assert "found none of model.safetensors" in refusal("--from", tmp_path)
    assert "nearest valid one is detr-resnet-50" in refusal("detr-resnet50")
    (tmp_path / "model.safetensors").write_bytes(b"cut off")
    assert "wrong SHA-256" in refusal("--from", tmp_path)


def test_opt_in_models_state_their_terms(coopd, bare_box, tmp_path):
    (tmp_path / "buffalo_l.zip").write_bytes(b"cut off")
    said = coopd("models", "pull", "--from", tmp_path / "buffalo_l.zip", status=1).stderr
    assert "non-commercial" in said
    (tmp_path / "yolov8m-seg.pt").write_bytes(b"cut off")
    said = coopd("models", "pull", "yolov8m-seg", "--from", tmp_path, status=1).stderr
    assert "AGPL-3.0" in said
    assert ("cut off" if importlib.util.find_spec("ultralytics") else "`yolo` extra") in said


def test_body_only_needs_no_face_model():
    table = {"models": {"face_embedder": "arcface"}, "privacy": {"body_only": True}}
    assert [model.name for model in needed_models(from_table(table))] == [
        "detr-resnet-50",
        "blazepose",
    ]


def test_a_users_file_is_found_from_the_configuration_and_named_by_content(tmp_path):
    config = from_table({"models": {"body_embedder": "reid.onnx"}}, tmp_path / "coopd.toml")
    with pytest.raises(CoopdError, match="body_embedder: there is no file"):
        needed_models(config)
    untrained_embedder(tmp_path / "reid.onnx")
    before = needed_models(config)[1]
    untrained_embedder(tmp_path / "reid.onnx", shape=(1, 3, 224, 112))
    assert needed_models(config)[1].name != before.name


def test_running_models_is_silent_and_writes_nothing_to_home(models, tmp_path):
    script = """
import numpy as np
from coopd.api import Frame, Search
from coopd.config.load import load
from coopd.perception.face import FaceReader
from coopd.perception.people import create_detector
frame = Frame.of(np.zeros((96, 96, 3), np.uint8))
create_detector(load()).detect(frame, Search(96))
FaceReader(load()).find_all(frame)
"""
    # Without CI's and pytest's variables, under which the libraries go quiet.
    environment = {"HOME": str(tmp_path), "COOPD_MODELS_DIR": str(models.places.models_dir)}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert list(tmp_path.iterdir()) == []
